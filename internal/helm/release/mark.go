package release

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/installers"
)

// The labels on a release's records. They are part of the state format.
const (
	fingerprintLabel = installers.FingerprintLabel
	holderLabel      = "capt.terraform/holder"
	originLabel      = "capt.terraform/origin"
	fromLabel        = "capt.terraform/from"
	adoptedLabel     = "capt.terraform/adopted"
	// markedLabel has the number of the revision that was marked. Helm copies labels, in a rollback from the old
	// revision, so a mark on any other revision is only a copy.
	markedLabel = "capt.terraform/revision"
)

// LegacyID stands for whoever holds a release that has only the legacy mark.
const LegacyID = "legacy"

func fingerprint(inputs string, revision *engine.Revision) string {
	return input.Digest(inputs, revision.ChartVersion, revision.Manifest)
}

// mark says who holds a release. Its zero value is nobody.
type mark struct {
	id, origin string
	// from is the holder that had the release before. If that is of the same origin, it may take the release back.
	from string
	// adopted means that the release ran, and was somebody else's, before.
	adopted bool
}

func (m mark) String() string {
	if m.origin == "" {
		return "a resource whose mark names no state"
	}
	return fmt.Sprintf("holder %s of %s", m.id, m.origin)
}

// labels returns the mark as labels of a release's record. An empty value removes its label.
func (m mark) labels(revision int) map[string]string {
	labels := map[string]string{holderLabel: m.id, originLabel: m.origin, fromLabel: m.from, adoptedLabel: "", markedLabel: ""}
	if m.id != "" {
		labels[markedLabel] = strconv.Itoa(revision)
	}
	if m.adopted {
		labels[adoptedLabel] = "true"
	}
	return labels
}

func markOn(revision *engine.Revision) mark {
	labels := revision.Labels
	return mark{id: labels[holderLabel], origin: labels[originLabel], from: labels[fromLabel], adopted: labels[adoptedLabel] != ""}
}

func wasMarked(revision *engine.Revision) bool {
	return revision.Labels[markedLabel] == strconv.Itoa(revision.Number)
}

// holderOf returns the newest mark among the revisions of the last install, so that an upgrade or a rollback by the
// Helm CLI changes nothing, and a new install under the same name is not ours.
func holderOf(history engine.History) mark {
	var copied, legacy mark
	for _, revision := range slices.Backward(history) {
		if !revision.FirstDeployed.Equal(history.Last().FirstDeployed) {
			break
		}
		if wasMarked(revision) {
			return markOn(revision)
		}
		copied = cmp.Or(copied, markOn(revision))
		if revision.Labels[fingerprintLabel] != "" {
			legacy = mark{id: LegacyID}
		}
	}
	return cmp.Or(copied, legacy)
}
