package aws

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/aws/edits"
	"github.com/capt-project/terraform-provider-capt/internal/aws/edits/running"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// ClusterGuard is capt_cluster_guard.
type ClusterGuard struct {
	*shared.Services
	recorder[clusterGuardModel]
}

type clusterGuardModel struct {
	ClusterARN types.String `tfsdk:"cluster_arn"`
	Version    types.String `tfsdk:"kubernetes_version"`
	RollbackTo types.String `tfsdk:"rollback_to_version"`
	IsForced   types.Bool   `tfsdk:"force_update_version"`
	KeyARN     types.String `tfsdk:"key_arn"`
	OwnsKey    types.Bool   `tfsdk:"owns_key"`
	Subnets    types.List   `tfsdk:"subnet_ids"`
	Pinned     types.Map    `tfsdk:"pinned"`
	Allowed    types.Set    `tfsdk:"allow_disruption"`
	Refusals   types.List   `tfsdk:"refusals"`
}

func (m *clusterGuardModel) key() edits.Key {
	return edits.Key{ARN: m.KeyARN.ValueString(), IsOwn: m.OwnsKey.ValueBool()}
}

func (ClusterGuard) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "capt_cluster_guard"
}

func (ClusterGuard) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "Finds the edits of a control plane that the running EKS cluster would not survive. Every plan asks EKS once. " +
		"See [Editing a running cluster](../guides/editing-a-cluster.md)."
	resp.Schema.Attributes = withGuardAttributes(shared.Attributes{
		"kubernetes_version":   shared.RequiredString("The wanted version: the running one or the next.", isMinorVersion),
		"rollback_to_version":  shared.OptionalString("Lets `kubernetes_version` be this one, if it is the one before the running one.", isMinorVersion),
		"force_update_version": shared.OptionalBool("The cluster's setting of that name. Without it, the plan of a rollback warns."),
		"key_arn":              shared.RequiredString("The wanted key of the cluster's Secrets. It must be the one in use."),
		"owns_key":             shared.OptionalBool("Whether the caller manages that key. It may not stop doing so."),
		"subnet_ids":           requiredStrings("The control plane's wanted subnets. They must be in exactly the zones of the present ones."),
		"pinned": objectsByName("Inputs that may not change freely, by name. The entry that was last applied judges the next.", shared.Attributes{
			"value":      shared.RequiredString("The input's value."),
			"may_become": shared.OptionalStrings("Other values that it may take."),
			"may_go":     shared.OptionalBool("Whether the entry may be removed."),
			"reason":     shared.RequiredString("What another change would do, and the way out."),
		}),
	})
}

func (r ClusterGuard) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[clusterGuardModel](ctx, req, resp)
	if p.IsDestroy {
		return
	}
	// A new cluster has the ARN of the one that it replaces, and must not be judged by that one's record.
	isNewCluster := p.Planned.ClusterARN.IsUnknown()
	p.ReplaceIf(isNewCluster, "cluster_arn")
	var refusals []string
	if !isNewCluster {
		wanted := shared.Get[clusterGuardModel](p.Decoder, spellUnknowns(p.Decoder, req.Plan))
		refusals = judge(p, r.Services, wanted.ClusterARN.ValueString(), func(ctx context.Context, live *running.Cluster) ([]string, error) {
			return clusterRefusals(ctx, p.Decoder, live, p.State, wanted)
		})
	}
	p.Planned.Refusals = refusalList(refusals)
	p.Save()
}

func clusterRefusals(ctx context.Context, d shared.Decoder, live *running.Cluster, applied, wanted *clusterGuardModel) ([]string, error) {
	version := applied.Version.ValueString()
	key := applied.key()
	if live != nil {
		version = live.Version
		key.ARN = live.KeyARN
	}
	refusals := edits.KeyChange(key, wanted.key())
	if edits.IsRollback(version, wanted.Version.ValueString()) && wanted.RollbackTo.Equal(wanted.Version) && !wanted.IsForced.ValueBool() {
		shared.Warn(d.Diags, "Guard", "EKS refuses this rollback while a node or a Fargate pod has the kubelet of "+version+
			"\nAn upgrade restarts them all onto that. Replace them first, or set force_update_version = true.")
	}
	if version != "" {
		refusals = append(refusals, edits.Version(version, wanted.Version.ValueString(), wanted.RollbackTo.ValueString())...)
	}
	subnets, err := subnetRefusals(ctx, live, shared.Elements[[]string](d, wanted.Subnets))
	pins := edits.Pins(shared.Elements[map[string]edits.Pin](d, applied.Pinned), shared.Elements[map[string]edits.Pin](d, wanted.Pinned),
		shared.Elements[[]string](d, wanted.Allowed))
	return slices.Concat(refusals, subnets, pins), err
}

func subnetRefusals(ctx context.Context, live *running.Cluster, wantedIDs []string) ([]string, error) {
	if live == nil || edits.SameSet(live.SubnetIDs, wantedIDs) {
		return nil, nil
	}
	present, err := live.Subnets(ctx, live.SubnetIDs)
	// Without one of them, the cluster's zones are not known.
	if err != nil || len(present) < len(live.SubnetIDs) {
		return nil, err
	}
	wanted, err := live.Subnets(ctx, wantedIDs)
	if err != nil {
		return nil, err
	}
	return edits.ControlPlaneSubnets(present, wanted), nil
}
