package dns

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

func (Resource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	if config := shared.Get[model](d, req.Config); d.OK() {
		shared.Report(d.Diags, "", config.validate(d))
	}
}

func (m *model) validate(d shared.Decoder) error {
	request := m.request(d)
	switch {
	case !m.RData.IsUnknown() && !m.Alias.IsUnknown() && m.RData.IsNull() == m.Alias.IsNull():
		return input.Invalid("rdata", "set either rdata or alias; rdata = [] means that the set must not exist")
	case m.Type.IsUnknown():
		return nil
	case !m.isKnown(d.Ctx):
		// Check what is known, without the rules that tie it to the rest.
		request.ZoneHint = ""
		if m.FQDN.IsUnknown() {
			request.FQDN = "unknown.invalid"
		}
	}
	_, err := request.Parse()
	return err
}

func (m *model) isKnown(ctx context.Context) bool { return shared.AllKnown(ctx, m.requestModel) }

// PlanUnchanged is ModifyPlan for a configuration that has not changed. It gives up unless there is nothing to do,
// and on an alias, which has a default of its own.
func (r Resource) PlanUnchanged(ctx context.Context, state tfsdk.State, store shared.PrivateStore) (noOp bool) {
	d := shared.NewDecoder(ctx, new(diag.Diagnostics))
	m := shared.Get[model](d, state)
	if !d.OK() || m.Status.ValueString() == dns.Pending || !m.Alias.IsNull() {
		return false
	}
	request := m.request(d)
	set, err := request.Parse()
	return err == nil && r.Claim(d, store, placeOf(request), r.wantsOf(request, set), false) == nil && d.OK()
}

// ModifyPlan never replaces: a replacement would delete with the old dry_run, and leave the name unanswered meanwhile.
func (r Resource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[model](ctx, req, resp)
	m := p.Planned
	switch {
	case p.IsDestroy && p.State.policy() == objects.PolicyProtect:
		shared.Report(p.Diags, p.State.subject(), shared.ErrProtected)
		return
	case p.IsDestroy && p.State.policy() != objects.PolicyAbandon:
		r.planDrops(p.State.request(p.Decoder), p.Private.Claims, dns.Set{})
		return
	case p.IsDestroy:
		return
	case p.IsCreate && !r.DNSUnknown && !r.DNS.HasBackend():
		shared.Report(p.Diags, m.subject(), dns.ErrNoBackend)
		return
	}
	r.planClaims(p)
	if !p.IsCreate && r.keepSpelling(p.Decoder, m, p.State) && p.State.Status.ValueString() != dns.Pending {
		m.outputsModel = p.State.outputsModel
	} else {
		unknown := types.StringUnknown()
		m.outputsModel = outputsModel{ID: unknown, Zone: unknown, Status: unknown, Message: unknown, Changes: types.ListUnknown(types.StringType)}
		if key, err := dns.ParseKey(m.FQDN.ValueString(), m.Type.ValueString()); err == nil {
			m.ID = types.StringValue(key.String())
		}
	}
	p.Save()
}

func (r Resource) planClaims(p *shared.Plan[model]) {
	request := p.Planned.request(p.Decoder)
	set, err := request.Parse()
	if err != nil || !p.Planned.isKnown(p.Ctx) {
		return
	}
	if p.IsCreate {
		// The second plan of a replacement has the claims of the instance that goes.
		r.planDrops(request, p.Private.Claims, dns.Set{})
	} else {
		shared.Report(p.Diags, p.Planned.subject(), request.CheckProtection(set, p.Private.Claims))
		r.planDrops(p.State.request(p.Decoder), p.Private.Claims, set)
	}
	shared.Report(p.Diags, p.Planned.subject(), r.Claim(p.Decoder, p.Store, placeOf(request), r.wantsOf(request, set), false))
}

// keepSpelling plans the prior spelling of each attribute that means the same, and tells whether all do.
// It goes one by one, so that the answer for one does not change when another becomes known.
func (r Resource) keepSpelling(d shared.Decoder, m, prior *model) (same bool) {
	if shared.Same(m.requestModel, prior.requestModel) {
		return true
	}
	s := speller{Decoder: d, manager: r.DNS, planned: m, prior: prior}
	keep(s, func(m *model) *types.String { return &m.Type })
	keep(s, func(m *model) *types.String { return &m.FQDN })
	if m.Type.Equal(prior.Type) {
		keep(s, func(m *model) *types.Set { return &m.RData })
	}
	keep(s, func(m *model) *types.Object { return &m.Alias })
	keep(s, func(m *model) *types.Int64 { return &m.TTL })
	keep(s, func(m *model) *types.String { return &m.ZoneHint })
	return shared.Same(m.requestModel, prior.requestModel)
}

type speller struct {
	shared.Decoder
	manager        *dns.Manager
	planned, prior *model
}

func keep[Value attr.Value](s speller, attribute func(*model) *Value) {
	planned, prior := attribute(s.planned), attribute(s.prior)
	// Terraform accepts a prior value in place of the configured one, but not a prior null.
	if !shared.IsKnown(s.Ctx, *planned) || (*planned).IsNull() != (*prior).IsNull() {
		return
	}
	respelled := *s.prior
	*attribute(&respelled) = *planned
	if s.manager.Equivalent(respelled.request(s.Decoder), s.prior.request(s.Decoder)) {
		*planned = *prior
	}
}
