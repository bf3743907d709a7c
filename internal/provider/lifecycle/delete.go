package lifecycle

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/capt-project/terraform-provider-capt/internal/claims"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Delete removes what the resource holds, as far as its policy allows. Any error keeps the state.
func (r *Resource[M, R]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	i := r.load(d, shared.Get[M](d, req.State), req.Private)
	successor := shared.SuccessorIn(d, req.Private)
	holdings := r.kind.Holdings(i)
	switch {
	case !d.OK():
	case i.outline.Detached:
		i.RefuseIfProtected()
	case i.Holder.Unfinished && continues(successor, i.Place(), claims.NamesOf(holdings)):
		r.handOver(i, successor, holdings)
	default:
		// The Delete of a tainted resource gets its successor's private state in place of its own.
		if successor != nil && !i.private.Seen {
			i.private.Applied, i.Inventory.Imported = true, false
		}
		r.remove(i, holdings)
		if successor != nil {
			i.Waitlist.Spare(holdings)
		}
		i.Waitlist.Retry(ctx)
	}
}

// continues tells whether the create that replaces an unfinished one may want some of what that holds.
func continues(successor *shared.Successor, place string, holdings []string) bool {
	switch {
	case successor == nil:
		return false
	case successor.Place != claims.Unknown && successor.Place != place:
		return false
	case successor.Wants == nil:
		return true
	}
	return slices.ContainsFunc(successor.Wants, func(name string) bool { return slices.Contains(holdings, name) })
}

// handOver leaves an unfinished create to its successor, and deletes nothing.
func (r *Resource[M, R]) handOver(i *Instance[M, R], successor *shared.Successor, holdings []kube.Ref) {
	if successor.Wants == nil {
		i.Warn("left for the create that follows, whose plan did not know what it names\nIf that is none of these, they stay behind: " + kube.Names(holdings))
	}
	objects.LogDecision(i.Ctx, i.subject, "hand over", "is an unfinished create, which the create that follows continues")
	i.Run.HandOver(claims.Unfinished{Type: r.typeName, Holder: i.Holder.ID, Place: i.Place(), Holdings: holdings, For: successor.Wants})
}

func (r *Resource[M, R]) remove(i *Instance[M, R], holdings []kube.Ref) {
	for _, giver := range giverNames(i.Holder) {
		i.Run.StartDestroying(giver, i.Place(), claims.NamesOf(holdings))
	}
	i.isDestroyed = true
	i.Report(i.Discard(func(ctx context.Context, cluster *kube.Cluster) error { return r.kind.Remove(ctx, cluster, i) }))
	if i.OK() {
		i.endOffers()
	}
}
