package dns

import (
	"slices"
	"sync"
)

// leftValues has what the applies of this process have left for another resource, by name. The resource that comes for
// them later then owns them, though it finds them in the zone.
type leftValues struct {
	mu     sync.Mutex
	byName map[string][]Holding
}

func (l *leftValues) add(holding Holding) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byName == nil {
		l.byName = map[string][]Holding{}
	}
	all := l.byName[holding.Key.Name]
	// Several resources may share the set.
	if at := slices.IndexFunc(all, holding.isSameSet); at >= 0 {
		all[at].Values = minus(slices.Concat(all[at].Values, holding.Values))
		return
	}
	l.byName[holding.Key.Name] = append(all, Holding{Zone: holding.Zone, Key: holding.Key, Values: holding.Values})
}

func (h Holding) isSameSet(other Holding) bool { return h.Zone == other.Zone && h.Key == other.Key }

// of returns the values that were left in one set.
func (l *leftValues) of(zone Zone, key Key) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, holding := range l.byName[key.Name] {
		if holding.isSameSet(Holding{Zone: zone, Key: key}) {
			return holding.Values
		}
	}
	return nil
}

// inTheWayOf returns the handed-over record sets that cannot exist beside the wanted one, such as a CNAME beside an A,
// unless they are held already.
func (l *leftValues) inTheWayOf(want Set, held []Holding) (obstacles []Holding) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, holding := range l.byName[want.Name] {
		if want.Exists() && exclude(want.Key, holding.Key) && !slices.ContainsFunc(held, holding.isSameSet) {
			holding.InTheWay = true
			obstacles = append(obstacles, holding)
		}
	}
	return obstacles
}
