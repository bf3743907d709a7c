package objects

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// fewChanges is how many changes are made one by one, in the order of the documents.
const fewChanges = 16

// ranks orders the common kinds: an object needs at most those of a lower rank.
var ranks = map[string]int{
	"ConfigMap": 1, "ServiceAccount": 1, "Service": 1, "Role": 1, "ClusterRole": 1, "NetworkPolicy": 1, "PersistentVolumeClaim": 1,
	"Secret": 2, "RoleBinding": 2, "ClusterRoleBinding": 2,
	"Deployment": 3, "DaemonSet": 3, "StatefulSet": 3, "CronJob": 3, "Ingress": 3, "HorizontalPodAutoscaler": 3, "PodDisruptionBudget": 3,
}

func rankOf(ref kube.Ref) int {
	if ref.IsCustom() {
		return 0
	}
	return ranks[ref.Kind]
}

// wavesOf groups the indexes of changes that can be made at once. Neighbours of the common kinds go by rank. Any other
// kind, such as a webhook or a quota, may bear on what follows it, and so keeps its place.
func wavesOf(changes ChangeSet, indexes []int, reversed bool) (waves [][]int) {
	if len(indexes) <= fewChanges {
		return slices.Collect(slices.Chunk(indexes, 1))
	}
	rank := func(i int) int { return rankOf(changes[i].Ref) }
	sameKind := func(a, b int) bool { return changes[a].Ref.GroupVersionKind() == changes[b].Ref.GroupVersionKind() }
	for _, stretch := range runsOf(indexes, func(a, b int) bool { return rank(a) > 0 && rank(b) > 0 || sameKind(a, b) }) {
		stretch = slices.SortedStableFunc(slices.Values(stretch), func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })
		ranked := runsOf(stretch, func(a, b int) bool { return rank(a) == rank(b) })
		if reversed {
			slices.Reverse(ranked)
		}
		waves = append(waves, ranked...)
	}
	return waves
}

func runsOf(indexes []int, together func(a, b int) bool) (runs [][]int) {
	for n, i := range indexes {
		if n == 0 || !together(indexes[n-1], i) {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], i)
	}
	return runs
}

// carryOutAll makes changes concurrently. After a failure it starts no more, and lets those under way end, so that
// what they wrote is known.
func (e *execution) carryOutAll(ctx context.Context, indexes []int) error {
	if len(indexes) == 1 {
		return e.carryOut(ctx, indexes[0])
	}
	var mu sync.Mutex
	var failed atomic.Bool
	errs, _ := kube.Each(ctx, indexes, func(ctx context.Context, i int) (err, _ error) {
		if failed.Load() {
			return nil, nil
		}
		mu.Lock()
		alone := e.fork(e.changes[i].Ref)
		mu.Unlock()
		err = alone.carryOut(ctx, i)
		if err != nil {
			failed.Store(true)
		}
		mu.Lock()
		defer mu.Unlock()
		e.join(alone, i)
		return err, nil
	})
	return cmp.Or(errs...)
}

// fork returns an execution for one object, which shares nothing that it writes but its own element of the changes.
func (e *execution) fork(ref kube.Ref) *execution {
	identity := ref.Identity()
	alone := *e
	alone.Decider = new(*e.Decider)
	alone.snapshot.Objects = map[kube.Ref]Observed{identity: e.snapshot.Objects[identity]}
	alone.latest = map[kube.Ref]*kube.Object{identity: e.latest[identity]}
	alone.attempted = nil
	alone.staying = slices.Clip(e.staying)
	return &alone
}

func (e *execution) join(alone *execution, index int) {
	change := e.changes[index]
	identity := change.Ref.Identity()
	e.snapshot.Objects[identity] = alone.snapshot.Objects[identity]
	e.latest[identity] = alone.latest[identity]
	e.attempted = append(e.attempted, alone.attempted...)
	if !change.IsWanted() && e.latest[identity] != nil {
		e.noteIfStaying(change)
	}
}
