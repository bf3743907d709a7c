// Package ledger is the record of the fields that a patch has set, which the patch and the object's owner both heed.
// It does no I/O.
package ledger

import (
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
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

// Find returns the entry of a path.
func (l Ledger) Find(path Path) (found Entry, exists bool) {
	at := slices.IndexFunc(l.Entries, func(e Entry) bool { return e.Path.Equal(path) })
	if at < 0 {
		return found, false
	}
	return l.Entries[at], true
}

// Overlaps tells whether writing a path changes any of the fields.
func (l Ledger) Overlaps(path Path) bool {
	return slices.ContainsFunc(l.Entries, func(e Entry) bool { return !e.Ensures && e.Path.Overlaps(path) })
}

// Withheld has former values that no annotation holds, by their entries' BackupKey.
type Withheld = map[string]string

// BackupKey names the entry's former value whichever patch has the field.
func (e Entry) BackupKey() string { return ownership.Digest(e.Path.String()) }

// roomForValues bounds the former values in one annotation. All of an object's annotations share 256 KiB.
const roomForValues = 64 << 10

// Annotation encodes the ledger. A Secret's values, which tools would show in an annotation, and values for which there
// is no room go to withheld instead.
func (l Ledger) Annotation(object *kube.Object, withheld Withheld) string {
	l.Entries = slices.Clone(l.Entries)
	room := roomForValues
	for i, e := range l.Entries {
		isData := kube.IsSecret(object) && e.Path[0].Field != "metadata"
		if isData && e.HadValue() || len(e.Before) > room {
			withheld[e.BackupKey()] = e.Before
			l.Entries[i].Before = ""
		}
		room -= len(l.Entries[i].Before)
	}
	return encode(l)
}

// On returns the ledgers on an object by their holders' ids.
func On(live *kube.Object) map[string]Ledger {
	ledgers := map[string]Ledger{}
	for key, text := range live.GetAnnotations() {
		id, isLedger := strings.CutPrefix(key, ownership.LedgerPrefix)
		if !isLedger {
			continue
		}
		var found Ledger
		err := utiljson.Unmarshal([]byte(text), &found)
		if err == nil && found.UID == string(live.GetUID()) {
			found.Entries = slices.DeleteFunc(found.Entries, func(e Entry) bool { return len(e.Path) == 0 || e.Parents < 0 })
			ledgers[id] = found
		}
	}
	return ledgers
}
