package manifests

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/claims"
	"github.com/capt-project/terraform-provider-capt/internal/diff"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

func (Patch) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[patchModel](d, req.Config)
	if m.YAML.IsUnknown() || m.YAML.IsNull() {
		return
	}
	want, err := manifests.ParsePatch(m.YAML.ValueString())
	if err == nil {
		err = shared.Expectations(d, m.WaitFor).CheckAgainst([]kube.Ref{kube.RefOf(want)})
	}
	shared.Report(d.Diags, "", err)
}

func patchWants(patch objects.Patch) []claims.Want {
	wants := []claims.Want{}
	for _, field := range patch.Fields() {
		wants = append(wants, claims.Want{Name: claims.NameOf(field), Title: field.String()})
	}
	return wants
}

func patchHasWork(planned, state *patchModel, private *shared.Private) bool {
	return !state.IsInSync(private) || !shared.Same(planned.patchContent, state.patchContent)
}

func (r Patch) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[patchModel](ctx, req, resp)
	prior, t := r.target(p.Decoder, p.State, p.Private), r.target(p.Decoder, p.Planned, p.Private)
	before, patch := p.State.intent(prior), p.Planned.intent(t)
	if p.IsDestroy {
		prior.PlanDestroy(before.Fields())
		return
	}
	if p.ReplaceIf(shared.MovesToOtherEKSCluster(p.Decoder, p.State.Cluster, p.Planned.Cluster), "cluster"); p.Replaces() {
		prior.RefuseIfProtected()
		return
	}
	id, wants := types.StringUnknown(), []claims.Want(nil)
	if !p.Planned.YAML.IsUnknown() {
		id, wants = types.StringValue(kube.RefOf(patch.Want).String()), patchWants(patch)
	}
	t.PlanClaim(p.Store, wants, p.IsCreate)
	t.CheckCredentials()
	if !p.IsCreate && !patchHasWork(p.Planned, p.State, p.Private) {
		p.Planned.PlanNoWork(&p.State.Lifecycle)
		p.Save()
		return
	}
	if dropped := kube.Without(before.Fields(), patch.Fields()); len(dropped) > 0 {
		prior.PlanDrop(dropped)
	}
	if patch.Holder = t.PlannedHolder(&p.State.Lifecycle, p.IsCreate); p.IsCreate {
		patch.Ledger = objects.Ledger{}
	}
	previewPatch(p, t, patch)
	p.Planned.PlanWork(id, &p.State.Lifecycle, p.Private)
	p.Save()
}

func previewPatch(p *shared.Plan[patchModel], t *shared.Target, patch objects.Patch) {
	preview := shared.Preview{Subject: "Patch of " + kube.RefOf(patch.Want).String(), Wants: patchWants(patch)}
	if p.Planned.YAML.IsUnknown() {
		preview.Subject, preview.Unknown = t.Subject, "yaml"
	}
	preview.InCluster = func(ctx context.Context, cluster *kube.Cluster) (report diff.Report, err error) {
		report.Veil = diff.Veil{ShowsRest: t.PlanDiff == diff.Full, ShowsNames: true}
		if report.Effects, report.Notes, err = patch.Foresee(ctx, cluster); len(report.Effects) == 0 {
			report.Headline = "waits for the object, which does not exist yet"
		}
		undo := p.Planned.undoing(t)
		if undo.Holder = patch.Holder; err != nil || p.IsCreate || isSameObject(patch, undo) {
			return report, err
		}
		restored, notes, err := undo.Foresee(ctx, cluster)
		report.Effects, report.Notes = append(report.Effects, restored...), append(report.Notes, notes...)
		return report, err
	}
	t.Show(preview)
}
