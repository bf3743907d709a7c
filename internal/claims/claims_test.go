package claims

import (
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

func object(kind, namespace string) []Want {
	return WantsOf([]kube.Ref{{APIVersion: "v1", Kind: kind, Namespace: namespace, Name: "one"}})
}

func TestSecondClaimant(t *testing.T) {
	for _, c := range []struct {
		name, claimant, place string
		first, second         []Want
		refused               bool
	}{
		{"same object", "b", "here", object("ConfigMap", "a"), object("ConfigMap", "a"), true},
		{"default namespace", "b", "here", object("ConfigMap", ""), object("ConfigMap", "default"), true},
		{"other namespace", "b", "here", object("ConfigMap", "a"), object("ConfigMap", "b"), false},
		{"other cluster", "b", "there", object("ConfigMap", "a"), object("ConfigMap", "a"), false},
		{"unknown cluster", "b", Unknown, object("ConfigMap", "a"), object("ConfigMap", "a"), false},
		{"planned twice", "a", "here", object("ConfigMap", "a"), object("ConfigMap", "a"), false},
		{"a Namespace", "b", "here", object("Namespace", ""), object("Namespace", ""), false},
		{"same content", "b", "here", []Want{{Name: "set", Content: "1"}}, []Want{{Name: "set", Content: "1"}}, false},
		{"other content", "b", "here", []Want{{Name: "set", Content: "1"}}, []Want{{Name: "set", Content: "2"}}, true},
	} {
		run := NewRun(t.TempDir(), "command")
		if err := run.Claim("a", "here", c.first); err != nil {
			t.Fatal(err)
		}
		if err := run.Claim(c.claimant, c.place, c.second); (err != nil) != c.refused {
			t.Errorf("%s gave %v", c.name, err)
		}
	}
}

func TestApplyKnowsWhatItsPlanMoves(t *testing.T) {
	wants := object("ConfigMap", "a")
	name := wants[0].Name
	claim := func(run *Run) {
		if err := run.Claim("taker", "here", wants); err != nil {
			t.Fatal(err)
		}
	}
	drop := func(run *Run) { run.PlanDrop("giver", "here", []string{name, "other"}) }
	for _, order := range [][]func(*Run){{claim, drop}, {drop, claim}} {
		folder := t.TempDir()
		plan, apply, next := NewRun(folder, "command"), NewRun(folder, "command"), NewRun(folder, "command")
		order[0](plan)
		order[1](plan)
		// The apply plans the giver again before it has met the taker.
		drop(apply)
		if !apply.HasNote("giver") || !apply.Offers("giver", name) || apply.Offers("giver", "other") {
			t.Error("the apply does not know what the plan moved")
		}
		if next.Offers("giver", name) {
			t.Error("a note outlived another plan of the same command, which moves nothing")
		}
	}
	elsewhere := NewRun(t.TempDir(), "command")
	drop(elsewhere)
	if elsewhere.HasNote("giver") {
		t.Error("a process took its own note for its plan's")
	}
}

func TestUnfinishedCreateGoesToItsOwnSuccessor(t *testing.T) {
	run, wants := NewRun(t.TempDir(), "command"), object("ConfigMap", "a")
	run.HandOver(Unfinished{Type: "manifests", Holder: "in another cluster", Place: "there", For: Names(wants)})
	run.HandOver(Unfinished{Type: "manifests", Holder: "for another", Place: "here", For: Names(object("Secret", "a")), Holdings: []kube.Ref{{APIVersion: "v1", Kind: "ConfigMap", Namespace: "a", Name: "name"}}})
	run.HandOver(Unfinished{Type: "manifests", Holder: "ours", Place: "here", For: Names(wants)})
	if found, _ := run.TakeOver("manifests", "here", wants); found.Holder != "ours" {
		t.Errorf("got %q", found.Holder)
	}
	if found, again := run.TakeOver("manifests", "here", wants); again {
		t.Errorf("got %q too", found.Holder)
	}
}

func TestLaterPlanOnlyAddsToANote(t *testing.T) {
	folder, wants := t.TempDir(), object("ConfigMap", "a")
	name := wants[0].Name
	saved := NewRun(folder, "saved")
	saved.PlanDrop("giver", "here", []string{name})
	if err := saved.Claim("taker", "here", wants); err != nil {
		t.Fatal(err)
	}
	NewRun(folder, "targeted").PlanDrop("giver", "here", []string{name})

	apply := NewRun(folder, "apply of the saved plan")
	if !apply.Offers("giver", name) {
		t.Error("a later plan has taken something from the note")
	}
	destroy := NewRun(folder, "targeted")
	destroy.StartDestroying("giver", "here", []string{name})
	if destroy.Offers("giver", name) {
		t.Error("a destroy that has its own plan heeds another")
	}
	apply.DiscardNote("giver")
	if NewRun(folder, "next").Offers("giver", name) {
		t.Error("the note outlived the apply that honoured it")
	}
}

func TestKindThatIsKnownToHaveNoNamespaceIsClaimedAsOne(t *testing.T) {
	role := func(namespace string) kube.Ref {
		return kube.Ref{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole", Namespace: namespace, Name: "one"}
	}
	run := NewRun(t.TempDir(), "command")
	first := run.Claim("a", "here", WantsOf([]kube.Ref{role("a")}, role("")))
	second := run.Claim("b", "here", WantsOf([]kube.Ref{role("b")}, role("")))
	if first != nil || second == nil {
		t.Fatal(first, second)
	}
}
