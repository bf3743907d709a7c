// Package installers reads the marks by which Helm, Flux and Argo CD claim an object. It does no I/O.
package installers

import (
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Helm's annotations and labels.
const (
	ReleaseNameKey      = "meta.helm.sh/release-name"
	ReleaseNamespaceKey = "meta.helm.sh/release-namespace"
	ResourcePolicyKey   = "helm.sh/resource-policy"
	ManagedByLabel      = "app.kubernetes.io/managed-by"
)

// FieldManager is the Helm CLI's. Our releases use it too, so that Helm 4, which applies server-side, meets no conflict
// in their objects.
const FieldManager = "helm"

// peerFieldManager starts that of hashicorp/helm, which goes by the name of its binary.
const peerFieldManager = "terraform-provider-helm"

// IsFieldManager tells whether a field manager is the Helm CLI or hashicorp/helm.
func IsFieldManager(manager string) bool {
	return strings.EqualFold(manager, FieldManager) || strings.HasPrefix(manager, peerFieldManager)
}

// IsAnyFieldManager tells whether a field manager is the Helm CLI, hashicorp/helm or the helm-controller of Flux.
func IsAnyFieldManager(manager string) bool {
	return strings.HasPrefix(manager, FieldManager) || strings.HasPrefix(manager, peerFieldManager)
}

// Installation names a Helm release. Its zero value names none.
type Installation struct{ Namespace, Name string }

func (i Installation) String() string { return i.Namespace + "/" + i.Name }

// Title names the installation in a message.
func (i Installation) Title() string { return "Helm release " + i.String() }

// IsZero tells whether no installation is named.
func (i Installation) IsZero() bool { return i == Installation{} }

// Of returns the installation that an object's annotations name.
func Of(live *kube.Object) Installation {
	return Installation{Namespace: kube.Annotation(live, ReleaseNamespaceKey), Name: kube.Annotation(live, ReleaseNameKey)}
}

// IsMarked tells whether an object's annotations name any installation.
func IsMarked(object *kube.Object) bool { return !Of(object).IsZero() }

// Mark gives an object the label and annotations that Helm writes.
func (i Installation) Mark(object *kube.Object) {
	kube.Label(object, map[string]string{ManagedByLabel: "Helm"})
	kube.Annotate(object, map[string]string{ReleaseNameKey: i.Name, ReleaseNamespaceKey: i.Namespace})
}

// HookKeys are the annotations with which a chart describes a hook.
var HookKeys = []string{"helm.sh/hook", "helm.sh/hook-weight", "helm.sh/hook-delete-policy"}

// IsHook tells whether an object was rendered as a hook.
func IsHook(object *kube.Object) bool { return kube.Annotation(object, HookKeys[0]) != "" }

// IsKept tells whether an object asks Helm never to delete it.
func IsKept(object *kube.Object) bool {
	return strings.EqualFold(strings.TrimSpace(kube.Annotation(object, ResourcePolicyKey)), "keep")
}
