package objects

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// removeDropped deletes or disowns the objects that are no longer wanted.
func (e *execution) removeDropped(ctx context.Context) error {
	var due []int
	for i, change := range e.changes {
		if change.Action == Delete || change.Action == Disown {
			due = append(due, i)
		}
	}
	return e.removeAt(ctx, due)
}

// removeAt goes through some of the changes, last first, and waits after each stage until it is gone.
func (e *execution) removeAt(ctx context.Context, indexes []int) error {
	stages := map[int][]int{customStage: nil}
	for _, i := range slices.Backward(indexes) {
		stage := e.stageOf(e.changes[i].Ref)
		stages[stage] = append(stages[stage], i)
	}
	for _, stage := range slices.Sorted(maps.Keys(stages)) {
		for _, wave := range e.journalsLast(stages[stage]) {
			if err := e.carryOutAll(ctx, wave); err != nil {
				return err
			}
		}
		err := e.awaitDeletions(ctx, stages[stage])
		if err == nil && stage == customStage {
			err = WaitUntilTerminated(ctx, e.cluster, e.Removal.Along, e.Timeout)
		}
		if errors.Is(err, kube.ErrTimeout) && e.Removal.ForgetsTerminating {
			err = e.forgetTerminating(ctx, stages[stage])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitDeletions waits for the objects of those changes that are deletions.
func (e *execution) awaitDeletions(ctx context.Context, indexes []int) error {
	lingering := slices.DeleteFunc(slices.Clone(indexes), func(i int) bool {
		return e.Removal.NoWait || e.changes[i].Action != Delete || e.latest[e.changes[i].Ref.Identity()] == nil
	})
	return withAdvice(kube.PollEach(ctx, lingering, e.Timeout, func(ctx context.Context, i int) (string, error) {
		change := e.changes[i]
		live, err := e.cluster.Get(ctx, change.Ref)
		if live == nil || live.GetUID() != e.latest[change.Ref.Identity()].GetUID() {
			return "", err
		}
		if !waitsOnlyForAnAPI(live) {
			return WhyNotGone(live), nil
		}
		e.changes[i] = change.Is(Leave, "is deleted, and stays terminating until an aggregated API answers again; `kubectl get apiservices` shows which").WithWarning()
		return "", nil
	}))
}

// waitsOnlyForAnAPI tells whether a terminating Namespace is empty as far as its controller can see.
func waitsOnlyForAnAPI(live *kube.Object) bool {
	holds := func(condition string) bool { return kube.ConditionOf(live, condition).Holds() }
	obstacles := []string{"NamespaceContentRemaining", "NamespaceFinalizersRemaining", "NamespaceDeletionContentFailure"}
	return holds("NamespaceDeletionDiscoveryFailure") && !slices.ContainsFunc(obstacles, holds) && len(live.GetFinalizers()) == 0
}

func (e *execution) forgetTerminating(ctx context.Context, indexes []int) error {
	for _, i := range indexes {
		live, err := e.cluster.Get(ctx, e.changes[i].Ref)
		if err != nil {
			return err
		}
		if live != nil && live.GetDeletionTimestamp() != nil {
			e.changes[i] = e.changes[i].Is(Leave, "is still terminating, and is forgotten as forget_if_terminating allows").WithWarning()
		}
	}
	return nil
}

// journalsLast orders deletions so that the objects which carry journals go last. If the run dies midway, the journals
// still lead to the rest.
func (e *execution) journalsLast(indexes []int) (waves [][]int) {
	var plain, carriers []int
	for _, i := range indexes {
		if len(ownership.JournalsOn(e.snapshot.Live(e.changes[i].Ref))) > 0 {
			carriers = append(carriers, i)
		} else {
			plain = append(plain, i)
		}
	}
	return slices.AppendSeq(wavesOf(e.changes, plain, true), slices.Chunk(carriers, 1))
}

// The usual stages of a removal. Custom resources go while their controllers still run. A Namespace may take the last
// objects of a CRD along.
const (
	customStage = iota
	builtInStage
	namespaceStage
	crdStage
)

func (e *execution) stageOf(ref kube.Ref) int {
	switch {
	case e.Removal.Stage != nil:
		return e.Removal.Stage(ref)
	case ref.IsCRD():
		return crdStage
	case ref.IsNamespace():
		return namespaceStage
	case !ref.IsCustom():
		return builtInStage
	}
	return customStage
}

// delete deletes an object through the gate. If the gate keeps the object, it replaces the change.
func (e *execution) delete(ctx context.Context, change *Change) error {
	if err := e.prepareDeletion(ctx, change.Ref); err != nil {
		return err
	}
	identity := change.Ref.Identity()
	live := e.latest[identity]
	if live == nil || live.GetDeletionTimestamp() != nil {
		return nil
	}
	gate := e.Gate(e.cluster)
	result, err := gate.Delete(ctx, *change, live)
	if result.Gone {
		e.latest[identity] = nil
	}
	if err != nil || result.Action == Delete {
		return err
	}
	*change = result.Change
	ChangeSet{*change}.Log(ctx)
	if err := e.disown(ctx, *change); err != nil {
		return err
	}
	if result.dependent != nil {
		e.DeferredDeletions.add(gate, e.latest[identity], result.dependent.Keeper().Ref)
	}
	return nil
}

func (e *execution) prepareDeletion(ctx context.Context, ref kube.Ref) error {
	live := e.latest[ref.Identity()]
	if live == nil || e.Removal.Prepare == nil {
		return nil
	}
	patch, err := e.Removal.Prepare(ctx, live)
	if err != nil || patch == nil {
		return err
	}
	return e.patch(ctx, ref, patch)
}

func (e *execution) disown(ctx context.Context, change Change) error {
	var left map[string]string
	if change.unclaims {
		left = ownership.Mark{ID: ownership.Unclaimed}.Annotations(change.Ref)
	}
	return e.patch(ctx, change.Ref, kube.AnnotationPatch(change.unmark, left))
}

func (e *execution) waitGone(ctx context.Context, objects []*kube.Object) error {
	return WaitUntilTerminated(ctx, e.cluster, kube.RefsOf(objects), e.Timeout)
}

// WaitUntilTerminated waits for those of the objects that are being deleted.
func WaitUntilTerminated(ctx context.Context, cluster Cluster, refs []kube.Ref, timeout time.Duration) error {
	return withAdvice(kube.PollEach(ctx, refs, timeout, func(ctx context.Context, ref kube.Ref) (string, error) {
		live, err := cluster.Get(ctx, ref)
		if live == nil || live.GetDeletionTimestamp() == nil {
			return "", err
		}
		return WhyNotGone(live), nil
	}))
}

func withAdvice(err error) error {
	if errors.Is(err, kube.ErrTimeout) {
		return fmt.Errorf("%w\nRun again once the controller behind the finalizer has finished, or remove the finalizer", err)
	}
	return err
}

// WhyNotGone says what holds an object that is being deleted.
func WhyNotGone(live *kube.Object) string {
	if finalizers := live.GetFinalizers(); len(finalizers) > 0 {
		return fmt.Sprintf("%s is held by finalizer %s", kube.RefOf(live), strings.Join(finalizers, ", "))
	}
	if remaining := kube.ConditionOf(live, "NamespaceFinalizersRemaining"); remaining.Holds() {
		return fmt.Sprintf("%s is held by its content (%s)", kube.RefOf(live), remaining.Message)
	}
	return kube.RefOf(live).String() + " is still terminating"
}
