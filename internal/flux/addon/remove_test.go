package addon

import (
	"slices"
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestWorkloadIsMadeUninstallable(t *testing.T) {
	for spec, want := range map[string]string{
		"{}":                                    "spec: null",
		"{suspend: true}":                       "spec: {suspend: false}",
		"{prune: true}":                         "spec: {deletionPolicy: WaitForTermination}",
		"{prune: true, deletionPolicy: Orphan}": "spec: null",
	} {
		kubetest.WantFields(t, spec, uninstallable(kubetest.Object(t, "{apiVersion: a/v1, kind: A, metadata: {name: a}, spec: "+spec+"}")), want)
	}
}

func TestWorkloadGoesBeforeItsSourceAndValues(t *testing.T) {
	certain, possible := chartAddon().Refs(true)
	stage := inOrder(nil, objects.Intent{}).Removal.Stage
	if got := []int{stage(certain[1]), stage(certain[0]), stage(possible[0])}; !slices.Equal(got, []int{0, 1, 2}) {
		t.Fatal(got)
	}
}

func TestSourceWaitsOnlyForPrunedObjectsThatAreTerminating(t *testing.T) {
	source := kubetest.Object(t, "{apiVersion: v1, kind: GitRepository, metadata: {name: a, annotations: {"+prunedKey+": shop_a__ConfigMap shop_gone__ConfigMap}}}")
	for metadata, want := range map[string]string{"": "", "deletionTimestamp: '2030-01-01T00:00:00Z', finalizers: [example.test/hold]": "example.test/hold"} {
		cluster := kubetest.NewCluster()
		anyVersion := kube.Ref{APIVersion: "/", Kind: "ConfigMap", Namespace: "shop", Name: "a"}
		cluster.Objects[anyVersion] = kubetest.Object(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop, "+metadata+"}}")
		kubetest.WantError(t, metadata, waitForPruned(t.Context(), cluster, source, time.Second), want)
	}
}
