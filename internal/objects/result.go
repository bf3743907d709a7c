package objects

import (
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// Result is the outcome of Apply or Check. That of Apply is valid after an error too.
type Result struct {
	// Inventory is what state must have now.
	Inventory Inventory
	Changes   ChangeSet
	// Present names the wanted objects that exist.
	Present []kube.Ref
	// Written has the resourceVersion that each write gave.
	Written map[kube.Ref]string
	// latest has the objects as they were last read or written, by their Identity.
	latest map[kube.Ref]*kube.Object
	// first is the first object that was written, or nil.
	first *kube.Ref
}

// Live returns an object as it was last read or written, or nil.
func (r Result) Live(ref kube.Ref) *kube.Object { return r.latest[ref.Identity()] }

// FindsHeld tells whether any of the objects carries the holder's mark.
func (r Result) FindsHeld(holder ownership.Holder) bool {
	for _, live := range r.latest {
		if live != nil && holder.Holds(live) {
			return true
		}
	}
	return false
}

func (e *execution) result(succeeded bool) Result {
	result := Result{Changes: e.changes, first: e.first, latest: e.latest, Written: map[kube.Ref]string{}}
	for _, change := range e.changes {
		live := e.latest[change.Ref.Identity()]
		if live != nil && change.Writes() {
			result.Written[change.Ref] = live.GetResourceVersion()
		}
		if live != nil && change.IsWanted() && change.Action != Defer {
			result.Present = append(result.Present, change.Ref)
		}
	}
	if succeeded {
		result.Inventory = e.inventoryAfterSuccess()
	} else {
		result.Inventory = e.inventoryAfterFailure()
	}
	return result
}

// inventoryAfterSuccess returns the wanted objects, and those of ours whose write or deletion is put off.
func (e *execution) inventoryAfterSuccess() Inventory {
	var refs []kube.Ref
	for _, change := range e.changes {
		stays := change.IsWanted()
		if change.Action == Defer {
			exists := e.latest[change.Ref.Identity()] != nil
			wasOurs := e.inventory.Has(change.Ref) || !change.IsWanted()
			stays = e.holdsNow(change.Ref) || exists && wasOurs
		}
		if stays {
			refs = append(refs, change.Ref)
		}
	}
	return Inventory{Refs: kube.Union(refs), UIDs: e.uids()}
}

// inventoryAfterFailure returns every object that may carry our mark.
func (e *execution) inventoryAfterFailure() Inventory {
	var marked []kube.Ref
	for _, change := range e.changes {
		if e.holdsNow(change.Ref) || change.Action == Delete || change.Action == Disown {
			marked = append(marked, change.Ref)
		}
	}
	// An object that turned out to be somebody else's was not written.
	attempted := kube.Without(e.attempted, e.changes.With(Foreign).Refs())
	uids := append(e.uids(), e.Inventory.UIDs...)
	slices.Sort(uids)
	return Inventory{Refs: kube.Union(e.Inventory.Refs, marked, attempted), UIDs: slices.Compact(uids), Imported: e.Inventory.Imported}
}

func (e *execution) holdsNow(ref kube.Ref) bool {
	live := e.latest[ref.Identity()]
	return live != nil && e.Holder.Holds(live)
}

// uids returns the UIDs of our objects, also of those that have lost their mark and are left as they are.
func (e *execution) uids() []string {
	uids := []string{}
	for _, change := range e.changes {
		live := e.latest[change.Ref.Identity()]
		isLetBe := live != nil && change.Action == Keep && e.Inventory.hasUID(live)
		if isLetBe || e.holdsNow(change.Ref) {
			uids = append(uids, string(live.GetUID()))
		}
	}
	return uids
}
