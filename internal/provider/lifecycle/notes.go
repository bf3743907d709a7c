package lifecycle

import (
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/claims"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/hold"
)

// Terraform has no channel from the plan of an update to its apply but the planned attributes. So a plan leaves
// notes, which this file names. An apply may lack them, or find those of a later plan.

// noWorkNote says that the plan of an update had no work in the cluster.
func noWorkNote(holder hold.Holder) string { return "no work " + holder.ID }

// undecidedNote says that the plan could not tell whether the update is a replacement.
func undecidedNote(holder hold.Holder) string { return "undecided " + holder.ID }

// filesNote has the digest of the files that the last plan saw.
func filesNote(holder hold.Holder) string { return "files " + holder.ID }

// forecastNote has the command that has printed a forecast, and the chart version in it.
func forecastNote(typeName, place string, wants []claims.Want) string {
	return input.Digest("preview", typeName, place, claims.Names(wants))
}

// giverNames are those under which the run knows what a holder gives up: the ids that its objects may carry.
// A release's legacy mark is the same for all releases, and so names none.
func giverNames(holder hold.Holder) []string {
	if strings.Contains(holder.Legacy, "/") {
		return []string{holder.ID, holder.Legacy}
	}
	return []string{holder.ID}
}

// mayBeApplying tells whether this plan may be the one that Terraform makes again while it applies. That has no refresh.
func (i *Instance[M, R]) mayBeApplying() bool { return !i.Run.WasRefreshed(i.Holder.ID) }

// planDrop records that the plan lets go of holdings, or may.
func (i *Instance[M, R]) planDrop(refs []kube.Ref) {
	for _, giver := range giverNames(i.Holder) {
		i.Run.PlanDrop(giver, i.Place(), claims.NamesOf(refs))
	}
}

// endOffers ends the notes that have spared what the instance gave up.
func (i *Instance[M, R]) endOffers() {
	for _, giver := range giverNames(i.Holder) {
		i.Run.DiscardNote(giver)
	}
}
