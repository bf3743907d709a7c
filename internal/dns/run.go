package dns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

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
	// Their holder has left these to us, so they are ours from now on, even if all that follows fails.
	r.Holdings = append(r.Holdings, r.left.inTheWayOf(want, r.Holdings)...)
	zone, err := r.chooseZone(ctx, want.Name, request.ZoneHint)
	if err != nil {
		return err
	}
	r.Zone = zone.Name
	r.Holdings = slices.DeleteFunc(r.Holdings, func(h Holding) bool { return h.InTheWay && h.Zone != zone })
	if err := cmp.Or(checkApex(zone, want, request.OnConflict), r.drivers[zone.Backend].Check(zone, want)); err != nil {
		return err
	}
	if err := r.applyPolicy(zone, want); err != nil {
		return err
	}
	if err := r.put(ctx, zone, want); err != nil {
		r.noteRefused(zone, want)
		return err
	}
	// The new name answers before the old one stops.
	kept, err := r.releaseAll(ctx, r.Holdings[1:])
	r.Holdings = append(r.Holdings[:1], kept...)
	return err
}

// applyPolicy applies the deletion policy to the record sets that the resource has held under another name, type or
// zone.
func (r *run) applyPolicy(zone Zone, want Set) error {
	isElsewhere := func(h Holding) bool { return !h.InTheWay && (h.Zone != zone || h.Key != want.Key) }
	if r.Request.Abandon {
		r.Holdings = slices.DeleteFunc(r.Holdings, isElsewhere)
	}
	for _, holding := range r.Holdings {
		if r.Request.guards(holding) && isElsewhere(holding) {
			return protected(holding)
		}
	}
	return r.Request.CheckProtection(want, r.Holdings)
}

// sortHoldings separates the holding of the wanted set, those that go in the same write, and the rest.
func (r *run) sortHoldings(zone Zone, key Key) (own Holding, swapped, elsewhere []Holding) {
	own = Holding{Zone: zone, Key: key}
	for _, holding := range r.Holdings {
		switch {
		case holding.Zone == zone && holding.Key == key:
			own = holding
		case holding.Zone == zone && exclude(holding.Key, key) && !isApexNS(zone, holding.Key):
			swapped = append(swapped, holding)
		default:
			elsewhere = append(elsewhere, holding)
		}
	}
	return own, swapped, elsewhere
}

// put writes want, and in the same transaction withdraws the holdings beside which it cannot exist.
// Afterwards the first holding is that of want.
func (r *run) put(ctx context.Context, zone Zone, want Set) error {
	own, swapped, elsewhere := r.sortHoldings(zone, want.Key)
	merges := r.Request.OnConflict == Merge
	if own.Imported && merges {
		// What is not listed is somebody else's.
		own.Values = minus(own.Values, minus(own.Values, want.Values))
	}
	onConflict := r.Request.OnConflict
	if onConflict == "" && slices.ContainsFunc(r.Holdings, own.isSameSet) && !own.Shared {
		onConflict = Replace
	}
	if handed := r.handedOverIn(own, want); len(handed.Values) > 0 {
		r.warnOfUnowned(handed.Without(r.notWrittenByOthers(handed)))
		r.handOver(ctx, handed)
		own = own.Without(handed.Values)
		onConflict = Merge
	}
	// What others have left for this resource is its own, as far as it lists that.
	left := r.left.of(zone, want.Key)
	own.Values = minus(slices.Concat(own.Values, minus(left, minus(left, want.Values))))

	var displaced, added []string
	err := r.transact(ctx, zone, append(keysOf(swapped), want.Key), func(live []Set) (changes []Change, err error) {
		for i, holding := range swapped {
			changes = append(changes, withdraw(live[i], r.notWrittenByOthers(holding)))
		}
		var change Change
		change, displaced, err = write(live[len(swapped)], want, r.notWrittenByOthers(own), onConflict)
		added = minus(want.Values, change.Old.Values)
		r.noteWanted(zone, want)
		return append(changes, change), err
	})
	// A write whose answer was lost may have been made all the same.
	if errors.Is(err, ErrRejected) || errors.Is(err, errOccupied) || input.IsInvalid(err) {
		added = nil
	}
	// Values that were only left for this resource do not make the set its own.
	isShared := err != nil && (own.Shared || errors.Is(err, errOccupied))
	own = Holding{Zone: zone, Key: want.Key, Values: minus(slices.Concat(own.Values, added)), Shared: isShared}
	if err != nil {
		if len(own.Values) > 0 {
			r.Holdings = slices.Concat([]Holding{own}, swapped, elsewhere)
		}
		return err
	}
	r.Holdings = append([]Holding{r.afterPut(own, want)}, elsewhere...)
	if len(displaced) > 0 && !r.Request.DryRun {
		r.Message = fmt.Sprintf("Replaced values of %s that this resource had not written: %s", want.Key, show(want.Type, displaced))
		r.Warnings = append(r.Warnings, r.Message)
	}
	return nil
}

func keysOf(holdings []Holding) (keys []Key) {
	for _, holding := range holdings {
		keys = append(keys, holding.Key)
	}
	return keys
}

// handedOverIn returns the values that leave the wanted set and stay in the zone. Only in a shared or an emptied set can any.
func (r *run) handedOverIn(own Holding, want Set) Holding {
	isShared := r.Request.OnConflict == Merge && want.Type != "CNAME"
	if !r.Request.handsOver(want.Key) || want.Exists() && !isShared {
		return Holding{}
	}
	return own.Without(want.Values)
}

// afterPut returns what the resource holds of a set that it has written.
func (r *run) afterPut(own Holding, want Set) Holding {
	// In a shared set, a value that was there before stays somebody else's though it is listed.
	notOurs := minus(want.Values, own.Values)
	own.Values = want.Values
	if r.Request.OnConflict == Merge {
		own.Values = minus(want.Values, notOurs)
	}
	return own
}
