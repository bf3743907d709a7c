package addon

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
)

var fluxDriftModes = map[string]string{"": "enabled", drift.Correct: "enabled", drift.Warn: "warn", drift.Off: "disabled"}

// driftDetection puts a policy in Flux's terms, where a kind or name is a pattern and the empty path is the whole object.
func driftDetection(policy drift.Policy) kube.Fields {
	var rules []any
	for _, ignore := range policy.Ignore {
		var paths []any
		for _, path := range ignore.Paths {
			paths = append(paths, path)
		}
		if paths == nil {
			paths = []any{""}
		}
		rule := kube.Fields{"paths": paths}
		target := kube.Fields{}
		setIf(target, "kind", regexp.QuoteMeta(ignore.Kind))
		setIf(target, "name", regexp.QuoteMeta(ignore.Name))
		if len(target) > 0 {
			rule["target"] = target
		}
		rules = append(rules, rule)
	}
	detection := kube.Fields{"mode": fluxDriftModes[policy.Mode]}
	if rules != nil {
		detection["ignore"] = rules
	}
	return detection
}

// driftOf undoes driftDetection, for an import.
func driftOf(release *kube.Object) *drift.Policy {
	mode := map[string]string{"enabled": drift.Correct, "warn": drift.Warn}[kube.Text(release, "spec", "driftDetection", "mode")]
	if mode == "" {
		return nil
	}
	policy := &drift.Policy{Mode: mode}
	for _, rule := range kube.Items(release, "spec", "driftDetection", "ignore") {
		paths, _, _ := unstructured.NestedStringSlice(rule.Object, "paths")
		if slices.Contains(paths, "") {
			paths = nil
		}
		name := strings.ReplaceAll(kube.Text(rule, "target", "name"), `\.`, ".")
		policy.Ignore = append(policy.Ignore, drift.Ignore{Kind: kube.Text(rule, "target", "kind"), Name: name, Paths: paths})
	}
	return policy
}
