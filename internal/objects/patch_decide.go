package objects

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// patchDecision is a Change to the fields of one object.
type patchDecision struct {
	Change
	// next is the object as it should be, and ledger the patch's own on it.
	next   *kube.Object
	ledger Ledger
	// changed has the paths to write, and drifted those that are let be.
	changed, drifted []string
	warnings         []string
	// protects means that a field would be restored, which the policy forbids.
	protects bool
}

type patchDecider struct {
	Patch
	patchDecision
	live *kube.Object
	own  Ledger
	// others has the ledgers of other patches, less what this one takes from them.
	others map[string]Ledger
}

// decide works out what the patch makes of an object. It does no I/O.
func (p Patch) decide(live *kube.Object) patchDecision {
	d := &patchDecider{Patch: p, live: live, others: ledgersOn(live)}
	d.Peers = cmp.Or[Peers](d.Peers, noPeers{})
	d.Ref, d.want, d.next = kube.RefOf(live), p.Want, live.DeepCopy()
	d.ledger = Ledger{Origin: p.Holder.Origin, UID: string(live.GetUID()), Unfinished: p.Holder.Unfinished}
	d.findOwn()
	wanted := p.settings()
	for _, s := range wanted {
		if refusal := d.takeOver(s.path); refusal != "" {
			return patchDecision{Change: d.is(Foreign, "%s", refusal)}
		}
	}
	d.restoreDropped(wanted)
	// What was there before a field is what has just been restored.
	restored := d.next.DeepCopy()
	for _, s := range wanted {
		d.set(s, restored)
	}
	d.annotate()
	switch {
	case len(d.changed) > 0:
		d.Change = d.is(Update, "%s", describeDrift(d.changed))
	case !maps.Equal(d.next.GetAnnotations(), live.GetAnnotations()):
		d.Change = d.is(Remark, "lacks the record of what was patched")
	default:
		d.Change = d.is(Keep, "is as wanted")
	}
	return d.patchDecision
}

// findOwn completes the ledger on the object from the copy in state. A field that another patch has now is not ours.
func (d *patchDecider) findOwn() {
	own, isOnObject := d.others[d.Holder.ID]
	delete(d.others, d.Holder.ID)
	if d.Ledger.UID != d.ledger.UID {
		d.own = own
		return
	}
	if !isOnObject {
		own.Entries = slices.DeleteFunc(slices.Clone(d.Ledger.Entries), func(e entry) bool { return d.holderOf(e.Path) != "" })
	}
	for i, e := range own.Entries {
		copied, _ := d.Ledger.find(e.Path)
		own.Entries[i].Before = cmp.Or(e.Before, copied.Before)
		if copied.Wanted == e.Wanted && copied.isIntact(d.live) {
			own.Entries[i].Stored = copied.Stored
		}
	}
	d.own = own
}

func (d *patchDecider) holderOf(path fieldPath) string {
	for _, id := range slices.Sorted(maps.Keys(d.others)) {
		if d.others[id].overlaps(path) {
			return id
		}
	}
	return ""
}

// takeOver moves a field here from earlier patches of this state, with what was there before them.
func (d *patchDecider) takeOver(path fieldPath) (refusal string) {
	for id := d.holderOf(path); id != ""; id = d.holderOf(path) {
		theirs := d.others[id]
		_, wasOurs := d.Ledger.find(path)
		keeps := slices.ContainsFunc(theirs.Entries, func(e entry) bool { return e.Path.overlaps(path) && d.Peers.Keeps(id, d.fieldRef(e.Path)) })
		if keeps || (theirs.Origin != d.Holder.Origin || wasOurs) && !d.Peers.Offers(id, d.fieldRef(path)) {
			return fmt.Sprintf("has %s patched by another resource (%s); remove it from one of them, or if that one is gone, remove the annotation %s",
				path, mark{ID: id, Origin: theirs.Origin}, ledgerPrefix+id)
		}
		// Nobody will come for the rest of what a create that died has left.
		takesAll := theirs.Unfinished && d.Holder.Unfinished && !d.Peers.IsApplying(id)
		var rest []entry
		for _, e := range theirs.Entries {
			if takesAll || e.Path.overlaps(path) {
				d.own.Entries = append(d.own.Entries, e)
			} else {
				rest = append(rest, e)
			}
		}
		theirs.Entries = rest
		d.others[id] = theirs
	}
	return ""
}

func (d *patchDecider) restoreDropped(wanted []setting) {
	var restored []entry
	for _, e := range d.own.Entries {
		if slices.ContainsFunc(wanted, func(s setting) bool { return len(s.path) == len(e.Path) && s.path.startsWith(e.Path) }) {
			continue
		}
		switch {
		case d.Policy == PolicyAbandon:
		case d.Peers.Offers(d.Holder.ID, d.fieldRef(e.Path)):
			d.ledger.Entries = append(d.ledger.Entries, e)
			d.leave(e, "another resource of this configuration patches it now")
		case e.Before != "" && digestOfValue(e.before()) == digestOfValue(e.Path.valueIn(d.live)):
			restored = append(restored, e)
		case !e.isIntact(d.live):
			d.leave(e, "somebody has changed it")
		case e.Before == "":
			d.leave(e, "what it was before is lost with the state that had it")
		case d.Policy == PolicyProtect:
			d.ledger.Entries, d.changed = append(d.ledger.Entries, e), append(d.changed, e.Path.String())
			d.protects = true
		default:
			e.Path.setIn(d.next, e.before())
			restored, d.changed = append(restored, e), append(d.changed, e.Path.String())
		}
	}
	for _, e := range restored {
		d.removeMadeParents(e, restored)
	}
}

func (d *patchDecider) leave(e entry, reason string) {
	d.warnings = append(d.warnings, fmt.Sprintf("%s of %s is not restored, since %s", e.Path, d.Ref, reason))
}

// removeMadeParents removes the maps and items that the patch made for a field and that nobody needs any more, with the
// defaults that the server has put in them.
func (d *patchDecider) removeMadeParents(e entry, restored []entry) {
	for depth := len(e.Path) - 1; depth > e.Parents; depth-- {
		parent := e.Path[:depth]
		stays := func(other entry) bool {
			_, isRestored := Ledger{Entries: restored}.find(other.Path)
			return other.Path.startsWith(parent) && !isRestored
		}
		if parent[0].Field == "metadata" || slices.ContainsFunc(d.own.Entries, stays) || d.isUsedByOthers(parent) {
			return
		}
		parent.setIn(d.next, nil)
	}
}

func (d *patchDecider) isUsedByOthers(parent fieldPath) bool {
	managers := kube.Items(d.live, "metadata", "managedFields")
	if d.holderOf(parent) != "" {
		return true
	}
	if len(managers) == 0 {
		// Without them, what somebody has added cannot be told from a default.
		content, _ := parent.valueIn(d.next).(kube.Fields)
		return len(content) > len(parent[len(parent)-1].Item)
	}
	return slices.ContainsFunc(managers, func(manager *kube.Object) bool {
		// Our other resources repeat what is patched, and so come to own it too.
		name := kube.Text(manager, "manager")
		isOurs := strings.HasPrefix(name, kube.FieldManager) || name == HelmFieldManager
		return !isOurs && parent.isManagedIn(manager) || isOurs && name != patchManager && d.ownsMoreThanPatched(manager, parent)
	})
}

// ownsMoreThanPatched tells whether a manager has a field right below parent that is left after the restoring.
func (d *patchDecider) ownsMoreThanPatched(manager *kube.Object, parent fieldPath) bool {
	content, _ := parent.valueIn(d.next).(kube.Fields)
	for name := range content {
		child := append(slices.Clip(parent), step{Field: name})
		if parent[len(parent)-1].Item[name] == nil && !d.own.overlaps(child) && child.isManagedIn(manager) {
			return true
		}
	}
	return false
}

func (d *patchDecider) set(s setting, restored *kube.Object) {
	e, known := d.own.find(s.path)
	if !known {
		before, _ := json.Marshal(s.path.valueIn(restored)) // It came from JSON.
		e = entry{Path: s.path, Before: string(before), Parents: d.parentsBefore(s.path, restored)}
	}
	wanted := digestOfValue(s.value)
	ignored, _ := d.Drift.ignored(d.Ref)
	watched := d.Drift.Watches(d.Ref) && len(outside(ignored, []string{d.pointerTo(s.path)})) > 0
	switch unchanged := known && e.Wanted == wanted; {
	case unchanged && e.isIntact(d.live):
	case unchanged && !d.Holder.Unfinished && !watched:
	case unchanged && !d.Holder.Unfinished && !d.Drift.Corrects():
		d.drifted = append(d.drifted, s.path.String())
	default:
		if e.Wanted, e.Stored = wanted, wanted; !e.isIntact(restored) {
			d.changed = append(d.changed, s.path.String())
		}
		s.path.setIn(d.next, runtime.DeepCopyJSONValue(s.value))
	}
	d.ledger.Entries = append(d.ledger.Entries, e)
}

// parentsBefore does not count the maps and items that this patch has made for other fields.
func (d *patchDecider) parentsBefore(path fieldPath, object *kube.Object) int {
	parents := path.parentsIn(object)
	for _, e := range d.own.Entries {
		if e.Parents < min(parents, len(e.Path)-1) && path.startsWith(e.Path[:e.Parents+1]) {
			parents = e.Parents
		}
	}
	return parents
}

// pointerTo returns a path as `drift.ignore` has it, whose indexes are those of the patch.
func (d *patchDecider) pointerTo(path fieldPath) (pointer string) {
	for i, s := range path {
		if pointer += "/" + escapePointer.Replace(s.Field); s.Item != nil {
			parent, _ := path[:i].valueIn(d.Want).(kube.Fields)
			items, _ := parent[s.Field].([]any)
			pointer += fmt.Sprint("/", indexOfKey(s.Field, s.key(), items))
		}
	}
	return pointer
}

// annotate puts the ledgers that have changed on the next object.
func (d *patchDecider) annotate() {
	before := ledgersOn(d.live)
	d.others[d.Holder.ID] = d.ledger
	for id, ledger := range d.others {
		switch {
		case len(ledger.Entries) == 0:
			unstructured.RemoveNestedField(d.next.Object, "metadata", "annotations", ledgerPrefix+id)
		case id == d.Holder.ID || len(ledger.Entries) != len(before[id].Entries):
			kube.Annotate(d.next, map[string]string{ledgerPrefix + id: ledger.annotation(d.live)})
		}
	}
}
