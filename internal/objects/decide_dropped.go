package objects

import (
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// decideDropped decides about an object that is not wanted. One that does not exist, or that only another holder's
// marks led to, does not concern us.
func (d *Decider) decideDropped(ref kube.Ref) (change Change, concernsUs bool) {
	live := d.snapshot.Live(ref)
	if live == nil {
		return change, false
	}
	change = Change{Ref: ref}
	own, others := d.splitMarks(live)
	isImported := d.Inventory.Imported && d.inventory.Has(ref)
	unmarkedImport := isImported && !d.LeavesImports && len(others) == 0
	switch {
	case d.hasLeftBehind(live):
		return d.decideOurs(change, live, nil, false), true
	case d.HasInstaller() && d.Holder.Holds(live):
		change.unmark = append(d.Installer.MarkKeys(), ownership.AdoptedKey)
		return d.decideOurs(change, live, others, d.Holder.Unfinished && kube.Annotation(live, ownership.AdoptedKey) != ""), true
	case len(own) > 0, unmarkedImport:
		for _, m := range own {
			change.unmark = slices.Concat(change.unmark, m.Keys(ref), []string{ownership.UnfinishedPrefix + m.ID, ownership.JournalPrefix + m.ID})
		}
		adopted := slices.ContainsFunc(own, func(m ownership.Mark) bool { return m.Adopted })
		return d.decideOurs(change, live, others, d.Holder.Unfinished && adopted), true
	case len(others) > 0 && d.mayHaveTakenFromUs(others[0], ref):
		return d.decideTaken(change, live, others[0]), d.inventory.Has(ref)
	}
	change = change.Is(Leave, "is left, since it does not have this resource's mark")
	rival := d.Holder.Rival(live)
	if rival != "" {
		change = change.Is(Leave, "is left, since it belongs to %s", rival)
	}
	// An installer's inventory also has what failed attempts have named, and never held.
	wasOnlyNamed := d.HasInstaller() && (d.Destroys || rival == "")
	change.Warn = !d.HandOver.Has(ref) && !wasOnlyNamed
	return change, d.inventory.Has(ref)
}

// mayHaveTakenFromUs tells whether another holder can have come by an object of ours in an ordinary way.
func (d *Decider) mayHaveTakenFromUs(theirs ownership.Mark, ref kube.Ref) bool {
	return d.isOfSameState(theirs) || d.Holder.Is(theirs.From) || ref.IsNamespace()
}

// decideTaken decides about an object that another resource of this state holds now.
func (d *Decider) decideTaken(change Change, live *kube.Object, taker ownership.Mark) Change {
	isHandedOver := d.HandOver.Has(change.Ref)
	// Under create_before_destroy, the create of a replacement has taken the Job that was to run again.
	isOurJob := change.Ref.IsJob() && d.Inventory.hasUID(live) && !isHandedOver
	if isOurJob && d.RerunsJobs != nil && d.RerunsJobs(taker.ID) {
		change.successor = taker.ID
		return change.Is(Delete, "is replaced, and runs again")
	}
	change.Warn = !d.Destroys && !isHandedOver
	return change.Is(Leave, "is not deleted, since it is held by %s", taker)
}

// hasLeftBehind tells whether an object is one that the gate has kept from going, and that nobody has taken since.
func (d *Decider) hasLeftBehind(live *kube.Object) bool {
	if !ownership.IsUnclaimed(live) {
		return false
	}
	if d.HasInstaller() {
		return d.Installer.HasMarked(live)
	}
	return d.Inventory.hasUID(live)
}

// splitMarks separates the marks that are ours or inherited from those of others.
func (d *Decider) splitMarks(live *kube.Object) (own, others []ownership.Mark) {
	for _, m := range ownership.MarksOn(live) {
		if d.Holder.Is(m.ID) || d.inherited[m.ID] {
			own = append(own, m)
		} else {
			others = append(others, m)
		}
	}
	return own, others
}

// decideOurs decides about an object of ours that is not wanted. others are the other holds on a Namespace.
func (d *Decider) decideOurs(change Change, live *kube.Object, others []ownership.Mark, onlyAdopted bool) Change {
	ref := change.Ref
	installation := d.Holder.OtherInstallation(live)
	switch {
	case d.HasInstaller() && d.Installer.ReasonToKeep(live) != "":
		return change.Is(Leave, "%s", d.Installer.ReasonToKeep(live))
	case ref.IsNamespace() && d.Policy == PolicyAbandon:
		// Without the hold, the last of the others would delete it.
		return change.Is(Leave, "is abandoned")
	case ref.IsNamespace() && len(others) > 0:
		return d.leaveToOthers(change, others)
	case ref.IsNamespace() && installation != "":
		return change.Is(Disown, "is no longer wanted, and stays for %s", installation).WithWarning()
	case d.HandOver.Has(ref):
		change.unclaims = true
		return change.Is(Disown, "is handed over")
	case onlyAdopted:
		return change.Is(Disown, "is left, since the create that adopted it never finished").WithWarning()
	case d.Policy == PolicyAbandon:
		return change.Is(Disown, "is abandoned")
	}
	if content, found := d.stayingIn(live); found && d.Policy != PolicyProtect {
		// A resource that names it again may then take it back.
		change.unclaims = !d.HasInstaller()
		return change.Is(Disown, "is no longer wanted, and stays because %s would go with it", content).WithWarning()
	}
	return change.Is(Delete, "is no longer wanted")
}

// leaveToOthers gives up the hold on a Namespace that other resources hold too.
func (d *Decider) leaveToOthers(change Change, others []ownership.Mark) Change {
	change.Warn = !d.HandOver.Has(change.Ref)
	for _, other := range others {
		change.OtherHolders = append(change.OtherHolders, other.ID)
	}
	isOutside := func(other ownership.Mark) bool { return !d.isOfSameState(other) }
	change.MayGo = change.Warn && d.Policy != PolicyProtect && !slices.ContainsFunc(others, isOutside)
	return change.Is(Disown, "is no longer wanted, and stays for another resource (%s)", others[0])
}

// stayingIn returns an object that is to stay, and that the deletion of a Namespace or CRD would take along.
func (d *Decider) stayingIn(container *kube.Object) (content kube.Ref, found bool) {
	if !kube.RefOf(container).IsNamespaceOrCRD() {
		return content, false
	}
	at := slices.IndexFunc(d.staying, func(ref kube.Ref) bool { return ref.GoesWith(container) })
	if at < 0 {
		return content, false
	}
	return d.staying[at], true
}
