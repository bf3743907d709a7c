package dns

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
)

func logDecision(ctx context.Context, key Key, action, reason string) {
	tflog.Info(ctx, "decided", map[string]any{"object": "DNS record " + key.String(), "action": action, "reason": reason})
}

// maxAttempts bounds the races that one write may lose.
const maxAttempts = 10

// transact reads sets of one name, lets decide choose changes, and writes them if the sets are still as read.
func (r *run) transact(ctx context.Context, zone Zone, keys []Key, decide func(live []Set) ([]Change, error)) error {
	driver, err := r.driverOf(zone)
	if err != nil {
		return err
	}
	unlock, err := r.names.Lock(ctx, zone.ID+" "+keys[0].Name)
	if err != nil {
		return err
	}
	defer unlock()
	var before []Set
	var rejection error
	reported := len(r.Changes)
	for attempt := range maxAttempts {
		live := make([]Set, len(keys))
		for i, key := range keys {
			live[i], err = driver.Get(ctx, zone, key)
			if err != nil {
				return err
			}
		}
		if slices.EqualFunc(before, live, func(a, b Set) bool { return a.Equal(b) && a.Version == b.Version }) {
			// Nobody else wrote, so the change itself is at fault.
			return rejection
		}
		r.Changes = r.Changes[:reported]
		changes, err := decide(live)
		if err != nil {
			return err
		}
		rejection = r.commit(ctx, driver, zone, changes)
		if !errors.Is(rejection, ErrRejected) {
			return rejection
		}
		before = live
		time.Sleep(rand.N(time.Duration(attempt+1) * 20 * time.Millisecond))
	}
	return fmt.Errorf("other writers keep changing the set: %w", rejection)
}

func (r *run) commit(ctx context.Context, driver Driver, zone Zone, changes []Change) error {
	var needed []Change
	for _, change := range changes {
		switch {
		case change.isEmpty():
		case isApexNS(zone, change.Old.Key) && !change.New.Exists():
			r.Warnings = append(r.Warnings, fmt.Sprintf("The NS set at the apex of %s is left behind: a zone cannot be without it", zone.Name))
		default:
			if err := driver.Check(zone, change.New); err != nil {
				return err
			}
			needed = append(needed, change)
		}
	}
	for _, change := range needed {
		r.Changes = append(r.Changes, change.String())
		action, _, _ := strings.Cut(change.String(), " ")
		logDecision(ctx, change.Old.Key, action, "does not have the values and TTL that are wanted")
	}
	if len(needed) == 0 || r.Request.DryRun {
		return nil
	}
	return driver.Apply(ctx, zone, needed)
}
