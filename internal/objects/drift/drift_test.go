package drift

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func withSpec(t *testing.T, spec string) *kube.Object {
	t.Helper()
	return kubetest.Object(t, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: "+spec+"}")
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
	got := policy.Target(withSpec(t, "{containers: [{name: a, image: ours}]}"), withSpec(t, "{containers: [{name: b}, {name: a, image: live}]}"), nil)
	if !reflect.DeepEqual(got, withSpec(t, "{containers: [{name: a, image: live}]}")) {
		t.Fatal(got)
	}
}

func TestEditOfAnIgnoredFieldIsWritten(t *testing.T) {
	policy := Policy{Ignore: []Ignore{{Paths: []string{"/spec/data"}}}}
	const live = "{data: {a: theirs, b: theirs, c: theirs}}"
	before := policy.Baseline(withSpec(t, "{data: {a: one, b: one}}"))
	for wanted, written := range map[string]string{
		"{data: {a: one, b: one}}": live,
		"{data: {a: two, b: one}}": "{data: {a: two, b: theirs, c: theirs}}",
		"{data: {a: one}}":         "{data: {a: theirs, c: theirs}}",
	} {
		if got := policy.Target(withSpec(t, wanted), withSpec(t, live), before); !reflect.DeepEqual(got, withSpec(t, written)) {
			t.Errorf("%s gave %v", wanted, got.Object["spec"])
		}
	}
}

func TestWhatControllersOwn(t *testing.T) {
	const (
		webhook = "apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration"
		custom  = "apiVersion: example.test/v1, kind: Widget"
		builtIn = "apiVersion: v1, kind: ConfigMap"
	)
	for _, c := range []struct {
		kind, field, wanted, live, manager string
		isKept                             bool
	}{
		{webhook, "failurePolicy", "Ignore", "Fail", "pilot-discovery", true},
		{webhook, "failurePolicy", "Ignore", "Fail", "kubectl-edit", false},
		{webhook, "failurePolicy", "Ignore", "Fail", "helm", false},
		{webhook, "failurePolicy", "Fail", "Ignore", "pilot-discovery", false},
		{webhook, "caBundle", "Cg==", "Y2E=", "cainjector", true},
		{webhook, "caBundle", "Cg==", "Y2E=", "kubectl-patch", true},
		{webhook, "caBundle", "-----BEGIN", "Y2E=", "cainjector", false},
		{builtIn, "key", "", "filled", "operator", true},
		{builtIn, "key", "1000", "1k", "operator", false},
		{custom, "cpu", "1000", "1k", "operator", true},
		{custom, "cpu", "1000", "2k", "operator", false},
		{custom, "every", "1h", "1h0m0s", "operator", true},
	} {
		const object = "{%s, metadata: {name: a, managedFields: [{manager: %s, fieldsV1: {'f:%[3]s': {}}}]}, %[3]s: %q}\n---\n"
		both, err := kube.Decode(fmt.Sprintf(object, c.kind, "none", c.field, c.wanted) + fmt.Sprintf(object, c.kind, c.manager, c.field, c.live))
		if err != nil {
			t.Fatal(err)
		}
		KeepControllerFields(both[0], both[1], nil)
		if isKept := both[0].Object[c.field] == c.live; isKept != c.isKept {
			t.Errorf("%+v: kept is %t", c, isKept)
		}
	}
}
