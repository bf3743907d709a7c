package preview

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/dryrun"
)

// Effect is a Change with what it would do to the object's fields.
type Effect struct {
	objects.Change
	// Before and After are without status and without our marks. Either is nil where there is no object.
	Before, After *kube.Object
	// Imported is the whole live object, if the resource has it from an import or a move.
	Imported *kube.Object
	// Recreated means that the object goes before it is created.
	Recreated bool
	// RecreatedInPlace means that this is no part of a replacement of the resource.
	RecreatedInPlace bool
	// MayRecreate means that the object is recreated if the server refuses the write as immutable.
	MayRecreate bool
	// Fault is why the write would fail, and Unchecked why that could not be learned.
	Fault, Unchecked error

	// Applied has the values of Before that the holder itself has written.
	Applied []kube.Fields

	wasHeld bool
}

// Edit returns the effect of a write that turns before into after.
func Edit(before, after *kube.Object) Effect {
	return Effect{Change: objects.ChangeFor(after).Is(objects.Update, "is edited"), Before: ForDiff(before), After: ForDiff(after)}
}

// Adopts tells whether the object comes from another holder.
func (e Effect) Adopts() bool {
	wasAnothers := e.NextMark().Adopted || e.NextMark().From != ""
	return e.Action == objects.Update && wasAnothers && !e.wasHeld
}

// Deletes tells whether the object goes, or would once nothing else of this state keeps it.
func (e Effect) Deletes() bool { return e.Action == objects.Delete || e.MayGo }

// IsCertain tells whether the effect is sure. It is false where the apply may delete an object that the effect keeps.
func (e Effect) IsCertain() bool { return !e.MayGo && (!e.MayRecreate || e.Unchecked == nil) }

// IsHeldByAnother tells whether a wanted object exists, and is not the resource's own yet.
func (e Effect) IsHeldByAnother() bool { return e.IsWanted() && e.Before != nil && !e.wasHeld }

// ComesFromThisState tells whether another resource of this state has the object, which the same plan may destroy first.
func (e Effect) ComesFromThisState() bool { return e.NextMark().From != "" && !e.wasHeld }

// AfterDestroying returns the effects of a replacement: those of a destroy, and those of the create that follows it.
func AfterDestroying(destroy, create []Effect) (all []Effect) {
	wanted := kube.RefSet{}
	deleted := kube.RefSet{}
	for _, effect := range create {
		wanted[effect.Ref.Identity()] = effect.IsWanted()
	}
	for _, effect := range destroy {
		deleted[effect.Ref.Identity()] = effect.Action == objects.Delete
		if !wanted.Has(effect.Ref) {
			all = append(all, effect)
		}
	}
	for _, effect := range create {
		if deleted.Has(effect.Ref) && effect.IsWanted() {
			if effect.Action == objects.Foreign {
				effect.Fault = nil
			}
			effect.Action = objects.Create
			effect.Recreated = true
		}
		if effect.IsWanted() || !deleted.Has(effect.Ref) {
			all = append(all, effect)
		}
	}
	return all
}

// Deleting returns the effects of deleting objects.
func Deleting(refs []kube.Ref) (effects []Effect) {
	for _, ref := range refs {
		effects = append(effects, Effect{Change: objects.Change{Ref: ref, Action: objects.Delete}})
	}
	return effects
}

// DeletedBy names the objects for which Deletes is true.
func DeletedBy(effects []Effect) (refs []kube.Ref) {
	for _, effect := range effects {
		if effect.Deletes() {
			refs = append(refs, effect.Ref)
		}
	}
	return refs
}

// RefusalOfLosses returns the error if a deletion policy forbids the deletions among effects. Any other refusal is in an
// effect's Fault.
func RefusalOfLosses(effects []Effect, policy objects.Policy) error {
	var changes objects.ChangeSet
	for _, effect := range effects {
		if effect.Action != objects.Foreign {
			changes = append(changes, effect.Change)
		}
	}
	return changes.Refusal(policy)
}

// Learn updates the effect with the answer to a dry run of its write.
func (e *Effect) Learn(answer dryrun.Answer) {
	switch answer.Verdict {
	case dryrun.Accepted:
		e.After = ForDiff(answer.Object)
	case dryrun.Unchecked:
		e.Unchecked = answer.Cause
	case dryrun.Refused:
		e.Fault = fmt.Errorf("the cluster refuses %s: %w", e.Ref, answer.Cause)
	}
}

// ForDiff returns a copy of an object with only what a diff looks at. It drops kubectl's last-applied annotation, which
// repeats a Secret's data.
func ForDiff(object *kube.Object) *kube.Object {
	object = objects.WithoutMarks(object)
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	return object
}
