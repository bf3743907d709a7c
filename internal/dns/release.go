package dns

import (
	"context"
	"fmt"
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Every value that a resource gives up, but for one that a write of its own replaces, goes through release.

func (r *run) noteWanted(zone Zone, want Set) {
	for _, value := range want.Values {
		if !r.Request.DryRun {
			r.wanted.LoadOrStore(placedValue{zone, want.Key, value}, r)
		}
	}
}

// noteRefused lets the holder of what may have been in the way write the set, in place of only deleting its own.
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

// fates sorts the values of a holding that is given up.
func (r *run) fates(ctx context.Context, holding Holding) map[fate][]string {
	plan := r.Request.planOf(holding.Key.Name)
	inZone := func(want Want) bool {
		zone, err := r.chooseZone(ctx, want.Key.Name, want.ZoneHint)
		return err != nil || zone == holding.Zone
	}
	if r.isLast {
		plan.Known, plan.Wants = true, slices.Concat(plan.Wants, plan.EarlierWants)
	}
	free := r.notWrittenByOthers(holding)
	sorted := map[fate][]string{leftToAnother: minus(holding.Values, free)}
	for _, value := range free {
		decided := plan.fateOf(holding, value, inZone)
		sorted[decided] = append(sorted[decided], value)
	}
	return sorted
}

// releaseAll returns the holdings that remain: those that are put off, and after an error all that were not reached.
func (r *run) releaseAll(ctx context.Context, holdings []Holding) (kept []Holding, err error) {
	for i, holding := range holdings {
		later, err := r.release(ctx, holding)
		if err != nil {
			return append(kept, holdings[i:]...), fmt.Errorf("deleting %s: %w", holding, err)
		}
		if len(later) > 0 {
			holding.Values = later
			r.notePutOff(holding)
			kept = append(kept, holding)
		}
	}
	return kept, nil
}

// release withdraws the values that nobody else needs, and returns those that are put off.
func (r *run) release(ctx context.Context, holding Holding) (later []string, err error) {
	sorted := r.fates(ctx, holding)
	if r.Request.guards(holding) && len(sorted[withdrawn])+len(sorted[putOff]) > 0 {
		return nil, protected(holding)
	}
	if successor, found := r.refusedFor(holding); found {
		return nil, r.makeWayFor(ctx, holding, successor)
	}
	if len(sorted[withdrawn]) > 0 {
		going := Holding{Zone: holding.Zone, Key: holding.Key, Values: sorted[withdrawn]}
		err = r.transact(ctx, holding.Zone, []Key{holding.Key}, func(live []Set) ([]Change, error) {
			// Another apply may have come first to the name.
			return []Change{withdraw(live[0], r.notWrittenByOthers(going))}, nil
		})
	}
	if left := sorted[leftToAnother]; err == nil && len(left) > 0 {
		const reason = "is left for another resource of this configuration, which names it too"
		logDecision(ctx, holding.Key, "leave", reason)
		r.Warnings = append(r.Warnings, fmt.Sprintf("DNS record %s %s", Holding{Zone: holding.Zone, Key: holding.Key, Values: left}, reason))
	}
	return sorted[putOff], err
}

// refusedFor returns the set of another resource that could not be written in this run, if the holding is in its way.
func (r *run) refusedFor(holding Holding) (successor Set, found bool) {
	stored, _ := r.refused.Load(placedName{holding.Zone, holding.Key.Name})
	successor, found = stored.(Set)
	return successor, found && exclude(successor.Key, holding.Key)
}

// makeWayFor swaps a holding for its successor in one write, so that the name answers throughout.
func (r *run) makeWayFor(ctx context.Context, holding Holding, successor Set) error {
	return r.transact(ctx, holding.Zone, []Key{holding.Key, successor.Key}, func(live []Set) ([]Change, error) {
		changes := []Change{withdraw(live[0], r.notWrittenByOthers(holding))}
		if !changes[0].New.Exists() && !live[1].Exists() {
			changes = append(changes, Change{Old: live[1], New: successor})
		}
		return changes, nil
	})
}

func (r *run) notePutOff(holding Holding) {
	if !r.Request.DryRun {
		r.Status = Pending
		r.Message = fmt.Sprintf("DNS record %s is deleted by the next apply in its plan's own folder: this plan may move it to another resource", holding)
		r.Warnings = append(r.Warnings, r.Message)
	}
}

// checkRivals refuses a write that would replace what another resource wants. A plan refuses that too, but cannot tell
// that two different hints lead to one zone.
func (r *run) checkRivals(ctx context.Context, zone Zone, want Set) error {
	if r.Request.OnConflict == Merge || r.Request.DryRun {
		return nil
	}
	for _, other := range r.Request.planOf(want.Name).Wants {
		wouldLose := other.Key == want.Key && len(minus(other.Values, want.Values)) > 0
		if !wouldLose || other.ZoneHint == r.Request.ZoneHint {
			continue
		}
		theirs, err := r.chooseZone(ctx, other.Key.Name, other.ZoneHint)
		if err == nil && theirs == zone {
			return input.Invalid("fqdn", "%s is also named by another resource of this configuration, with other values; name it in only one", want.Key)
		}
	}
	return nil
}
