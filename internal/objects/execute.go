package objects

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// execution carries a ChangeSet out. Every write is conditional on the object being as it was read, and a conflict
// has the object read and decided again.
type execution struct {
	*decider
	cluster Cluster
	changes ChangeSet
	// latest has each object as it was last read or written, by its Identity.
	latest map[kube.Ref]*kube.Object
	// attempted names the objects to which a write was sent, whether or not it was answered.
	attempted []kube.Ref
	// first is the first object that an unfinished create wrote.
	first *kube.Ref
	// defined holds the wanted objects whose CRD is wanted too, and so may not be served at once.
	defined refSet
	// earlier has Intent.Before by Identity.
	earlier map[kube.Ref]*kube.Object
}

func newExecution(cluster Cluster, in Intent, snapshot Snapshot) *execution {
	e := &execution{decider: newDecider(in, snapshot), cluster: cluster, latest: map[kube.Ref]*kube.Object{}, defined: definedAmong(in.Want), earlier: byIdentity(in.Before)}
	e.changes = e.decideAll()
	for identity, observed := range snapshot.Objects {
		e.latest[identity] = observed.Live
	}
	return e
}

func (e *execution) execute(ctx context.Context) error {
	var due []int
	for i, change := range e.changes {
		if change.writes() || change.Action == Remark {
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
	if err := e.removeDropped(ctx); err != nil {
		return err
	}
	ahead.tidy(ctx)
	return nil
}

// writeWave writes as many objects at once as a journal has listed. The first of all, which leads to the others, goes alone.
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

// maxAttempts bounds the races that one write may lose. Each is lost to somebody else's successful write.
const maxAttempts = 25

func isContended(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// whileContended repeats a read and conditional write until no other writer comes between the two.
func whileContended(attempt func() error) (err error) {
	for range maxAttempts {
		if err = attempt(); !isContended(err) {
			break
		}
	}
	return err
}

func (e *execution) carryOut(ctx context.Context, index int) error {
	return e.whileValid(ctx, index, e.step)
}

// whileValid takes a step for the change at an index, which it replaces if the decision no longer holds.
func (e *execution) whileValid(ctx context.Context, index int, step func(context.Context, Change) error) error {
	// Something in a Namespace or of a CRD may have been taken over since the decision to delete it.
	retry := false
	if change := e.changes[index]; change.Action == Delete {
		_, retry = e.stayingIn(e.snapshot.live(change.Ref))
	}
	return whileContended(func() error {
		if retry {
			if err := e.decideAgain(ctx, index); err != nil {
				return err
			}
		}
		retry = true
		return step(ctx, e.changes[index])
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
	e.snapshot.Objects[old.Ref.Identity()], e.latest[old.Ref.Identity()] = observed, live
	change := Change{Ref: old.Ref}.is(Keep, "is gone")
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

func (e *execution) step(ctx context.Context, change Change) error {
	switch change.Action {
	case Create, Update:
		err := e.write(ctx, change)
		if e.RecreateImmutable && change.Action == Update && isAboutImmutability(err) {
			err = e.recreate(ctx, change, err)
		}
		if err != nil {
			return fmt.Errorf("applying %s: %w", change.Ref, err)
		}
	case Remark:
		// The old mark stays valid, so a webhook that is down must not fail the apply over this.
		if err := e.amend(ctx, change.Ref, annotationPatch(nil, change.mark.annotations(change.Ref))); isContended(err) {
			return err
		} else if err != nil {
			tflog.Warn(ctx, "the mark of "+change.Ref.String()+" could not be renewed")
		}
	case Release:
		if err := e.amend(ctx, change.Ref, annotationPatch(change.unmark, nil)); err != nil {
			return fmt.Errorf("releasing %s: %w", change.Ref, err)
		}
	case Delete:
		if err := e.delete(ctx, change.Ref); err != nil {
			return fmt.Errorf("deleting %s: %w", change.Ref, err)
		}
	}
	return nil
}

// amend patches an object unless it has gone.
func (e *execution) amend(ctx context.Context, ref kube.Ref, patch kube.Fields) error {
	live := e.latest[ref.Identity()]
	if live == nil {
		return nil
	}
	amended, err := e.cluster.Amend(ctx, live, patch)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	e.latest[ref.Identity()] = amended
	return nil
}

func (e *execution) write(ctx context.Context, change Change) error {
	identity := change.Ref.Identity()
	if live := e.latest[identity]; live != nil && change.Action == Create {
		if err := e.waitGone(ctx, []*kube.Object{live}); err != nil {
			return err
		}
		e.latest[identity] = nil
	}
	target, options := e.Drift.target(change.want, e.latest[identity]), e.Holder.writeOptionsFor(change.Ref, change.mark)
	if err := e.makeRoom(ctx, target); err != nil {
		return err
	}
	if !e.Holder.isRelease() {
		kube.Annotate(target, e.annotationsFor(change))
		if err := e.freeDroppedFields(ctx, target, options); err != nil {
			return err
		}
	}
	kube.OnlyIfUnchanged(target, e.latest[identity])
	e.attempted = append(e.attempted, change.Ref)
	if err := e.writeWhenServed(ctx, target, options); err != nil {
		return err
	}
	if e.first == nil {
		e.first = &change.Ref
	}
	// Our hold is on before the others' come off, so that the Namespace is never without one.
	if len(change.unmark) > 0 {
		return e.amend(ctx, change.Ref, annotationPatch(change.unmark, nil))
	}
	return nil
}

func (e *execution) makeRoom(ctx context.Context, target *kube.Object) error {
	ref := kube.RefOf(target)
	live := e.latest[ref.Identity()]
	if live == nil {
		return nil
	}
	patch, err := e.fitTo(ctx, target, live)
	if patch == nil {
		return err
	}
	return e.amend(ctx, ref, patch)
}

func (e *execution) annotationsFor(change Change) map[string]string {
	annotations := map[string]string{}
	switch {
	case !e.Holder.Unfinished:
	case e.first == nil || *e.first == change.Ref:
		annotations[unfinishedPrefix+e.Holder.ID] = encode(unfinishedCreate{
			Origin: e.Holder.Origin, StaleAt: time.Now().Add(StaleAfter(e.Timeout)).UTC().Truncate(time.Second), Continues: e.inheritedIDs(),
		})
	default:
		change.mark.First = e.first
	}
	maps.Copy(annotations, change.mark.annotations(change.Ref))
	return annotations
}

// freeDroppedFields lets the write of target remove the fields that we no longer name, whoever else has set them.
func (e *execution) freeDroppedFields(ctx context.Context, target *kube.Object, options kube.WriteOptions) error {
	ref := kube.RefOf(target)
	live := e.latest[ref.Identity()]
	if live == nil {
		return nil
	}
	now := ownershipOf(live, options.Manager)
	if !now.isShared() {
		return nil
	}
	options.DryRun = true
	rehearsed, err := e.cluster.Write(ctx, target, options)
	if err != nil {
		// The write itself meets the same fault, or else no dry run is allowed and the fields stay.
		tflog.Warn(ctx, "the fields that "+ref.String()+" shares with other managers could not be worked out")
		return nil
	}
	entries, err := now.withoutCoOwners(ownershipOf(rehearsed, options.Manager))
	if entries == nil {
		return err
	}
	return e.amend(ctx, ref, managedFieldsPatch(entries))
}

func (e *execution) writeWhenServed(ctx context.Context, target *kube.Object, options kube.WriteOptions) error {
	ref := kube.RefOf(target)
	return kube.Poll(ctx, e.Timeout, func(ctx context.Context) (string, error) {
		written, err := e.cluster.Write(ctx, target, options)
		switch {
		case err == nil:
			e.latest[ref.Identity()] = written
			return "", nil
		case (kube.IsUnserved(err) || apierrors.IsNotFound(err)) && e.defined.has(ref) && !lacksNamespace(err):
			return "its CRD is not served yet", nil
		case kube.IsUnserved(err):
			return "", fmt.Errorf("%w; install its CRD first, or correct apiVersion and kind", err)
		}
		// The server answers a misspelt field with a 500, which waiting does not mend.
		return "", kube.Final(err)
	})
}

func lacksNamespace(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) && status.Status().Details != nil && status.Status().Details.Kind == "namespaces"
}

// result gives the inventory. After a failure that is all that may carry our mark.
func (e *execution) result(succeeded bool) Result {
	result := Result{Changes: e.changes, first: e.first, Written: map[kube.Ref]string{}, Inventory: Inventory{UIDs: []string{}}}
	var kept []kube.Ref
	for _, change := range e.changes {
		live := e.latest[change.Ref.Identity()]
		held := live != nil && e.Holder.holds(live)
		if held || live != nil && change.Action == Keep && slices.Contains(e.Inventory.UIDs, string(live.GetUID())) {
			result.Inventory.UIDs = append(result.Inventory.UIDs, string(live.GetUID()))
		}
		if change.writes() && live != nil {
			result.Written[change.Ref] = live.GetResourceVersion()
		}
		if change.IsWanted() && live != nil && change.Action != Defer {
			result.Present = append(result.Present, change.Ref)
		}
		switch {
		case !succeeded && (held || change.Action == Delete || change.Action == Release):
			kept = append(kept, change.Ref)
		case succeeded && change.Action == Defer && live != nil && (held || e.inventory.has(change.Ref)):
			kept = append(kept, change.Ref)
		case succeeded && change.Action != Defer && change.IsWanted():
			kept = append(kept, change.Ref)
		}
	}
	if succeeded {
		result.Inventory.Refs = kube.Union(kept)
		return result
	}
	// An object that turned out to be somebody else's was not written.
	attempted := kube.Without(e.attempted, e.changes.With(Foreign).Refs())
	result.Inventory.Refs, result.Inventory.Imported = kube.Union(e.Inventory.Refs, kept, attempted), e.Inventory.Imported
	result.Inventory.UIDs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(result.Inventory.UIDs, e.Inventory.UIDs))))
	return result
}
