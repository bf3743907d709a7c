package diff

import (
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// rank orders a change set by what a reviewer fears.
type rank int

const (
	// loss is a deletion or a recreation. Neither it nor an image is ever cut.
	loss rank = iota
	image
	// feared are replicas, rights, webhooks and what a CRD loses.
	feared
	ordinary
)

// grantsOrIntercepts tells whether an object gives rights or sees other objects' writes.
func grantsOrIntercepts(ref kube.Ref) bool {
	return strings.HasPrefix(ref.APIVersion, "rbac.authorization.k8s.io/") || strings.HasPrefix(ref.APIVersion, "admissionregistration.k8s.io/")
}

var fearedFields = []string{"replicas", "minReplicas", "maxReplicas", "serviceAccountName", "securityContext", "hostNetwork", "hostPID", "hostPath"}

func rankOf(ref kube.Ref, at place) rank {
	switch {
	case len(at.keys) == 0, at.keys[0] == "metadata":
		return ordinary
	case at.keys[0] != "spec" && !grantsOrIntercepts(ref):
		return ordinary
	case at.field == "image":
		return image
	case grantsOrIntercepts(ref), slices.ContainsFunc(at.keys, func(key string) bool { return slices.Contains(fearedFields, key) }):
		return feared
	}
	return ordinary
}
