package objects

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

// leftForADependent has destroyed the holder of a Namespace in which another holder has an object.
func leftForADependent(t *testing.T) (cluster *kubetest.Cluster, deferredDeletions *DeferredDeletions, removeDependent func()) {
	cluster = kubetest.NewCluster()
	deferredDeletions = new(DeferredDeletions)
	apply := func(id string, inventory Inventory, want []*kube.Object) Result {
		t.Helper()
		result, err := Apply(t.Context(), cluster, Intent{Holder: ownership.Holder{ID: id, Origin: id}, Inventory: inventory, Want: want, DeferredDeletions: deferredDeletions})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	all := documents("", "x")
	home := apply("home", Inventory{}, all[:1])
	dependent := apply("tenant", Inventory{}, all[1:])
	warnings := apply("home", home.Inventory, nil).Changes.Warnings()
	deferredDeletions.Retry(t.Context())
	if len(cluster.Objects) != 2 || !strings.Contains(fmt.Sprint(warnings), "ConfigMap shared/x (holder tenant of tenant)") {
		t.Fatal(cluster.Objects, warnings)
	}
	return cluster, deferredDeletions, func() { apply("tenant", dependent.Inventory, nil) }
}

func TestNamespaceGoesAfterItsLastDependent(t *testing.T) {
	cluster, deferredDeletions, removeDependent := leftForADependent(t)
	removeDependent()
	deferredDeletions.Retry(t.Context())
	if len(cluster.Objects) > 0 {
		t.Fatal(cluster.Objects)
	}
}

func TestNamespaceStaysIfItWasTakenBackMeanwhile(t *testing.T) {
	cluster, deferredDeletions, removeDependent := leftForADependent(t)
	if _, err := Apply(t.Context(), cluster, Intent{Holder: ownership.Holder{ID: "next", Origin: "far"}, Want: documents("")}); err != nil {
		t.Fatal(err)
	}
	removeDependent()
	deferredDeletions.Retry(t.Context())
	if cluster.Objects[namespace] == nil {
		t.Fatal("a wanted Namespace was deleted")
	}
}

func TestNamespaceStaysForADependentThatIsReplaced(t *testing.T) {
	cluster, deferredDeletions, removeDependent := leftForADependent(t)
	removeDependent()
	deferredDeletions.Spare([]kube.Ref{configMap})
	deferredDeletions.Retry(t.Context())
	if cluster.Objects[namespace] == nil {
		t.Fatal("the tenant has nowhere to return to")
	}
}
