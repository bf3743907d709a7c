package objects

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Result is the outcome of Apply or Check. That of Apply is valid after an error too.
type Result struct {
	// Inventory is what state must have now.
	Inventory Inventory
	Changes   ChangeSet
	// Present names the wanted objects that exist.
	Present []kube.Ref
}

// Apply brings the cluster to the intent: it writes what is wanted, and then removes what is not. If anything is
// refused, nothing is changed. An intent that wants nothing is a destroy.
func Apply(ctx context.Context, cluster Cluster, in Intent) (Result, error) {
	untouched := Result{Inventory: in.Inventory}
	in, err := in.prepare(ctx, cluster)
	if err != nil {
		return untouched, err
	}
	e, err := decideWhenFree(ctx, cluster, in)
	if err != nil {
		return untouched, err
	}
	e.changes.Log(ctx)
	if err := e.changes.Refusal(in.Policy); err != nil {
		return untouched, err
	}
	err = kube.SecretsIn(in.Want).HideIn(e.execute(ctx))
	return e.result(err == nil), err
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
		if len(foreign) == 0 || slices.ContainsFunc(foreign, func(c Change) bool { return c.freeAt.IsZero() || c.freeAt.After(giveUpAt) }) {
			return "", nil
		}
		return foreign[0].String(), nil
	})
	return e, err
}

// Check tells what Apply would do if the configuration had not changed, and writes nothing.
func Check(ctx context.Context, cluster Cluster, in Intent) (Result, error) {
	in.Before, in.Take = nil, TakeNothing
	in, err := in.prepare(ctx, cluster)
	if err != nil {
		return Result{}, err
	}
	in.Before = in.Want
	snapshot, err := Observe(ctx, cluster, in)
	if err != nil {
		return Result{}, err
	}
	changes := Decide(in, snapshot)
	changes.With(Create, Update, Foreign, Delete, Release).Log(ctx)
	// State learns of what a run that died has written, and forgets what was dropped and is no longer ours.
	var held, wanted []kube.Ref
	for _, change := range changes {
		if live := snapshot.live(change.Ref); live != nil && in.Holder.holds(live) {
			held = append(held, change.Ref)
		}
		if change.IsWanted() {
			wanted = append(wanted, change.Ref)
		}
	}
	forgotten := kube.Without(in.Inventory.Refs, slices.Concat(held, wanted))
	in.Inventory.Refs = kube.Union(kube.Without(in.Inventory.Refs, forgotten), held)
	return Result{Inventory: in.Inventory, Changes: changes}, nil
}

// Finish records in the cluster that a create has succeeded. Until then another state may take its objects once
// they are stale, and the next create of this state inherits them.
func Finish(ctx context.Context, cluster Cluster, holder Holder, applied Result) error {
	if !holder.Unfinished {
		return nil
	}
	first := applied.Changes.With(Create, Update)
	// An earlier attempt may have begun with an object that is now on its way to another resource.
	for _, ref := range slices.Concat(first[:min(len(first), 1)].Refs(), applied.Changes.With(Defer).Refs()) {
		err := whileContended(func() error {
			live, err := cluster.Get(ctx, ref)
			if live == nil || kube.Annotation(live, unfinishedPrefix+holder.ID) == "" {
				return err
			}
			_, err = cluster.Amend(ctx, live, annotationPatch([]string{unfinishedPrefix + holder.ID}, nil))
			return err
		})
		if err != nil {
			return fmt.Errorf("recording the end of the create on %s: %w", ref, err)
		}
	}
	return nil
}

// ClearForHelm decides about the objects that Helm is about to write, and moves the marks of those that it takes over.
// Helm must not write those that are to be left.
func ClearForHelm(ctx context.Context, cluster Cluster, in Intent) (left ChangeSet, err error) {
	in.Drift = DriftPolicy{Mode: DriftOff}
	in.Stay = kube.Without(in.Inventory.Refs, kube.RefsOf(in.Want))
	snapshot, err := Observe(ctx, cluster, in)
	if err != nil {
		return nil, err
	}
	changes := Decide(in, snapshot)
	changes.Log(ctx)
	for _, change := range changes.With(Update) {
		var adopted map[string]string
		if in.Holder.Unfinished {
			adopted = map[string]string{adoptedKey: "true"}
		}
		err := whileContended(func() error {
			live, err := cluster.Get(ctx, change.Ref)
			if live != nil {
				_, err = cluster.Amend(ctx, live, annotationPatch(change.unmark, adopted))
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("taking over %s: %w", change.Ref, err)
		}
	}
	return changes.With(Leave), nil
}

// DeleteHooks deletes the objects of a release's hook, which carry no mark. It refuses any that somebody holds.
func DeleteHooks(ctx context.Context, cluster Cluster, holder Holder, refs []kube.Ref) error {
	for _, ref := range refs {
		err := whileContended(func() error {
			live, err := cluster.Get(ctx, ref)
			if live == nil {
				return err
			}
			if rival := holder.rival(live); rival != "" {
				return Held("%s is a hook of the chart, but belongs to %s; rename one of them", ref, rival)
			}
			LogDecision(ctx, ref.String(), string(Delete), "is a hook whose policy asks for that")
			_, err = cluster.Delete(ctx, live, false)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
