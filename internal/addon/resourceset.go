package addon

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

const (
	resourceSetGroup = "addons.cluster.x-k8s.io"
	resourceSetKind  = "ClusterResourceSet"
	maxSecretBytes   = 1 << 20
)

// ErrNoResourceSets means that Cluster API is not installed.
var ErrNoResourceSets = input.Invalid("resource_set", "the cluster serves no ClusterResourceSets; point `cluster` at the Cluster API management cluster")

// wrap packs objects into a Secret and a ClusterResourceSet, in the newest API version that the cluster serves.
func (s Spec) wrap(ctx context.Context, cluster *kube.Cluster, objects []*kube.Object) ([]*kube.Object, error) {
	mapping, err := cluster.Mapping(ctx, schema.GroupVersionKind{Group: resourceSetGroup, Kind: resourceSetKind})
	if kube.IsUnserved(err) {
		return nil, ErrNoResourceSets
	} else if err != nil {
		return nil, err
	}
	if s.needsTargetNamespace() {
		objects = append([]*kube.Object{kube.NewObject(kube.NamespaceRef(s.TargetNamespace), nil)}, objects...)
	}
	payload, err := kube.Encode(objects)
	if err != nil {
		return nil, err
	}
	if len(payload) > maxSecretBytes {
		return nil, input.Invalid("values", "the objects have %d bytes and a Secret holds %d; shorten the values", len(payload), maxSecretBytes)
	}
	payloadRef, set := s.resourceSetRefs()
	set.APIVersion = mapping.GroupVersionKind.GroupVersion().String()
	secret := kube.NewSecret(payloadRef, "addons.cluster.x-k8s.io/resource-set", map[string]string{"objects.yaml": payload})
	selector := kube.Fields{}
	for label, value := range s.ResourceSet.ClusterSelector {
		selector[label] = value
	}
	return []*kube.Object{secret, kube.NewObject(set, kube.Fields{"spec": kube.Fields{
		"clusterSelector": kube.Fields{"matchLabels": selector},
		"strategy":        cmp.Or(s.ResourceSet.Strategy, "Reconcile"),
		"resources":       []any{kube.Fields{"kind": "Secret", "name": secret.GetName()}},
	}})}, nil
}

func (s Spec) resourceSetRefs() (payload, set kube.Ref) {
	namespace := cmp.Or(s.ResourceSet.Namespace, "default")
	return kube.SecretRef(namespace, s.Name+"-flux-addon"), kube.Ref{APIVersion: resourceSetGroup + "/v1beta2", Kind: resourceSetKind, Namespace: namespace, Name: s.Name}
}

// needsTargetNamespace is true for a Kustomization, which unlike a HelmRelease cannot create its namespace.
func (s Spec) needsTargetNamespace() bool { return s.Kustomization != nil && s.TargetNamespace != "" }
