package lifecycle

import (
	"context"
	"errors"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/capt-project/terraform-provider-capt/internal/provider/fastpath"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Resource serves a ResourceType to Terraform.
type Resource[M, R any] struct {
	services     *shared.Services
	resourceType ResourceType[M, R]
	typeName     string
	describe     func() Description
}

// New returns the resource of a resource type.
func New[M, R any](services *shared.Services, typeName string, resourceType ResourceType[M, R]) *Resource[M, R] {
	return &Resource[M, R]{services: services, resourceType: resourceType, typeName: typeName, describe: sync.OnceValue(resourceType.Describe)}
}

// The framework asks at run time whether a resource has these.
var _ interface {
	resource.ResourceWithValidateConfig
	resource.ResourceWithModifyPlan
	resource.ResourceWithImportState
	resource.ResourceWithMoveState
	fastpath.Planner
	fastpath.AheadReader
} = (*Resource[Common, struct{}])(nil)

// Metadata gives the type's name.
func (r *Resource[M, R]) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.typeName
}

// Schema gives the resource type's attributes and the common ones.
func (r *Resource[M, R]) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	description := r.describe()
	resp.Schema.Description = description.About
	resp.Schema.Attributes = WithCommon(description.AboutID, description.Attributes...)
}

// ValidateConfig has the resource type check a configuration.
func (r *Resource[M, R]) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	config := shared.Get[M](d, req.Config)
	if d.OK() {
		r.resourceType.Validate(d, config)
	}
}

// ImportState only names what is imported. It gets no configuration, and so does not know the resource's cluster.
func (r *Resource[M, R]) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	importer, canImport := r.resourceType.(Importer[M])
	if !canImport {
		shared.Report(d.Diags, r.typeName, errors.New("this resource does not support import; add it to the configuration, and apply"))
		return
	}
	m := shared.WithDefaults[M](d, resp.State)
	shared.Report(d.Diags, "", importer.Import(req.ID, m))
	if d.OK() {
		shared.SetState(d, &resp.State, m)
	}
}

// MoveState is ImportState for the state of another type.
func (r *Resource[M, R]) MoveState(context.Context) []resource.StateMover {
	mover, canMove := r.resourceType.(Mover[M])
	if !canMove {
		return nil
	}
	move := func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		d := shared.NewDecoder(ctx, &resp.Diagnostics)
		m, err := mover.Move(d, req.SourceTypeName, req.SourceRawState.JSON, resp.TargetState)
		shared.Report(d.Diags, "Reading the state of "+req.SourceTypeName, err)
		if m != nil && d.OK() {
			shared.SetState(d, &resp.TargetState, m)
		}
	}
	return []resource.StateMover{{StateMover: move}}
}
