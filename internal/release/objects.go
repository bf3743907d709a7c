package release

import (
	"context"
	"fmt"
	"slices"
	"strings"

	helmkube "helm.sh/helm/v3/pkg/kube"
	helm "helm.sh/helm/v3/pkg/release"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Helm's ownership marks.
const (
	nameAnnotation      = "meta.helm.sh/release-name"
	namespaceAnnotation = "meta.helm.sh/release-namespace"
	managedByLabel      = "app.kubernetes.io/managed-by"
)

// fieldManager is the Helm CLI's, so that Helm 4, which applies server-side, meets no conflict in our objects.
const fieldManager = "helm"

func init() { helmkube.ManagedFieldsManager = fieldManager }

func ownerOf(live *kube.Object) ID {
	return ID{
		Namespace: kube.Text(live, "metadata", "annotations", namespaceAnnotation),
		Name:      kube.Text(live, "metadata", "annotations", nameAnnotation),
	}
}

func isKept(object *kube.Object) bool {
	return strings.EqualFold(strings.TrimSpace(kube.Text(object, "metadata", "annotations", helmkube.ResourcePolicyAnno)), helmkube.KeepPolicy)
}

// mayDelete tells whether a live object is still the release's and is not marked to be kept.
func (id ID) mayDelete(live *kube.Object) bool { return ownerOf(live) == id && !isKept(live) }

func (id ID) writer() kube.Writer {
	return kube.Writer{
		Managers: []string{fieldManager, "terraform-provider-helm"},
		Lenient:  true,
		Ceded:    func(live *kube.Object) bool { return ownerOf(live) != id && ownerOf(live) != ID{} },
	}
}

// objectsOf returns a revision's objects as Helm wrote them.
func objectsOf(ctx context.Context, cluster *kube.Cluster, record *helm.Release) ([]*kube.Object, error) {
	objects, err := kube.Decode(record.Manifest)
	if err != nil {
		return nil, fmt.Errorf("the manifest of revision %d: %w", record.Version, err)
	}
	objects = slices.DeleteFunc(objects, func(object *kube.Object) bool { return object.GetName() == "" })
	for _, object := range objects {
		kube.Label(object, map[string]string{managedByLabel: "Helm"})
		kube.Annotate(object, map[string]string{nameAnnotation: record.Name, namespaceAnnotation: record.Namespace})
	}
	return objects, cluster.Place(ctx, record.Namespace, objects...)
}

// footprint names every object that may exist because of the revisions since the last good one, that one included.
func footprint(ctx context.Context, cluster *kube.Cluster, history []*helm.Release) (refs []kube.Ref, err error) {
	var kept []kube.Ref
	for _, record := range slices.Backward(history) {
		objects, err := objectsOf(ctx, cluster, record)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if isKept(object) {
				kept = append(kept, kube.RefOf(object))
			}
		}
		if refs = kube.Union(refs, kube.RefsOf(objects)); record.Info.Status == helm.StatusDeployed {
			break
		}
	}
	return kube.Without(refs, kept), nil
}
