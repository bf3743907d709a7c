package objects

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

func replicasOf(object *kube.Object) (replicas int64, stated bool) {
	replicas, stated, _ = unstructured.NestedInt64(object.Object, "spec", "replicas")
	return replicas, stated
}

// keepAutoscaled gives target the replicas of live, if they differ and an autoscaler that is to stay manages them.
func (in Intent) keepAutoscaled(ctx context.Context, cluster Cluster, target, live *kube.Object) error {
	running, scalable := replicasOf(live)
	if wanted, stated := replicasOf(target); !scalable || stated && wanted == running {
		return nil
	}
	scalers, err := cluster.List(ctx, kube.Ref{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler", Namespace: live.GetNamespace()}, metav1.ListOptions{})
	if err != nil && !apierrors.IsForbidden(err) && !kube.IsUnserved(err) {
		return err
	}
	leaving := kube.SetOf(kube.Without(in.Inventory.Refs, kube.RefsOf(in.Want)))
	autoscaled := slices.ContainsFunc(scalers, func(scaler kube.Object) bool { return scales(&scaler, live) && !leaving.Has(kube.RefOf(&scaler)) })
	if err != nil {
		// Without the right to list them, the resource's own still count, and so does the controller's last write.
		autoscaled = wasAutoscaled(live) || slices.ContainsFunc(in.Want, func(scaler *kube.Object) bool { return scales(scaler, live) })
	}
	if autoscaled {
		return unstructured.SetNestedField(target.Object, running, "spec", "replicas")
	}
	return nil
}

func scales(scaler, workload *kube.Object) bool {
	target := func(field string) string { return kube.Text(scaler, "spec", "scaleTargetRef", field) }
	namesWorkload := target("kind") == workload.GetKind() && target("name") == workload.GetName()
	return scaler.GetKind() == "HorizontalPodAutoscaler" && scaler.GetNamespace() == workload.GetNamespace() && namesWorkload
}

func wasAutoscaled(live *kube.Object) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == "scale" && entry.Manager == "kube-controller-manager"
	})
}
