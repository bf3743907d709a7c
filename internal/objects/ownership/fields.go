package ownership

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// WriteOptionsOn says how the holder writes an object that exists.
func (h Holder) WriteOptionsOn(live *kube.Object) kube.WriteOptions {
	own, _ := h.MarkOn(live)
	return h.WriteOptions(kube.RefOf(live), own)
}

// WriteOptions says how the holder writes an object under a mark.
func (h Holder) WriteOptions(ref kube.Ref, own Mark) kube.WriteOptions {
	switch {
	case h.IsInstallation():
		return kube.WriteOptions{Manager: installers.FieldManager, Lenient: true}
	case ref.IsNamespace() && !own.IsLegacy():
		// Under one name, each holder's apply would remove the labels and the hold of the others.
		return kube.WriteOptions{Manager: kube.FieldManager + "-" + h.ID}
	}
	return kube.WriteOptions{Manager: kube.FieldManager}
}

// SharesFields tells whether somebody else has written to the object, other than to its status or scale.
func (h Holder) SharesFields(live *kube.Object) bool {
	isOurs := func(manager string) bool { return strings.HasPrefix(manager, kube.FieldManager) }
	if h.IsInstallation() {
		isOurs = installers.IsAnyFieldManager
	}
	return slices.ContainsFunc(kube.Items(live, "metadata", "managedFields"), func(entry *kube.Object) bool {
		return !isOurs(kube.Text(entry, "manager")) && kube.Text(entry, "subresource") == ""
	})
}

// FieldOwners is who owns which fields of one object. Server-side apply removes a field that we stop naming only if
// nobody else owns it, and whoever wrote an object before we adopted it still does.
type FieldOwners struct {
	entries []metav1.ManagedFieldsEntry
	manager string
	// fellows are the managers of a Namespace's other holders, who keep what they name.
	fellows []string
}

// FieldOwnersOf returns who owns which fields of an object, from the view of one field manager.
func FieldOwnersOf(live *kube.Object, manager string) FieldOwners {
	o := FieldOwners{entries: live.GetManagedFields(), manager: manager}
	for _, m := range MarksOn(live) {
		if ref := kube.RefOf(live); ref.IsNamespace() {
			o.fellows = append(o.fellows, Holder{ID: m.ID}.WriteOptions(ref, m).Manager)
		}
	}
	return o
}

func (o FieldOwners) isOurs(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == o.manager && entry.Operation == metav1.ManagedFieldsOperationApply
}

func (o FieldOwners) isCoOwner(entry metav1.ManagedFieldsEntry) bool {
	return !o.isOurs(entry) && entry.Subresource == "" && !slices.Contains(o.fellows, entry.Manager)
}

func (o FieldOwners) fields(of func(metav1.ManagedFieldsEntry) bool) *fieldpath.Set {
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

// IsShared tells whether any field that we have named has another owner too.
func (o FieldOwners) IsShared() bool {
	return !o.fields(o.isOurs).Intersection(o.fields(o.isCoOwner)).Empty()
}

// WithoutCoOwners returns the entries in which nobody else owns what we have named and target no longer names.
// It returns nil if that is so already.
func (o FieldOwners) WithoutCoOwners(target *kube.Object) ([]metav1.ManagedFieldsEntry, error) {
	named := o.stillStatedBy(target)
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
			if !below(remaining.Difference(emptied), path[:depth]).Empty() {
				return
			}
			emptied.Insert(path[:depth].Copy())
		}
	})
	return emptied
}

// ManagedFieldsPatch returns the merge patch that sets the entries.
func ManagedFieldsPatch(entries []metav1.ManagedFieldsEntry) kube.Fields {
	patch := &kube.Object{Object: kube.Fields{}}
	patch.SetManagedFields(entries)
	return patch.Object
}

// Managers returns the managedFields entries that own a field for which concerns is true. Entries of subresources do not
// count.
func Managers(live *kube.Object, concerns func(fieldpath.Path) bool) (found []metav1.ManagedFieldsEntry) {
	for _, entry := range live.GetManagedFields() {
		has := false
		fieldsOf(entry).Leaves().Iterate(func(path fieldpath.Path) { has = has || concerns(path) })
		if has && entry.Subresource == "" {
			found = append(found, entry)
		}
	}
	return found
}

// HandBack returns the entries in which some fields of patches belong to other managers again, or nil if there are
// none such. ownerOf gives "" for a field that stays.
func HandBack(live *kube.Object, ownerOf func(fieldpath.Path) string) ([]metav1.ManagedFieldsEntry, error) {
	entries := live.GetManagedFields()
	from := slices.IndexFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == PatchFieldManager })
	if from < 0 {
		return nil, nil
	}
	sets := map[int]*fieldpath.Set{}
	fieldsOf(entries[from]).Iterate(func(path fieldpath.Path) {
		owner := ownerOf(path)
		to := slices.IndexFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == owner && entry.Subresource == "" })
		if to >= 0 && to != from {
			moved := fieldpath.NewSet(path.Copy())
			sets[from] = cmp.Or(sets[from], fieldsOf(entries[from])).Difference(moved)
			sets[to] = cmp.Or(sets[to], fieldsOf(entries[to])).Union(moved)
		}
	})
	if len(sets) == 0 {
		return nil, nil
	}
	for i, set := range sets {
		raw, err := set.ToJSON()
		if err != nil {
			return nil, err
		}
		entries[i].FieldsV1 = metav1.NewFieldsV1(string(raw))
	}
	return entries, nil
}

// earlierFieldManager has what this provider wrote to an object for a resource that has since given it up.
const earlierFieldManager = kube.FieldManager + "-before-adoption"

// WithEarlierFieldsKept returns live with the fields that a manager has applied under another manager. Server-side
// apply would otherwise remove all that an earlier resource has written and its adopter does not name.
func WithEarlierFieldsKept(live *kube.Object, manager string) *kube.Object {
	owners := FieldOwnersOf(live, manager)
	at := slices.IndexFunc(owners.entries, owners.isOurs)
	if at < 0 {
		return live
	}
	owners.entries[at].Manager = earlierFieldManager
	kept := live.DeepCopy()
	kept.SetManagedFields(owners.entries)
	return kept
}
