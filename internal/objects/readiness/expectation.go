package readiness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/jsonpath"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// Expectation is an entry of `wait_for`. An empty kind or name matches every one.
type Expectation struct {
	Kind      string `tfsdk:"kind"`
	Name      string `tfsdk:"name"`
	Condition string `tfsdk:"condition"`
	Path      string `tfsdk:"path"`
	// Value is nil if any will do that is not empty.
	Value *string `tfsdk:"value"`
}

// Validate checks the entry, which the user knows as attribute.
func (e Expectation) Validate(attribute string) error {
	switch {
	case (e.Condition == "") == (e.Path == ""):
		return input.Invalid(attribute, "it needs either condition or path; set one of them")
	case e.Condition != "" && e.Value != nil:
		return input.Invalid(attribute+".value", "this goes with path, and a condition must be True; remove it")
	case e.Condition != "":
		return nil
	}
	return CheckPath(attribute+".path", e.Path)
}

// CheckPath checks a JSONPath, which the user knows as attribute.
func CheckPath(attribute, path string) error {
	if _, err := parsePath(path); err != nil {
		return input.Invalid(attribute, "%q is not a JSONPath (%w); write it as .status.phase, and a dot in a key as \\.", path, err)
	}
	return nil
}

// TextsAt returns what a checked path finds in an object. What is no string is JSON.
func TextsAt(live *kube.Object, path string) (texts []string) {
	parsed, err := parsePath(path)
	if err != nil {
		return nil
	}
	// The error of an index beyond a list's end means that nothing is there. Others quote the object.
	results, err := parsed.FindResults(live.Object)
	if err != nil {
		return nil
	}
	for _, value := range slices.Concat(results...) {
		texts = append(texts, textOf(value.Interface()))
	}
	return texts
}

// parsePath accepts what kubectl does: the braces and the first dot may be left out.
func parsePath(path string) (*jsonpath.JSONPath, error) {
	path = strings.TrimSpace(path)
	if !strings.HasPrefix(path, "{") {
		path = "{." + strings.TrimPrefix(strings.TrimPrefix(path, "$"), ".") + "}"
	}
	tree, err := jsonpath.Parse("", path)
	if err != nil {
		return nil, err
	}
	steps, isExpression := tree.Root.Nodes[0].(*jsonpath.ListNode)
	isWord := func(step jsonpath.Node) bool {
		return step.Type() == jsonpath.NodeIdentifier || step.Type() == jsonpath.NodeText
	}
	isOnePath := len(tree.Root.Nodes) <= 1 && isExpression && len(steps.Nodes) > 0
	if !isOnePath || slices.ContainsFunc(steps.Nodes, isWord) {
		return nil, errors.New("it must be one expression")
	}
	parsed := jsonpath.New("").AllowMissingKeys(true)
	return parsed, parsed.Parse(path)
}

func (e Expectation) concerns(ref kube.Ref) bool {
	kindFits := e.Kind == "" || strings.EqualFold(e.Kind, ref.Kind)
	nameFits := e.Name == "" || e.Name == ref.Name
	return kindFits && nameFits
}

// unmetBy says what was seen in place of what is expected, or is "".
func (e Expectation) unmetBy(live *kube.Object) string {
	if e.Condition != "" {
		return unmetCondition(e.Condition, live)
	}
	texts := TextsAt(live, e.Path)
	if len(texts) == 0 {
		return "has nothing at " + e.Path
	}
	for _, text := range texts {
		hasAnyValue := e.Value == nil && !slices.Contains([]string{"", "null", "[]", "{}"}, text)
		hasTheValue := e.Value != nil && text == *e.Value
		if hasAnyValue || hasTheValue {
			continue
		}
		if !e.mayShow(live, text) {
			return fmt.Sprintf("has %s at %s", redact.Hidden, e.Path)
		}
		return fmt.Sprintf("has %.200q at %s", text, e.Path)
	}
	return ""
}

// shortOrEmpty matches what cannot be a secret, and constant the way in which a status spells a phase.
var (
	shortOrEmpty = regexp.MustCompile(`^(\d{0,3}|true|false|null|\[\]|\{\})$`)
	constant     = regexp.MustCompile(`^([A-Z][a-z]+)+$`)
)

// mayShow tells whether a live value is known to be harmless. Anybody may have set it from a sensitive input.
func (e Expectation) mayShow(live *kube.Object, text string) bool {
	if text != "" && (kube.IsSecret(live) || redact.IsSecretKey(strings.TrimRight(e.Path, `}]'"`))) {
		return false
	}
	isInStatus := strings.HasPrefix(strings.TrimLeft(e.Path, " {$."), "status.")
	isPhase := isInStatus && constant.MatchString(text) && kube.WithoutValuesOf(live, text) == text
	return isPhase || shortOrEmpty.MatchString(text) || redact.HasHarmlessShape(text)
}

func textOf(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	encoded, _ := json.Marshal(value) // It came from JSON.
	return string(encoded)
}

func unmetCondition(name string, live *kube.Object) string {
	condition := kube.ConditionOf(live, name)
	observed := condition.ObservedGeneration
	if observed == 0 {
		observed, _, _ = unstructured.NestedInt64(live.Object, "status", "observedGeneration")
	}
	switch {
	case condition.Type == "":
		return "has no condition " + name
	case !condition.Holds():
		return strings.TrimRight(fmt.Sprintf("has %s=%s %s: %s", name, condition.Status, condition.Reason, kube.WithoutValuesOf(live, condition.Message)), ": ")
	case observed != 0 && observed < live.GetGeneration():
		return fmt.Sprintf("has %s=True for generation %d, and is at %d", name, observed, live.GetGeneration())
	}
	return ""
}

// Expectations is a `wait_for`.
type Expectations []Expectation

// UnmetBy describes the first entry that concerns an object and that it does not meet, or is "".
func (all Expectations) UnmetBy(live *kube.Object) string {
	for _, e := range all {
		if !e.concerns(kube.RefOf(live)) {
			continue
		}
		if seen := e.unmetBy(live); seen != "" {
			return fmt.Sprintf("%s %s", kube.RefOf(live), seen)
		}
	}
	return ""
}

// CheckAgainst refuses an entry that concerns none of a resource's objects, and so would wait for nothing.
func (all Expectations) CheckAgainst(refs []kube.Ref) error {
	for i, e := range all {
		if !slices.ContainsFunc(refs, e.concerns) {
			return input.Invalid(fmt.Sprintf("wait_for[%d]", i), "the resource has no %s; correct kind and name, or wait for another's object with capt_object",
				strings.TrimSpace(e.Kind+" "+e.Name))
		}
	}
	return nil
}

// Await waits until each of the objects meets what concerns it. A time-out shows what was last seen.
func (all Expectations) Await(ctx context.Context, cluster *kube.Cluster, refs []kube.Ref, timeout time.Duration) error {
	waiting := slices.DeleteFunc(slices.Clone(refs), func(ref kube.Ref) bool {
		return !slices.ContainsFunc(all, func(e Expectation) bool { return e.concerns(ref) })
	})
	followers := map[kube.Ref]*kube.Follower{}
	for _, ref := range waiting {
		followers[ref] = &kube.Follower{Cluster: cluster, Ref: ref}
	}
	return kube.PollEach(ctx, waiting, timeout, func(ctx context.Context, ref kube.Ref) (string, error) {
		live, vanished, err := followers[ref].Read(ctx)
		if err != nil {
			return "", err
		}
		if live != nil && kube.HasFailed(live) && all.UnmetBy(live) != "" {
			return "", cluster.Failure(ctx, live)
		}
		return all.pending(sighting{ref: ref, live: live, vanished: vanished})
	})
}

// pending says what is still waited for, or returns "". An error means that waiting cannot help.
func (all Expectations) pending(seen sighting) (string, error) {
	switch {
	case seen.live == nil && seen.vanished && seen.ref.IsJob():
		// Such a Job has cleaned itself up, after an earlier wait saw to its outcome.
		return "", nil
	case seen.live == nil:
		return "wait_for: " + seen.ref.String() + " does not exist", nil
	case all.UnmetBy(seen.live) == "":
		return "", nil
	case seen.vanished:
		return "", fmt.Errorf("wait_for: %s, and was deleted", all.UnmetBy(seen.live))
	}
	return "wait_for: " + all.UnmetBy(seen.live), nil
}
