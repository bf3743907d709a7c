package kube

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
)

// freelyNamed are the built-in kinds whose names need only fit in a URL.
var freelyNamed = []string{
	"Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding", "APIService", "CertificateSigningRequest", "ClusterTrustBundle",
	"CSIDriver", "Event", "IPAddress", "PodDisruptionBudget", "LeaseCandidate",
}

// NameFault says why the server would refuse an object's name, or is "".
func NameFault(ref Ref) string {
	var faults []string
	switch {
	case !ref.IsCustom() && (ref.Kind == "Namespace" || ref.Kind == "Service"):
		faults = validation.IsDNS1123Label(ref.Name)
	case !ref.IsCustom() && slices.Contains(freelyNamed, ref.Kind), strings.HasSuffix(ref.GroupVersionKind().Group, ".openshift.io"):
		faults = content.IsPathSegmentName(ref.Name)
	default:
		faults = validation.IsDNS1123Subdomain(ref.Name)
	}
	return strings.Join(faults, "; ")
}
