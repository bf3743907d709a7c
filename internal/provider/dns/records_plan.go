package dns

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// mayBeAlike tells whether two entries for one set give the same record, as far as that is known.
func mayBeAlike(d shared.Decoder, a, b *model) bool {
	if !a.isKnown(d.Ctx) || !b.isKnown(d.Ctx) {
		return true
	}
	first, firstErr := a.request(d).Parse()
	second, secondErr := b.request(d).Parse()
	if firstErr != nil || secondErr != nil {
		return true
	}
	return first.Equal(second) && a.TTL.Equal(b.TTL)
}

func (Records) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[recordsModel](d, req.Config)
	var said complaints
	for key, entry := range m.Records.Elements() {
		if entry.IsNull() {
			said.fail(key, errors.New("this is null; give it fqdn, type and rdata, or leave the key out"))
		}
	}
	_, err := parseHandOver(m.HandOver)
	shared.Report(d.Diags, "", err)
	sets := m.sets()
	keys := map[dns.Key]string{}
	for _, key := range slices.Sorted(maps.Keys(sets)) {
		said.fail(key, sets[key].validate(d))
		named, err := dns.ParseKey(sets[key].FQDN.ValueString(), sets[key].Type.ValueString())
		if other, isTaken := keys[named]; err == nil && isTaken && !mayBeAlike(d, sets[key], sets[other]) {
			said.fail(key, fmt.Errorf("%s names %s too, with another content; list all values under one key", subjectOf(other), named))
		}
		keys[named] = key
	}
	said.report(d)
}

// claim records what the sets that are known want, and returns those.
func (m *recordsModel) intent(d shared.Decoder, sets map[string]*model, claimant string) intent {
	in := newIntent(claimant, recordsSubject, m.request(d))
	in.mayNameMore = m.Records.IsUnknown() || len(sets) < len(m.Records.Elements()) || !shared.IsKnown(d.Ctx, m.HandOver)
	for _, set := range sets {
		in.add(d, set, !set.isSettled())
	}
	return in
}

// PlanUnchanged is the fast path of ModifyPlan. It returns false unless there is nothing to do.
func (r Records) PlanUnchanged(ctx context.Context, config tfsdk.Config, state tfsdk.State, store shared.PrivateStore) (noOp bool) {
	d := shared.NewDecoder(ctx, new(diag.Diagnostics))
	m := shared.Get[recordsModel](d, state)
	configured := configuredConflictRule(d, config)
	if !d.OK() || m.Status.ValueString() == dns.Pending || !isConflictRuleUnchanged(configured, m.OnConflict) {
		return false
	}
	m.OnConflict = configured
	r.one().checkAgainstOthers(d, m.intent(d, m.sets(), r.StartPlan(d, store)))
	return len(*d.Diags) == 0
}

// ModifyPlan plans the record sets. As for a single set, it never replaces.
func (r Records) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[recordsModel](ctx, req, resp)
	if p.IsDestroy {
		r.one().planDestroy(p.Decoder, recordsSubject, p.State.request(p.Decoder), p.Store)
		return
	}
	finishConflictRule := planConflictRule(p.Config.OnConflict, &p.Planned.OnConflict, &p.State.OnConflict)
	m := p.Planned
	sets := p.Planned.sets()
	hasWork := r.planSets(p, sets)
	in := m.intent(p.Decoder, sets, r.StartPlan(p.Decoder, p.Store))
	if p.IsCreate {
		m.ID = types.StringUnknown()
		r.one().planCreate(p.Decoder, in, p.Store)
	} else {
		m.ID = p.State.ID
		in.held = r.planUpdate(p, sets, in)
		in.priorHint = p.State.ZoneHint.ValueString()
	}
	m.Status = p.State.Status
	m.Changes = p.State.Changes
	if hasWork {
		m.Status = types.StringUnknown()
		m.Changes = types.ListUnknown(types.StringType)
	}
	m.Results = types.MapUnknown(resultType)
	if !m.Records.IsUnknown() {
		m.store(ctx, sets)
	}
	r.one().checkAgainstOthers(p.Decoder, in)
	finishConflictRule(hasWork, req.Config.Raw.IsFullyKnown())
	p.Save()
}

// planUpdate heeds protect, and returns the holdings that the apply decides about.
func (r Records) planUpdate(p *shared.Plan[recordsModel], sets map[string]*model, in intent) (undecided []dns.Holding) {
	var said complaints
	for key, held := range loadRecord(p.Decoder, p.Store).Sets {
		if set := sets[key]; set != nil && set.isSettled() {
			continue
		}
		undecided = append(undecided, held...)
		for _, holding := range held {
			if !in.mayNameMore && !in.unknown[holding.Key] {
				said.fail(key, in.request.CheckProtection(in.wanted[holding.Key], []dns.Holding{holding}))
			}
		}
	}
	said.report(p.Decoder)
	return undecided
}

// isSettled tells whether the plan has given one of the sets a result, so that it needs nothing done.
func (m *model) isSettled() bool { return !m.Status.IsNull() }

// planSets gives each set that needs nothing done its prior result, and any other none.
func (r Records) planSets(p *shared.Plan[recordsModel], sets map[string]*model) (hasWork bool) {
	prior := p.State.sets()
	r.keepSpellingOfHint(p, prior)
	for key, set := range sets {
		set.outputsModel = outputsModel{}
		set.ZoneHint = p.Planned.ZoneHint
		if before := prior[key]; before != nil {
			r.planSet(p.Decoder, set, before)
		}
		hasWork = hasWork || !set.isSettled()
	}
	keysChange := p.Planned.Records.IsUnknown() || len(prior) != len(p.Planned.Records.Elements()) || len(prior) != len(sets)
	allAreDue := p.IsCreate || !shared.Same(p.Planned.commonModel, p.State.commonModel)
	isEdited := keysChange || allAreDue
	return hasWork || isEdited || p.State.Status.ValueString() == dns.Pending
}

func (r Records) planSet(d shared.Decoder, set, before *model) {
	// Whether a failure is an error calls for no work.
	before.Strict = set.Strict
	r.one().keepSpelling(d, set, before)
	if !set.hasWork(before) {
		set.outputsModel = before.outputsModel
	}
}

// keepSpellingOfHint asks one set for all, since they share the hint.
func (r Records) keepSpellingOfHint(p *shared.Plan[recordsModel], prior map[string]*model) {
	if len(prior) == 0 {
		return
	}
	one := *prior[slices.Min(slices.Collect(maps.Keys(prior)))]
	respelled := one
	respelled.ZoneHint = p.Planned.ZoneHint
	r.one().keepSpelling(p.Decoder, &respelled, &one)
	p.Planned.ZoneHint = respelled.ZoneHint
}
