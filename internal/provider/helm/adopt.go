package helm

import (
	"context"
	"encoding/json"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// ImportState only names the release. The refresh that follows fills the state in.
func (Resource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.WithDefaults[model](d, resp.State)
	var err error
	m.ID = types.StringValue(req.ID)
	if m.Namespace, m.Name, err = shared.ParseNamespacedID(req.ID); !shared.Report(d.Diags, "", err) {
		d.OK(resp.State.Set(ctx, m))
	}
}

// MoveState accepts helm_release of hashicorp/helm 2.x and 3.x. OpenTofu names the provider differently,
// so only the type is checked.
func (Resource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		if req.SourceTypeName != "helm_release" {
			return
		}
		d := shared.NewDecoder(ctx, &resp.Diagnostics)
		moved, err := fromHelmRelease(req.SourceRawState.JSON, resp.TargetState.Schema.Type().TerraformType(ctx))
		if shared.Report(d.Diags, "Reading the state of helm_release", err) {
			return
		}
		resp.TargetState.Raw = moved
		m := shared.WithDefaults[model](d, resp.TargetState)
		m.ID = types.StringValue(m.name().String())
		d.OK(resp.TargetState.Set(ctx, m))
	}}}
}

func fromHelmRelease(state []byte, target tftypes.Type) (tftypes.Value, error) {
	var old map[string]json.RawMessage
	if err := json.Unmarshal(state, &old); err != nil {
		return tftypes.Value{}, err
	}
	// Provider 2.x has blocks, which are lists of one, and it stores what is unset as empty.
	for _, name := range []string{"metadata", "postrender"} {
		if block := []json.RawMessage{}; json.Unmarshal(old[name], &block) == nil && len(block) > 0 {
			old[name] = block[0]
		}
	}
	maps.DeleteFunc(old, func(name string, value json.RawMessage) bool {
		return name == "manifest" || name == "resources" || string(value) == "[]" || string(value) == `""`
	})
	converted, err := json.Marshal(old)
	if err != nil {
		return tftypes.Value{}, err
	}
	lenient := tfprotov6.UnmarshalOpts{ValueFromJSONOpts: tftypes.ValueFromJSONOpts{IgnoreUndefinedAttributes: true}}
	return tfprotov6.RawState{JSON: converted}.UnmarshalWithOpts(target, lenient)
}
