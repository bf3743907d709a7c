package provider

import (
	"context"
	"encoding/json"
	"reflect"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/capt-project/terraform-provider-capt/internal/memo"
)

// settler is a resource that can tell cheaply that an unchanged configuration needs nothing done.
type settler interface {
	resource.ResourceWithValidateConfig
	// isSettled may say no when in doubt. It must never say yes where ModifyPlan would change or report anything.
	isSettled(ctx context.Context, state fields, remembered *memory) bool
}

// verifier is a settler that can also tell cheaply that a refresh would change and report nothing.
type verifier interface {
	isAsInState(ctx context.Context, state fields, remembered *memory) bool
}

// shortcuts answers the calls of an empty plan without the framework, whose cost grows with the square of a
// schema's attributes and is most of such a plan. Whatever is not plainly a no-op goes to the framework.
type shortcuts struct {
	tfprotov6.ProviderServer
	settlers map[string]settler
	shapes   memo.Map[string, shape]
}

// shape is what the shortcuts need of a schema.
type shape struct {
	schema    schema.Schema
	valueType tftypes.Type
	// defaults holds those of top-level attributes. A settler answers for any that are nested.
	defaults fields
	// passed holds the outlines of configurations that the framework found valid.
	passed *sync.Map
}

func (s *shortcuts) shapeOf(ctx context.Context, typeName string) (shape, bool) {
	if s.settlers[typeName] == nil {
		return shape{}, false
	}
	found, err := s.shapes.Get(ctx, typeName, func() (found shape, err error) {
		var resp resource.SchemaResponse
		s.settlers[typeName].Schema(ctx, resource.SchemaRequest{}, &resp)
		found = shape{schema: resp.Schema, valueType: resp.Schema.Type().TerraformType(ctx), defaults: fields{}, passed: new(sync.Map)}
		for name, attribute := range resp.Schema.Attributes {
			if value := defaultOf(ctx, attribute); value != nil && err == nil {
				found.defaults[name], err = value.ToTerraformValue(ctx)
			}
		}
		return found, err
	})
	return found, err == nil
}

// UpgradeResourceState only changes the encoding of state that is current.
func (s *shortcuts) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	if shape, ok := s.shapeOf(ctx, req.TypeName); ok && req.Version == shape.schema.Version && req.RawState != nil {
		if state, err := req.RawState.Unmarshal(shape.valueType); err == nil {
			encoded, err := tfprotov6.NewDynamicValue(shape.valueType, state)
			return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: &encoded}, err
		}
	}
	return s.ProviderServer.UpgradeResourceState(ctx, req)
}

func (s *shortcuts) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	shape, ok := s.shapeOf(ctx, req.TypeName)
	if checker, canVerify := s.settlers[req.TypeName].(verifier); ok && canVerify {
		if state, remembered := shape.decode(req.CurrentState), memoryIn(req.Private); state != nil && remembered != nil && checker.isAsInState(ctx, state, remembered) {
			return &tfprotov6.ReadResourceResponse{NewState: req.CurrentState, Private: req.Private}, nil
		}
	}
	return s.ProviderServer.ReadResource(ctx, req)
}

func (s *shortcuts) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	if shape, ok := s.shapeOf(ctx, req.TypeName); ok && s.isNoOp(ctx, shape, req) {
		return &tfprotov6.PlanResourceChangeResponse{PlannedState: req.PriorState, PlannedPrivate: req.PriorPrivate}, nil
	}
	return s.ProviderServer.PlanResourceChange(ctx, req)
}

func (s *shortcuts) isNoOp(ctx context.Context, shape shape, req *tfprotov6.PlanResourceChangeRequest) bool {
	if !reflect.DeepEqual(req.PriorState, req.ProposedNewState) {
		return false
	}
	state, config, remembered := shape.decode(req.PriorState), shape.decode(req.Config), memoryIn(req.PriorPrivate)
	if state == nil || config == nil || remembered == nil {
		return false
	}
	// Terraform proposes the prior value for an attribute that was removed from the configuration.
	for name, fallback := range shape.defaults {
		if config[name].IsNull() && !state[name].Equal(fallback) {
			return false
		}
	}
	return s.settlers[req.TypeName].isSettled(ctx, state, remembered)
}

// decode returns nil for anything but an object, and for a resource that has no shape.
func (s shape) decode(encoded *tfprotov6.DynamicValue) fields {
	if encoded == nil || s.valueType == nil {
		return nil
	}
	value, _ := encoded.Unmarshal(s.valueType)
	return fieldsOf(value)
}

// memoryIn reads private state as the framework stores it, and returns nil if it cannot.
func memoryIn(private []byte) (remembered *memory) {
	var keys map[string][]byte
	if json.Unmarshal(private, &keys) != nil || json.Unmarshal(keys[memoryKey], &remembered) != nil {
		return nil
	}
	return remembered
}
