package dns

import (
	"context"
)

// Drift is how a live set differs from a request. A part that does not differ is nil.
type Drift struct {
	// Content has the live values. For a set that is shared, it has only the requested ones that are still there.
	Content *Set
	TTL     *uint32
}

// FindDrift reads the set that holding is about and compares it with request.
func (m *Manager) FindDrift(ctx context.Context, request Request, holding Holding) (drift Drift, err error) {
	live, err := m.Read(ctx, holding)
	if err != nil {
		return drift, err
	}
	// State that an earlier refresh filled in may hold values that a request could not. Those differ below.
	want, _ := request.values(holding.Key.Type)
	foreign := minus(live.Values, want, holding.Values)
	shared := request.OnConflict == Merge && len(minus(live.Values, holding.Values)) > 0
	if shared {
		live.Values = minus(live.Values, foreign)
	}
	if !SameValues(live.Values, want) {
		drift.Content = &live
	}
	hasOurTTL := live.Exists() && live.Alias() == nil && !shared
	if hasOurTTL && live.TTL != m.TTL(request.TTL) {
		drift.TTL = &live.TTL
	}
	return drift, nil
}

// Equivalent tells whether two requests differ at most in spelling.
func (m *Manager) Equivalent(a, b Request) bool {
	setA, errA := a.Parse()
	setB, errB := b.Parse()
	setA.TTL = m.TTL(a.TTL)
	setB.TTL = m.TTL(b.TTL)
	hintA, isNameA := hintedName(a.ZoneHint)
	hintB, isNameB := hintedName(b.ZoneHint)
	if errA != nil || errB != nil {
		return false
	}
	isSameSet := setA.Key == setB.Key && setA.Equal(setB)
	namesSameZone := isNameA && isNameB && hintA == hintB
	isSameZone := a.ZoneHint == b.ZoneHint || namesSameZone
	isSamePolicy := a.OnConflict == b.OnConflict && a.Strict == b.Strict && a.DryRun == b.DryRun
	return isSameSet && isSameZone && isSamePolicy
}
