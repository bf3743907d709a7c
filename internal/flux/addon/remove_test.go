package addon

import (
	"slices"
	"testing"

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
