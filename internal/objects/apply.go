package objects

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// Apply brings the cluster to the intent: it writes what is wanted, and then removes what is not. If anything is
// refused, nothing is changed. An intent that wants nothing is a destroy.
func Apply(ctx context.Context, cluster Cluster, in Intent) (Result, error) {
	untouched := Result{Inventory: in.Inventory}
	if in.isNewAndAlone() {
		result, err := createUnread(ctx, cluster, in)
		if len(result.Inventory.Refs) > 0 {
			return result, err
		}
	}
	e, err := decideAndCheck(ctx, cluster, in)
	if err != nil {
		return untouched, err
	}
	unserved, err := e.awaited(ctx)
	if err != nil {
		return untouched, err
	}
	if len(unserved) > 0 {
		prepared, err := e.prepareKinds(ctx, unserved)
		if err != nil {
			return prepared, err
		}
		// Only now is it known whether those objects have namespaces.
		in.Inventory = prepared.Inventory
		e, err = decideAndCheck(ctx, cluster, in)
		if err != nil {
			return prepared, err
		}
	}
	err = kube.SecretsIn(in.Want).HideIn(e.execute(ctx))
	return e.result(err == nil || e.waitFailed), err
}

// isNewAndAlone tells whether the intent is the create of one object that most likely does not exist.
func (in Intent) isNewAndAlone() bool {
	isNew := in.Holder.Unfinished && len(in.Inventory.Refs) == 0 && in.Take == TakeNothing
	isOneBuiltIn := len(in.Want) == 1 && !kube.RefOf(in.Want[0]).IsCustom()
	return isNew && isOneBuiltIn && in.WaitsForNothing
}

// createUnread saves the read before a write that demands absence. Its inventory is empty if the server has refused that
// write, which leaves the decision to the usual way.
func createUnread(ctx context.Context, cluster Cluster, in Intent) (Result, error) {
	in, err := in.Placed(ctx, cluster)
	if err != nil {
		return Result{}, err
	}
	ref := kube.RefOf(in.Want[0])
	e := newExecution(cluster, in, Snapshot{Refs: []kube.Ref{ref}, Objects: map[kube.Ref]Observed{ref.Identity(): {}}, Time: time.Now()})
	err = e.write(ctx, e.changes[0])
	if kube.IsRefusal(err) {
		return Result{}, err
	}
	e.changes.Log(ctx)
	return e.result(err == nil), kube.SecretsIn(in.Want).HideIn(while("applying", ref, err))
}

func decideAndCheck(ctx context.Context, cluster Cluster, in Intent) (*execution, error) {
	in, err := in.Placed(ctx, cluster)
	if err != nil {
		return nil, err
	}
	e, err := decideWhenFree(ctx, cluster, in)
	if err != nil {
		return nil, err
	}
	e.changes.Log(ctx)
	return e, e.changes.Refusal(in.Policy)
}

// decideWhenFree waits for unfinished creates of others that will have ended or gone stale within the timeout.
func decideWhenFree(ctx context.Context, cluster Cluster, in Intent) (e *execution, err error) {
	giveUpAt := time.Now().Add(StaleAfter(in.Timeout))
	err = kube.Poll(ctx, 0, func(ctx context.Context) (string, error) {
		snapshot, err := Observe(ctx, cluster, in)
		if err != nil {
			return "", kube.Final(err)
		}
		e = newExecution(cluster, in, snapshot)
		foreign := e.changes.With(Foreign)
		staysForeign := func(c Change) bool { return c.freeAt.IsZero() || c.freeAt.After(giveUpAt) }
		if len(foreign) == 0 || slices.ContainsFunc(foreign, staysForeign) {
			return "", nil
		}
		return foreign[0].String(), nil
	})
	return e, err
}

// Check tells what Apply would do if the configuration had not changed, and writes nothing.
func Check(ctx context.Context, cluster Cluster, in Intent) (Result, error) {
	in.Before = nil
	in.Take = TakeNothing
	in.isRefresh = true
	in, err := in.Placed(ctx, cluster)
	if err != nil {
		return Result{}, err
	}
	in.Before = in.Want
	snapshot, err := Observe(ctx, cluster, in)
	if err != nil {
		return Result{}, err
	}
	changes := Decide(in, snapshot)
	changes.outstanding().Log(ctx)
	// State learns of what a run that died has written, and forgets what was dropped and is no longer ours.
	var held, wanted []kube.Ref
	latest := map[kube.Ref]*kube.Object{}
	for _, change := range changes {
		live := snapshot.Live(change.Ref)
		latest[change.Ref.Identity()] = live
		if change.Action == Delete || live != nil && in.Holder.Holds(live) {
			held = append(held, change.Ref)
		}
		if change.IsWanted() {
			wanted = append(wanted, change.Ref)
		}
	}
	forgotten := kube.Without(in.Inventory.Refs, slices.Concat(held, wanted))
	in.Inventory.Refs = kube.Union(kube.Without(in.Inventory.Refs, forgotten), held)
	return Result{Inventory: in.Inventory, Changes: changes, latest: latest}, nil
}

// Finish records in the cluster that a create has succeeded. Until then another state may take its objects once
// they are stale, and the next create of this state inherits them.
func Finish(ctx context.Context, cluster Cluster, holder ownership.Holder, applied Result) error {
	if !holder.Unfinished {
		return nil
	}
	// An earlier attempt may have begun with an object that is now on its way to another resource.
	refs := applied.Changes.With(Defer).Refs()
	if applied.first != nil {
		refs = slices.Insert(refs, 0, *applied.first)
	}
	for _, ref := range refs {
		// Most objects are still as they were written, and need not be read again.
		known := applied.Live(ref)
		err := kube.WhileContended(func() (err error) {
			live := known
			known = nil
			if live == nil {
				live, err = cluster.Get(ctx, ref)
			}
			if live == nil || kube.Annotation(live, ownership.UnfinishedPrefix+holder.ID) == "" {
				return err
			}
			_, err = cluster.PatchIfUnchanged(ctx, live, kube.AnnotationPatch([]string{ownership.UnfinishedPrefix + holder.ID}, nil))
			if apierrors.IsNotFound(err) {
				return nil
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("recording the end of the create on %s: %w", ref, err)
		}
	}
	return nil
}
