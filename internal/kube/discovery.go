package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"

	"github.com/capt-project/terraform-provider-capt/internal/memo"
)

// API is what a cluster served at one moment.
type API struct {
	fetchedAt time.Time
	// kinds holds each kind's versions, the preferred one first.
	kinds map[schema.GroupKind][]*meta.RESTMapping
	// broken holds groups that did not answer, whose kinds may well exist.
	broken map[string]error
	// contents holds the kinds whose objects go with their Namespace.
	contents map[schema.GroupKind]bool
}

type discoveryCache struct {
	locks   memo.Locks[struct{}]
	latest  atomic.Pointer[API]
	version memo.Map[struct{}, *version.Info]
}

// Discover returns what the cluster serves, from a request made no earlier than notBefore.
func (c *Cluster) Discover(ctx context.Context, notBefore time.Time) (*API, error) {
	fresh := func(api *API) bool { return api != nil && !api.fetchedAt.Before(notBefore) }
	if api := c.discovery.latest.Load(); fresh(api) {
		return api, nil
	}
	unlock, err := c.discovery.locks.Lock(ctx, struct{}{})
	if err != nil {
		return nil, markNoAnswer(err)
	}
	defer unlock()
	if api := c.discovery.latest.Load(); fresh(api) {
		return api, nil
	}
	api, err := c.fetchAPI(ctx)
	if err != nil {
		return nil, fmt.Errorf("asking %s what it serves: %w", c.endpoint.Host, err)
	}
	c.discovery.latest.Store(api)
	return api, nil
}

func (c *Cluster) fetchAPI(ctx context.Context) (*API, error) {
	api := &API{fetchedAt: time.Now(), kinds: map[schema.GroupKind][]*meta.RESTMapping{}, broken: map[string]error{}, contents: map[schema.GroupKind]bool{}}
	_, lists, err := discovery.NewDiscoveryClient(c.client).ServerGroupsAndResourcesWithContext(ctx)
	if partial := new(discovery.ErrGroupDiscoveryFailed); errors.As(err, &partial) {
		for groupVersion, cause := range partial.Groups {
			api.broken[groupVersion.Group] = cause
		}
	} else if err != nil {
		return nil, err
	}
	for _, list := range lists {
		groupVersion, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return nil, err
		}
		for _, resource := range list.APIResources {
			api.add(groupVersion, resource)
		}
	}
	// Without this, any web server that answers 404 would say that everything is gone.
	if len(api.kinds[schema.GroupKind{Kind: "Namespace"}]) == 0 {
		return nil, errors.Join(errors.New("it does not serve the Kubernetes API"), api.broken[""])
	}
	return api, nil
}

func (a *API) add(groupVersion schema.GroupVersion, resource metav1.APIResource) {
	if strings.Contains(resource.Name, "/") {
		return
	}
	mapping := &meta.RESTMapping{
		Resource: groupVersion.WithResource(resource.Name), GroupVersionKind: groupVersion.WithKind(resource.Kind), Scope: meta.RESTScopeRoot,
	}
	if resource.Namespaced {
		mapping.Scope = meta.RESTScopeNamespace
	}
	kind := mapping.GroupVersionKind.GroupKind()
	if resource.Namespaced && slices.Contains(resource.Verbs, "list") && slices.Contains(resource.Verbs, "delete") {
		a.contents[kind] = true
	}
	a.kinds[kind] = append(a.kinds[kind], mapping)
	slices.SortFunc(a.kinds[kind], func(x, y *meta.RESTMapping) int {
		return version.CompareKubeAwareVersionStrings(y.Resource.Version, x.Resource.Version)
	})
}

// Kinds lists every served kind in every version.
func (a *API) Kinds() []schema.GroupVersionKind {
	var kinds []schema.GroupVersionKind
	for _, mappings := range a.kinds {
		for _, mapping := range mappings {
			kinds = append(kinds, mapping.GroupVersionKind)
		}
	}
	return kinds
}

func (a *API) find(kind schema.GroupVersionKind) (*meta.RESTMapping, error) {
	for _, mapping := range a.kinds[kind.GroupKind()] {
		if kind.Version == "" || kind.Version == mapping.Resource.Version {
			return mapping, nil
		}
	}
	if cause := a.broken[kind.Group]; cause != nil {
		return nil, fmt.Errorf("API group %q does not answer: %w", kind.Group, cause)
	}
	return nil, &meta.NoKindMatchError{GroupKind: kind.GroupKind(), SearchedVersions: []string{kind.Version}}
}

// Mapping finds a kind, in its newest version if none is given. It asks the cluster again before it says that
// there is none, since a CRD may have been installed a moment ago.
func (c *Cluster) Mapping(ctx context.Context, kind schema.GroupVersionKind) (*meta.RESTMapping, error) {
	started := time.Now()
	api, err := c.Discover(ctx, time.Time{})
	if err != nil {
		return nil, err
	}
	if mapping, err := api.find(kind); err == nil {
		return mapping, nil
	}
	api, err = c.Discover(ctx, started)
	if err != nil {
		return nil, err
	}
	return api.find(kind)
}

// anyMapping returns the REST mapping of a kind, in another version if need be, since an object outlives the version
// that it was written in.
func (c *Cluster) anyMapping(ctx context.Context, kind schema.GroupVersionKind) (*meta.RESTMapping, error) {
	mapping, err := c.Mapping(ctx, kind)
	if meta.IsNoMatchError(err) {
		return c.discovery.latest.Load().find(kind.GroupKind().WithVersion(""))
	}
	return mapping, err
}

// IsUnserved tells whether err says that the cluster has no such kind.
func IsUnserved(err error) bool { return meta.IsNoMatchError(err) }

// Serves tells whether the cluster serves the object's kind in its very version.
func (c *Cluster) Serves(ctx context.Context, ref Ref) (bool, error) {
	_, err := c.Mapping(ctx, ref.GroupVersionKind())
	if IsUnserved(err) {
		return false, nil
	}
	return err == nil, err
}

// Version returns the server's version.
func (c *Cluster) Version(ctx context.Context) (*version.Info, error) {
	return c.discovery.version.Get(ctx, struct{}{}, func() (*version.Info, error) {
		return discovery.NewDiscoveryClient(c.client).ServerVersionWithContext(ctx)
	})
}

// NamespacedKinds returns the kinds, as they are served now, whose objects go with their Namespace. An API group
// that is down has none.
func (c *Cluster) NamespacedKinds(ctx context.Context) (kinds []Ref, err error) {
	api, err := c.Discover(ctx, time.Now())
	if err != nil {
		return nil, err
	}
	for kind := range api.contents {
		newest := api.kinds[kind][0].GroupVersionKind
		kinds = append(kinds, Ref{APIVersion: newest.GroupVersion().String(), Kind: newest.Kind})
	}
	slices.SortFunc(kinds, func(a, b Ref) int { return strings.Compare(a.Kind+a.APIVersion, b.Kind+b.APIVersion) })
	return kinds, nil
}
