package ledger

import (
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// This file is the part of an object's owner, where that is a resource of ours.

// KeepPatched gives target the fields that patches have set in live, and their ledgers. What target no longer has, such
// as a container, goes with the patched fields in it.
func KeepPatched(target, live *kube.Object) {
	for id, one := range On(live) {
		kube.Annotate(target, map[string]string{ownership.LedgerPrefix + id: kube.Annotation(live, ownership.LedgerPrefix+id)})
		for _, e := range one.Entries {
			switch value := e.Path.ValueIn(live); {
			case e.Ensures, e.Path.ParentsIn(target) < e.Parents:
			case e.Path.Last().IsItem() && !e.IsIntact(live):
				// The patch will see to it.
			default:
				e.Path.SetIn(target, value)
			}
		}
	}
}

// Owner is what an object's owner writes.
type Owner struct {
	// Manager is its field manager.
	Manager string
	// Wants is its text. Earlier is that of its last write, or nil if that is not known.
	Wants, Earlier *kube.Object
}

// Tell puts the ledgers of live on target, with what the owner wants now in the place of what it wanted. Removing a
// patch then gives that.
func (o Owner) Tell(target, live *kube.Object) Withheld {
	withheld := Withheld{}
	for id, one := range On(live) {
		for i := range one.Entries {
			o.update(&one.Entries[i])
		}
		kube.Annotate(target, map[string]string{ownership.LedgerPrefix + id: one.Annotation(live, withheld)})
	}
	return withheld
}

func (o Owner) update(e *Entry) {
	// A ledger of format 1 names no owner.
	statedIt := e.Owner == o.Manager || o.Earlier != nil && e.Path.ValueIn(o.Earlier) != nil
	e.Parents = max(e.Parents, e.Path.ParentsIn(o.Wants))
	switch {
	case e.Path.ValueIn(o.Wants) != nil:
		e.Record(o.Wants)
		e.Owner = o.Manager
	case statedIt:
		e.Record(o.Wants)
		e.Owner = ""
	}
}
