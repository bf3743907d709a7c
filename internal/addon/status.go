package addon

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

const (
	requestedAt = "reconcile.fluxcd.io/requestedAt"
	resetAt     = "reconcile.fluxcd.io/resetAt"
)

// Status is what the controller says about an add-on.
type Status struct {
	Ready, Stalled    bool
	Message, Revision string
}

// Observe reads the status of the add-on whose objects are refs.
func Observe(ctx context.Context, cluster *kube.Cluster, refs []kube.Ref) (Status, error) {
	at := slices.IndexFunc(refs, func(ref kube.Ref) bool { return isWorkload(ref) || ref.Kind == resourceSetKind })
	if at < 0 {
		return Status{}, nil
	}
	live, err := cluster.Get(ctx, refs[at])
	if live == nil {
		return Status{Message: refs[at].String() + " does not exist"}, err
	}
	if refs[at].Kind == resourceSetKind {
		applied := kube.ConditionOf(live, "ResourcesApplied")
		return Status{Ready: applied.Holds(), Message: applied.Message}, nil
	}
	status := statusOf(live)
	if at = slices.IndexFunc(refs, func(ref kube.Ref) bool { return ref.APIVersion == sourceAPI }); status.Ready || at < 0 {
		return status, nil
	}
	// A wrong URL or login shows only on the source.
	source, err := cluster.Get(ctx, refs[at])
	if source != nil && kube.ConditionOf(source, "Ready").Status == "False" {
		fault := statusOf(source)
		status.Stalled, status.Message = status.Stalled || fault.Stalled, fmt.Sprintf("%s (%s: %s)", status.Message, refs[at], fault.Message)
	}
	return status, err
}

func statusOf(live *kube.Object) Status {
	ready, stalled := kube.ConditionOf(live, "Ready"), kube.ConditionOf(live, "Stalled")
	status := Status{Message: ready.Message, Revision: kube.Text(live, "status", "lastAppliedRevision")}
	if history := kube.Items(live, "status", "history"); len(history) > 0 {
		status.Revision = cmp.Or(kube.Text(history[0], "chartVersion"), status.Revision)
	}
	switch {
	case isCurrent(live, stalled) && stalled.Holds():
		status.Stalled, status.Message = true, stalled.Message
		if ready.Message != "" && ready.Message != stalled.Message {
			status.Message += "; " + ready.Message
		}
	case isCurrent(live, ready):
		status.Ready = ready.Holds()
	case ready.Holds() || ready.Type == "":
		status.Message = fmt.Sprintf("Flux has not reconciled generation %d yet; check that its controllers run", live.GetGeneration())
	}
	return status
}

// isCurrent tells whether a condition is about the object as it is now, and follows the last request to reconcile.
func isCurrent(live *kube.Object, condition kube.Condition) bool {
	fields, _ := live.Object["status"].(kube.Fields)
	observed, _ := fields["observedGeneration"].(int64)
	handled := kube.Text(live, "status", "lastHandledReconcileAt")
	requested := kube.Text(live, "metadata", "annotations", requestedAt)
	return condition.Type != "" && cmp.Or(condition.ObservedGeneration, observed) == live.GetGeneration() &&
		(handled == "" || requested == "" || handled == requested)
}
