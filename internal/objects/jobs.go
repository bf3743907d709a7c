package objects

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// A Job cannot be started again, so the apply that its failure has failed would fail for ever. That apply marks it,
// and the next one recreates it. A Job that fails while nothing waits for it is left alone.

// NoteFailedJobs marks the holder's failed Jobs among refs, if cause is such a failure. If that cannot be done, the next
// apply fails as this one has, and tries again.
func NoteFailedJobs(ctx context.Context, cluster Cluster, holder ownership.Holder, refs []kube.Ref, cause error) {
	if !errors.Is(cause, kube.ErrJobFailed) {
		return
	}
	for _, ref := range refs {
		if !ref.IsJob() {
			continue
		}
		err := kube.WhileContended(func() error {
			live, err := cluster.Get(ctx, ref)
			if live == nil || !kube.HasFailed(live) || !holder.Holds(live) {
				return err
			}
			_, err = cluster.PatchIfUnchanged(ctx, live, kube.AnnotationPatch(nil, map[string]string{ownership.FailedKey: string(live.GetUID())}))
			return err
		})
		if err != nil {
			tflog.Warn(ctx, "the failure of "+ref.String()+" could not be noted")
		}
	}
}

func hasFailedAnApply(live *kube.Object) bool {
	return kube.HasFailed(live) && kube.Annotation(live, ownership.FailedKey) == string(live.GetUID())
}

// orRerun turns the decision about an object that the holder may write into a rerun, if one is due.
func orRerun(change Change, live *kube.Object) Change {
	mayWrite := change.Action == Update || change.Action == Keep || change.Action == UpdateMark
	if !mayWrite || !hasFailedAnApply(live) {
		return change
	}
	change.reruns = true
	change.Warn = false
	return change.Is(Create, "has failed an apply, and runs again")
}

// makeWayForRerun deletes a failed Job, which the installer then finds missing and creates.
func (e *execution) makeWayForRerun(ctx context.Context, change Change) error {
	live := e.latest[change.Ref.Identity()]
	LogDecision(ctx, change.Ref.String(), "recreate", change.Reason)
	if _, err := e.Gate(e.cluster).Delete(ctx, change.Is(Delete, "%s", change.Reason), live); err != nil {
		return err
	}
	return e.waitGone(ctx, []*kube.Object{live})
}
