package harness

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"
)

// answer is what a provider says of a resource.
type answer struct {
	value   cty.Value
	private []byte
	// replacing names the attributes whose change needs a replacement.
	replacing   []string
	diagnostics []*tfprotov6.Diagnostic
}

// resourceType is the calls that Terraform makes for one type of resource.
type resourceType interface {
	schema() schema
	validate(config cty.Value) []*tfprotov6.Diagnostic
	decode(stored json.RawMessage) answer
	read(prior cty.Value, private []byte) answer
	plan(prior, config, proposed cty.Value, private []byte) answer
	apply(prior, config, planned cty.Value, private []byte) answer
}

// schemas are those of a provider.
type schemas struct {
	provider           schema
	resources, sources map[string]schema
}

// knownSchemas is asked for once, as Terraform does. Tests have one provider.
var knownSchemas struct {
	sync.Once
	schemas
}

func schemasOf(server tfprotov6.ProviderServer) schemas {
	knownSchemas.Do(func() {
		resp := must(server.GetProviderSchema(context.Background(), &tfprotov6.GetProviderSchemaRequest{}))
		convert := func(declared map[string]*tfprotov6.Schema) map[string]schema {
			all := map[string]schema{}
			for name, s := range declared {
				all[name] = schemaOf(s.Block.Attributes)
			}
			return all
		}
		knownSchemas.schemas = schemas{schemaOf(resp.Provider.Block.Attributes), convert(resp.ResourceSchemas), convert(resp.DataSourceSchemas)}
	})
	return knownSchemas.schemas
}

func (s schema) encode(value cty.Value) *tfprotov6.DynamicValue {
	return &tfprotov6.DynamicValue{MsgPack: must(msgpack.Marshal(value, s.valueType()))}
}

// decode reads both encodings of the protocol, as Terraform does.
func (s schema) decode(encoded *tfprotov6.DynamicValue) cty.Value {
	if encoded == nil {
		return s.null()
	}
	if len(encoded.MsgPack) == 0 {
		return must(ctyjson.Unmarshal(encoded.JSON, s.valueType()))
	}
	return must(msgpack.Unmarshal(encoded.MsgPack, s.valueType()))
}

// served is a type of the provider under test.
type served struct {
	ctx    context.Context
	server tfprotov6.ProviderServer
	name   string
	shape  schema
}

func (s served) schema() schema { return s.shape }

func (s served) validate(config cty.Value) []*tfprotov6.Diagnostic {
	return must(s.server.ValidateResourceConfig(s.ctx, &tfprotov6.ValidateResourceConfigRequest{
		TypeName: s.name, Config: s.shape.encode(config),
		ClientCapabilities: &tfprotov6.ValidateResourceConfigClientCapabilities{WriteOnlyAttributesAllowed: true},
	})).Diagnostics
}

func (s served) decode(stored json.RawMessage) answer {
	resp := must(s.server.UpgradeResourceState(s.ctx, &tfprotov6.UpgradeResourceStateRequest{TypeName: s.name, RawState: &tfprotov6.RawState{JSON: stored}}))
	return answer{value: s.shape.decode(resp.UpgradedState), diagnostics: resp.Diagnostics}
}

func (s served) read(prior cty.Value, private []byte) answer {
	resp := must(s.server.ReadResource(s.ctx, &tfprotov6.ReadResourceRequest{TypeName: s.name, CurrentState: s.shape.encode(prior), Private: private}))
	return answer{value: s.shape.decode(resp.NewState), private: resp.Private, diagnostics: resp.Diagnostics}
}

func (s served) plan(prior, config, proposed cty.Value, private []byte) answer {
	resp := must(s.server.PlanResourceChange(s.ctx, &tfprotov6.PlanResourceChangeRequest{
		TypeName: s.name, PriorState: s.shape.encode(prior), Config: s.shape.encode(config), ProposedNewState: s.shape.encode(proposed), PriorPrivate: private,
	}))
	a := answer{value: s.shape.decode(resp.PlannedState), private: resp.PlannedPrivate, diagnostics: resp.Diagnostics}
	for _, path := range resp.RequiresReplace {
		a.replacing = append(a.replacing, string(path.Steps()[0].(tftypes.AttributeName)))
	}
	return a
}

func (s served) apply(prior, config, planned cty.Value, private []byte) answer {
	resp := must(s.server.ApplyResourceChange(s.ctx, &tfprotov6.ApplyResourceChangeRequest{
		TypeName: s.name, PriorState: s.shape.encode(prior), Config: s.shape.encode(config), PlannedState: s.shape.encode(planned), PlannedPrivate: private,
	}))
	return answer{value: s.shape.decode(resp.NewState), private: resp.Private, diagnostics: resp.Diagnostics}
}

func (s served) importState(id string) answer {
	resp := must(s.server.ImportResourceState(s.ctx, &tfprotov6.ImportResourceStateRequest{TypeName: s.name, ID: id}))
	a := answer{diagnostics: resp.Diagnostics}
	for _, imported := range resp.ImportedResources {
		a.value = s.shape.decode(imported.State)
		a.private = imported.Private
	}
	return a
}

func (s served) validateSource(config cty.Value) []*tfprotov6.Diagnostic {
	return must(s.server.ValidateDataResourceConfig(s.ctx, &tfprotov6.ValidateDataResourceConfigRequest{TypeName: s.name, Config: s.shape.encode(config)})).Diagnostics
}

func (s served) readSource(config cty.Value) answer {
	resp := must(s.server.ReadDataSource(s.ctx, &tfprotov6.ReadDataSourceRequest{TypeName: s.name, Config: s.shape.encode(config)}))
	return answer{value: s.shape.decode(resp.State), diagnostics: resp.Diagnostics}
}

// terraformData is the built-in resource, with which tests get values that only the apply knows.
type terraformData struct{}

func (terraformData) schema() schema {
	anything := attribute{valueType: cty.DynamicPseudoType, inputType: cty.DynamicPseudoType}
	output := anything
	output.computed = true
	return schema{"id": {valueType: cty.String, computed: true}, "input": anything, "triggers_replace": anything, "output": output}
}

func (terraformData) validate(cty.Value) []*tfprotov6.Diagnostic { return nil }

func (t terraformData) decode(stored json.RawMessage) answer {
	return answer{value: must(ctyjson.Unmarshal(stored, t.schema().valueType()))}
}

func (terraformData) read(prior cty.Value, _ []byte) answer { return answer{value: prior} }

func (terraformData) plan(prior, _, proposed cty.Value, _ []byte) answer {
	if proposed.IsNull() {
		return answer{value: proposed}
	}
	planned := proposed.AsValueMap()
	if prior.IsNull() {
		planned["id"] = cty.UnknownVal(cty.String)
	}
	if prior.IsNull() || !isSame(prior.GetAttr("input"), planned["input"]) {
		planned["output"] = cty.UnknownVal(planned["input"].Type())
	}
	return answer{value: cty.ObjectVal(planned), replacing: []string{"triggers_replace"}}
}

func (terraformData) apply(_, _, planned cty.Value, _ []byte) answer {
	if planned.IsNull() {
		return answer{value: planned}
	}
	applied := planned.AsValueMap()
	applied["output"] = applied["input"]
	if !applied["id"].IsKnown() {
		applied["id"] = cty.StringVal(rand.Text())
	}
	return answer{value: cty.ObjectVal(applied)}
}
