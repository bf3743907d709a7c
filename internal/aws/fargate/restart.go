package fargate

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// versionKey is the annotation that the modules also give CoreDNS and Karpenter, which thus restart only once.
const versionKey = "kubernetes-version"

// manager is not that of releases and manifests, whose next write would take the annotation away and roll the pods again.
const manager = "capt-restart"

// Cluster is the requests that a restart makes.
type Cluster interface {
	List(ctx context.Context, kind kube.Ref, options metav1.ListOptions) ([]kube.Object, error)
	Patch(ctx context.Context, ref kube.Ref, patch kube.Fields, options kube.WriteOptions) (*kube.Object, error)
}

// Restart rolls the workloads that selectors take, since a pod on Fargate keeps its kubelet for life. Those that were
// rolled for this version are left alone, so it can be run again.
func Restart(ctx context.Context, cluster Cluster, selectors []Selector, version string) error {
	annotate := kube.Fields{"spec": kube.Fields{"template": kube.Fields{"metadata": kube.Fields{"annotations": kube.Fields{versionKey: version}}}}}
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		workloads, err := cluster.List(ctx, kube.Ref{APIVersion: "apps/v1", Kind: kind}, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, workload := range workloads {
			if !isDue(&workload, selectors, version) {
				continue
			}
			_, err := cluster.Patch(ctx, kube.RefOf(&workload), annotate, kube.WriteOptions{Manager: manager})
			if err != nil && !apierrors.IsNotFound(err) {
				return fmt.Errorf("restarting %s: %w", kube.RefOf(&workload), err)
			}
		}
	}
	return nil
}

func isDue(workload *kube.Object, selectors []Selector, version string) bool {
	labels, _, _ := unstructured.NestedStringMap(workload.Object, "spec", "template", "metadata", "labels")
	rolledFor, _, _ := unstructured.NestedString(workload.Object, "spec", "template", "metadata", "annotations", versionKey)
	takesIt := func(selector Selector) bool { return selector.Takes(workload.GetNamespace(), labels) }
	return rolledFor != version && slices.ContainsFunc(selectors, takesIt)
}
