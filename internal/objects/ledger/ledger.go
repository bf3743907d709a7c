// Package ledger is the record of the fields that a patch has set, which the patch and the object's owner both heed.
// It does no I/O.
package ledger

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/hold"
)

// Ledger is what one patch has done to an object. It goes on the object in the same write as the fields, so that no
// run can die between the two, and state has a copy. It is part of the state format.
type Ledger struct {
	Origin string `json:"origin"`
	// UID tells the object from a copy that somebody made of it, annotations and all.
	UID        string  `json:"uid"`
	Unfinished bool    `json:"unfinished,omitempty"`
	Entries    []Entry `json:"fields"`
}

// Entry is one field of a Ledger.
type Entry struct {
	Path Path `json:"path"`
	// Before is the field's value before the patch, as JSON. It is empty where only state has it.
	Before string `json:"before,omitempty"`
	// Parents counts the maps and items above the field that existed. The patch has made the rest.
	Parents int `json:"parents"`
	// Wanted is a digest of the value that was sent, and Stored of what the server made of it.
	Wanted string `json:"wanted"`
	Stored string `json:"stored"`
}

// DigestOf covers a value of an object. It is salted with the object's UID, since anybody who sees annotations sees it.
func DigestOf(value any, live *kube.Object) string { return hold.Digest(live.GetUID(), value) }

// Covers tells whether a digest is that of a value. Ledgers of format 1 have no salt.
func Covers(digest string, value any, live *kube.Object) bool {
	return digest == DigestOf(value, live) || digest == hold.Digest(value)
}

// IsIntact tells whether the field is as the patch left it.
func (e Entry) IsIntact(live *kube.Object) bool { return Covers(e.Stored, e.Path.ValueIn(live), live) }

// IsRestored tells whether the field is known to be as it was before the patch.
func (e Entry) IsRestored(live *kube.Object) bool {
	return e.Before != "" && hold.Digest(e.ValueBefore()) == hold.Digest(e.Path.ValueIn(live))
}

// ValueBefore decodes Before.
func (e Entry) ValueBefore() (value any) {
	_ = utiljson.Unmarshal([]byte(e.Before), &value) // What is damaged counts as nothing.
	return value
}

// Find returns the entry of a path.
func (l Ledger) Find(path Path) (found Entry, exists bool) {
	at := slices.IndexFunc(l.Entries, func(e Entry) bool { return len(e.Path) == len(path) && e.Path.StartsWith(path) })
	if at < 0 {
		return found, false
	}
	return l.Entries[at], true
}

// Overlaps tells whether writing a path changes any of the fields.
func (l Ledger) Overlaps(path Path) bool {
	return slices.ContainsFunc(l.Entries, func(e Entry) bool { return e.Path.Overlaps(path) })
}

// roomForValues bounds the former values in one annotation. All of an object's annotations share 256 KiB.
const roomForValues = 64 << 10

// Annotation leaves out a Secret's values, which tools would show there, and those for which there is no room.
func (l Ledger) Annotation(object *kube.Object) string {
	l.Entries = slices.Clone(l.Entries)
	room := roomForValues
	for i, e := range l.Entries {
		isData := kube.IsSecret(object) && e.Path[0].Field != "metadata"
		if isData && e.ValueBefore() != nil || len(e.Before) > room {
			l.Entries[i].Before = ""
		}
		room -= len(l.Entries[i].Before)
	}
	encoded, _ := json.Marshal(l) // Its values came from JSON.
	return string(encoded)
}

// On returns the ledgers on an object by their holders' ids.
func On(live *kube.Object) map[string]Ledger {
	ledgers := map[string]Ledger{}
	for key, text := range live.GetAnnotations() {
		id, isLedger := strings.CutPrefix(key, hold.LedgerPrefix)
		var ledger Ledger
		if isLedger && utiljson.Unmarshal([]byte(text), &ledger) == nil && ledger.UID == string(live.GetUID()) {
			ledger.Entries = slices.DeleteFunc(ledger.Entries, func(e Entry) bool { return len(e.Path) == 0 || e.Parents < 0 })
			ledgers[id] = ledger
		}
	}
	return ledgers
}

// KeepPatched gives target the fields that patches have set in live, and their ledgers. What target no longer has, such
// as a container, goes with the patched fields in it.
func KeepPatched(target, live *kube.Object) {
	for id, ledger := range On(live) {
		kube.Annotate(target, map[string]string{hold.LedgerPrefix + id: kube.Annotation(live, hold.LedgerPrefix+id)})
		for _, e := range ledger.Entries {
			if e.Path.ParentsIn(target) >= e.Parents {
				e.Path.SetIn(target, runtime.DeepCopyJSONValue(e.Path.ValueIn(live)))
			}
		}
	}
}
