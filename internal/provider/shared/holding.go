package shared

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/claims"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
)

// Holder returns the resource as marks name it.
func (t *Target) Holder() objects.Holder {
	id := t.HolderID.ValueString()
	if id == "" {
		id = objects.DerivedID(t.Type+" "+t.ID.ValueString(), t.Origin())
	}
	return objects.Holder{ID: id, Origin: t.Origin(), Legacy: t.Legacy, Unfinished: t.Unfinished.ValueBool()}
}

// PlannedHolder returns a holder like the one that the apply will be.
func (t *Target) PlannedHolder(prior *Lifecycle, isCreate bool) objects.Holder {
	before := *t
	before.Lifecycle = prior
	holder := before.Holder()
	if isCreate || !t.Private.Applied {
		holder.ID, holder.Unfinished = objects.NewID(), isCreate
	}
	return holder
}

// Place tells the resource's cluster from others, for claims.
func (t *Target) Place() string {
	if t.AccessUnknown || !t.CanConnect(t.Access) {
		return claims.Unknown
	}
	return t.Clusters.Address(t.Access)
}

// Inventory completes the objects that state names.
func (t *Target) Inventory(refs []kube.Ref) objects.Inventory {
	return objects.Inventory{Refs: refs, UIDs: t.Private.UIDs, Imported: !t.Private.Applied}
}

// Intent returns the parts of an intent that all resources fill in alike.
func (t *Target) Intent(refs []kube.Ref) objects.Intent {
	return objects.Intent{Holder: t.Holder(), Inventory: t.Inventory(refs), Peers: t.Run.Peers()}
}

// Record takes in the result of an apply, and returns the objects that state must name.
func (t *Target) Record(result objects.Result) []kube.Ref {
	t.Private.UIDs = result.Inventory.UIDs
	t.Warn(result.Changes.Warnings()...)
	return result.Inventory.Refs
}

// Take says what a flag such as take_ownership allows. It takes once: only switching it on takes back what was lost.
func (t *Target) Take(now, before bool) objects.Take {
	wasOff := !before || t.Private.TakeWasOff
	switch t.Private.TakeWasOff = wasOff || !now; {
	case !now:
		return objects.TakeNothing
	case wasOff:
		return objects.TakeAll
	}
	return objects.TakeOnce
}

// markIDs are the ids that the resource's objects may carry. A release's legacy mark is the same for all releases.
func (t *Target) markIDs() []string {
	if strings.Contains(t.Legacy, "/") {
		return []string{t.Holder().ID, t.Legacy}
	}
	return []string{t.Holder().ID}
}

// PlanClaim records what the resource's plan wants. wants is nil if that is not known.
func (t *Target) PlanClaim(store PrivateStore, wants []claims.Want, isCreate bool) {
	t.Report(t.Claim(t.Decoder, store, t.Place(), wants, isCreate))
}

// PlanDrop records that the plan lets go of objects, or may.
func (t *Target) PlanDrop(refs []kube.Ref) {
	for _, id := range t.markIDs() {
		t.Run.PlanDrop(id, t.Place(), claims.NamesOf(refs))
	}
}

// WasPlannedHere tells whether the plan that is being applied has called PlanDrop in this folder.
func (t *Target) WasPlannedHere() bool { return t.Run.HasNote(t.Holder().ID) }

func (t *Target) discardNotes() {
	for _, id := range t.markIDs() {
		t.Run.DiscardNote(id)
	}
}

// RefuseIfProtected refuses the plan of a destroy or a replacement, before anything else goes.
func (t *Target) RefuseIfProtected() {
	if t.Policy() == objects.PolicyProtect {
		Report(t.Diags, t.ID.ValueString(), ErrProtected)
	}
}

// PlanDestroy plans the destroy of a resource that holds refs.
func (t *Target) PlanDestroy(refs []kube.Ref) {
	// Under create_before_destroy, the attempts that failed are destroyed once their successor holds all they had.
	if !t.Unfinished.ValueBool() {
		t.RefuseIfProtected()
	}
	t.PlanDrop(refs)
}

// StartCreate gives the resource its id. If the destroy before it has handed an unfinished create over, it continues
// that one, and returns its objects.
func (t *Target) StartCreate(wants []claims.Want) (inherited []kube.Ref) {
	unfinished, _ := t.Run.TakeOver(t.Type, t.Place(), wants)
	t.HolderID, t.Unfinished = types.StringValue(cmp.Or(unfinished.Holder, objects.NewID())), types.BoolValue(true)
	t.Private.Applied = true
	t.Run.StartApplying(t.HolderID.ValueString(), wants)
	return unfinished.Inventory.Refs
}

// StartUpdate gives the resource its id, which is new if it was imported or moved.
func (t *Target) StartUpdate(prior *Target, wants []claims.Want) {
	t.HolderID, t.Unfinished, t.Legacy = types.StringValue(prior.Holder().ID), prior.Unfinished, prior.Legacy
	t.hadOwnCluster = prior.Access != nil
	if !t.Private.Applied {
		t.HolderID = types.StringValue(objects.NewID())
	}
	for _, id := range t.markIDs() {
		t.Run.StartApplying(id, wants)
	}
}

// Destroy runs work if the deletion policy allows, unless the resource is an unfinished create that its successor
// continues. Any error keeps the state.
func (t *Target) Destroy(store PrivateStore, refs []kube.Ref, work Work) {
	next := load[planned](t.Decoder, store, plannedKey).Successor
	// A tainted resource's Delete gets its successor's private state in place of its own.
	if next != nil && !t.Private.Seen {
		t.Private.Applied = true
	}
	if next != nil && t.Unfinished.ValueBool() && t.handOver(next, refs) {
		return
	}
	for _, id := range t.markIDs() {
		t.Run.Drop(id, t.Place(), claims.NamesOf(refs))
	}
	t.Discard(work)
	if t.OK() {
		t.discardNotes()
	}
}

func (t *Target) handOver(next *successor, refs []kube.Ref) (handed bool) {
	names := claims.NamesOf(refs)
	overlaps := slices.ContainsFunc(next.Wants, func(name string) bool { return slices.Contains(names, name) })
	if next.Place != claims.Unknown && next.Place != t.Place() || next.Wants != nil && !overlaps {
		return false
	}
	if next.Wants == nil {
		t.Warn("left for the create that follows, whose plan did not know what it names\nIf that is none of these, they stay behind: " + kube.Names(refs))
	}
	objects.LogDecision(t.Ctx, t.Subject, "hand over", "is an unfinished create, which the create that follows continues")
	t.Run.HandOver(claims.Unfinished{
		Type: t.Type, Holder: t.Holder().ID, Place: t.Place(), Inventory: objects.Inventory{Refs: refs},
		For: next.Wants, Holds: claims.NamesOf(slices.DeleteFunc(slices.Clone(refs), kube.Ref.IsNamespace)),
	})
	return true
}
