// Package dns is capt_dns_record_set and capt_dns_records, and capt_ingress_endpoint, which finds what to point one at.
package dns

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// TypeName is the record set's type.
const TypeName = "capt_dns_record_set"

func (Resource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = TypeName
}

func (Resource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "The records of one name and type, on Route 53, Azure DNS or an RFC 2136 server. By default a failed write is a warning and is tried again."
	resp.Schema.Attributes = setAttributes()
}

func setAttributes() shared.Attributes {
	return shared.Attributes{
		"fqdn": shared.RequiredString("The full name. It may be a wildcard or an international name."),
		"type": shared.RequiredString("One of " + strings.Join(dns.Types, ", ") + "."),
		"rdata": schema.SetAttribute{
			Optional: true, ElementType: types.StringType,
			Description: "The values in zone-file form. TXT is plain text, quoted and split for you. `[]` means that the set must not exist.",
		},
		"alias": shared.OptionalObject("On Route 53, an alias in place of `rdata`.", shared.Attributes{
			"name":                   shared.RequiredString("DNS name of the target."),
			"zone_id":                shared.RequiredString("Hosted zone of the target."),
			"evaluate_target_health": shared.BoolOr(false, "Answer only while the target is healthy."),
		}),
		"ttl":       shared.CountOr(0, "Seconds. 0 stands for the provider's `dns.default_ttl`."),
		"zone_hint": shared.OptionalString("A zone's name or id. Default: the longest match over all back ends."),
		"strict":    shared.BoolOr(false, "Make a failed read or write an error."),
		"dry_run":   shared.BoolOr(false, "Read and report, and write nothing, also on destroy."),
		"on_conflict": schema.StringAttribute{
			Optional: true, Computed: true, Validators: []validator.String{shared.OneOf(dns.Replace, dns.Fail, dns.Merge)},
			Description: "What to do about values that others wrote: `replace` them with a warning, `fail`, or `merge` and own only those that it adds. " +
				"If it is not set, the first write to a name and type overwrites nothing, and the set is repaired as under `replace` from then on.",
		},
		// It has no default, which state format 0 lacks and so would plan an update for.
		"deletion_policy": shared.OptionalString("What a destroy, or a change of name, type or zone, does to the values: `delete` (default), "+
			"`abandon` (leave them to somebody else) or `protect` (refuse).", shared.IsDeletionPolicy),
		"hand_over": shared.OptionalStrings("Sets, such as `shop.example.com/A`, whose values are left for another resource and not deleted once this one no longer has them. " +
			"An entry that matches nothing is harmless."),
		"id":      shared.ComputedString("`fqdn/TYPE`, which is also the import id. For an import, `/` and a zone hint may follow."),
		"zone":    shared.ComputedString("Name of the zone, without a trailing dot."),
		"status":  shared.ComputedString("`applied`, `pending` or `dry_run`."),
		"message": shared.ComputedString("Why the set is pending, or which values of others were replaced."),
		"changes": shared.ComputedStrings("What the last apply wrote, or would have written."),
	}
}
