package patch

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ledger"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// retreat says which fields a removal leaves in place after the server has refused to restore them. Its zero value
// restores everything.
type retreat struct {
	// removesMade removes the maps that the patch made even if others have put something in them.
	removesMade bool
	// leaves has the groups of entries that stay as they are.
	leaves []string
}

// groupOf returns a key that is the same for entries which can only be undone together.
func groupOf(e ledger.Entry) string { return e.FirstMade().String() }

// restoreDropped undoes the entries that are no longer wanted, the newest first, and keeps the others in the ledger.
func (d *decider) restoreDropped() {
	for _, e := range d.own.Entries {
		switch {
		case slices.ContainsFunc(d.wanted, func(s setting) bool { return s.is(e) }):
			d.ledger.Entries = append(d.ledger.Entries, e)
		case d.Policy == objects.PolicyAbandon:
		case slices.Contains(d.retreat.leaves, groupOf(e)):
			d.leave(e, "the object has changed so that the cluster refuses it")
		default:
			d.dropped = append(d.dropped, e)
		}
	}
	for _, e := range slices.Backward(d.dropped) {
		d.restore(e)
	}
	for _, e := range slices.Backward(d.dropped) {
		d.removeMade(e)
	}
	d.protects = d.Policy == objects.PolicyProtect && len(d.changed) > 0
}

func (d *decider) restore(e ledger.Entry) {
	switch {
	case e.Ensures, e.IsRestored(d.next), e.LostItem(d.live) != nil, d.goesWithItsItem(e), d.isAppliedByOwner(e.Path):
	case !d.isAsWeLeftIt(e):
		d.leave(e, "somebody has changed it")
	case e.Before == "":
		d.leave(e, "what it was before is lost with the state that had it")
	default:
		e.RestoreIn(d.next)
		d.changed = append(d.changed, e.Path.String())
	}
}

func (d *decider) leave(e ledger.Entry, reason string) {
	d.warnings = append(d.warnings, fmt.Sprintf("%s of %s is not restored, since %s", e.Path, d.Ref, reason))
}

// isAppliedByOwner tells whether somebody else has since stated what is at a path, by server-side apply.
func (d *decider) isAppliedByOwner(path ledger.Path) bool {
	return slices.ContainsFunc(ownership.Managers(d.live, path.Contains), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation == metav1.ManagedFieldsOperationApply && !isOurs(entry)
	})
}

// isOurs tells whether a field manager is one of this provider's. Our other resources repeat what is patched, and tell
// the ledger what they want.
func isOurs(entry metav1.ManagedFieldsEntry) bool {
	return strings.HasPrefix(entry.Manager, kube.FieldManager) || entry.Manager == installers.FieldManager
}

// madeFor returns the maps and items that the patch has made for an entry, the deepest first.
func madeFor(e ledger.Entry) (made []ledger.Path) {
	if e.Ensures && !e.HadValue() {
		made = append(made, e.Path)
	}
	for depth := len(e.Path) - 1; depth > e.Parents; depth-- {
		made = append(made, e.Path[:depth])
	}
	return made
}

func (d *decider) goesWithItsItem(e ledger.Entry) bool {
	return slices.ContainsFunc(madeFor(e), func(made ledger.Path) bool { return made.Last().IsItem() && d.mayRemove(made) })
}

// removeMade removes what the patch made for an entry and nobody needs any more, with the server's defaults in it.
func (d *decider) removeMade(e ledger.Entry) {
	for _, made := range madeFor(e) {
		if made.ValueIn(d.next) != nil && d.mayRemove(made) {
			made.SetIn(d.next, nil)
			d.changed = append(d.changed, e.Path.String())
		}
	}
	d.changed = slices.Compact(d.changed)
	first := e.FirstMade()
	isEmptied := first.Last().IsItem() && len(first.ListIn(d.next)) == 0 && len(first.ListIn(d.live)) > 0
	if isEmptied && !e.HadList && !d.retreat.removesMade {
		first[:len(first)-1].Then(ledger.Step{Field: first.Last().Field}).SetIn(d.next, nil)
	}
}

// mayRemove tells whether something that the patch has made can be removed. An item goes whole, whatever others have put
// in it, since without our part it would not be valid.
func (d *decider) mayRemove(made ledger.Path) bool {
	isInside := func(e ledger.Entry) bool { return e.Path.StartsWith(made) || made.Overlaps(e.Path) }
	hadValueInside := func(e ledger.Entry) bool { return isInside(e) && e.HadValue() }
	switch {
	case made[0].Field == "metadata" && !made.Last().IsItem(), slices.ContainsFunc(d.ledger.Entries, isInside):
		return false
	case made.Last().IsItem():
		return !d.isAppliedWhole(made)
	case d.retreat.removesMade:
		return true
	}
	return !slices.ContainsFunc(d.dropped, hadValueInside) && d.holderOf(made) == "" && !d.isUsedByOthers(made)
}

// isAppliedWhole tells whether the owner has come to state a whole item, as opposed to somebody only adding to it.
func (d *decider) isAppliedWhole(item ledger.Path) bool {
	inside := slices.DeleteFunc(slices.Clone(d.own.Entries), func(e ledger.Entry) bool { return !e.Path.StartsWith(item) })
	return slices.ContainsFunc(inside, func(e ledger.Entry) bool { return d.isAppliedByOwner(e.Path) })
}

// isUsedByOthers tells whether a map or list has anything left but defaults.
func (d *decider) isUsedByOthers(made ledger.Path) bool {
	items, _ := made.ValueIn(d.next).([]any)
	content, _ := made.ValueIn(d.next).(kube.Fields)
	if len(items) > 0 || len(d.live.GetManagedFields()) == 0 {
		// Without managers, what somebody has added cannot be told from a default.
		return len(items)+len(content) > 0
	}
	for name := range content {
		child := made.Then(ledger.Step{Field: name})
		isOthers := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager != ownership.PatchFieldManager }
		isOursAlone := !slices.ContainsFunc(ownership.Managers(d.live, child.Meets), isOthers)
		wasLeft := d.own.Overlaps(child)
		if wasLeft || !isOursAlone {
			return true
		}
	}
	return false
}
