package objects

import (
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestOnlyAJobThatFailedAnApplyRunsAgain(t *testing.T) {
	for name, c := range map[string]struct {
		condition string
		cause     error
		want      Action
	}{
		"failed the apply":      {"Failed", kube.ErrJobFailed, Create},
		"failed unobserved":     {"Failed", errFault, Keep},
		"beside one that fails": {"Complete", kube.ErrJobFailed, Keep},
	} {
		job := kubetest.Object(t, "{apiVersion: batch/v1, kind: Job, metadata: {name: a, uid: u}, status: {conditions: [{status: 'True', type: "+c.condition+"}]}}")
		ref := kube.RefOf(job)
		kube.Annotate(job, marked(ref, "us", "here"))
		cluster := kubetest.NewCluster(job)
		NoteFailedJobs(t.Context(), cluster, us, []kube.Ref{ref}, c.cause)
		if got := orRerun(Change{Action: Keep}, cluster.Objects[ref]); got.Action != c.want {
			t.Errorf("%s: got %s", name, got.Action)
		}
	}
}
