package patch

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ledger"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// set decides about one wanted field. owners is the object without what the patch has dropped.
func (d *decider) set(s setting, owners *kube.Object) (refusal string) {
	at := slices.IndexFunc(d.ledger.Entries, s.is)
	if at < 0 {
		d.setNew(s, owners)
		return ""
	}
	e := &d.ledger.Entries[at]
	isUnchanged := ledger.Covers(e.Wanted, s.value, d.live)
	mayDrift := isUnchanged && !d.Holder.Unfinished
	lost := e.LostItem(d.live)
	exists := s.path.ValueIn(d.live) != nil
	switch {
	case isUnchanged && e.IsIntact(d.live), s.ensures && exists:
	case mayDrift && !d.watches(s):
	case mayDrift && !d.Drift.Corrects():
		d.drifted = append(d.drifted, s.path.String())
	case lost != nil && lost.Last().Field != "env":
		// Unlike a variable, a part of a container is not the container.
		return fmt.Sprintf("no longer has %s, which this patch changes; correct yaml, or to add that item, replace this resource", lost)
	case !d.isAsWeLeftIt(*e):
		*e = d.newEntry(s, owners)
		d.write(s, e)
	default:
		d.write(s, e)
	}
	return ""
}

func (d *decider) setNew(s setting, owners *kube.Object) {
	if s.ensures && s.path.ValueIn(owners) != nil {
		return
	}
	e := d.newEntry(s, owners)
	d.write(s, &e)
	d.ledger.Entries = append(d.ledger.Entries, e)
}

func (d *decider) watches(s setting) bool {
	ignored, _ := d.Drift.Ignored(d.Ref)
	return d.Drift.Watches(d.Ref) && len(drift.Outside(ignored, []string{s.pointer})) > 0
}

// isAsWeLeftIt tells whether a field still has the patch's value. That may be in another form, if the server has
// rewritten it and the run died before noting that.
func (d *decider) isAsWeLeftIt(e ledger.Entry) bool {
	_, isList := e.Path.ValueIn(d.live).([]any)
	isPatches := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == ownership.PatchFieldManager }
	return e.IsIntact(d.live) || !isList && slices.ContainsFunc(ownership.Managers(d.live, e.Path.Contains), isPatches)
}

// newEntry starts the entry for a field, with its present value as the one that the owner wants.
func (d *decider) newEntry(s setting, owners *kube.Object) ledger.Entry {
	e := ledger.Entry{Path: s.path, Ensures: s.ensures, Parents: s.path.ParentsIn(owners)}
	// A removed item's place counts among those that the removals before it have left.
	if s.path.Last().IsItem() {
		e.Record(d.next)
	} else {
		e.Record(owners)
	}
	if first := e.FirstMade(); first.Last().IsItem() {
		list := first.ListIn(owners)
		e.HadList = list != nil && len(list) == 0
	}
	// The maps and items that this patch has made for other fields are not the owner's.
	for _, other := range d.own.Entries {
		made := other.FirstMade()
		isStillOurs := other.Parents < len(other.Path)-1 && made.ValueIn(owners) != nil
		if isStillOurs && other.Parents < e.Parents && s.path.StartsWith(made) {
			e.Parents = other.Parents
			e.HadList = other.HadList
		}
	}
	for _, manager := range ownership.Managers(d.live, s.path.Meets) {
		if manager.Manager != ownership.PatchFieldManager {
			e.Owner = manager.Manager
		}
	}
	return e
}

func (d *decider) write(s setting, e *ledger.Entry) {
	d.noteLostItems(s)
	e.Wanted = ledger.DigestOf(s.value, d.live)
	e.Stored = e.Wanted
	if !e.IsIntact(d.next) || !e.IsIntact(d.live) {
		d.changed = append(d.changed, s.path.String())
	}
	s.path.SetIn(d.next, s.value)
}

// noteLostItems names what a list loses by being replaced. The change set has the items' fields.
func (d *decider) noteLostItems(s setting) {
	wanted, isList := s.value.([]any)
	if !isList || s.ensures {
		return
	}
	items, _ := s.path.ValueIn(d.live).([]any)
	for i, item := range items {
		isKept := slices.ContainsFunc(wanted, func(ours any) bool { return len(drift.Unmet("", ours, item)) == 0 })
		if !isKept {
			d.notes = append(d.notes, fmt.Sprintf("%s is replaced, and loses its item %d; merge_lists = true would keep that", s.path, i))
		}
	}
}

// salt renews the digests of format 1 while the object is written anyway.
func (d *decider) salt() {
	for i, e := range d.ledger.Entries {
		if e.IsIntact(d.live) {
			d.ledger.Entries[i].Stored = ledger.DigestOf(e.Path.ValueIn(d.live), d.live)
		}
		for _, s := range d.wanted {
			if s.is(e) && ledger.Covers(e.Wanted, s.value, d.live) {
				d.ledger.Entries[i].Wanted = ledger.DigestOf(s.value, d.live)
			}
		}
	}
}
