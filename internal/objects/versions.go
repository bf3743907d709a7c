package objects

import (
	"context"
	"fmt"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// A ClusterResourceSet has the same fields in both versions, and no version is served by every Cluster API.
const (
	olderResourceSets = "addons.cluster.x-k8s.io/v1beta1"
	newerResourceSets = "addons.cluster.x-k8s.io/v1beta2"
)

func isResourceSet(ref kube.Ref) bool {
	return ref.Kind == "ClusterResourceSet" && (ref.APIVersion == olderResourceSets || ref.APIVersion == newerResourceSets)
}

// withUsualVersion gives equivalent objects one version, so that a digest does not depend on what the cluster serves.
func withUsualVersion(object *kube.Object) *kube.Object {
	if isResourceSet(kube.RefOf(object)) {
		object.SetAPIVersion(newerResourceSets)
	}
	return object
}

// useServedVersion gives an object whose version the cluster does not serve an equivalent one, if there is any.
func useServedVersion(ctx context.Context, cluster Cluster, object *kube.Object) error {
	ref := kube.RefOf(object)
	if !isResourceSet(ref) {
		return nil
	}
	for _, version := range []string{ref.APIVersion, newerResourceSets, olderResourceSets} {
		ref.APIVersion = version
		served, err := cluster.Serves(ctx, ref)
		if served || err != nil {
			object.SetAPIVersion(ref.APIVersion)
			return err
		}
	}
	return nil
}

// OnlyRaisesVersion tells whether two texts of yamlencode differ only in the version of a ClusterResourceSet.
func OnlyRaisesVersion(before, after string) bool {
	const declaration = "\n\"apiVersion\": \"%s\"\n\"kind\": \"ClusterResourceSet\"\n"
	return before != after && strings.Replace(before, fmt.Sprintf(declaration, olderResourceSets), fmt.Sprintf(declaration, newerResourceSets), 1) == after
}
