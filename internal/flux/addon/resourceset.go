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
	applyOnce        = "ApplyOnce"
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
	apiVersion := mapping.GroupVersionKind.GroupVersion().String()
	strategy := cmp.Or(s.ResourceSet.Strategy, "Reconcile")
	namespace := []*kube.Object{kube.NewObject(kube.NamespaceRef(s.TargetNamespace), nil)}
	var first []*kube.Object
	switch {
	case !s.needsTargetNamespace():
	case s.Form.OwnNamespaceSet && strategy != applyOnce:
		// Reconcile would patch a namespace that exists until it is as bare as ours.
		first, err = s.resourceSet(namespaceSet, apiVersion, applyOnce, namespace)
	default:
		objects = append(namespace, objects...)
	}
	rest, restErr := s.resourceSet(addonSet, apiVersion, strategy, objects)
	return append(first, rest...), cmp.Or(err, restErr)
}

// setNames are the suffixes in the names of a ClusterResourceSet and its Secret.
type setNames struct{ payload, set string }

var (
	addonSet     = setNames{payload: "-flux-addon"}
	namespaceSet = setNames{payload: "-flux-addon-namespace", set: "-flux-addon-namespace"}
)

func (s Spec) resourceSet(names setNames, apiVersion, strategy string, objects []*kube.Object) ([]*kube.Object, error) {
	payload, err := kube.Encode(objects)
	if err != nil {
		return nil, err
	}
	if len(payload) > maxSecretBytes {
		return nil, input.Invalid("values", "the objects have %d bytes and a Secret holds %d; shorten the values", len(payload), maxSecretBytes)
	}
	refs := s.resourceSetRefs(names)
	secret := kube.NewSecret(refs[0], "addons.cluster.x-k8s.io/resource-set", map[string]string{"objects.yaml": payload})
	set := refs[1]
	set.APIVersion = apiVersion
	selector := kube.Fields{}
	for label, value := range s.ResourceSet.ClusterSelector {
		selector[label] = value
	}
	return []*kube.Object{secret, kube.NewObject(set, kube.Fields{"spec": kube.Fields{
		"clusterSelector": kube.Fields{"matchLabels": selector},
		"strategy":        strategy,
		"resources":       []any{kube.Fields{"kind": "Secret", "name": secret.GetName()}},
	}})}, nil
}

// resourceSetRefs names the Secret and the set.
func (s Spec) resourceSetRefs(names setNames) []kube.Ref {
	namespace := cmp.Or(s.ResourceSet.Namespace, "default")
	return []kube.Ref{
		kube.SecretRef(namespace, s.Name+names.payload),
		{APIVersion: resourceSetGroup + "/v1beta2", Kind: resourceSetKind, Namespace: namespace, Name: s.Name + names.set},
	}
}

// needsTargetNamespace tells whether we must create the target namespace. A HelmRelease can do that itself, and a
// Kustomization cannot.
func (s Spec) needsTargetNamespace() bool { return s.Kustomization != nil && s.TargetNamespace != "" }
