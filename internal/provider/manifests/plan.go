package manifests

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/claims"
	"github.com/capt-project/terraform-provider-capt/internal/diff"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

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
		preview(p.Successor(), t, prior, r.plannedDocuments(p, t))
		return
	}
	// That is all that a new release of modules/flux changes, and the object is the same. Terraform lets a plan keep the prior value.
	if objects.OnlyRaisesVersion(p.State.YAML.ValueString(), p.Planned.YAML.ValueString()) {
		p.Planned.YAML = p.State.YAML
	}
	documents, wants := r.plannedDocuments(p, t), []claims.Want(nil)
	if documents != nil {
		wants = wantsOf(documents)
	}
	t.PlanClaim(p.Store, wants, p.IsCreate)
	t.CheckCredentials()
	filesChanged := func() bool { return documents == nil || input.Digest(documents) != p.Private.FilesDigest }
	switch {
	case p.IsCreate:
		planWork(p, t, prior, documents, types.StringUnknown())
	case hasWork(p.Planned, p.State, p.Private), p.Planned.isOnDisk() && prior.PlanFiles(p.IsNoOp, filesChanged):
		planDrops(p, prior, objects.Dropped(inventory, documents), documents != nil)
		planWork(p, t, prior, documents, p.State.ID)
		p.Planned.Objects = planObjects(p, inventory, documents)
	default:
		p.Planned.PlanNoWork(&p.State.Lifecycle)
		p.Planned.Objects, p.Planned.Digest = p.State.Objects, p.State.Digest
	}
	p.Save()
}

// plannedDocuments is nil if they cannot be known yet.
func (r Resource) plannedDocuments(p *plan, t *shared.Target) []*kube.Object {
	if !p.Planned.knowsSource(p.Ctx) {
		return nil
	}
	documents, err := r.documents(p.Decoder, p.Planned)
	if errors.Is(err, input.ErrMissing) {
		t.Foretell(err, false)
		return nil
	}
	if err == nil {
		err = shared.Expectations(p.Decoder, p.Planned.WaitFor).CheckAgainst(kube.RefsOf(documents))
	}
	t.Report(err)
	return documents
}

func planWork(p *plan, t, prior *shared.Target, documents []*kube.Object, id types.String) {
	p.Planned.notePlanned(t, documents)
	preview(p, t, prior, documents)
	p.Planned.PlanWork(id, &p.State.Lifecycle, p.Private)
	if p.Planned.Digest = types.StringNull(); p.Planned.isOnDisk() {
		p.Planned.Digest = types.StringUnknown()
	}
}

func hasWork(planned, state *model, private *shared.Private) bool {
	return !state.IsInSync(private) || !shared.Same(planned.contentModel, state.contentModel)
}

// planDrops deals with the objects that no document names. While those are unknown, that is all of them.
func planDrops(p *plan, prior *shared.Target, dropped []kube.Ref, known bool) {
	if len(dropped) == 0 {
		return
	}
	prior.PlanDrop(dropped)
	// What is out of sync may be gone or somebody else's, which only the apply can tell.
	if p.Planned.Policy() == objects.PolicyProtect && known && p.State.IsInSync(p.Private) {
		prior.Report(objects.ProtectedError(dropped))
	}
}

// planObjects gives the objects that the documents name, so that Terraform prints only those that come and go.
func planObjects(p *plan, inventory []kube.Ref, documents []*kube.Object) types.List {
	if p.Planned.isOnDisk() {
		// What is planned must not rest on files, which may change before the apply.
		return shared.PlanObjects(p.State.Objects, p.Private)
	}
	if documents == nil || p.Planned.DeferUnserved.IsUnknown() || !p.Private.Applied {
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
	if documents == nil && m.isOnDisk() {
		preview.Unknown = "the files"
	} else if documents == nil {
		preview.Unknown = "yaml"
	} else if !shared.IsKnown(p.Ctx, m.Drift, m.DeferUnserved, m.TakeOwnership, m.DeletionPolicy, m.RecreateImmutable) {
		preview.Unknown = "some attributes"
	}
	preview.InCluster = func(ctx context.Context, cluster *kube.Cluster) (diff.Report, error) {
		report, err := shared.Foresee(ctx, cluster, intent, p.IsReplacement())
		// Only an attribute can be sensitive.
		report.Veil = diff.Veil{ShowsRest: t.PlanDiff == diff.Full || m.isOnDisk() && p.State.YAML.IsNull(), ShowsNames: true}
		if slices.ContainsFunc(report.Effects, func(effect objects.Effect) bool { return effect.Action == objects.Delete }) {
			report.Notes = append(report.Notes, "an object that another resource of this plan adopts is not deleted")
		}
		return report, err
	}
	t.Show(preview)
}
