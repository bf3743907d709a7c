package manifests

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/claims"
	"github.com/capt-project/terraform-provider-capt/internal/diff"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

func (Resource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	if config := new(model); d.OK(req.Config.Get(ctx, config)) {
		config.documents(d)
	}
}

type plan = shared.Plan[model]

func (r Resource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[model](ctx, req, resp)
	prior, t, inventory := r.target(p.Decoder, p.State, p.Private), r.target(p.Decoder, p.Planned, p.Private), p.Private.Inventory(p.State.Objects)
	if p.IsDestroy {
		prior.PlanDestroy(inventory)
		return
	}
	p.ReplaceIf(shared.MovesToOtherEKSCluster(p.Decoder, p.State.Cluster, p.Planned.Cluster), "cluster")
	if p.Replaces() {
		prior.RefuseIfProtected()
		prior.ShowReplacement(t, subjectOf(inventory), claims.WantsOf(inventory), inventory)
		preview(p.Successor(), t, prior, p.Planned.documents(p.Decoder))
		return
	}
	// That is all that a new release of modules/flux changes, and the object is the same. Terraform lets a plan keep the prior value.
	if objects.OnlyRaisesVersion(p.State.YAML.ValueString(), p.Planned.YAML.ValueString()) {
		p.Planned.YAML = p.State.YAML
	}
	documents, wants := p.Planned.documents(p.Decoder), []claims.Want(nil)
	if !p.Planned.YAML.IsUnknown() {
		wants = wantsOf(documents)
	}
	t.PlanClaim(p.Store, wants, p.IsCreate)
	t.CheckCredentials()
	switch {
	case p.IsCreate:
		preview(p, t, prior, documents)
		p.Planned.PlanWork(types.StringUnknown(), &p.State.Lifecycle, p.Private)
	case hasWork(p.Planned, p.State, p.Private):
		planDrops(p, prior, objects.Dropped(inventory, documents))
		preview(p, t, prior, documents)
		p.Planned.PlanWork(p.State.ID, &p.State.Lifecycle, p.Private)
		p.Planned.Objects = planObjects(p, inventory, documents)
	default:
		p.Planned.PlanNoWork(&p.State.Lifecycle)
		p.Planned.Objects = p.State.Objects
	}
	p.Save()
}

func hasWork(planned, state *model, private *shared.Private) bool {
	return !state.IsInSync(private) || !shared.Same(planned.contentModel, state.contentModel)
}

// planDrops deals with the objects that no document names. While the YAML is unknown, that is all of them.
func planDrops(p *plan, prior *shared.Target, dropped []kube.Ref) {
	if len(dropped) == 0 {
		return
	}
	prior.PlanDrop(dropped)
	// What is out of sync may be gone or somebody else's, which only the apply can tell.
	if p.Planned.Policy() == objects.PolicyProtect && !p.Planned.YAML.IsUnknown() && p.State.IsInSync(p.Private) {
		prior.Report(objects.ProtectedError(dropped))
	}
}

// planObjects gives the objects that the documents name, so that Terraform prints only those that come and go.
func planObjects(p *plan, inventory []kube.Ref, documents []*kube.Object) types.List {
	if !shared.IsKnown(p.Ctx, p.Planned.YAML, p.Planned.DeferUnserved) || !p.Private.Applied {
		return shared.UnknownRefs()
	}
	refs, unplaced := objects.Expect(inventory, documents)
	if p.Planned.DeferUnserved.ValueBool() && len(kube.Without(refs, inventory)) > 0 {
		return shared.UnknownRefs()
	}
	return shared.RefListWithout(refs, unplaced)
}

// subjectOf tells one resource from another, since a provider does not know its address.
func subjectOf(refs []kube.Ref) string {
	switch len(refs) {
	case 0:
		return "Manifests"
	case 1:
		return fmt.Sprintf("Manifests (%s)", refs[0])
	}
	return fmt.Sprintf("Manifests (%s and %d more)", refs[0], len(refs)-1)
}

func preview(p *plan, t, prior *shared.Target, documents []*kube.Object) {
	m := p.Planned
	intent := m.intentToCreate(t, documents, nil)
	if !p.IsCreate {
		intent = m.intentToUpdate(t, prior, p.State, documents)
	}
	intent.Holder = t.PlannedHolder(&p.State.Lifecycle, p.IsCreate)
	if intent.Holder.Legacy = prior.Legacy; p.IsCreate {
		id, _ := manifests.NewID(documents)
		intent.Holder.Legacy = legacyMark(id)
	}
	preview := shared.Preview{Subject: subjectOf(kube.RefsOf(documents)), Wants: wantsOf(documents), StrictAdoption: m.StrictAdoption.ValueBool()}
	if !shared.IsKnown(p.Ctx, m.YAML) {
		preview.Unknown = "yaml"
	} else if !shared.IsKnown(p.Ctx, m.Drift, m.DeferUnserved, m.TakeOwnership, m.DeletionPolicy) {
		preview.Unknown = "some attributes"
	}
	preview.InCluster = func(ctx context.Context, cluster *kube.Cluster) (diff.Report, error) {
		report, err := shared.Foresee(ctx, cluster, intent, p.IsReplacement())
		report.Veil = diff.Veil{ShowsRest: t.PlanDiff == diff.Full, ShowsNames: true}
		if slices.ContainsFunc(report.Effects, func(effect objects.Effect) bool { return effect.Action == objects.Delete }) {
			report.Notes = append(report.Notes, "an object that another resource of this plan adopts is not deleted")
		}
		return report, err
	}
	t.Show(preview)
}
