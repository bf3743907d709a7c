package lifecycle

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Delete removes what the resource holds, as far as its policy allows. Any error keeps the state.
func (r *Resource[M, R]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	i := r.load(d, shared.Get[M](d, req.State), req.Private)
	successor := shared.SuccessorIn(d, req.Private)
	holdings := r.resourceType.Holdings(i)
	switch {
	case !d.OK():
	case i.outline.Detached:
		i.RefuseIfProtected()
	case successor == nil:
		r.remove(i)
		i.DeferredDeletions.Retry(ctx)
	case successor.Undecided != nil:
		r.leaveUndecided(i, *successor.Undecided)
	case i.Holder.Unfinished && continues(successor, i.ClusterAddress(), claims.NamesOf(holdings)):
		r.checkInputs(i, successor)
		if d.OK() {
			r.leaveUnfinished(i, successor, holdings)
		}
	default:
		r.removeReplaced(i, successor)
		i.DeferredDeletions.Spare(holdings)
		i.DeferredDeletions.Retry(ctx)
	}
}

// checkInputs fails a replacement before its destroy, if Terraform would refuse its create as not the one that was planned.
func (r *Resource[M, R]) checkInputs(i *Instance[M, R], successor *shared.Successor) {
	checker, checks := r.resourceType.(InputChecker[M, R])
	if checks && successor.Inputs != nil {
		i.Report(checker.CheckInputs(i, successor.Inputs))
	}
}

func (r *Resource[M, R]) removeReplaced(i *Instance[M, R], successor *shared.Successor) {
	// The Delete of a tainted resource gets its successor's private state in place of its own.
	if !i.private.Seen {
		i.private.Applied = true
		i.Inventory.Imported = false
	}
	i.handOver = successor.HandOver
	r.checkInputs(i, successor)
	if i.OK() {
		r.remove(i)
	}
}

func (r *Resource[M, R]) remove(i *Instance[M, R]) {
	i.isDestroyed = true
	if !i.Holder.Unfinished {
		i.rerunsJobs = func(successor string) bool { return r.memory().createWithJobs(successor) != nil }
	}
	i.Report(i.Discard(func(ctx context.Context, cluster *kube.Cluster) error { return r.resourceType.Remove(ctx, cluster, i) }))
	for _, successor := range i.successors {
		r.memory().createWithJobs(successor)(i.Decoder)
	}
}
