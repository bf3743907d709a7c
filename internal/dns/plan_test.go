package dns

import "testing"

func TestWhatCountsAsAMove(t *testing.T) {
	addresses := Key{Name: "www.example.test", Type: "A"}
	alias := Key{Name: "www.example.test", Type: "CNAME"}
	one := []string{"192.0.2.1"}
	two := []string{"192.0.2.2"}
	for name, c := range map[string]struct {
		want     Want
		keepsSet bool
		isMove   bool
	}{
		"the same value":                {want: Want{Key: addresses, Values: one}, isMove: true},
		"the same value, merged":        {want: Want{Key: addresses, Values: one, OnConflict: Merge}, keepsSet: true, isMove: true},
		"the name, with other values":   {want: Want{Key: addresses, Values: two}, isMove: true},
		"another value of a shared set": {want: Want{Key: addresses, Values: two, OnConflict: Merge}},
		"both change the set alike":     {want: Want{Key: addresses, Values: two}, keepsSet: true},
		"a CNAME takes its place":       {want: Want{Key: alias, Values: []string{"a.example."}}, isMove: true},
		"an empty CNAME":                {want: Want{Key: alias}},
		"another type":                  {want: Want{Key: Key{Name: addresses.Name, Type: "TXT"}, Values: one}},
		"its own successor":             {want: Want{Claimant: "giver", Key: addresses, Values: one}},
	} {
		wants := []Want{c.want}
		drops := []Drop{{Claimant: "giver", Holding: Holding{Key: addresses, Values: one}, KeepsSet: c.keepsSet}}
		giverFirst := new(plans)
		giverLast := new(plans)
		giverFirst.record(nil, drops)
		giverLast.record(wants, nil)
		if first, last := giverFirst.record(wants, nil), giverLast.record(nil, drops); len(first) != len(last) || len(first) > 0 != c.isMove {
			t.Errorf("%s: %v, and in the other order %v", name, first, last)
		}
	}
}

func TestOnlyWhatWasHandedOverIsInTheWay(t *testing.T) {
	zone := Zone{Name: "example.test"}
	addresses := Key{Name: "www.example.test", Type: "A"}
	var left leftValues
	left.add(Holding{Zone: zone, Key: addresses, Values: []string{"192.0.2.1"}})
	left.add(Holding{Zone: zone, Key: addresses, Values: []string{"192.0.2.3"}})
	obstacles := left.inTheWayOf(Set{Key: Key{Name: addresses.Name, Type: "CNAME"}, Values: []string{"a.example."}}, nil)
	if len(obstacles) != 1 || !SameValues(obstacles[0].Values, []string{"192.0.2.1", "192.0.2.3"}) {
		t.Error(obstacles)
	}
	if inherited := left.of(zone, addresses); len(inherited) != 2 || left.of(Zone{}, addresses) != nil {
		t.Error(inherited)
	}
}
