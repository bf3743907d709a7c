package objects

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Cluster is the requests that this package makes. *kube.Cluster is one.
type Cluster interface {
	Get(ctx context.Context, ref kube.Ref) (*kube.Object, error)
	List(ctx context.Context, kind kube.Ref, options metav1.ListOptions) ([]kube.Object, error)
	Find(ctx context.Context, refs []kube.Ref, search kube.Search, afresh bool) map[kube.Ref][]*kube.Object
	Place(ctx context.Context, defaultNamespace string, objects ...*kube.Object) error
	Serves(ctx context.Context, ref kube.Ref) (bool, error)
	Write(ctx context.Context, object *kube.Object, options kube.WriteOptions) (*kube.Object, error)
	Insert(ctx context.Context, object *kube.Object, options kube.WriteOptions) (*kube.Object, error)
	Amend(ctx context.Context, live *kube.Object, patch kube.Fields) (*kube.Object, error)
	Delete(ctx context.Context, live *kube.Object, foreground bool) (gone bool, err error)
}

// Inventory is what state says that a resource has put in the cluster.
type Inventory struct {
	Refs []kube.Ref
	// UIDs tell an object that has lost our mark from somebody's namesake. Legacy state has none.
	UIDs []string
	// Imported means that the user has named the objects by an import or a move, and no apply has marked them yet.
	Imported bool
}

// Take says which objects of others a resource takes over.
type Take int

const (
	// TakeNothing refuses them all.
	TakeNothing Take = iota
	// TakeOnce takes those that the resource has not held before, so that two resources never fight.
	TakeOnce
	// TakeAll also takes back what was taken from it.
	TakeAll
)

// Policy is a `deletion_policy`. Its zero value deletes.
type Policy string

// The deletion policies.
const (
	PolicyDelete  Policy = "delete"
	PolicyAbandon Policy = "abandon"
	PolicyProtect Policy = "protect"
)

// Peers is what this run of Terraform knows of the other resources in the state.
type Peers interface {
	// IsApplying tells whether a holder has been applied in this run, or is being applied.
	IsApplying(id string) bool
	// Keeps tells whether such a holder wants the object.
	Keeps(id string, ref kube.Ref) bool
	// Offers tells whether a holder gives the object up, and the plan showed that another resource wants it.
	Offers(id string, ref kube.Ref) bool
}

type noPeers struct{}

func (noPeers) IsApplying(string) bool       { return false }
func (noPeers) Keeps(string, kube.Ref) bool  { return false }
func (noPeers) Offers(string, kube.Ref) bool { return false }

// Intent is what one resource wants. What it holds and no longer wants is to go.
type Intent struct {
	Holder    Holder
	Inventory Inventory
	Want      []*kube.Object
	// Stay names objects that are wanted too, and are not to be looked at.
	Stay []kube.Ref
	// Before is what the last successful apply wanted. Nil means the inventory, with texts that are not known.
	Before []*kube.Object
	// Digests stands in for Before where state has no text.
	Digests Digests

	Take   Take
	Policy Policy
	Drift  DriftPolicy
	// RecreateImmutable deletes and creates an object whose change the server refuses as immutable.
	RecreateImmutable bool
	// LeavesImports keeps an imported object that is not wanted, which is more likely a slip than a wish.
	LeavesImports bool
	// DeferUnserved leaves out objects of kinds or versions that the cluster does not serve yet.
	DeferUnserved bool
	Peers         Peers
	// Unplanned means that it is not known whether the plan moves a dropped object to another resource.
	Unplanned bool

	Timeout time.Duration
	Removal Removal
	// isRefresh lets lists serve that were made for other resources.
	isRefresh bool
}

// Removal says how objects are deleted.
type Removal struct {
	// Foreground also waits for the objects' dependents.
	Foreground bool
	// NoWait only asks for the deletion.
	NoWait bool
	// Stage orders the deletions: a stage starts when the lower ones are gone. Nil gives the usual order.
	Stage func(kube.Ref) int
	// Prepare runs before an object is deleted, and returns a merge patch that it needs first, or nil.
	Prepare func(ctx context.Context, live *kube.Object) (kube.Fields, error)
	// ForgetsTerminating makes an object that outlasts the timeout a warning.
	ForgetsTerminating bool
}

// defaultStaleAfter serves resources that have no timeout.
const defaultStaleAfter = 5 * time.Minute

// StaleAfter returns the age from which unfinished work counts as given up.
func StaleAfter(timeout time.Duration) time.Duration { return cmp.Or(timeout, defaultStaleAfter) }

// prepare returns the intent with placed copies of its objects, Namespaces and CRDs first.
func (in Intent) prepare(ctx context.Context, cluster Cluster) (_ Intent, err error) {
	namespace := cmp.Or(in.Holder.Release.Namespace, "default")
	if in.Want, err = place(ctx, cluster, namespace, in.Want); err != nil || in.Before == nil {
		return in, err
	}
	in.Before, err = place(ctx, cluster, namespace, in.Before)
	return in, err
}

func place(ctx context.Context, cluster Cluster, namespace string, objects []*kube.Object) ([]*kube.Object, error) {
	crds := crdsAmong(objects)
	foundations, rest := []*kube.Object{}, []*kube.Object{}
	for _, object := range objects {
		object = object.DeepCopy()
		if err := useServedVersion(ctx, cluster, object); err != nil {
			return nil, err
		}
		switch crd := crds[object.GroupVersionKind().GroupKind()]; {
		case crd == nil:
			if err := cluster.Place(ctx, namespace, object); err != nil {
				return nil, err
			}
		case kube.Text(crd, "spec", "scope") == "Cluster":
			object.SetNamespace("")
		default:
			object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
		}
		if isFoundation(kube.RefOf(object)) {
			foundations = append(foundations, object)
		} else {
			rest = append(rest, object)
		}
	}
	return append(foundations, rest...), nil
}

// isFoundation tells whether other objects need this one to exist, and go with it.
func isFoundation(ref kube.Ref) bool { return ref.IsCRD() || ref.IsNamespace() }

// isCustom tells whether an object's kind is one that Kubernetes does not bring.
func isCustom(ref kube.Ref) bool {
	group := ref.GroupVersionKind().Group
	return !scheme.Scheme.IsGroupRegistered(group) && group != "apiregistration.k8s.io" && !ref.IsCRD()
}

// digestOf covers an object's text. It is empty for a release, whose record has the text itself.
func (h Holder) digestOf(object *kube.Object) string {
	if h.isRelease() {
		return ""
	}
	return input.Digest(withUsualVersion(stated(object)).Object)[:idLength]
}

// Digests has the digest of each object that an apply wanted, by a digest of its identity. It is part of the state format.
type Digests map[string]string

func digestKey(ref kube.Ref) string { return input.Digest(ref.Identity())[:idLength] }

func byIdentity(objects []*kube.Object) map[kube.Ref]*kube.Object {
	all := make(map[kube.Ref]*kube.Object, len(objects))
	for _, object := range objects {
		all[kube.RefOf(object).Identity()] = object
	}
	return all
}

// refSet holds objects whatever their API versions.
type refSet map[kube.Ref]bool

func setOf(refs []kube.Ref) refSet {
	set := make(refSet, len(refs))
	for _, ref := range refs {
		set[ref.Identity()] = true
	}
	return set
}

func (s refSet) has(ref kube.Ref) bool { return s[ref.Identity()] }

// Dropped returns the objects of an inventory that no document names. It needs no cluster.
func Dropped(inventory []kube.Ref, documents []*kube.Object) (dropped []kube.Ref) {
	named := refSet{}
	for _, ref := range kube.RefsOf(documents) {
		// Only the inventory knows whether the kind has namespaces.
		for _, namespace := range []string{"", cmp.Or(ref.Namespace, "default")} {
			ref.Namespace = namespace
			named[ref.Identity()] = true
		}
	}
	for _, ref := range inventory {
		if !named.has(ref) {
			dropped = append(dropped, ref)
		}
	}
	return dropped
}

// Expect returns the inventory that applying documents should give. It needs no cluster, and so cannot tell the
// namespace of an object whose kind the inventory lacks: those are unplaced.
func Expect(inventory []kube.Ref, documents []*kube.Object) (refs []kube.Ref, unplaced map[kube.Ref]bool) {
	namespaced := map[schema.GroupKind]bool{}
	for _, ref := range inventory {
		namespaced[ref.GroupVersionKind().GroupKind()] = ref.Namespace != ""
	}
	var rest []kube.Ref
	unplaced = map[kube.Ref]bool{}
	for _, ref := range kube.RefsOf(documents) {
		switch hasNamespaces, known := namespaced[ref.GroupVersionKind().GroupKind()]; {
		case hasNamespaces:
			ref.Namespace = cmp.Or(ref.Namespace, "default")
		case known:
			ref.Namespace = ""
		default:
			unplaced[ref] = true
		}
		if isFoundation(ref) {
			refs = append(refs, ref)
		} else {
			rest = append(rest, ref)
		}
	}
	return append(refs, rest...), unplaced
}
