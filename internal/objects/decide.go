package objects

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Decide gives the changes that turn what was observed into what is intended. It does no I/O.
func Decide(in Intent, snapshot Snapshot) ChangeSet { return newDecider(in, snapshot).decideAll() }

type decider struct {
	Intent
	snapshot  Snapshot
	inventory refSet
	// before has the digests of Intent.Before.
	before map[kube.Ref]string
	// creates has the unfinished creates that the snapshot shows, by each id that their objects may carry.
	creates map[string]unfinishedCreate
	// predecessors are the holders of our origin from which a create takes objects. inherited are those of them that
	// never finished, and whose other objects are therefore ours too.
	predecessors, inherited map[string]bool
	// staying names the objects that no deletion of a Namespace or CRD may take along.
	staying []kube.Ref
}

func newDecider(in Intent, snapshot Snapshot) *decider {
	d := &decider{
		Intent: in, snapshot: snapshot, inventory: setOf(in.Inventory.Refs), before: map[kube.Ref]string{},
		creates: map[string]unfinishedCreate{}, predecessors: map[string]bool{}, inherited: map[string]bool{},
	}
	d.Peers = cmp.Or[Peers](d.Peers, noPeers{})
	for _, ref := range in.Inventory.Refs {
		if len(in.Digests) > 0 && in.Digests[digestKey(ref)] != "" {
			d.before[ref.Identity()] = in.Digests[digestKey(ref)]
		}
	}
	for _, object := range in.Before {
		d.before[kube.RefOf(object).Identity()] = in.Holder.digestOf(object)
	}
	for _, ref := range snapshot.Refs {
		if live := snapshot.live(ref); live != nil {
			d.noteCreates(live)
		}
	}
	if in.Holder.Unfinished {
		d.findPredecessors()
	}
	return d
}

func (d *decider) noteCreates(live *kube.Object) {
	for id, create := range byHolder[unfinishedCreate](live, unfinishedPrefix) {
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
			for _, m := range marksOn(live) {
				d.predecessors[m.ID] = m.Origin == d.Holder.Origin && !d.Peers.IsApplying(m.ID)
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

func (d *decider) inheritedIDs() []string { return slices.Sorted(maps.Keys(d.inherited)) }

func (d *decider) decideAll() (changes ChangeSet) {
	for _, object := range d.Want {
		changes = append(changes, d.decideWanted(object))
	}
	d.staying = slices.Concat(kube.RefsOf(d.Want), d.Stay)
	dropped := kube.Without(d.snapshot.Refs, d.staying)
	// Namespaces and CRDs come second, when it is known what stays in them.
	for _, foundations := range []bool{false, true} {
		for _, ref := range dropped {
			if isFoundation(ref) != foundations {
				continue
			}
			if change, concernsUs := d.decideDropped(ref); concernsUs {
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
	if dropped.Action != Delete && (!d.Holder.isRelease() || !IsKept(d.snapshot.live(dropped.Ref))) {
		d.staying = append(d.staying, dropped.Ref)
	}
}

// markOn returns the holder's own mark on an object.
func (h Holder) markOn(live *kube.Object) (own mark, held bool) {
	for _, m := range marksOn(live) {
		if h.Is(m.ID) {
			return m, true
		}
	}
	return mark{}, false
}

// holds tells whether the object carries the holder's mark. Our own marks override Helm's.
func (h Holder) holds(live *kube.Object) bool {
	if h.isRelease() {
		return releaseOf(live) == h.Release && h.rival(live) == ""
	}
	_, held := h.markOn(live)
	return held
}

// rival names whoever holds an object instead of this holder, or is "". Those who share a Namespace are no rivals.
func (h Holder) rival(live *kube.Object) string {
	marks, release := marksOn(live), releaseOf(live)
	_, held := h.markOn(live)
	switch shared := kube.RefOf(live).IsNamespace(); {
	case held, shared && h.isRelease() && release == h.Release:
		return ""
	case shared && !h.isRelease() && (len(marks) > 0 || release != ReleaseName{}):
		return ""
	case len(marks) > 0:
		return fmt.Sprintf("another resource (%s)", marks[0])
	}
	return managerOf(live, h.Release)
}

func (in Intent) knowsBefore() bool { return in.Before != nil || in.Digests != nil }

// wasApplied tells whether the last successful apply wanted the object and wrote it.
func (d *decider) wasApplied(ref kube.Ref) bool {
	_, wasWanted := d.before[ref.Identity()]
	return d.inventory.has(ref) && (wasWanted || !d.knowsBefore()) && !d.Holder.Unfinished && !d.Inventory.Imported
}

func (c Change) is(action Action, reason string, args ...any) Change {
	c.Action, c.Reason = action, fmt.Sprintf(reason, args...)
	return c
}

func (c Change) warning() Change {
	c.Warn = true
	return c
}
