package provider

import (
	"context"
	"math/big"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
)

const dnsType = "capt_dns_record_set"

func (dnsResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = dnsType
}

func (dnsResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "The records of one name and type, on Route 53, Azure DNS or an RFC 2136 server. By default a failed write is a warning and is tried again."
	resp.Schema.Attributes = attributes{
		"fqdn": requiredString("The full name. It may be a wildcard or an international name."),
		"type": requiredString("One of " + strings.Join(dns.Types, ", ") + "."),
		"rdata": schema.SetAttribute{
			Optional: true, ElementType: types.StringType,
			Description: "The values in zone-file form. TXT is plain text, quoted and split for you. `[]` means that the set must not exist.",
		},
		"alias": optionalObject("On Route 53, an alias in place of `rdata`.", attributes{
			"name":                   requiredString("DNS name of the target."),
			"zone_id":                requiredString("Hosted zone of the target."),
			"evaluate_target_health": boolOr(false, "Answer only while the target is healthy."),
		}),
		"ttl":       countOr(0, "Seconds. 0 stands for the provider's `dns.default_ttl`."),
		"zone_hint": optionalString("A zone's name or id. Default: the longest match over all back ends."),
		"strict":    boolOr(false, "Make a failed read or write an error."),
		"dry_run":   boolOr(false, "Read and report, and write nothing, also on destroy."),
		"on_conflict": stringOr(dns.Replace, "What to do about values that others wrote: `replace` them with a warning, `fail`, or `merge` and own only those listed.",
			oneOf(dns.Replace, dns.Fail, dns.Merge)),
		"id":      computedString("`fqdn/TYPE`, which is also the import id. For an import, `/` and a zone hint may follow."),
		"zone":    computedString("Name of the zone, without a trailing dot."),
		"status":  computedString("`applied`, `pending` or `dry_run`."),
		"message": computedString("Why the set is pending, or which values of others were replaced."),
		"changes": computedStrings("What the last apply wrote, or would have written."),
	}
}

type dnsModel struct {
	FQDN       types.String `tfsdk:"fqdn"`
	Type       types.String `tfsdk:"type"`
	RData      types.Set    `tfsdk:"rdata"`
	Alias      types.Object `tfsdk:"alias"`
	TTL        types.Int64  `tfsdk:"ttl"`
	ZoneHint   types.String `tfsdk:"zone_hint"`
	Strict     types.Bool   `tfsdk:"strict"`
	DryRun     types.Bool   `tfsdk:"dry_run"`
	OnConflict types.String `tfsdk:"on_conflict"`
	ID         types.String `tfsdk:"id"`
	Zone       types.String `tfsdk:"zone"`
	Status     types.String `tfsdk:"status"`
	Message    types.String `tfsdk:"message"`
	Changes    types.List   `tfsdk:"changes"`
}

// dnsRequest decodes a configuration, plan or state without reflection, which would dominate an empty plan.
// What is unknown comes out empty.
func dnsRequest(raw fields) dns.Request {
	request := dns.Request{
		FQDN: textOf(raw["fqdn"]), Type: textOf(raw["type"]), ZoneHint: textOf(raw["zone_hint"]), OnConflict: textOf(raw["on_conflict"]),
		Strict: flagOf(raw["strict"]), DryRun: flagOf(raw["dry_run"]),
	}
	var ttl big.Float
	var values []tftypes.Value
	_, _ = raw["ttl"].As(&ttl), raw["rdata"].As(&values)
	seconds, _ := ttl.Uint64()
	request.TTL = uint32(seconds)
	for _, value := range values {
		if value.IsKnown() {
			request.RData = append(request.RData, textOf(value))
		}
	}
	if alias := fieldsOf(raw["alias"]); alias != nil && raw["alias"].IsFullyKnown() {
		request.Alias = &dns.Alias{Name: textOf(alias["name"]), ZoneID: textOf(alias["zone_id"]), EvaluateTargetHealth: flagOf(alias["evaluate_target_health"])}
	}
	return request
}

func (m *dnsModel) setOutcome(outcome dns.Outcome) {
	m.Zone, m.Status = types.StringValue(outcome.Zone), types.StringValue(outcome.Status)
	m.Message, m.Changes = types.StringValue(outcome.Message), stringList(outcome.Changes)
}

// setDrift shows in state how the set differs from what was asked. What means the same keeps the user's spelling.
func (m *dnsModel) setDrift(d decoder, drift dns.Drift) {
	if drift.TTL != nil {
		m.TTL = types.Int64Value(int64(*drift.TTL))
	}
	if drift.Content == nil {
		return
	}
	aliasTypes := m.Alias.AttributeTypes(d.ctx)
	if alias := drift.Content.Alias(); alias != nil {
		m.RData = types.SetNull(types.StringType)
		m.Alias = types.ObjectValueMust(aliasTypes, map[string]attr.Value{
			"name": types.StringValue(alias.Name), "zone_id": types.StringValue(alias.ZoneID), "evaluate_target_health": types.BoolValue(alias.EvaluateTargetHealth),
		})
		return
	}
	values := make([]string, len(drift.Content.Values))
	for i, value := range drift.Content.Values {
		values[i] = strings.ToValidUTF8(value, "\ufffd")
	}
	slices.Sort(values)
	m.RData, m.Alias = types.SetValueMust(types.StringType, stringValues(slices.Compact(values))), types.ObjectNull(aliasTypes)
}
