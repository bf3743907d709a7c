package kube

import "testing"

func TestClustersAreComparedByTheBestThatBothHave(t *testing.T) {
	before := Identity{UID: "one", CA: "ca-1", Server: "https://a", Context: "prod"}
	const arn = "arn:aws:eks:eu-west-1:1:cluster/prod"
	for name, c := range map[string]struct {
		before, now     Identity
		same, takesOver bool
	}{
		"a new address":            {before, Identity{UID: "one", CA: "ca-2", Server: "https://b"}, true, false},
		"no right to the UID":      {before, Identity{CA: "ca-1", Server: "https://b"}, true, false},
		"only the address":         {before, Identity{Server: "https://b"}, false, false},
		"rebuilt":                  {before, Identity{UID: "two", CA: "ca-1", Server: "https://a", Context: "prod"}, false, true},
		"another behind one port":  {before, Identity{UID: "two", Server: "https://a", Context: "dev"}, false, false},
		"another of one context":   {before, Identity{UID: "two", Server: "https://b", Context: "prod"}, false, false},
		"rebuilt under its ARN":    {Identity{UID: "one", Server: "https://a", Context: arn}, Identity{UID: "two", Server: "https://b", Context: arn}, false, true},
		"rebuilt under a name":     {Identity{UID: "one", Server: "https://a", EKSName: "x"}, Identity{UID: "two", EKSName: "x"}, false, true},
		"a name in two accounts":   {Identity{UID: "one", EKSName: "x", EKSLocation: "eks/1"}, Identity{UID: "two", EKSName: "x", EKSLocation: "eks/2"}, false, false},
		"known only by its id":     {IdentityOf(before.ID()), before, true, false},
		"another, known by its id": {IdentityOf("eks/1"), Identity{UID: "two", EKSLocation: "eks/2"}, false, false},
	} {
		if same, takesOver := c.now.IsSame(c.before), c.now.takesPlaceOf(c.before); same != c.same || takesOver != c.takesOver {
			t.Errorf("%s: the same: %t, takes its place: %t", name, same, takesOver)
		}
	}
}
