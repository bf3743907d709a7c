package dns

import (
	"slices"
)

// DNS has no marks, so only plans can tell that a value which one resource gives up is another's too.

// Want is the values that one resource names.
type Want struct {
	Key      Key      `json:"key"`
	Values   []string `json:"values"`
	ZoneHint string   `json:"zone_hint,omitempty"`
}

// Plan is what the resources of a state do with one name.
type Plan struct {
	// Known is false if the plan that is being applied was made elsewhere.
	Known bool
	Wants []Want
	// Drops are the values that their holders give up.
	Drops []Holding
	// These are of plans before the last. One of those may be the one that is being applied.
	EarlierWants []Want
	EarlierDrops []Holding
}

// fate is what becomes of a value that its holder no longer wants.
type fate int

const (
	withdrawn fate = iota
	// leftToAnother is for a value that another resource wants, or replaces in one write with a set of its own.
	leftToAnother
	// putOff keeps the value, and the holding, for the next apply to decide.
	putOff
)

// exclude tells whether two sets cannot exist side by side.
func exclude(a, b Key) bool {
	return a.Name == b.Name && a.Type != b.Type && (a.Type == "CNAME" || b.Type == "CNAME")
}

// needs tells whether the want is for a held value, or for the place of its set.
func (w Want) needs(holding Holding, value string) bool {
	if w.Key == holding.Key {
		return slices.Contains(w.Values, value)
	}
	return len(w.Values) > 0 && exclude(w.Key, holding.Key)
}

// fateOf decides about a value of a holding. inZone tells whether a want may be for the holding's zone.
func (p Plan) fateOf(holding Holding, value string, inZone func(Want) bool) fate {
	needsIt := func(want Want) bool { return want.needs(holding, value) && inZone(want) }
	switch {
	case slices.ContainsFunc(p.Wants, needsIt):
		return leftToAnother
	case slices.ContainsFunc(p.EarlierWants, needsIt), !p.Known:
		// Unlike an object, a value never shows that another resource has taken it, so only a known plan may delete it.
		return putOff
	}
	return withdrawn
}

// inherited returns the wanted values that another resource has written and gives up.
func (p Plan) inherited(zone Zone, want Set) (values []string) {
	for _, dropped := range slices.Concat(p.Drops, p.EarlierDrops) {
		if dropped.Zone == zone && dropped.Key == want.Key {
			values = append(values, minus(want.Values, minus(want.Values, dropped.Values))...)
		}
	}
	return minus(values)
}

// inTheWayOf returns what others give up and nobody wants, of the sets beside which the wanted one cannot exist.
func (p Plan) inTheWayOf(want Set, held []Holding) (obstacles []Holding) {
	for _, dropped := range p.Drops {
		isDropped := func(h Holding) bool { return h.Zone == dropped.Zone && h.Key == dropped.Key }
		if !want.Exists() || !exclude(want.Key, dropped.Key) || slices.ContainsFunc(held, isDropped) {
			continue
		}
		for _, other := range p.Wants {
			if other.Key == dropped.Key {
				dropped.Values = minus(dropped.Values, other.Values)
			}
		}
		// Several resources may share the set.
		if at := slices.IndexFunc(obstacles, isDropped); at >= 0 {
			obstacles[at].Values = minus(slices.Concat(obstacles[at].Values, dropped.Values))
		} else {
			obstacles = append(obstacles, Holding{Zone: dropped.Zone, Key: dropped.Key, Values: dropped.Values, InTheWay: true})
		}
	}
	return obstacles
}
