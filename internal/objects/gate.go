package objects

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/dependents"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// An object is deleted only if three rules hold:
//
//  1. It is ours.
//  2. The plan that is being applied asked for it.
//  3. Nothing wanted goes with it.
//
// The Decider judges the first two from the object as it was read, and a DELETE fails unless the object is still so.
// The third needs a look at the cluster, which the gate takes just before.

// Gate is the only sender of a DELETE.
type Gate struct {
	cluster Cluster
	// dependentSearch says whose objects count under the third rule.
	dependentSearch dependents.Search
	// keepsMarks is for an installer, which later takes an object back only if that still has its marks.
	keepsMarks bool
	// propagation is "" for the default, by which they go after their owner.
	propagation metav1.DeletionPropagation
}

// NewGate returns a gate for objects that have no holder. Whatever any resource holds counts as wanted.
func NewGate(cluster Cluster) Gate { return Gate{cluster: cluster} }

// AfterDeleting returns a gate that judges as if some objects were gone already, as they will be in the apply.
func (g Gate) AfterDeleting(refs []kube.Ref) Gate {
	g.dependentSearch.Leaving = refs
	return g
}

// Gate returns the gate for the holder's objects.
func (d *Decider) Gate(cluster Cluster) Gate {
	search := dependents.Search{Holder: d.Holder, Inherited: d.inheritedIDs()}
	made := Gate{cluster: cluster, dependentSearch: search, keepsMarks: d.HasInstaller()}
	if d.Removal.Foreground {
		made.propagation = metav1.DeletePropagationForeground
	}
	return made
}

// DeleteResult is what the gate makes of a deletion. Its action stays Delete only if that may go ahead.
type DeleteResult struct {
	Change
	// dependent is the object for which a Namespace or CRD stays, or nil.
	dependent *dependents.Dependent
	// Gone means that the object was deleted, and has not lingered.
	Gone bool
}

// Judge checks that nothing wanted would go with a Namespace or CRD, and deletes nothing. A preview stops here.
func (g Gate) Judge(ctx context.Context, decided Change, live *kube.Object) (DeleteResult, error) {
	if decided.Action != Delete || !decided.Ref.IsNamespaceOrCRD() {
		return DeleteResult{Change: decided}, nil
	}
	found, err := g.dependentSearch.Find(ctx, g.cluster, live)
	switch {
	case ctx.Err() != nil, kube.IsUnreachable(err):
		// Nothing could be written either, and the next run looks again.
		return DeleteResult{Change: decided}, cmp.Or(err, ctx.Err())
	case err != nil:
		return DeleteResult{Change: g.leaveBehind(decided, "it could not be learned what would go with it: %s", redact.Scrub(err.Error()))}, nil
	case found != nil:
		left := g.leaveBehind(decided, "%s would go with it; it goes only if this run removes that too", found)
		left.MayGo = g.mayRemove(found.Keeper())
		return DeleteResult{Change: left, dependent: found}, nil
	}
	return DeleteResult{Change: decided}, nil
}

// mayRemove tells whether a dependent may belong to this state, so that the same run can still remove it.
func (g Gate) mayRemove(found dependents.Dependent) bool {
	holder := g.dependentSearch.Holder
	mayBeOfThisState := found.Origin == "" || holder.SharesOrigin(found.Origin) || holder.IsNamedByFolder()
	return found.Holder != "" && mayBeOfThisState
}

// leaveBehind lets go of an object so that the next create can take it back.
func (g Gate) leaveBehind(change Change, reason string, args ...any) Change {
	change.unclaims = true
	if g.keepsMarks {
		change.unmark = nil
	}
	return change.Is(Disown, "is no longer wanted, and stays because "+reason, args...).WithWarning()
}

// Delete sends the DELETE for live, unless something wanted would go with it.
func (g Gate) Delete(ctx context.Context, decided Change, live *kube.Object) (DeleteResult, error) {
	result, err := g.Judge(ctx, decided, live)
	if err != nil || result.Action != Delete {
		return result, err
	}
	result.Gone, err = g.cluster.Delete(ctx, live, g.propagation) //nolint:forbidigo // This is the gate.
	return result, err
}
