package objects

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// Cluster is the requests that this package makes. *kube.Cluster implements it.
type Cluster interface {
	Get(ctx context.Context, ref kube.Ref) (*kube.Object, error)
	NamespacedKinds(ctx context.Context) ([]kube.Ref, error)
	ListMetadata(ctx context.Context, kind kube.Ref, options metav1.ListOptions) ([]kube.Object, error)
	List(ctx context.Context, kind kube.Ref, options metav1.ListOptions) ([]kube.Object, error)
	Find(ctx context.Context, refs []kube.Ref, search kube.Search, afresh bool) map[kube.Ref][]*kube.Object
	Place(ctx context.Context, defaultNamespace string, objects ...*kube.Object) error
	Serves(ctx context.Context, ref kube.Ref) (bool, error)
	AwaitKinds(ctx context.Context, refs []kube.Ref, timeout time.Duration) error
	ExplainUnserved(ctx context.Context, ref kube.Ref, cause error) error
	Write(ctx context.Context, object *kube.Object, options kube.WriteOptions) (*kube.Object, error)
	Insert(ctx context.Context, object *kube.Object, options kube.WriteOptions) (*kube.Object, error)
	PatchIfUnchanged(ctx context.Context, live *kube.Object, patch kube.Fields) (*kube.Object, error)
	Delete(ctx context.Context, live *kube.Object, dependents metav1.DeletionPropagation) (gone bool, err error)
	ConvertTypes(ctx context.Context, object *kube.Object, awaitsSchema bool) error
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
	// IsInState tells whether Terraform has shown the holder to this run, whatever name its marks give the state.
	IsInState(id string) bool
}

// NoPeers is a run that knows of no other resource.
var NoPeers Peers = noPeers{}

type noPeers struct{}

func (noPeers) IsApplying(string) bool      { return false }
func (noPeers) Keeps(string, kube.Ref) bool { return false }
func (noPeers) IsInState(string) bool       { return false }

// IsOfSameState tells whether a mark with this id and origin is that of a resource in the holder's own state.
func IsOfSameState(holder ownership.Holder, peers Peers, id, origin string) bool {
	return holder.SharesOrigin(origin) || peers.IsInState(id)
}

// Intent is what one resource wants in a cluster. Objects that it holds and no longer wants are deleted.
type Intent struct {
	Holder    ownership.Holder
	Inventory Inventory
	Want      []*kube.Object
	// Stay names objects that are wanted too, and are not to be looked at.
	Stay []kube.Ref
	// Before is what the last successful apply wanted. Nil means the inventory, with texts that are not known.
	Before []*kube.Object
	// Digests stands in for Before where state has no text.
	Digests Digests

	// Baselines does so for the fields that are exempt from drift.
	Baselines Baselines
	// ConvertsTypes gives each value the type that the cluster's schema asks for. HCL's maps have only one type.
	ConvertsTypes bool
	// WaitsForNothing means that Await returns at once.
	WaitsForNothing bool
	// WriteOnly is for an intent that wants one Secret.
	WriteOnly WriteOnly

	Take   Take
	Policy Policy
	Drift  drift.Policy
	// RecreateImmutable deletes and creates an object whose change the server refuses as immutable.
	RecreateImmutable bool
	// LeavesImports keeps an imported object that is not wanted, which is more likely a slip than a wish.
	LeavesImports bool
	// DeferUnserved leaves out objects of kinds or versions that the cluster does not serve yet.
	DeferUnserved bool
	// IsPlain is for the resources that have recreate_immutable, and that wait for a CRD which a controller may bring.
	IsPlain bool
	// Await, if it is set, waits for what was written. Dropped objects that pods may still use go only after it.
	Await func(context.Context, Result) error
	// Installer is nil unless another tool writes the objects.
	Installer Installer
	// Namespace is for the objects that name none. Default: "default".
	Namespace string
	Peers     Peers
	HandOver  HandOver
	// Refills creates what is missing whatever Drift says, and completed Jobs too, since the cluster is a new one.
	Refills bool
	// Destroys means that the resource itself goes, and not just some of its objects.
	Destroys bool
	// RerunsJobs tells whether a holder is a create that has just succeeded, and can run again the Jobs that it has taken
	// from this destroy. It may be nil.
	RerunsJobs func(successor string) bool
	// DeferredDeletions may be nil.
	DeferredDeletions *DeferredDeletions

	Timeout time.Duration
	Removal Removal
	// isRefresh lets lists serve that were made for other resources.
	isRefresh bool
	// expectsNothing lets the plans of several creates share lists too, if they may take nothing over.
	expectsNothing bool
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
	// Along names custom resources that somebody else deletes at the same time. They are waited for with the intent's own.
	Along []kube.Ref
	// ForgetsTerminating makes an object that outlasts the timeout a warning.
	ForgetsTerminating bool
}

// defaultStaleAfter serves resources that have no timeout.
const defaultStaleAfter = 5 * time.Minute

// StaleAfter returns the age from which unfinished work counts as given up.
func StaleAfter(timeout time.Duration) time.Duration { return cmp.Or(timeout, defaultStaleAfter) }

// digestOf returns a digest of an object's text. It is empty under an installer, whose records have the text itself.
func (in Intent) digestOf(object *kube.Object) string {
	if in.HasInstaller() {
		return ""
	}
	return ownership.Digest(withUsualVersion(drift.Stated(object)).Object)
}
