package objects

import (
	"fmt"
	"slices"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestExpectedInventory(t *testing.T) {
	documents, err := kube.Decode(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a, namespace: ignored}}
---
{apiVersion: x.test/v1, kind: Defined, metadata: {name: a, namespace: ignored}}
---
{apiVersion: x.test/v1, kind: Known, metadata: {name: a}}
---
{apiVersion: x.test/v1, kind: Strange, metadata: {name: a}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}, spec: {group: x.test, names: {kind: Defined}, scope: Cluster}}`)
	if err != nil {
		t.Fatal(err)
	}
	refs, unplaced := Expect([]kube.Ref{{APIVersion: "x.test/v1", Kind: "Known", Namespace: "shop", Name: "b"}}, documents)
	const want = "[CustomResourceDefinition a ConfigMap default/a ClusterRole a Defined a Known default/a Strange a]"
	if fmt.Sprint(refs) != want || len(unplaced) != 1 || !unplaced[refs[5]] {
		t.Fatal(refs, unplaced)
	}
}

func TestCheckNamesWhatAnApplyWouldRepair(t *testing.T) {
	cluster := kubetest.NewCluster()
	in := Intent{Holder: us, Want: documents("one", "edited", "deleted", "untouched")}
	applied, err := Apply(t.Context(), cluster, in)
	if err != nil {
		t.Fatal(err)
	}
	cluster.Objects[kube.RefOf(in.Want[1])].Object["data"] = kube.Fields{"text": "two"}
	delete(cluster.Objects, kube.RefOf(in.Want[2]))
	writes := cluster.Version
	in.Inventory = applied.Inventory
	checked, err := Check(t.Context(), cluster, in)
	if err != nil || cluster.Version != writes {
		t.Fatal(err, cluster.Version-writes)
	}
	if got := checked.Changes.outstanding(); !slices.Equal(got.Refs(), kube.RefsOf(in.Want[1:3])) || !checked.FindsHeld(us) {
		t.Error(checked.Changes.Faults())
	}
}
