package drift

import (
	"fmt"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func objectOf(t *testing.T, apiVersion, spec string) *kube.Object {
	t.Helper()
	return kubetest.Object(t, "{apiVersion: "+apiVersion+", kind: Pod, metadata: {name: a}, spec: "+spec+"}")
}

func wantSpec(t *testing.T, name string, got *kube.Object, want string) {
	t.Helper()
	if paths := Differences("", got.Object["spec"], objectOf(t, "v1", want).Object["spec"]); len(paths) > 0 {
		t.Errorf("%s: %v differs at %v", name, got.Object["spec"], paths)
	}
}

func TestMergedIsWhatHelmsPatchLeaves(t *testing.T) {
	const (
		earlier = "{hostname: old, subdomain: same, containers: [{name: app, image: one}]}"
		target  = "{subdomain: same, containers: [{name: app, image: two}]}"
		live    = "{hostname: old, subdomain: edited, containers: [{name: app, image: one}, {name: sidecar}]}"
	)
	for name, c := range map[string]struct {
		apiVersion string
		onlyEdits  bool
		want       string
	}{
		"built-in lists merge by key": {"v1", false, "{subdomain: same, containers: [{name: app, image: two}, {name: sidecar}]}"},
		"custom lists are replaced":   {"example.test/v1", false, target},
		"only edits":                  {"example.test/v1", true, "{subdomain: edited, containers: [{name: app, image: two}]}"},
	} {
		merged, err := Merged(objectOf(t, c.apiVersion, earlier), objectOf(t, c.apiVersion, target), objectOf(t, c.apiVersion, live), c.onlyEdits)
		if err != nil {
			t.Fatal(err)
		}
		wantSpec(t, name, merged, c.want)
	}
}

func TestMergePatchHasOnlyWhatChanges(t *testing.T) {
	live := objectOf(t, "v1", "{hostname: a, subdomain: b}")
	for next, want := range map[string]string{"{hostname: a, subdomain: b}": "map[]", "{hostname: a}": "map[spec:map[subdomain:<nil>]]"} {
		if patch, err := MergePatch(live, objectOf(t, "v1", next)); err != nil || fmt.Sprint(patch) != want {
			t.Errorf("%s: %v, %v", next, patch, err)
		}
	}
}

func TestEstimateStandsInForTheServer(t *testing.T) {
	stated := objectOf(t, "v1", "{hostname: '', containers: [{name: app, resources: {requests: {cpu: 0.5}}}]}")
	wantSpec(t, "stored form", InStoredForm(stated), "{containers: [{name: app, resources: {requests: {cpu: 500m}}}]}")

	estimate := objectOf(t, "v1", "{ports: [{port: 2}]}")
	KeepDefaults(estimate.Object, objectOf(t, "v1", "{ports: [{port: 1, name: dropped}]}").Object, objectOf(t, "v1", "{ports: [{port: 1, name: dropped, protocol: TCP}]}").Object)
	wantSpec(t, "defaults", estimate, "{ports: [{port: 2, protocol: TCP}]}")
}
