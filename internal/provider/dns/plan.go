package dns

import (
	"cmp"
	"context"
	"errors"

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
		_, err := parseHandOver(config.HandOver)
		shared.Report(d.Diags, "", cmp.Or(err, config.validate(d)))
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
	if _, err := request.Parse(); !errors.Is(err, dns.ErrEmptyValue) {
		return err
	}
	return nil
}

func (m *model) isKnown(ctx context.Context) bool { return shared.AllKnown(ctx, m.requestModel) }

// PlanUnchanged is ModifyPlan for a configuration that has not changed. It gives up unless there is nothing to do,
// and on an alias, which has a default of its own.
func (r Resource) PlanUnchanged(ctx context.Context, config tfsdk.Config, state tfsdk.State, store shared.PrivateStore) (noOp bool) {
	d := shared.NewDecoder(ctx, new(diag.Diagnostics))
	m := shared.Get[model](d, state)
	configured := configuredConflictRule(d, config)
	hasWrittenValues := !m.isPending() && m.Alias.IsNull()
	if !d.OK() || !hasWrittenValues || !isConflictRuleUnchanged(configured, m.OnConflict) {
		return false
	}
	m.OnConflict = configured
	in := newIntent(r.StartPlan(d, store), m.subject(), m.request(d))
	in.add(d, m, false)
	r.checkAgainstOthers(d, in)
	return len(in.wanted) > 0 && len(*d.Diags) == 0
}

// planDestroy plans the destroy of either DNS resource.
func (r Resource) planDestroy(d shared.Decoder, subject string, request dns.Request, store shared.PrivateStore) {
	if request.Protect {
		shared.Report(d.Diags, subject, shared.ErrProtected)
		return
	}
	clearSuccessor(d, store)
	r.checkAgainstOthers(d, intent{claimant: r.StartPlan(d, store), subject: subject, request: request, held: loadRecord(d, store).all(), isDestroy: true})
}

// planCreate plans the create of either DNS resource.
func (r Resource) planCreate(d shared.Decoder, in intent, store shared.PrivateStore) {
	if !r.DNSUnknown && !r.DNS.HasBackend() {
		shared.Report(d.Diags, in.subject, dns.ErrNoBackend)
		return
	}
	r.saveSuccessor(d, in, store)
}

// ModifyPlan plans a record set. It never replaces: a replacement would delete under the old dry_run, and leave the name
// unanswered meanwhile.
func (r Resource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[model](ctx, req, resp)
	m := p.Planned
	if p.IsDestroy {
		r.planDestroy(p.Decoder, p.State.subject(), p.State.request(p.Decoder), p.Store)
		return
	}
	finishConflictRule := planConflictRule(p.Config.OnConflict, &m.OnConflict, &p.State.OnConflict)
	if !p.IsCreate {
		r.keepSpelling(p.Decoder, m, p.State)
	}
	hasWork := p.IsCreate || m.hasWork(p.State)
	in := newIntent(r.StartPlan(p.Decoder, p.Store), m.subject(), m.request(p.Decoder))
	in.add(p.Decoder, m, hasWork)
	in.mayNameMore = in.mayNameMore || !shared.IsKnown(ctx, m.HandOver)
	switch {
	case p.IsCreate:
		r.planCreate(p.Decoder, in, p.Store)
		r.planWork(p)
	case hasWork:
		in.held = loadRecord(p.Decoder, p.Store).Holdings
		in.priorHint = p.State.ZoneHint.ValueString()
		for _, set := range in.wanted {
			shared.Report(p.Diags, m.subject(), in.request.CheckProtection(set, in.held))
		}
		r.planWork(p)
	default:
		m.outputsModel = p.State.outputsModel
	}
	r.checkAgainstOthers(p.Decoder, in)
	finishConflictRule(hasWork, m.isKnown(ctx))
	p.Save()
}

// hasWork tells whether the model differs from the prior one. keepSpelling must have run first.
func (m *model) hasWork(prior *model) bool {
	return prior.isPending() || !shared.Same(m.requestModel, prior.requestModel)
}

func (r Resource) planWork(p *shared.Plan[model]) {
	m := p.Planned
	unknown := types.StringUnknown()
	m.outputsModel = outputsModel{ID: unknown, Zone: unknown, Status: unknown, Message: unknown, Changes: types.ListUnknown(types.StringType)}
	if key, err := dns.ParseKey(m.FQDN.ValueString(), m.Type.ValueString()); err == nil {
		m.ID = types.StringValue(key.String())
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
	planned := attribute(s.planned)
	prior := attribute(s.prior)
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
