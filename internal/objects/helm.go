package objects

import (
	"context"
	"fmt"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// ClearForHelm decides about the objects that Helm is about to write, and prepares those that exist: it moves the marks
// of those that are taken over, clears obstacles, and changes the intent's objects to keep what an autoscaler manages.
// Helm must not write those that are to be left.
func ClearForHelm(ctx context.Context, cluster Cluster, in Intent) (left ChangeSet, err error) {
	in.Drift = DriftPolicy{Mode: DriftOff}
	in.Stay = kube.Without(in.Inventory.Refs, kube.RefsOf(in.Want))
	snapshot, err := Observe(ctx, cluster, in)
	if err != nil {
		return nil, err
	}
	e := newExecution(cluster, in, snapshot)
	e.changes.With(Update, Leave).Log(ctx)
	for i := range e.changes {
		if err := e.whileValid(ctx, i, e.clearForHelm); err != nil {
			return nil, fmt.Errorf("preparing %s: %w", e.changes[i].Ref, err)
		}
	}
	return e.changes.With(Leave), nil
}

func (e *execution) clearForHelm(ctx context.Context, change Change) error {
	if change.Action == Update {
		var adopted map[string]string
		if e.Holder.Unfinished {
			adopted = map[string]string{adoptedKey: "true"}
		}
		if err := e.amend(ctx, change.Ref, annotationPatch(change.unmark, adopted)); err != nil {
			return err
		}
	}
	if change.Action == Leave {
		return nil
	}
	return e.makeRoom(ctx, change.want)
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
