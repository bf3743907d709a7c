package objects

import (
	"context"
	"fmt"
	"reflect"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/dryrun"
	"github.com/capt-project/terraform-provider-capt/internal/objects/hold"
	"github.com/capt-project/terraform-provider-capt/internal/objects/tenant"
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
	for i := range e.changes {
		if err := e.whileValid(ctx, i, e.clearForHelm); err != nil {
			return nil, fmt.Errorf("preparing %s: %w", e.changes[i].Ref, err)
		}
	}
	return e.changes.With(Leave), nil
}

func (e *execution) clearForHelm(ctx context.Context, change *Change) error {
	if change.Action == Update {
		var adopted map[string]string
		if e.Holder.Unfinished {
			adopted = map[string]string{hold.AdoptedKey: "true"}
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
	return nil
}

// DeleteHooks deletes the objects of a release's hook, which carry no mark. It refuses any that somebody holds, and
// returns those that the gate keeps.
func DeleteHooks(ctx context.Context, cluster Cluster, holder hold.Holder, refs []kube.Ref) (left ChangeSet, err error) {
	// The release's own objects count as tenants, since it still wants them.
	hooks := gate{cluster: cluster, tenants: tenant.Search{AnyCustomObject: true}}
	for _, ref := range refs {
		var ruled ruling
		err := kube.WhileContended(func() error {
			live, err := cluster.Get(ctx, ref)
			if live == nil {
				return err
			}
			if rival := holder.Rival(live); rival != "" {
				return Held("%s is a hook of the chart, but belongs to %s; rename one of them", ref, rival)
			}
			ruled, err = hooks.delete(ctx, Change{Ref: ref}.Is(Delete, "is a hook whose policy asks for that"), live)
			ChangeSet{ruled.Change}.Log(ctx)
			return err
		})
		if err != nil {
			return left, err
		}
		if ruled.Action == Release {
			left = append(left, ruled.Change)
		}
	}
	return left, nil
}

// ForecastHook tells whether the server would refuse to create a hook's object.
func ForecastHook(ctx context.Context, cluster Cluster, hook *kube.Object) (fault error) {
	effect := Effect{Change: Change{Ref: kube.RefOf(hook)}}
	effect.Learn(dryrun.Ask(ctx, func(ctx context.Context) (*kube.Object, error) {
		return cluster.Insert(ctx, hook, kube.WriteOptions{Manager: hold.HelmFieldManager, DryRun: true})
	}))
	return effect.Fault
}
