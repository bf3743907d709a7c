package dns

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Holding is the values that one resource wrote to one set.
type Holding struct {
	Zone   Zone     `json:"zone"`
	Key    Key      `json:"key"`
	Values []string `json:"values"`
	// Imported means that Values is all that the set had, and no apply has said yet which of them are ours.
	Imported bool `json:"imported,omitempty"`
	// Shared means that the values were merged with those of others, so that the set is not ours as a whole.
	Shared bool `json:"shared,omitempty"`
	// InTheWay means that another resource has given these values up, and that they go when ours can take their place.
	InTheWay bool `json:"in_the_way,omitempty"`
}

func (h Holding) String() string {
	return fmt.Sprintf("%s %s %s in zone %s", h.Key.Name, h.Key.Type, show(h.Key.Type, h.Values), h.Zone.Name)
}

// Without returns the holding without some of its values.
func (h Holding) Without(values []string) Holding {
	h.Values = minus(h.Values, values)
	return h
}

var errOccupied = errors.New("already has values that this resource did not write")

// write returns the change that makes live what is wanted, and the values of others that it removes.
func write(live, want Set, owned []string, onConflict string) (change Change, displaced []string, err error) {
	foreign := minus(live.Values, owned, want.Values)
	change = Change{Old: live, New: want}
	switch {
	case len(foreign) == 0 && onConflict == Merge && len(minus(live.Values, owned)) > 0:
		// A listed value that was there before shares the set, and its TTL, like any other.
		change.New.TTL = live.TTL
	case len(foreign) == 0:
	case onConflict == Fail:
		return change, nil, input.Invalid("on_conflict", "%s holds %s, which this resource did not write; remove that, or use replace or merge",
			live.Key, show(live.Type, foreign))
	case onConflict == "" && want.Exists():
		return change, nil, fmt.Errorf(`%s %w: %s; to keep that too, set on_conflict = "merge", and to overwrite it, "replace"`,
			live.Key, errOccupied, show(live.Type, foreign))
	case onConflict != Merge:
		displaced = foreign
	case want.Exists() && (live.Type == "CNAME" || live.Alias() != nil):
		return change, nil, input.Invalid("on_conflict", "%s holds %s and can have only one value; use replace", live.Key, show(live.Type, foreign))
	default:
		// Resources that share a set would otherwise fight over its one TTL.
		change.New.Values = minus(slices.Concat(foreign, want.Values))
		change.New.TTL = live.TTL
	}
	return change, displaced, nil
}

// withdraw returns the change that removes our values from a live record set.
func withdraw(live Set, owned []string) Change {
	return Change{Old: live, New: Set{Key: live.Key, TTL: live.TTL, Values: minus(live.Values, owned)}}
}

func (c Change) isEmpty() bool { return c.Old.Equal(c.New) }

func (c Change) String() string {
	name := c.Old.Name + " " + c.Old.Type
	switch {
	case !c.Old.Exists():
		return "create " + name + " " + c.New.content()
	case !c.New.Exists():
		return "delete " + name + " " + c.Old.content()
	}
	return "update " + name + " " + c.Old.content() + " -> " + c.New.content()
}

func (s Set) content() string {
	if s.Alias() != nil {
		return show(s.Type, s.Values)
	}
	return fmt.Sprintf("ttl %d %s", s.TTL, show(s.Type, s.Values))
}

func show(recordType string, values []string) string {
	shown := minus(values)
	if recordType == "TXT" {
		for i, value := range shown {
			shown[i] = strconv.Quote(value)
		}
	}
	return "[" + strings.Join(shown, ", ") + "]"
}
