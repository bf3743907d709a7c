package aws

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/aws/edits/running"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// ReplacementGuard is capt_replacement_guard. It exists because prevent_destroy takes no variable and also stops a wanted
// destroy, and because a precondition on an unknown value is checked only after the replacement.
type ReplacementGuard struct {
	*shared.Services
	recorder[replacementGuardModel]
}

func (ReplacementGuard) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "capt_replacement_guard"
}

func (ReplacementGuard) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "Fails any plan that would replace the resources it watches. It stops a destroy only if the configuration has such a change, and with `list_refusals` never."
	resp.Schema.Attributes = shared.Attributes{
		"watch": schema.MapAttribute{
			Required: true, ElementType: types.StringType,
			Description: "Values that change or become unknown only when their resource is replaced, such as ARNs, by a name for the error. " +
				"The ARN of an EKS cluster, node group, VPC or subnet that has been deleted by hand refuses nothing.",
		},
		"witness": shared.OptionalString("For the plan that creates the guard, which has no earlier values: one that is known only if the watched resources exist already. " +
			"An unknown value in `watch` then counts as a replacement."),
		"enabled":       shared.BoolOr(true, "Switching this off takes effect in the same plan."),
		"switch_name":   shared.StringOr("enabled", "The variable that the error tells the user to set to false."),
		"list_refusals": shared.OptionalBool("Fill in `refusals`, in place of failing."),
		"refusals":      refusalsAttribute(),
	}
}

type replacementGuardModel struct {
	Watch      types.Map    `tfsdk:"watch"`
	Witness    types.String `tfsdk:"witness"`
	Enabled    types.Bool   `tfsdk:"enabled"`
	SwitchName types.String `tfsdk:"switch_name"`
	Lists      types.Bool   `tfsdk:"list_refusals"`
	Refusals   types.List   `tfsdk:"refusals"`
}

func (r ReplacementGuard) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[replacementGuardModel](ctx, req, resp)
	if p.IsDestroy {
		return
	}
	var refusals []string
	for _, name := range r.stillExisting(p, replaced(p)) {
		refusals = append(refusals, fmt.Sprintf("this plan would replace %s; undo the change that forces it, or set %s = false to allow it",
			name, p.Planned.SwitchName.ValueString()))
	}
	p.Planned.Refusals = refusalList(refusals)
	if !p.Planned.Lists.ValueBool() {
		p.Planned.Refusals = types.ListNull(types.StringType)
		for _, refusal := range refusals {
			shared.Report(p.Diags, "", errors.New(refusal))
		}
	}
	p.Save()
}

// replaced names the watched values that change or become unknown.
func replaced(p *shared.Plan[replacementGuardModel]) (names []string) {
	if !p.Planned.Enabled.ValueBool() {
		return nil
	}
	before := p.State.Watch.Elements()
	after := p.Planned.Watch.Elements()
	if p.IsCreate && p.Planned.Witness.ValueString() != "" {
		before = after
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		planned, isWatched := after[name]
		changes := isWatched && (planned.IsUnknown() || !planned.Equal(before[name]))
		if changes || p.Planned.Watch.IsUnknown() {
			names = append(names, name)
		}
	}
	return names
}

// stillExisting returns the names whose resources still exist. One that was deleted by hand is only rebuilt, and so is
// everything once the cluster is gone.
func (r ReplacementGuard) stillExisting(p *shared.Plan[replacementGuardModel], names []string) (existing []string) {
	ctx, cancel := context.WithTimeout(p.Ctx, lookTime)
	defer cancel()
	applied := shared.Elements[map[string]string](p.Decoder, p.State.Watch)
	for _, name := range names {
		switch {
		case r.AWSUnknown || !running.IsDeleted(ctx, r.AWS, applied[name]):
			existing = append(existing, name)
		case strings.Contains(applied[name], ":cluster/"):
			return nil
		}
	}
	return existing
}
