package fastpath

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Plain is a Resource that is read, planned and applied without the framework, whose walks over a value take time with
// the square of its size. It has no plan modifiers and no write-only attributes, nothing is computed inside a
// collection or below the first level of an object, and its diagnostics have no paths.
type Plain interface {
	resource.ResourceWithModifyPlan
	IsPlain()
}

// plainCall is one call to a Plain.
type plainCall struct {
	Plain
	shape *shape
	// ok turns false when something in the request does not decode, which is for the framework to report.
	ok      bool
	private privateState
}

func (s *shape) plainCall(private []byte) *plainCall {
	call := &plainCall{shape: s, private: privateState{}}
	if s != nil {
		call.Plain, call.ok = s.resource.(Plain)
	}
	if call.ok && len(private) > 0 {
		call.ok = json.Unmarshal(private, &call.private) == nil
	}
	return call
}

func (c *plainCall) state(encoded *tfprotov6.DynamicValue) tfsdk.State {
	if c.ok = c.ok && encoded != nil; !c.ok {
		return tfsdk.State{}
	}
	value, err := encoded.Unmarshal(c.shape.valueType)
	c.ok = err == nil
	return tfsdk.State{Schema: c.shape.schema, Raw: value}
}

// fill makes a request's or a response's private state, whose type cannot be named outside the framework.
func fill[Data any, Store interface {
	*Data
	shared.PrivateStore
}](ctx context.Context, store *Store, from privateState) (diags diag.Diagnostics) {
	*store = new(Data)
	for _, key := range shared.PrivateKeys {
		diags.Append((*store).SetKey(ctx, key, from[key])...)
	}
	return diags
}

// outcome is what every response has.
type outcome struct {
	value       *tfprotov6.DynamicValue
	private     []byte
	diagnostics []*tfprotov6.Diagnostic
}

var severities = map[diag.Severity]tfprotov6.DiagnosticSeverity{
	diag.SeverityError: tfprotov6.DiagnosticSeverityError, diag.SeverityWarning: tfprotov6.DiagnosticSeverityWarning,
}

func (c *plainCall) encode(ctx context.Context, value tftypes.Value, store shared.PrivateStore, diags diag.Diagnostics) (o outcome, err error) {
	private := privateState{}
	for _, key := range shared.PrivateKeys {
		content, more := store.GetKey(ctx, key)
		if diags.Append(more...); len(content) > 0 {
			private[key] = content
		}
	}
	if len(private) > 0 {
		if o.private, err = json.Marshal(private); err != nil {
			return o, err
		}
	}
	for _, d := range diags {
		o.diagnostics = append(o.diagnostics, &tfprotov6.Diagnostic{Severity: severities[d.Severity()], Summary: d.Summary(), Detail: d.Detail()})
	}
	encoded, err := tfprotov6.NewDynamicValue(c.shape.valueType, value)
	o.value = &encoded
	return o, err
}

func (s *Server) read(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	call := s.shapeOf(req.TypeName).plainCall(req.Private)
	state := call.state(req.CurrentState)
	if !call.ok {
		return s.ProviderServer.ReadResource(ctx, req)
	}
	resp := resource.ReadResponse{State: state}
	resp.Diagnostics = fill(ctx, &resp.Private, call.private)
	call.Read(ctx, resource.ReadRequest{State: state, Private: resp.Private}, &resp)
	o, err := call.encode(ctx, resp.State.Raw, resp.Private, resp.Diagnostics)
	return &tfprotov6.ReadResourceResponse{NewState: o.value, Private: o.private, Diagnostics: o.diagnostics}, err
}

func (s *Server) plan(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	call := s.shapeOf(req.TypeName).plainCall(req.PriorPrivate)
	config, prior, planned := call.state(req.Config), call.state(req.PriorState), call.state(req.ProposedNewState)
	if call.ok && !planned.Raw.IsNull() {
		planned.Raw, call.ok = call.shape.startPlan(config.Raw, prior.Raw, planned.Raw)
	}
	if !call.ok {
		return s.ProviderServer.PlanResourceChange(ctx, req)
	}
	resp := resource.ModifyPlanResponse{Plan: tfsdk.Plan(planned)}
	resp.Diagnostics = fill(ctx, &resp.Private, call.private)
	call.ModifyPlan(ctx, resource.ModifyPlanRequest{Config: tfsdk.Config(config), State: prior, Plan: resp.Plan, Private: resp.Private}, &resp)
	o, err := call.encode(ctx, resp.Plan.Raw, resp.Private, resp.Diagnostics)
	answer := &tfprotov6.PlanResourceChangeResponse{PlannedState: o.value, PlannedPrivate: o.private, Diagnostics: o.diagnostics}
	for _, attribute := range resp.RequiresReplace {
		answer.RequiresReplace = append(answer.RequiresReplace, tftypes.NewAttributePath().WithAttributeName(attribute.String()))
	}
	return answer, err
}

// startPlan does what the framework does before ModifyPlan: it sets defaults, and if anything changes then, it makes
// what is computed unknown. It gives up on a configuration with an object that has defaults of its own.
func (s *shape) startPlan(config, prior, proposed tftypes.Value) (planned tftypes.Value, ok bool) {
	var all, configured attributes
	if proposed.As(&all) != nil || config.As(&configured) != nil {
		return proposed, false
	}
	all = maps.Clone(all)
	var computed []string
	for name, value := range configured {
		attribute := s.schema.Attributes[name]
		switch fallback, hasDefault := s.defaults[name]; {
		case !value.IsNull() && computesInside(attribute):
			return proposed, false
		case value.IsNull() && hasDefault:
			all[name] = fallback
		case value.IsNull() && attribute.IsComputed():
			computed = append(computed, name)
		}
	}
	if planned = tftypes.NewValue(s.valueType, all); planned.Equal(prior) {
		return planned, true
	}
	for _, name := range computed {
		all[name] = tftypes.NewValue(all[name].Type(), tftypes.UnknownValue)
	}
	return tftypes.NewValue(s.valueType, all), true
}

func computesInside(attribute schema.Attribute) bool {
	object, _ := attribute.(schema.SingleNestedAttribute)
	return slices.ContainsFunc(slices.Collect(maps.Values(object.Attributes)), schema.Attribute.IsComputed)
}

// ApplyResourceChange answers for a Plain.
func (s *Server) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	call := s.shapeOf(req.TypeName).plainCall(req.PlannedPrivate)
	config, prior, planned := tfsdk.Config(call.state(req.Config)), call.state(req.PriorState), tfsdk.Plan(call.state(req.PlannedState))
	var o outcome
	var err error
	switch {
	case !call.ok:
		return s.ProviderServer.ApplyResourceChange(ctx, req)
	case prior.Raw.IsNull():
		resp := resource.CreateResponse{State: prior}
		resp.Diagnostics = fill(ctx, &resp.Private, nil)
		call.Create(ctx, resource.CreateRequest{Config: config, Plan: planned}, &resp)
		o, err = call.encode(ctx, resp.State.Raw, resp.Private, resp.Diagnostics)
	case planned.Raw.IsNull():
		resp := resource.DeleteResponse{State: prior}
		resp.Diagnostics = fill(ctx, &resp.Private, call.private)
		if call.Delete(ctx, resource.DeleteRequest{State: prior, Private: resp.Private}, &resp); !resp.Diagnostics.HasError() {
			resp.State.Raw, resp.Private = planned.Raw, nil
		}
		o, err = call.encode(ctx, resp.State.Raw, resp.Private, resp.Diagnostics)
	default:
		resp := resource.UpdateResponse{State: prior}
		resp.Diagnostics = fill(ctx, &resp.Private, call.private)
		call.Update(ctx, resource.UpdateRequest{Config: config, Plan: planned, State: prior, Private: resp.Private}, &resp)
		o, err = call.encode(ctx, resp.State.Raw, resp.Private, resp.Diagnostics)
	}
	return &tfprotov6.ApplyResourceChangeResponse{NewState: o.value, Private: o.private, Diagnostics: o.diagnostics}, err
}
