package objects

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/dryrun"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// PreviewOptions is what a preview needs to know beyond the intent.
type PreviewOptions struct {
	// Revises means that Helm writes every object, for a new revision. With Force it replaces their content.
	Revises, Force bool
	// Replaces means that the destroy of the resource's predecessor comes first.
	Replaces bool
	// CRDs are the effects on a chart's crds/, which come before the objects.
	CRDs []Effect
}

// Preview tells what Apply, or Helm, would do, and has the server try each write. It changes nothing.
func Preview(ctx context.Context, cluster *kube.Cluster, in Intent, given PreviewOptions) ([]Effect, error) {
	in, err := in.placed(ctx, cluster)
	if err != nil {
		return nil, err
	}
	f := &previewer{PreviewOptions: given, cluster: cluster, ignoring: in.Drift}
	if given.Revises {
		in.Drift = drift.Policy{Mode: drift.Off}
	}
	in.expectsNothing = len(in.Want) > 0 && len(in.Inventory.Refs) == 0 && in.Take == TakeNothing
	snapshot, err := Observe(ctx, cluster, in)
	if err != nil {
		return nil, err
	}
	f.decider = newDecider(in, snapshot)
	var effects []Effect
	changes := f.decideAll()
	gate := f.gate(cluster)
	gate.dependentSearch.Leaving = slices.Concat(changes.With(Delete).Refs(), in.Removal.Along)
	for _, change := range changes {
		result, err := gate.judge(ctx, change, snapshot.live(change.Ref))
		if err != nil {
			return nil, err
		}
		effects = append(effects, f.effectOf(result.Change))
	}
	// The server would judge an object by the CRD that is about to change, so those are tried first.
	if err := f.tryAll(ctx, effects, true); err != nil {
		return nil, err
	}
	f.CRDs = slices.Concat(f.CRDs, slices.DeleteFunc(slices.Clone(effects), func(e Effect) bool { return !e.Ref.IsCRD() }))
	return effects, f.tryAll(ctx, effects, false)
}

type previewer struct {
	*decider
	PreviewOptions
	cluster *kube.Cluster
	// ignoring is the resource's drift policy, which the decisions about a new revision do not heed.
	ignoring drift.Policy
	// slowKinds holds those for which a dry run has timed out, as each further one would.
	slowKinds sync.Map
}

// effectOf corrects a decision for what is not ours to decide: Helm's writes, and the destroy that comes first.
func (f *previewer) effectOf(change Change) Effect {
	live := f.snapshot.live(change.Ref)
	effect := Effect{Change: change}
	if live != nil {
		effect.Before, effect.wasHeld = forDiff(live), f.Holder.Holds(live)
	}
	switch {
	case !change.IsWanted(), change.Action == Defer:
	case change.Action == Foreign:
		effect.Fault = Held("%s", change)
	case live == nil && f.Revises:
		effect.Action = Create
	case live == nil:
	case change.Action == Create, f.Replaces && f.goesWithPredecessor(effect, live):
		effect.Action, effect.Recreated, effect.RecreatedInPlace = Create, true, change.reruns
	case f.Revises && f.helmRefuses(live):
		effect.Action = Foreign
		effect.Fault = Held("%s exists and cannot be imported into the release; remove it, or set take_ownership = true", change.Ref)
	case f.Revises && change.Action != Leave:
		effect.Action = Update
	}
	if f.Inventory.Imported && effect.Action == Update {
		effect.Imported = live
	}
	effect.MayRecreate = f.RecreateImmutable && effect.Action == Update
	if effect.Action == Update && f.wroteLast(live) {
		effect.Applied = f.Holder.AppliedValues(live)
	}
	return effect
}

func (f *previewer) goesWithPredecessor(effect Effect, live *kube.Object) bool {
	if f.Holder.IsRelease() {
		return effect.wasHeld && !ownership.IsKept(live)
	}
	marks := ownership.MarksOn(live)
	return len(marks) == 1 && (f.isOfSameState(marks[0]) || marks[0].ID == f.Holder.Legacy)
}

// helmRefuses is Helm's check of an object that is new to the release.
func (f *previewer) helmRefuses(live *kube.Object) bool {
	isNew := f.earlier[kube.RefOf(live).Identity()] == nil
	return isNew && ownership.ReleaseOf(live) != f.Holder.Release && f.Take == TakeNothing && !f.onlyChangesRole(live)
}

// wroteLast tells whether the text that was last applied to an object is the one that state knows of.
func (f *previewer) wroteLast(live *kube.Object) bool {
	own, held := f.Holder.MarkOn(live)
	return held && own.Covers(f.before[kube.RefOf(live).Identity()])
}

func (f *previewer) tryAll(ctx context.Context, effects []Effect, containers bool) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(kube.Concurrency)
	for i, effect := range effects {
		if effect.writes() && effect.Ref.IsNamespaceOrCRD() == containers {
			group.Go(func() error { return f.try(ctx, &effects[i]) })
		}
	}
	return group.Wait()
}

// try fills in After: as the server has it, or else as well as it can be worked out here.
func (f *previewer) try(ctx context.Context, effect *Effect) error {
	estimate, request, err := f.estimate(ctx, effect)
	if err != nil {
		return fmt.Errorf("comparing %s: %w", effect.Ref, err)
	}
	effect.After = forDiff(drift.InStoredForm(estimate))
	if effect.Action == Update && effect.Before != nil {
		earlier := cmp.Or(f.earlier[effect.Ref.Identity()], effect.want)
		drift.KeepDefaults(effect.After.Object, drift.Stated(earlier).Object, effect.Before.Object)
	}
	if request == nil || f.isRedefined(effect.Ref) {
		return nil
	}
	if cause, slow := f.slowKinds.Load(effect.Ref.Kind); slow {
		effect.Unchecked = cause.(error)
		return nil
	}
	answer := dryrun.Ask(ctx, request)
	effect.Learn(answer)
	if answer.Verdict == dryrun.Accepted {
		return f.catchUp(ctx, effect, answer.Object)
	}
	// No earlier resource can bring a kind of Kubernetes' own.
	if kube.IsUnserved(answer.Cause) && !effect.Ref.IsCustom() {
		effect.Fault = fmt.Errorf("%s: %w", effect.Ref, f.cluster.ExplainUnserved(ctx, effect.Ref, answer.Cause))
	}
	if answer.TimedOut {
		f.slowKinds.Store(effect.Ref.Kind, answer.Cause)
	}
	if effect.Fault == nil {
		return ctx.Err()
	}
	effect.Fault = f.decideRefused(ctx, f.cluster, effect.Change, f.snapshot.live(effect.Ref), effect.Fault)
	if effect.Fault == nil {
		effect.RecreatedInPlace = true
		effect.Action, effect.Recreated, effect.After = Create, true, forDiff(f.WriteOnly.filledIn(effect.want, f.snapshot.live(effect.Ref)))
	}
	return ctx.Err()
}

// catchUp reads an object again that somebody wrote to before our dry run, or the diff would show their write as ours.
func (f *previewer) catchUp(ctx context.Context, effect *Effect, tried *kube.Object) error {
	if effect.Action != Update || dryrun.StartedFrom(tried, f.snapshot.live(effect.Ref)) {
		return nil
	}
	live, err := f.cluster.Get(ctx, effect.Ref)
	if live != nil {
		effect.Before = forDiff(live)
	}
	return err
}

func (f *previewer) isRedefined(ref kube.Ref) bool {
	return slices.ContainsFunc(f.CRDs, func(crd Effect) bool {
		return crd.After != nil && ref.GoesWith(crd.After) && !reflect.DeepEqual(crd.Before, crd.After)
	})
}
