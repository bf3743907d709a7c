package objects

import (
	"cmp"
	"maps"
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// Decide gives the changes that turn what was observed into what is intended. It does no I/O.
func Decide(in Intent, snapshot Snapshot) ChangeSet { return NewDecider(in, snapshot).DecideAll() }

// Decider has the rules for one intent and one snapshot. A preview and an apply ask the same one.
type Decider struct {
	Intent
	snapshot  Snapshot
	inventory kube.RefSet
	// before has the digests of Intent.Before.
	before map[kube.Ref]string
	// earlier has Intent.Before by Identity.
	earlier map[kube.Ref]*kube.Object
	// creates has the unfinished creates that the snapshot shows, by each id that their objects may carry.
	creates map[string]ownership.UnfinishedCreate
	// predecessors are the holders of our origin from which a create takes objects. inherited are those of them that
	// never finished, and whose other objects are therefore ours too.
	predecessors, inherited map[string]bool
	// earlierOrigins are those in the holder's own marks.
	earlierOrigins map[string]bool
	// staying names the objects that no deletion of a Namespace or CRD may take along.
	staying []kube.Ref
}

// NewDecider returns the decider for an intent that Placed has returned.
func NewDecider(in Intent, snapshot Snapshot) *Decider {
	d := &Decider{
		Intent: in, snapshot: snapshot, inventory: kube.SetOf(in.Inventory.Refs), before: map[kube.Ref]string{}, earlier: byIdentity(in.Before),
		creates: map[string]ownership.UnfinishedCreate{}, predecessors: map[string]bool{}, inherited: map[string]bool{}, earlierOrigins: map[string]bool{},
	}
	d.Peers = cmp.Or(d.Peers, NoPeers)
	for _, ref := range in.Inventory.Refs {
		if len(in.Digests) > 0 && in.Digests[digestKey(ref)] != "" {
			d.before[ref.Identity()] = in.Digests[digestKey(ref)]
		}
	}
	for _, object := range in.Before {
		d.before[kube.RefOf(object).Identity()] = in.digestOf(object)
	}
	for _, ref := range snapshot.Refs {
		if live := snapshot.Live(ref); live != nil {
			d.noteCreates(live)
			d.noteOrigin(live)
		}
	}
	if in.Holder.Unfinished {
		d.findPredecessors()
	}
	return d
}

func (d *Decider) noteCreates(live *kube.Object) {
	for id, create := range ownership.UnfinishedCreatesOn(live) {
		create.Continues = append(create.Continues, id)
		for _, continued := range create.Continues {
			if len(create.Continues) > len(d.creates[continued].Continues) {
				d.creates[continued] = create
			}
		}
	}
}

func (d *Decider) findPredecessors() {
	for _, ref := range slices.Concat(kube.RefsOf(d.Want), d.Inventory.Refs) {
		// Sharing a Namespace makes nobody a predecessor.
		if live := d.snapshot.Live(ref); live != nil && !ref.IsNamespace() {
			for _, m := range ownership.MarksOn(live) {
				d.predecessors[m.ID] = d.isOfSameState(m) && !d.Peers.IsApplying(m.ID)
			}
		}
	}
	d.predecessors[d.Holder.ID] = true
	for id, isPredecessor := range d.predecessors {
		if isPredecessor {
			for _, continued := range d.creates[id].Continues {
				d.inherited[continued] = true
			}
		}
	}
	delete(d.inherited, d.Holder.ID)
}

// isOfSameState also trusts the names under which the holder's own objects were marked, as they are where a state that
// is named by its folder runs in changing folders.
func (d *Decider) isOfSameState(m ownership.Mark) bool {
	return IsOfSameState(d.Holder, d.Peers, m.ID, m.Origin) || d.earlierOrigins[m.Origin]
}

func (d *Decider) noteOrigin(live *kube.Object) {
	own, held := d.Holder.MarkOn(live)
	if held && own.Origin != "" && d.Holder.IsNamedByFolder() {
		d.earlierOrigins[own.Origin] = true
	}
}

func (d *Decider) inheritedIDs() []string { return slices.Sorted(maps.Keys(d.inherited)) }

// DecideAll returns a change for each object that is wanted, and then for each that is dropped.
func (d *Decider) DecideAll() (changes ChangeSet) {
	for _, object := range d.Want {
		changes = append(changes, d.decideWanted(object))
	}
	d.staying = slices.Concat(kube.RefsOf(d.Want), d.Stay)
	dropped := kube.Without(d.snapshot.Refs, d.staying)
	// Namespaces and CRDs come second, when it is known what stays in them.
	for _, containers := range []bool{false, true} {
		for _, ref := range dropped {
			if ref.IsNamespaceOrCRD() != containers {
				continue
			}
			change, concernsUs := d.decideDropped(ref)
			if concernsUs {
				changes = append(changes, change)
				d.noteIfStaying(change)
			}
		}
	}
	return changes
}

// noteIfStaying keeps an object that is not deleted from going with its Namespace or CRD.
func (d *Decider) noteIfStaying(dropped Change) {
	if dropped.Action == Delete {
		return
	}
	if d.HasInstaller() && d.Installer.MayGoWithContainer(d.snapshot.Live(dropped.Ref)) {
		return
	}
	d.staying = append(d.staying, dropped.Ref)
}

// Earlier returns an object as the last successful apply wanted it, or nil if that is not known.
func (d *Decider) Earlier(ref kube.Ref) *kube.Object { return d.earlier[ref.Identity()] }

// WroteLast tells whether the text that was last applied to an object is the one that state knows of.
func (d *Decider) WroteLast(live *kube.Object) bool {
	own, held := d.Holder.MarkOn(live)
	return held && own.Covers(d.before[kube.RefOf(live).Identity()])
}

// GoesWithPredecessor tells whether the destroy that precedes the create of a replacement deletes an object.
func (d *Decider) GoesWithPredecessor(live *kube.Object) bool {
	if d.HasInstaller() {
		return d.Holder.Holds(live) && d.Installer.ReasonToKeep(live) == ""
	}
	marks := ownership.MarksOn(live)
	return len(marks) == 1 && (d.isOfSameState(marks[0]) || marks[0].ID == d.Holder.Legacy)
}

func (in Intent) knowsBefore() bool { return in.Before != nil || in.Digests != nil }

// wasApplied tells whether the last successful apply wanted the object and wrote it.
func (d *Decider) wasApplied(ref kube.Ref) bool {
	_, wasWanted := d.before[ref.Identity()]
	hasSucceeded := !d.Holder.Unfinished && !d.Inventory.Imported
	mayHaveBeenWanted := wasWanted || !d.knowsBefore()
	return hasSucceeded && d.inventory.Has(ref) && mayHaveBeenWanted
}
