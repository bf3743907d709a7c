package patch

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ledger"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// decision is a Change to the fields of one object.
type decision struct {
	objects.Change
	// next is the object as it should be, and ledger the patch's own on it.
	next   *kube.Object
	ledger ledger.Ledger
	// changed has the paths to write, and drifted those that are let be.
	changed, drifted []string
	// dropped are the entries that are undone.
	dropped []ledger.Entry
	// withheld must be in the backup before the write. spent are the keys that can leave it afterwards.
	withheld ledger.Withheld
	spent    []string
	// notes are for the plan alone.
	warnings, notes []string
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
	wanted []setting
}

// decide works out what the patch makes of an object. It does no I/O.
func (p Patch) decide(live *kube.Object) decision {
	d := &decider{Patch: p, live: live, others: ledger.On(live)}
	d.Peers = cmp.Or(d.Peers, objects.NoPeers)
	d.Ref = kube.RefOf(live)
	d.next = live.DeepCopy()
	d.withheld = ledger.Withheld{}
	d.ledger = ledger.Ledger{Origin: p.Holder.Origin, UID: string(live.GetUID()), Unfinished: p.Holder.Unfinished}
	d.findOwn()
	if refusal := d.takeOverAll(); refusal != "" {
		return decision{Change: d.Is(objects.Foreign, "%s", refusal)}
	}
	d.restoreDropped()
	// What was there before a field is what has just been restored.
	owners := d.next.DeepCopy()
	for _, s := range d.wanted {
		if refusal := d.set(s, owners); refusal != "" {
			return decision{Change: d.Is(objects.Foreign, "%s", refusal)}
		}
	}
	// What one entry has restored, another may have set again.
	if reflect.DeepEqual(d.next, live) && !d.protects {
		d.changed = nil
	}
	if len(d.changed) > 0 {
		d.salt()
	}
	d.annotate()
	switch {
	case len(d.changed) > 0:
		d.Change = d.Is(objects.Update, "%s", drift.Describe(d.changed))
	case !maps.Equal(d.next.GetAnnotations(), live.GetAnnotations()):
		d.Change = d.Is(objects.UpdateMark, "lacks the record of what was patched")
	default:
		d.Change = d.Is(objects.Keep, "is as wanted")
	}
	return d.decision
}

// findOwn completes the ledgers on the object from the backup and the copy in state. A field that another patch has now
// is not ours.
func (d *decider) findOwn() {
	if d.Ledger.UID != d.ledger.UID {
		d.Ledger = ledger.Ledger{}
	}
	for _, one := range d.others {
		for i, e := range one.Entries {
			copied, _ := d.Ledger.Find(e.Path)
			one.Entries[i].Before = cmp.Or(e.Before, d.backedUp[e.BackupKey()], copied.Before)
			if copied.Wanted == e.Wanted && copied.IsIntact(d.live) {
				one.Entries[i].Stored = copied.Stored
			}
		}
	}
	own, isOnObject := d.others[d.Holder.ID]
	delete(d.others, d.Holder.ID)
	if !isOnObject {
		own.Entries = slices.DeleteFunc(slices.Clone(d.Ledger.Entries), func(e ledger.Entry) bool { return d.holderOf(e.Path) != "" })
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

func (d *decider) takeOverAll() (refusal string) {
	// An item keeps the identity that any ledger has for it, so that a field is not held under two names.
	known := ledger.Ledger{Entries: slices.Clone(d.own.Entries)}
	for _, id := range slices.Sorted(maps.Keys(d.others)) {
		known.Entries = append(known.Entries, d.others[id].Entries...)
	}
	d.wanted = d.settingsOf(d.live, known)
	for _, id := range slices.Sorted(maps.Keys(d.others)) {
		if d.Holder.Unfinished && d.isGivenUp(id) {
			d.take(id, func(ledger.Entry) bool { return true })
		}
	}
	for _, s := range d.wanted {
		if refusal := d.takeOver(s); refusal != "" {
			return refusal
		}
	}
	return ""
}

// isGivenUp tells whether a ledger is that of a create of this state which died, and which nobody will come for.
func (d *decider) isGivenUp(id string) bool {
	theirs := d.others[id]
	return theirs.Unfinished && d.Holder.SharesOrigin(theirs.Origin) && !d.Peers.IsApplying(id)
}

// takeOver moves a field here from earlier patches of this state, with what was there before them.
func (d *decider) takeOver(s setting) (refusal string) {
	overlaps := func(e ledger.Entry) bool { return !e.Ensures && e.Path.Overlaps(s.path) }
	for !s.ensures && d.holderOf(s.path) != "" {
		id := d.holderOf(s.path)
		theirs := d.others[id]
		_, wasOurs := d.Ledger.Find(s.path)
		keeps := slices.ContainsFunc(theirs.Entries, func(e ledger.Entry) bool { return overlaps(e) && d.Peers.Keeps(id, d.fieldRef(e.Path)) })
		mayTake := objects.IsOfSameState(d.Holder, d.Peers, id, theirs.Origin) && !wasOurs
		if keeps || !mayTake {
			return fmt.Sprintf("has %s patched by another resource (%s); remove it from one of them, or if that one is gone, remove the annotation %s",
				s.path, ownership.Mark{ID: id, Origin: theirs.Origin}, ownership.LedgerPrefix+id)
		}
		takesAll := theirs.Unfinished && d.Holder.Unfinished && !d.Peers.IsApplying(id)
		d.take(id, func(e ledger.Entry) bool { return takesAll || overlaps(e) })
	}
	return ""
}

func (d *decider) take(id string, chosen func(ledger.Entry) bool) {
	theirs := d.others[id]
	var rest []ledger.Entry
	for _, e := range theirs.Entries {
		if chosen(e) {
			d.own.Entries = append(d.own.Entries, e)
		} else {
			rest = append(rest, e)
		}
	}
	theirs.Entries = rest
	d.others[id] = theirs
}

// annotate puts the ledgers that have changed on the next object.
func (d *decider) annotate() {
	before := ledger.On(d.live)
	d.others[d.Holder.ID] = d.ledger
	var needed []string
	for id, next := range d.others {
		text := next.Annotation(d.live, d.withheld)
		switch {
		case len(next.Entries) == 0:
			unstructured.RemoveNestedField(d.next.Object, "metadata", "annotations", ownership.LedgerPrefix+id)
		case id == d.Holder.ID || len(next.Entries) != len(before[id].Entries):
			kube.Annotate(d.next, map[string]string{ownership.LedgerPrefix + id: text})
		}
		for _, e := range next.Entries {
			if e.Before == "" || d.withheld[e.BackupKey()] != "" {
				needed = append(needed, e.BackupKey())
			}
		}
	}
	// Any other value may be one that another patch is about to withhold.
	for _, e := range slices.Concat(d.own.Entries, d.Ledger.Entries) {
		if d.backedUp[e.BackupKey()] != "" && !slices.Contains(needed, e.BackupKey()) {
			d.spent = append(d.spent, e.BackupKey())
		}
	}
}
