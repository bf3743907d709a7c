package dns

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Resource is capt_dns_record_set.
type Resource struct{ *shared.Services }

// apply writes the set, and returns why it could not.
func (r Resource) apply(d shared.Decoder, m *model, store shared.PrivateStore) (held []dns.Holding, err error) {
	before := loadRecord(d, store).Holdings
	request := m.request(d)
	key, err := dns.ParseKey(request.FQDN, request.Type)
	if err != nil {
		return before, err
	}
	outcome, err := r.DNS.Apply(d.Ctx, request, before)
	shared.SavePrivate(d, store, &record{Holdings: outcome.Holdings})
	shared.Warn(d.Diags, "", outcome.Warnings...)
	m.ID = types.StringValue(key.String())
	m.setOutcome(outcome)
	return outcome.Holdings, err
}

// setFailed records a failed write, so that another apply follows: part of the change may have been made.
func (m *model) setFailed(err error) {
	m.Status = types.StringValue(dns.Pending)
	m.Message = types.StringValue(err.Error())
}

func (m *model) isPending() bool { return m.Status.ValueString() == dns.Pending }

func (r Resource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[model](d, req.Plan)
	held, err := r.apply(d, m, resp.Private)
	shared.Report(d.Diags, m.subject(), err)
	if err != nil {
		m.setFailed(err)
	}
	// The answer to a write may have been lost, and a destroy must find what that has written.
	if err == nil || len(held) > 0 {
		shared.SetState(d, &resp.State, m)
	}
}

func (r Resource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[model](d, req.Plan)
	prior := shared.Get[model](d, req.State)
	// A plan with work leaves the outputs unknown.
	if req.Plan.Raw.IsFullyKnown() {
		shared.SetState(d, &resp.State, m)
		return
	}
	markShared(d, prior.OnConflict, resp.Private)
	_, err := r.apply(d, m, resp.Private)
	shared.Report(d.Diags, m.subject(), err)
	if err != nil {
		prior.setFailed(err)
		prior.DeletionPolicy = m.DeletionPolicy
		m = prior
	}
	shared.SetState(d, &resp.State, m)
}

// ReadUnchanged is the fast path of Read. It returns false unless the set is as state has it.
func (r Resource) ReadUnchanged(ctx context.Context, state tfsdk.State, store shared.PrivateStore) (unchanged bool) {
	d := shared.NewDecoder(ctx, new(diag.Diagnostics))
	m := shared.Get[model](d, state)
	held := loadRecord(d, store).Holdings
	isWritten := m.Status.ValueString() == dns.Applied && !m.DryRun.ValueBool() && len(held) > 0
	if !d.OK() || r.DNSUnknown || !isWritten {
		return false
	}
	drift, err := r.DNS.FindDrift(ctx, m.request(d), held[0])
	return err == nil && drift == dns.Drift{}
}

func (r Resource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[model](d, req.State)
	held := loadRecord(d, req.Private).Holdings
	switch {
	case !d.OK():
		return
	case m.isPending():
		r.DNS.NotePending(m.ID.ValueString(), held)
	case r.DNSUnknown:
	case m.DryRun.ValueBool():
		r.repeatDryRun(d, m, held)
	case len(held) > 0:
		r.refresh(d, m, held[0])
	}
	shared.SetState(d, &resp.State, m)
}

func (r Resource) repeatDryRun(d shared.Decoder, m *model, held []dns.Holding) {
	outcome, err := r.DNS.Apply(d.Ctx, m.request(d), held)
	shared.Warn(d.Diags, "", outcome.Warnings...)
	switch {
	case err == nil:
		m.setOutcome(outcome)
	case input.IsInvalid(err):
		// An error here would keep the corrected configuration from being applied.
		shared.Warn(d.Diags, m.subject(), err.Error())
	default:
		shared.Report(d.Diags, m.subject(), err)
	}
}

func (r Resource) refresh(d shared.Decoder, m *model, holding dns.Holding) {
	request := m.request(d)
	drift, err := r.DNS.FindDrift(d.Ctx, request, holding)
	switch {
	case err == nil:
		m.setDrift(d, drift)
	case request.Tolerates(d.Ctx, err):
		shared.Warn(d.Diags, m.subject(), fmt.Sprintf("not refreshed: %v", err))
	default:
		shared.Report(d.Diags, m.subject(), err)
	}
}

// toWithdraw returns the holdings that the Delete of either resource withdraws. In a replacement, the request gets the
// hand_over of the configuration.
func (r Resource) toWithdraw(d shared.Decoder, request *dns.Request, id, status types.String, store shared.PrivateStore) ([]dns.Holding, error) {
	held := loadRecord(d, store).all()
	next := successorIn(d, store)
	isFailedCreate := len(held) == 0 && status.ValueString() == dns.Pending
	switch {
	case request.Abandon:
		return nil, nil
	case request.Protect && !isFailedCreate:
		// -replace gets past the check in the plan.
		return nil, shared.ErrProtected
	case next == nil:
		return held, nil
	case isFailedCreate:
		held = next.FailedCreates[id.ValueString()]
	}
	request.HandOver = next.HandOver
	for i, holding := range held {
		held[i] = r.DNS.LeaveForSuccessor(holding, next.Values[holding.Key.String()])
	}
	// Under protect, a create that failed is continued, and nothing is deleted.
	if request.Protect {
		return nil, nil
	}
	return held, nil
}

func (r Resource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[model](d, req.State)
	request := m.request(d)
	held, err := r.toWithdraw(d, &request, m.ID, m.Status, req.Private)
	shared.Report(d.Diags, m.subject(), err)
	if !d.OK() {
		return
	}
	warnings, err := r.DNS.Remove(ctx, request, held)
	shared.Warn(d.Diags, "", warnings...)
	shared.Report(d.Diags, m.subject(), err)
}

var importID = regexp.MustCompile(`(?i)^(.+?)/(` + strings.Join(dns.Types, "|") + `)(?:/(.+))?$`)

func (r Resource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	parts := importID.FindStringSubmatch(req.ID)
	if parts == nil {
		shared.Report(d.Diags, "", fmt.Errorf("%q is not an import id; write it as fqdn/TYPE or fqdn/TYPE/zone_hint", req.ID))
		return
	}
	key, err := dns.ParseKey(parts[1], parts[2])
	var holding dns.Holding
	if err == nil {
		holding, err = r.DNS.Import(ctx, key, parts[3])
	}
	if err != nil {
		shared.Report(d.Diags, "Importing "+req.ID, err)
		return
	}
	m := shared.WithDefaults[model](d, resp.State)
	m.ID = types.StringValue(key.String())
	m.FQDN = types.StringValue(key.Name)
	m.Type = types.StringValue(key.Type)
	m.ZoneHint = shared.NullIfEmpty(parts[3])
	m.setOutcome(dns.Outcome{Zone: holding.Zone.Name, Status: dns.Applied})
	shared.SetState(d, &resp.State, m)
	shared.SavePrivate(d, resp.Private, &record{Holdings: []dns.Holding{holding}})
}
