package drift

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// KeepSpelledDefaults gives target the defaults that an earlier tool has spelled out in live, as hashicorp/kubernetes
// does. Where the server replaces a list or a struct whole, a write without them would roll the pods for nothing.
func KeepSpelledDefaults(target, live *kube.Object) {
	if live != nil && !kube.RefOf(live).IsCustom() {
		keepSpelled("", target.Object["spec"], live.Object["spec"])
		keepSpelled(".rules", target.Object["rules"], live.Object["rules"])
		keepSpelled(".mountOptions", target.Object["mountOptions"], live.Object["mountOptions"])
	}
}

// keepSpelled copies spelled-out defaults from live to target. path has the keys that lead to both.
func keepSpelled(path string, target, live any) {
	switch target := target.(type) {
	case kube.Fields:
		liveFields, _ := live.(kube.Fields)
		for key, value := range liveFields {
			if _, isStated := target[key]; isStated {
				keepSpelled(path+"."+key, target[key], value)
			} else if meansNothing(path+"."+key, value) {
				target[key] = value
			}
		}
	case []any:
		liveItems, _ := live.([]any)
		if isSet(path) && hasSameItems(target, liveItems) {
			copy(target, liveItems)
		}
		for i, item := range target {
			at := i
			if name := nameOfItem(item); name != "" {
				at = slices.IndexFunc(liveItems, func(other any) bool { return nameOfItem(other) == name })
			}
			if at >= 0 && at < len(liveItems) {
				keepSpelled(path, item, liveItems[at])
			}
		}
	}
}

func nameOfItem(item any) string {
	fields, _ := item.(kube.Fields)
	name, _ := fields["name"].(string)
	return name
}

func meansNothing(path string, value any) bool {
	switch {
	case strings.HasSuffix(path, ".optional"):
		return value == false
	case strings.HasSuffix(path, ".resourceFieldRef.divisor"):
		return value == "1"
	case strings.HasSuffix(path, ".tolerations.operator"):
		return value == "Equal"
	}
	// A claim is always made in its StatefulSet's namespace, and the template cannot change.
	return path == ".volumeClaimTemplates.metadata.namespace"
}

// isSet tells the lists whose order means nothing, and which hashicorp/kubernetes writes in an order of its own.
func isSet(path string) bool {
	field := path[strings.LastIndex(path, ".")+1:]
	isOfRole := path == ".rules."+field && slices.Contains([]string{"apiGroups", "resources", "resourceNames", "verbs"}, field)
	return isOfRole || slices.Contains([]string{"values", "namespaces", "accessModes", "supplementalGroups", "mountOptions"}, field)
}

func hasSameItems(one, other []any) bool {
	sorted := func(items []any) (texts []string) {
		for _, item := range items {
			texts = append(texts, fmt.Sprintf("%#v", item))
		}
		return slices.Sorted(slices.Values(texts))
	}
	return slices.Equal(sorted(one), sorted(other))
}
