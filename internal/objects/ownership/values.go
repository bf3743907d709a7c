package ownership

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// PatchFieldManager is the name under which patches write.
const PatchFieldManager = kube.FieldManager + "-patch"

// AppliedValues returns the values that the holder itself has written to an object and that no patch has set, each
// under the nearest key above it. Any other may have come from anywhere.
func (h Holder) AppliedValues(live *kube.Object) (values []kube.Fields) {
	owners := FieldOwnersOf(live, h.WriteOptionsOn(live).Manager)
	ours := owners.fields(owners.isOurs)
	// We repeat what is patched, and so come to own it too.
	patched := owners.fields(func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == PatchFieldManager })
	// A map that we stated as empty may have been filled by others.
	others := owners.fields(owners.isCoOwner)
	ours.Union(others).Leaves().Intersection(ours).RecursiveDifference(patched.Leaves()).Iterate(func(path fieldpath.Path) {
		values = append(values, valueAt(path, live))
	})
	return values
}

func valueAt(path fieldpath.Path, live *kube.Object) kube.Fields {
	var found any = live.Object
	key := ""
	for _, element := range path {
		if element.FieldName == nil {
			found = itemAt(element, found)
			continue
		}
		key = *element.FieldName
		fields, _ := found.(kube.Fields)
		found = fields[key]
	}
	return kube.Fields{key: found}
}

func itemAt(element fieldpath.PathElement, list any) any {
	if element.Value != nil {
		return (*element.Value).Unstructured()
	}
	items, _ := list.([]any)
	for _, item := range items {
		fields, _ := item.(kube.Fields)
		differs := func(key value.Field) bool { return !value.Equals(key.Value, value.NewValueInterface(fields[key.Name])) }
		if element.Key != nil && !slices.ContainsFunc(*element.Key, differs) {
			return item
		}
	}
	return nil
}
