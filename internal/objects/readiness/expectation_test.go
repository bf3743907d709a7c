package readiness

import (
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestExpectations(t *testing.T) {
	live := kubetest.Object(t, `{apiVersion: a/v1, kind: A, metadata: {name: a, generation: 2, labels: {a.b/c: d}}, spec: {count: 0, none: [], ports: [{port: 1}, {port: 2}]},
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

func TestWhenAWaitEnds(t *testing.T) {
	all := Expectations{{Condition: "Complete"}}
	running := job(t, "")
	for name, c := range map[string]struct {
		seen           sighting
		pending, fails string
	}{
		"met":                 {seen: sighting{live: job(t, complete)}},
		"not yet":             {seen: sighting{live: running}, pending: "wait_for: Job a has no condition Complete"},
		"not there yet":       {seen: sighting{}, pending: "wait_for: Job a does not exist"},
		"cleaned itself up":   {seen: sighting{vanished: true}},
		"deleted, unfinished": {seen: sighting{live: running, vanished: true}, fails: "was deleted"},
	} {
		c.seen.ref = kube.RefOf(running)
		pending, err := all.pending(c.seen)
		kubetest.WantError(t, name, err, c.fails)
		if pending != c.pending {
			t.Errorf("%s: got %q", name, pending)
		}
	}
	kubetest.WantError(t, "no such object", Expectations{{Kind: "Pod"}}.CheckAgainst([]kube.Ref{kube.RefOf(running)}), "wait_for[0]")
	kubetest.WantError(t, "any letter case", Expectations{{Kind: "job"}}.CheckAgainst([]kube.Ref{kube.RefOf(running)}), "")
}

func TestTimeOutShowsOnlyHarmlessValues(t *testing.T) {
	live := kubetest.Object(t, "{apiVersion: a/v1, kind: A, metadata: {name: a}, spec: {dsn: correct-horse, password: '12', count: 12}, status: {phase: Pending}}")
	for path, want := range map[string]string{".spec.dsn": redact.Hidden, ".spec.password": redact.Hidden, ".spec.count": `"12"`, ".status.phase": `"Pending"`} {
		if got := (Expectation{Path: path, Value: new("other")}).unmetBy(live); got != "has "+want+" at "+path {
			t.Errorf("%s: got %s", path, got)
		}
	}
}
