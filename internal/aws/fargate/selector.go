// Package fargate knows which pods run on Fargate, and restarts them.
package fargate

import (
	"maps"
	"regexp"
	"strings"
)

// Selector is one of a Fargate profile's. Its namespace, and its labels' keys and values, may hold * and ?.
type Selector struct {
	Namespace string            `tfsdk:"namespace"`
	Labels    map[string]string `tfsdk:"labels"`
}

// Equal compares two selectors. Nil labels and empty labels are equal.
func (s Selector) Equal(other Selector) bool {
	return s.Namespace == other.Namespace && maps.Equal(s.Labels, other.Labels)
}

// Takes tells whether the selector matches the pods of a namespace that have these labels.
func (s Selector) Takes(namespace string, labels map[string]string) bool {
	for key, value := range s.Labels {
		if !hasLabel(labels, key, value) {
			return false
		}
	}
	return matches(s.Namespace, namespace)
}

// Overlaps tells whether two selectors are for one namespace. A pod could then have the labels of both.
func (s Selector) Overlaps(other Selector) bool {
	return matches(s.Namespace, other.Namespace) || matches(other.Namespace, s.Namespace)
}

func hasLabel(labels map[string]string, keyPattern, valuePattern string) bool {
	for key, value := range labels {
		if matches(keyPattern, key) && matches(valuePattern, value) {
			return true
		}
	}
	return false
}

var wildcards = strings.NewReplacer(`\*`, ".*", `\?`, ".")

// matches tells whether a text fits a pattern with * and ?. path.Match will not do, since its * stops at the slash of a
// label's key.
func matches(pattern, text string) bool {
	return regexp.MustCompile("^" + wildcards.Replace(regexp.QuoteMeta(pattern)) + "$").MatchString(text)
}
