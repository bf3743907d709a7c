package fargate

import "testing"

func TestSelectorsOverlapWhereOneNamespaceFitsBoth(t *testing.T) {
	teams := Selector{Namespace: "team-*"}
	for _, c := range []struct {
		other           Selector
		overlaps, equal bool
	}{
		{Selector{Namespace: "team-*", Labels: map[string]string{}}, true, true},
		{Selector{Namespace: "team-*", Labels: map[string]string{"a": "b"}}, true, false},
		{Selector{Namespace: "team-a"}, true, false},
		{Selector{Namespace: "*"}, true, false},
		{Selector{Namespace: "shop"}, false, false},
	} {
		if teams.Overlaps(c.other) != c.overlaps || teams.Equal(c.other) != c.equal {
			t.Errorf("%+v", c)
		}
	}
}
