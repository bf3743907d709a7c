package objects

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Ledger is what one patch has done to an object. It goes on the object in the same write as the fields, so that no
// run can die between the two, and state has a copy. It is part of the state format.
type Ledger struct {
	Origin string `json:"origin"`
	// UID tells the object from a copy that somebody made of it, annotations and all.
	UID        string  `json:"uid"`
	Unfinished bool    `json:"unfinished,omitempty"`
	Entries    []entry `json:"fields"`
}

// entry is one field of a Ledger.
type entry struct {
	Path fieldPath `json:"path"`
	// Before is the field's value before the patch, as JSON. It is empty where only state has it.
	Before string `json:"before,omitempty"`
	// Parents counts the maps and items above the field that existed. The patch has made the rest.
	Parents int `json:"parents"`
	// Wanted is a digest of the value that was sent, and Stored of what the server made of it.
	Wanted string `json:"wanted"`
	Stored string `json:"stored"`
}

func digestOfValue(value any) string { return input.Digest(value)[:idLength] }

// isIntact tells whether the field is as the patch left it.
func (e entry) isIntact(live *kube.Object) bool {
	return digestOfValue(e.Path.valueIn(live)) == e.Stored
}

func (e entry) before() (value any) {
	_ = utiljson.Unmarshal([]byte(e.Before), &value) // What is damaged counts as nothing.
	return value
}

func (l Ledger) find(path fieldPath) (found entry, exists bool) {
	at := slices.IndexFunc(l.Entries, func(e entry) bool { return len(e.Path) == len(path) && e.Path.startsWith(path) })
	if at < 0 {
		return found, false
	}
	return l.Entries[at], true
}

func (l Ledger) overlaps(path fieldPath) bool {
	return slices.ContainsFunc(l.Entries, func(e entry) bool { return e.Path.overlaps(path) })
}

// roomForValues bounds the former values in one annotation. All of an object's annotations share 256 KiB.
const roomForValues = 64 << 10

// annotation leaves out a Secret's values, which tools would show there, and those for which there is no room.
func (l Ledger) annotation(object *kube.Object) string {
	l.Entries = slices.Clone(l.Entries)
	room := roomForValues
	for i, e := range l.Entries {
		if isData := kube.IsSecret(object) && e.Path[0].Field != "metadata"; isData && e.before() != nil || len(e.Before) > room {
			l.Entries[i].Before = ""
		}
		room -= len(l.Entries[i].Before)
	}
	encoded, _ := json.Marshal(l) // Its values came from JSON.
	return string(encoded)
}

// ledgersOn returns the ledgers on an object by their holders' ids.
func ledgersOn(live *kube.Object) map[string]Ledger {
	ledgers := map[string]Ledger{}
	for key, text := range live.GetAnnotations() {
		id, isLedger := strings.CutPrefix(key, ledgerPrefix)
		var ledger Ledger
		if isLedger && utiljson.Unmarshal([]byte(text), &ledger) == nil && ledger.UID == string(live.GetUID()) {
			ledger.Entries = slices.DeleteFunc(ledger.Entries, func(e entry) bool { return len(e.Path) == 0 || e.Parents < 0 })
			ledgers[id] = ledger
		}
	}
	return ledgers
}

// keepPatched gives target the fields that patches have set in live, and their ledgers. What target no longer has, such
// as a container, goes with the patched fields in it.
func keepPatched(target, live *kube.Object) {
	for id, ledger := range ledgersOn(live) {
		kube.Annotate(target, map[string]string{ledgerPrefix + id: kube.Annotation(live, ledgerPrefix+id)})
		for _, e := range ledger.Entries {
			if e.Path.parentsIn(target) >= e.Parents {
				e.Path.setIn(target, runtime.DeepCopyJSONValue(e.Path.valueIn(live)))
			}
		}
	}
}
