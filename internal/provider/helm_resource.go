package provider

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/release"
)

type helmResource struct{ *services }

func (r helmResource) site(d decoder, m *helmModel, remembered *memory) site {
	return site{r.services, d, m.lifecycleModel, "Helm release " + m.id().String(), object[kube.Access](d, m.Cluster), remembered}
}

func (r helmResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var plan helmModel
	if !d.ok(req.Plan.Get(ctx, &plan), req.Config.GetAttribute(ctx, path.Root("set_wo"), &plan.SetWO)) {
		return
	}
	spec := plan.spec(d)
	spec.KeepVersion = spec.Adopt
	// A failure returns no state: with state it would taint the resource, and the next apply would uninstall.
	r.converge(r.site(d, &plan, &memory{}), "create", &plan, spec, &resp.State, resp.Private)
}

func (r helmResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var plan, prior helmModel
	if savePlan(req, resp) || !d.ok(req.Plan.Get(ctx, &plan), req.State.Get(ctx, &prior), req.Config.GetAttribute(ctx, path.Root("set_wo"), &plan.SetWO)) {
		return
	}
	remembered := recall(d, req.Private)
	spec := plan.spec(d)
	spec.Adopt = true
	spec.KeepVersion = !remembered.Applied || prior.HandsOff.ValueBool() || !helmContentChanged(fieldsOf(req.Plan.Raw), fieldsOf(req.State.Raw))
	spec.Values.KeepWriteOnly = plan.SetWORevision.Equal(prior.SetWORevision)
	if remembered.Applied {
		spec.Inventory = refsIn(prior.Objects)
	}
	r.converge(r.site(d, &plan, remembered), "update", &plan, spec, &resp.State, resp.Private)
}

func (r helmResource) converge(s site, operation string, plan *helmModel, spec release.Spec, state *tfsdk.State, private privateState) {
	var applied release.State
	if plan.HandsOff.ValueBool() {
		(&memory{Applied: true}).save(s.decoder, private)
	} else if !s.apply(private, func(ctx context.Context, cluster *kube.Cluster) (err error) {
		ctx, cancel := plan.within(ctx, operation)
		defer cancel()
		applied, err = release.Converge(ctx, cluster, r.charts, spec)
		s.memory.Revision = applied.Stamp
		return err
	}) {
		return
	}
	plan.setApplied(s.decoder, applied)
	s.ok(state.Set(s.ctx, plan))
}

func (r helmResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var state helmModel
	if !d.ok(req.State.Get(ctx, &state)) || state.HandsOff.ValueBool() {
		return
	}
	s := r.site(d, &state, recall(d, req.Private))
	policy := orZero(object[kube.DriftPolicy](d, state.Drift))
	var live release.State
	if !s.refresh(resp, cmp.Or(state.limit("read"), refreshTime(seconds(state.Timeout))), func(ctx context.Context, cluster *kube.Cluster) (err error) {
		if live, err = r.releases.Observe(ctx, cluster, state.id(), policy); err == nil && !s.memory.Applied {
			err = recognise(live, object[release.Metadata](d, state.Metadata))
			s.memory.Seen = s.memory.Seen || err == nil
		}
		return err
	}) {
		return
	}
	faults := s.reportDrift(policy, live.Drift)
	if s.memory.Applied {
		faults = append(live.Faults(s.memory.Revision), faults...)
	}
	// Encoding the state again is a good part of an empty plan's cost.
	if s.memory.Applied && len(faults)+len(state.OutOfSync.Elements()) == 0 && state.Status.ValueString() == live.Status {
		return
	}
	state.setObserved(d, live)
	state.OutOfSync = stringList(faults)
	d.ok(resp.State.Set(ctx, &state))
}

// recognise tells whether the provider's cluster has the release that was imported or moved, and not a namesake.
func recognise(live release.State, expected *release.Metadata) error {
	if live.Status == release.StatusMissing || expected != nil && expected.FirstDeployed != 0 && expected.FirstDeployed != live.Metadata.FirstDeployed {
		return errors.New("the provider's cluster does not have this release")
	}
	return nil
}

func (r helmResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var state helmModel
	if !d.ok(req.State.Get(ctx, &state)) || state.HandsOff.ValueBool() && state.DeletionPolicy.ValueString() != policyProtect {
		return
	}
	s := r.site(d, &state, recall(d, req.Private))
	s.destroy(func(ctx context.Context, cluster *kube.Cluster) error {
		ctx, cancel := state.within(ctx, "delete")
		defer cancel()
		warnings, err := release.Remove(ctx, cluster, state.spec(d))
		warn(d.diags, s.subject, warnings...)
		return err
	})
}
