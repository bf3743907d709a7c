package objects

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

var (
	escapePointer   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")
)

// unmet returns the JSON pointers at which live lacks or differs from what desired states.
// It errs towards a difference: only the server knows all its defaults and normal forms.
func unmet(pointer string, desired, live any) []string {
	var paths []string
	switch desired := desired.(type) {
	case kube.Fields:
		liveFields, _ := live.(kube.Fields)
		for _, key := range slices.Sorted(maps.Keys(desired)) {
			paths = append(paths, unmet(pointer+"/"+escapePointer.Replace(key), desired[key], liveFields[key])...)
		}
	case []any:
		liveItems, _ := live.([]any)
		if len(liveItems) != len(desired) {
			return []string{pointer}
		}
		for i, item := range desired {
			paths = append(paths, unmet(pointer+"/"+strconv.Itoa(i), item, liveItems[i])...)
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

// differences returns the JSON pointers at which two objects from the server differ.
func differences(pointer string, a, b any) []string {
	aFields, aIsMap := a.(kube.Fields)
	bFields, bIsMap := b.(kube.Fields)
	aItems, _ := a.([]any)
	bItems, _ := b.([]any)
	var paths []string
	switch {
	case reflect.DeepEqual(a, b):
	case aIsMap && bIsMap:
		keys := maps.Clone(aFields)
		maps.Copy(keys, bFields)
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			paths = append(paths, differences(pointer+"/"+escapePointer.Replace(key), aFields[key], bFields[key])...)
		}
	case len(aItems) > 0 && len(aItems) == len(bItems):
		for i := range aItems {
			paths = append(paths, differences(pointer+"/"+strconv.Itoa(i), aItems[i], bItems[i])...)
		}
	default:
		return []string{pointer}
	}
	return paths
}

// stated returns a copy of object with only what its author states, in the form that the server stores.
func stated(object *kube.Object) *kube.Object {
	object = object.DeepCopy()
	delete(object.Object, "status")
	if metadata, ok := object.Object["metadata"].(kube.Fields); ok {
		for _, key := range []string{"creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid"} {
			delete(metadata, key)
		}
	}
	dropNulls(object.Object)
	if plain, ok := object.Object["stringData"].(kube.Fields); ok && kube.IsSecret(object) && allStrings(plain) {
		encoded, _ := object.Object["data"].(kube.Fields)
		object.Object["data"] = input.Merge(encoded, kube.EncodeData(kube.DataOf(kube.NewObject(kube.RefOf(object), kube.Fields{"stringData": plain}))))
		delete(object.Object, "stringData")
	}
	// Another controller fills in the rules of an aggregated role.
	if object.GetKind() == "ClusterRole" && object.Object["aggregationRule"] != nil {
		delete(object.Object, "rules")
	}
	return object
}

func allStrings(fields kube.Fields) bool {
	for _, value := range fields {
		if _, ok := value.(string); !ok {
			return false
		}
	}
	return true
}

// dropNulls removes nulls, and the placeholders that charts leave for a CA injector.
// A null below "values" stays, since to Helm it means "remove the chart's default".
func dropNulls(value any) {
	switch value := value.(type) {
	case kube.Fields:
		for key, child := range value {
			if child == nil || key == "caBundle" && (child == "" || child == "Cg==") {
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

// copyLive makes desired agree with live at the path of a JSON pointer, and returns the result.
func copyLive(desired, live any, path []string) any {
	if len(path) == 0 {
		return live
	}
	step := unescapePointer.Replace(path[0])
	switch desired := desired.(type) {
	case kube.Fields:
		liveFields, _ := live.(kube.Fields)
		if child, ok := desired[step]; ok {
			if desired[step] = copyLive(child, liveFields[step], path[1:]); desired[step] == nil {
				delete(desired, step)
			}
		}
	case []any:
		liveItems, _ := live.([]any)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < min(len(desired), len(liveItems)) {
			desired[i] = copyLive(desired[i], liveItems[i], path[1:])
		}
	}
	return desired
}

// IsRenderedBy tells whether two renders of a chart agree with the recorded objects wherever they agree with each other.
// What differs between the two is random, or depends on the revision.
func IsRenderedBy(recorded, first, second []*kube.Object) bool {
	byIdentity := func(objects []*kube.Object) map[kube.Ref]kube.Fields {
		contents := map[kube.Ref]kube.Fields{}
		for _, object := range objects {
			contents[kube.RefOf(object).Identity()] = object.Object
		}
		return contents
	}
	have, a, b := byIdentity(recorded), byIdentity(first), byIdentity(second)
	if len(have) != len(a) && len(have) != len(b) {
		return false
	}
	for identity, content := range a {
		if b[identity] == nil {
			continue
		}
		unstable := differences("", content, b[identity])
		if len(outside(unstable, differences("", content, have[identity]))) > 0 {
			return false
		}
	}
	return true
}

// outside returns the paths that are neither one of prefixes nor below one.
func outside(prefixes, paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path+"/", prefix+"/") })
	})
}
