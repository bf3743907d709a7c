package dns

import (
	"context"
	"fmt"
	"slices"
)

// Every value that a resource gives up, but for one that a write of its own replaces, goes through release.

func (r *run) noteWanted(zone Zone, want Set) {
	for _, value := range want.Values {
		if !r.Request.DryRun {
			r.wanted.LoadOrStore(placedValue{zone, want.Key, value}, r)
		}
	}
}

// noteRefused records a record set that could not be written. The resource whose set was in the way can then swap the
// two in one write.
func (r *run) noteRefused(zone Zone, want Set) {
	if !r.Request.DryRun && want.Exists() {
		r.refused.Store(placedName{zone, want.Name}, want)
	}
}

// notWrittenByOthers returns the held values that no other apply of this process has asked for.
func (r *run) notWrittenByOthers(holding Holding) []string {
	return slices.DeleteFunc(slices.Clone(holding.Values), func(value string) bool {
		wanter, isWanted := r.wanted.Load(placedValue{holding.Zone, holding.Key, value})
		return isWanted && wanter != r
	})
}

// releaseAll removes the values of all holdings. After an error it returns the holdings that remain.
func (r *run) releaseAll(ctx context.Context, holdings []Holding) (kept []Holding, err error) {
	for i, holding := range holdings {
		if err := r.release(ctx, holding); err != nil {
			return holdings[i:], fmt.Errorf("deleting %s: %w", holding, err)
		}
	}
	return nil, nil
}

// release withdraws a holding's values, unless they are handed over or another apply of this process has asked for them.
func (r *run) release(ctx context.Context, holding Holding) error {
	free := r.notWrittenByOthers(holding)
	if r.Request.guards(holding) && len(free) > 0 {
		return protected(holding)
	}
	if successor, found := r.refusedFor(holding); found {
		return r.makeWayFor(ctx, holding, successor)
	}
	r.warnOfUnowned(holding.Without(free))
	if r.Request.handsOver(holding.Key) {
		r.handOver(ctx, holding)
		return nil
	}
	if len(free) == 0 {
		return nil
	}
	return r.transact(ctx, holding.Zone, []Key{holding.Key}, func(live []Set) ([]Change, error) {
		// Another apply may have come first to the name.
		return []Change{withdraw(live[0], r.notWrittenByOthers(holding))}, nil
	})
}

func (r *run) handOver(ctx context.Context, holding Holding) {
	if len(holding.Values) > 0 && !r.Request.DryRun {
		logDecision(ctx, holding.Key, "leave", "is handed over")
		r.left.add(holding)
	}
}

// warnOfUnowned tells of values that a merging resource has found in the zone before their holder let go of them.
func (r *run) warnOfUnowned(taken Holding) {
	taken.Values = slices.DeleteFunc(taken.Values, func(value string) bool {
		wanter, _ := r.wanted.Load(placedValue{taken.Zone, taken.Key, value})
		return wanter.(*run).Request.OnConflict != Merge
	})
	if len(taken.Values) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("DNS record %s stays for another resource, whose destroy will leave it\n"+
			"That one merges and was applied first, so to it these values are somebody else's.", taken))
	}
}

// refusedFor returns the set of another resource that could not be written in this run, if the holding is in its way.
func (r *run) refusedFor(holding Holding) (successor Set, found bool) {
	stored, _ := r.refused.Load(placedName{holding.Zone, holding.Key.Name})
	successor, found = stored.(Set)
	hasOtherValues := successor.Key == holding.Key && len(minus(holding.Values, successor.Values)) > 0 && !r.Request.handsOver(holding.Key)
	return successor, found && (hasOtherValues || exclude(successor.Key, holding.Key))
}

// makeWayFor swaps a holding for its successor in one write, so that the name answers throughout.
func (r *run) makeWayFor(ctx context.Context, holding Holding, successor Set) error {
	return r.transact(ctx, holding.Zone, []Key{holding.Key, successor.Key}, func(live []Set) ([]Change, error) {
		changes := []Change{withdraw(live[0], r.notWrittenByOthers(holding))}
		switch rest := changes[0].New; {
		case successor.Key == holding.Key && len(minus(rest.Values, successor.Values)) == 0:
			changes[0].New = successor
		case !rest.Exists() && !live[1].Exists():
			changes = append(changes, Change{Old: live[1], New: successor})
		}
		return changes, nil
	})
}
