package helm

import (
	"encoding/json"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Import only names the release. The refresh that follows fills the state in.
func (resourceType) Import(id string, m *model) (err error) {
	m.ID = types.StringValue(id)
	m.Namespace, m.Name, err = shared.ParseNamespacedID(id)
	return err
}

// Move accepts helm_release of hashicorp/helm 2.x and 3.x. OpenTofu names the provider differently, so only the type
// is checked.
func (resourceType) Move(d shared.Decoder, sourceType string, state json.RawMessage, blank tfsdk.State) (m *model, err error) {
	if sourceType != "helm_release" {
		return nil, nil
	}
	blank.Raw, err = fromHelmRelease(state, blank.Schema.Type().TerraformType(d.Ctx))
	if err != nil {
		return nil, err
	}
	m = shared.WithDefaults[model](d, blank)
	m.ID = types.StringValue(m.name().String())
	return m, nil
}

func fromHelmRelease(state []byte, target tftypes.Type) (tftypes.Value, error) {
	var old map[string]json.RawMessage
	if err := json.Unmarshal(state, &old); err != nil {
		return tftypes.Value{}, err
	}
	// Provider 2.x has blocks, which are lists of one, and it stores what is unset as empty.
	for _, name := range []string{"metadata", "postrender"} {
		var block []json.RawMessage
		err := json.Unmarshal(old[name], &block)
		if err == nil && len(block) > 0 {
			old[name] = block[0]
		}
	}
	maps.DeleteFunc(old, func(name string, value json.RawMessage) bool {
		isEmpty := string(value) == "[]" || string(value) == `""`
		return name == "manifest" || name == "resources" || isEmpty
	})
	converted, err := json.Marshal(old)
	if err != nil {
		return tftypes.Value{}, err
	}
	lenient := tfprotov6.UnmarshalOpts{ValueFromJSONOpts: tftypes.ValueFromJSONOpts{IgnoreUndefinedAttributes: true}}
	return tfprotov6.RawState{JSON: converted}.UnmarshalWithOpts(target, lenient)
}
