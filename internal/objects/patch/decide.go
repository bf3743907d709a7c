package patch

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
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/hold"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ledger"
)

// decision is a Change to the fields of one object.
type decision struct {
	objects.Change
	// next is the object as it should be, and ledger the patch's own on it.
	next   *kube.Object
	ledger ledger.Ledger
	// changed has the paths to write, and drifted those that are let be.
	changed, drifted []string
	warnings         []string
	// protects means that a field would be restored, which the policy forbids.
	protects bool
}

type decider struct {
	Patch
	decision
	live *kube.Object
	own  ledger.Ledger
	// others has the ledgers of other patches, less what this one takes from them.
	others map[string]ledger.Ledger
}

// decide works out what the patch makes of an object. It does no I/O.
func (p Patch) decide(live *kube.Object) decision {
	d := &decider{Patch: p, live: live, others: ledger.On(live)}
	d.Peers = cmp.Or(d.Peers, objects.NoPeers)
	d.Ref, d.next = kube.RefOf(live), live.DeepCopy()
	d.ledger = ledger.Ledger{Origin: p.Holder.Origin, UID: string(live.GetUID()), Unfinished: p.Holder.Unfinished}
	d.findOwn()
	wanted := p.settings()
	for _, s := range wanted {
		if refusal := d.takeOver(s.Path); refusal != "" {
			return decision{Change: d.Is(objects.Foreign, "%s", refusal)}
		}
	}
	d.restoreDropped(wanted)
	// What was there before a field is what has just been restored.
	restored := d.next.DeepCopy()
	for _, s := range wanted {
		d.set(s, restored)
	}
	if len(d.changed) > 0 {
		d.salt(wanted)
	}
	d.annotate()
	switch {
	case len(d.changed) > 0:
		d.Change = d.Is(objects.Update, "%s", drift.Describe(d.changed))
	case !maps.Equal(d.next.GetAnnotations(), live.GetAnnotations()):
		d.Change = d.Is(objects.Remark, "lacks the record of what was patched")
	default:
		d.Change = d.Is(objects.Keep, "is as wanted")
	}
	return d.decision
}

// findOwn completes the ledger on the object from the copy in state. A field that another patch has now is not ours.
func (d *decider) findOwn() {
	own, isOnObject := d.others[d.Holder.ID]
	delete(d.others, d.Holder.ID)
	if d.Ledger.UID != d.ledger.UID {
		d.own = own
		return
	}
	if !isOnObject {
		own.Entries = slices.DeleteFunc(slices.Clone(d.Ledger.Entries), func(e ledger.Entry) bool { return d.holderOf(e.Path) != "" })
	}
	for i, e := range own.Entries {
		copied, _ := d.Ledger.Find(e.Path)
		own.Entries[i].Before = cmp.Or(e.Before, copied.Before)
		if copied.Wanted == e.Wanted && copied.IsIntact(d.live) {
			own.Entries[i].Stored = copied.Stored
		}
	}
	d.own = own
}

func (d *decider) holderOf(path ledger.Path) string {
	for _, id := range slices.Sorted(maps.Keys(d.others)) {
		if d.others[id].Overlaps(path) {
			return id
		}
	}
	return ""
}

// takeOver moves a field here from earlier patches of this state, with what was there before them.
func (d *decider) takeOver(path ledger.Path) (refusal string) {
	for id := d.holderOf(path); id != ""; id = d.holderOf(path) {
		theirs := d.others[id]
		_, wasOurs := d.Ledger.Find(path)
		keeps := slices.ContainsFunc(theirs.Entries, func(e ledger.Entry) bool { return e.Path.Overlaps(path) && d.Peers.Keeps(id, d.fieldRef(e.Path)) })
		if keeps || (theirs.Origin != d.Holder.Origin || wasOurs) && !d.Peers.Offers(id, d.fieldRef(path)) {
			return fmt.Sprintf("has %s patched by another resource (%s); remove it from one of them, or if that one is gone, remove the annotation %s",
				path, hold.Mark{ID: id, Origin: theirs.Origin}, hold.LedgerPrefix+id)
		}
		// Nobody will come for the rest of what a create that died has left.
		takesAll := theirs.Unfinished && d.Holder.Unfinished && !d.Peers.IsApplying(id)
		var rest []ledger.Entry
		for _, e := range theirs.Entries {
			if takesAll || e.Path.Overlaps(path) {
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

func (d *decider) restoreDropped(wanted []ledger.Setting) {
	var restored []ledger.Entry
	for _, e := range d.own.Entries {
		if slices.ContainsFunc(wanted, func(s ledger.Setting) bool { return len(s.Path) == len(e.Path) && s.Path.StartsWith(e.Path) }) {
			continue
		}
		switch {
		case d.Policy == objects.PolicyAbandon:
		case d.Peers.Offers(d.Holder.ID, d.fieldRef(e.Path)):
			d.ledger.Entries = append(d.ledger.Entries, e)
			d.leave(e, "another resource of this configuration patches it now")
		case e.IsRestored(d.live):
			restored = append(restored, e)
		case !e.IsIntact(d.live):
			d.leave(e, "somebody has changed it")
		case e.Before == "":
			d.leave(e, "what it was before is lost with the state that had it")
		case d.Policy == objects.PolicyProtect:
			d.ledger.Entries, d.changed = append(d.ledger.Entries, e), append(d.changed, e.Path.String())
			d.protects = true
		default:
			e.Path.SetIn(d.next, e.ValueBefore())
			restored, d.changed = append(restored, e), append(d.changed, e.Path.String())
		}
	}
	for _, e := range restored {
		d.removeMadeParents(e, restored)
	}
}

func (d *decider) leave(e ledger.Entry, reason string) {
	d.warnings = append(d.warnings, fmt.Sprintf("%s of %s is not restored, since %s", e.Path, d.Ref, reason))
}

// removeMadeParents removes the maps and items that the patch made for a field and that nobody needs any more, with the
// defaults that the server has put in them.
func (d *decider) removeMadeParents(e ledger.Entry, restored []ledger.Entry) {
	for depth := len(e.Path) - 1; depth > e.Parents; depth-- {
		parent := e.Path[:depth]
		stays := func(other ledger.Entry) bool {
			_, isRestored := ledger.Ledger{Entries: restored}.Find(other.Path)
			return other.Path.StartsWith(parent) && !isRestored
		}
		if parent[0].Field == "metadata" || slices.ContainsFunc(d.own.Entries, stays) || d.isUsedByOthers(parent) {
			return
		}
		parent.SetIn(d.next, nil)
	}
}

func (d *decider) isUsedByOthers(parent ledger.Path) bool {
	managers := kube.Items(d.live, "metadata", "managedFields")
	if d.holderOf(parent) != "" {
		return true
	}
	if len(managers) == 0 {
		// Without them, what somebody has added cannot be told from a default.
		content, _ := parent.ValueIn(d.next).(kube.Fields)
		return len(content) > len(parent[len(parent)-1].Item)
	}
	return slices.ContainsFunc(managers, func(manager *kube.Object) bool {
		// Our other resources repeat what is patched, and so come to own it too.
		name := kube.Text(manager, "manager")
		isOurs := strings.HasPrefix(name, kube.FieldManager) || name == hold.HelmFieldManager
		return !isOurs && parent.IsManagedIn(manager) || isOurs && name != hold.PatchFieldManager && d.ownsMoreThanPatched(manager, parent)
	})
}

// ownsMoreThanPatched tells whether a manager has a field right below parent that is left after the restoring.
func (d *decider) ownsMoreThanPatched(manager *kube.Object, parent ledger.Path) bool {
	content, _ := parent.ValueIn(d.next).(kube.Fields)
	for name := range content {
		child := append(slices.Clip(parent), ledger.Step{Field: name})
		if parent[len(parent)-1].Item[name] == nil && !d.own.Overlaps(child) && child.IsManagedIn(manager) {
			return true
		}
	}
	return false
}

func (d *decider) set(s ledger.Setting, restored *kube.Object) {
	e, known := d.own.Find(s.Path)
	if !known {
		before, _ := json.Marshal(s.Path.ValueIn(restored)) // It came from JSON.
		e = ledger.Entry{Path: s.Path, Before: string(before), Parents: d.parentsBefore(s.Path, restored)}
	}
	ignored, _ := d.Drift.Ignored(d.Ref)
	watched := d.Drift.Watches(d.Ref) && len(drift.Outside(ignored, []string{d.pointerTo(s.Path)})) > 0
	switch unchanged := known && ledger.Covers(e.Wanted, s.Value, d.live); {
	case unchanged && e.IsIntact(d.live):
	case unchanged && !d.Holder.Unfinished && !watched:
	case unchanged && !d.Holder.Unfinished && !d.Drift.Corrects():
		d.drifted = append(d.drifted, s.Path.String())
	default:
		e.Wanted = ledger.DigestOf(s.Value, d.live)
		e.Stored = e.Wanted
		if !e.IsIntact(restored) {
			d.changed = append(d.changed, s.Path.String())
		}
		s.Path.SetIn(d.next, runtime.DeepCopyJSONValue(s.Value))
	}
	d.ledger.Entries = append(d.ledger.Entries, e)
}

// parentsBefore does not count the maps and items that this patch has made for other fields.
func (d *decider) parentsBefore(path ledger.Path, object *kube.Object) int {
	parents := path.ParentsIn(object)
	for _, e := range d.own.Entries {
		if e.Parents < min(parents, len(e.Path)-1) && path.StartsWith(e.Path[:e.Parents+1]) {
			parents = e.Parents
		}
	}
	return parents
}

// pointerTo returns a path as `drift.ignore` has it, whose indexes are those of the patch.
func (d *decider) pointerTo(path ledger.Path) (pointer string) {
	for i, s := range path {
		pointer = drift.Pointer(pointer, s.Field)
		if s.Item != nil {
			parent, _ := path[:i].ValueIn(d.Want).(kube.Fields)
			items, _ := parent[s.Field].([]any)
			pointer += fmt.Sprint("/", drift.IndexOfKey(s.Field, s.Key(), items))
		}
	}
	return pointer
}

// salt renews the digests of format 1 while the object is written anyway.
func (d *decider) salt(wanted []ledger.Setting) {
	for i, e := range d.ledger.Entries {
		if e.IsIntact(d.live) {
			d.ledger.Entries[i].Stored = ledger.DigestOf(e.Path.ValueIn(d.live), d.live)
		}
		for _, s := range wanted {
			if s.Path.StartsWith(e.Path) && ledger.Covers(e.Wanted, s.Value, d.live) {
				d.ledger.Entries[i].Wanted = ledger.DigestOf(s.Value, d.live)
			}
		}
	}
}

// annotate puts the ledgers that have changed on the next object.
func (d *decider) annotate() {
	before := ledger.On(d.live)
	d.others[d.Holder.ID] = d.ledger
	for id, next := range d.others {
		switch {
		case len(next.Entries) == 0:
			unstructured.RemoveNestedField(d.next.Object, "metadata", "annotations", hold.LedgerPrefix+id)
		case id == d.Holder.ID || len(next.Entries) != len(before[id].Entries):
			kube.Annotate(d.next, map[string]string{hold.LedgerPrefix + id: next.Annotation(d.live)})
		}
	}
}
