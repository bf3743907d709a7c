package objects

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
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
	due      refSet
	listed   refSet
	carriers refSet
}

// newJournal gets the indexes of the changes in the order in which they are made.
func newJournal(e *execution, order []int) *journal {
	j := &journal{execution: e, listed: refSet{}, carriers: refSet{}}
	if e.Holder.isRelease() || len(e.Want) == 0 {
		return j
	}
	// What an earlier run left comes first: the journal that led to it may be overwritten.
	var found []kube.Ref
	for _, change := range e.changes {
		live := e.snapshot.live(change.Ref)
		switch {
		case e.inventory.has(change.Ref) && !e.Holder.Unfinished:
		case !change.IsWanted() && change.Action != Leave, live != nil && e.Holder.holds(live):
			found = append(found, change.Ref)
		}
	}
	for _, i := range order {
		if change := e.changes[i]; change.writes() && (!e.inventory.has(change.Ref) || e.Holder.Unfinished) {
			found = append(found, change.Ref)
		}
	}
	j.unlisted, j.due = kube.Union(found), setOf(found)
	return j
}

// lacks tells whether a change has yet to be listed.
func (j *journal) lacks(change Change) bool {
	return change.writes() && j.due.has(change.Ref) && !j.listed.has(change.Ref)
}

// cover makes sure that a journal lists the object before it is written. The first object of all needs none.
func (j *journal) cover(ctx context.Context, change Change) error {
	for j.lacks(change) {
		if wrote, err := j.writeBatch(ctx); err != nil || !wrote {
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
		if wrote, err = j.writeOn(ctx, carrier, batch); wrote {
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
		ref, live := change.Ref, j.latest[change.Ref.Identity()]
		findable := j.listed.has(ref) || j.inventory.has(ref) && !j.Holder.Unfinished || j.first != nil && *j.first == ref
		if findable && live != nil && live.GetDeletionTimestamp() == nil && j.Holder.holds(live) && !j.carriers.has(ref) {
			refs = append(refs, ref)
		}
	}
	// A Job may clean itself up, journal and all.
	isJob := func(ref kube.Ref) bool { return cleansItselfUp(j.latest[ref.Identity()]) }
	lasting := slices.DeleteFunc(slices.Clone(refs), isJob)
	return kube.Union(lasting, refs)
}

func (j *journal) writeOn(ctx context.Context, carrier kube.Ref, batch []kube.Ref) (wrote bool, err error) {
	note := map[string]string{journalPrefix + j.Holder.ID: encode(batch)}
	err = whileContended(func() error {
		if live := j.latest[carrier.Identity()]; live == nil || !j.Holder.holds(live) {
			return nil
		}
		err := j.amend(ctx, carrier, annotationPatch(nil, note))
		if wrote = err == nil && j.latest[carrier.Identity()] != nil; !isContended(err) {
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
	if err != nil || live == nil || !j.Holder.holds(live) {
		return err
	}
	j.latest[carrier.Identity()] = live
	return conflict
}

// tidy removes the journals of earlier runs, whose objects are now gone, in state or listed again. This run's must
// outlive it, since state is saved later. A journal that stays does no harm.
func (j *journal) tidy(ctx context.Context) {
	if j.Holder.isRelease() || len(j.unlisted) > 1 {
		return
	}
	for _, change := range j.changes {
		live := j.latest[change.Ref.Identity()]
		if live == nil || !change.IsWanted() || !j.Holder.holds(live) {
			continue
		}
		var keys []string
		for id := range byHolder[[]kube.Ref](live, journalPrefix) {
			isOurs := id == j.Holder.ID
			if isOurs && !j.carriers.has(change.Ref) || !isOurs && (j.inherited[id] || !change.Ref.IsNamespace()) {
				keys = append(keys, journalPrefix+id)
			}
		}
		for _, id := range j.inheritedIDs() {
			if kube.Annotation(live, unfinishedPrefix+id) != "" {
				keys = append(keys, unfinishedPrefix+id)
			}
		}
		if len(keys) > 0 && j.amend(ctx, change.Ref, annotationPatch(keys, nil)) != nil {
			tflog.Debug(ctx, "an old journal stays on "+change.Ref.String())
		}
	}
}
