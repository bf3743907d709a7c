package aws

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Guard is capt_replacement_guard. It exists because prevent_destroy takes no variable and also stops a wanted destroy, and because a
// precondition on an unknown value is checked only after the replacement.
type Guard struct{}

func (Guard) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "capt_replacement_guard"
}

func (Guard) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "Fails any plan that would replace the resources it watches. A destroy is not stopped."
	resp.Schema.Attributes = shared.Attributes{
		"watch": schema.MapAttribute{
			Required: true, ElementType: types.StringType,
			Description: "Values that change or become unknown only when their resource is replaced, such as ARNs, by a name for the error.",
		},
		"witness": shared.OptionalString("For the plan that creates the guard, which has no earlier values: one that is known only if the watched resources exist already. " +
			"An unknown value in `watch` then counts as a replacement."),
		"enabled":     shared.BoolOr(true, "Switching this off takes effect in the same plan."),
		"switch_name": shared.StringOr("enabled", "The variable that the error tells the user to set to false."),
	}
}

type guardModel struct {
	Watch      types.Map    `tfsdk:"watch"`
	Witness    types.String `tfsdk:"witness"`
	Enabled    types.Bool   `tfsdk:"enabled"`
	SwitchName types.String `tfsdk:"switch_name"`
}

func (Guard) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[guardModel](ctx, req, resp)
	if !p.Planned.Enabled.ValueBool() {
		return
	}
	before, after := p.State.Watch.Elements(), p.Planned.Watch.Elements()
	if p.IsCreate && p.Planned.Witness.ValueString() != "" {
		before = after
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if planned, watched := after[name]; p.Planned.Watch.IsUnknown() || watched && (planned.IsUnknown() || !planned.Equal(before[name])) {
			shared.Report(p.Diags, "", fmt.Errorf("this plan would replace %s; undo the change that forces it, or set %s = false to allow it",
				name, p.Planned.SwitchName.ValueString()))
		}
	}
}

func (Guard) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	shared.SetState(d, &resp.State, shared.Get[guardModel](d, req.Plan))
}

func (Guard) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	shared.SetState(d, &resp.State, shared.Get[guardModel](d, req.Plan))
}

func (Guard) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (Guard) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
