package kubeconfig

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Resource is capt_kubeconfig.
type Resource struct{ *shared.Services }

type model struct {
	shared.Lifecycle
	issuedModel
	RenewBefore types.String `tfsdk:"renew_before"`
	Secret      types.Object `tfsdk:"secret"`
}

// write issues the kubeconfig and stores it. inventory and policy are about the Secrets that it had in that cluster.
func (r Resource) write(s stored, m, config *model, inventory []kube.Ref, take objects.Take, policy objects.Policy, store shared.PrivateStore) (written bool) {
	m.ID, s.Private.Secrets = m.ClusterName, inventory
	defer s.Private.Save(s.Decoder, store)
	if !s.OK() || !m.issue(s.Decoder, r.Services) {
		return false
	}
	if s.secret == nil {
		s.Succeed()
	} else if !s.Apply(store, func(ctx context.Context, cluster *kube.Cluster) error {
		intent, err := s.intent(ctx, cluster, inventory, m.Kubeconfig.ValueString())
		if err != nil {
			return err
		}
		intent.Take, intent.Policy = take, policy
		result, err := objects.Apply(ctx, cluster, intent)
		s.Private.Secrets = s.Record(result)
		if err != nil {
			return err
		}
		return objects.Finish(ctx, cluster, intent.Holder, result)
	}) {
		return false
	}
	s.Private.EndpointLookedUp, s.Private.CALookedUp = config.Endpoint.IsNull(), config.CACertificate.IsNull()
	return true
}

func (r Resource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m, config := new(model), new(model)
	d.OK(req.Plan.Get(ctx, m), req.Config.Get(ctx, config))
	s := r.stored(d, m, &shared.Private{})
	// A failure keeps what a destroy must find. The replacement that its taint calls for continues the create.
	if r.write(s, m, config, s.StartCreate(s.wants()), s.Take(s.takes(), false), m.Policy(), resp.Private) || len(s.Private.Secrets) > 0 {
		shared.SetState(d, &resp.State, m)
	}
}

func (r Resource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m, config, prior := new(model), new(model), new(model)
	if !d.OK(req.Plan.Get(ctx, m), req.Config.Get(ctx, config), req.State.Get(ctx, prior)) {
		return
	}
	old, s := r.stored(d, prior, shared.LoadPrivate(d, req.Private)), r.stored(d, m, shared.LoadPrivate(d, req.Private))
	s.StartUpdate(old.Target, s.wants())
	// Under another address the old Secret may be in another cluster, or be the very same.
	inventory, elsewhere := old.inventory(), []kube.Ref(nil)
	if s.secret == nil || s.Place() != old.Place() {
		inventory, elsewhere = nil, inventory
	}
	written := r.write(s, m, config, inventory, s.Take(s.takes(), old.takes()), prior.Policy(), resp.Private)
	if written && len(elsewhere) > 0 {
		removeOld(old, s, elsewhere)
	}
	if !d.OK() {
		prior.KeepAfterFailure(&m.Lifecycle)
		prior.OutOfSync = shared.StringList([]string{"the last apply failed"})
		if old.secret == nil && len(s.Private.Secrets) > 0 {
			prior.Secret = m.Secret
		}
		m = prior
	}
	shared.SetState(d, &resp.State, m)
}

// removeOld deletes the Secrets that the resource had under another address, or before it had none.
func removeOld(old, current stored, refs []kube.Ref) {
	var spare []string
	if current.secret != nil {
		spare = current.Private.UIDs
	}
	if !slices.Equal(refs, current.refs()) {
		old.Discard(old.removal(refs, spare))
		return
	}
	// An address mostly changes because the old one has stopped working, which must not fail the apply.
	if old.Policy() != objects.PolicyDelete {
		return
	}
	ctx, cancel := context.WithTimeout(old.Ctx, shared.ShortestRefresh)
	defer cancel()
	cluster, err := old.Clusters.Connect(ctx, old.Access)
	if err == nil {
		err = old.removal(refs, spare)(ctx, cluster)
	}
	if err != nil {
		old.Warn(fmt.Sprintf("if its earlier `cluster` is another one, %s is left there: %v", kube.Names(refs), err))
	}
}

func (r Resource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := new(model)
	if !d.OK(req.State.Get(ctx, m)) {
		return
	}
	s := r.stored(d, m, shared.LoadPrivate(d, req.Private))
	var faults []string
	if !m.Unfinished.ValueBool() {
		faults = r.outdated(d, m, s.Private)
	}
	if s.secret != nil && !s.Refresh(resp, secretTimeout, func(ctx context.Context, cluster *kube.Cluster) error {
		intent, err := s.intent(ctx, cluster, s.inventory(), m.Kubeconfig.ValueString())
		if err != nil {
			return err
		}
		checked, err := objects.Check(ctx, cluster, intent)
		faults = append(faults, checked.Changes.Faults()...)
		return err
	}) {
		return
	}
	m.OutOfSync = shared.StringList(faults)
	d.OK(resp.State.Set(ctx, m))
}

func (r Resource) outdated(d shared.Decoder, m *model, private *shared.Private) []string {
	request := m.request(d)
	if account := request.Auth.ServiceAccount; account != nil && !r.CanConnect(account.Cluster) || request.Auth.EKS != nil && r.AWSUnknown {
		return nil
	}
	if private.EndpointLookedUp {
		request.Endpoint = ""
	}
	if private.CALookedUp {
		request.CA = ""
	}
	ctx, cancel := context.WithTimeout(d.Ctx, shared.ShortestRefresh)
	defer cancel()
	reasons, err := issuer(r.Services).Outdated(ctx, request, m.issued())
	if err != nil {
		// The cluster may be deleted before its kubeconfig, whose destroy starts with this refresh.
		shared.Warn(d.Diags, m.subject(), fmt.Sprintf("not checked against its cluster: %v", err))
	}
	return reasons
}

func (r Resource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := new(model)
	if !d.OK(req.State.Get(ctx, m)) {
		return
	}
	if s := r.stored(d, m, shared.LoadPrivate(d, req.Private)); s.secret != nil {
		s.Destroy(req.Private, s.inventory(), s.removal(s.inventory(), nil))
	} else if m.Policy() == objects.PolicyProtect {
		s.Report(shared.ErrProtected)
	}
}
