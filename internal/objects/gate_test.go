package objects

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// leftForATenant has destroyed the holder of a Namespace in which another holder has an object.
func leftForATenant(t *testing.T) (cluster *fakeCluster, waitlist *Waitlist, removeTenant func()) {
	cluster, waitlist = newFakeCluster(), new(Waitlist)
	apply := func(id string, inventory Inventory, want []*kube.Object) Result {
		t.Helper()
		result, err := Apply(t.Context(), cluster, Intent{Holder: hold.Holder{ID: id, Origin: id}, Inventory: inventory, Want: want, Waitlist: waitlist})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	all := documents("", "x")
	home, tenant := apply("home", Inventory{}, all[:1]), apply("tenant", Inventory{}, all[1:])
	warnings := apply("home", home.Inventory, nil).Changes.Warnings()
	waitlist.Retry(t.Context())
	if len(cluster.objects) != 2 || !strings.Contains(fmt.Sprint(warnings), "ConfigMap shared/x (holder tenant of tenant)") {
		t.Fatal(cluster.objects, warnings)
	}
	return cluster, waitlist, func() { apply("tenant", tenant.Inventory, nil) }
}

func TestNamespaceGoesAfterItsLastTenant(t *testing.T) {
	cluster, waitlist, removeTenant := leftForATenant(t)
	removeTenant()
	waitlist.Retry(t.Context())
	if len(cluster.objects) > 0 {
		t.Fatal(cluster.objects)
	}
}

func TestNamespaceStaysIfItWasTakenBackMeanwhile(t *testing.T) {
	cluster, waitlist, removeTenant := leftForATenant(t)
	if _, err := Apply(t.Context(), cluster, Intent{Holder: hold.Holder{ID: "next", Origin: "far"}, Want: documents("")}); err != nil {
		t.Fatal(err)
	}
	removeTenant()
	waitlist.Retry(t.Context())
	if cluster.objects[namespace] == nil {
		t.Fatal("a wanted Namespace was deleted")
	}
}

func TestNamespaceStaysForATenantThatIsReplaced(t *testing.T) {
	cluster, waitlist, removeTenant := leftForATenant(t)
	removeTenant()
	waitlist.Spare([]kube.Ref{configMap})
	waitlist.Retry(t.Context())
	if cluster.objects[namespace] == nil {
		t.Fatal("the tenant has nowhere to return to")
	}
}
