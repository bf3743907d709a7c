package aws

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/aws/karpenter"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Drain is capt_drain_deadline. It is a resource of its own because a NodePool's cannot tell its removal from the
// cluster's destroy.
type Drain struct{ *shared.Services }

type drainModel struct {
	lifecycle.Common
	Pools   types.Set    `tfsdk:"node_pools"`
	Grace   types.Int64  `tfsdk:"grace_period"`
	Enabled types.Bool   `tfsdk:"enabled"`
	Cluster types.Object `tfsdk:"cluster"`
}

func (m *drainModel) isSwitchedOff() bool { return m.Enabled.Equal(types.BoolValue(false)) }

func (Drain) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "capt_drain_deadline"
}

func (Drain) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "When it is destroyed, gives the nodes of Karpenter's NodePools a deadline, after which no PodDisruptionBudget or `do-not-disrupt` pod " +
		"holds their deletion up. Make it depend on the pools. No change replaces it, so a pool that is removed by itself still respects them."
	resp.Schema.Attributes = lifecycle.WithCommon("Always `drain`.", shared.Attributes{
		"node_pools":   schema.SetAttribute{Required: true, ElementType: types.StringType, Description: "Names of the NodePools."},
		"grace_period": shared.CountOr(450, "Seconds from its destroy to the deadline."),
		"enabled":      shared.OptionalBool("Set this to false to do without a deadline. Removing the resource is a destroy, and sets one. Default: `true`."),
		"cluster":      shared.ClusterAttribute(shared.OwnCluster),
	})
}

func (r Drain) connection(d shared.Decoder, m *drainModel, store shared.PrivateStore) *lifecycle.Connection {
	return lifecycle.OpenConnection(r.Services, d, lifecycle.Outline{Common: &m.Common, Cluster: m.Cluster, Subject: "Drain deadline"}, store)
}

func (r Drain) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[drainModel](ctx, req, resp)
	if p.IsDestroy {
		r.connection(p.Decoder, p.State, p.Store).RefuseIfProtected()
		return
	}
	m := p.Planned
	m.ID = types.StringValue("drain")
	m.OutOfSync = shared.StringList(nil)
	m.HolderID = types.StringNull()
	m.Unfinished = types.BoolNull()
	m.ClusterID = types.StringNull()
	p.Save()
}

// lift lifts the deadline of a destroy that was given up, and records where the cluster is.
func (r Drain) lift(d shared.Decoder, plan tfsdk.Plan, state *tfsdk.State, store shared.PrivateStore) {
	m := shared.Get[drainModel](d, plan)
	if pools := shared.Elements[[]string](d, m.Pools); len(pools) > 0 {
		connection := r.connection(d, m, store)
		// It holds nothing that could be left behind in an earlier cluster.
		connection.ForgetCluster()
		connection.Report(connection.Apply(func(ctx context.Context, cluster *kube.Cluster) error {
			return karpenter.LiftDeadline(ctx, cluster, pools)
		}))
		connection.Save(store)
	}
	if d.OK() {
		shared.SetState(d, state, m)
	}
}

func (r Drain) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.lift(shared.NewDecoder(ctx, &resp.Diagnostics), req.Plan, &resp.State, resp.Private)
}

func (r Drain) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	r.lift(shared.NewDecoder(ctx, &resp.Diagnostics), req.Plan, &resp.State, resp.Private)
}

func (Drain) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (r Drain) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[drainModel](d, req.State)
	connection := r.connection(d, m, req.Private)
	pools := shared.Elements[[]string](d, m.Pools)
	connection.RefuseIfProtected()
	// A tainted resource has no private state, and its successor would lift the deadline at once.
	if !d.OK() || !connection.WasApplied() {
		return
	}
	if len(pools) == 0 || m.isSwitchedOff() {
		return
	}
	connection.Report(connection.Discard(func(ctx context.Context, cluster *kube.Cluster) error {
		return karpenter.SetDeadline(ctx, cluster, pools, time.Now().Add(shared.Seconds(m.Grace)))
	}))
}
