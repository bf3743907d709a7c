package addon

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/addon"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Resource is capt_flux_addon.
type Resource struct{ *shared.Services }

func (r Resource) target(d shared.Decoder, m *model, private *shared.Private) *shared.Target {
	t := r.NewTarget(d, &m.Lifecycle, m.Cluster, private)
	t.Type, t.Subject, t.Legacy = typeName, "Flux add-on "+m.id(), "addon/"+m.id()
	return t
}

func (m *model) intent(t *shared.Target) objects.Intent {
	intent := t.Intent(shared.RefsIn(m.Objects))
	intent.Timeout = shared.Seconds(m.Timeout)
	return intent
}

func (m *model) delivery(t *shared.Target, cluster *kube.Cluster) addon.Delivery {
	delivery := addon.Delivery{Spec: m.spec(t.Decoder), Intent: m.intent(t), Cluster: cluster, Clusters: t.Clusters}
	delivery.Form = t.Private.Addon
	return delivery
}

// apply delivers the add-on and updates the model's inventory, after a failure too.
func apply(t *shared.Target, m *model, take objects.Take, isNew bool, store shared.PrivateStore) (applied bool) {
	m.ID = types.StringValue(m.id())
	t.TakePreview(m.wants(t.Decoder))
	return t.Apply(store, func(ctx context.Context, cluster *kube.Cluster) error {
		delivery := m.delivery(t, cluster)
		form, err := delivery.NextForm(ctx, isNew)
		if err != nil {
			return err
		}
		delivery.Intent.Take, delivery.Form = take, form
		result, status, err := delivery.Apply(ctx, m.Wait.ValueBool())
		m.Objects = shared.RefList(t.Record(result))
		m.setStatus(status)
		if len(result.Written) > 0 || err == nil {
			t.Private.Addon = form
		}
		if err != nil && len(result.Inventory.Refs) > 0 && !errors.Is(err, objects.ErrHeld) {
			return fmt.Errorf("%w\nIts objects stay in the cluster, and the next apply continues with them", err)
		}
		return err
	})
}

func (r Resource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := new(model)
	d.OK(req.Plan.Get(ctx, m))
	t := r.target(d, m, &shared.Private{})
	m.Objects = shared.RefList(t.StartCreate(m.wants(d)))
	// A failure keeps what a destroy must find. The replacement that its taint calls for continues the create.
	if apply(t, m, t.Take(m.TakeOwnership.ValueBool(), false), true, resp.Private) || len(m.Objects.Elements()) > 0 {
		shared.SetState(d, &resp.State, m)
	}
}

func (r Resource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m, prior, private := new(model), new(model), shared.LoadPrivate(d, req.Private)
	if shared.SaveIfNoWork(req, resp) || !d.OK(req.Plan.Get(ctx, m), req.State.Get(ctx, prior)) {
		return
	}
	t := r.target(d, m, private)
	t.StartUpdate(r.target(d, prior, private), m.wants(d))
	planned := m.Objects
	private.CatchUp(&prior.Objects)
	if apply(t, m, m.continueFrom(t, prior), !private.Applied, resp.Private) {
		private.HoldBack(&m.Objects, planned)
		private.Save(d, resp.Private)
	} else {
		prior.KeepAfterFailure(&m.Lifecycle)
		prior.Objects, m = m.Objects, prior
	}
	shared.SetState(d, &resp.State, m)
}

// continueFrom gives the model of an update its inventory, and says what the update may take.
func (m *model) continueFrom(t *shared.Target, prior *model) objects.Take {
	m.Objects = shared.RefList(nil)
	if describesLiveObjects(m, t.Private) {
		m.Objects = shared.RefList(t.Private.Inventory(prior.Objects))
	}
	take := t.Take(m.TakeOwnership.ValueBool(), prior.TakeOwnership.ValueBool())
	if !t.Private.Applied {
		return objects.TakeAll
	}
	return take
}

func (m *model) canReadVariables(t *shared.Target) bool {
	sources := shared.Elements[[]addon.VariableSource](t.Decoder, m.VariablesFrom)
	return !slices.ContainsFunc(sources, func(from addon.VariableSource) bool { return from.Cluster != nil && !t.CanConnect(from.Cluster) })
}

func (r Resource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := new(model)
	if !d.OK(req.State.Get(ctx, m)) {
		return
	}
	t := r.target(d, m, shared.LoadPrivate(d, req.Private))
	if t.Private.CatchUp(&m.Objects) {
		d.OK(resp.State.Set(ctx, m))
		t.Private.Save(d, resp.Private)
	}
	if t.Refresh(resp, shared.RefreshTime(shared.Seconds(m.Timeout)), func(ctx context.Context, cluster *kube.Cluster) error {
		if !t.Private.Applied {
			return discover(ctx, t, cluster, m)
		}
		return observe(ctx, t, m.delivery(t, cluster), m)
	}) {
		d.OK(resp.State.Set(ctx, m))
	}
}

// discover fills in the state of an import.
func discover(ctx context.Context, t *shared.Target, cluster *kube.Cluster, m *model) error {
	found, err := addon.Discover(ctx, cluster, m.Namespace.ValueString(), m.Name.ValueString())
	if err != nil {
		return err
	}
	if len(found.Refs) == 0 {
		return errors.New("the provider's cluster has no HelmRelease or Kustomization of this name")
	}
	m.describe(t.Decoder, found.Spec)
	m.Objects, m.HolderID, m.OutOfSync = shared.RefList(found.Refs), shared.NullIfEmpty(found.HolderID), shared.StringList(nil)
	t.Private.Seen = true
	status, err := addon.Observe(ctx, cluster, found.Refs)
	m.setStatus(status)
	return err
}

func observe(ctx context.Context, t *shared.Target, delivery addon.Delivery, m *model) error {
	intent := delivery.Intent
	var faults []string
	wanted, variables, err := delivery.Objects(ctx)
	switch {
	case !m.canReadVariables(t):
	case input.IsInvalid(err):
		// A destroy starts with this refresh, and needs no variables. The plan warns.
		faults = []string{shared.Summary(err)}
	case err != nil:
		return err
	default:
		intent.Want = wanted
		checked, err := objects.Check(ctx, delivery.Cluster, intent)
		if err != nil {
			return err
		}
		intent.Inventory, faults = checked.Inventory, checked.Changes.Faults()
	}
	// The inventory may also have what a run that died has left.
	status, err := addon.Observe(ctx, delivery.Cluster, kube.Union(kube.RefsOf(intent.Want), intent.Inventory.Refs))
	if !status.Undecided || m.Ready.IsNull() {
		status.Message = variables.Secrets().Hide(status.Message)
		m.setStatus(status)
	}
	m.Objects, m.OutOfSync = shared.RefList(intent.Inventory.Refs), shared.StringList(faults)
	return err
}

func (r Resource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := new(model)
	if !d.OK(req.State.Get(ctx, m)) {
		return
	}
	t := r.target(d, m, shared.LoadPrivate(d, req.Private))
	t.Private.CatchUp(&m.Objects)
	t.Destroy(req.Private, shared.RefsIn(m.Objects), func(ctx context.Context, cluster *kube.Cluster) error {
		intent := m.intent(t)
		intent.Policy = m.Policy()
		result, err := addon.Remove(ctx, cluster, intent)
		t.Record(result)
		return err
	})
}

// ImportState only names the add-on. The refresh that follows fills the state in.
func (Resource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.WithDefaults[model](d, resp.State)
	var err error
	m.ID = types.StringValue(req.ID)
	if m.Namespace, m.Name, err = shared.ParseNamespacedID(req.ID); !shared.Report(d.Diags, "", err) {
		d.OK(resp.State.Set(ctx, m))
	}
}
