package ownership

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Prefix starts the key of each of our annotations and labels.
const Prefix = "capt.terraform/"

// Our annotations. They are part of the state format. A prefix is followed by a holder's id.
const (
	// OwnerKey has the id of the object's holder, or a legacy mark. HoldKey has the rest of the mark.
	OwnerKey = "capt.terraform/owner"
	HoldKey  = "capt.terraform/hold"
	// sharedHoldPrefix has the mark of one of a Namespace's holders.
	sharedHoldPrefix = HoldKey + "-"
	// UnfinishedPrefix is on the first object of a create until that has succeeded.
	UnfinishedPrefix = "capt.terraform/unfinished-"
	// JournalPrefix lists objects that were about to be written while state did not have them.
	JournalPrefix = "capt.terraform/journal-"
	// LedgerPrefix has the fields that a patch has set.
	LedgerPrefix = "capt.terraform/patch-"
	// AdoptedKey is on an object that an installer's first run took over and did not create.
	AdoptedKey = "capt.terraform/adopted"
	// FailedKey has the UID of a Job whose failure has failed an apply.
	FailedKey = "capt.terraform/failed"

	// Unclaimed is the mark of an object that its holder has left behind, as a failed create of format 0 did.
	// Any resource may take such an object.
	Unclaimed = "unclaimed"
)

// Mark says who holds an object.
type Mark struct {
	ID string `json:"-"`
	// Origin is empty in a legacy mark.
	Origin string `json:"origin"`
	// For is a digest of the kind, namespace and name that the mark was written for. Formats 0 to 2 lack it.
	For string `json:"for,omitempty"`
	// Digest covers the text that was applied.
	Digest string `json:"digest,omitempty"`
	// From is the holder of the same origin that had the object before. It may take it back.
	From string `json:"from,omitempty"`
	// Adopted means that the object was somebody else's before.
	Adopted bool `json:"adopted,omitempty"`
	// First is the first object of the create that wrote this one, which tells whether that create finished.
	First *kube.Ref `json:"first,omitempty"`
}

// IsLegacy tells whether the mark is only an id, and names no state.
func (m Mark) IsLegacy() bool { return m.ID == Unclaimed || strings.Contains(m.ID, "/") }

func (m Mark) String() string {
	if m.Origin == "" {
		return m.ID
	}
	return fmt.Sprintf("holder %s of %s", m.ID, m.Origin)
}

// Keys returns the annotations that the mark takes up on an object.
func (m Mark) Keys(ref kube.Ref) []string {
	switch {
	case m.IsLegacy() && ref.IsNamespace():
		return []string{OwnerKey}
	case ref.IsNamespace():
		return []string{sharedHoldPrefix + m.ID}
	}
	return []string{OwnerKey, HoldKey}
}

// Annotations returns the mark as it stands on an object.
func (m Mark) Annotations(ref kube.Ref) map[string]string {
	if ref.Kind == "Secret" {
		m.Digest = m.salted(m.Digest)
	}
	m.For = digestOfName(ref)
	switch {
	case m.IsLegacy() && (m.ID != Unclaimed || ref.IsNamespace()):
		return map[string]string{OwnerKey: m.ID}
	case ref.IsNamespace():
		return map[string]string{sharedHoldPrefix + m.ID: Encode(m)}
	}
	return map[string]string{OwnerKey: m.ID, HoldKey: Encode(m)}
}

// digestOfName returns a digest of an object's kind, namespace and name. It leaves out the UID, which a restore from a
// backup changes.
func digestOfName(ref kube.Ref) string { return Digest(ref.Kind, ref.Namespace, ref.Name) }

// salted salts a Secret's digest, so that it cannot be looked up in a table and does not show that two Secrets are
// alike.
func (m Mark) salted(digest string) string { return Digest(m.ID, digest) }

// Covers tells whether digest is that of the text which was applied under this mark.
func (m Mark) Covers(digest string) bool { return m.Digest == digest || m.Digest == m.salted(digest) }

// IsUnclaimed tells whether an object was left behind, and nobody has taken it since.
func IsUnclaimed(live *kube.Object) bool {
	marks := MarksOn(live)
	return len(marks) == 1 && marks[0].ID == Unclaimed
}

// MarksOn returns the marks on a live object, without those that were copied from another. Only a Namespace has more
// than one.
func MarksOn(live *kube.Object) (marks []Mark) {
	ref := kube.RefOf(live)
	if id := kube.Annotation(live, OwnerKey); id != "" {
		sole := decode[Mark](kube.Annotation(live, HoldKey))
		sole.ID = id
		if sole.IsLegacy() {
			sole = Mark{ID: id, For: sole.For}
		}
		marks = append(marks, sole)
	}
	if ref.IsNamespace() {
		shared := byHolder[Mark](live, sharedHoldPrefix)
		for _, id := range slices.Sorted(maps.Keys(shared)) {
			one := shared[id]
			one.ID = id
			marks = append(marks, one)
		}
	}
	return slices.DeleteFunc(marks, func(m Mark) bool { return m.For != "" && m.For != digestOfName(ref) })
}

// HolderOf returns the id in an object's mark, or "" if it has none or a legacy one.
func HolderOf(live *kube.Object) string {
	if marks := MarksOn(live); len(marks) == 1 && !marks[0].IsLegacy() {
		return marks[0].ID
	}
	return ""
}

// UnfinishedCreate is a create that has not succeeded.
type UnfinishedCreate struct {
	Origin string `json:"origin"`
	// StaleAt is when it would have timed out.
	StaleAt time.Time `json:"stale_at"`
	// Continues names earlier unfinished creates whose objects this one has inherited.
	Continues []string `json:"continues,omitempty"`
}

// UnfinishedCreatesOn returns the unfinished creates that an object's annotations record, by their holders' ids.
func UnfinishedCreatesOn(live *kube.Object) map[string]UnfinishedCreate {
	return byHolder[UnfinishedCreate](live, UnfinishedPrefix)
}

// JournalsOn returns the journals that an object carries, by their holders' ids.
func JournalsOn(live *kube.Object) map[string][]kube.Ref {
	return byHolder[[]kube.Ref](live, JournalPrefix)
}

// byHolder decodes the annotations that start with prefix, by the id that follows it.
func byHolder[T Mark | UnfinishedCreate | []kube.Ref](live *kube.Object, prefix string) map[string]T {
	found := map[string]T{}
	for key, value := range live.GetAnnotations() {
		if id, ok := strings.CutPrefix(key, prefix); ok {
			found[id] = decode[T](value)
		}
	}
	return found
}

// Encode returns the text of an annotation.
func Encode[T Mark | UnfinishedCreate | []kube.Ref](value T) string {
	encoded, _ := json.Marshal(value) // These types always encode.
	return string(encoded)
}

// decode gives the zero value for an annotation that somebody has damaged, which grants nothing to anybody.
func decode[T Mark | UnfinishedCreate | []kube.Ref](text string) (value T) {
	_ = json.Unmarshal([]byte(text), &value)
	return value
}

// RemoveMarks takes all our annotations off an object. An empty map stays, so that a difference names its key.
func RemoveMarks(object *kube.Object) {
	annotations := map[string]string{}
	for key, value := range object.GetAnnotations() {
		if !strings.HasPrefix(key, Prefix) {
			annotations[key] = value
		}
	}
	object.SetAnnotations(annotations)
}
