package objects

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// Inventory is what state says that a resource has put in the cluster.
type Inventory struct {
	Refs []kube.Ref
	// UIDs tell an object that has lost our mark from somebody's namesake. Legacy state has none.
	UIDs []string
	// Imported means that the user has named the objects by an import or a move, and no apply has marked them yet.
	Imported bool
}

func (i Inventory) hasUID(live *kube.Object) bool {
	return slices.Contains(i.UIDs, string(live.GetUID()))
}

// Digests has the digest of each object that an apply wanted, by a digest of its identity. It is part of the state format.
type Digests map[string]string

// Baselines has the baseline of each object that has ignored fields, by the keys of Digests. It is part of the state
// format.
type Baselines map[string]drift.Baseline

// Baselines returns the baseline of each wanted object.
func (s ChangeSet) Baselines(policy drift.Policy) Baselines {
	baselines := Baselines{}
	for _, change := range s {
		if !change.IsWanted() {
			continue
		}
		if baseline := policy.Baseline(change.want); len(baseline) > 0 {
			baselines[digestKey(change.Ref)] = baseline
		}
	}
	return baselines
}

func digestKey(ref kube.Ref) string { return ownership.Digest(ref.Identity()) }

// Dropped returns the objects of an inventory that no document names. It needs no cluster.
func Dropped(inventory []kube.Ref, documents []*kube.Object) (dropped []kube.Ref) {
	named := kube.RefSet{}
	for _, ref := range kube.RefsOf(documents) {
		// Only the inventory knows whether the kind has namespaces.
		for _, namespace := range []string{"", cmp.Or(ref.Namespace, "default")} {
			ref.Namespace = namespace
			named[ref.Identity()] = true
		}
	}
	for _, ref := range inventory {
		if !named.Has(ref) {
			dropped = append(dropped, ref)
		}
	}
	return dropped
}

// Expect returns the inventory that applying documents should give. It needs no cluster, and so cannot tell the
// namespace of a custom object whose kind neither the inventory nor a CRD among the documents has: those are unplaced.
func Expect(inventory []kube.Ref, documents []*kube.Object) (refs []kube.Ref, unplaced map[kube.Ref]bool) {
	namespaced := map[schema.GroupKind]bool{}
	for kind, crd := range crdsAmong(documents) {
		namespaced[kind] = kube.Text(crd, "spec", "scope") != "Cluster"
	}
	for _, ref := range inventory {
		namespaced[ref.GroupVersionKind().GroupKind()] = ref.Namespace != ""
	}
	var rest []kube.Ref
	unplaced = map[kube.Ref]bool{}
	for _, ref := range kube.RefsOf(documents) {
		hasNamespaces, isKnown := namespaced[ref.GroupVersionKind().GroupKind()]
		if !isKnown {
			hasNamespaces, isKnown = ref.HasNamespaces()
		}
		switch {
		case !isKnown:
			unplaced[ref] = true
		case hasNamespaces:
			ref.Namespace = cmp.Or(ref.Namespace, "default")
		default:
			ref.Namespace = ""
		}
		if ref.IsNamespaceOrCRD() {
			refs = append(refs, ref)
		} else {
			rest = append(rest, ref)
		}
	}
	return append(refs, rest...), unplaced
}

func byIdentity(objects []*kube.Object) map[kube.Ref]*kube.Object {
	all := make(map[kube.Ref]*kube.Object, len(objects))
	for _, object := range objects {
		all[kube.RefOf(object).Identity()] = object
	}
	return all
}
