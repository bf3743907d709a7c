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

	"github.com/capt-project/terraform-provider-capt/internal/claims"
	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

func (Records) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[recordsModel](d, req.Config)
	var said complaints
	for key, entry := range m.Records.Elements() {
		if entry.IsNull() {
			said.fail(key, errors.New("this is null; give it fqdn, type and rdata, or leave the key out"))
		}
	}
	sets, keys := m.sets(), map[dns.Key]string{}
	for _, key := range slices.Sorted(maps.Keys(sets)) {
		said.fail(key, sets[key].validate(d))
		named, err := dns.ParseKey(sets[key].FQDN.ValueString(), sets[key].Type.ValueString())
		if other, isTaken := keys[named]; err == nil && isTaken {
			said.fail(key, fmt.Errorf("%s names %s too; list all values under one key", subjectOf(other), named))
		}
		keys[named] = key
	}
	said.report(d)
}

// claim records what the sets that are known want.
func (r Records) claim(d shared.Decoder, m *recordsModel, sets map[string]*model, store shared.PrivateStore) (wanted map[dns.Key]dns.Set, err error) {
	wanted = map[dns.Key]dns.Set{}
	var wants []claims.Want
	for _, set := range sets {
		request := set.request(d)
		if parsed, err := request.Parse(); err == nil && set.isKnown(d.Ctx) {
			wanted[parsed.Key] = parsed
			wants = append(wants, r.one().wantsOf(request, parsed)...)
		}
	}
	for i := range wants {
		wants[i].Title = "DNS record " + wants[i].Name
	}
	return wanted, r.Claim(d, store, placeOf(m.setWith().request(d)), wants, false)
}

// PlanUnchanged is ModifyPlan for a configuration that has not changed. It gives up unless there is nothing to do.
func (r Records) PlanUnchanged(ctx context.Context, state tfsdk.State, store shared.PrivateStore) (noOp bool) {
	d := shared.NewDecoder(ctx, new(diag.Diagnostics))
	m := shared.Get[recordsModel](d, state)
	if !d.OK() || m.Status.ValueString() == dns.Pending {
		return false
	}
	_, err := r.claim(d, m, m.sets(), store)
	return err == nil && d.OK()
}

func (r Records) planDrops(request dns.Request, held map[string][]dns.Claim, wanted map[dns.Key]dns.Set) {
	for _, claims := range held {
		for _, claim := range claims {
			r.one().planDrops(request, []dns.Claim{claim}, wanted[claim.Key])
		}
	}
}

// ModifyPlan never replaces, as that of a single set does not.
func (r Records) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[recordsModel](ctx, req, resp)
	m, before := p.Planned, p.State.setWith()
	switch {
	case p.IsDestroy && before.policy() == objects.PolicyProtect:
		shared.Report(p.Diags, recordsSubject, shared.ErrProtected)
		return
	case p.IsDestroy && before.policy() != objects.PolicyAbandon:
		r.planDrops(before.request(p.Decoder), p.Private.Sets, nil)
		return
	case p.IsDestroy:
		return
	case p.IsCreate && !r.DNSUnknown && !r.DNS.HasBackend():
		shared.Report(p.Diags, recordsSubject, dns.ErrNoBackend)
		return
	}
	sets := m.sets()
	r.planClaims(p, sets)
	hasWork := r.planSets(p, sets)
	if m.ID = p.State.ID; p.IsCreate {
		m.ID = types.StringUnknown()
	}
	if m.Status, m.Changes = p.State.Status, p.State.Changes; hasWork {
		m.Status, m.Changes = types.StringUnknown(), types.ListUnknown(types.StringType)
	}
	if m.Results = types.MapUnknown(resultType); !m.Records.IsUnknown() {
		m.store(ctx, sets)
	}
	p.Save()
}

func (r Records) planClaims(p *shared.Plan[recordsModel], sets map[string]*model) {
	wanted, err := r.claim(p.Decoder, p.Planned, sets, p.Store)
	shared.Report(p.Diags, "", err)
	request := p.Planned.setWith().request(p.Decoder)
	if p.IsCreate {
		// The second plan of a replacement has the claims of the instance that goes.
		r.planDrops(request, p.Private.Sets, nil)
		return
	}
	r.planDrops(p.State.setWith().request(p.Decoder), p.Private.Sets, wanted)
	if !request.Protect || !shared.IsKnown(p.Ctx, p.Planned.Records, p.Planned.DryRun, p.Planned.ZoneHint, p.Planned.OnConflict, p.Planned.Strict) {
		return
	}
	var said complaints
	for key, held := range p.Private.Sets {
		for _, claim := range held {
			said.fail(key, request.CheckProtection(wanted[claim.Key], []dns.Claim{claim}))
		}
	}
	said.report(p.Decoder)
}

// planSets gives each set that needs nothing done its prior result, and any other none.
func (r Records) planSets(p *shared.Plan[recordsModel], sets map[string]*model) (hasWork bool) {
	prior := p.State.sets()
	// The hint keeps its spelling as a whole, so each set gets the answer for it.
	if !p.IsCreate && len(prior) > 0 {
		one := *prior[slices.Min(slices.Collect(maps.Keys(prior)))]
		respelled := one
		respelled.ZoneHint = p.Planned.ZoneHint
		r.one().keepSpelling(p.Decoder, &respelled, &one)
		p.Planned.ZoneHint = respelled.ZoneHint
	}
	for key, set := range sets {
		set.outputsModel, set.ZoneHint = outputsModel{}, p.Planned.ZoneHint
		before := prior[key]
		if before != nil {
			// Whether a failure is an error calls for no work.
			before.Strict = set.Strict
		}
		if before != nil && r.one().keepSpelling(p.Decoder, set, before) && before.Status.ValueString() != dns.Pending {
			set.outputsModel = before.outputsModel
		} else {
			hasWork = true
		}
	}
	return hasWork || p.IsCreate || p.Planned.Records.IsUnknown() || len(prior) != len(p.Planned.Records.Elements()) || len(prior) != len(sets) ||
		p.State.Status.ValueString() == dns.Pending || !shared.Same(p.Planned.commonModel, p.State.commonModel)
}
