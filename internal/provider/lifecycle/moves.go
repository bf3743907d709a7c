package lifecycle

import (
	"slices"
	"sync"

	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// This file tells the run what a plan deletes and wants, so that it can refuse a move that nobody has announced.

// refuseMoves fails the plan if one resource deletes what another wants. It comes last in a plan. Either argument may be
// nil.
func (s *Connection) refuseMoves(giver *claims.Giver, receiver *claims.Receiver) {
	if !s.OK() {
		return
	}
	for _, move := range s.Run.FindMoves(giver, receiver) {
		s.RefuseMove(s.Decoder, move.Explain(), move.IsUnsure)
	}
}

func (i *Instance[M, R]) knowsHandOver() bool {
	return i.outline.HandOver == nil || shared.IsKnown(i.Ctx, *i.outline.HandOver)
}

// newGiver describes an instance as one that may delete things. It is nil for an instance that deletes nothing.
func (r *Resource[M, R]) newGiver(i *Instance[M, R], claimant string, departure claims.Departure) *claims.Giver {
	if i.outline.OnlyPatches || i.outline.Detached {
		return nil
	}
	return &claims.Giver{
		Claimant: claimant, Type: r.typeName, HolderID: i.Holder.ID, Cluster: i.clusterKey(), Holdings: r.resourceType.Holdings(i),
		WayOut: claims.WayOut{Departure: departure, HasHandOver: i.outline.HandOver != nil, Entries: i.handOver, IsRelease: i.outline.IsRelease},
	}
}

// leaving describes what the destroy of an instance deletes. It is nil if that is nothing.
func (r *Resource[M, R]) leaving(i *Instance[M, R], claimant string, departure claims.Departure) *claims.Giver {
	giver := r.newGiver(i, claimant, departure)
	if giver == nil || i.common.Policy() == objects.PolicyAbandon {
		return nil
	}
	giver.Refs = objects.NewHandOver(i.handOver).Without(giver.Holdings)
	later := i.forLaterCall()
	giver.Effects = sync.OnceValue(func() []preview.Effect { return r.previewRemoval(later).Effects })
	return giver
}

// giver describes what an update deletes. It is nil if the update can delete nothing.
func (p *plan[M, R]) giver(consequences Consequences) *claims.Giver {
	giver := p.resource.newGiver(p.Prior, p.claimant, claims.Stays)
	// The policy of a release or an add-on is about its destroy, and not about the objects that it drops.
	abandons := p.common.Policy() == objects.PolicyAbandon && consequences.Deletes
	isDetachedRelease := p.outline.Detached && p.outline.IsRelease
	if giver == nil || abandons || isDetachedRelease {
		return nil
	}
	giver.WayOut.Entries = p.handOver
	effects := p.effects
	giver.Refs = preview.DeletedBy(effects)
	if effects == nil {
		drops, isKnown := p.drops(consequences)
		giver.Refs = drops
		giver.IsUnsure = !isKnown
		effects = preview.Deleting(drops)
	}
	giver.Effects = func() []preview.Effect { return effects }
	return giver
}

// receiver returns all that a plan with work wants, but for the objects that it is known to hold already.
func (p *plan[M, R]) receiver() *claims.Receiver {
	if p.outline.Detached || p.outline.OnlyPatches {
		return nil
	}
	names := claims.Names(p.goal.Wants())
	for _, effect := range p.effects {
		if effect.IsHeldByAnother() {
			names = append(names, claims.NameOf(effect.Ref))
		}
	}
	if p.Prior.isInSync() && !p.IsCreate {
		held := map[string]bool{}
		for _, name := range claims.NamesOf(p.Inventory.Refs) {
			held[name] = true
		}
		names = slices.DeleteFunc(names, func(name string) bool { return held[name] })
	}
	return &claims.Receiver{Claimant: p.claimant, Cluster: p.clusterKey(), Names: names, IsRelease: p.outline.IsRelease, TakesOver: p.outline.TakesObjects}
}
