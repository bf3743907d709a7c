package ownership

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// This file has the cases in which server-side apply fails to remove what we no longer state.

// childAt returns what a step of a managedFields path leads to, or nil.
func childAt(parent any, step fieldpath.PathElement) any {
	if step.FieldName != nil {
		fields, _ := parent.(kube.Fields)
		return fields[*step.FieldName]
	}
	items, _ := parent.([]any)
	for i, item := range items {
		isIndex := step.Index != nil && *step.Index == i
		isValue := step.Value != nil && value.Equals(*step.Value, value.NewValueInterface(item))
		isKey := step.Key != nil && hasKeys(item, *step.Key)
		if isIndex || isValue || isKey {
			return item
		}
	}
	return nil
}

// hasKeys tells whether a list item has the given keys. A key that the item leaves out counts as defaulted by the
// server.
func hasKeys(item any, keys value.FieldList) bool {
	fields, _ := item.(kube.Fields)
	for _, key := range keys {
		stated := fields[key.Name]
		if stated == nil && key.Name == "protocol" {
			stated = "TCP"
		}
		if stated != nil && !value.Equals(key.Value, value.NewValueInterface(stated)) {
			return false
		}
	}
	return true
}

// follow returns how many steps of a path an object has, and what they lead to.
func follow(object *kube.Object, path fieldpath.Path) (depth int, reached any) {
	reached = object.Object
	for depth < len(path) && childAt(reached, path[depth]) != nil {
		reached = childAt(reached, path[depth])
		depth++
	}
	return depth, reached
}

// stillStatedBy returns those of our fields that target has too.
func (o FieldOwners) stillStatedBy(target *kube.Object) *fieldpath.Set {
	stated := fieldpath.NewSet()
	o.fields(o.isOurs).Iterate(func(path fieldpath.Path) {
		if depth, _ := follow(target, path); depth == len(path) {
			stated.Insert(path.Copy())
		}
	})
	return stated
}

// WithMapsEmptied returns live without our entries of the maps that target states as empty. Server-side apply would turn
// such a map into null, which a CRD's schema refuses.
func (o FieldOwners) WithMapsEmptied(target, live *kube.Object) *kube.Object {
	emptied := live.DeepCopy()
	ours := o.fields(o.isOurs)
	ofOthers := o.fields(func(entry metav1.ManagedFieldsEntry) bool { return !o.isOurs(entry) }).Leaves().Difference(ours)
	ours.Iterate(func(path fieldpath.Path) {
		depth, reached := follow(target, path)
		stated, isMap := reached.(kube.Fields)
		endsInEmptyMap := depth < len(path) && isMap && len(stated) == 0
		if !endsInEmptyMap || path[depth].FieldName == nil {
			return
		}
		_, parent := follow(emptied, path[:depth])
		if entries, isMap := parent.(kube.Fields); isMap && below(ofOthers, path[:depth+1]).Empty() {
			delete(entries, *path[depth].FieldName)
		}
	})
	return emptied
}

func below(set *fieldpath.Set, path fieldpath.Path) *fieldpath.Set {
	for _, step := range path {
		set = set.WithPrefix(step)
	}
	return set
}

// WithoutDroppedConversion returns a live CRD without its conversion webhook, if an installer had stated that and target
// does not. An injected caBundle would otherwise stay behind, and no strategy but Webhook may have one.
func WithoutDroppedConversion(target, live *kube.Object) *kube.Object {
	strategy := kube.Text(target, "spec", "conversion", "strategy")
	if strategy == "Webhook" || kube.Text(live, "spec", "conversion", "strategy") != "Webhook" {
		return live
	}
	isInstaller := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == kube.FieldManager || installers.IsFieldManager(entry.Manager)
	}
	if strategy == "" && !slices.ContainsFunc(Managers(live, fieldpath.MakePathOrDie("spec", "conversion", "strategy").Equals), isInstaller) {
		return live
	}
	cleared := live.DeepCopy()
	spec, _ := cleared.Object["spec"].(kube.Fields)
	spec["conversion"] = kube.Fields{"strategy": "None"}
	return cleared
}

// WithManagersAtVersion returns live with the managers of some API versions moved to the version that it was read in.
// The server converts an object to each manager's version, and fails once a CRD has dropped one of them.
func WithManagersAtVersion(live *kube.Object, isGone func(apiVersion string) bool) *kube.Object {
	moved := live.DeepCopy()
	for _, entry := range kube.Items(moved, "metadata", "managedFields") {
		if version := entry.GetAPIVersion(); version != live.GetAPIVersion() && isGone(version) {
			entry.SetAPIVersion(live.GetAPIVersion())
		}
	}
	return moved
}
