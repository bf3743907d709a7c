package dns

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Resource is capt_dns_record_set.
type Resource struct{ *shared.Services }

// IsPlain promises what fastpath.Plain asks for.
func (Resource) IsPlain() {}

// apply writes the set, and returns why it could not. prior is empty for a create.
func (r Resource) apply(d shared.Decoder, m, prior *model, store shared.PrivateStore) (held []dns.Claim, err error) {
	private, before := shared.LoadPrivate(d, store), prior.request(d)
	request := m.request(d)
	if prior.FQDN.IsNull() {
		before = request
	}
	key, err := dns.ParseKey(request.FQDN, request.Type)
	if err != nil {
		return private.Claims, err
	}
	outcome, err := r.DNS.Apply(d.Ctx, r.withMoves(request, before), private.Claims)
	r.discardNotes(before, slices.Concat(private.Claims, outcome.Claims))
	private.Claims = outcome.Claims
	private.Save(d, store)
	shared.Warn(d.Diags, "", outcome.Warnings...)
	m.ID = types.StringValue(key.String())
	m.setOutcome(outcome)
	return outcome.Claims, err
}

// setFailed calls for another apply: part of the change may have been made.
func (m *model) setFailed(err error) {
	m.Status, m.Message = types.StringValue(dns.Pending), types.StringValue(err.Error())
}

func (r Resource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[model](d, req.Plan)
	if !d.OK() {
		return
	}
	held, err := r.apply(d, m, new(model), resp.Private)
	if shared.Report(d.Diags, m.subject(), err) {
		if len(held) == 0 {
			return
		}
		// The answer to a write was lost. A destroy must find what it may have written.
		m.setFailed(err)
	}
	shared.SetState(d, &resp.State, m)
}

func (r Resource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m, prior := shared.Get[model](d, req.Plan), shared.Get[model](d, req.State)
	if shared.SaveIfNoWork(req, resp) || !d.OK() {
		return
	}
	if _, err := r.apply(d, m, prior, resp.Private); shared.Report(d.Diags, m.subject(), err) {
		prior.setFailed(err)
		prior.DeletionPolicy, m = m.DeletionPolicy, prior
	}
	shared.SetState(d, &resp.State, m)
}

// ReadUnchanged is Read for a set that is as state has it. It gives up on anything else.
func (r Resource) ReadUnchanged(ctx context.Context, state tfsdk.State, store shared.PrivateStore) (unchanged bool) {
	d := shared.NewDecoder(ctx, new(diag.Diagnostics))
	m, held := shared.Get[model](d, state), shared.LoadPrivate(d, store).Claims
	if !d.OK() || r.DNSUnknown || m.DryRun.ValueBool() || m.Status.ValueString() != dns.Applied || len(held) == 0 {
		return false
	}
	drift, err := r.DNS.FindDrift(ctx, m.request(d), held[0])
	return err == nil && drift == dns.Drift{}
}

func (r Resource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m, held := shared.Get[model](d, req.State), shared.LoadPrivate(d, req.Private).Claims
	if !d.OK() {
		return
	}
	switch request := m.request(d); {
	case m.Status.ValueString() == dns.Pending:
		// If its create failed, this is the last call that has its claims. The create that replaces it inherits them.
		r.planDrops(request, held, dns.Set{})
	case r.DNSUnknown:
	case request.DryRun:
		outcome, err := r.DNS.Apply(ctx, request, held)
		shared.Warn(d.Diags, "", outcome.Warnings...)
		if input.IsInvalid(err) {
			// An error here would keep the corrected configuration from being applied.
			shared.Warn(d.Diags, m.subject(), err.Error())
		} else if !shared.Report(d.Diags, m.subject(), err) {
			m.setOutcome(outcome)
		}
	case len(held) > 0:
		drift, err := r.DNS.FindDrift(ctx, request, held[0])
		if err != nil && request.Tolerates(ctx, err) {
			shared.Warn(d.Diags, m.subject(), fmt.Sprintf("not refreshed: %v", err))
		} else if !shared.Report(d.Diags, m.subject(), err) {
			m.setDrift(d, drift)
		}
	}
	d.OK(resp.State.Set(ctx, m))
}

func (r Resource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m, held := shared.Get[model](d, req.State), shared.LoadPrivate(d, req.Private).Claims
	if !d.OK() || m.policy() == objects.PolicyAbandon {
		return
	}
	// -replace gets past the check in the plan. A create that failed is continued, which is no deletion.
	if m.policy() == objects.PolicyProtect && (len(held) > 0 || m.Status.ValueString() != dns.Pending) {
		shared.Report(d.Diags, m.subject(), shared.ErrProtected)
		return
	}
	request := m.request(d)
	warnings, err := r.DNS.Remove(ctx, r.withMoves(request, request), held)
	shared.Warn(d.Diags, "", warnings...)
	if !shared.Report(d.Diags, m.subject(), err) {
		r.discardNotes(request, held)
	}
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
	var claim dns.Claim
	if err == nil {
		claim, err = r.DNS.Import(ctx, key, parts[3])
	}
	if shared.Report(d.Diags, "Importing "+req.ID, err) {
		return
	}
	m := shared.WithDefaults[model](d, resp.State)
	m.ID, m.FQDN, m.Type, m.ZoneHint = types.StringValue(key.String()), types.StringValue(key.Name), types.StringValue(key.Type), shared.NullIfEmpty(parts[3])
	m.setOutcome(dns.Outcome{Zone: claim.Zone.Name, Status: dns.Applied})
	d.OK(resp.State.Set(ctx, m))
	(&shared.Private{Claims: []dns.Claim{claim}}).Save(d, resp.Private)
}
