package dns

import (
	"slices"
	"testing"
)

var (
	addresses = Key{Name: "www.example.test", Type: "A"}
	alias     = Key{Name: "www.example.test", Type: "CNAME"}
)

func TestFateOfADroppedValue(t *testing.T) {
	same := []Want{{Key: addresses, Values: []string{"192.0.2.1"}}}
	for name, c := range map[string]struct {
		plan      Plan
		otherZone bool
		want      fate
	}{
		"nobody wants it":          {plan: Plan{Known: true}, want: withdrawn},
		"another wants it":         {plan: Plan{Known: true, Wants: same}, want: leftToAnother},
		"wanted in another zone":   {plan: Plan{Known: true, Wants: same}, otherZone: true, want: withdrawn},
		"another wants its fellow": {plan: Plan{Known: true, Wants: []Want{{Key: addresses, Values: []string{"192.0.2.2"}}}}, want: withdrawn},
		"a CNAME takes its place":  {plan: Plan{Known: true, Wants: []Want{{Key: alias, Values: []string{"a.example"}}}}, want: leftToAnother},
		"an empty CNAME":           {plan: Plan{Known: true, Wants: []Want{{Key: alias}}}, want: withdrawn},
		"an earlier plan wants it": {plan: Plan{Known: true, EarlierWants: same}, want: putOff},
		"planned elsewhere":        {want: putOff},
	} {
		got := c.plan.fateOf(Holding{Key: addresses}, "192.0.2.1", func(Want) bool { return !c.otherZone })
		if got != c.want {
			t.Errorf("%s: got fate %d, want %d", name, got, c.want)
		}
	}
}

func TestOnlyWhatNobodyWantsIsInTheWay(t *testing.T) {
	plan := Plan{
		Drops: []Holding{{Key: addresses, Values: []string{"192.0.2.1", "192.0.2.2"}}, {Key: addresses, Values: []string{"192.0.2.3"}}},
		Wants: []Want{{Key: addresses, Values: []string{"192.0.2.2"}}},
	}
	obstacles := plan.inTheWayOf(Set{Key: alias, Values: []string{"a.example"}}, nil)
	if len(obstacles) != 1 || !slices.Equal(obstacles[0].Values, []string{"192.0.2.1", "192.0.2.3"}) {
		t.Fatal(obstacles)
	}
}
