package objects

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Effect is a Change with what it would do to the object's fields.
type Effect struct {
	Change
	// Before and After are without status and without our marks. Either is nil where there is no object.
	Before, After *kube.Object
	// Recreated means that the object goes before it is created.
	Recreated bool
	// Fault is why the write would fail, and Unchecked why that could not be learned.
	Fault, Unchecked error

	wasHeld bool
}

// Edit returns the effect of a write that turns before into after.
func Edit(before, after *kube.Object) Effect {
	return Effect{Change: Change{Ref: kube.RefOf(after), Action: Update, want: after}, Before: forDiff(before), After: forDiff(after)}
}

// Wanted returns the object as its author states it, or nil.
func (e Effect) Wanted() *kube.Object { return e.want }

// Adopts tells whether the object comes from another holder.
func (e Effect) Adopts() bool {
	return e.Action == Update && (e.mark.Adopted || e.mark.From != "") && !e.wasHeld
}

// ComesFromThisState tells whether another resource of this state has the object, which the same plan may destroy first.
func (e Effect) ComesFromThisState() bool { return e.mark.From != "" && !e.wasHeld }

// AfterDeleting corrects effects for a destroy that comes first: what it deletes is no longer somebody else's.
func AfterDeleting(deleted []kube.Ref, effects []Effect) {
	gone := setOf(deleted)
	for i, effect := range effects {
		if effect.Action == Foreign && gone.has(effect.Ref) {
			effects[i].Action, effects[i].Recreated, effects[i].Fault = Create, true, nil
		}
	}
}

// Foresight is what a forecast needs to know beyond the intent.
type Foresight struct {
	// Revises means that Helm writes every object, for a new revision. With Force it replaces their content.
	Revises, Force bool
	// Replaces means that the destroy of the resource's predecessor comes first.
	Replaces bool
	// CRDs are the effects on a chart's crds/, which come before the objects.
	CRDs []Effect
}

// Foresee tells what Apply, or Helm, would do, and has the server try each write. It changes nothing.
func Foresee(ctx context.Context, cluster *kube.Cluster, in Intent, how Foresight) ([]Effect, error) {
	in, err := in.prepare(ctx, cluster)
	if err != nil {
		return nil, err
	}
	f := &forecaster{Intent: in, Foresight: how, cluster: cluster, earlier: byIdentity(in.Before)}
	if how.Revises {
		in.Drift = DriftPolicy{Mode: DriftOff}
	}
	if f.snapshot, err = Observe(ctx, cluster, in); err != nil {
		return nil, err
	}
	var effects []Effect
	for _, change := range Decide(in, f.snapshot) {
		effects = append(effects, f.effectOf(change))
	}
	// The server would judge an object by the CRD that is about to change.
	for _, foundations := range []bool{true, false} {
		if err := f.tryAll(ctx, effects, foundations); err != nil {
			return nil, err
		}
		f.CRDs = slices.Concat(f.CRDs, slices.DeleteFunc(slices.Clone(effects), func(e Effect) bool { return !e.Ref.IsCRD() }))
	}
	return effects, nil
}

type forecaster struct {
	Intent
	Foresight
	cluster  *kube.Cluster
	snapshot Snapshot
	earlier  map[kube.Ref]*kube.Object
	// slowKinds holds those for which a dry run has timed out, as each further one would.
	slowKinds sync.Map
}

// effectOf corrects a decision for what is not ours to decide: Helm's writes, and the destroy that comes first.
func (f *forecaster) effectOf(change Change) Effect {
	live := f.snapshot.live(change.Ref)
	effect := Effect{Change: change}
	if live != nil {
		effect.Before, effect.wasHeld = forDiff(live), f.Holder.holds(live)
	}
	switch {
	case !change.IsWanted(), change.Action == Defer:
	case change.Action == Foreign:
		effect.Fault = Held("%s", change)
	case live == nil && f.Revises:
		effect.Action = Create
	case live == nil:
	case change.Action == Create, f.Replaces && f.goesWithPredecessor(effect, live):
		effect.Action, effect.Recreated = Create, true
	case f.Revises && releaseOf(live) != f.Holder.Release && f.earlier[change.Ref.Identity()] == nil && f.Take == TakeNothing:
		effect.Action = Foreign
		effect.Fault = Held("%s exists and cannot be imported into the release; remove it, or set take_ownership = true", change.Ref)
	case f.Revises && change.Action != Leave:
		effect.Action = Update
	}
	return effect
}

func (f *forecaster) goesWithPredecessor(effect Effect, live *kube.Object) bool {
	if f.Holder.isRelease() {
		return effect.wasHeld && !IsKept(live)
	}
	marks := marksOn(live)
	return len(marks) == 1 && (marks[0].Origin == f.Holder.Origin || marks[0].ID == f.Holder.Legacy)
}

func (f *forecaster) tryAll(ctx context.Context, effects []Effect, foundations bool) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(kube.Concurrency)
	for i, effect := range effects {
		if effect.writes() && isFoundation(effect.Ref) == foundations {
			group.Go(func() error { return f.try(ctx, &effects[i]) })
		}
	}
	return group.Wait()
}

// attempt is a dry run.
type attempt func(context.Context) (*kube.Object, error)

// try fills in After: as the server has it, or else as well as it can be worked out here.
func (f *forecaster) try(ctx context.Context, effect *Effect) error {
	estimate, dryRun, err := f.plan(ctx, effect)
	if err != nil {
		return fmt.Errorf("comparing %s: %w", effect.Ref, err)
	}
	effect.After = forDiff(estimate)
	if dryRun == nil || f.isRedefined(effect.Ref) {
		return nil
	}
	if cause, slow := f.slowKinds.Load(effect.Ref.Kind); slow {
		effect.Unchecked = cause.(error)
		return nil
	}
	if timedOut := effect.run(ctx, dryRun); timedOut {
		f.slowKinds.Store(effect.Ref.Kind, effect.Unchecked)
	}
	if f.RecreateImmutable && !effect.Recreated && isAboutImmutability(effect.Fault) {
		if reason := f.reasonNotToRecreate(f.snapshot.live(effect.Ref)); reason != "" {
			effect.Fault = fmt.Errorf("%w\n%s", effect.Fault, reason)
			return nil
		}
		effect.Action, effect.Recreated, effect.Fault = Create, true, nil
		return f.try(ctx, effect)
	}
	return ctx.Err()
}

// slowDryRun is the time after which a dry run that the server would not answer counts as timed out.
const slowDryRun = dryRunTimeout / 4

func (e *Effect) run(ctx context.Context, dryRun attempt) (timedOut bool) {
	started := time.Now()
	ctx, cancel := context.WithTimeout(ctx, dryRunTimeout)
	defer cancel()
	switch result, err := dryRun(ctx); judge(err) {
	case accepted:
		e.After = forDiff(result)
	case unchecked:
		e.Unchecked = err
	case refused:
		e.Fault = fmt.Errorf("the cluster refuses %s: %w", e.Ref, err)
	}
	return e.Unchecked != nil && time.Since(started) > slowDryRun
}

func (f *forecaster) isRedefined(ref kube.Ref) bool {
	return slices.ContainsFunc(f.CRDs, func(crd Effect) bool {
		return crd.After != nil && kindDefinedBy(crd.After) == ref.GroupVersionKind().GroupKind() && !reflect.DeepEqual(crd.Before, crd.After)
	})
}

// plan returns the object as the write should leave it, and the dry run of that write, if there is any use in one.
func (f *forecaster) plan(ctx context.Context, effect *Effect) (estimate *kube.Object, dryRun attempt, err error) {
	live := f.snapshot.live(effect.Ref)
	options := f.Holder.writeOptionsFor(effect.Ref, effect.mark)
	options.DryRun, options.Strict = true, !f.Holder.isRelease()
	target := stated(effect.want)
	switch {
	case effect.Recreated, effect.Action == Create && f.Holder.isRelease():
		// The server validates an object before it finds that one of its name exists.
		return target, func(ctx context.Context) (*kube.Object, error) { return f.cluster.Insert(ctx, target, options) }, nil
	case effect.Action == Create:
		return target, func(ctx context.Context) (*kube.Object, error) { return f.cluster.Write(ctx, target, options) }, nil
	}
	// Helm overwrites what is ignored too, unless it patches a custom resource.
	patchesEdits := f.Revises && isCustom(effect.Ref) && !f.Force
	if !f.Revises || patchesEdits {
		target = f.Drift.target(effect.want, live)
	}
	keepPatched(target, live)
	if err := f.keepAutoscaled(ctx, f.cluster, target, live); err != nil {
		return nil, nil, err
	}
	earlier := stated(cmp.Or(f.earlier[effect.Ref.Identity()], effect.want))
	cleared := withoutObstacles(target, earlier, live)
	estimate, err = merged(earlier, target, cleared, patchesEdits && (!f.Drift.Corrects() || !f.Drift.Watches(effect.Ref)))
	// Server-side apply alone would neither clear an obstacle nor remove a field that others own too.
	plainApply := !f.Revises && reflect.DeepEqual(cleared, live) && (f.Before == nil || !ownershipOf(live, options.Manager).isShared())
	switch {
	case err != nil && f.Revises:
		effect.Fault = fmt.Errorf("Helm cannot patch %s: %w", effect.Ref, err) //nolint:staticcheck // Helm is a name.
		return live, nil, nil
	case err != nil, plainApply:
		return cmp.Or(estimate, live), func(ctx context.Context) (*kube.Object, error) { return f.cluster.Write(ctx, target, options) }, nil
	case f.Force:
		estimate = replaced(target, live)
	}
	patch, err := mergePatch(live, estimate)
	if patch == nil {
		return estimate, nil, err
	}
	return estimate, func(ctx context.Context) (*kube.Object, error) {
		return f.cluster.Patch(ctx, effect.Ref, patch, options)
	}, nil
}

// replaced returns target as it stands after it has replaced the content of live.
func replaced(target, live *kube.Object) *kube.Object {
	result := target.DeepCopy()
	kube.OnlyIfUnchanged(result, live)
	result.SetCreationTimestamp(live.GetCreationTimestamp())
	result.SetManagedFields(live.GetManagedFields())
	return result
}

// forDiff returns what of an object a diff looks at. kubectl's annotation repeats all of it, a Secret's data too.
func forDiff(object *kube.Object) *kube.Object {
	object = withoutOurMarks(object)
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	return object
}

// ForeseeHook tells whether the server would refuse to create a hook's object.
func ForeseeHook(ctx context.Context, cluster *kube.Cluster, hook *kube.Object) (fault error) {
	var effect Effect
	effect.Ref = kube.RefOf(hook)
	effect.run(ctx, func(ctx context.Context) (*kube.Object, error) {
		return cluster.Insert(ctx, hook, kube.WriteOptions{Manager: HelmFieldManager, DryRun: true})
	})
	return effect.Fault
}

// Foresee tells what Apply would do.
func (c ChartCRDs) Foresee(ctx context.Context, cluster *kube.Cluster) (effects []Effect, err error) {
	if err := cluster.Place(ctx, "default", c.Objects...); err != nil {
		return nil, err
	}
	for _, crd := range c.Objects {
		live, err := cluster.Get(ctx, kube.RefOf(crd))
		if err != nil {
			return nil, err
		}
		effect := Effect{Change: c.decide(kube.RefOf(crd), live)}
		if effect.want = crd; live != nil {
			effect.Before, effect.After = forDiff(live), forDiff(live)
		}
		if effect.writes() {
			effect.run(ctx, func(ctx context.Context) (*kube.Object, error) {
				return cluster.Write(ctx, crdTarget(crd, live), kube.WriteOptions{Manager: kube.FieldManager, Lenient: true, DryRun: true})
			})
		}
		effects = append(effects, effect)
	}
	return effects, nil
}
