package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/addon"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

type addonResource struct{ *services }

func (r addonResource) site(d decoder, m *addonModel, remembered *memory) site {
	return site{r.services, d, m.lifecycleModel, "Flux add-on " + m.id(), object[kube.Access](d, m.Cluster), remembered}
}

func (r addonResource) delivery(s site, m *addonModel, cluster *kube.Cluster) addon.Delivery {
	return addon.Delivery{Spec: m.spec(s.decoder), Clusters: r.clusters, Set: kube.Set{
		Cluster: cluster, Owner: "addon/" + m.id(), TakeOwnership: m.TakeOwnership.ValueBool(), Imported: !s.memory.Applied, Timeout: seconds(m.Timeout),
	}}
}

var addonRules = planRules{
	// A ClusterResourceSet's selector and strategy are immutable.
	identity: []string{"name", "namespace", "resource_set"},
	outputs:  []string{"ready", "message", "applied_revision", "objects"},
	inert:    []string{"wait", "timeout", "take_ownership"},
}

func (r addonResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	p := startPlan(d, req, resp, addonRules)
	if p == nil {
		return
	}
	work, settled := p.hasWork(), map[string]string{}
	if plan := new(addonModel); work && d.ok(req.Plan.Get(ctx, plan)) {
		s := r.site(d, plan, p.memory)
		if p.known("cluster") {
			s.checkCredentials()
		}
		if p.known("name", "namespace") {
			settled["id"] = plan.id()
		}
		// A variable's value may be unknown: its name is all that the check needs.
		if p.known("name", "namespace", "target_namespace", "release_name", "storage_namespace", "requires", "interval", "resource_set",
			"chart", "kustomization", "values", "values_object") && !plan.Variables.IsUnknown() && !plan.SensitiveVariables.IsUnknown() && !plan.VariablesFrom.IsUnknown() {
			report(d.diags, s.subject, plan.spec(d).Validate())
		}
	}
	p.finish(work, settled)
}

// apply delivers the add-on and updates the model's inventory, after a failure too.
func (r addonResource) apply(s site, plan *addonModel, private privateState) bool {
	return s.apply(private, func(ctx context.Context, cluster *kube.Cluster) error {
		inventory, status, err := r.delivery(s, plan, cluster).Apply(ctx, refsIn(plan.Objects), plan.Wait.ValueBool())
		plan.ID, plan.Objects = types.StringValue(plan.id()), refList(inventory)
		if plan.setStatus(status); err != nil && len(inventory) > 0 {
			return fmt.Errorf("%w\nIts objects stay in the cluster, and the next apply continues with them", err)
		}
		return err
	})
}

func (r addonResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var plan addonModel
	// A failure returns no state, which would taint the resource and have the next apply uninstall it.
	if d.ok(req.Plan.Get(ctx, &plan)) && r.apply(r.site(d, &plan, &memory{Applied: true}), &plan, resp.Private) {
		d.ok(resp.State.Set(ctx, &plan))
	}
}

func (r addonResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var plan addonModel
	if savePlan(req, resp) || !d.ok(req.Plan.Get(ctx, &plan), req.State.GetAttribute(ctx, path.Root("objects"), &plan.Objects)) {
		return
	}
	remembered := recall(d, req.Private)
	// What an import found is in the provider's cluster, which may not be this resource's.
	if !remembered.Applied && !plan.Cluster.IsNull() {
		plan.Objects = refList(nil)
	}
	if r.apply(r.site(d, &plan, remembered), &plan, resp.Private) {
		d.ok(resp.State.Set(ctx, &plan))
	} else {
		d.ok(resp.State.SetAttribute(ctx, path.Root("objects"), plan.Objects))
	}
}

func (r addonResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var state addonModel
	if !d.ok(req.State.Get(ctx, &state)) {
		return
	}
	s := r.site(d, &state, recall(d, req.Private))
	if s.refresh(resp, refreshTime(seconds(state.Timeout)), func(ctx context.Context, cluster *kube.Cluster) error {
		if !s.memory.Applied {
			if err := r.discover(ctx, s, cluster, &state, resp); err != nil {
				return err
			}
		}
		return r.observe(ctx, s, r.delivery(s, &state, cluster), &state)
	}) {
		d.ok(resp.State.Set(ctx, &state))
	}
}

// discover fills in the state of an import.
func (r addonResource) discover(ctx context.Context, s site, cluster *kube.Cluster, state *addonModel, resp *resource.ReadResponse) error {
	spec, refs, err := addon.Discover(ctx, cluster, state.Namespace.ValueString(), state.Name.ValueString())
	if err != nil {
		return err
	}
	if len(refs) == 0 {
		return errors.New("the provider's cluster has no HelmRelease or Kustomization of this name")
	}
	describeAddon(s.decoder, &resp.State, spec)
	s.ok(resp.State.Get(ctx, state))
	state.Objects, s.memory.Seen = refList(refs), true
	return nil
}

func (r addonResource) observe(ctx context.Context, s site, delivery addon.Delivery, state *addonModel) error {
	inventory := refsIn(state.Objects)
	var drifted, unfinished []string
	objects, variables, err := delivery.Objects(ctx)
	switch {
	case slices.ContainsFunc(delivery.VariablesFrom, func(from addon.VariableSource) bool { return from.Cluster != nil && !r.canConnect(from.Cluster) }):
	case input.IsInvalid(err):
		// A destroy starts with this refresh, and needs no variables.
		warn(s.diags, s.subject, fmt.Sprintf("%v\nAn apply will fail on this. A destroy does not need it.", err))
		summary, _ := split("", err.Error())
		unfinished = []string{summary}
	case err != nil:
		return err
	default:
		if drifted, unfinished, err = delivery.Set.Check(ctx, objects, inventory); err != nil {
			return err
		}
	}
	status, err := addon.Observe(ctx, delivery.Set.Cluster, inventory)
	status.Message = variables.Secrets().Hide(status.Message)
	state.setStatus(status)
	state.OutOfSync = stringList(slices.Concat(drifted, unfinished))
	return err
}

func (r addonResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var state addonModel
	if d.ok(req.State.Get(ctx, &state)) {
		s := r.site(d, &state, recall(d, req.Private))
		s.destroy(func(ctx context.Context, cluster *kube.Cluster) error {
			return addon.Remove(ctx, r.delivery(s, &state, cluster).Set, refsIn(state.Objects))
		})
	}
}

func (addonResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	importNamespaced(decoder{ctx, &resp.Diagnostics}, req.ID, &resp.State)
}
