package objects

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// execution carries a ChangeSet out. Every write is conditional on the object being as it was read, and a conflict
// has the object read and decided again.
type execution struct {
	*Decider
	cluster Cluster
	changes ChangeSet
	// latest has each object as it was last read or written, by its Identity.
	latest map[kube.Ref]*kube.Object
	// attempted names the objects to which a write was sent, whether or not it was answered.
	attempted []kube.Ref
	// first is the first object that an unfinished create wrote.
	first *kube.Ref
	// defined holds the wanted objects whose CRD is wanted too, and so may not be served at once.
	defined kube.RefSet
	// waitFailed means that all was written, and only Await has failed.
	waitFailed bool
}

func newExecution(cluster Cluster, in Intent, snapshot Snapshot) *execution {
	e := &execution{Decider: NewDecider(in, snapshot), cluster: cluster, latest: map[kube.Ref]*kube.Object{}, defined: definedAmong(in.Want)}
	e.changes = e.DecideAll()
	for identity, observed := range snapshot.Objects {
		e.latest[identity] = observed.Live
	}
	return e
}

func (e *execution) execute(ctx context.Context) error {
	var due []int
	for i, change := range e.changes {
		if change.Writes() || change.Action == UpdateMark {
			due = append(due, i)
		}
	}
	waves := wavesOf(e.changes, due, false)
	ahead := newJournal(e, slices.Concat(waves...))
	for _, wave := range waves {
		if err := e.writeWave(ctx, ahead, wave); err != nil {
			return err
		}
	}
	if err := ahead.coverRest(ctx); err != nil {
		return err
	}
	late := e.putOffWhatPodsUse()
	if err := e.removeDropped(ctx); err != nil {
		return err
	}
	if err := e.awaitAndRemove(ctx, late); err != nil {
		return err
	}
	ahead.tidy(ctx)
	return nil
}

// IsUsedByPods tells whether the pods of an earlier revision may need an object until a rollout has ended.
func IsUsedByPods(ref kube.Ref) bool {
	return ref.APIVersion == "v1" && slices.Contains([]string{"ConfigMap", "Secret", "ServiceAccount"}, ref.Kind)
}

// putOffWhatPodsUse returns the indexes of the deletions that follow the wait. All others come before it, since a
// renamed workload may need its predecessor's port or volume.
func (e *execution) putOffWhatPodsUse() (late []int) {
	for i, change := range e.changes {
		if e.Await != nil && change.Action == Delete && IsUsedByPods(change.Ref) {
			e.changes[i].Action = Defer
			late = append(late, i)
		}
	}
	return late
}

func (e *execution) awaitAndRemove(ctx context.Context, late []int) error {
	if e.Await == nil {
		return nil
	}
	if err := e.Await(ctx, e.result(true)); err != nil {
		e.waitFailed = true
		return err
	}
	for _, i := range late {
		e.changes[i].Action = Delete
	}
	return e.removeAt(ctx, late)
}

// writeWave writes a group of independent objects, as many at once as a journal lists. The very first object goes alone,
// since it carries the journal for the others.
func (e *execution) writeWave(ctx context.Context, ahead *journal, wave []int) error {
	for len(wave) > 0 {
		if err := ahead.cover(ctx, e.changes[wave[0]]); err != nil {
			return err
		}
		count := 1
		for e.first != nil && count < len(wave) && !ahead.lacks(e.changes[wave[count]]) {
			count++
		}
		if err := e.carryOutAll(ctx, wave[:count]); err != nil {
			return err
		}
		wave = wave[count:]
	}
	return nil
}

func (e *execution) carryOut(ctx context.Context, index int) error {
	return e.whileValid(ctx, index, e.step)
}

// whileValid carries out the change at an index. If somebody else writes the object in between, it decides again and
// replaces the change.
func (e *execution) whileValid(ctx context.Context, index int, step func(context.Context, *Change) error) error {
	// Something in a Namespace or of a CRD may have been taken over since the decision to delete it.
	isOutdated := false
	if change := e.changes[index]; change.Action == Delete {
		_, isOutdated = e.stayingIn(e.snapshot.Live(change.Ref))
	}
	return kube.WhileContended(func() error {
		if isOutdated {
			if err := e.decideAgain(ctx, index); err != nil {
				return err
			}
		}
		isOutdated = true
		return step(ctx, &e.changes[index])
	})
}

func (e *execution) decideAgain(ctx context.Context, index int) error {
	old := e.changes[index]
	live, err := e.cluster.Get(ctx, old.Ref)
	if err != nil {
		return err
	}
	observed := e.snapshot.Objects[old.Ref.Identity()]
	observed.Live = live
	e.snapshot.Objects[old.Ref.Identity()] = observed
	e.latest[old.Ref.Identity()] = live
	change := Change{Ref: old.Ref}.Is(Keep, "is gone")
	if old.IsWanted() {
		change = e.decideWanted(old.want)
	} else if dropped, concernsUs := e.decideDropped(old.Ref); concernsUs {
		change = dropped
		e.noteIfStaying(change)
	}
	e.changes[index] = change
	ChangeSet{change}.Log(ctx)
	return ChangeSet{change}.Refusal(e.Policy)
}

func (e *execution) step(ctx context.Context, change *Change) error {
	switch change.Action {
	case Create, Update:
		return while("applying", change.Ref, e.writeOrRecreate(ctx, *change))
	case UpdateMark:
		return e.updateMark(ctx, *change)
	case Disown:
		return while("releasing", change.Ref, e.disown(ctx, *change))
	case Delete:
		return while("deleting", change.Ref, e.delete(ctx, change))
	}
	return nil
}

// while wraps an error with what was being done, and to which object.
func while(doing string, ref kube.Ref, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", doing, ref, err)
}

// updateMark rewrites our mark on an object. If that fails the old mark stays valid, so a webhook that is down does not
// fail the apply over this.
func (e *execution) updateMark(ctx context.Context, change Change) error {
	err := e.patch(ctx, change.Ref, kube.AnnotationPatch(nil, change.mark.Annotations(change.Ref)))
	if err == nil || kube.IsContended(err) {
		return err
	}
	tflog.Warn(ctx, "the mark of "+change.Ref.String()+" could not be renewed")
	return nil
}

// patch patches an object unless it has gone.
func (e *execution) patch(ctx context.Context, ref kube.Ref, patch kube.Fields) error {
	live := e.latest[ref.Identity()]
	if live == nil {
		return nil
	}
	amended, err := e.cluster.PatchIfUnchanged(ctx, live, patch)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	e.latest[ref.Identity()] = amended
	return nil
}
