package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// ErrTimeout means that a wait ended before its condition held.
var ErrTimeout = errors.New("timed out")

// Poll calls check until it reports nothing pending, or fails, or the timeout has passed; zero means no timeout.
// It outlasts an API server that is briefly away. A time-out names what was last pending.
func Poll(ctx context.Context, timeout time.Duration, check func(context.Context) (pending string, err error)) error {
	started := time.Now()
	for pause := 25 * time.Millisecond; ; pause = min(pause*3/2, 2*time.Second) {
		pending, err := check(ctx)
		isDone := err == nil && pending == ""
		hasFailed := err != nil && !isPassing(err)
		if isDone || hasFailed {
			return err
		}
		if timeout > 0 && time.Since(started) >= timeout {
			if err != nil {
				return fmt.Errorf("%w after %s: %w", ErrTimeout, timeout, err)
			}
			return fmt.Errorf("%w after %s: %s", ErrTimeout, timeout, pending)
		}
		select {
		case <-ctx.Done():
			if err != nil {
				return fmt.Errorf("%w: %w", ctx.Err(), err)
			}
			return fmt.Errorf("%w while waiting: %s", ctx.Err(), pending)
		case <-time.After(pause):
		}
	}
}

// PollEach is Poll for each of several things, which are checked concurrently. A time-out names the first few.
func PollEach[T any](ctx context.Context, waiting []T, timeout time.Duration, check func(context.Context, T) (pending string, err error)) error {
	return Poll(ctx, timeout, func(ctx context.Context) (string, error) {
		answers, err := Each(ctx, waiting, check)
		if err != nil {
			return "", err
		}
		var still []T
		var pending []string
		for i, answer := range answers {
			if answer != "" {
				still = append(still, waiting[i])
				pending = append(pending, answer)
			}
		}
		waiting = still
		slices.Sort(pending)
		if more := len(pending) - explainedObjects; more > 0 {
			pending = append(pending[:explainedObjects], fmt.Sprintf("and %d more", more))
		}
		return strings.Join(pending, "; "), nil
	})
}

// WaitFor waits until ready, which is called concurrently, holds for every object. A time-out names those for which it does not, and why.
func (c *Cluster) WaitFor(ctx context.Context, refs []Ref, timeout time.Duration, ready func(context.Context, Ref) (bool, error)) error {
	waiting := refs
	err := Poll(ctx, timeout, func(ctx context.Context) (string, error) {
		done, err := Each(ctx, waiting, ready)
		if err != nil {
			return "", err
		}
		var still []Ref
		for i, ref := range waiting {
			if !done[i] {
				still = append(still, ref)
			}
		}
		waiting = still
		if len(waiting) == 0 {
			return "", nil
		}
		return "not ready: " + Names(waiting), nil
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w%s", err, c.explain(ctx, waiting))
	}
	return err
}

// Condition is an entry of status.conditions.
type Condition struct {
	Type, Status, Reason, Message string
	// ObservedGeneration is zero where the controller does not write it.
	ObservedGeneration int64
}

// Holds tells whether the condition is true.
func (c Condition) Holds() bool { return c.Status == "True" }

// Items returns the entries that are maps of the list at a path.
func Items(object *Object, path ...string) []*Object {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	list, _ := value.([]any)
	var items []*Object
	for _, entry := range list {
		if content, ok := entry.(Fields); ok {
			items = append(items, &Object{Object: content})
		}
	}
	return items
}

func conditions(object *Object) []Condition {
	var all []Condition
	for _, item := range Items(object, "status", "conditions") {
		generation, _ := item.Object["observedGeneration"].(int64)
		all = append(all, Condition{
			Type: Text(item, "type"), Status: Text(item, "status"), Reason: Text(item, "reason"), Message: Text(item, "message"),
			ObservedGeneration: generation,
		})
	}
	return all
}

// ConditionOf returns the object's condition of a type, or an empty one.
func ConditionOf(object *Object, conditionType string) Condition {
	for _, condition := range conditions(object) {
		if strings.EqualFold(condition.Type, conditionType) {
			return condition
		}
	}
	return Condition{}
}

// How much an explanation shows.
const (
	explainedObjects = 10
	explainedPods    = 3
	explainedEvents  = 3
)

// explain says what the cluster knows about objects that are not ready. What cannot be read is left out.
func (c *Cluster) explain(ctx context.Context, refs []Ref) string {
	var text strings.Builder
	for _, ref := range refs[:min(len(refs), explainedObjects)] {
		object, err := c.Get(ctx, ref)
		if err != nil {
			break
		}
		if object == nil {
			fmt.Fprintf(&text, "\n%s does not exist", ref)
			continue
		}
		for _, subject := range append([]*Object{object}, c.unreadyPods(ctx, object)...) {
			fmt.Fprintf(&text, "\n%s:", RefOf(subject))
			for _, line := range append(symptoms(subject), c.recentEvents(ctx, subject)...) {
				text.WriteString("\n  " + WithoutValuesOf(subject, line))
			}
		}
	}
	return text.String()
}

func symptoms(object *Object) []string {
	var lines []string
	if result, err := status.Compute(object); err == nil && result.Status != status.CurrentStatus {
		lines = append(lines, result.Message)
	}
	for _, c := range conditions(object) {
		if c.Message != "" || !c.Holds() {
			lines = append(lines, fmt.Sprintf("%s=%s %s: %s", c.Type, c.Status, c.Reason, c.Message))
		}
	}
	for _, container := range append(Items(object, "status", "initContainerStatuses"), Items(object, "status", "containerStatuses")...) {
		for _, state := range []string{"waiting", "terminated"} {
			if reason := Text(container, "state", state, "reason"); reason != "" {
				lines = append(lines, fmt.Sprintf("container %s is %s, %s: %s", Text(container, "name"), state, reason, Text(container, "state", state, "message")))
			}
		}
	}
	return lines
}

func (c *Cluster) unreadyPods(ctx context.Context, workload *Object) []*Object {
	selector, _, _ := unstructured.NestedStringMap(workload.Object, "spec", "selector", "matchLabels")
	if len(selector) == 0 {
		return nil
	}
	pods, _ := c.List(ctx, Ref{APIVersion: "v1", Kind: "Pod", Namespace: workload.GetNamespace()},
		metav1.ListOptions{LabelSelector: labels.Set(selector).String()})
	var unready []*Object
	for i := range pods {
		if len(unready) < explainedPods && !ConditionOf(&pods[i], "Ready").Holds() {
			unready = append(unready, &pods[i])
		}
	}
	return unready
}

func (c *Cluster) recentEvents(ctx context.Context, object *Object) []string {
	about := fields.Set{"involvedObject.kind": object.GetKind(), "involvedObject.name": object.GetName()}
	events, _ := c.List(ctx, Ref{APIVersion: "v1", Kind: "Event", Namespace: object.GetNamespace()}, metav1.ListOptions{FieldSelector: about.String()})
	slices.SortStableFunc(events, func(a, b Object) int { return strings.Compare(Text(&a, "lastTimestamp"), Text(&b, "lastTimestamp")) })
	var lines []string
	for _, event := range events[max(0, len(events)-explainedEvents):] {
		lines = append(lines, fmt.Sprintf("event %s: %s", Text(&event, "reason"), Text(&event, "message")))
	}
	return lines
}
