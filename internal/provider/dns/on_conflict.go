package dns

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// State of formats 0 to 2 has "replace" where the configuration may set no on_conflict. For a set that
// has been written the two mean the same, so state keeps that until there is work to do.

// isConflictRuleUnchanged tells whether the configured on_conflict calls for no work.
func isConflictRuleUnchanged(configured, prior types.String) bool {
	return configured.Equal(prior) || configured.IsNull() && prior.ValueString() == dns.Replace
}

// planConflictRule plans the configured on_conflict, and makes prior agree if that is no change. The function that it
// returns comes last in the plan.
func planConflictRule(configured types.String, planned, prior *types.String) (finish func(hasWork, isKnown bool)) {
	stored := *prior
	*planned = configured
	if configured.Equal(stored) || !isConflictRuleUnchanged(configured, stored) {
		return func(bool, bool) {}
	}
	*prior = configured
	return func(hasWork, isKnown bool) {
		switch {
		case !isKnown:
			*planned = types.StringUnknown()
		case !hasWork:
			*planned = stored
		}
	}
}

// markShared records in the holdings of a resource that has merged so far that their sets are not its own.
func markShared(d shared.Decoder, prior types.String, store shared.PrivateStore) {
	if prior.ValueString() != dns.Merge {
		return
	}
	held := loadRecord(d, store)
	for _, holdings := range append(slices.Collect(maps.Values(held.Sets)), held.Holdings) {
		for i := range holdings {
			holdings[i].Shared = true
		}
	}
	shared.SavePrivate(d, store, held)
}

func configuredConflictRule(d shared.Decoder, config tfsdk.Config) (rule types.String) {
	d.Add(config.GetAttribute(d.Ctx, path.Root("on_conflict"), &rule))
	return rule
}
