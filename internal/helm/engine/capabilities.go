package engine

import (
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
)

// restGetter serves the `lookup` function of templates, and recreate_pods.
type restGetter struct{ config *rest.Config }

func (g restGetter) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(g.config), nil }

func (g restGetter) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	client, err := discovery.NewDiscoveryClientForConfig(g.config)
	return memory.NewMemCacheClient(client), err
}

func (g restGetter) ToRESTMapper() (meta.RESTMapper, error) {
	client, err := g.ToDiscoveryClient()
	return restmapper.NewDeferredDiscoveryRESTMapper(client), err
}

// capabilities is what templates see. For a chart that looks, it is no older than the operation, so it has the CRDs of
// releases before it.
func (s *Session) capabilities(loaded *chart.Chart) (*chartutil.Capabilities, error) {
	ctx := s.client.ctx
	cluster := s.client.cluster
	if cluster == nil {
		return chartutil.DefaultCapabilities, nil
	}
	var notBefore time.Time
	if loaded.MayReadCapabilities() {
		notBefore = s.started
	}
	version, err := cluster.Version(ctx)
	if err != nil {
		return nil, err
	}
	api, err := cluster.Discover(ctx, notBefore)
	if err != nil {
		return nil, err
	}
	var served []string
	for _, kind := range api.Kinds() {
		groupVersion := kind.GroupVersion().String()
		served = append(served, groupVersion, groupVersion+"/"+kind.Kind)
	}
	slices.Sort(served)
	return &chartutil.Capabilities{
		KubeVersion: chartutil.KubeVersion{Version: version.GitVersion, Major: version.Major, Minor: version.Minor},
		APIVersions: slices.Compact(served), HelmVersion: chartutil.DefaultCapabilities.HelmVersion,
	}, nil
}
