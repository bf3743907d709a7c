package kube

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ExplainUnserved adds to the error of an object whose kind is not served what to do about it.
func (c *Cluster) ExplainUnserved(ctx context.Context, ref Ref, cause error) error {
	if ref.IsCustom() {
		return fmt.Errorf("%w; install its CRD first, or correct apiVersion and kind", cause)
	}
	api, err := c.Discover(ctx, time.Time{})
	if err != nil {
		return cause
	}
	if successor := api.successorOf(ref.GroupVersionKind()); successor != "" {
		return fmt.Errorf("%w; this cluster has %s only in another version: use %s", cause, ref.Kind, successor)
	}
	return fmt.Errorf("%w; Kubernetes has removed this kind with no successor, or it is misspelt: take the object out, or correct it", cause)
}

// successorOf returns the newest version of a kind of Kubernetes' own. Those of `extensions` went to other groups.
func (a *API) successorOf(removed schema.GroupVersionKind) string {
	for _, group := range []string{removed.Group, "apps", "networking.k8s.io"} {
		if versions := a.kinds[schema.GroupKind{Group: group, Kind: removed.Kind}]; len(versions) > 0 {
			return versions[0].GroupVersionKind.GroupVersion().String()
		}
	}
	return ""
}

// longestWaitForKinds bounds what a misspelt kind costs.
const longestWaitForKinds = 5 * time.Minute

// AwaitKinds waits until a controller has installed the CRDs of some objects. A timeout of zero is no limit of its own.
func (c *Cluster) AwaitKinds(ctx context.Context, refs []Ref, timeout time.Duration) error {
	if timeout == 0 || timeout > longestWaitForKinds {
		timeout = longestWaitForKinds
	}
	tflog.Info(ctx, fmt.Sprintf("waiting up to %s for the CRD of %s, which is not served yet", timeout, Names(refs)))
	return Poll(ctx, timeout, func(ctx context.Context) (string, error) {
		for _, ref := range refs {
			_, err := c.Mapping(ctx, ref.GroupVersionKind())
			if IsUnserved(err) {
				return fmt.Sprintf("%s: %v", ref, c.ExplainUnserved(ctx, ref, err)), nil
			}
			if err != nil {
				return "", err
			}
		}
		return "", nil
	})
}

// clusterWideKinds are those of Kubernetes' own that have no namespace.
var clusterWideKinds = []string{
	"APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding", "ClusterTrustBundle", "CustomResourceDefinition",
	"DeviceClass", "FlowSchema", "IPAddress", "IngressClass", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
	"Namespace", "Node", "PersistentVolume", "PriorityClass", "PriorityLevelConfiguration", "ResourceSlice", "RuntimeClass", "ServiceCIDR", "StorageClass",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "VolumeAttachment", "VolumeAttributesClass",
}

// HasNamespaces tells the scope of a kind without a cluster, which is known only for Kubernetes' own.
func (r Ref) HasNamespaces() (has, isKnown bool) {
	return !slices.Contains(clusterWideKinds, r.Kind), !r.IsCustom()
}
