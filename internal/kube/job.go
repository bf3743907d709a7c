package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ErrJobFailed is in the error of a wait that a failed Job or Pod has ended.
var ErrJobFailed = errors.New("failed")

// failureOf returns the condition of a Job that has failed, or is about to once its pods have stopped.
func failureOf(live *Object) Condition {
	if failed := ConditionOf(live, "Failed"); failed.Holds() {
		return failed
	}
	return ConditionOf(live, "FailureTarget")
}

// HasFailed tells whether an object is a Job or a Pod that has failed for good.
func HasFailed(live *Object) bool {
	ref := RefOf(live)
	isFailedJob := ref.IsJob() && failureOf(live).Holds()
	isFailedPod := ref.APIVersion == "v1" && ref.Kind == "Pod" && Text(live, "status", "phase") == "Failed"
	return isFailedJob || isFailedPod
}

// Failure returns the error for such an object, with its reason and the command that shows its logs.
func (c *Cluster) Failure(ctx context.Context, live *Object) error {
	condition := failureOf(live)
	reason := cmp.Or(condition.Reason, Text(live, "status", "reason"))
	message := WithoutValuesOf(live, cmp.Or(condition.Message, Text(live, "status", "message")))
	if reason != "" && message != "" {
		message += " (" + reason + ")"
	}
	return fmt.Errorf("%s %w: %s\nSee why with: kubectl logs --namespace %s %s", RefOf(live), ErrJobFailed,
		cmp.Or(message, reason, "no reason is given"), live.GetNamespace(), c.loggerOf(ctx, live))
}

// loggerOf names a Job's last failed pod, or else the object itself.
func (c *Cluster) loggerOf(ctx context.Context, live *Object) string {
	name := strings.ToLower(live.GetKind()) + "/" + live.GetName()
	if !RefOf(live).IsJob() {
		return name
	}
	pods, _ := c.List(ctx, Ref{APIVersion: "v1", Kind: "Pod", Namespace: live.GetNamespace()}, metav1.ListOptions{LabelSelector: "job-name=" + live.GetName()})
	var newest metav1.Time
	for _, pod := range pods {
		created := pod.GetCreationTimestamp()
		if HasFailed(&pod) && !created.Before(&newest) {
			name = "pod/" + pod.GetName()
			newest = created
		}
	}
	return name
}
