package drift

import (
	"reflect"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

func withSpec(t *testing.T, spec string) *kube.Object {
	t.Helper()
	all, err := kube.Decode("{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: " + spec + "}")
	if err != nil {
		t.Fatal(err)
	}
	return all[0]
}

func TestUnmet(t *testing.T) {
	for _, c := range []struct{ wanted, live, paths string }{
		{"{a: 1}", "{a: 1, defaulted: 2}", ""},
		{"{a/b: 1}", "{a/b: 2}", "/spec/a~1b"},
		{"{args: [a]}", "{args: [a, b]}", "/spec/args"},
		{"{containers: [{name: a, image: x}]}", "{containers: [{name: sidecar}, {name: a, image: x}]}", ""},
		{"{containers: [{name: a, image: x}]}", "{containers: [{name: sidecar}, {name: a, image: z}]}", "/spec/containers/0/image"},
		{"{ports: [{port: 80}]}", "{ports: [{port: 81}, {port: 80, protocol: TCP}]}", ""},
		{"{resources: {limits: {cpu: 0.5}}}", "{resources: {limits: {cpu: 500m}}}", ""},
	} {
		if got := strings.Join(Unmet("", withSpec(t, c.wanted).Object, withSpec(t, c.live).Object), " "); got != c.paths {
			t.Errorf("%s against %s: %q", c.wanted, c.live, got)
		}
	}
}

func TestObstaclesAreReplaced(t *testing.T) {
	for _, c := range []struct{ wanted, live, cleared string }{
		{"{env: [{name: A, value: a}]}", "{env: [{name: A, valueFrom: {}}]}", "{env: [{name: A, value: a}]}"},
		{"{strategy: {type: Recreate}}", "{strategy: {type: RollingUpdate, rollingUpdate: {}}}", "{strategy: {type: Recreate}}"},
		{"{ports: [{name: http, port: 80}]}", "{ports: [{name: http, port: 81}]}", "{ports: [{name: http, port: 80}]}"},
		{"{replicas: 1}", "{replicas: 2}", "{replicas: 2}"},
	} {
		if got := WithoutObstacles(withSpec(t, c.wanted), nil, withSpec(t, c.live)); !reflect.DeepEqual(got, withSpec(t, c.cleared)) {
			t.Errorf("%s over %s: %v", c.wanted, c.live, got.Object["spec"])
		}
	}
}

func TestIgnoredPathKeepsItsLiveValue(t *testing.T) {
	policy := Policy{Ignore: []Ignore{{Kind: "deployment", Paths: []string{"/spec/containers/0/image"}}}}
	got := policy.Target(withSpec(t, "{containers: [{name: a, image: ours}]}"), withSpec(t, "{containers: [{name: b}, {name: a, image: live}]}"))
	if !reflect.DeepEqual(got, withSpec(t, "{containers: [{name: a, image: live}]}")) {
		t.Fatal(got)
	}
}
