package ownership

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// WithoutSecretData returns a Secret without its data and the annotations that repeat it or have a digest of it, and
// any other object as it is.
func WithoutSecretData(object *kube.Object) *kube.Object {
	if !kube.IsSecret(object) {
		return object
	}
	object = object.DeepCopy()
	delete(object.Object, "data")
	delete(object.Object, "stringData")
	repeating := []string{corev1.LastAppliedConfigAnnotation, "kapp.k14s.io/original", "objectset.rio.cattle.io/applied", HoldKey}
	for key := range object.GetAnnotations() {
		if slices.Contains(repeating, key) || strings.HasPrefix(key, LedgerPrefix) {
			unstructured.RemoveNestedField(object.Object, "metadata", "annotations", key)
		}
	}
	return object
}
