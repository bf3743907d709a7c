package readiness

import (
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

func objectFrom(t *testing.T, text string) *kube.Object {
	t.Helper()
	objects, err := kube.Decode(text)
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

func TestExpectations(t *testing.T) {
	live := objectFrom(t, `{apiVersion: a/v1, kind: A, metadata: {name: a, generation: 2, labels: {a.b/c: d}}, spec: {count: 0, none: [], ports: [{port: 1}, {port: 2}]},
		status: {observedGeneration: 1, conditions: [{type: Ready, status: "True", observedGeneration: 2}, {type: Stale, status: "True"}, {type: Synced, status: "False", reason: Slow}]}}`)
	for _, c := range []struct {
		Expectation
		seen string
	}{
		{Expectation{Condition: "ready"}, ""},
		{Expectation{Condition: "Stale"}, "has Stale=True for generation 1, and is at 2"},
		{Expectation{Condition: "Synced"}, "has Synced=False Slow"},
		{Expectation{Condition: "Other"}, "has no condition Other"},
		{Expectation{Condition: "Other", Name: "b"}, ""},
		{Expectation{Path: "spec.count"}, ""},
		{Expectation{Path: `$.metadata.labels.a\.b/c`, Value: new("d")}, ""},
		{Expectation{Path: `{.status.conditions[?(@.type=="Synced")].reason}`, Value: new("Slow")}, ""},
		{Expectation{Path: ".spec.none"}, `has "[]" at .spec.none`},
		{Expectation{Path: ".spec.ports[5].port"}, "has nothing at .spec.ports[5].port"},
		{Expectation{Path: ".spec.ports[*].port", Value: new("1")}, `has "2" at .spec.ports[*].port`},
	} {
		if seen := strings.TrimPrefix(Expectations{c.Expectation}.UnmetBy(live), "A a "); seen != c.seen || c.Validate("a") != nil {
			t.Errorf("%+v: %q, %v", c.Expectation, seen, c.Validate("a"))
		}
	}
	for _, bad := range []Expectation{{}, {Condition: "a", Path: "a"}, {Condition: "a", Value: new("a")}, {Path: "{}"}, {Path: "{.a}{.b}"}, {Path: "a b"}, {Path: "{.a"}, {Path: "a[x"}} {
		if bad.Validate("a") == nil {
			t.Errorf("%+v passed", bad)
		}
	}
}
