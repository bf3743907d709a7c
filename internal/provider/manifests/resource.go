package manifests

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Resource is capt_manifests.
type Resource struct{ *shared.Services }

func (r Resource) target(d shared.Decoder, m *model, private *shared.Private) *shared.Target {
	t := r.NewTarget(d, &m.Lifecycle, m.Cluster, private)
	t.Type, t.Subject, t.Legacy = TypeName, "Manifests", legacyMark(m.ID.ValueString())
	return t
}

func legacyMark(id string) string { return "manifests/" + id }

func (m *model) intent(t *shared.Target, inventory []kube.Ref) objects.Intent {
	intent := t.Intent(inventory)
	intent.Policy, intent.Drift, intent.DeferUnserved = m.Policy(), shared.DriftPolicy(t.Decoder, m.Drift), m.DeferUnserved.ValueBool()
	intent.Timeout, intent.Removal.Foreground = shared.Seconds(m.Timeout), m.Foreground.ValueBool()
	intent.Removal.ForgetsTerminating, intent.RecreateImmutable = m.ForgetsTerminating.ValueBool(), m.RecreateImmutable.ValueBool()
	return intent
}

func (m *model) intentToCreate(t *shared.Target, documents []*kube.Object, inherited []kube.Ref) objects.Intent {
	intent := m.intent(t, inherited)
	intent.Want, intent.Take = documents, t.Take(m.TakeOwnership.ValueBool(), false)
	return intent
}

func (m *model) intentToUpdate(t, before *shared.Target, prior *model, documents []*kube.Object) objects.Intent {
	intent := m.intent(t, t.Private.Inventory(prior.Objects))
	intent.Want, intent.LeavesImports = documents, true
	prior.describeApplied(t, &intent)
	if t.Place() != before.Place() {
		// In what may be another cluster, a missing object is no drift that the policy could let be.
		intent.Drift.Mode = objects.DriftCorrect
	}
	intent.Take = t.Take(m.TakeOwnership.ValueBool(), prior.TakeOwnership.ValueBool())
	return intent
}

// apply writes the objects and updates the model's inventory, after a failure too.
func apply(t *shared.Target, m *model, intent objects.Intent, store shared.PrivateStore) (applied bool) {
	m.Objects = shared.RefList(intent.Inventory.Refs)
	t.TakePreview(wantsOf(intent.Want))
	return t.Apply(store, func(ctx context.Context, cluster *kube.Cluster) error {
		if m.StrictAdoption.ValueBool() && (intent.Take != objects.TakeNothing || intent.Inventory.Imported) {
			if err := shared.CheckAdoption(shared.Foresee(ctx, cluster, intent, false)); err != nil {
				return err
			}
		}
		result, err := objects.Apply(ctx, cluster, intent)
		m.Objects = shared.RefList(t.Record(result))
		if deferred := len(result.Changes.Unserved()); err == nil && deferred > 0 {
			t.Warn(fmt.Sprintf("%d objects wait for their CRDs\nThe first apply after those are installed creates them.", deferred))
		}
		if err == nil && m.Wait.ValueBool() {
			err = objects.WaitReady(ctx, cluster, result, intent.Timeout)
		}
		if err == nil {
			err = shared.Expectations(t.Decoder, m.WaitFor).Await(ctx, cluster, result.Present, intent.Timeout)
		}
		if err == nil {
			m.recordApplied(t, intent.Want, result.Changes)
			return objects.Finish(ctx, cluster, intent.Holder, result)
		}
		if intent.Holder.Unfinished && len(result.Inventory.Refs) > 0 {
			return fmt.Errorf("%w\nWhat was applied stays in the cluster, and the next apply continues it", err)
		}
		return err
	})
}

func (r Resource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := new(model)
	d.OK(req.Plan.Get(ctx, m))
	documents := r.documentsToApply(r.target(d, m, nil), m)
	m.setID(d, documents)
	t := r.target(d, m, &shared.Private{})
	intent := m.intentToCreate(t, documents, t.StartCreate(wantsOf(documents)))
	// A failure keeps what a destroy must find. The replacement that its taint calls for continues the create.
	if apply(t, m, intent, resp.Private) || len(m.Objects.Elements()) > 0 {
		shared.SetState(d, &resp.State, m)
	}
}

func (r Resource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m, prior, private := shared.Get[model](d, req.Plan), shared.Get[model](d, req.State), shared.LoadPrivate(d, req.Private)
	t, before := r.target(d, m, private), r.target(d, prior, private)
	if before.EndPlanOfFiles(); !d.OK() || !hasWork(m, prior, private) && shared.SaveIfNoWork(req, resp) {
		return
	}
	private.CatchUp(&prior.Objects)
	documents := r.documentsToApply(t, m)
	t.StartUpdate(before, wantsOf(documents))
	intent, planned := m.intentToUpdate(t, before, prior, documents), m.Objects
	intent.Unplanned = !before.WasPlannedHere()
	if apply(t, m, intent, resp.Private) {
		private.HoldBack(&m.Objects, planned)
		private.Save(d, resp.Private)
	} else {
		prior.KeepAfterFailure(&m.Lifecycle)
		prior.Objects, m = m.Objects, prior
	}
	shared.SetState(d, &resp.State, m)
}

func (r Resource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m, private := new(model), shared.LoadPrivate(d, req.Private)
	if !d.OK(req.State.Get(ctx, m)) || !private.Applied {
		return
	}
	if private.CatchUp(&m.Objects) {
		d.OK(resp.State.Set(ctx, m))
		private.Save(d, resp.Private)
	}
	t := r.target(d, m, private)
	intent := m.intent(t, shared.RefsIn(m.Objects))
	if m.isOnDisk() {
		intent.Want = r.appliedFiles(d, m, private)
	} else {
		intent.Want = m.source(d).Applied()
	}
	var checked objects.Result
	if d.OK() && t.Refresh(resp, shared.RefreshTime(intent.Timeout), func(ctx context.Context, cluster *kube.Cluster) (err error) {
		// Files that have changed or gone no longer tell what was applied, and call for work anyway.
		if intent.Want != nil {
			checked, err = objects.Check(ctx, cluster, intent)
		}
		return err
	}) && intent.Want != nil {
		t.WarnOfDrift(checked.Changes.Drifted())
		m.Objects, m.OutOfSync = shared.RefList(checked.Inventory.Refs), shared.StringList(checked.Changes.Faults())
		d.OK(resp.State.Set(ctx, m))
	}
}

func (r Resource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := new(model)
	if !d.OK(req.State.Get(ctx, m)) {
		return
	}
	t := r.target(d, m, shared.LoadPrivate(d, req.Private))
	inventory := t.Private.Inventory(m.Objects)
	t.Destroy(req.Private, inventory, func(ctx context.Context, cluster *kube.Cluster) error {
		result, err := objects.Apply(ctx, cluster, m.intent(t, inventory))
		t.Record(result)
		return err
	})
}
