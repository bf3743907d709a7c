package objects

import (
	"fmt"
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

func (d *Decider) decideWanted(want *kube.Object) Change {
	ref := kube.RefOf(want)
	observed := d.snapshot.Objects[ref.Identity()]
	change := Change{Ref: ref, want: want, mark: ownership.Mark{ID: d.Holder.ID, Origin: d.Holder.Origin, Digest: d.digestOf(want)}}
	live := observed.Live
	switch {
	case observed.Unserved:
		return change.Is(Defer, "waits for its CRD")
	case live == nil:
		return d.decideMissing(change)
	case d.HasInstaller():
		change = d.decideForInstaller(change, observed)
	case d.Holder.Holds(live):
		change = d.decideHeld(change, observed)
	default:
		change.adopts = d.Inventory.Imported
		change = d.decideNotHeld(change, live)
	}
	if live.GetDeletionTimestamp() != nil && (change.Action == Update || change.Action == Foreign) {
		return Change{Ref: ref, want: want, mark: ownership.Mark{ID: d.Holder.ID, Origin: d.Holder.Origin, Digest: change.mark.Digest}}.Is(Create, "is being deleted")
	}
	if ref.IsNamespace() && change.Action == Update && !d.HasInstaller() {
		change.unmark = d.supersededHolds(live)
		change = d.orRefusedForMetadata(change, live)
	}
	return orRerun(change, live)
}

func (d *Decider) decideMissing(change Change) Change {
	unchanged := !d.Refills && d.wasApplied(change.Ref) && d.before[change.Ref.Identity()] == change.mark.Digest
	switch {
	case unchanged && cleansItselfUp(change.want):
		return change.Is(Keep, "has finished and was cleaned up")
	case unchanged:
		return d.drifted(change, Create, "is missing")
	case d.inventory.Has(change.Ref) || !d.knowsBefore() && len(d.inventory) > 0:
		return change.Is(Create, "is missing")
	case d.DeferUnserved:
		return change.Is(Create, "can now be created")
	}
	return change.Is(Create, "does not exist")
}

// toIgnore ends a report of drift. Terraform does not tell a provider of ignore_changes.
const toIgnore = " (to allow that, use drift.ignore; ignore_changes does not)"

// drifted repairs drift, warns of it or lets it be, as the policy says.
func (d *Decider) drifted(change Change, repair Action, reason string) Change {
	switch {
	case !d.Drift.Watches(change.Ref):
		return change.Is(Keep, "is not watched for drift")
	case !d.Drift.Corrects():
		return change.Is(Keep, "%s", reason).WithWarning()
	}
	return change.Is(repair, "%s", reason)
}

func (d *Decider) decideHeld(change Change, observed Observed) Change {
	own, _ := d.Holder.MarkOn(observed.Live)
	sameText := own.Covers(change.mark.Digest)
	if own.IsLegacy() {
		sameText = d.before[change.Ref.Identity()] == change.mark.Digest
	}
	if own.IsLegacy() && change.Ref.IsNamespace() {
		// It stays, since the Namespace's fields are tied to it.
		change.mark = own
	}
	switch {
	case d.Holder.Unfinished:
		change.mark.Adopted = own.Adopted
		change.mark.From = own.From
		return change.Is(Update, "is part of a create that is being continued")
	case d.WriteOnly.Renew:
		return change.Is(Update, "has a new revision of its write-only data")
	case !sameText && len(observed.Drift) == 0:
		return change.Is(Update, "was last written with other content")
	case !sameText:
		return change.Is(Update, "%s", drift.Describe(observed.Drift))
	case len(observed.Drift) > 0:
		change = d.drifted(change, Update, drift.Describe(observed.Drift)+toIgnore)
	default:
		change = change.Is(Keep, "is as wanted")
	}
	if change.Action == Keep && (own.ID != change.mark.ID || own.Origin != change.mark.Origin) {
		change.Action = UpdateMark
	}
	return change
}

const toAdopt = "set take_ownership = true to adopt it, after which a destroy deletes it; to change only some of its fields, use capt_patch"

func (d *Decider) decideNotHeld(change Change, live *kube.Object) Change {
	marks := ownership.MarksOn(live)
	rival := d.Holder.Rival(live)
	switch {
	case rival == "" && (len(marks) > 0 || d.Holder.OtherInstallation(live) != ""):
		// The Namespace may have been adopted by a create that this one continues.
		change.mark.Adopted = slices.ContainsFunc(marks, func(m ownership.Mark) bool { return m.Adopted || m.IsLegacy() })
		return change.Is(Update, "is shared, and lacks this resource's hold")
	case len(marks) > 0:
		return d.decideHeldByAnother(change, marks[0])
	case rival == "" && d.wasApplied(change.Ref) && !d.isNamesake(live):
		return d.drifted(change, Update, "has lost this resource's mark")
	case d.mayTake(change.Ref), rival == "" && d.Take != TakeNothing:
		change.mark.Adopted = true
		change.adopts = true
		return change.Is(Update, "exists, and is adopted")
	case rival != "":
		return d.refuse(change, "already exists and belongs to "+rival)
	}
	return change.Is(Foreign, "already exists and was not made by this resource; %s", toAdopt)
}

// isNamesake tells whether somebody has made another object under the name of ours. State of format 0 has no UIDs, and
// cannot tell.
func (d *Decider) isNamesake(live *kube.Object) bool {
	return d.Inventory.UIDs != nil && !d.Inventory.hasUID(live)
}

func (d *Decider) decideHeldByAnother(change Change, theirs ownership.Mark) Change {
	ref := change.Ref
	sameOrigin := d.isOfSameState(theirs)
	create, unfinished := d.creates[theirs.ID]
	change.mark.Adopted = theirs.Adopted
	switch {
	case d.Peers.Keeps(theirs.ID, ref):
		return change.Is(Foreign, "is also named by another resource of this configuration (%s); name it in only one", theirs)
	case theirs.ID == ownership.Unclaimed:
		return change.Is(Update, "was left behind by its holder")
	case sameOrigin && !d.wasApplied(ref):
		change.mark.From = theirs.ID
		return change.Is(Update, "is taken over from %s, of this state", theirs)
	case sameOrigin && d.Holder.Is(theirs.From):
		return change.Is(Update, "is taken back from %s, which did not reach this state", theirs)
	case theirs.ID == d.Holder.Legacy, d.mayTake(ref):
		change.mark.Adopted = true
		change.adopts = change.adopts || theirs.ID != d.Holder.Legacy
		return change.Is(Update, "is taken over from %s", theirs)
	case unfinished && !d.wasApplied(ref) && !d.snapshot.Time.Before(create.StaleAt):
		return change.Is(Update, "was left by %s, whose create never finished", theirs)
	case unfinished && !d.wasApplied(ref):
		change.freeAt = create.StaleAt
	}
	refusal := d.refuse(change, "already belongs to another resource ("+theirs.String()+")")
	if !d.wasApplied(ref) {
		refusal.Reason += OwnerHint(d.Holder, theirs.Origin)
	}
	return refusal
}

// OwnerHint ends a refusal with the way out for a state that meets its own marks under another name.
func OwnerHint(holder ownership.Holder, origin string) string {
	if origin == "" || holder.FolderOrigin == "" {
		return ""
	}
	return fmt.Sprintf("\nIf %[1]s is this very state, as it was named in another folder, set owner = %[1]q on the provider.", origin)
}

func (d *Decider) mayTake(ref kube.Ref) bool {
	isFirstTake := d.Take == TakeOnce && !d.wasApplied(ref)
	isImported := d.Inventory.Imported && d.inventory.Has(ref)
	return d.Take == TakeAll || isFirstTake || isImported
}

func (d *Decider) refuse(change Change, reason string) Change {
	if d.wasApplied(change.Ref) {
		return change.Is(Foreign, "%s, which took it over; remove it from this resource, or to take it back, switch take_ownership on (if it is on, off first)", reason)
	}
	return change.Is(Foreign, "%s; remove it there, or %s", reason, toAdopt)
}

// supersededHolds returns the annotations of a Namespace's holders that will never come to drop them.
func (d *Decider) supersededHolds(namespace *kube.Object) (keys []string) {
	ref := kube.RefOf(namespace)
	for _, m := range ownership.MarksOn(namespace) {
		_, unfinished := d.creates[m.ID]
		givenUp := unfinished && d.isOfSameState(m) && !d.Peers.IsApplying(m.ID)
		isPredecessor := givenUp || d.predecessors[m.ID] || m.ID == d.Holder.Legacy
		byCreate := d.Holder.Unfinished && isPredecessor
		if !d.Holder.Is(m.ID) && (byCreate || m.ID == ownership.Unclaimed) {
			keys = append(keys, m.Keys(ref)...)
		}
	}
	return keys
}

// decideForInstaller never refuses. The installer checks the objects that are new to it, and an installation that has
// lost one object goes on with the others.
func (d *Decider) decideForInstaller(change Change, observed Observed) Change {
	live := observed.Live
	switch rival := d.Holder.Rival(live); {
	case d.hasLeftBehind(live):
		change.unmark = ownership.Mark{ID: ownership.Unclaimed}.Keys(change.Ref)
		return change.Is(Update, "was left behind by this release")
	case !d.Holder.Holds(live) && d.mayTake(change.Ref):
		change.mark.Adopted = true
		if !change.Ref.IsNamespace() {
			change.unmark = ownership.Mark{}.Keys(change.Ref)
		}
		return change.Is(Update, "exists, and is adopted")
	case rival != "":
		return change.Is(Leave, "is left as it is, since it belongs to %s", rival).WithWarning()
	case len(observed.Drift) > 0:
		return d.drifted(change, Update, drift.Describe(observed.Drift)+toIgnore)
	}
	return change.Is(Keep, "is as wanted")
}
