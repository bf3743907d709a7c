package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
)

// Removal says how objects are deleted.
type Removal struct {
	// Owns tells whether a live object may be deleted.
	Owns    func(*Object) bool
	Timeout time.Duration
	// Foreground also waits for the objects' dependents.
	Foreground bool
	// NoWait only asks for the deletion.
	NoWait bool
}

// Remove deletes those of the objects that still exist and are ours, last first, and waits until they are gone.
// Custom resources go first, while their controllers still run; CRDs and namespaces go last.
// It returns what it deleted.
func (c *Cluster) Remove(ctx context.Context, refs []Ref, how Removal) (removed []Ref, err error) {
	var stages [3][]Ref
	for _, ref := range slices.Backward(refs) {
		stages[removalStage(ref)] = append(stages[removalStage(ref)], ref)
	}
	for _, stage := range stages {
		var lingering []*Object
		for _, ref := range stage {
			live, err := c.Get(ctx, ref)
			if err != nil {
				return removed, err
			}
			if live == nil || !how.Owns(live) {
				continue
			}
			gone, err := c.delete(ctx, live, how.Foreground)
			if err != nil {
				return removed, fmt.Errorf("deleting %s: %w", ref, err)
			}
			removed = append(removed, ref)
			if !gone && !how.NoWait {
				lingering = append(lingering, live)
			}
		}
		if err := c.waitGone(ctx, lingering, how.Timeout); err != nil {
			return removed, err
		}
	}
	return removed, nil
}

func removalStage(ref Ref) int {
	group := ref.GroupVersionKind().Group
	switch {
	case ref.isFoundation():
		return 2
	case scheme.Scheme.IsGroupRegistered(group) || group == "apiregistration.k8s.io":
		return 1
	}
	return 0
}

func (c *Cluster) delete(ctx context.Context, live *Object, foreground bool) (gone bool, err error) {
	if live.GetDeletionTimestamp() != nil {
		return false, nil
	}
	mapping, err := c.anyMapping(ctx, live.GroupVersionKind())
	if err != nil {
		return false, err
	}
	policy := metav1.DeletePropagationBackground
	if foreground {
		policy = metav1.DeletePropagationForeground
	}
	body, err := json.Marshal(metav1.DeleteOptions{PropagationPolicy: &policy, Preconditions: metav1.NewUIDPreconditions(string(live.GetUID()))})
	if err != nil {
		return false, err
	}
	answer, err := sendForObject(ctx, locate(c.client.Delete(), mapping, RefOf(live)).Body(body))
	switch {
	case apierrors.IsNotFound(err):
		return true, nil
	case apierrors.IsConflict(err):
		// Another object has the name now, or somebody else is deleting this one. The wait tells which.
		return false, nil
	}
	return err == nil && answer.GetKind() == "Status", err
}

func (c *Cluster) waitGone(ctx context.Context, objects []*Object, timeout time.Duration) error {
	waiting := map[types.UID]Ref{}
	for _, object := range objects {
		waiting[object.GetUID()] = RefOf(object)
	}
	return Poll(ctx, timeout, func(ctx context.Context) (string, error) {
		var blocked []string
		for uid, ref := range waiting {
			live, err := c.Get(ctx, ref)
			if err != nil {
				return "", err
			}
			if live == nil || live.GetUID() != uid {
				delete(waiting, uid)
			} else {
				blocked = append(blocked, whyNotGone(live))
			}
		}
		if len(blocked) == 0 {
			return "", nil
		}
		slices.Sort(blocked)
		return strings.Join(blocked, "; ") + "\nRun again once the controller behind the finalizer has finished, or remove the finalizer.", nil
	})
}

func whyNotGone(live *Object) string {
	if finalizers := live.GetFinalizers(); len(finalizers) > 0 {
		return fmt.Sprintf("%s is held by finalizer %s", RefOf(live), strings.Join(finalizers, ", "))
	}
	if remaining := ConditionOf(live, "NamespaceFinalizersRemaining"); remaining.Holds() {
		return fmt.Sprintf("%s is held by its content (%s)", RefOf(live), remaining.Message)
	}
	return RefOf(live).String() + " is still terminating"
}
