package drift

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Pointer returns the JSON pointer of a key below another pointer.
func Pointer(parent, key string) string { return parent + "/" + escapePointer.Replace(key) }

var (
	escapePointer   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")
)

// mergedLists are those to which others may add items, such as a sidecar with its volumes.
var mergedLists = []string{"containers", "initContainers", "volumes", "volumeMounts", "env", "ports"}

// Unmet returns the JSON pointers at which live lacks or differs from what desired states.
// It errs towards a difference: only the server knows all its defaults and normal forms.
func Unmet(pointer string, desired, live any) []string {
	var paths []string
	switch desired := desired.(type) {
	case kube.Fields:
		liveFields, _ := live.(kube.Fields)
		for _, key := range slices.Sorted(maps.Keys(desired)) {
			paths = append(paths, Unmet(Pointer(pointer, key), desired[key], liveFields[key])...)
		}
	case []any:
		liveItems, _ := live.([]any)
		field := pointer[strings.LastIndex(pointer, "/")+1:]
		if len(liveItems) != len(desired) && !slices.Contains(mergedLists, field) {
			return []string{pointer}
		}
		for i, item := range desired {
			at := i
			if slices.Contains(mergedLists, field) {
				at = counterpart(field, desired, i, liveItems)
			}
			if at < 0 {
				return []string{pointer}
			}
			paths = append(paths, Unmet(pointer+"/"+strconv.Itoa(i), item, liveItems[at])...)
		}
	default:
		if desired != live && !sameQuantity(pointer, desired, live) {
			return []string{pointer}
		}
	}
	return paths
}

// sameQuantity spares a dry run for the commonest normal form: a CPU request of 0.5 is stored as "500m".
func sameQuantity(pointer string, desired, live any) bool {
	liveText, ok := live.(string)
	if !ok || !strings.Contains(pointer, "/resources/limits/") && !strings.Contains(pointer, "/resources/requests/") {
		return false
	}
	a, errA := resource.ParseQuantity(fmt.Sprint(desired))
	b, errB := resource.ParseQuantity(liveText)
	return errA == nil && errB == nil && a.Equal(b)
}

// Differences returns the JSON pointers at which two objects from the server differ.
func Differences(pointer string, a, b any) []string {
	aFields, aIsMap := a.(kube.Fields)
	bFields, bIsMap := b.(kube.Fields)
	aItems, _ := a.([]any)
	bItems, _ := b.([]any)
	var paths []string
	switch {
	case reflect.DeepEqual(a, b), listsNothing(a) && listsNothing(b):
	case aIsMap && bIsMap:
		keys := maps.Clone(aFields)
		maps.Copy(keys, bFields)
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			paths = append(paths, Differences(Pointer(pointer, key), aFields[key], bFields[key])...)
		}
	case len(aItems) > 0 && len(aItems) == len(bItems):
		for i := range aItems {
			paths = append(paths, Differences(pointer+"/"+strconv.Itoa(i), aItems[i], bItems[i])...)
		}
	default:
		return []string{pointer}
	}
	return paths
}

// listsNothing tells whether value is absent or an empty list, which a controller drops when it writes an object back.
// An empty map is different: as a selector it matches everything.
func listsNothing(value any) bool {
	items, isList := value.([]any)
	return value == nil || isList && len(items) == 0
}

// Stated returns a copy of object with only what its author states, in the form that the server stores.
func Stated(object *kube.Object) *kube.Object {
	object = object.DeepCopy()
	delete(object.Object, "status")
	if metadata, ok := object.Object["metadata"].(kube.Fields); ok {
		for _, key := range []string{"creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid"} {
			delete(metadata, key)
		}
	}
	dropNulls(object.Object)
	kube.FoldStringData(object)
	// Another controller fills in the rules of an aggregated role.
	if object.GetKind() == "ClusterRole" && object.Object["aggregationRule"] != nil {
		delete(object.Object, "rules")
	}
	return object
}

// dropNulls removes nulls, and the placeholders that charts leave for a CA injector.
// A null below "values" stays, since to Helm it means "remove the chart's default".
func dropNulls(value any) {
	switch value := value.(type) {
	case kube.Fields:
		for key, child := range value {
			isPlaceholderCA := key == "caBundle" && (child == "" || child == "Cg==")
			if child == nil || isPlaceholderCA {
				delete(value, key)
			} else if key != "values" {
				dropNulls(child)
			}
		}
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}

// IsRenderedBy tells whether two renders of a chart agree with the recorded objects wherever they agree with each other.
// What differs between the two is random, or depends on the revision.
func IsRenderedBy(recorded, first, second []*kube.Object) bool {
	contentsOf := func(objects []*kube.Object) map[kube.Ref]kube.Fields {
		contents := map[kube.Ref]kube.Fields{}
		for _, object := range objects {
			contents[kube.RefOf(object).Identity()] = object.Object
		}
		return contents
	}
	have := contentsOf(recorded)
	a := contentsOf(first)
	b := contentsOf(second)
	if len(have) != len(a) && len(have) != len(b) {
		return false
	}
	for identity, content := range a {
		if b[identity] == nil {
			continue
		}
		unstable := Differences("", content, b[identity])
		if len(Outside(unstable, Differences("", content, have[identity]))) > 0 {
			return false
		}
	}
	return true
}

// Outside returns the paths that are neither one of prefixes nor below one.
func Outside(prefixes, paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path+"/", prefix+"/") })
	})
}

const shownPaths = 8

// Describe completes a sentence about an object that differs at some paths.
func Describe(paths []string) string {
	if len(paths) > shownPaths {
		return fmt.Sprintf("differs at %s and %d more", strings.Join(paths[:shownPaths], ", "), len(paths)-shownPaths)
	}
	return "differs at " + strings.Join(paths, ", ")
}
