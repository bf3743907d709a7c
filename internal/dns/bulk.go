package dns

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// setsAtOnce is enough to fill the largest batch of any back end. The drivers bound their own requests.
const setsAtOnce = 1000

// Each returns the answer for each key, worked out concurrently so that a driver can batch the sets.
func Each[Answer any](keys []string, ask func(key string) Answer) map[string]Answer {
	answers := make(map[string]Answer, len(keys))
	var mu sync.Mutex
	for batch := range slices.Chunk(keys, setsAtOnce) {
		var group sync.WaitGroup
		for _, key := range batch {
			group.Go(func() {
				answer := ask(key)
				mu.Lock()
				defer mu.Unlock()
				answers[key] = answer
			})
		}
		group.Wait()
	}
	return answers
}

// Bulk is many sets of one resource, by the user's keys. No two may name the same set.
type Bulk struct {
	// Due has the sets to write, and Settled the keys of those that are as they should be.
	Due     map[string]Request
	Settled map[string]bool
	Claims  map[string][]Claim
	// Removal says how the claims of any other key are withdrawn.
	Removal Request
}

// Result is the outcome for one key of a Bulk.
type Result struct {
	Outcome
	Err error
}

// ApplyAll is Apply for each set that is due, and then withdraws what no key has any more. No failure stops another set.
func (m *Manager) ApplyAll(ctx context.Context, bulk Bulk) map[string]Result {
	claims, swapping := bulk.reassign()
	apply := func(key string) (result Result) {
		result.Outcome, result.Err = m.Apply(ctx, bulk.Due[key], claims[key])
		return result
	}
	// A CNAME must go before the other types of its name can come.
	results := Each(slices.Sorted(maps.Keys(swapping)), apply)
	maps.Copy(results, Each(slices.DeleteFunc(slices.Sorted(maps.Keys(bulk.Due)), func(key string) bool { return swapping[key] }), apply))
	dropped := slices.DeleteFunc(slices.Sorted(maps.Keys(claims)), bulk.has)
	maps.Copy(results, Each(dropped, func(key string) Result { return m.drop(ctx, bulk.Removal, claims[key]) }))
	return results
}

func (b Bulk) has(key string) bool {
	_, isDue := b.Due[key]
	return isDue || b.Settled[key]
}

// reassign gives each claim to the key that names its set now. One of a key that is gone goes to another of its name,
// which swaps the two in one write. It does no I/O.
func (b Bulk) reassign() (claims map[string][]Claim, swapping map[string]bool) {
	bySet, byName := map[Key]string{}, map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(b.Due)) {
		if set, err := ParseKey(b.Due[key].FQDN, b.Due[key].Type); err == nil {
			bySet[set], byName[set.Name] = key, key
		}
	}
	claims, swapping = map[string][]Claim{}, map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(b.Claims)) {
		for _, claim := range b.Claims[key] {
			heir, isNamed := bySet[claim.Key]
			namesake, hasNamesake := byName[claim.Key.Name]
			switch {
			case isNamed:
			case hasNamesake && !b.Settled[key]:
				heir, swapping[namesake] = namesake, true
			default:
				heir = key
			}
			claims[heir] = append(claims[heir], claim)
		}
	}
	return claims, swapping
}

// drop keeps the claims that it could not withdraw, for the next apply to try again.
func (m *Manager) drop(ctx context.Context, request Request, claims []Claim) Result {
	r := &run{Manager: m, Request: request, Outcome: Outcome{Status: Applied}}
	for i, claim := range claims {
		var err error
		switch {
		case request.Abandon:
		case request.Protect && !request.DryRun && len(r.withdrawable(claim)) > 0:
			err = protected(claim)
		default:
			err = r.release(ctx, claim)
		}
		if err != nil {
			r.Status, r.Message, r.Claims = Pending, err.Error(), claims[i:]
			return Result{r.Outcome, err}
		}
	}
	if request.DryRun {
		r.Status, r.Claims = DryRun, claims
	}
	return Result{Outcome: r.Outcome}
}
