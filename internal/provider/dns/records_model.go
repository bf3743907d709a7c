package dns

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// RecordsTypeName is the type of the resource with many sets.
const RecordsTypeName = "capt_dns_records"

type recordsModel struct {
	Records        types.Map    `tfsdk:"records"`
	Strict         types.Bool   `tfsdk:"strict"`
	DeletionPolicy types.String `tfsdk:"deletion_policy"`
	HandOver       types.List   `tfsdk:"hand_over"`
	commonModel

	ID      types.String `tfsdk:"id"`
	Status  types.String `tfsdk:"status"`
	Changes types.List   `tfsdk:"changes"`
	Results types.Map    `tfsdk:"results"`
}

// commonModel has the attributes that all sets share. A change to them calls for work on every set.
type commonModel struct {
	ZoneHint   types.String `tfsdk:"zone_hint"`
	DryRun     types.Bool   `tfsdk:"dry_run"`
	OnConflict types.String `tfsdk:"on_conflict"`
}

var resultType = types.ObjectType{AttrTypes: map[string]attr.Type{
	"zone": types.StringType, "status": types.StringType, "message": types.StringType, "changes": types.ListType{ElemType: types.StringType},
}}

// mostChanges is how many lines `changes` may have. Terraform prints them all in the plan of the next change.
const mostChanges = 20

func (Records) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = RecordsTypeName
}

func (Records) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	one := setAttributes()
	alias := one["alias"].(schema.SingleNestedAttribute)
	alias.Attributes["evaluate_target_health"] = shared.OptionalBool("Answer only while the target is healthy. Default: `false`.")
	ttl := one["ttl"].(schema.Int64Attribute)
	ttl.Computed = false
	ttl.Default = nil
	ttl.Description = "Seconds. Default: the provider's `dns.default_ttl`."
	resp.Schema.Description = "Many record sets, each with the meaning of a `capt_dns_record_set`, written in batches. One that fails holds no other up."
	resp.Schema.Attributes = shared.Attributes{
		"records": schema.MapNestedAttribute{
			Required: true, Description: "The sets, by keys of your choice. A change of key writes nothing.",
			NestedObject: schema.NestedAttributeObject{Attributes: shared.Attributes{"fqdn": one["fqdn"], "type": one["type"], "rdata": one["rdata"], "alias": alias, "ttl": ttl}},
		},
		"zone_hint": one["zone_hint"], "strict": one["strict"], "dry_run": one["dry_run"], "on_conflict": one["on_conflict"], "deletion_policy": one["deletion_policy"],
		"hand_over": one["hand_over"],
		"id":        shared.ComputedString("New with every create."),
		"status":    shared.ComputedString("`applied`, `dry_run`, or `pending` while any set is."),
		"changes":   shared.ComputedStrings(fmt.Sprintf("What the last apply wrote, or would have written. More than %d changes are counted here, and listed in `results`.", mostChanges)),
		"results": schema.MapAttribute{
			Computed: true, ElementType: resultType, Description: "By the same keys, each set's `zone`, `status`, `message` and `changes`, as `capt_dns_record_set` has them.",
		},
	}
}

// setWith returns a set that has the resource's common attributes, and nothing else yet.
func (m *recordsModel) setWith() *model {
	return &model{
		requestModel:   requestModel{ZoneHint: m.ZoneHint, Strict: m.Strict, DryRun: m.DryRun, OnConflict: m.OnConflict},
		DeletionPolicy: m.DeletionPolicy,
	}
}

// request has the attributes that all sets share.
func (m *recordsModel) request(d shared.Decoder) dns.Request {
	common := m.setWith()
	common.HandOver = m.HandOver
	return common.request(d)
}

// sets returns each entry as the capt_dns_record_set that it stands for. One that is null or unknown is left out.
func (m *recordsModel) sets() map[string]*model {
	sets := map[string]*model{}
	results := m.Results.Elements()
	for key, entry := range m.Records.Elements() {
		if entry.IsNull() || entry.IsUnknown() {
			continue
		}
		set := m.setWith()
		fields := entry.(types.Object).Attributes()
		set.FQDN = fields["fqdn"].(types.String)
		set.Type = fields["type"].(types.String)
		set.TTL = fields["ttl"].(types.Int64)
		set.RData = fields["rdata"].(types.Set)
		set.Alias = fields["alias"].(types.Object)
		if result, exists := results[key]; exists && !result.IsUnknown() && !result.IsNull() {
			fields = result.(types.Object).Attributes()
			set.Zone = fields["zone"].(types.String)
			set.Status = fields["status"].(types.String)
			set.Message = fields["message"].(types.String)
			set.Changes = fields["changes"].(types.List)
		}
		sets[key] = set
	}
	return sets
}

// store is the reverse of sets. A set without a status gets an unknown result.
func (m *recordsModel) store(ctx context.Context, sets map[string]*model) {
	entryType := m.Records.ElementType(ctx).(types.ObjectType)
	records := m.Records.Elements()
	results := map[string]attr.Value{}
	for key := range records {
		results[key] = types.ObjectUnknown(resultType.AttrTypes)
		set := sets[key]
		if set == nil {
			continue
		}
		records[key] = types.ObjectValueMust(entryType.AttrTypes, map[string]attr.Value{
			"fqdn": set.FQDN, "type": set.Type, "rdata": set.RData, "alias": set.Alias, "ttl": set.TTL,
		})
		if !set.Status.IsNull() {
			results[key] = types.ObjectValueMust(resultType.AttrTypes, map[string]attr.Value{
				"zone": set.Zone, "status": set.Status, "message": set.Message, "changes": set.Changes,
			})
		}
	}
	m.Records = types.MapValueMust(entryType, records)
	m.Results = types.MapValueMust(resultType, results)
}

func (m *recordsModel) setStatus(pending bool) {
	switch {
	case m.DryRun.ValueBool() && !pending:
		m.Status = types.StringValue(dns.DryRun)
	case pending:
		m.Status = types.StringValue(dns.Pending)
	default:
		m.Status = types.StringValue(dns.Applied)
	}
}

func (m *recordsModel) setChanges(changes []string) {
	slices.Sort(changes)
	if len(changes) > mostChanges {
		counts := map[string]int{}
		for _, change := range changes {
			verb, _, _ := strings.Cut(change, " ")
			counts[verb]++
		}
		changes = nil
		for _, verb := range slices.Sorted(maps.Keys(counts)) {
			changes = append(changes, fmt.Sprintf("%s %d record sets", verb, counts[verb]))
		}
	}
	m.Changes = shared.StringList(changes)
}

// complaints gathers what is said of many sets, so that one cause does not give a thousand diagnostics.
type complaints struct{ warnings, errors []string }

func subjectOf(key string) string { return fmt.Sprintf("records[%q]", key) }

func (c *complaints) fail(key string, err error) {
	if err != nil {
		c.errors = append(c.errors, subjectOf(key)+": "+err.Error())
	}
}

// report has the first of each sort in its summary, and every other on a line of the detail.
func (c *complaints) report(d shared.Decoder) {
	joined := func(messages []string) string {
		slices.Sort(messages)
		first, rest, _ := strings.Cut(messages[0], "\n")
		if len(messages) > 1 {
			first += fmt.Sprintf(" (and %d more)", len(messages)-1)
		}
		lines := []string{first, cmp.Or(rest, " ")}
		for _, message := range messages[1:] {
			line, _, _ := strings.Cut(message, "\n")
			lines = append(lines, "  "+line)
		}
		return strings.Join(lines, "\n")
	}
	if len(c.warnings) > 0 {
		shared.Warn(d.Diags, "", joined(c.warnings))
	}
	if len(c.errors) > 0 {
		shared.Report(d.Diags, "", fmt.Errorf("%s", joined(c.errors)))
	}
}
