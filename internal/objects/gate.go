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
	// tenants says whose objects count under the third rule.
	tenants tenant.Search
	// dependents is "" for the default, by which they go after their owner.
	dependents metav1.DeletionPropagation
}

func (d *decider) gate(cluster Cluster) gate {
	search := tenant.Search{Holder: d.Holder, Inherited: d.inheritedIDs()}
	made := gate{cluster: cluster, tenants: search}
	if d.Removal.Foreground {
		made.dependents = metav1.DeletePropagationForeground
	}
	return made
}

// ruling is what the gate makes of a deletion. Its action stays Delete only if that may go ahead.
type ruling struct {
	Change
	// tenant is the object for which a Namespace or CRD stays, or nil.
	tenant *tenant.Tenant
	// gone means that the object was deleted, and has not lingered.
	gone bool
}

// judge applies the third rule to a decision about live. A forecast stops here.
func (g gate) judge(ctx context.Context, decided Change, live *kube.Object) (ruling, error) {
	if decided.Action != Delete || !decided.Ref.IsFoundation() {
		return ruling{Change: decided}, nil
	}
	found, err := g.tenants.Find(ctx, g.cluster, live)
	switch {
	case ctx.Err() != nil, kube.IsUnreachable(err):
		// Nothing could be written either, and the next run looks again.
		return ruling{Change: decided}, cmp.Or(err, ctx.Err())
	case err != nil:
		return ruling{Change: g.leaveBehind(decided, "it could not be learned what would go with it: %s", veil.Scrub(err.Error()))}, nil
	case found != nil:
		left := g.leaveBehind(decided, "%s would go with it; it goes only if this run removes that too", found)
		left.MayGo = g.mayRemove(found.Keeper())
		return ruling{Change: left, tenant: found}, nil
	}
	return ruling{Change: decided}, nil
}

// mayRemove tells whether a tenant may belong to this state, so that the same run can still remove it.
func (g gate) mayRemove(found tenant.Tenant) bool {
	holder := g.tenants.Holder
	return found.Holder != "" && (found.Origin == "" || holder.SharesOrigin(found.Origin) || holder.IsNamedByFolder())
}

// leaveBehind lets go of an object so that the next create can take it back.
func (g gate) leaveBehind(change Change, reason string, args ...any) Change {
	change.unclaims = true
	if g.tenants.Holder.IsRelease() {
		// Helm installs only over objects that have its marks.
		change.unmark = nil
	}
	return change.Is(Release, "is no longer wanted, and stays because "+reason, args...).warning()
}

// delete sends the DELETE that was decided for live, unless the third rule forbids it.
func (g gate) delete(ctx context.Context, decided Change, live *kube.Object) (ruling, error) {
	ruled, err := g.judge(ctx, decided, live)
	if err != nil || ruled.Action != Delete {
		return ruled, err
	}
	ruled.gone, err = g.cluster.Delete(ctx, live, g.dependents) //nolint:forbidigo // This is the gate.
	return ruled, err
}
