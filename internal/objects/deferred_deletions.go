package objects

import (
	"context"
	"slices"
	"sync"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// DeferredDeletions has the Namespaces and CRDs that a run has left for a dependent. Terraform destroys resources that do not
// depend on each other in any order, so the dependent may yet go.
type DeferredDeletions struct {
	mu      sync.Mutex
	waiting []deferredDeletion
}

type deferredDeletion struct {
	Gate
	// container is the object as it was left.
	container *kube.Object
	dependent kube.Ref
}

func (w *DeferredDeletions) add(g Gate, container *kube.Object, dependent kube.Ref) {
	if w == nil || container == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting = append(w.waiting, deferredDeletion{Gate: g, container: container, dependent: dependent})
}

// Spare keeps the Namespaces and CRDs of some objects from being deleted later, since those objects are about to be made
// again.
func (w *DeferredDeletions) Spare(returning []kube.Ref) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting = slices.DeleteFunc(w.waiting, func(one deferredDeletion) bool {
		return slices.ContainsFunc(returning, func(ref kube.Ref) bool { return ref.GoesWith(one.container) })
	})
}

// Retry deletes those whose last dependent has gone, and does not wait for them. The user has been told that each stays,
// so a failure changes nothing.
func (w *DeferredDeletions) Retry(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var still []deferredDeletion
	for _, one := range w.waiting {
		settled := false
		err := kube.WhileContended(func() (err error) {
			settled, err = one.retry(ctx)
			return err
		})
		if err != nil || !settled {
			still = append(still, one)
		}
	}
	w.waiting = still
}

func (w *deferredDeletion) retry(ctx context.Context) (settled bool, err error) {
	known, err := w.cluster.Get(ctx, w.dependent)
	if err != nil || known != nil && known.GetDeletionTimestamp() == nil {
		return false, err
	}
	live, err := w.cluster.Get(ctx, kube.RefOf(w.container))
	if err != nil {
		return false, err
	}
	if live == nil || live.GetUID() != w.container.GetUID() || !ownership.IsUnclaimed(live) {
		return true, nil
	}
	result, err := w.Delete(ctx, Change{Ref: kube.RefOf(live)}.Is(Delete, "has lost its last dependent"), live)
	ChangeSet{result.Change}.Log(ctx)
	if result.dependent != nil {
		w.dependent = result.dependent.Keeper().Ref
	}
	return result.Action == Delete, err
}
