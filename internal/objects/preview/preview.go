// Package preview works out what an apply would do to each object's fields. It takes the decisions of package objects,
// has the server try each write as a dry run, and changes nothing.
package preview

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/dryrun"
)

// Cluster is the requests that a preview makes.
type Cluster interface {
	objects.Cluster
	Patch(ctx context.Context, ref kube.Ref, patch kube.Fields, options kube.WriteOptions) (*kube.Object, error)
}

// Options has what a preview needs to know beyond the intent.
type Options struct {
	// InstallerWritesAll is for a new revision, in which the installer writes every object. With Force it replaces their content.
	InstallerWritesAll, Force bool
	// Replaces means that the destroy of the resource's predecessor comes first.
	Replaces bool
	// CRDs are the effects on CRDs that are written before the objects.
	CRDs []Effect
}

// Of returns what Apply, or the installer, would do to each object. It has the server try each write, and changes
// nothing.
func Of(ctx context.Context, cluster Cluster, in objects.Intent, given Options) ([]Effect, error) {
	in, err := in.Placed(ctx, cluster)
	if err != nil {
		return nil, err
	}
	f := &previewer{Options: given, cluster: cluster, ignoring: in.Drift}
	if given.InstallerWritesAll {
		in.Drift = drift.Policy{Mode: drift.Off}
	}
	snapshot, err := objects.ObserveForPlan(ctx, cluster, in)
	if err != nil {
		return nil, err
	}
	f.snapshot = snapshot
	f.Decider = objects.NewDecider(in, snapshot)
	var effects []Effect
	changes := f.DecideAll()
	gate := f.Gate(cluster).AfterDeleting(slices.Concat(changes.With(objects.Delete).Refs(), in.Removal.Along))
	for _, change := range changes {
		result, err := gate.Judge(ctx, change, snapshot.Live(change.Ref))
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
	*objects.Decider
	Options
	cluster  Cluster
	snapshot objects.Snapshot
	// ignoring is the resource's drift policy, which the decisions about a new revision do not heed.
	ignoring drift.Policy
	// slowKinds holds those for which a dry run has timed out, as each further one would.
	slowKinds sync.Map
}

// effectOf turns a decision into an effect. It allows for the installer's own writes, and for the destroy that precedes
// a replacement.
func (f *previewer) effectOf(change objects.Change) Effect {
	live := f.snapshot.Live(change.Ref)
	effect := Effect{Change: change}
	if live != nil {
		effect.Before = ForDiff(live)
		effect.wasHeld = f.Holder.Holds(live)
	}
	switch {
	case !change.IsWanted(), change.Action == objects.Defer:
	case change.Action == objects.Foreign:
		effect.Fault = objects.Held("%s", change)
	case live == nil && f.InstallerWritesAll:
		effect.Action = objects.Create
	case live == nil:
	case change.Action == objects.Create, f.Replaces && f.GoesWithPredecessor(live):
		effect.Action = objects.Create
		effect.Recreated = true
		effect.RecreatedInPlace = change.IsRerun()
	case f.InstallerWritesAll && f.installerRefuses(live):
		effect.Action = objects.Foreign
		effect.Fault = objects.Held("%s exists and cannot be imported into the release; remove it, or set take_ownership = true", change.Ref)
	case f.InstallerWritesAll && change.Action != objects.Leave:
		effect.Action = objects.Update
	}
	if f.Inventory.Imported && effect.Action == objects.Update {
		effect.Imported = live
	}
	effect.MayRecreate = f.RecreateImmutable && effect.Action == objects.Update
	if effect.Action == objects.Update && f.WroteLast(live) {
		effect.Applied = f.Holder.AppliedValues(live)
	}
	return effect
}

// installerRefuses tells whether the installer would fail on an object that exists already.
func (f *previewer) installerRefuses(live *kube.Object) bool {
	isNew := f.Earlier(kube.RefOf(live)) == nil
	return isNew && f.Take == objects.TakeNothing && !f.Installer.Accepts(live)
}

func (f *previewer) tryAll(ctx context.Context, effects []Effect, containers bool) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(kube.Concurrency)
	for i, effect := range effects {
		if effect.Writes() && effect.Ref.IsNamespaceOrCRD() == containers {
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
	effect.After = ForDiff(drift.InStoredForm(estimate))
	if effect.Action == objects.Update && effect.Before != nil {
		earlier := cmp.Or(f.Earlier(effect.Ref), effect.Wanted())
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
	effect.Fault = f.DecideRefused(ctx, f.cluster, effect.Change, f.snapshot.Live(effect.Ref), effect.Fault)
	if effect.Fault == nil {
		effect.RecreatedInPlace = true
		effect.Action = objects.Create
		effect.Recreated = true
		effect.After = ForDiff(f.WriteOnly.FilledIn(effect.Wanted(), f.snapshot.Live(effect.Ref)))
	}
	return ctx.Err()
}

// catchUp reads an object again that somebody wrote to before our dry run, or the diff would show their write as ours.
func (f *previewer) catchUp(ctx context.Context, effect *Effect, tried *kube.Object) error {
	if effect.Action != objects.Update || dryrun.StartedFrom(tried, f.snapshot.Live(effect.Ref)) {
		return nil
	}
	live, err := f.cluster.Get(ctx, effect.Ref)
	if live != nil {
		effect.Before = ForDiff(live)
	}
	return err
}

func (f *previewer) isRedefined(ref kube.Ref) bool {
	return slices.ContainsFunc(f.CRDs, func(crd Effect) bool {
		return crd.After != nil && ref.GoesWith(crd.After) && !reflect.DeepEqual(crd.Before, crd.After)
	})
}
