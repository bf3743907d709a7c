package objects

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// journalBatch keeps a journal well within the 256 KiB that an object's annotations may have.
const journalBatch = 200

// carriersTried bounds the objects that are asked to carry one journal. A webhook may guard some of them.
const carriersTried = 3

// journal writes ahead what state cannot: before an object that state does not have is written, an object that we
// hold lists it. A run that dies thus leaves a trail from the inventory to all that it wrote.
type journal struct {
	*execution
	// unlisted names, in the order of their writes, the objects that neither state nor a journal of this run has.
	unlisted []kube.Ref
	// due has all that unlisted started with.
	due      kube.RefSet
	listed   kube.RefSet
	carriers kube.RefSet
}

// newJournal returns the journal of an execution. order has the indexes of its changes in the order in which they are
// made.
func newJournal(e *execution, order []int) *journal {
	j := &journal{execution: e, listed: kube.RefSet{}, carriers: kube.RefSet{}}
	if e.HasInstaller() || len(e.Want) == 0 {
		return j
	}
	// What an earlier run left comes first: the journal that led to it may be overwritten.
	var found []kube.Ref
	for _, change := range e.changes {
		live := e.snapshot.Live(change.Ref)
		switch {
		case e.inventory.Has(change.Ref) && !e.Holder.Unfinished:
		case !change.IsWanted() && change.Action != Leave, live != nil && e.Holder.Holds(live):
			found = append(found, change.Ref)
		}
	}
	for _, i := range order {
		if change := e.changes[i]; change.Writes() && (!e.inventory.Has(change.Ref) || e.Holder.Unfinished) {
			found = append(found, change.Ref)
		}
	}
	j.unlisted = kube.Union(found)
	j.due = kube.SetOf(found)
	return j
}

// lacks tells whether a change has yet to be listed.
func (j *journal) lacks(change Change) bool {
	return change.Writes() && j.due.Has(change.Ref) && !j.listed.Has(change.Ref)
}

// cover makes sure that a journal lists the object before it is written. The first object of all needs none.
func (j *journal) cover(ctx context.Context, change Change) error {
	for j.lacks(change) {
		wrote, err := j.writeBatch(ctx)
		if err != nil || !wrote {
			return err
		}
	}
	return nil
}

// coverRest lists what is left to list before anything is deleted, unless that is only the carrier itself.
func (j *journal) coverRest(ctx context.Context) error {
	if len(j.unlisted) == 0 || len(j.changes) < 2 {
		return nil
	}
	_, err := j.writeBatch(ctx)
	return err
}

func (j *journal) writeBatch(ctx context.Context) (wrote bool, err error) {
	batch := j.unlisted[:min(len(j.unlisted), journalBatch)]
	candidates := j.candidates()
	for _, carrier := range candidates[:min(len(candidates), carriersTried)] {
		wrote, err = j.writeOn(ctx, carrier, batch)
		if wrote {
			j.carriers[carrier.Identity()] = true
			for _, ref := range batch {
				j.listed[ref.Identity()] = true
			}
			j.unlisted = j.unlisted[len(batch):]
			return true, nil
		}
	}
	return false, err
}

// candidates returns the objects that can carry the next journal: those that the next run will find, wanted ones
// first. Of an unfinished create it finds the first object.
func (j *journal) candidates() (refs []kube.Ref) {
	for _, change := range j.changes {
		ref := change.Ref
		isUsable := j.holdsNow(ref) && j.latest[ref.Identity()].GetDeletionTimestamp() == nil
		if isUsable && j.isFindable(ref) && !j.carriers.Has(ref) {
			refs = append(refs, ref)
		}
	}
	// A Job may clean itself up, journal and all.
	isJob := func(ref kube.Ref) bool { return cleansItselfUp(j.latest[ref.Identity()]) }
	lasting := slices.DeleteFunc(slices.Clone(refs), isJob)
	return kube.Union(lasting, refs)
}

func (j *journal) isFindable(ref kube.Ref) bool {
	isInState := j.inventory.Has(ref) && !j.Holder.Unfinished
	isFirst := j.first != nil && *j.first == ref
	return isInState || isFirst || j.listed.Has(ref)
}

func (j *journal) writeOn(ctx context.Context, carrier kube.Ref, batch []kube.Ref) (wrote bool, err error) {
	note := map[string]string{ownership.JournalPrefix + j.Holder.ID: ownership.Encode(batch)}
	err = kube.WhileContended(func() error {
		if live := j.latest[carrier.Identity()]; live == nil || !j.Holder.Holds(live) {
			return nil
		}
		err := j.patch(ctx, carrier, kube.AnnotationPatch(nil, note))
		wrote = err == nil && j.latest[carrier.Identity()] != nil
		if !kube.IsContended(err) {
			return err
		}
		return j.readAgain(ctx, carrier, err)
	})
	if err != nil {
		return false, fmt.Errorf("noting on %s what is about to be written: %w", carrier, err)
	}
	return wrote, nil
}

// readAgain reads a carrier after a conflict, which it returns. A carrier that somebody has taken keeps its old
// version, so that the write to it conflicts too and is decided again.
func (j *journal) readAgain(ctx context.Context, carrier kube.Ref, conflict error) error {
	live, err := j.cluster.Get(ctx, carrier)
	if err != nil || live == nil || !j.Holder.Holds(live) {
		return err
	}
	j.latest[carrier.Identity()] = live
	return conflict
}

// tidy removes the journals of earlier runs, whose objects are now gone, in state or listed again. This run's must
// outlive it, since state is saved later. A journal that stays does no harm.
func (j *journal) tidy(ctx context.Context) {
	if j.HasInstaller() || len(j.unlisted) > 1 {
		return
	}
	for _, change := range j.changes {
		if !change.IsWanted() || !j.holdsNow(change.Ref) {
			continue
		}
		keys := j.outdatedOn(j.latest[change.Ref.Identity()])
		if len(keys) == 0 {
			continue
		}
		if err := j.patch(ctx, change.Ref, kube.AnnotationPatch(keys, nil)); err != nil {
			tflog.Debug(ctx, "an old journal stays on "+change.Ref.String())
		}
	}
}

// outdatedOn returns the annotations that earlier runs have left on an object of ours.
func (j *journal) outdatedOn(live *kube.Object) (keys []string) {
	ref := kube.RefOf(live)
	for id := range ownership.JournalsOn(live) {
		isOutdated := j.inherited[id] || !ref.IsNamespace()
		if id == j.Holder.ID {
			isOutdated = !j.carriers.Has(ref)
		}
		if isOutdated {
			keys = append(keys, ownership.JournalPrefix+id)
		}
	}
	for _, id := range j.inheritedIDs() {
		if kube.Annotation(live, ownership.UnfinishedPrefix+id) != "" {
			keys = append(keys, ownership.UnfinishedPrefix+id)
		}
	}
	return keys
}
