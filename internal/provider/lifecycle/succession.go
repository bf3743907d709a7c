package lifecycle

import (
	"context"
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// This file has what passes between the destroy and the create of a replacement while they are applied.

// continues tells whether the create that replaces an unfinished one may want some of what that holds.
func continues(successor *shared.Successor, address string, holdings []string) bool {
	switch {
	case successor == nil:
		return false
	case successor.ClusterAddress != claims.Unknown && successor.ClusterAddress != address:
		return false
	case successor.Wants == nil:
		return true
	}
	return overlap(successor.Wants, holdings)
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

// leaveUnfinished leaves an unfinished create to its successor, and deletes nothing.
func (r *Resource[M, R]) leaveUnfinished(i *Instance[M, R], successor *shared.Successor, holdings []kube.Ref) {
	if successor.Wants == nil {
		i.Warn("left for the create that follows, whose plan did not know what it names\nIf that is none of these, they stay behind: " + kube.Names(holdings))
	}
	objects.LogDecision(i.Ctx, i.subject, "hand over", "is an unfinished create, which the create that follows continues")
	i.Run.HandOver(claims.Unfinished{Type: r.typeName, Holder: i.Holder.ID, ClusterAddress: i.ClusterAddress(), Holdings: holdings, For: successor.Wants})
}

// leaveUndecided puts off the destroy of a replacement until it is known whether the name has changed.
func (r *Resource[M, R]) leaveUndecided(i *Instance[M, R], word claims.Undecided) {
	// This is the last moment at which a refusal keeps the state.
	i.Report(i.checkCluster())
	if !i.OK() {
		return
	}
	objects.LogDecision(i.Ctx, i.subject, "hand over", "stays if the create that follows turns out to have its name")
	r.memory().replacements.Wait(word, i)
}

// continuePredecessor gives a create what the destroy before it has left, and destroys what no create has wanted.
func (r *Resource[M, R]) continuePredecessor(c *Change[M, R], goal Goal) (continues bool) {
	// A create must know its cluster to tell its own predecessor from a namesake elsewhere.
	if !c.outline.Detached {
		c.Report(c.checkCluster())
	}
	names := claims.Names(goal.Wants())
	wanted, unwanted := r.memory().replacements.StartCreate(c.name(), func(old *Instance[M, R]) bool {
		return old.clusterKey().Is(c.clusterKey()) && overlap(names, claims.NamesOf(r.resourceType.Holdings(old)))
	})
	for _, old := range wanted {
		old = old.within(c.Decoder)
		asUpdate := r.newChange(c.Decoder, c.Config, new(*c.Model), old)
		if len(r.resourceType.Goal(asUpdate).Consequences().Replacing) > 0 {
			unwanted = append(unwanted, old)
			continue
		}
		c.Holder.ID = old.Holder.ID
		c.Inventory = old.Inventory
		*c.Record = *old.Record
		continues = true
	}
	for _, old := range unwanted {
		r.remove(old.within(c.Decoder))
	}
	if continues {
		return true
	}
	unfinished, continues := c.Run.TakeOver(r.typeName, c.ClusterAddress(), goal.Wants())
	if continues {
		c.Holder.ID = unfinished.Holder
		c.Inventory.Refs = unfinished.Holdings
	}
	return continues
}

// offerToRerunJobs serves create_before_destroy, under which a create takes its predecessor's Jobs over as they are. Only
// the destroy that follows knows that it was a replacement, and has them run again.
func (r *Resource[M, R]) offerToRerunJobs(c *Change[M, R], goal Goal) {
	if c.outline.IsRelease || !slices.ContainsFunc(c.Inventory.Refs, kube.Ref.IsJob) {
		return
	}
	r.memory().keepCreateWithJobs(c.Holder.ID, func(d shared.Decoder) {
		c.Decoder = d
		c.Holder.Unfinished = false
		c.Report(c.revisit(d.Ctx, nil, func(ctx context.Context, cluster *kube.Cluster) error { return goal.Converge(ctx, cluster) }))
	})
}
