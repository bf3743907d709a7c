package aws

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/karpenter"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Drain is capt_drain_deadline. To a NodePool's own resource, its removal and the cluster's destroy are the same Delete.
type Drain struct{ *shared.Services }

type drainModel struct {
	shared.Lifecycle
	Pools   types.Set    `tfsdk:"node_pools"`
	Grace   types.Int64  `tfsdk:"grace_period"`
	Cluster types.Object `tfsdk:"cluster"`
}

func (Drain) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "capt_drain_deadline"
}

func (Drain) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "When it is destroyed, gives the nodes of Karpenter's NodePools a deadline, after which no PodDisruptionBudget or `do-not-disrupt` pod " +
		"holds their deletion up. Make it depend on the pools. No change replaces it, so a pool that is removed by itself still respects them."
	resp.Schema.Attributes = shared.WithLifecycle("Always `drain`.", shared.Attributes{
		"node_pools":   schema.SetAttribute{Required: true, ElementType: types.StringType, Description: "Names of the NodePools."},
		"grace_period": shared.CountOr(450, "Seconds from its destroy to the deadline."),
		"cluster":      shared.ClusterAttribute(shared.OwnCluster),
	})
}

func (r Drain) target(d shared.Decoder, m *drainModel, private *shared.Private) *shared.Target {
	t := r.NewTarget(d, &m.Lifecycle, m.Cluster, private)
	t.Type, t.Subject = "capt_drain_deadline", "Drain deadline"
	return t
}

func (r Drain) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[drainModel](ctx, req, resp)
	if p.IsDestroy {
		r.target(p.Decoder, p.State, p.Private).RefuseIfProtected()
		return
	}
	p.Planned.PlanNoWork(&shared.Lifecycle{ID: types.StringValue("drain"), OutOfSync: shared.StringList(nil)})
	p.Save()
}

// lift also records where the cluster is.
func (r Drain) lift(d shared.Decoder, m *drainModel, private *shared.Private, store shared.PrivateStore) (done bool) {
	pools := shared.Elements[[]string](d, m.Pools)
	return len(pools) == 0 || r.target(d, m, private).Apply(store, func(ctx context.Context, cluster *kube.Cluster) error {
		return karpenter.LiftDeadline(ctx, cluster, pools)
	})
}

func (r Drain) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	if r.lift(d, shared.Get[drainModel](d, req.Plan), new(shared.Private), resp.Private) {
		resp.State.Raw = req.Plan.Raw
	}
}

func (r Drain) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	if r.lift(d, shared.Get[drainModel](d, req.Plan), shared.LoadPrivate(d, req.Private), resp.Private) {
		resp.State.Raw = req.Plan.Raw
	}
}

func (Drain) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (r Drain) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[drainModel](d, req.State)
	t, pools := r.target(d, m, shared.LoadPrivate(d, req.Private)), shared.Elements[[]string](d, m.Pools)
	// A tainted resource has no private state, and its successor would lift the deadline at once.
	if t.RefuseIfProtected(); len(pools) > 0 && t.Private.Applied {
		t.Discard(func(ctx context.Context, cluster *kube.Cluster) error {
			return karpenter.SetDeadline(ctx, cluster, pools, time.Now().Add(shared.Seconds(m.Grace)))
		})
	}
}
