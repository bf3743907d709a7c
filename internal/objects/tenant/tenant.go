// Package tenant looks for wanted objects that would go along with a Namespace or a CRD. It reads only metadata.
package tenant

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/hold"
)

// Cluster is the requests that a search makes.
type Cluster interface {
	Get(ctx context.Context, ref kube.Ref) (*kube.Object, error)
	NamespacedKinds(ctx context.Context) ([]kube.Ref, error)
	ListMetadata(ctx context.Context, kind kube.Ref, options metav1.ListOptions) ([]kube.Object, error)
}

// Tenant is an object that must not be deleted by the way.
type Tenant struct {
	Ref kube.Ref
	// Holder names who wants it. It is "" for an object that has no mark.
	Holder string
	// Origin names the holder's state, or is "" if the object does not tell.
	Origin string
}

func (t Tenant) String() string {
	if t.Holder == "" {
		return t.Ref.String()
	}
	return fmt.Sprintf("%s (%s)", t.Ref, t.Holder)
}

// Search looks on behalf of one holder, whose own objects are no tenants.
type Search struct {
	Holder hold.Holder
	// Inherited are the ids of other holders whose objects are this one's too.
	Inherited []string
	// AnyCustomObject makes a tenant of every object of a CRD, whoever made it.
	AnyCustomObject bool
}

// Find returns a tenant of a Namespace or CRD, or nil. It skips the kinds that may not be listed.
func (s Search) Find(ctx context.Context, cluster Cluster, foundation *kube.Object) (*Tenant, error) {
	contents, err := contentsOf(ctx, cluster, foundation)
	if err != nil {
		return nil, err
	}
	anyCounts := s.AnyCustomObject && kube.RefOf(foundation).IsCRD()
	// asked has the releases that have turned out not to be ours.
	asked := map[hold.ReleaseName]bool{}
	for _, object := range contents {
		found := &Tenant{Ref: kube.RefOf(object)}
		standing := s.standingOf(object)
		switch {
		case standing.isOwn, object.GetDeletionTimestamp() != nil:
		case standing.holder != "", anyCounts:
			found.Holder = standing.holder
			found.Origin = standing.origin
			return found, nil
		case standing.release != hold.ReleaseName{} && !asked[standing.release]:
			asked[standing.release] = true
			found.Holder, err = holderOfRelease(ctx, cluster, standing.release, object)
			if err != nil || found.Holder != "" {
				return found, err
			}
		}
	}
	return nil, nil
}

func contentsOf(ctx context.Context, cluster Cluster, foundation *kube.Object) (contents []*kube.Object, err error) {
	kinds, err := kindsIn(ctx, cluster, foundation)
	if err != nil {
		return nil, err
	}
	lists, err := kube.Each(ctx, kinds, func(ctx context.Context, kind kube.Ref) ([]kube.Object, error) {
		return list(ctx, cluster, kind, "")
	})
	for _, object := range slices.Concat(lists...) {
		contents = append(contents, &object)
	}
	return contents, err
}

func kindsIn(ctx context.Context, cluster Cluster, foundation *kube.Object) ([]kube.Ref, error) {
	if kube.RefOf(foundation).IsCRD() {
		defined := kube.KindDefinedBy(foundation)
		// Without a version, the newest that is served is used.
		return []kube.Ref{{APIVersion: defined.Group + "/", Kind: defined.Kind}}, nil
	}
	kinds, err := cluster.NamespacedKinds(ctx)
	// Events are many, and nobody holds one.
	kinds = slices.DeleteFunc(kinds, func(kind kube.Ref) bool { return kind.Kind == "Event" && !kind.IsCustom() })
	for i := range kinds {
		kinds[i].Namespace = foundation.GetName()
	}
	return kinds, err
}

func list(ctx context.Context, cluster Cluster, kind kube.Ref, selector string) ([]kube.Object, error) {
	found, err := cluster.ListMetadata(ctx, kind, metav1.ListOptions{LabelSelector: selector})
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || kube.IsUnserved(err) {
		return nil, nil
	}
	return found, err
}

// holderOfRelease names the release that has made an object if a resource of ours holds that release, or is "".
func holderOfRelease(ctx context.Context, cluster Cluster, release hold.ReleaseName, object *kube.Object) (string, error) {
	labels := object.GetLabels()
	if name := labels["helm.toolkit.fluxcd.io/name"]; name != "" {
		order := kube.Ref{APIVersion: "helm.toolkit.fluxcd.io/v2", Kind: "HelmRelease", Namespace: labels["helm.toolkit.fluxcd.io/namespace"], Name: name}
		return holderOfOrder(ctx, cluster, order)
	}
	records, err := list(ctx, cluster, kube.SecretRef(release.Namespace, ""), "owner=helm")
	for _, record := range records {
		if recordedIn(&record) == release {
			return "Helm release " + release.String(), nil
		}
	}
	return "", err
}

// holderOfOrder names an object that has Flux install something, if a resource of ours holds it.
func holderOfOrder(ctx context.Context, cluster Cluster, order kube.Ref) (string, error) {
	live, err := cluster.Get(ctx, order)
	switch {
	case apierrors.IsForbidden(err):
		return "", nil
	case live == nil || len(hold.MarksOn(live)) == 0:
		return "", err
	}
	return order.String(), nil
}
