package manifests

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// PeerState is what matters of the state of a resource of hashicorp/kubernetes or of a kubectl provider.
type PeerState struct {
	// These are kubectl_manifest's.
	Body      string `json:"yaml_body"`
	Namespace string `json:"namespace"`
	UID       string `json:"uid"`
	// These are kubernetes_manifest's. One that was imported has only Object.
	Manifest, Object struct{ Value json.RawMessage }
	// These are a typed resource's.
	Metadata       []struct{ Name, Namespace, UID string }
	DataWORevision int64 `json:"data_wo_revision"`
}

// HasDocuments tells whether a type's state has the object's text.
func HasDocuments(peerType string) bool {
	return peerType == "kubectl_manifest" || peerType == "kubernetes_manifest"
}

// Documents returns the objects of a type that has them, and their names.
func (s PeerState) Documents() (documents []*kube.Object, refs []kube.Ref, err error) {
	text := []byte(s.Body)
	for _, value := range []json.RawMessage{s.Object.Value, s.Manifest.Value} {
		if len(value) > 0 {
			text, err = yaml.JSONToYAML(value)
		}
	}
	read, readErr := Source{YAML: string(text)}.Read()
	refs = kube.RefsOf(read.Objects)
	for i := range refs {
		refs[i].Namespace = cmp.Or(s.Namespace, refs[i].Namespace)
	}
	return read.Objects, refs, cmp.Or(err, readErr)
}

// Sole returns the one object that the state stands for, and its UID if it has that.
func (s PeerState) Sole(peerType string) (ref kube.Ref, uid string, err error) {
	if HasDocuments(peerType) {
		_, refs, err := s.Documents()
		if len(refs) != 1 {
			return ref, "", cmp.Or(err, fmt.Errorf("it has %d objects; move it to capt_manifests", len(refs)))
		}
		return refs[0], s.UID, err
	}
	if len(s.Metadata) == 0 {
		return ref, "", errors.New("it names no object; remove it from state, and import the object")
	}
	ref = typedResources[stemOf(peerType)]
	ref.Name = s.Metadata[0].Name
	ref.Namespace = s.Metadata[0].Namespace
	return ref, s.Metadata[0].UID, nil
}

// KindOf returns the kind that a typed resource of hashicorp/kubernetes stands for.
func KindOf(peerType string) (kind kube.Ref, isTyped bool) {
	kind, isTyped = typedResources[stemOf(peerType)]
	return kind, isTyped
}

var versionSuffix = regexp.MustCompile(`_v[0-9]+(beta[0-9]+)?$`)

func stemOf(peerType string) string { return versionSuffix.ReplaceAllString(peerType, "") }

// CheckWhole refuses a type that does not stand for one whole object, and says what to use instead.
func CheckWhole(peerType string) error {
	_, isTyped := typedResources[stemOf(peerType)]
	if isTyped || HasDocuments(peerType) {
		return nil
	}
	const toPatch = "it sets only some fields of an object; write a capt_patch, and have Terraform forget this resource with a `removed` block"
	instead := "it is no Kubernetes object; a capt_object can come from the typed resources of hashicorp/kubernetes, from kubernetes_manifest and from kubectl_manifest"
	switch strings.TrimPrefix(stemOf(peerType), "kubernetes_") {
	case "labels", "annotations", "env", "node_taint", "config_map_v1_data", "secret_v1_data":
		instead = toPatch
	case "token_request":
		instead = "a token is no object; use capt_kubeconfig with auth.service_account"
	case "pod_security_policy":
		instead = "Kubernetes no longer has this kind; remove it, and label the Namespace for Pod Security admission"
	case "helm_release":
		instead = "move it to capt_helm_release_safe"
	case "capt_manifests":
		instead = "remove the `moved` block: in one apply, an object goes over to the resource that names it now"
	}
	return errors.New(instead)
}

// typedResources has the version that is served today, whichever the peer's type used.
var typedResources = func() map[string]kube.Ref {
	all := map[string]kube.Ref{
		"kubernetes_api_service":             {APIVersion: "apiregistration.k8s.io/v1", Kind: "APIService"},
		"kubernetes_csi_driver":              {APIVersion: "storage.k8s.io/v1", Kind: "CSIDriver"},
		"kubernetes_daemonset":               {APIVersion: "apps/v1", Kind: "DaemonSet"},
		"kubernetes_default_service_account": {APIVersion: "v1", Kind: "ServiceAccount"},
	}
	for apiVersion, kinds := range map[string]string{
		"v1": "ConfigMap Endpoints LimitRange Namespace PersistentVolume PersistentVolumeClaim Pod ReplicationController ResourceQuota Secret Service ServiceAccount",

		"admissionregistration.k8s.io/v1": "MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration",
		"apps/v1":                         "DaemonSet Deployment StatefulSet",
		"autoscaling/v2":                  "HorizontalPodAutoscaler",
		"batch/v1":                        "CronJob Job",
		"certificates.k8s.io/v1":          "CertificateSigningRequest",
		"discovery.k8s.io/v1":             "EndpointSlice",
		"networking.k8s.io/v1":            "Ingress IngressClass NetworkPolicy",
		"node.k8s.io/v1":                  "RuntimeClass",
		"policy/v1":                       "PodDisruptionBudget",
		"rbac.authorization.k8s.io/v1":    "ClusterRole ClusterRoleBinding Role RoleBinding",
		"scheduling.k8s.io/v1":            "PriorityClass",
		"storage.k8s.io/v1":               "StorageClass",
	} {
		for kind := range strings.FieldsSeq(kinds) {
			inSnakeCase := strings.ToLower(capital.ReplaceAllString(kind, "_$0"))
			all["kubernetes"+inSnakeCase] = kube.Ref{APIVersion: apiVersion, Kind: kind}
		}
	}
	return all
}()

var capital = regexp.MustCompile(`[A-Z]`)
