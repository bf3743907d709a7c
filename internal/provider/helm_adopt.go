package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/defaults"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

func (helmResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	importNamespaced(decoder{ctx, &resp.Diagnostics}, req.ID, &resp.State)
}

// importNamespaced starts the state of a resource whose id is namespace/name. The refresh that follows fills it in.
func importNamespaced(d decoder, id string, state *tfsdk.State) {
	namespace, name, _ := strings.Cut(id, "/")
	if namespace == "" || name == "" || strings.Contains(name, "/") {
		report(d.diags, "", fmt.Errorf("%q is not an import id; write it as namespace/name", id))
		return
	}
	d.ok(state.SetAttribute(d.ctx, path.Root("id"), id),
		state.SetAttribute(d.ctx, path.Root("namespace"), namespace), state.SetAttribute(d.ctx, path.Root("name"), name))
	fillDefaults(d, state)
}

// fillDefaults gives null attributes their defaults, which keeps them out of the first plan.
func fillDefaults(d decoder, state *tfsdk.State) {
	present := fieldsOf(state.Raw)
	for name, attribute := range state.Schema.GetAttributes() {
		if value := defaultOf(d.ctx, attribute); value != nil && present[name].IsNull() {
			d.ok(state.SetAttribute(d.ctx, path.Root(name), value))
		}
	}
}

func defaultOf(ctx context.Context, attribute schema.Attribute) attr.Value {
	if a, ok := attribute.(schema.BoolAttribute); ok && a.Default != nil {
		var resp defaults.BoolResponse
		a.Default.DefaultBool(ctx, defaults.BoolRequest{}, &resp)
		return resp.PlanValue
	}
	if a, ok := attribute.(schema.Int64Attribute); ok && a.Default != nil {
		var resp defaults.Int64Response
		a.Default.DefaultInt64(ctx, defaults.Int64Request{}, &resp)
		return resp.PlanValue
	}
	if a, ok := attribute.(schema.StringAttribute); ok && a.Default != nil {
		var resp defaults.StringResponse
		a.Default.DefaultString(ctx, defaults.StringRequest{}, &resp)
		return resp.PlanValue
	}
	return nil
}

// MoveState accepts helm_release of hashicorp/helm 2.x and 3.x. OpenTofu names the provider differently,
// so only the type is checked.
func (helmResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		if req.SourceTypeName != "helm_release" {
			return
		}
		d := decoder{ctx, &resp.Diagnostics}
		moved, err := fromHelmRelease(req.SourceRawState.JSON, resp.TargetState.Schema.Type().TerraformType(ctx))
		if report(d.diags, "Reading the state of helm_release", err) {
			return
		}
		resp.TargetState.Raw = moved
		old := fieldsOf(moved)
		importNamespaced(d, textOf(old["namespace"])+"/"+textOf(old["name"]), &resp.TargetState)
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
