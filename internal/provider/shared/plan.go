package shared

import (
	"context"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Plan is a request to ModifyPlan, decoded into a resource's model. What Terraform has not given is all null.
type Plan[Model any] struct {
	Decoder
	Config, State, Planned *Model
	IsCreate, IsDestroy    bool
	// IsNoOp means that the configuration is as state has it.
	IsNoOp bool
	// Store is the private state that is planned. It starts as the prior one.
	Store PrivateStore

	resp *resource.ModifyPlanResponse
}

// ReadPlan decodes the request.
func ReadPlan[Model any](ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) *Plan[Model] {
	p := &Plan[Model]{
		Decoder: NewDecoder(ctx, &resp.Diagnostics), Config: new(Model), State: new(Model), Planned: new(Model),
		IsCreate: req.State.Raw.IsNull(), IsDestroy: req.Plan.Raw.IsNull(), IsNoOp: req.Plan.Raw.Equal(req.State.Raw), Store: resp.Private, resp: resp,
	}
	if !p.IsCreate {
		p.State = Get[Model](p.Decoder, req.State)
	}
	if !p.IsDestroy {
		p.Config = Get[Model](p.Decoder, req.Config)
		p.Planned = Get[Model](p.Decoder, req.Plan)
	}
	return p
}

// ReplaceIf has Terraform replace an existing resource because of an attribute.
func (p *Plan[Model]) ReplaceIf(changed bool, attribute string) {
	if changed && !p.IsCreate {
		p.resp.RequiresReplace.Append(path.Root(attribute))
	}
}

// Replaces tells whether ReplaceIf has asked for that. Terraform then plans the create by itself.
func (p *Plan[Model]) Replaces() bool { return len(p.resp.RequiresReplace) > 0 }

// outputs returns the attributes that are the provider's to fill in: computed, without a default, and not configured.
func (p *Plan[Model]) outputs() (outputs []modelField) {
	for _, field := range fieldsOf[Model](tfsdk.State(p.resp.Plan)) {
		if field.isOutput && field.in(reflect.ValueOf(p.Config)).Interface().(attr.Value).IsNull() {
			outputs = append(outputs, field)
		}
	}
	return outputs
}

// KeepOutputs plans every output as state has it. That includes an object of outputs which a configuration repeats.
func (p *Plan[Model]) KeepOutputs() {
	for _, field := range fieldsOf[Model](tfsdk.State(p.resp.Plan)) {
		prior, isObject := field.in(reflect.ValueOf(p.State)).Interface().(types.Object)
		if field.isOutput && isObject && !prior.IsNull() {
			field.in(reflect.ValueOf(p.Planned)).Set(reflect.ValueOf(prior))
		}
	}
	for _, field := range p.outputs() {
		field.in(reflect.ValueOf(p.Planned)).Set(field.in(reflect.ValueOf(p.State)))
	}
}

// ForgetOutputs plans every output as unknown.
func (p *Plan[Model]) ForgetOutputs() {
	for _, field := range p.outputs() {
		unknown := tftypes.NewValue(field.attributeType.TerraformType(p.Ctx), tftypes.UnknownValue)
		field.decode(p.Decoder, unknown, reflect.ValueOf(p.Planned))
	}
}

// Save returns the planned model to Terraform.
func (p *Plan[Model]) Save() {
	if p.OK() {
		set(p.Decoder, (*tfsdk.State)(&p.resp.Plan), p.Planned)
	}
}
