package objects

import (
	"cmp"
	"maps"
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// Decide gives the changes that turn what was observed into what is intended. It does no I/O.
func Decide(in Intent, snapshot Snapshot) ChangeSet { return newDecider(in, snapshot).decideAll() }

type decider struct {
	Intent
	snapshot  Snapshot
	inventory refSet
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

func newDecider(in Intent, snapshot Snapshot) *decider {
	d := &decider{
		Intent: in, snapshot: snapshot, inventory: setOf(in.Inventory.Refs), before: map[kube.Ref]string{}, earlier: byIdentity(in.Before),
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
		if live := snapshot.live(ref); live != nil {
			d.noteCreates(live)
			d.noteOrigin(live)
		}
	}
	if in.Holder.Unfinished {
		d.findPredecessors()
	}
	return d
}

func (d *decider) noteCreates(live *kube.Object) {
	for id, create := range ownership.UnfinishedCreatesOn(live) {
		create.Continues = append(create.Continues, id)
		for _, continued := range create.Continues {
			if len(create.Continues) > len(d.creates[continued].Continues) {
				d.creates[continued] = create
			}
		}
	}
}

func (d *decider) findPredecessors() {
	for _, ref := range slices.Concat(kube.RefsOf(d.Want), d.Inventory.Refs) {
		// Sharing a Namespace makes nobody a predecessor.
		if live := d.snapshot.live(ref); live != nil && !ref.IsNamespace() {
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
func (d *decider) isOfSameState(m ownership.Mark) bool {
	return IsOfSameState(d.Holder, d.Peers, m.ID, m.Origin) || d.earlierOrigins[m.Origin]
}

func (d *decider) noteOrigin(live *kube.Object) {
	own, held := d.Holder.MarkOn(live)
	if held && own.Origin != "" && d.Holder.IsNamedByFolder() {
		d.earlierOrigins[own.Origin] = true
	}
}

func (d *decider) inheritedIDs() []string { return slices.Sorted(maps.Keys(d.inherited)) }

func (d *decider) decideAll() (changes ChangeSet) {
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

// noteIfStaying keeps an object that is not deleted from going with its Namespace or CRD. Helm's keep asks only not to
// be deleted itself.
func (d *decider) noteIfStaying(dropped Change) {
	if dropped.Action != Delete && (!d.Holder.IsRelease() || !ownership.IsKept(d.snapshot.live(dropped.Ref))) {
		d.staying = append(d.staying, dropped.Ref)
	}
}

func (in Intent) knowsBefore() bool { return in.Before != nil || in.Digests != nil }

// wasApplied tells whether the last successful apply wanted the object and wrote it.
func (d *decider) wasApplied(ref kube.Ref) bool {
	_, wasWanted := d.before[ref.Identity()]
	hasSucceeded := !d.Holder.Unfinished && !d.Inventory.Imported
	return hasSucceeded && d.inventory.has(ref) && (wasWanted || !d.knowsBefore())
}
