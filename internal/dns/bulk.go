package dns

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/capt-project/terraform-provider-capt/internal/input"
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

// Bulk is the record sets of one resource, by the user's keys. Two keys may name the same set if they give the same
// record, and then each holds it.
type Bulk struct {
	// Due has the sets to write, and Settled the keys of those that are as they should be.
	Due      map[string]Request
	Settled  map[string]bool
	Holdings map[string][]Holding
	// Removal says how the holdings of any other key are withdrawn.
	Removal Request
}

// Result is the outcome for one key of a Bulk.
type Result struct {
	Outcome
	Err error
}

// ApplyAll is Apply for each set that is due, and then withdraws what no key has any more. No failure stops another set.
func (m *Manager) ApplyAll(ctx context.Context, bulk Bulk) map[string]Result {
	bulk, twins := bulk.withoutTwins()
	holdings, swapping := bulk.reassign()
	apply := func(key string) (result Result) {
		result.Outcome, result.Err = m.Apply(ctx, bulk.Due[key], holdings[key])
		return result
	}
	// A CNAME must go before the other types of its name can come.
	results := Each(slices.Sorted(maps.Keys(swapping)), apply)
	maps.Copy(results, Each(slices.DeleteFunc(slices.Sorted(maps.Keys(bulk.Due)), func(key string) bool { return swapping[key] }), apply))
	dropped := slices.DeleteFunc(slices.Sorted(maps.Keys(holdings)), bulk.has)
	maps.Copy(results, Each(dropped, func(key string) Result { return m.drop(ctx, bulk.Removal, holdings[key]) }))
	for twin, first := range twins {
		result := results[first]
		result.Warnings = nil
		result.Changes = nil
		// What else the first holds, it alone gives up later.
		result.Holdings = slices.DeleteFunc(slices.Clone(result.Holdings), func(h Holding) bool { return h.Key != bulk.setOf(first) })
		results[twin] = result
	}
	return results
}

// setOf returns the name and type that a key stands for, or the zero value if the key is not due or not valid.
func (b Bulk) setOf(key string) Key {
	set, _ := ParseKey(b.Due[key].FQDN, b.Due[key].Type)
	return set
}

// withoutTwins leaves one key due for each set, and returns that key for each of the others. A set that a settled key
// holds is given up by no other key. It does no I/O.
func (b Bulk) withoutTwins() (single Bulk, twins map[string]string) {
	settled := map[Key]Holding{}
	for key, holdings := range b.Holdings {
		if b.Settled[key] && len(holdings) > 0 {
			settled[holdings[0].Key] = holdings[0]
		}
	}
	single = Bulk{Due: map[string]Request{}, Settled: b.Settled, Holdings: map[string][]Holding{}, Removal: b.Removal}
	isHeld := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(b.Holdings)) {
		for _, holding := range b.Holdings[key] {
			_, stays := settled[holding.Key]
			if b.Settled[key] || !stays && !isHeld[input.Digest(holding)] {
				single.Holdings[key] = append(single.Holdings[key], holding)
			}
			isHeld[input.Digest(holding)] = true
		}
	}
	twins = map[string]string{}
	firsts := map[Key]string{}
	for _, key := range slices.Sorted(maps.Keys(b.Due)) {
		set := b.setOf(key)
		if first, has := firsts[set]; has && set != (Key{}) {
			twins[key] = first
			continue
		}
		firsts[set] = key
		single.Due[key] = b.Due[key]
		if holding, has := settled[set]; has {
			single.Holdings[key] = append(single.Holdings[key], holding)
		}
	}
	return single, twins
}

func (b Bulk) has(key string) bool {
	_, isDue := b.Due[key]
	return isDue || b.Settled[key]
}

// reassign gives each holding to the key that names its set now. One of a key that is gone goes to another of its name,
// which swaps the two in one write. It does no I/O.
func (b Bulk) reassign() (holdings map[string][]Holding, swapping map[string]bool) {
	bySet := map[Key]string{}
	byName := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(b.Due)) {
		if set, err := ParseKey(b.Due[key].FQDN, b.Due[key].Type); err == nil {
			bySet[set] = key
			byName[set.Name] = key
		}
	}
	holdings = map[string][]Holding{}
	swapping = map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(b.Holdings)) {
		for _, holding := range b.Holdings[key] {
			heir, isNamed := bySet[holding.Key]
			namesake, hasNamesake := byName[holding.Key.Name]
			switch {
			case b.Settled[key]:
				heir = key
			case isNamed:
			case hasNamesake:
				heir = namesake
				swapping[namesake] = true
			default:
				heir = key
			}
			holdings[heir] = append(holdings[heir], holding)
		}
	}
	return holdings, swapping
}

// drop deletes the values of a key that has gone. Holdings that it could not delete stay in the result, so that the next
// apply tries again.
func (m *Manager) drop(ctx context.Context, request Request, holdings []Holding) Result {
	r := &run{Manager: m, Request: request, Outcome: Outcome{Status: Applied}}
	var err error
	if !request.Abandon {
		r.Holdings, err = r.releaseAll(ctx, holdings)
	}
	switch {
	case err != nil:
		r.Status = Pending
		r.Message = err.Error()
	case request.DryRun:
		r.Status = DryRun
		r.Holdings = holdings
	}
	return Result{r.Outcome, err}
}
