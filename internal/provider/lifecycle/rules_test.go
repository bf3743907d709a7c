package lifecycle

import (
	"slices"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

func TestFlagTakesBackOnlyWhenItIsSwitchedOn(t *testing.T) {
	for _, c := range []struct {
		isOn, wasOn, wasOffInAFailure bool
		want                          objects.Take
	}{
		{want: objects.TakeNothing},
		{wasOn: true, want: objects.TakeNothing},
		{isOn: true, want: objects.TakeAll},
		{isOn: true, wasOn: true, want: objects.TakeOnce},
		{isOn: true, wasOn: true, wasOffInAFailure: true, want: objects.TakeAll},
	} {
		if got := (&private{TakeWasOff: c.wasOffInAFailure}).take(c.isOn, c.wasOn); got != c.want {
			t.Errorf("%+v gave %d", c, got)
		}
	}
}

func TestWhichCreateContinuesAnUnfinishedOne(t *testing.T) {
	for name, c := range map[string]struct {
		successor *shared.Successor
		want      bool
	}{
		"none":            {nil, false},
		"same object":     {&shared.Successor{ClusterAddress: "here", Wants: []string{"a"}}, true},
		"other objects":   {&shared.Successor{ClusterAddress: "here", Wants: []string{"b"}}, false},
		"other cluster":   {&shared.Successor{ClusterAddress: "there", Wants: []string{"a"}}, false},
		"unknown cluster": {&shared.Successor{ClusterAddress: claims.Unknown, Wants: []string{"a"}}, true},
		"unknown objects": {&shared.Successor{ClusterAddress: "here"}, true},
	} {
		if continues(c.successor, "here", []string{"a"}) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}

func TestInventoryThatBreaksThePromiseWaitsInPrivateState(t *testing.T) {
	promised := []kube.Ref{kube.NamespaceRef("promised")}
	found := []kube.Ref{kube.NamespaceRef("found")}
	p := new(private)
	listed := p.list(found, shared.RefList(promised), false)
	if !slices.Equal(shared.RefsIn(listed), promised) || !slices.Equal(p.inventory(&listed), found) {
		t.Fatal(listed, p.LateObjects)
	}
	listed = p.list(found, shared.UnknownRefs(), false)
	if !slices.Equal(shared.RefsIn(listed), found) || p.LateObjects != nil {
		t.Fatal(listed, p.LateObjects)
	}
}
