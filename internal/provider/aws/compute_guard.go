package aws

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/aws/edits"
	"github.com/capt-project/terraform-provider-capt/internal/aws/edits/running"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// ComputeGuard is capt_compute_guard. It is apart from the cluster's guard, whose record must not wait for nodes.
type ComputeGuard struct {
	*shared.Services
	recorder[computeGuardModel]
}

type computeGuardModel struct {
	ClusterARN   types.String `tfsdk:"cluster_arn"`
	Namespaces   types.List   `tfsdk:"system_namespaces"`
	Profiles     types.Map    `tfsdk:"fargate_profiles"`
	Groups       types.Map    `tfsdk:"node_groups"`
	HasAutoNodes types.Bool   `tfsdk:"has_auto_mode_nodes"`
	Allowed      types.Set    `tfsdk:"allow_disruption"`
	Refusals     types.List   `tfsdk:"refusals"`
}

func (m *computeGuardModel) compute(d shared.Decoder) edits.Compute {
	return edits.Compute{
		Profiles:         shared.Elements[map[string]edits.Profile](d, m.Profiles),
		Groups:           shared.Elements[map[string]edits.Group](d, m.Groups),
		HasAutoNodes:     m.HasAutoNodes.ValueBool(),
		SystemNamespaces: shared.Elements[[]string](d, m.Namespaces),
	}
}

func (ComputeGuard) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "capt_compute_guard"
}

func (ComputeGuard) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	const arn = "Its ARN, from its resource. It is unknown in a plan that creates or replaces it."
	resp.Schema.Description = "Finds the edits that would delete a node group or a Fargate profile before its pods have anywhere to go. " +
		"See [Editing a running cluster](../guides/editing-a-cluster.md)."
	resp.Schema.Attributes = withGuardAttributes(shared.Attributes{
		"system_namespaces":   requiredStrings("Namespaces whose pods must have somewhere to run at all times."),
		"has_auto_mode_nodes": shared.OptionalBool("Whether Auto Mode has a built-in pool."),
		"fargate_profiles": objectsByName("The profiles, by their names in EKS.", shared.Attributes{
			"arn":        shared.RequiredString(arn),
			"subnet_ids": requiredStrings("Its subnets."),
			"selectors":  selectorsAttribute("Its selectors."),
		}),
		"node_groups": objectsByName("The groups, by their names in EKS.", shared.Attributes{
			"arn":              shared.RequiredString(arn),
			"instance_types":   requiredStrings("Its instance types."),
			"ami_type":         shared.RequiredString("Its AMI type."),
			"capacity_type":    shared.RequiredString("Its capacity type."),
			"subnet_ids":       requiredStrings("Its subnets."),
			"role_arn":         shared.RequiredString("Its nodes' role."),
			"runs_system_pods": shared.OptionalBool("Whether its taints let CoreDNS and Karpenter in."),
		}),
	})
}

func (r ComputeGuard) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[computeGuardModel](ctx, req, resp)
	if p.IsDestroy {
		return
	}
	isNewCluster := p.Planned.ClusterARN.IsUnknown()
	p.ReplaceIf(isNewCluster, "cluster_arn")
	var refusals []string
	if !isNewCluster && !p.IsNoOp {
		planned := shared.Get[computeGuardModel](p.Decoder, spellUnknowns(p.Decoder, req.Plan))
		wanted := planned.compute(p.Decoder)
		allowed := shared.Elements[[]string](p.Decoder, planned.Allowed)
		refusals = judge(p, r.Services, planned.ClusterARN.ValueString(), func(ctx context.Context, live *running.Cluster) ([]string, error) {
			present, err := presentCompute(ctx, live, p.State.compute(p.Decoder), wanted)
			return edits.ComputeChange(present, wanted, allowed), err
		})
	}
	p.Planned.Refusals = refusalList(refusals)
	p.Save()
}

// presentCompute corrects the record by what EKS has of all that the plan creates or replaces. A run that died has left
// the record behind, and the plan that adds the guard has none.
func presentCompute(ctx context.Context, live *running.Cluster, present, wanted edits.Compute) (_ edits.Compute, err error) {
	if live == nil {
		return present, nil
	}
	present.Groups, err = corrected(ctx, present.Groups, wanted.Groups, func(g edits.Group) string { return g.ARN }, live.Group)
	if err != nil {
		return present, err
	}
	present.Profiles, err = corrected(ctx, present.Profiles, wanted.Profiles, func(p edits.Profile) string { return p.ARN }, live.Profile)
	return present, err
}

func corrected[T any](ctx context.Context, recorded, wanted map[string]T, arnOf func(T) string, lookUp func(context.Context, string) (*T, error)) (map[string]T, error) {
	present := map[string]T{}
	maps.Copy(present, recorded)
	for name, planned := range wanted {
		if arnOf(planned) != edits.Unknown {
			continue
		}
		found, err := lookUp(ctx, name)
		if err != nil {
			return nil, err
		}
		delete(present, name)
		if found != nil {
			present[name] = *found
		}
	}
	return present, nil
}
