package objects

import (
	"encoding/base64"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// WriteOnly is the part of a Secret's data that no state knows. The wanted Secret has its keys with empty values, so
// no digest covers them. They are filled in only for a comparison or a write.
type WriteOnly struct {
	// Values are the current ones. A refresh has only their keys.
	Values map[string]string
	// Renew writes them over those that the cluster has.
	Renew bool
}

// FilledIn returns want with the cluster's values, or with the current ones for keys that live lacks.
func (w WriteOnly) FilledIn(want, live *kube.Object) *kube.Object {
	if len(w.Values) == 0 {
		return want
	}
	want = want.DeepCopy()
	for key, current := range w.Values {
		if kube.Text(want, "data", key) != "" {
			continue
		}
		value := base64.StdEncoding.EncodeToString([]byte(current))
		if kept, has := dataOf(live, key); has && !w.Renew {
			value = kept
		}
		_ = unstructured.SetNestedField(want.Object, value, "data", key) // The key is there.
	}
	return want
}

func dataOf(secret *kube.Object, key string) (encoded string, has bool) {
	if secret != nil {
		encoded, has, _ = unstructured.NestedString(secret.Object, "data", key)
	}
	return encoded, has
}
