package objects

import (
	"bytes"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// HelmFieldManager is the Helm CLI's, so that Helm 4, which applies server-side, meets no conflict in our objects.
const HelmFieldManager = "helm"

// writeOptions says how the holder writes an object that exists.
func (h Holder) writeOptions(live *kube.Object) kube.WriteOptions {
	own, _ := h.markOn(live)
	return h.writeOptionsFor(kube.RefOf(live), own)
}

func (h Holder) writeOptionsFor(ref kube.Ref, own mark) kube.WriteOptions {
	switch {
	case h.isRelease():
		return kube.WriteOptions{Manager: HelmFieldManager, Lenient: true}
	case ref.IsNamespace() && !own.isLegacy():
		// Under one name, each holder's apply would remove the labels and the hold of the others.
		return kube.WriteOptions{Manager: kube.FieldManager + "-" + h.ID}
	}
	return kube.WriteOptions{Manager: kube.FieldManager}
}

// sharesFields tells whether somebody else has written to the object, other than to its status or scale.
func (h Holder) sharesFields(live *kube.Object) bool {
	ours := []string{kube.FieldManager}
	if h.isRelease() {
		ours = []string{HelmFieldManager, "terraform-provider-helm"}
	}
	return slices.ContainsFunc(kube.Items(live, "metadata", "managedFields"), func(entry *kube.Object) bool {
		isOurs := slices.ContainsFunc(ours, func(prefix string) bool { return strings.HasPrefix(kube.Text(entry, "manager"), prefix) })
		return !isOurs && kube.Text(entry, "subresource") == ""
	})
}

// ownership is who owns which fields of one object. Server-side apply removes a field that we stop naming only if
// nobody else owns it, and whoever wrote an object before we adopted it still does.
type ownership struct {
	entries []metav1.ManagedFieldsEntry
	manager string
	// fellows are the managers of a Namespace's other holders, who keep what they name.
	fellows []string
}

func ownershipOf(live *kube.Object, manager string) ownership {
	o := ownership{entries: live.GetManagedFields(), manager: manager}
	for _, m := range marksOn(live) {
		if ref := kube.RefOf(live); ref.IsNamespace() {
			o.fellows = append(o.fellows, Holder{ID: m.ID}.writeOptionsFor(ref, m).Manager)
		}
	}
	return o
}

func (o ownership) isOurs(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == o.manager && entry.Operation == metav1.ManagedFieldsOperationApply
}

func (o ownership) isCoOwner(entry metav1.ManagedFieldsEntry) bool {
	return !o.isOurs(entry) && entry.Subresource == "" && !slices.Contains(o.fellows, entry.Manager)
}

func (o ownership) fields(of func(metav1.ManagedFieldsEntry) bool) *fieldpath.Set {
	all := fieldpath.NewSet()
	for _, entry := range o.entries {
		if of(entry) {
			all = all.Union(fieldsOf(entry))
		}
	}
	return all
}

func fieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	set := fieldpath.NewSet()
	if entry.FieldsV1 != nil {
		_ = set.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) // The server stores only what parses.
	}
	return set
}

// isShared tells whether any field that we have named has another owner too.
func (o ownership) isShared() bool {
	return !o.fields(o.isOurs).Intersection(o.fields(o.isCoOwner)).Empty()
}

// withoutCoOwners returns the entries in which nobody else owns what we have named and next no longer names.
// It returns nil if that is so already.
func (o ownership) withoutCoOwners(next ownership) ([]metav1.ManagedFieldsEntry, error) {
	named := next.fields(next.isOurs)
	leaving := o.fields(o.isOurs).Difference(named)
	if leaving.Intersection(o.fields(o.isCoOwner)).Empty() {
		return nil, nil
	}
	// A list item goes whole, with the fields that were defaulted in it.
	items := fieldpath.NewSet()
	leaving.Iterate(func(path fieldpath.Path) {
		if path[len(path)-1].Key != nil {
			items.Insert(path)
		}
	})
	kept := o.fields(o.isCoOwner).Difference(leaving).RecursiveDifference(items)
	leaving = leaving.Union(emptiedParents(leaving, kept.Union(named)))
	entries := slices.Clone(o.entries)
	for i, entry := range entries {
		if o.isCoOwner(entry) {
			raw, err := fieldsOf(entry).Difference(leaving).RecursiveDifference(items).ToJSON()
			if err != nil {
				return nil, err
			}
			entries[i].FieldsV1 = metav1.NewFieldsV1(string(raw))
		}
	}
	return entries, nil
}

// emptiedParents returns the maps and lists above leaving fields of which no content remains.
func emptiedParents(leaving, remaining *fieldpath.Set) *fieldpath.Set {
	emptied := fieldpath.NewSet()
	leaving.Iterate(func(path fieldpath.Path) {
		for depth := len(path) - 1; depth > 0; depth-- {
			below := remaining.Difference(emptied)
			for _, step := range path[:depth] {
				below = below.WithPrefix(step)
			}
			if !below.Empty() {
				return
			}
			emptied.Insert(path[:depth].Copy())
		}
	})
	return emptied
}

func managedFieldsPatch(entries []metav1.ManagedFieldsEntry) kube.Fields {
	patch := &kube.Object{Object: kube.Fields{}}
	patch.SetManagedFields(entries)
	return patch.Object
}
