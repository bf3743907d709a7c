package provider

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// guardResource exists because prevent_destroy takes no variable and also stops a wanted destroy, and because a
// precondition on an unknown value is checked only after the replacement.
type guardResource struct{}

func (guardResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "capt_replacement_guard"
}

func (guardResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "Fails any plan that would replace the resources it watches. A destroy is not stopped."
	resp.Schema.Attributes = attributes{
		"watch": schema.MapAttribute{
			Required: true, ElementType: types.StringType,
			Description: "Values that change or become unknown only when their resource is replaced, such as ARNs, by a name for the error.",
		},
		"enabled":     boolOr(true, "Switching this off takes effect in the same plan."),
		"switch_name": stringOr("enabled", "The variable that the error tells the user to set to false."),
	}
}

func (guardResource) ModifyPlan(_ context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	plan := fieldsOf(req.Plan.Raw)
	if !flagOf(plan["enabled"]) {
		return
	}
	before, after := fieldsOf(fieldsOf(req.State.Raw)["watch"]), fieldsOf(plan["watch"])
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if planned, watched := after[name]; !plan["watch"].IsKnown() || watched && !planned.Equal(before[name]) {
			report(&resp.Diagnostics, "", fmt.Errorf("this plan would replace %s; undo the change that forces it, or set %s = false to allow it",
				name, textOf(plan["switch_name"])))
		}
	}
}

func (guardResource) Create(_ context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.State.Raw = req.Plan.Raw
}

func (guardResource) Update(_ context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
}

func (guardResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (guardResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
