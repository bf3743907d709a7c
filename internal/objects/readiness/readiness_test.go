package readiness

import (
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

const complete = "conditions: [{type: Complete, status: 'True'}]"

func job(t *testing.T, status string) *kube.Object {
	t.Helper()
	return kubetest.Object(t, "{apiVersion: batch/v1, kind: Job, metadata: {name: a}, status: {"+status+"}}")
}

func TestOutcomeOfAJob(t *testing.T) {
	for name, c := range map[string]struct {
		seen        sighting
		isNew, want bool
		fails       string
	}{
		"running":              {seen: sighting{live: job(t, "")}, isNew: true},
		"complete":             {seen: sighting{live: job(t, complete)}, isNew: true, want: true},
		"complete and deleted": {seen: sighting{live: job(t, complete), vanished: true}, isNew: true, want: true},
		"deleted early":        {seen: sighting{live: job(t, ""), vanished: true}, isNew: true, fails: "before it had finished"},
		"gone unseen":          {isNew: true, fails: "could not be learned"},
		"of an earlier apply":  {want: true},
	} {
		got, err := c.seen.hasSucceeded(c.isNew)
		kubetest.WantError(t, name, err, c.fails)
		if got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestRulesOfReadiness(t *testing.T) {
	declaresConditions := func(crd *kube.Object) bool { return hasConditions(crd, "v1") }
	hasReachedItsSpec := func(live *kube.Object) bool {
		current, err := isCurrent(live)
		return current && err == nil
	}
	const (
		named  = "apiVersion: v1, metadata: {name: a}, "
		schema = "schema: {openAPIV3Schema: {properties: {status: {properties: {conditions: {}}}}}}"
	)
	for _, c := range []struct {
		rule   func(*kube.Object) bool
		object string
		want   bool
	}{
		{IsReadyAtOnce, named + "kind: Secret", true},
		{IsReadyAtOnce, named + "kind: Secret, type: kubernetes.io/service-account-token", false},
		{IsReadyAtOnce, named + "kind: Service", false},
		{hasReachedItsSpec, named + "kind: PersistentVolumeClaim, status: {phase: Bound}", true},
		{hasReachedItsSpec, named + "kind: PersistentVolumeClaim, status: {phase: Pending}", false},
		{isUnused, named + "kind: PersistentVolumeClaim, status: {phase: Pending}", true},
		{isUnused, named + "kind: PersistentVolumeClaim, status: {phase: Pending}, spec: {volumeName: a}", false},
		{hasWrittenStatus, named + "kind: A, status: {phase: Default}", false},
		{hasWrittenStatus, `apiVersion: v1, kind: A, metadata: {name: a, managedFields: [{fieldsV1: {"f:status": {}}}]}`, true},
		{declaresConditions, named + "kind: A, spec: {versions: [{name: v1, " + schema + "}]}", true},
		{declaresConditions, named + "kind: A, spec: {versions: [{name: v1}, {name: v2, " + schema + "}]}", false},
	} {
		if got := c.rule(kubetest.Object(t, "{"+c.object+"}")); got != c.want {
			t.Errorf("%s: got %t", c.object, got)
		}
	}
}
