package provider

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/input"
)

type dnsResource struct{ *services }

func dnsSubject(request dns.Request) string { return "DNS record " + request.FQDN + " " + request.Type }

func (dnsResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config := fieldsOf(req.Config.Raw)
	var err error
	switch request := dnsRequest(config); {
	case config["rdata"].IsKnown() && config["alias"].IsKnown() && config["rdata"].IsNull() == config["alias"].IsNull():
		err = input.Invalid("rdata", "set either rdata or alias; rdata = [] means that the set must not exist")
	case !config["type"].IsKnown():
	case req.Config.Raw.IsFullyKnown():
		_, err = request.Parse()
	default:
		// Check what is known, without the rules that tie it to the rest.
		if request.ZoneHint = ""; !config["fqdn"].IsKnown() {
			request.FQDN = "unknown.invalid"
		}
		_, err = request.Parse()
	}
	report(&resp.Diagnostics, "", err)
}

// isSettled leaves an alias, which has a default of its own, to ModifyPlan.
func (dnsResource) isSettled(_ context.Context, state fields, _ *memory) bool {
	return textOf(state["status"]) != dns.Pending && state["alias"].IsNull()
}

// ModifyPlan never replaces: a replacement would delete with the old dry_run, and leave the name unanswered meanwhile.
func (r dnsResource) ModifyPlan(_ context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	state, plan := fieldsOf(req.State.Raw), maps.Clone(fieldsOf(req.Plan.Raw))
	if plan == nil {
		return
	}
	request := dnsRequest(plan)
	if state == nil && !r.dnsUnknown && !r.dns.HasBackend() {
		report(&resp.Diagnostics, dnsSubject(request), dns.ErrNoBackend)
		return
	}
	if state != nil && r.keepSpelling(plan, state) && textOf(state["status"]) != dns.Pending {
		resp.Plan.Raw = req.State.Raw
		return
	}
	for _, name := range []string{"id", "zone", "status", "message", "changes"} {
		plan[name] = tftypes.NewValue(plan[name].Type(), tftypes.UnknownValue)
	}
	if key, err := dns.ParseKey(request.FQDN, request.Type); err == nil {
		plan["id"] = tftypes.NewValue(tftypes.String, key.String())
	}
	resp.Plan.Raw = tftypes.NewValue(req.Plan.Raw.Type(), plan)
}

// keepSpelling plans the prior spelling of each attribute that means the same, and tells whether all do.
// It goes one by one, so that the answer for one does not change when another becomes known.
func (r dnsResource) keepSpelling(plan, state fields) (same bool) {
	same = true
	for _, name := range []string{"type", "fqdn", "rdata", "alias", "ttl", "zone_hint", "on_conflict", "strict", "dry_run"} {
		respelled := maps.Clone(state)
		respelled[name] = plan[name]
		// Terraform accepts a prior value in place of the configured one, but not a prior null.
		keepable := plan[name].IsFullyKnown() && plan[name].IsNull() == state[name].IsNull() && (name != "rdata" || plan["type"].Equal(state["type"]))
		if keepable && r.dns.Equivalent(dnsRequest(respelled), dnsRequest(state)) {
			plan[name] = state[name]
		}
		same = same && plan[name].Equal(state[name])
	}
	return same
}

func (r dnsResource) apply(d decoder, plan tfsdk.Plan, state *tfsdk.State, private privateState) {
	var model dnsModel
	remembered, request := recall(d, private), dnsRequest(fieldsOf(plan.Raw))
	key, err := dns.ParseKey(request.FQDN, request.Type)
	if !d.ok(plan.Get(d.ctx, &model)) || report(d.diags, "", err) {
		return
	}
	outcome, err := r.dns.Apply(d.ctx, request, remembered.Claims)
	remembered.Claims = outcome.Claims
	remembered.save(d, private)
	warn(d.diags, "", outcome.Warnings...)
	if report(d.diags, dnsSubject(request), err) {
		if !state.Raw.IsNull() {
			// Part of the change may have been made, so even the old configuration needs another apply.
			d.ok(state.SetAttribute(d.ctx, path.Root("status"), dns.Pending), state.SetAttribute(d.ctx, path.Root("message"), err.Error()))
		}
		return
	}
	model.ID = types.StringValue(key.String())
	model.setOutcome(outcome)
	d.ok(state.Set(d.ctx, &model))
}

func (r dnsResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.apply(decoder{ctx, &resp.Diagnostics}, req.Plan, &resp.State, resp.Private)
}

func (r dnsResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	r.apply(decoder{ctx, &resp.Diagnostics}, req.Plan, &resp.State, resp.Private)
}

func (r dnsResource) isAsInState(ctx context.Context, state fields, remembered *memory) bool {
	request := dnsRequest(state)
	if r.dnsUnknown || request.DryRun || textOf(state["status"]) != dns.Applied || len(remembered.Claims) == 0 {
		return false
	}
	drift, err := r.dns.FindDrift(ctx, request, remembered.Claims[0])
	return err == nil && drift == dns.Drift{}
}

func (r dnsResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	raw := fieldsOf(req.State.Raw)
	request, claims := dnsRequest(raw), recall(d, req.Private).Claims
	var state dnsModel
	switch {
	case r.dnsUnknown || textOf(raw["status"]) == dns.Pending:
	case request.DryRun:
		outcome, err := r.dns.Apply(ctx, request, claims)
		if warn(d.diags, "", outcome.Warnings...); input.IsInvalid(err) {
			// An error here would keep the corrected configuration from being applied.
			warn(d.diags, dnsSubject(request), err.Error())
		} else if !report(d.diags, dnsSubject(request), err) && d.ok(req.State.Get(ctx, &state)) {
			state.setOutcome(outcome)
			d.ok(resp.State.Set(ctx, &state))
		}
	case len(claims) > 0:
		drift, err := r.dns.FindDrift(ctx, request, claims[0])
		if err != nil && request.Tolerates(ctx, err) {
			warn(d.diags, dnsSubject(request), fmt.Sprintf("not refreshed: %v", err))
		} else if !report(d.diags, dnsSubject(request), err) && drift != (dns.Drift{}) && d.ok(req.State.Get(ctx, &state)) {
			state.setDrift(d, drift)
			d.ok(resp.State.Set(ctx, &state))
		}
	}
}

func (r dnsResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	request := dnsRequest(fieldsOf(req.State.Raw))
	warnings, err := r.dns.Remove(ctx, request, recall(d, req.Private).Claims)
	warn(d.diags, "", warnings...)
	report(d.diags, dnsSubject(request), err)
}

var dnsImportID = regexp.MustCompile(`(?i)^(.+?)/(` + strings.Join(dns.Types, "|") + `)(?:/(.+))?$`)

func (r dnsResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	parts := dnsImportID.FindStringSubmatch(req.ID)
	if parts == nil {
		report(d.diags, "", fmt.Errorf("%q is not an import id; write it as fqdn/TYPE or fqdn/TYPE/zone_hint", req.ID))
		return
	}
	key, err := dns.ParseKey(parts[1], parts[2])
	var claim dns.Claim
	if err == nil {
		claim, err = r.dns.Import(ctx, key, parts[3])
	}
	if report(d.diags, "Importing "+req.ID, err) {
		return
	}
	for name, value := range map[string]types.String{
		"id": types.StringValue(key.String()), "fqdn": types.StringValue(key.Name), "type": types.StringValue(key.Type), "zone_hint": nullIfEmpty(parts[3]),
		"zone": types.StringValue(claim.Zone.Name), "status": types.StringValue(dns.Applied), "message": types.StringValue(""),
	} {
		d.ok(resp.State.SetAttribute(ctx, path.Root(name), value))
	}
	d.ok(resp.State.SetAttribute(ctx, path.Root("changes"), stringList(nil)))
	fillDefaults(d, &resp.State)
	(&memory{Claims: []dns.Claim{claim}}).save(d, resp.Private)
}
