package claims

import (
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
)

// ClusterKey is a resource's cluster, as far as a plan knows it. Either field may be empty.
type ClusterKey struct {
	Address, ClusterID string
}

// Is tells whether two keys surely stand for one cluster.
func (p ClusterKey) Is(other ClusterKey) bool {
	hasSameAddress := p.Address != Unknown && p.Address == other.Address
	hasSameID := p.ClusterID != "" && p.ClusterID == other.ClusterID
	return hasSameAddress || hasSameID
}

// Giver is a resource whose plan deletes things that another might want.
type Giver struct {
	Claimant, Type, HolderID string
	Cluster                  ClusterKey
	// Refs names all that it may delete, and Holdings all that it has.
	Refs, Holdings []kube.Ref
	// IsUnsure means that its input is not known, so that it may keep all of them.
	IsUnsure bool
	WayOut   WayOut
	// Effects tells what really becomes of them. It may read the cluster, and is called only if another resource wants one.
	Effects func() []preview.Effect
}

// Receiver is a resource whose plan has work, and wants things.
type Receiver struct {
	Claimant string
	Cluster  ClusterKey
	Names    []string
	// IsRelease and TakesOver tell whether it gets an object that has, or needs, Helm's marks.
	IsRelease, TakesOver bool
}

// Move is things that one resource of a plan deletes, or may, while others want them.
type Move struct {
	*Giver
	Wanted []kube.Ref
	// NeedsTakeOwnership means that a receiver would be refused what is handed over to it.
	NeedsTakeOwnership bool
}

// FailedCreate is an unfinished create in state, with the names of all that it has or wanted.
type FailedCreate struct {
	Type, HolderID string
	Names          []string
}

// NoteFailedCreate records one that was refreshed, which Terraform does before it plans the next attempt.
func (r *Run) NoteFailedCreate(failed FailedCreate) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failedCreates = append(r.failedCreates, failed)
}

// FindMoves records what one resource's plan gives up and wants. Either may be nil. It returns the moves between it and
// the resources that were planned before it, so each move is found once, whichever of the two comes second.
func (r *Run) FindMoves(giver *Giver, receiver *Receiver) (moves []Move) {
	candidates := r.record(giver, receiver)
	if len(candidates) == 0 || !r.ServesPlan() {
		return nil
	}
	for _, move := range candidates {
		if !move.IsUnsure {
			move.Wanted = slices.DeleteFunc(move.Wanted, func(ref kube.Ref) bool { return !r.isDeleted(move.Giver, ref) })
		}
		if len(move.Wanted) > 0 {
			moves = append(moves, *move)
		}
	}
	return moves
}

func (r *Run) record(giver *Giver, receiver *Receiver) (candidates []*Move) {
	r.mu.Lock()
	defer r.mu.Unlock()
	meet := func(giver *Giver, receiver *Receiver, name string) {
		if giver.Claimant == receiver.Claimant || !giver.Cluster.Is(receiver.Cluster) || r.isDeposed(giver) {
			return
		}
		at := slices.IndexFunc(candidates, func(move *Move) bool { return move.Giver == giver })
		if at < 0 {
			at = len(candidates)
			candidates = append(candidates, &Move{Giver: giver})
		}
		candidates[at].add(receiver, name)
	}
	if giver != nil {
		for _, name := range NamesOf(giver.Refs) {
			r.givers[name] = append(r.givers[name], giver)
			for _, other := range r.receivers[name] {
				meet(giver, other, name)
			}
		}
	}
	if receiver != nil {
		for _, name := range receiver.Names {
			r.receivers[name] = append(r.receivers[name], receiver)
			for _, other := range r.givers[name] {
				meet(other, receiver, name)
			}
		}
	}
	return candidates
}

func (m *Move) add(receiver *Receiver, name string) {
	ref := m.Refs[slices.IndexFunc(m.Refs, func(ref kube.Ref) bool { return NameOf(ref) == name })]
	if !slices.Contains(m.Wanted, ref) {
		m.Wanted = append(m.Wanted, ref)
	}
	crossesHelm := receiver.IsRelease || m.WayOut.IsRelease && !ref.IsNamespace()
	m.NeedsTakeOwnership = m.NeedsTakeOwnership || crossesHelm && !receiver.TakesOver
}

// isDeposed recognises an instance that was replaced under create_before_destroy by a create that failed. Terraform plans
// its destroy like any other, and makes it only after the next create.
func (r *Run) isDeposed(giver *Giver) bool {
	return giver.WayOut.Departure == Destroyed && slices.ContainsFunc(r.failedCreates, func(failed FailedCreate) bool {
		isWanted := func(ref kube.Ref) bool { return slices.Contains(failed.Names, NameOf(ref)) }
		return failed.Type == giver.Type && failed.HolderID != giver.HolderID && slices.ContainsFunc(giver.Holdings, isWanted)
	})
}

// isDeleted tells whether this plan deletes an object. A shared Namespace goes only if all of its holders let go.
func (r *Run) isDeleted(giver *Giver, ref kube.Ref) bool {
	effects := giver.Effects()
	at := slices.IndexFunc(effects, func(effect preview.Effect) bool { return effect.Ref.Identity() == ref.Identity() })
	if at < 0 || !effects[at].Deletes() {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	keepsItsHold := func(holder string) bool {
		return !slices.ContainsFunc(r.givers[NameOf(ref)], func(other *Giver) bool { return other.HolderID == holder && !other.IsUnsure })
	}
	return !slices.ContainsFunc(effects[at].OtherHolders, keepsItsHold)
}

// Explain says what is wrong with a move, and what to write.
func (m Move) Explain() string {
	entries := make([]string, len(m.Wanted))
	titles := make([]string, len(m.Wanted))
	for i, ref := range m.Wanted {
		entries[i] = objects.HandOverEntry(ref)
		titles[i] = ref.String()
	}
	way := m.WayOut
	way.Entries = slices.Concat(way.Entries, slices.Sorted(slices.Values(entries)))
	if m.NeedsTakeOwnership && way.Departure == Stays {
		way.ForReceiver = "take_ownership = true"
	}
	return way.Explain(titles, m.IsUnsure)
}
