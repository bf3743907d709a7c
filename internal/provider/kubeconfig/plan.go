package kubeconfig

import (
	"cmp"
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

func (Resource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	var config model
	if !d.OK(req.Config.Get(ctx, &config)) {
		return
	}
	switch request := config.request(d); {
	case shared.IsKnown(ctx, config.ClusterName, config.Endpoint, config.Auth):
		shared.Report(d.Diags, "", request.Validate())
	case shared.IsKnown(ctx, config.Auth):
		shared.Report(d.Diags, "", cmp.Or(request.Server.Validate(), request.Auth.Validate()))
	default:
		shared.Report(d.Diags, "", request.Server.Validate())
	}
}

// ModifyPlan issues anew on any change. A change that kept the credential could meet a renewal that fell due
// between a saved plan and its apply, and Terraform would refuse that as inconsistent.
func (r Resource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[model](ctx, req, resp)
	old, s := r.stored(p.Decoder, p.State, p.Private), r.stored(p.Decoder, p.Planned, p.Private)
	if p.IsDestroy {
		old.PlanDestroy(old.inventory())
		return
	}
	s.PlanClaim(p.Store, s.wants(), p.IsCreate)
	if s.secret != nil {
		s.CheckCredentials()
	}
	if dropped := kube.Without(old.refs(), s.refs()); len(dropped) > 0 {
		old.PlanDrop(dropped)
		if !s.nameUnknown && old.Policy() == objects.PolicyProtect {
			shared.Report(p.Diags, dropped[0].String(), shared.ErrProtected)
		}
	}
	m := p.Planned
	server := m.issuedModel
	if hasWork(p) {
		if s.secret != nil {
			s.Warn(s.secret.Warnings(s.clusterName, m.request(p.Decoder).Auth)...)
		}
		m.PlanWork(m.ClusterName, &p.State.Lifecycle, p.Private)
		server.Endpoint, server.CACertificate = types.StringUnknown(), types.StringUnknown()
		m.Kubeconfig, m.IssuedAt, m.ExpiresAt = types.StringUnknown(), types.StringUnknown(), types.StringUnknown()
	} else {
		m.PlanNoWork(&p.State.Lifecycle)
		m.issuedModel, server = p.State.issuedModel, p.State.issuedModel
	}
	if p.Config.Endpoint.IsNull() {
		m.Endpoint = server.Endpoint
	}
	if p.Config.CACertificate.IsNull() {
		m.CACertificate = server.CACertificate
	}
	p.Save()
}

func hasWork(p *shared.Plan[model]) bool {
	m, prior := p.Planned, p.State
	serverChanged := func(configured, before types.String, lookedUp bool) bool {
		return configured.IsNull() != lookedUp || !configured.IsNull() && !configured.Equal(before)
	}
	var renewBefore *time.Duration
	if margin, err := time.ParseDuration(m.RenewBefore.ValueString()); err == nil {
		renewBefore = &margin
	}
	return p.IsCreate || !prior.IsInSync(p.Private) ||
		!m.ClusterName.Equal(prior.ClusterName) || !m.Auth.Equal(prior.Auth) || !m.Secret.Equal(prior.Secret) || !m.RenewBefore.Equal(prior.RenewBefore) ||
		!m.DeletionPolicy.Equal(prior.DeletionPolicy) || !m.Forget.Equal(prior.Forget) ||
		serverChanged(p.Config.Endpoint, prior.Endpoint, p.Private.EndpointLookedUp) ||
		serverChanged(p.Config.CACertificate, prior.CACertificate, p.Private.CALookedUp) ||
		prior.request(p.Decoder).Auth.Renewable() && prior.issued().Due(renewBefore, time.Now())
}
