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
// The decider judges the first two from the object as it was read, and a DELETE fails unless the object is still so.
// The third needs a look at the cluster, which the gate takes just before.

// gate is the only sender of a DELETE.
type gate struct {
	cluster Cluster
	// dependentSearch says whose objects count under the third rule.
	dependentSearch dependents.Search
	// propagation is "" for the default, by which they go after their owner.
	propagation metav1.DeletionPropagation
}

func (d *decider) gate(cluster Cluster) gate {
	search := dependents.Search{Holder: d.Holder, Inherited: d.inheritedIDs()}
	made := gate{cluster: cluster, dependentSearch: search}
	if d.Removal.Foreground {
		made.propagation = metav1.DeletePropagationForeground
	}
	return made
}

// deleteResult is what the gate makes of a deletion. Its action stays Delete only if that may go ahead.
type deleteResult struct {
	Change
	// dependent is the object for which a Namespace or CRD stays, or nil.
	dependent *dependents.Dependent
	// gone means that the object was deleted, and has not lingered.
	gone bool
}

// judge applies the third rule to a decision about live. A preview stops here.
func (g gate) judge(ctx context.Context, decided Change, live *kube.Object) (deleteResult, error) {
	if decided.Action != Delete || !decided.Ref.IsNamespaceOrCRD() {
		return deleteResult{Change: decided}, nil
	}
	found, err := g.dependentSearch.Find(ctx, g.cluster, live)
	switch {
	case ctx.Err() != nil, kube.IsUnreachable(err):
		// Nothing could be written either, and the next run looks again.
		return deleteResult{Change: decided}, cmp.Or(err, ctx.Err())
	case err != nil:
		return deleteResult{Change: g.leaveBehind(decided, "it could not be learned what would go with it: %s", redact.Scrub(err.Error()))}, nil
	case found != nil:
		left := g.leaveBehind(decided, "%s would go with it; it goes only if this run removes that too", found)
		left.MayGo = g.mayRemove(found.Keeper())
		return deleteResult{Change: left, dependent: found}, nil
	}
	return deleteResult{Change: decided}, nil
}

// mayRemove tells whether a dependent may belong to this state, so that the same run can still remove it.
func (g gate) mayRemove(found dependents.Dependent) bool {
	holder := g.dependentSearch.Holder
	return found.Holder != "" && (found.Origin == "" || holder.SharesOrigin(found.Origin) || holder.IsNamedByFolder())
}

// leaveBehind lets go of an object so that the next create can take it back.
func (g gate) leaveBehind(change Change, reason string, args ...any) Change {
	change.unclaims = true
	if g.dependentSearch.Holder.IsRelease() {
		// Helm installs only over objects that have its marks.
		change.unmark = nil
	}
	return change.Is(Disown, "is no longer wanted, and stays because "+reason, args...).warning()
}

// delete sends the DELETE that was decided for live, unless the third rule forbids it.
func (g gate) delete(ctx context.Context, decided Change, live *kube.Object) (deleteResult, error) {
	result, err := g.judge(ctx, decided, live)
	if err != nil || result.Action != Delete {
		return result, err
	}
	result.gone, err = g.cluster.Delete(ctx, live, g.propagation) //nolint:forbidigo // This is the gate.
	return result, err
}
