// Package fastpath answers the calls of an empty plan without the framework, whose cost grows with the square of a
// schema's attributes and is most of such a plan. Whatever is not plainly a no-op goes to the framework.
package fastpath

import (
	"context"
	"encoding/json"
	"reflect"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Planner is a resource that can tell cheaply that an unchanged configuration needs nothing done.
type Planner interface {
	resource.ResourceWithValidateConfig
	// PlanUnchanged may say no when in doubt. It must never say yes where ModifyPlan would change or report anything.
	PlanUnchanged(ctx context.Context, config tfsdk.Config, state tfsdk.State, store shared.PrivateStore) (noOp bool)
}

// Reader is a Planner that can tell cheaply that a refresh would change and report nothing.
type Reader interface {
	ReadUnchanged(ctx context.Context, state tfsdk.State, store shared.PrivateStore) (unchanged bool)
}

// AheadReader is a Planner whose refresh costs too much to be made twice. It may write to the store. If anything else
// has changed, its Read gets the context that it returns.
type AheadReader interface {
	ReadAhead(ctx context.Context, state tfsdk.State, store shared.PrivateStore) (forRead context.Context, unchanged bool)
}

// Server is the framework's server with the fast paths before it.
type Server struct {
	tfprotov6.ProviderServer
	shapes map[string]func() *shape
}

// New puts the fast paths of those resources that are a Planner before framework.
func New(framework tfprotov6.ProviderServer, resources []resource.Resource) *Server {
	s := &Server{ProviderServer: framework, shapes: map[string]func() *shape{}}
	for _, r := range resources {
		if planner, hasFastPaths := r.(Planner); hasFastPaths {
			var metadata resource.MetadataResponse
			r.Metadata(context.Background(), resource.MetadataRequest{}, &metadata)
			s.shapes[metadata.TypeName] = sync.OnceValue(func() *shape { return newShape(planner) })
		}
	}
	return s
}

func newShape(r Planner) *shape {
	ctx := context.Background()
	var resp resource.SchemaResponse
	r.Schema(ctx, resource.SchemaRequest{}, &resp)
	return &shape{resource: r, schema: resp.Schema, valueType: resp.Schema.Type().TerraformType(ctx), defaults: shared.Defaults(ctx, resp.Schema)}
}

type attributes = map[string]tftypes.Value

// shape is what the fast paths need of a resource.
type shape struct {
	resource  Planner
	schema    schema.Schema
	valueType tftypes.Type
	// defaults holds those of top-level attributes. The resource answers for any that are nested.
	defaults attributes
	// passed holds the outlines of configurations that the framework found valid.
	passed sync.Map
}

// shapeOf returns what the fast paths need of a resource type, or nil if it has no fast path.
func (s *Server) shapeOf(typeName string) *shape {
	if get := s.shapes[typeName]; get != nil {
		return get()
	}
	return nil
}

// decode decodes a configuration or state. all is nil for anything but a known object.
func (s *shape) decode(encoded *tfprotov6.DynamicValue) (whole tftypes.Value, all attributes) {
	if s == nil || encoded == nil {
		return whole, nil
	}
	whole, err := encoded.Unmarshal(s.valueType)
	if err != nil || whole.IsNull() || whole.As(&all) != nil {
		return whole, nil
	}
	return whole, all
}

// UpgradeResourceState hands state that is current back as it is. Terraform reads an attribute that it lacks as null.
func (s *Server) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	shape := s.shapeOf(req.TypeName)
	stored := shared.OrZero(req.RawState).JSON
	if shape == nil || req.Version != shape.schema.Version || stored == nil {
		return s.ProviderServer.UpgradeResourceState(ctx, req)
	}
	return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: &tfprotov6.DynamicValue{JSON: stored}}, nil
}

// ReadResource answers for a resource that finds nothing changed.
func (s *Server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	shape := s.shapeOf(req.TypeName)
	private := decodePrivate(req.Private)
	whole, present := shape.decode(req.CurrentState)
	if present == nil || private == nil {
		return s.ProviderServer.ReadResource(ctx, req)
	}
	state := tfsdk.State{Schema: shape.schema, Raw: whole}
	unchanged := false
	switch reader := shape.resource.(type) {
	case Reader:
		unchanged = reader.ReadUnchanged(ctx, state, private)
	case AheadReader:
		ctx, unchanged = reader.ReadAhead(ctx, state, private)
	}
	if !unchanged {
		return s.ProviderServer.ReadResource(ctx, req)
	}
	encoded, err := json.Marshal(private)
	return &tfprotov6.ReadResourceResponse{NewState: req.CurrentState, Private: encoded}, err
}

// PlanResourceChange answers for a resource whose configuration and state call for nothing.
func (s *Server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	shape := s.shapeOf(req.TypeName)
	private := decodePrivate(req.PriorPrivate)
	if shape == nil || private == nil || !reflect.DeepEqual(req.PriorState, req.ProposedNewState) {
		return s.ProviderServer.PlanResourceChange(ctx, req)
	}
	noOp := shape.planUnchanged(ctx, req, private)
	if !noOp {
		return s.ProviderServer.PlanResourceChange(ctx, req)
	}
	encoded, err := json.Marshal(private)
	return &tfprotov6.PlanResourceChangeResponse{PlannedState: req.PriorState, PlannedPrivate: encoded}, err
}

func (s *shape) planUnchanged(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest, private privateState) (noOp bool) {
	state, prior := s.decode(req.PriorState)
	whole, config := s.decode(req.Config)
	if prior == nil || config == nil {
		return false
	}
	// Terraform proposes the prior value for an attribute that was removed from the configuration.
	for name, fallback := range s.defaults {
		if config[name].IsNull() && !prior[name].Equal(fallback) {
			return false
		}
	}
	return s.resource.PlanUnchanged(ctx, tfsdk.Config{Schema: s.schema, Raw: whole}, tfsdk.State{Schema: s.schema, Raw: state}, private)
}

// privateState is private state as the framework encodes it.
type privateState map[string][]byte

// decodePrivate decodes private state, or returns nil if it cannot.
func decodePrivate(encoded []byte) (private privateState) {
	if err := json.Unmarshal(encoded, &private); err != nil {
		return nil
	}
	return private
}

func (p privateState) GetKey(_ context.Context, key string) ([]byte, diag.Diagnostics) {
	return p[key], nil
}

func (p privateState) SetKey(_ context.Context, key string, value []byte) diag.Diagnostics {
	p[key] = value
	return nil
}
