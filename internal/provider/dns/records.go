package dns

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Records is capt_dns_records.
type Records struct{ *shared.Services }

const recordsSubject = "DNS records"

func (r Records) one() Resource { return Resource(r) }

// bulk returns the work for sets, of which those that have a result are settled.
func (r Records) bulk(d shared.Decoder, m *recordsModel, sets map[string]*model, held map[string][]dns.Holding) dns.Bulk {
	bulk := dns.Bulk{Due: map[string]dns.Request{}, Settled: map[string]bool{}, Holdings: held, Removal: m.request(d)}
	for key, set := range sets {
		bulk.Settled[key] = set.isSettled()
		if !set.isSettled() {
			request := set.request(d)
			request.HandOver = bulk.Removal.HandOver
			bulk.Due[key] = request
		}
	}
	return bulk
}

// absorb takes results into the model, and returns the holdings that the resource has after them.
func (m *recordsModel) absorb(d shared.Decoder, sets map[string]*model, bulk dns.Bulk, results map[string]dns.Result) map[string][]dns.Holding {
	held := map[string][]dns.Holding{}
	maps.Copy(held, bulk.Holdings)
	maps.DeleteFunc(held, func(key string, _ []dns.Holding) bool { return !bulk.Settled[key] })
	var said complaints
	var changes []string
	pending := false
	for key, result := range results {
		set := sets[key]
		if set == nil && result.Err != nil && bulk.Removal.Tolerates(d.Ctx, result.Err) {
			said.warnings = append(said.warnings, fmt.Sprintf("DNS record %s is not deleted yet: %v\nEvery apply tries again.", result.Holdings[0], result.Err))
		} else if result.Err != nil {
			said.fail(key, result.Err)
			result.Status = dns.Pending
			result.Message = result.Err.Error()
		}
		if set != nil {
			set.setOutcome(result.Outcome)
		}
		if len(result.Holdings) > 0 {
			held[key] = result.Holdings
		}
		said.warnings = append(said.warnings, result.Warnings...)
		changes = append(changes, result.Changes...)
		pending = pending || result.Status == dns.Pending
	}
	said.report(d)
	m.store(d.Ctx, sets)
	m.setStatus(pending)
	m.setChanges(changes)
	return held
}

// apply writes all record sets, and saves the state of each, whichever fail.
func (r Records) apply(d shared.Decoder, m *recordsModel, store shared.PrivateStore) (holdsAny bool) {
	sets := m.sets()
	bulk := r.bulk(d, m, sets, loadRecord(d, store).Sets)
	after := m.absorb(d, sets, bulk, r.DNS.ApplyAll(d.Ctx, bulk))
	shared.SavePrivate(d, store, &record{Sets: after})
	return len(after) > 0
}

func (r Records) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[recordsModel](d, req.Plan)
	m.ID = types.StringValue(ownership.NewID())
	holdsAny := r.apply(d, m, resp.Private)
	if holdsAny || d.OK() {
		shared.SetState(d, &resp.State, m)
	}
}

func (r Records) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[recordsModel](d, req.Plan)
	// A plan with work leaves outputs unknown.
	if !req.Plan.Raw.IsFullyKnown() {
		markShared(d, shared.Get[recordsModel](d, req.State).OnConflict, resp.Private)
		r.apply(d, m, resp.Private)
	}
	shared.SetState(d, &resp.State, m)
}

type driftResult struct {
	dns.Drift
	err error
}

// findDrift compares the record sets with the zone. It leaves out those that are pending, or as they should be.
func (r Records) findDrift(d shared.Decoder, sets map[string]*model, held map[string][]dns.Holding) map[string]driftResult {
	requests := map[string]dns.Request{}
	for key, set := range sets {
		if set.Status.ValueString() == dns.Applied && len(held[key]) > 0 {
			requests[key] = set.request(d)
		}
	}
	found := dns.Each(slices.Collect(maps.Keys(requests)), func(key string) (result driftResult) {
		result.Drift, result.err = r.DNS.FindDrift(d.Ctx, requests[key], held[key][0])
		return result
	})
	maps.DeleteFunc(found, func(_ string, result driftResult) bool { return result.err == nil && result.Drift == dns.Drift{} })
	return found
}

// ReadUnchanged is the fast path of Read. It returns false unless all sets are as state has them.
func (r Records) ReadUnchanged(ctx context.Context, state tfsdk.State, store shared.PrivateStore) (unchanged bool) {
	d := shared.NewDecoder(ctx, new(diag.Diagnostics))
	m := shared.Get[recordsModel](d, state)
	held := loadRecord(d, store).Sets
	if !d.OK() || r.DNSUnknown || m.Status.ValueString() != dns.Applied {
		return false
	}
	return len(r.findDrift(d, m.sets(), held)) == 0
}

func (r Records) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[recordsModel](d, req.State)
	private := loadRecord(d, req.Private)
	held := private.Sets
	if m.Status.ValueString() == dns.Pending {
		r.DNS.NotePending(m.ID.ValueString(), private.all())
	}
	if !d.OK() || r.DNSUnknown {
		return
	}
	if m.DryRun.ValueBool() {
		r.repeatDryRun(d, m, held)
	} else {
		r.refresh(d, m, held)
	}
	shared.SetState(d, &resp.State, m)
}

func (r Records) refresh(d shared.Decoder, m *recordsModel, held map[string][]dns.Holding) {
	var said complaints
	sets := m.sets()
	request := m.setWith().request(d)
	for key, drift := range r.findDrift(d, sets, held) {
		switch {
		case drift.err == nil:
			sets[key].setDrift(d, drift.Drift)
		case request.Tolerates(d.Ctx, drift.err):
			said.warnings = append(said.warnings, fmt.Sprintf("%s: not refreshed: %v", subjectOf(key), drift.err))
		default:
			said.fail(key, drift.err)
		}
		if sets[key].Status.ValueString() == dns.Pending {
			m.setStatus(true)
		}
	}
	said.report(d)
	m.store(d.Ctx, sets)
}

// repeatDryRun makes a fault in the configuration a warning, or its correction could never be applied.
func (r Records) repeatDryRun(d shared.Decoder, m *recordsModel, held map[string][]dns.Holding) {
	sets := m.sets()
	for _, set := range sets {
		set.outputsModel = outputsModel{}
	}
	bulk := r.bulk(d, m, sets, held)
	results := r.DNS.ApplyAll(d.Ctx, bulk)
	for key, result := range results {
		if input.IsInvalid(result.Err) {
			result.Status = dns.Pending
			result.Message = result.Err.Error()
			result.Warnings = append(result.Warnings, subjectOf(key)+": "+result.Message)
			result.Err = nil
			results[key] = result
		}
	}
	m.absorb(d, sets, bulk, results)
}

func (r Records) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[recordsModel](d, req.State)
	request := m.request(d)
	held, err := r.one().toWithdraw(d, &request, m.ID, m.Status, req.Private)
	shared.Report(d.Diags, recordsSubject, err)
	if !d.OK() {
		return
	}
	bySet := map[string][]dns.Holding{}
	for _, holding := range held {
		bySet[holding.Key.String()] = append(bySet[holding.Key.String()], holding)
	}
	results := dns.Each(slices.Collect(maps.Keys(bySet)), func(set string) (result dns.Result) {
		result.Warnings, result.Err = r.DNS.Remove(ctx, request, bySet[set])
		return result
	})
	var said complaints
	for _, result := range results {
		said.warnings = append(said.warnings, result.Warnings...)
		if result.Err != nil {
			said.errors = append(said.errors, recordsSubject+": "+result.Err.Error())
		}
	}
	said.report(d)
}
