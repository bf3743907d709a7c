package dns

import (
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

type model struct {
	requestModel
	DeletionPolicy types.String `tfsdk:"deletion_policy"`
	HandOver       types.List   `tfsdk:"hand_over"`
	outputsModel
}

type requestModel struct {
	FQDN       types.String `tfsdk:"fqdn"`
	Type       types.String `tfsdk:"type"`
	RData      types.Set    `tfsdk:"rdata"`
	Alias      types.Object `tfsdk:"alias"`
	TTL        types.Int64  `tfsdk:"ttl"`
	ZoneHint   types.String `tfsdk:"zone_hint"`
	Strict     types.Bool   `tfsdk:"strict"`
	DryRun     types.Bool   `tfsdk:"dry_run"`
	OnConflict types.String `tfsdk:"on_conflict"`
}

type outputsModel struct {
	ID      types.String `tfsdk:"id"`
	Zone    types.String `tfsdk:"zone"`
	Status  types.String `tfsdk:"status"`
	Message types.String `tfsdk:"message"`
	Changes types.List   `tfsdk:"changes"`
}

type aliasModel struct {
	Name                 string `tfsdk:"name"`
	ZoneID               string `tfsdk:"zone_id"`
	EvaluateTargetHealth bool   `tfsdk:"evaluate_target_health"`
}

func (m *model) subject() string {
	return "DNS record " + m.FQDN.ValueString() + " " + m.Type.ValueString()
}

func (m *model) policy() objects.Policy { return objects.Policy(m.DeletionPolicy.ValueString()) }

// parseHandOver reads `hand_over`, without the entries that are not known yet.
func parseHandOver(attribute types.List) (keys []dns.Key, err error) {
	for _, entry := range attribute.Elements() {
		if entry.IsUnknown() {
			continue
		}
		key, err := dns.ParseHandOver(entry.(types.String).ValueString())
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// request returns the record set that the model describes. Unknown values become empty.
func (m *model) request(d shared.Decoder) dns.Request {
	request := dns.Request{
		FQDN: m.FQDN.ValueString(), Type: m.Type.ValueString(), TTL: uint32(m.TTL.ValueInt64()), ZoneHint: m.ZoneHint.ValueString(),
		OnConflict: m.OnConflict.ValueString(), Strict: m.Strict.ValueBool(), DryRun: m.DryRun.ValueBool(),
		Abandon: m.policy() == objects.PolicyAbandon, Protect: m.policy() == objects.PolicyProtect,
	}
	request.HandOver, _ = parseHandOver(m.HandOver) // Validation has reported that.
	for _, value := range m.RData.Elements() {
		if !value.IsUnknown() {
			request.RData = append(request.RData, value.(types.String).ValueString())
		}
	}
	if !m.Alias.IsNull() && shared.IsKnown(d.Ctx, m.Alias) {
		alias := shared.Object[aliasModel](d, m.Alias)
		request.Alias = &dns.Alias{Name: alias.Name, ZoneID: alias.ZoneID, EvaluateTargetHealth: alias.EvaluateTargetHealth}
	}
	return request
}

func (m *model) setOutcome(outcome dns.Outcome) {
	m.Zone = types.StringValue(outcome.Zone)
	m.Status = types.StringValue(outcome.Status)
	m.Message = types.StringValue(outcome.Message)
	m.Changes = shared.StringList(outcome.Changes)
}

// setDrift shows in state how the set differs from what was asked. What means the same keeps the user's spelling.
func (m *model) setDrift(d shared.Decoder, drift dns.Drift) {
	if drift.TTL != nil && *drift.TTL == 0 {
		// In `ttl`, a 0 would stand for the default.
		m.Status = types.StringValue(dns.Pending)
		m.Message = types.StringValue("the live TTL is 0")
	} else if drift.TTL != nil {
		m.TTL = types.Int64Value(int64(*drift.TTL))
	}
	if drift.Content == nil {
		return
	}
	aliasTypes := m.Alias.AttributeTypes(d.Ctx)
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
	m.RData = types.SetValueMust(types.StringType, shared.StringValues(slices.Compact(values)))
	m.Alias = types.ObjectNull(aliasTypes)
}
