package dns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// run is one Apply or Remove.
type run struct {
	*Manager
	Outcome
	Request Request
}

func (r *run) apply(ctx context.Context) error {
	request := r.Request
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
	if err := r.applyPolicy(zone, want); err != nil {
		return err
	}
	if err := r.put(ctx, zone, want); err != nil {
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

// applyPolicy deals with the claims to sets other than the wanted one.
func (r *run) applyPolicy(zone Zone, want Set) error {
	isElsewhere := func(claim Claim) bool { return claim.Zone != zone || claim.Key != want.Key }
	if r.Request.Abandon {
		r.Claims = slices.DeleteFunc(r.Claims, isElsewhere)
	}
	for _, claim := range r.Claims {
		if r.Request.Protect && !r.Request.DryRun && len(claim.Values) > 0 && isElsewhere(claim) {
			return protected(claim)
		}
	}
	return r.Request.CheckProtection(want, r.Claims)
}

// sortClaims separates the claim to the wanted set, those to other types of its name, and the rest.
func (r *run) sortClaims(zone Zone, key Key) (own Claim, swapped, elsewhere []Claim) {
	own = Claim{Zone: zone, Key: key}
	for _, claim := range r.Claims {
		switch {
		case claim.Zone == zone && claim.Key == key:
			own = claim
		case claim.Zone == zone && claim.Key.Name == key.Name && !isApexNS(zone, claim.Key):
			swapped = append(swapped, claim)
		default:
			elsewhere = append(elsewhere, claim)
		}
	}
	return own, swapped, elsewhere
}

// put writes want, and in the same transaction withdraws the claims to other types of its name.
// Afterwards the first claim is the one to want.
func (r *run) put(ctx context.Context, zone Zone, want Set) error {
	own, swapped, elsewhere := r.sortClaims(zone, want.Key)
	merges := r.Request.OnConflict == Merge
	if own.Imported && merges {
		// What is not listed is somebody else's.
		own.Values = minus(own.Values, minus(own.Values, want.Values))
	}
	inherited := slices.DeleteFunc(slices.Clone(want.Values), func(value string) bool { return !r.Request.isMoving(want.Key, value) })
	var keys []Key
	for _, claim := range swapped {
		keys = append(keys, claim.Key)
	}
	var displaced, added []string
	err := r.transact(ctx, zone, append(keys, want.Key), func(live []Set) (changes []Change, err error) {
		for i, claim := range swapped {
			changes = append(changes, withdraw(live[i], r.withdrawable(claim)))
		}
		var change Change
		change, displaced, err = write(live[len(swapped)], want, slices.Concat(r.withdrawable(own), inherited), r.Request.OnConflict)
		added = minus(want.Values, change.Old.Values)
		r.noteWanted(zone, want)
		return append(changes, change), err
	})
	// A write whose answer was lost may have been made all the same.
	if errors.Is(err, ErrRejected) || input.IsInvalid(err) {
		added = nil
	}
	own = Claim{Zone: zone, Key: want.Key, Values: minus(slices.Concat(own.Values, inherited, added))}
	if err != nil {
		if len(own.Values) > 0 {
			r.Claims = slices.Concat([]Claim{own}, swapped, elsewhere)
		}
		return err
	}
	// In a shared set, a value that was there before stays somebody else's though it is listed.
	notOurs := minus(want.Values, own.Values)
	if own.Values = want.Values; merges {
		own.Values = minus(want.Values, notOurs)
	}
	r.Claims = append([]Claim{own}, elsewhere...)
	if len(displaced) > 0 && !r.Request.DryRun {
		r.Message = fmt.Sprintf("Replaced values of %s that this resource had not written: %s", want.Key, show(want.Type, displaced))
		r.Warnings = append(r.Warnings, r.Message)
	}
	return nil
}

func (r *run) noteWanted(zone Zone, want Set) {
	for _, value := range want.Values {
		if !r.Request.DryRun {
			r.wanted.LoadOrStore(placedValue{zone, want.Key, value}, r)
		}
	}
}

// withdrawable returns the claimed values that no other resource is known to want.
func (r *run) withdrawable(claim Claim) []string {
	return slices.DeleteFunc(slices.Clone(claim.Values), func(value string) bool {
		wanter, wanted := r.wanted.Load(placedValue{claim.Zone, claim.Key, value})
		return wanted && wanter != r || r.Request.isMoving(claim.Key, value)
	})
}

func (r *run) release(ctx context.Context, claim Claim) error {
	if len(r.withdrawable(claim)) > 0 {
		err := r.transact(ctx, claim.Zone, []Key{claim.Key}, func(live []Set) ([]Change, error) {
			return []Change{withdraw(live[0], r.withdrawable(claim))}, nil
		})
		if err != nil {
			return err
		}
	}
	if claim.Values = minus(claim.Values, r.withdrawable(claim)); len(claim.Values) > 0 {
		const reason = "is left for another resource of this configuration, which names it too"
		logDecision(ctx, claim.Key, "leave", reason)
		r.Warnings = append(r.Warnings, fmt.Sprintf("DNS record %s %s", claim, reason))
	}
	return nil
}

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
		action, _, _ := strings.Cut(change.String(), " ")
		logDecision(ctx, change.Old.Key, action, "does not have the values and TTL that are wanted")
	}
	if len(needed) == 0 || r.Request.DryRun {
		return nil
	}
	return driver.Apply(ctx, zone, needed)
}
