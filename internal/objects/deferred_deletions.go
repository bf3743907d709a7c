package objects

import (
	"context"
	"slices"
	"sync"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// Waitlist has the Namespaces and CRDs that a run has left for a tenant. Terraform destroys resources that do not
// depend on each other in any order, so the tenant may yet go.
type Waitlist struct {
	mu      sync.Mutex
	waiting []waiter
}

type waiter struct {
	gate
	// foundation is the object as it was left.
	foundation *kube.Object
	tenant     kube.Ref
}

func (w *Waitlist) add(g gate, foundation *kube.Object, tenant kube.Ref) {
	if w == nil || foundation == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting = append(w.waiting, waiter{gate: g, foundation: foundation, tenant: tenant})
}

// Spare takes off the list what these objects need, since they are about to be made again.
func (w *Waitlist) Spare(returning []kube.Ref) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting = slices.DeleteFunc(w.waiting, func(one waiter) bool {
		return slices.ContainsFunc(returning, func(ref kube.Ref) bool { return ref.GoesWith(one.foundation) })
	})
}

// Retry deletes those whose last tenant has gone, and does not wait for them. The user has been told that each stays,
// so a failure changes nothing.
func (w *Waitlist) Retry(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var still []waiter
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

func (w *waiter) retry(ctx context.Context) (settled bool, err error) {
	known, err := w.cluster.Get(ctx, w.tenant)
	if err != nil || known != nil && known.GetDeletionTimestamp() == nil {
		return false, err
	}
	live, err := w.cluster.Get(ctx, kube.RefOf(w.foundation))
	if err != nil {
		return false, err
	}
	if live == nil || live.GetUID() != w.foundation.GetUID() || !hold.IsUnclaimed(live) {
		return true, nil
	}
	ruled, err := w.delete(ctx, Change{Ref: kube.RefOf(live)}.Is(Delete, "has lost its last tenant"), live)
	ChangeSet{ruled.Change}.Log(ctx)
	if ruled.tenant != nil {
		w.tenant = ruled.tenant.Keeper().Ref
	}
	return ruled.Action == Delete, err
}
