package lifecycle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// An update cannot read its plan. But Terraform plans it again before it applies it, and stops if a planned value then
// differs. So what an update deletes is a planned value.

// DataDeletionsAttribute is `planned_data_deletions`.
func DataDeletionsAttribute() schema.Attribute {
	return shared.ComputedString("In the plan of an update, the Namespaces, CRDs, volumes and claims that it drops. " +
		"A plan whose input is not known yet has none, so Terraform stops an apply that turns out to drop one, and the next plan shows it.")
}

// DescribeDeletions returns the planned value that stands for deleting objects. It is null for none.
func DescribeDeletions(refs []kube.Ref) types.String {
	const mostNamed = 3
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.String()
	}
	slices.Sort(names)
	if len(names) <= mostNamed {
		return shared.NullIfEmpty(strings.Join(names, ", "))
	}
	return types.StringValue(fmt.Sprintf("%s and %d more [%.6s]", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed, input.Digest(names)))
}

// drops returns what an update no longer has and does not hand over. Unless that is known, it returns all that it may drop.
func (p *plan[M, R]) drops(consequences Consequences) (drops []kube.Ref, isKnown bool) {
	drops = consequences.Drops
	isKnown = consequences.Deletes
	if finder, renders := p.goal.(DropFinder); renders {
		if found, isFound := finder.FindDrops(); isFound {
			drops = found
			isKnown = true
		}
	}
	return objects.NewHandOver(p.handOver).Without(drops), isKnown && p.knowsHandOver()
}

// promiseDataDeletions keeps an apply from losing data that no plan has shown it to lose.
func (p *plan[M, R]) promiseDataDeletions(consequences Consequences) {
	if p.outline.DataDeletions == nil || !p.OK() {
		return
	}
	drops, isKnown := p.drops(consequences)
	withData := slices.DeleteFunc(drops, func(ref kube.Ref) bool { return !objects.HoldsData(ref) })
	// An update that turns out to have no work keeps the prior value, which only a refresh clears.
	mayKeepPrior := !p.Prior.outline.DataDeletions.IsNull()
	abandons := !p.outline.IsRelease && p.common.Policy() == objects.PolicyAbandon
	switch {
	case isKnown:
		*p.outline.DataDeletions = DescribeDeletions(withData)
	case mayKeepPrior, abandons, p.IsSet(claims.AllowRecreate):
		*p.outline.DataDeletions = types.StringUnknown()
	}
}
