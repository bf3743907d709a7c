package helm

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/diff"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
	"github.com/capt-project/terraform-provider-capt/internal/release"
)

// Resource is capt_helm_release_safe.
type Resource struct{ *shared.Services }

func (r Resource) target(d shared.Decoder, m *model, private *shared.Private) *shared.Target {
	t := r.NewTarget(d, &m.Lifecycle, m.Cluster, private)
	t.Type, t.Subject, t.Legacy = TypeName, "Helm release "+m.name().String(), release.LegacyID
	return t
}

// readPlanned reads the plan, and the write-only values, which only the configuration has.
func readPlanned(d shared.Decoder, plan tfsdk.Plan, config tfsdk.Config) *model {
	planned, configured := shared.Get[model](d, plan), shared.Get[model](d, config)
	planned.ID, planned.SetWO = types.StringValue(planned.name().String()), configured.SetWO
	return planned
}

func (r Resource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := readPlanned(d, req.Plan, req.Config)
	t := r.target(d, m, &shared.Private{})
	inherited := t.StartCreate(m.wants())
	// The first of what is handed over is the release itself.
	spec := m.specToCreate(t, inherited[min(len(inherited), 1):])
	outcome, applied := r.converge(t, m, spec, m.timeouts(d).Create, resp.Private)
	if !applied {
		m.Objects, m.Status = shared.RefList(kube.Union(spec.Inventory.Refs, outcome.Objects)), types.StringNull()
	}
	// A failure keeps what a destroy must find. The replacement that its taint calls for continues the install.
	if applied || outcome.Touched || len(inherited) > 0 {
		shared.SetState(d, &resp.State, m)
	}
}

func (r Resource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m, prior, private := readPlanned(d, req.Plan, req.Config), shared.Get[model](d, req.State), shared.LoadPrivate(d, req.Private)
	t, before := r.target(d, m, private), r.target(d, prior, private)
	before.EndPlanOfFiles()
	if shared.SaveIfNoWork(req, resp) {
		return
	}
	prior.catchUp(d, private)
	t.StartUpdate(before, m.wants())
	planned := m.outputsModel
	if outcome, applied := r.converge(t, m, m.specToUpdate(t, prior), m.timeouts(d).Update, resp.Private); applied {
		m.holdBack(d, planned, t.Private)
		t.Private.Save(d, resp.Private)
	} else {
		prior.KeepAfterFailure(&m.Lifecycle)
		prior.Objects = shared.RefList(kube.Union(shared.RefsIn(prior.Objects), outcome.Objects))
		m = prior
	}
	shared.SetState(d, &resp.State, m)
}

func (m *model) specToCreate(t *shared.Target, inherited []kube.Ref) release.Spec {
	spec := m.spec(t, inherited)
	spec.Adopt, spec.KeepVersion, spec.TakeObjects = m.UpgradeInstall.ValueBool(), m.UpgradeInstall.ValueBool(), takeObjects(m, nil)
	return spec
}

func (m *model) specToUpdate(t *shared.Target, prior *model) release.Spec {
	adopts := !t.Private.Applied || prior.HandsOff.ValueBool()
	spec := m.spec(t, t.Private.Inventory(prior.Objects))
	if !t.Private.Applied {
		// What an import found is in the provider's cluster, which may not be this resource's.
		spec.Inventory.Refs = nil
	}
	take := t.Take(m.UpgradeInstall.ValueBool(), prior.UpgradeInstall.ValueBool())
	spec.Adopt = adopts || take == objects.TakeAll || take == objects.TakeOnce && prior.Unfinished.ValueBool()
	spec.TakeObjects, spec.KeepVersion = takeObjects(m, prior), adopts || !contentChanged(m, prior)
	spec.Values.KeepWriteOnly, spec.WasPostRendered = m.SetWORevision.Equal(prior.SetWORevision), !prior.PostRender.IsNull()
	return spec
}

// takeObjects lets take_ownership take an object back from another holder only when it is switched on.
func takeObjects(planned, prior *model) objects.Take {
	switch {
	case !planned.TakeOwnership.ValueBool():
		return objects.TakeNothing
	case prior != nil && !prior.TakeOwnership.ValueBool():
		return objects.TakeAll
	}
	return objects.TakeOnce
}

func (r Resource) converge(t *shared.Target, m *model, spec release.Spec, limit string, store shared.PrivateStore) (outcome release.Outcome, applied bool) {
	spec.ShownVersion = t.TakePreview(m.wants())
	if m.HandsOff.ValueBool() {
		t.Private = &shared.Private{}
		t.Succeed()
		t.Private.Save(t.Decoder, store)
	} else if !t.Apply(store, func(ctx context.Context, cluster *kube.Cluster) (err error) {
		ctx, cancel := within(ctx, limit)
		defer cancel()
		if m.StrictAdoption.ValueBool() && spec.Adopt {
			if err := shared.CheckAdoption(r.Releases.Preview(ctx, cluster, spec, release.Question{Mode: diff.Off})); err != nil {
				return err
			}
		}
		outcome, err = r.Releases.Converge(ctx, cluster, spec)
		t.Warn(outcome.Warnings...)
		if err == nil {
			t.Private.Revision, t.Private.FilesDigest = outcome.Revision, outcome.FilesDigest
		}
		return err
	}) {
		return outcome, false
	}
	m.setApplied(t.Decoder, outcome.State)
	return outcome, true
}

func (r Resource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m, private := shared.Get[model](d, req.State), shared.LoadPrivate(d, req.Private)
	if !d.OK() || m.HandsOff.ValueBool() {
		return
	}
	if m.catchUp(d, private) {
		d.OK(resp.State.Set(ctx, m))
		private.Save(d, resp.Private)
	}
	t := r.target(d, m, private)
	expected := release.Expected{Holder: m.holder(t), Drift: shared.DriftPolicy(d, m.Drift), Revision: private.Revision, Imported: !private.Applied}
	limit := cmp.Or(limitOf(m.timeouts(d).Read), shared.RefreshTime(shared.Seconds(m.Timeout)))
	var seen release.Observation
	if t.Refresh(resp, limit, func(ctx context.Context, cluster *kube.Cluster) (err error) {
		if seen, err = r.Releases.Observe(ctx, cluster, expected); err == nil && expected.Imported {
			err = recognise(seen.State, m.metadata(d))
			private.Seen = private.Seen || err == nil
		}
		return err
	}) && m.refresh(t, seen) {
		d.OK(resp.State.Set(ctx, m))
	}
}

// refresh takes in what was seen. Encoding a state that has not changed would be a good part of an empty plan's cost.
func (m *model) refresh(t *shared.Target, seen release.Observation) (changed bool) {
	t.WarnOfDrift(seen.Drifted)
	imported, recloaked := !t.Private.Applied, m.recloak(t.Decoder, seen.InSecrets)
	if !imported && !recloaked && len(seen.Faults)+len(m.OutOfSync.Elements()) == 0 && m.Status.ValueString() == seen.Status {
		return false
	}
	if imported && m.Chart.IsNull() {
		m.setImported(t.Decoder, seen, t.PlanDiff)
	}
	if !seen.TakenOver {
		m.setObserved(t.Decoder, seen.State)
	}
	m.OutOfSync = shared.StringList(seen.Faults)
	if imported {
		m.HolderID = shared.NullIfEmpty(seen.HolderID)
	}
	if imported && seen.Status != release.StatusDeployed {
		// A generated configuration would ask for that status. out_of_sync has it.
		m.Status = types.StringNull()
	}
	return true
}

// recognise tells whether the provider's cluster has the release that was imported or moved, and not a namesake.
func recognise(live release.State, expected *release.Metadata) error {
	if live.Status == release.StatusMissing || expected != nil && expected.FirstDeployed != 0 && expected.FirstDeployed != live.Metadata.FirstDeployed {
		return errors.New("the provider's cluster does not have this release")
	}
	return nil
}

func (r Resource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[model](d, req.State)
	if !d.OK() {
		return
	}
	t := r.target(d, m, shared.LoadPrivate(d, req.Private))
	m.catchUp(d, t.Private)
	if m.HandsOff.ValueBool() {
		t.RefuseIfProtected()
		return
	}
	t.Destroy(req.Private, m.refs(), func(ctx context.Context, cluster *kube.Cluster) error {
		ctx, cancel := within(ctx, m.timeouts(d).Delete)
		defer cancel()
		spec := m.spec(t, shared.RefsIn(m.Objects))
		spec.DisableHooks = spec.DisableHooks || r.IsSet(release.SkipDeleteHooks)
		warnings, err := r.Releases.Remove(ctx, cluster, spec)
		t.Warn(warnings...)
		return err
	})
}
