package objects

import (
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

func (d *decider) decideWanted(want *kube.Object) Change {
	ref := kube.RefOf(want)
	observed := d.snapshot.Objects[ref.Identity()]
	change := Change{Ref: ref, want: want, mark: mark{ID: d.Holder.ID, Origin: d.Holder.Origin, Digest: d.Holder.digestOf(want)}}
	live := observed.Live
	switch {
	case observed.Unserved:
		return change.is(Defer, "waits for its CRD")
	case live == nil:
		return d.decideMissing(change)
	case d.Holder.isRelease():
		change = d.decideForRelease(change, observed)
	case d.Holder.holds(live):
		change = d.decideHeld(change, observed)
	default:
		change = d.decideNotHeld(change, live)
	}
	if live.GetDeletionTimestamp() != nil && (change.Action == Update || change.Action == Foreign) {
		return Change{Ref: ref, want: want, mark: mark{ID: d.Holder.ID, Origin: d.Holder.Origin, Digest: change.mark.Digest}}.is(Create, "is being deleted")
	}
	if ref.IsNamespace() && change.Action == Update && !d.Holder.isRelease() {
		change.unmark = d.supersededHolds(live)
	}
	return change
}

func (d *decider) decideMissing(change Change) Change {
	unchanged := d.wasApplied(change.Ref) && d.before[change.Ref.Identity()] == change.mark.Digest
	switch {
	case unchanged && cleansItselfUp(change.want):
		return change.is(Keep, "has finished and was cleaned up")
	case unchanged:
		return d.drifted(change, Create, "is missing")
	case d.inventory.has(change.Ref) || !d.knowsBefore() && len(d.inventory) > 0:
		return change.is(Create, "is missing")
	case d.DeferUnserved:
		return change.is(Create, "can now be created")
	}
	return change.is(Create, "does not exist")
}

// drifted repairs drift, warns of it or lets it be, as the policy says.
func (d *decider) drifted(change Change, repair Action, reason string) Change {
	switch {
	case !d.Drift.Watches(change.Ref):
		return change.is(Keep, "is not watched for drift")
	case !d.Drift.Corrects():
		return change.is(Keep, "%s", reason).warning()
	}
	return change.is(repair, "%s", reason)
}

func (d *decider) decideHeld(change Change, observed Observed) Change {
	own, _ := d.Holder.markOn(observed.Live)
	written := own.Digest
	if own.isLegacy() {
		written = d.before[change.Ref.Identity()]
	}
	sameText := written == change.mark.Digest
	if own.isLegacy() && change.Ref.IsNamespace() {
		// It stays, since the Namespace's fields are tied to it.
		change.mark = own
	}
	switch {
	case d.Holder.Unfinished:
		change.mark.Adopted, change.mark.From = own.Adopted, own.From
		return change.is(Update, "is part of a create that is being continued")
	case !sameText && len(observed.Drift) == 0:
		return change.is(Update, "was last written with other content")
	case !sameText:
		return change.is(Update, "%s", describeDrift(observed.Drift))
	case len(observed.Drift) > 0:
		change = d.drifted(change, Update, describeDrift(observed.Drift))
	default:
		change = change.is(Keep, "is as wanted")
	}
	if change.Action == Keep && (own.ID != change.mark.ID || own.Origin != change.mark.Origin) {
		change.Action = Remark
	}
	return change
}

const toAdopt = "set take_ownership = true to adopt it, after which a destroy deletes it; to change only some of its fields, use capt_patch"

func (d *decider) decideNotHeld(change Change, live *kube.Object) Change {
	marks, rival := marksOn(live), d.Holder.rival(live)
	switch {
	case rival == "" && (len(marks) > 0 || releaseOf(live) != ReleaseName{}):
		// The Namespace may have been adopted by a create that this one continues.
		change.mark.Adopted = slices.ContainsFunc(marks, func(m mark) bool { return m.Adopted || m.isLegacy() })
		return change.is(Update, "is shared, and lacks this resource's hold")
	case len(marks) > 0:
		return d.decideHeldByAnother(change, marks[0])
	case rival == "" && d.wasApplied(change.Ref) && (d.Inventory.UIDs == nil || slices.Contains(d.Inventory.UIDs, string(live.GetUID()))):
		return d.drifted(change, Update, "has lost this resource's mark")
	case d.mayTake(change.Ref), rival == "" && d.Take != TakeNothing:
		change.mark.Adopted = true
		return change.is(Update, "exists, and is adopted")
	case rival != "":
		return d.refuse(change, "already exists and belongs to "+rival)
	}
	return change.is(Foreign, "already exists and was not made by this resource; %s", toAdopt)
}

func (d *decider) decideHeldByAnother(change Change, theirs mark) Change {
	ref := change.Ref
	sameOrigin := theirs.Origin == d.Holder.Origin
	create, unfinished := d.creates[theirs.ID]
	change.mark.Adopted = theirs.Adopted
	switch {
	case d.Peers.Keeps(theirs.ID, ref):
		return change.is(Foreign, "is also named by another resource of this configuration (%s); name it in only one", theirs)
	case theirs.ID == unclaimed:
		return change.is(Update, "was left by a create that failed")
	case sameOrigin && !d.wasApplied(ref), d.Peers.Offers(theirs.ID, ref):
		change.mark.From = theirs.ID
		return change.is(Update, "is taken over from %s, of this state", theirs)
	case sameOrigin && d.Holder.Is(theirs.From):
		return change.is(Update, "is taken back from %s, which did not reach this state", theirs)
	case theirs.ID == d.Holder.Legacy, d.mayTake(ref):
		change.mark.Adopted = true
		return change.is(Update, "is taken over from %s", theirs)
	case unfinished && !d.wasApplied(ref) && !d.snapshot.Time.Before(create.StaleAt):
		return change.is(Update, "was left by %s, whose create never finished", theirs)
	case unfinished && !d.wasApplied(ref):
		change.freeAt = create.StaleAt
	}
	return d.refuse(change, "already belongs to another resource ("+theirs.String()+")")
}

func (d *decider) mayTake(ref kube.Ref) bool {
	return d.Take == TakeAll || d.Take == TakeOnce && !d.wasApplied(ref) || d.Inventory.Imported && d.inventory.has(ref)
}

func (d *decider) refuse(change Change, reason string) Change {
	if d.wasApplied(change.Ref) {
		return change.is(Foreign, "%s, which took it over; remove it from this resource, or to take it back, switch take_ownership on (if it is on, off first)", reason)
	}
	return change.is(Foreign, "%s; remove it there, or %s", reason, toAdopt)
}

// supersededHolds returns the annotations of a Namespace's holders that will never come to drop them.
func (d *decider) supersededHolds(namespace *kube.Object) (keys []string) {
	ref := kube.RefOf(namespace)
	for _, m := range marksOn(namespace) {
		_, unfinished := d.creates[m.ID]
		givenUp := unfinished && m.Origin == d.Holder.Origin && !d.Peers.IsApplying(m.ID)
		byCreate := d.Holder.Unfinished && (givenUp || d.predecessors[m.ID] || m.ID == d.Holder.Legacy)
		if !d.Holder.Is(m.ID) && (byCreate || m.ID == unclaimed || d.Peers.Offers(m.ID, ref)) {
			keys = append(keys, m.keys(ref)...)
		}
	}
	return keys
}

// decideForRelease never refuses: Helm checks the objects that are new to a release, and losing one object does not
// take the release over.
func (d *decider) decideForRelease(change Change, observed Observed) Change {
	live := observed.Live
	switch rival := d.Holder.rival(live); {
	case !d.Holder.holds(live) && d.mayTake(change.Ref):
		change.mark.Adopted = true
		if !change.Ref.IsNamespace() {
			change.unmark = mark{}.keys(change.Ref)
		}
		return change.is(Update, "exists, and is adopted")
	case rival != "":
		return change.is(Leave, "is left as it is, since it belongs to %s", rival).warning()
	case len(observed.Drift) > 0:
		return d.drifted(change, Update, describeDrift(observed.Drift))
	}
	return change.is(Keep, "is as wanted")
}
