package dns

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Records is capt_dns_records.
type Records struct{ *shared.Services }

const recordsSubject = "DNS records"

// IsPlain promises what fastpath.Plain asks for.
func (Records) IsPlain() {}

func (r Records) one() Resource { return Resource(r) }

// bulk returns the work for sets, of which those that have a result are settled.
func (r Records) bulk(d shared.Decoder, m *recordsModel, sets map[string]*model, before dns.Request, held map[string][]dns.Claim) dns.Bulk {
	bulk := dns.Bulk{Due: map[string]dns.Request{}, Settled: map[string]bool{}, Claims: held, Removal: r.one().withMoves(m.setWith().request(d), before)}
	for key, set := range sets {
		if bulk.Settled[key] = !set.Status.IsNull(); !bulk.Settled[key] {
			bulk.Due[key] = r.one().withMoves(set.request(d), before)
		}
	}
	return bulk
}

// absorb takes results into the model, and returns the claims that the resource has after them.
func (m *recordsModel) absorb(d shared.Decoder, sets map[string]*model, bulk dns.Bulk, results map[string]dns.Result) map[string][]dns.Claim {
	held := map[string][]dns.Claim{}
	maps.Copy(held, bulk.Claims)
	maps.DeleteFunc(held, func(key string, _ []dns.Claim) bool { return !bulk.Settled[key] })
	var said complaints
	var changes []string
	pending := false
	for key, result := range results {
		set := sets[key]
		if set == nil && result.Err != nil && bulk.Removal.Tolerates(d.Ctx, result.Err) {
			said.warnings = append(said.warnings, fmt.Sprintf("DNS record %s is not deleted yet: %v\nEvery apply tries again.", result.Claims[0], result.Err))
		} else if result.Err != nil {
			said.fail(key, result.Err)
			result.Status, result.Message = dns.Pending, result.Err.Error()
		}
		if set != nil {
			set.setOutcome(result.Outcome)
		}
		if len(result.Claims) > 0 {
			held[key] = result.Claims
		}
		said.warnings, changes, pending = append(said.warnings, result.Warnings...), append(changes, result.Changes...), pending || result.Status == dns.Pending
	}
	said.report(d)
	m.store(d.Ctx, sets)
	m.setStatus(pending)
	m.setChanges(changes)
	return held
}

// apply keeps the state of every set, whichever fail.
func (r Records) apply(d shared.Decoder, m, prior *recordsModel, store shared.PrivateStore) (holdsAny bool) {
	private, sets, before := shared.LoadPrivate(d, store), m.sets(), prior.setWith().request(d)
	bulk := r.bulk(d, m, sets, before, private.Sets)
	private.Sets = m.absorb(d, sets, bulk, r.DNS.ApplyAll(d.Ctx, bulk))
	private.Save(d, store)
	for _, held := range []map[string][]dns.Claim{bulk.Claims, private.Sets} {
		for key, claims := range held {
			if !bulk.Settled[key] {
				r.one().discardNotes(before, claims)
			}
		}
	}
	return len(private.Sets) > 0
}

func (r Records) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[recordsModel](d, req.Plan)
	m.ID = types.StringValue(objects.NewID())
	if holdsAny := r.apply(d, m, m, resp.Private); holdsAny || d.OK() {
		shared.SetState(d, &resp.State, m)
	}
}

func (r Records) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	if shared.SaveIfNoWork(req, resp) {
		return
	}
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m, prior := shared.Get[recordsModel](d, req.Plan), shared.Get[recordsModel](d, req.State)
	r.apply(d, m, prior, resp.Private)
	r.Run.DiscardNote(claimsNote(prior))
	shared.SetState(d, &resp.State, m)
}

// claimsNote names the note that takes the claims of a failed create to its Delete, which gets no private state.
func claimsNote(m *recordsModel) string { return "dns claims " + m.ID.ValueString() }

type driftResult struct {
	dns.Drift
	err error
}

// findDrift leaves out the sets that are pending, or as they should be.
func (r Records) findDrift(d shared.Decoder, sets map[string]*model, held map[string][]dns.Claim) map[string]driftResult {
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

// ReadUnchanged is Read for sets that are as state has them. It gives up on anything else.
func (r Records) ReadUnchanged(ctx context.Context, state tfsdk.State, store shared.PrivateStore) (unchanged bool) {
	d := shared.NewDecoder(ctx, new(diag.Diagnostics))
	m, held := shared.Get[recordsModel](d, state), shared.LoadPrivate(d, store).Sets
	return d.OK() && !r.DNSUnknown && m.Status.ValueString() == dns.Applied && len(r.findDrift(d, m.sets(), held)) == 0
}

func (r Records) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m, held := shared.Get[recordsModel](d, req.State), shared.LoadPrivate(d, req.Private).Sets
	if m.Status.ValueString() == dns.Pending {
		r.offerToSuccessor(d, m, held)
	}
	if !d.OK() || r.DNSUnknown {
		return
	}
	if m.DryRun.ValueBool() {
		r.rehearse(d, m, held)
	} else {
		r.refresh(d, m, held)
	}
	d.OK(resp.State.Set(ctx, m))
}

// offerToSuccessor serves a create that failed: this is the last call that has its claims.
func (r Records) offerToSuccessor(d shared.Decoder, m *recordsModel, held map[string][]dns.Claim) {
	if encoded, err := json.Marshal(held); !shared.Report(d.Diags, recordsSubject, err) {
		r.Run.LeaveNote(claimsNote(m), string(encoded))
	}
	r.planDrops(m.setWith().request(d), held, nil)
}

func (r Records) refresh(d shared.Decoder, m *recordsModel, held map[string][]dns.Claim) {
	var said complaints
	sets, request := m.sets(), m.setWith().request(d)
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

// rehearse repeats a dry run. A fault in the configuration is a warning, or its correction could never be applied.
func (r Records) rehearse(d shared.Decoder, m *recordsModel, held map[string][]dns.Claim) {
	sets := m.sets()
	for _, set := range sets {
		set.outputsModel = outputsModel{}
	}
	bulk := r.bulk(d, m, sets, m.setWith().request(d), held)
	results := r.DNS.ApplyAll(d.Ctx, bulk)
	for key, result := range results {
		if input.IsInvalid(result.Err) {
			result.Status, result.Message = dns.Pending, result.Err.Error()
			result.Warnings, result.Err = append(result.Warnings, subjectOf(key)+": "+result.Message), nil
			results[key] = result
		}
	}
	m.absorb(d, sets, bulk, results)
}

func (r Records) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m, held := shared.Get[recordsModel](d, req.State), shared.LoadPrivate(d, req.Private).Sets
	request := m.setWith().request(d)
	// A create that failed is continued, which is no deletion.
	isContinued := held == nil && m.Status.ValueString() == dns.Pending
	if !d.OK() || request.Abandon || request.Protect && (isContinued || shared.Report(d.Diags, recordsSubject, shared.ErrProtected)) {
		return
	}
	if note := r.Run.Note(claimsNote(m)); isContinued && len(note) > 0 {
		shared.Report(d.Diags, recordsSubject, json.Unmarshal([]byte(note[0]), &held))
	}
	var said complaints
	for key, result := range dns.Each(slices.Collect(maps.Keys(held)), func(key string) (result dns.Result) {
		result.Warnings, result.Err = r.DNS.Remove(ctx, r.one().withMoves(request, request), held[key])
		return result
	}) {
		if said.fail(key, result.Err); result.Err == nil {
			r.one().discardNotes(request, held[key])
		}
		said.warnings = append(said.warnings, result.Warnings...)
	}
	if said.report(d); d.OK() {
		r.Run.DiscardNote(claimsNote(m))
	}
}
