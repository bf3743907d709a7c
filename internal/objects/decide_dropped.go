package objects

import (
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// decideDropped decides about an object that is not wanted. One that does not exist, or that only another holder's
// marks led to, does not concern us.
func (d *decider) decideDropped(ref kube.Ref) (change Change, concernsUs bool) {
	live := d.snapshot.live(ref)
	if live == nil {
		return change, false
	}
	change = Change{Ref: ref}
	own, others := d.splitMarks(live)
	unmarkedImport := d.Inventory.Imported && !d.LeavesImports && d.inventory.has(ref) && len(others) == 0
	switch {
	case d.Holder.isRelease() && d.Holder.holds(live):
		change.unmark = []string{releaseNameKey, releaseNamespaceKey, adoptedKey}
		return d.decideOurs(change, live, others, d.Holder.Unfinished && kube.Annotation(live, adoptedKey) != ""), true
	case len(own) > 0, unmarkedImport:
		for _, m := range own {
			change.unmark = slices.Concat(change.unmark, m.keys(ref), []string{unfinishedPrefix + m.ID, journalPrefix + m.ID})
		}
		adopted := slices.ContainsFunc(own, func(m mark) bool { return m.Adopted })
		return d.decideOurs(change, live, others, d.Holder.Unfinished && adopted), true
	case len(others) > 0 && others[0].Origin == d.Holder.Origin, ref.IsNamespace() && len(others) > 0:
		return change.is(Leave, "is held by %s", others[0]), d.inventory.has(ref)
	}
	change = change.is(Leave, "is left, since it does not have this resource's mark")
	if rival := d.Holder.rival(live); rival != "" {
		change = change.is(Leave, "is left, since it belongs to %s", rival)
	}
	change.Warn = !d.Holder.isRelease()
	return change, d.inventory.has(ref)
}

// splitMarks separates the marks that are ours or inherited from those of others.
func (d *decider) splitMarks(live *kube.Object) (own, others []mark) {
	for _, m := range marksOn(live) {
		if d.Holder.Is(m.ID) || d.inherited[m.ID] {
			own = append(own, m)
		} else {
			others = append(others, m)
		}
	}
	return own, others
}

// decideOurs decides about an object of ours that is not wanted. others are the other holds on a Namespace.
func (d *decider) decideOurs(change Change, live *kube.Object, others []mark, onlyAdopted bool) Change {
	ref := change.Ref
	release := releaseOf(live)
	switch {
	case d.Holder.isRelease() && IsKept(live):
		return change.is(Leave, "has %s: keep", resourcePolicyKey)
	case ref.IsNamespace() && d.Policy == PolicyAbandon:
		// Without the hold, the last of the others would delete it.
		return change.is(Leave, "is abandoned")
	case ref.IsNamespace() && len(others) > 0:
		return change.is(Release, "is no longer wanted, and stays for another resource (%s)", others[0]).warning()
	case ref.IsNamespace() && release != d.Holder.Release:
		return change.is(Release, "is no longer wanted, and stays for Helm release %s", release).warning()
	case d.Peers.Offers(d.Holder.ID, ref):
		return change.is(Defer, "is left for another resource of this configuration, which names it now").warning()
	case onlyAdopted:
		return change.is(Release, "is left, since the create that adopted it never finished").warning()
	case d.Policy == PolicyAbandon:
		return change.is(Release, "is abandoned")
	case d.Unplanned && d.Policy != PolicyProtect && d.wasApplied(ref):
		return change.is(Defer, "is deleted by the next apply: this plan was made in another folder, and may move it to another resource").warning()
	}
	if content, found := d.stayingIn(live); found && d.Policy != PolicyProtect {
		return change.is(Release, "is no longer wanted, and stays because %s would go with it", content).warning()
	}
	return change.is(Delete, "is no longer wanted")
}

// stayingIn returns an object that is to stay, and that the deletion of a Namespace or CRD would take along.
func (d *decider) stayingIn(foundation *kube.Object) (content kube.Ref, found bool) {
	ref := kube.RefOf(foundation)
	if !isFoundation(ref) {
		return content, false
	}
	for _, content := range d.staying {
		if ref.IsNamespace() && content.Namespace == ref.Name || ref.IsCRD() && content.GroupVersionKind().GroupKind() == kindDefinedBy(foundation) {
			return content, true
		}
	}
	return content, false
}
