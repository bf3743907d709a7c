package provider

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/kubeconfig"
)

type kubeconfigResource struct{ *services }

type kubeconfigModel struct {
	lifecycleModel
	issuedModel
	RenewBefore types.String `tfsdk:"renew_before"`
	Secret      types.Object `tfsdk:"secret"`
}

// secretTimeout bounds the wait for a Secret's finalizers.
const secretTimeout = 2 * time.Minute

// storedKubeconfig is a kubeconfig's Secret in its cluster.
type storedKubeconfig struct {
	site
	kubeconfig.Secret
	ref         kube.Ref
	clusterName string
}

// stored returns nil if the kubeconfig has no Secret.
func (r kubeconfigResource) stored(d decoder, m *kubeconfigModel, remembered *memory) *storedKubeconfig {
	secret := object[kubeconfig.Secret](d, m.Secret)
	if secret == nil {
		return nil
	}
	name := m.ClusterName.ValueString()
	return &storedKubeconfig{site{r.services, d, m.lifecycleModel, m.subject(), secret.Cluster, remembered}, *secret, secret.Ref(name), name}
}

func (s *storedKubeconfig) set(cluster *kube.Cluster) kube.Set {
	return kube.Set{Cluster: cluster, Owner: "kubeconfig/" + s.clusterName, TakeOwnership: s.TakeOwnership, Timeout: secretTimeout}
}

func (s *storedKubeconfig) objects(ctx context.Context, cluster *kube.Cluster, text string) ([]*kube.Object, error) {
	live, err := cluster.Get(ctx, s.ref)
	return []*kube.Object{s.Object(s.clusterName, text, live)}, err
}

func (s *storedKubeconfig) remove() {
	s.destroy(func(ctx context.Context, cluster *kube.Cluster) error {
		_, err := s.set(cluster).Remove(ctx, []kube.Ref{s.ref})
		return err
	})
}

func (kubeconfigResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var config kubeconfigModel
	if !d.ok(req.Config.Get(ctx, &config)) {
		return
	}
	switch request := config.request(d); {
	case isKnown(ctx, config.ClusterName, config.Endpoint, config.Auth):
		report(d.diags, "", request.Validate())
	case isKnown(ctx, config.Auth):
		report(d.diags, "", cmp.Or(request.Server.Validate(), request.Auth.Validate()))
	default:
		report(d.diags, "", request.Server.Validate())
	}
}

var kubeconfigRules = planRules{outputs: []string{"id", "endpoint", "ca_certificate", "kubeconfig", "issued_at", "expires_at"}}

// ModifyPlan issues anew on any change. A change that kept the credential could meet a renewal that fell due
// between a saved plan and its apply, and Terraform would refuse that as inconsistent.
func (r kubeconfigResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	p := startPlan(d, req, resp, kubeconfigRules)
	var plan, prior kubeconfigModel
	if p == nil || !d.ok(req.Plan.Get(ctx, &plan)) || !p.isCreate() && !d.ok(req.State.Get(ctx, &prior)) {
		return
	}
	stored := r.stored(d, &plan, p.memory)
	if stored != nil && p.known("secret") {
		stored.checkCredentials()
	}
	if old := r.stored(d, &prior, p.memory); old != nil && p.known("secret", "cluster_name") && (stored == nil || stored.ref != old.ref) &&
		prior.DeletionPolicy.ValueString() == policyProtect {
		report(d.diags, old.ref.String(), errProtected)
	}
	var renewBefore *time.Duration
	if margin, err := time.ParseDuration(plan.RenewBefore.ValueString()); err == nil {
		renewBefore = &margin
	}
	work := p.hasWork() || p.changed("deletion_policy", "forget_if_unreachable") ||
		p.config["endpoint"].IsNull() != p.memory.EndpointLookedUp || p.config["ca_certificate"].IsNull() != p.memory.CALookedUp ||
		prior.request(d).Auth.Renewable() && prior.issued().Due(renewBefore, time.Now())
	settled := map[string]string{}
	if p.known("cluster_name") {
		settled["id"] = plan.ClusterName.ValueString()
	}
	p.finish(work, settled)
}

// write issues the kubeconfig and stores it. owned is the Secret that the resource had before.
func (r kubeconfigResource) write(d decoder, config tfsdk.Config, plan *kubeconfigModel, remembered *memory, private privateState, owned *storedKubeconfig) bool {
	if !plan.issue(d, r.services) {
		return false
	}
	configured := fieldsOf(config.Raw)
	plan.ID, remembered.Applied = plan.ClusterName, true
	remembered.EndpointLookedUp, remembered.CALookedUp = configured["endpoint"].IsNull(), configured["ca_certificate"].IsNull()
	stored := r.stored(d, plan, remembered)
	if stored == nil {
		remembered.Rejected = false
		remembered.save(d, private)
		return true
	}
	return stored.apply(private, func(ctx context.Context, cluster *kube.Cluster) error {
		objects, err := stored.objects(ctx, cluster, plan.Kubeconfig.ValueString())
		if err != nil {
			return err
		}
		set := stored.set(cluster)
		var inventory []kube.Ref
		if owned != nil && owned.ref == stored.ref {
			inventory = []kube.Ref{owned.ref}
			set.TakeOwnership = set.TakeOwnership || owned.clusterName != stored.clusterName
		}
		_, err = set.Apply(ctx, objects, inventory)
		return err
	})
}

func (r kubeconfigResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	if plan := new(kubeconfigModel); d.ok(req.Plan.Get(ctx, plan)) && r.write(d, req.Config, plan, &memory{}, resp.Private, nil) {
		d.ok(resp.State.Set(ctx, plan))
	}
}

func (r kubeconfigResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var plan, prior kubeconfigModel
	if !d.ok(req.Plan.Get(ctx, &plan), req.State.Get(ctx, &prior)) {
		return
	}
	old := r.stored(d, &prior, recall(d, req.Private))
	if !r.write(d, req.Config, &plan, recall(d, req.Private), resp.Private, old) {
		return
	}
	if stored := r.stored(d, &plan, nil); old != nil && (stored == nil || stored.ref != old.ref) {
		old.remove()
	}
	if d.ok() {
		d.ok(resp.State.Set(ctx, &plan))
	}
}

func (r kubeconfigResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var state kubeconfigModel
	if !d.ok(req.State.Get(ctx, &state)) {
		return
	}
	remembered := recall(d, req.Private)
	faults := r.outdated(d, &state, remembered)
	if stored := r.stored(d, &state, remembered); stored != nil && !stored.refresh(resp, secretTimeout, func(ctx context.Context, cluster *kube.Cluster) error {
		objects, err := stored.objects(ctx, cluster, state.Kubeconfig.ValueString())
		if err != nil {
			return err
		}
		drifted, _, err := stored.set(cluster).Check(ctx, objects, nil)
		faults = append(faults, drifted...)
		return err
	}) {
		return
	}
	d.ok(resp.State.SetAttribute(ctx, path.Root("out_of_sync"), stringList(faults)))
}

func (r kubeconfigResource) outdated(d decoder, state *kubeconfigModel, remembered *memory) []string {
	request := state.request(d)
	if account := request.Auth.ServiceAccount; account != nil && !r.canConnect(account.Cluster) || request.Auth.EKS != nil && r.awsUnknown {
		return nil
	}
	if remembered.EndpointLookedUp {
		request.Endpoint = ""
	}
	if remembered.CALookedUp {
		request.CA = ""
	}
	ctx, cancel := context.WithTimeout(d.ctx, shortestRefresh)
	defer cancel()
	reasons, err := r.issuer().Outdated(ctx, request, state.issued())
	if err != nil {
		// The cluster may be deleted before its kubeconfig, whose destroy starts with this refresh.
		warn(d.diags, state.subject(), fmt.Sprintf("not checked against its cluster: %v", err))
	}
	return reasons
}

func (r kubeconfigResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var state kubeconfigModel
	if !d.ok(req.State.Get(ctx, &state)) {
		return
	}
	if stored := r.stored(d, &state, recall(d, req.Private)); stored != nil {
		stored.remove()
	} else if state.DeletionPolicy.ValueString() == policyProtect {
		report(d.diags, state.subject(), errProtected)
	}
}
