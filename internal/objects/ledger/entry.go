package ledger

import (
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// Entry is one field or item of a Ledger.
type Entry struct {
	Path Path `json:"path"`
	// Before is what the object's owner wants there, as JSON: for an item, a list of those that have its keys. It is
	// empty where the annotation must not or cannot have it.
	Before string `json:"before,omitempty"`
	// Indexes are the places of those items in their list.
	Indexes []int `json:"at,omitempty"`
	// Parents counts the maps and items above the field that the owner has. The patch has made the rest.
	Parents int `json:"parents"`
	// HadList means that the first item that the patch made went into an empty list.
	HadList bool `json:"list,omitempty"`
	// Owner is the field manager that had the field, if any.
	Owner string `json:"owner,omitempty"`
	// Ensures means that the patch has made an empty map or list, whose content is not its own.
	Ensures bool `json:"ensures,omitempty"`
	// Wanted is a digest of the value that was sent, and Stored of what the server made of it.
	Wanted string `json:"wanted"`
	Stored string `json:"stored"`
}

// DigestOf returns a digest of a value in an object. It is salted with the object's UID, since anybody who reads
// annotations sees it.
func DigestOf(value any, live *kube.Object) string { return ownership.Digest(live.GetUID(), value) }

// Covers tells whether a digest is that of a value. Ledgers of format 1 have no salt.
func Covers(digest string, value any, live *kube.Object) bool {
	return digest == DigestOf(value, live) || digest == ownership.Digest(value)
}

// IsIntact tells whether the field is as the patch left it.
func (e Entry) IsIntact(live *kube.Object) bool { return Covers(e.Stored, e.Path.ValueIn(live), live) }

// IsRestored tells whether the field is known to be as its owner wants it.
func (e Entry) IsRestored(live *kube.Object) bool {
	now := e
	now.Record(live)
	return e.Before != "" && encode(decode(e.Before)) == now.Before
}

// HadValue tells whether the owner is known to want anything there.
func (e Entry) HadValue() bool { return decode(e.Before) != nil }

// Record notes an object's value at the entry's path as the one that its owner wants.
func (e *Entry) Record(owners *kube.Object) {
	last := e.Path.Last()
	e.Before = encode(e.Path.ValueIn(owners))
	e.Indexes = nil
	if !last.IsItem() {
		return
	}
	var found []any
	items := e.Path.ListIn(owners)
	for _, i := range last.indexesIn(items) {
		// An item that has more than a whole one is another.
		if last.Whole == "" || last.Whole == encode(items[i]) {
			found = append(found, items[i])
			e.Indexes = append(e.Indexes, i)
		}
	}
	e.Before = encode(found)
}

// RestoreIn gives an object what its owner wants at the path.
func (e Entry) RestoreIn(object *kube.Object) {
	if !e.Path.Last().IsItem() {
		e.Path.SetIn(object, decode(e.Before))
		return
	}
	e.Path.SetIn(object, nil)
	items, _ := decode(e.Before).([]any)
	for i, item := range items[:min(len(items), len(e.Indexes))] {
		e.Path.insert(object, e.Indexes[i], item)
	}
}

// LostItem returns the path of an item above the field that the owner had and has removed, or nil.
func (e Entry) LostItem(live *kube.Object) Path {
	for depth := e.Path.ParentsIn(live) + 1; depth <= min(e.Parents, len(e.Path)-1); depth++ {
		if e.Path[depth-1].IsItem() {
			return e.Path[:depth]
		}
	}
	return nil
}

// FirstMade returns the path of the topmost thing that the patch has made for the field, or else the field's own.
func (e Entry) FirstMade() Path { return e.Path[:min(e.Parents+1, len(e.Path))] }
