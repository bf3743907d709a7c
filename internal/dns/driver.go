// Package dns keeps record sets as their users want them, on any back end that has a Driver.
// Zone choice, ownership, dry runs and best effort live here, once.
package dns

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
)

// Driver is one back end.
type Driver interface {
	// Zones returns the back end's zones that contain name.
	Zones(ctx context.Context, name string) ([]Zone, error)
	// Get returns a set, without values if it or its zone does not exist.
	// It may answer from a recent read, but not after Apply returned ErrRejected for that set.
	Get(ctx context.Context, zone Zone, key Key) (Set, error)
	// Apply makes the changes, which share one name, if every Old still holds. Deletions come first.
	Apply(ctx context.Context, zone Zone, changes []Change) error
	// Check tells, without I/O, whether the back end can hold a set.
	Check(zone Zone, set Set) error
}

// ErrRejected means that a condition of a write did not hold. Reading again tells whether another writer was quicker.
var ErrRejected = errors.New("the back end rejected the change")

// Zone is a zone of one back end. Its name has no trailing dot.
type Zone struct {
	Backend string `json:"backend"`
	ID      string `json:"id"`
	Name    string `json:"name"`
	Private bool   `json:"private,omitempty"`
}

func (z Zone) String() string {
	kind := z.Backend
	if z.Private {
		kind += ", private"
	}
	return z.Name + " (" + kind + ", id " + z.ID + ")"
}

// Contains tells whether name is the zone's apex or below it.
func (z Zone) Contains(name string) bool {
	return name == z.Name || strings.HasSuffix(name, "."+z.Name)
}

// Key names a record set. Its name is in the form that CanonicalName returns.
type Key struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func (k Key) String() string { return k.Name + "/" + k.Type }

// Set is a record set. It does not exist if it has no values.
type Set struct {
	Key
	TTL uint32
	// Values are in the form that CanonicalValue returns.
	Values []string

	// Raw holds each value as the back end spells it. It and the fields below are the driver's own.
	Raw      []string
	Version  string
	Metadata map[string]*string
}

// Exists tells whether the set has any value.
func (s Set) Exists() bool { return len(s.Values) > 0 }

// Equal compares values in any order, and the TTL.
func (s Set) Equal(other Set) bool {
	return SameValues(s.Values, other.Values) && (!s.Exists() || s.TTL == other.TTL)
}

// Change replaces a set that Get returned.
type Change struct{ Old, New Set }

// Spell returns the new values for the back end. One that stays keeps its spelling, such as where its text is split.
func (c Change) Spell(encode func(value string) string) []string {
	raw := make([]string, len(c.New.Values))
	for i, value := range c.New.Values {
		if at := slices.Index(c.Old.Values, value); at >= 0 {
			raw[i] = c.Old.Raw[at]
		} else {
			raw[i] = encode(value)
		}
	}
	return raw
}

// SameValues compares two lists as sets.
func SameValues(a, b []string) bool { return len(minus(a, b))+len(minus(b, a)) == 0 }

// minus returns the values of a that b lacks, sorted and each once.
func minus(a []string, b ...[]string) []string {
	others := map[string]bool{}
	for _, value := range slices.Concat(b...) {
		others[value] = true
	}
	rest := slices.DeleteFunc(slices.Clone(a), func(value string) bool { return others[value] })
	slices.Sort(rest)
	return slices.Compact(rest)
}

// zoneListLife is short because the same apply may create a zone and then records in it.
const zoneListLife = 5 * time.Second

// ZoneList gives Zones to a driver whose back end can only list all its zones.
type ZoneList struct {
	List func(context.Context) ([]Zone, error)

	mu       sync.Mutex
	zones    []Zone
	listedAt time.Time
	// err is that of the last listing, which ended at failedAt.
	err      error
	failedAt time.Time
}

// Zones returns the zones that contain name.
func (l *ZoneList) Zones(ctx context.Context, name string) ([]Zone, error) {
	asked := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	// All who have waited for a listing share its failure, or a thousand sets would each wait for their own.
	if l.failedAt.After(asked) {
		return nil, l.err
	}
	if time.Since(l.listedAt) > zoneListLife {
		zones, err := l.List(ctx)
		if err != nil {
			l.err = err
			l.failedAt = time.Now()
			return nil, err
		}
		l.zones = zones
		l.listedAt = time.Now()
	}
	return slices.DeleteFunc(slices.Clone(l.zones), func(zone Zone) bool { return !zone.Contains(name) }), nil
}
