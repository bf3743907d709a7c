package dns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// run is one Apply or Remove.
type run struct {
	*Manager
	Outcome
	dryRun bool
}

func (r *run) apply(ctx context.Context, request Request) error {
	want, err := request.Parse()
	if err != nil {
		return err
	}
	if request.Alias == nil {
		want.TTL = r.TTL(want.TTL)
	}
	zone, err := r.chooseZone(ctx, want.Name, request.ZoneHint)
	if err != nil {
		return err
	}
	r.Zone = zone.Name
	if err := cmp.Or(checkApex(zone, want, request.OnConflict), r.drivers[zone.Backend].Check(zone, want)); err != nil {
		return err
	}
	if err := r.put(ctx, zone, want, request.OnConflict); err != nil {
		return err
	}
	// The new name answers before the old one stops.
	for len(r.Claims) > 1 {
		if err := r.release(ctx, r.Claims[1]); err != nil {
			return fmt.Errorf("deleting %s: %w", r.Claims[1], err)
		}
		r.Claims = slices.Delete(r.Claims, 1, 2)
	}
	return nil
}

// put writes want, and in the same transaction withdraws the claims to other types of its name.
// Afterwards the first claim is the one to want.
func (r *run) put(ctx context.Context, zone Zone, want Set, onConflict string) error {
	var owned []string
	var swapped, elsewhere, others []Claim
	for _, claim := range r.Claims {
		switch {
		case claim.Zone == zone && claim.Key == want.Key:
			owned = claim.Values
			continue
		case claim.Zone == zone && claim.Key.Name == want.Name && !isApexNS(zone, claim.Key):
			swapped = append(swapped, claim)
		default:
			elsewhere = append(elsewhere, claim)
		}
		others = append(others, claim)
	}
	var keys []Key
	for _, claim := range swapped {
		keys = append(keys, claim.Key)
	}
	var displaced, added []string
	err := r.transact(ctx, zone, append(keys, want.Key), func(live []Set) (changes []Change, err error) {
		for i, claim := range swapped {
			changes = append(changes, withdraw(live[i], claim.Values))
		}
		var change Change
		change, displaced, err = write(live[len(swapped)], want, owned, onConflict)
		added = minus(want.Values, change.Old.Values)
		return append(changes, change), err
	})
	if err != nil {
		// A write whose answer was lost may have been made all the same.
		if errors.Is(err, ErrRejected) || input.IsInvalid(err) {
			added = nil
		}
		if values := minus(slices.Concat(owned, added)); len(values) > 0 {
			r.Claims = append([]Claim{{Zone: zone, Key: want.Key, Values: values}}, others...)
		}
		return err
	}
	r.Claims = append([]Claim{{Zone: zone, Key: want.Key, Values: want.Values}}, elsewhere...)
	if len(displaced) > 0 && !r.dryRun {
		r.Message = fmt.Sprintf("Replaced values of %s that this resource had not written: %s", want.Key, show(want.Type, displaced))
		r.Warnings = append(r.Warnings, r.Message)
	}
	return nil
}

func (r *run) release(ctx context.Context, claim Claim) error {
	if len(claim.Values) == 0 {
		return nil
	}
	return r.transact(ctx, claim.Zone, []Key{claim.Key}, func(live []Set) ([]Change, error) {
		return []Change{withdraw(live[0], claim.Values)}, nil
	})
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
			if live[i], err = driver.Get(ctx, zone, key); err != nil {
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
		if rejection = r.commit(ctx, driver, zone, changes); !errors.Is(rejection, ErrRejected) {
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
	}
	if len(needed) == 0 || r.dryRun {
		return nil
	}
	return driver.Apply(ctx, zone, needed)
}
