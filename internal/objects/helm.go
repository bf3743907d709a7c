package objects

import (
	"context"
	"fmt"
	"reflect"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// ClearForHelm decides about the objects that Helm is about to write, and prepares those that exist: it moves the marks
// of those that are taken over, clears obstacles, and changes the intent's objects to keep what an autoscaler manages.
// Helm must not write those that are to be left.
func ClearForHelm(ctx context.Context, cluster Cluster, in Intent) (left ChangeSet, err error) {
	in.Drift = drift.Policy{Mode: drift.Off}
	in.Stay = kube.Without(in.Inventory.Refs, kube.RefsOf(in.Want))
	snapshot, err := Observe(ctx, cluster, in)
	if err != nil {
		return nil, err
	}
	e := newExecution(cluster, in, snapshot)
	e.changes.With(Update, Leave).Log(ctx)
	if err := e.changes.Refusal(in.Policy); err != nil {
		return nil, err
	}
	for i := range e.changes {
		if err := e.whileValid(ctx, i, e.clearForHelm); err != nil {
			return nil, fmt.Errorf("preparing %s: %w", e.changes[i].Ref, err)
		}
	}
	return e.changes.With(Leave), nil
}

func (e *execution) clearForHelm(ctx context.Context, change *Change) error {
	if change.reruns {
		return e.makeWayForRerun(ctx, *change)
	}
	if change.Action == Update {
		var adopted map[string]string
		if e.Holder.Unfinished {
			adopted = map[string]string{ownership.AdoptedKey: "true"}
		}
		if err := e.amend(ctx, change.Ref, kube.AnnotationPatch(change.unmark, adopted)); err != nil {
			return err
		}
	}
	live := e.latest[change.Ref.Identity()]
	if change.Action == Leave || live == nil {
		return nil
	}
	next, err := e.draftOf(ctx, e.cluster, *change, live, drift.Policy{})
	if err != nil {
		return err
	}
	if err := e.prepareFor(ctx, next); err != nil {
		return err
	}
	// Helm writes the intent's own object. Any other keeps its nulls and status, as Helm would send them.
	if !reflect.DeepEqual(next.target, drift.Stated(change.want)) {
		change.want.Object = next.target.Object
	}
	// force_update would take the mark off.
	if wasInCRDs(live) {
		kube.Annotate(change.want, map[string]string{ownership.CRDsKey: kube.Annotation(live, ownership.CRDsKey)})
	}
	return nil
}
