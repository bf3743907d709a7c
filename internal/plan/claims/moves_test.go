package claims

import (
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
)

var (
	prices = kube.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "prices"}
	shop   = kube.NamespaceRef("shop")
	here   = ClusterKey{Address: "here", ClusterID: "one"}
)

func giverOf(ref kube.Ref, id string, change objects.Change) *Giver {
	change.Ref = ref
	return &Giver{
		Claimant: id, HolderID: id, Type: "manifests", Cluster: here, Refs: []kube.Ref{ref}, Holdings: []kube.Ref{ref},
		WayOut:  WayOut{HasHandOver: true},
		Effects: func() []preview.Effect { return []preview.Effect{{Change: change}} },
	}
}

func plannedRun() *Run {
	run := NewRun()
	run.NoteRefresh()
	return run
}

func TestMoveIsFoundInEitherOrder(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*Run, *Giver, *Receiver)
		says string
	}{
		"a document":      {func(*Run, *Giver, *Receiver) {}, `hand_over = ["ConfigMap/shop/prices"]`},
		"earlier entries": {func(_ *Run, g *Giver, _ *Receiver) { g.WayOut.Entries = []string{"A/b"} }, `hand_over = ["A/b", "ConfigMap/shop/prices"]`},
		"into a chart":    {func(_ *Run, _ *Giver, r *Receiver) { r.IsRelease = true }, "take_ownership = true"},
		"a rename":        {func(_ *Run, g *Giver, _ *Receiver) { g.WayOut.Departure = Destroyed }, "moved {"},
		"a shift":         {func(_ *Run, g *Giver, _ *Receiver) { g.WayOut.Departure = Replaced }, "for_each"},
		"another way in":  {func(_ *Run, _ *Giver, r *Receiver) { r.Cluster.Address = "there" }, "hand_over"},
		"unknown input":   {func(_ *Run, g *Giver, _ *Receiver) { g.IsUnsure = true }, "not known yet"},
		"another cluster": {func(_ *Run, _ *Giver, r *Receiver) { r.Cluster = ClusterKey{"there", "two"} }, ""},
		"a replacement":   {func(_ *Run, g *Giver, r *Receiver) { r.Claimant = g.Claimant }, ""},
		"taken already":   {func(_ *Run, g *Giver, _ *Receiver) { *g = *giverOf(prices, "a", objects.Change{Action: objects.Leave}) }, ""},
		"deposed": {func(run *Run, g *Giver, _ *Receiver) {
			g.WayOut.Departure = Destroyed
			run.NoteFailedCreate(FailedCreate{Type: "manifests", HolderID: "attempt", Names: []string{NameOf(prices)}})
		}, ""},
	} {
		for _, giverIsFirst := range []bool{true, false} {
			run := plannedRun()
			giver := giverOf(prices, "a", objects.Change{Action: objects.Delete})
			receiver := &Receiver{Claimant: "b", Cluster: here, Names: []string{NameOf(prices)}}
			c.edit(run, giver, receiver)
			var moves []Move
			if giverIsFirst {
				moves = append(run.FindMoves(giver, nil), run.FindMoves(nil, receiver)...)
			} else {
				moves = append(run.FindMoves(nil, receiver), run.FindMoves(giver, nil)...)
			}
			if c.says == "" && len(moves) > 0 || c.says != "" && (len(moves) != 1 || !strings.Contains(moves[0].Explain(), c.says)) {
				t.Errorf("%s, giver first %t: %+v", name, giverIsFirst, moves)
			}
		}
	}
}

func TestSharedNamespaceMovesOnlyWithItsLastHold(t *testing.T) {
	run := plannedRun()
	sharedWith := func(other string) objects.Change {
		return objects.Change{Action: objects.Disown, MayGo: true, OtherHolders: []string{other}}
	}
	run.FindMoves(nil, &Receiver{Claimant: "c", Cluster: here, Names: []string{NameOf(shop)}})
	if moves := run.FindMoves(giverOf(shop, "a", sharedWith("b")), nil); len(moves) != 0 {
		t.Error("the first of two holds made a move")
	}
	if moves := run.FindMoves(giverOf(shop, "b", sharedWith("a")), nil); len(moves) != 1 {
		t.Error("the last hold made none")
	}
}

func TestApplyRefusesNoMove(t *testing.T) {
	run := NewRun()
	run.FindMoves(giverOf(prices, "a", objects.Change{Action: objects.Delete}), nil)
	go run.NoteApply()
	if moves := run.FindMoves(nil, &Receiver{Claimant: "b", Cluster: here, Names: []string{NameOf(prices)}}); len(moves) > 0 {
		t.Error(moves)
	}
}
