// Package dependents looks for wanted objects that would go along with a Namespace or a CRD.
package dependents

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// Cluster is the requests that a search makes.
type Cluster interface {
	Get(ctx context.Context, ref kube.Ref) (*kube.Object, error)
	NamespacedKinds(ctx context.Context) ([]kube.Ref, error)
	ListMetadata(ctx context.Context, kind kube.Ref, options metav1.ListOptions) ([]kube.Object, error)
}

// Dependent is a wanted object that the deletion of a Namespace or CRD would take along.
type Dependent struct {
	Ref kube.Ref
	// Holder names who wants it. It is "" for an object that has no mark.
	Holder string
	// Origin names the holder's state, or is "" if the object does not tell.
	Origin string
	// GoesWith is a held owner or Namespace of an object that has no holder itself. It may be nil.
	GoesWith *Dependent
}

// Keeper returns the object that has to go before the Namespace or CRD may: the dependent itself, or the parent that it
// goes with.
func (t Dependent) Keeper() Dependent { return *cmp.Or(t.GoesWith, &t) }

func (t Dependent) String() string {
	if t.Holder == "" {
		return t.Ref.String()
	}
	return fmt.Sprintf("%s (%s)", t.Ref, t.Holder)
}

// Search looks for dependents on behalf of one holder.
type Search struct {
	Holder ownership.Holder
	// Inherited are the ids of other holders whose objects are this one's too.
	Inherited []string
	// Leaving names the objects that will be deleted first. Only a plan needs it: an apply finds them gone.
	Leaving []kube.Ref
}

// finder is one search, with what it has read.
type finder struct {
	Search
	cluster       Cluster
	leaving       map[kube.Ref]bool
	parents       map[parent]fate
	installations map[installers.Installation]heldInstallation
}

// Find returns a dependent of a Namespace or CRD, or nil.
func (s Search) Find(ctx context.Context, cluster Cluster, container *kube.Object) (*Dependent, error) {
	f := &finder{Search: s, cluster: cluster, leaving: map[kube.Ref]bool{}, parents: map[parent]fate{}, installations: map[installers.Installation]heldInstallation{}}
	for _, ref := range s.Leaving {
		f.leaving[ref.Identity()] = true
	}
	if kube.RefOf(container).IsCRD() {
		return f.ofCRD(ctx, container)
	}
	return f.ofNamespace(ctx, container.GetName())
}

// ofCRD returns any object of the CRD that is not on its way out, whoever has made it.
func (f *finder) ofCRD(ctx context.Context, crd *kube.Object) (*Dependent, error) {
	defined := kube.KindDefinedBy(crd)
	// Without a version, the newest that is served is used.
	contents, err := f.cluster.ListMetadata(ctx, kube.Ref{APIVersion: defined.Group + "/", Kind: defined.Kind}, metav1.ListOptions{})
	if err != nil && !apierrors.IsNotFound(err) && !kube.IsUnserved(err) {
		return nil, err
	}
	for _, object := range contents {
		expected, err := f.fateOf(ctx, &object)
		if err != nil {
			return nil, err
		}
		if expected.goes {
			continue
		}
		found, err := f.identify(ctx, &object)
		if found.Holder == "" {
			found.GoesWith = expected.keeper
		}
		return &found, err
	}
	return nil, nil
}

// ofNamespace returns an object that another resource of ours holds. It skips the kinds that cannot be listed.
func (f *finder) ofNamespace(ctx context.Context, namespace string) (*Dependent, error) {
	kinds, err := f.cluster.NamespacedKinds(ctx)
	if err != nil {
		return nil, err
	}
	// Events are many, and nobody holds one.
	kinds = slices.DeleteFunc(kinds, func(kind kube.Ref) bool { return kind.Kind == "Event" && !kind.IsCustom() })
	lists, err := kube.Each(ctx, kinds, func(ctx context.Context, kind kube.Ref) ([]kube.Object, error) {
		kind.Namespace = namespace
		return list(ctx, f.cluster, kind, "")
	})
	if err != nil {
		return nil, err
	}
	for _, object := range slices.Concat(lists...) {
		if object.GetDeletionTimestamp() != nil {
			continue
		}
		found, err := f.identify(ctx, &object)
		if err != nil || found.Holder != "" {
			return &found, err
		}
	}
	return nil, nil
}

// identify gives an object a Holder if that is a resource of ours other than the searching one.
func (f *finder) identify(ctx context.Context, object *kube.Object) (found Dependent, err error) {
	found.Ref = kube.RefOf(object)
	switch holderInfo := f.holderInfoOf(object); {
	case holderInfo.isOwn:
	case holderInfo.holder != "":
		found.Holder = holderInfo.holder
		found.Origin = holderInfo.origin
	case !holderInfo.installation.IsZero():
		found.Holder, err = f.holderOfInstalled(ctx, holderInfo.installation, object)
	}
	return found, err
}

func list(ctx context.Context, cluster Cluster, kind kube.Ref, selector string) ([]kube.Object, error) {
	found, err := cluster.ListMetadata(ctx, kind, metav1.ListOptions{LabelSelector: selector})
	isNoListableKind := apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) || kube.IsUnserved(err)
	if isNoListableKind || apierrors.IsForbidden(err) {
		return nil, nil
	}
	// Discovery can take a minute to notice that an aggregated API is down.
	if apierrors.IsServiceUnavailable(err) && isAggregated(ctx, cluster, kind) {
		return nil, nil
	}
	return found, err
}

func isAggregated(ctx context.Context, cluster Cluster, kind kube.Ref) bool {
	api := kind.GroupVersionKind()
	service, _ := cluster.Get(ctx, kube.Ref{APIVersion: "apiregistration.k8s.io/v1", Kind: "APIService", Name: api.Version + "." + api.Group})
	return service != nil && kube.Text(service, "spec", "service", "name") != ""
}
