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
		name, claimant, address string
		first, second           []Want
		refused                 bool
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
		run := NewRun()
		if err := run.Claim("a", "here", c.first); err != nil {
			t.Fatal(err)
		}
		if err := run.Claim(c.claimant, c.address, c.second); (err != nil) != c.refused {
			t.Errorf("%s gave %v", c.name, err)
		}
	}
}

func TestUnfinishedCreateGoesToItsOwnSuccessor(t *testing.T) {
	run := NewRun()
	wants := object("ConfigMap", "a")
	run.HandOver(Unfinished{Type: "manifests", Holder: "in another cluster", ClusterAddress: "there", For: Names(wants)})
	run.HandOver(Unfinished{Type: "manifests", Holder: "for another", ClusterAddress: "here", For: Names(object("Secret", "a")), Holdings: []kube.Ref{{APIVersion: "v1", Kind: "ConfigMap", Namespace: "a", Name: "name"}}})
	run.HandOver(Unfinished{Type: "manifests", Holder: "ours", ClusterAddress: "here", For: Names(wants)})
	if found, _ := run.TakeOver("manifests", "here", wants); found.Holder != "ours" {
		t.Errorf("got %q", found.Holder)
	}
	if found, again := run.TakeOver("manifests", "here", wants); again {
		t.Errorf("got %q too", found.Holder)
	}
}

func TestKindThatIsKnownToHaveNoNamespaceIsClaimedAsOne(t *testing.T) {
	role := func(namespace string) kube.Ref {
		return kube.Ref{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole", Namespace: namespace, Name: "one"}
	}
	run := NewRun()
	first := run.Claim("a", "here", WantsOf([]kube.Ref{role("a")}, role("")))
	second := run.Claim("b", "here", WantsOf([]kube.Ref{role("b")}, role("")))
	if first != nil || second == nil {
		t.Fatal(first, second)
	}
}
