package aws

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/aws/fargate"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// FargateRestart is capt_fargate_restart.
type FargateRestart struct {
	*shared.Services
	recorder[restartModel]
}

type restartModel struct {
	Version      types.String `tfsdk:"kubernetes_version"`
	Selectors    types.List   `tfsdk:"selectors"`
	Cluster      types.Object `tfsdk:"cluster"`
	RestartedFor types.String `tfsdk:"restarted_for"`
}

func (FargateRestart) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "capt_fargate_restart"
}

func (FargateRestart) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "When `kubernetes_version` changes, rolls the Deployments and StatefulSets that run on Fargate, where a pod keeps its kubelet for life. " +
		"It sets the annotation `kubernetes-version` on their pods, and does not wait. Its create and its destroy do nothing."
	resp.Schema.Attributes = shared.Attributes{
		"kubernetes_version": shared.RequiredString("The cluster's version.", isMinorVersion),
		"selectors":          selectorsAttribute("Those of the cluster's Fargate profiles."),
		"cluster":            shared.ClusterAttribute(shared.OwnCluster),
		"restarted_for":      shared.ComputedString("The version for which all were rolled. While it lags, each apply warns and tries again."),
	}
}

func (FargateRestart) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[restartModel](ctx, req, resp)
	if p.IsDestroy {
		return
	}
	p.Planned.RestartedFor = types.StringUnknown()
	if p.IsCreate || p.State.RestartedFor.Equal(p.Planned.Version) {
		p.Planned.RestartedFor = p.Planned.Version
	}
	p.Save()
}

// Update restarts the pods. It only warns of a failure, since the cluster runs on and a runner may have no way to its
// API server.
func (r FargateRestart) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[restartModel](d, req.Plan)
	prior := shared.Get[restartModel](d, req.State)
	m.RestartedFor = m.Version
	if !prior.RestartedFor.Equal(m.Version) {
		err := r.restart(d, m)
		if err != nil {
			m.RestartedFor = prior.RestartedFor
			shared.Warn(d.Diags, "Pods on Fargate", fmt.Sprintf("some still run the old kubelet, and the next apply tries again\n%v\n"+
				"To restart them yourself, remove this resource; in the module, set restart_fargate_pods = false.", err))
		}
	}
	shared.SetState(d, &resp.State, m)
}

func (r FargateRestart) restart(d shared.Decoder, m *restartModel) error {
	cluster, err := r.Clusters.Connect(d.Ctx, shared.Object[kube.Access](d, m.Cluster))
	if err != nil {
		return err
	}
	return fargate.Restart(d.Ctx, cluster, shared.Elements[[]fargate.Selector](d, m.Selectors), m.Version.ValueString())
}
