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
func (r Resource) PlanUnchanged(ctx context.Context, _ tfsdk.Config, state tfsdk.State, store shared.PrivateStore) (noOp bool) {
	d := shared.NewDecoder(ctx, new(diag.Diagnostics))
	m := shared.Get[model](d, state)
	if !d.OK() || m.isPending() || !m.Alias.IsNull() {
		return false
	}
	request := m.request(d)
	set, err := request.Parse()
	if err == nil {
		err = r.claim(d, request, set, store)
	}
	return err == nil && d.OK()
}

func (r Resource) claim(d shared.Decoder, request dns.Request, set dns.Set, store shared.PrivateStore) error {
	r.planWant(request, set)
	return r.Claim(d, store, placeOf(request), r.claimsOf(request, set, "it"), false)
}

// planDestroy serves both resources.
func (r Resource) planDestroy(d shared.Decoder, subject string, request dns.Request, store shared.PrivateStore) {
	if request.Protect {
		shared.Report(d.Diags, subject, shared.ErrProtected)
		return
	}
	r.planDrops(request, loadRecord(d, store).all(), dns.Set{})
}

// planCreate serves both resources.
func (r Resource) planCreate(d shared.Decoder, subject string, request dns.Request, store shared.PrivateStore) {
	if !r.DNSUnknown && !r.DNS.HasBackend() {
		shared.Report(d.Diags, subject, dns.ErrNoBackend)
		return
	}
	// The second plan of a replacement has the holdings of the instance that goes.
	r.planDrops(request, loadRecord(d, store).all(), dns.Set{})
	r.passOnFailedCreates(d, store)
}

// ModifyPlan never replaces: a replacement would delete with the old dry_run, and leave the name unanswered meanwhile.
func (r Resource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[model](ctx, req, resp)
	m := p.Planned
	if p.IsDestroy {
		r.planDestroy(p.Decoder, p.State.subject(), p.State.request(p.Decoder), p.Store)
		return
	}
	request := m.request(p.Decoder)
	set, err := request.Parse()
	isKnown := err == nil && m.isKnown(ctx)
	if isKnown {
		shared.Report(p.Diags, m.subject(), r.claim(p.Decoder, request, set, p.Store))
	}
	if p.IsCreate {
		r.planCreate(p.Decoder, m.subject(), request, p.Store)
	} else {
		r.keepSpelling(p.Decoder, m, p.State)
		r.planUpdate(p, set, isKnown)
	}
	if p.IsCreate || m.hasWork(p.State) {
		r.planWork(p)
	} else {
		m.outputsModel = p.State.outputsModel
	}
	p.Save()
}

// hasWork is for a model that keepSpelling has seen.
func (m *model) hasWork(prior *model) bool {
	return prior.isPending() || !shared.Same(m.requestModel, prior.requestModel)
}

func (r Resource) planUpdate(p *shared.Plan[model], set dns.Set, isKnown bool) {
	request, held := p.Planned.request(p.Decoder), loadRecord(p.Decoder, p.Store).Holdings
	if isKnown {
		shared.Report(p.Diags, p.Planned.subject(), request.CheckProtection(set, held))
		r.planDrops(request, held, set)
	}
	if p.Planned.hasWork(p.State) {
		r.planWorkOn(held)
	}
}

func (r Resource) planWork(p *shared.Plan[model]) {
	m, unknown := p.Planned, types.StringUnknown()
	m.outputsModel = outputsModel{ID: unknown, Zone: unknown, Status: unknown, Message: unknown, Changes: types.ListUnknown(types.StringType)}
	if key, err := dns.ParseKey(m.FQDN.ValueString(), m.Type.ValueString()); err == nil {
		m.ID = types.StringValue(key.String())
		r.renewNote(key.Name)
	}
}

// keepSpelling plans the prior spelling of each attribute that means the same.
// It goes one by one, so that the answer for one does not change when another becomes known.
func (r Resource) keepSpelling(d shared.Decoder, m, prior *model) {
	if shared.Same(m.requestModel, prior.requestModel) {
		return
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
