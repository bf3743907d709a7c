package ownership

import (
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Helm's marks.
const (
	ReleaseNameKey      = "meta.helm.sh/release-name"
	ReleaseNamespaceKey = "meta.helm.sh/release-namespace"
	ResourcePolicyKey   = "helm.sh/resource-policy"
	ManagedByLabel      = "app.kubernetes.io/managed-by"
)

// FingerprintLabel is on the records of every release of ours. It ties a revision's manifest to the inputs that
// rendered it, and alone it is a release's legacy mark. It is part of the state format.
const FingerprintLabel = "capt.terraform/release"

// ReleaseName names a Helm release.
type ReleaseName struct{ Namespace, Name string }

func (r ReleaseName) String() string { return r.Namespace + "/" + r.Name }

// ReleaseOf returns the release that Helm's marks name, or the zero value.
func ReleaseOf(live *kube.Object) ReleaseName {
	return ReleaseName{Namespace: kube.Annotation(live, ReleaseNamespaceKey), Name: kube.Annotation(live, ReleaseNameKey)}
}

// HasHelmMarks tells whether an object has Helm's marks.
func HasHelmMarks(object *kube.Object) bool { return ReleaseOf(object) != ReleaseName{} }

// OtherInstallation names the release, other than the holder's own, whose marks an object has. It is "" if there is none.
func (h Holder) OtherInstallation(live *kube.Object) string {
	if !HasHelmMarks(live) || ReleaseOf(live) == h.Release {
		return ""
	}
	return "Helm release " + ReleaseOf(live).String()
}

// InstallationAmong names an object's release if Helm is among some field managers. Otherwise it is "".
func InstallationAmong(managers map[string]bool, live *kube.Object) string {
	if !managers[HelmFieldManager] {
		return ""
	}
	return Holder{}.OtherInstallation(live)
}

// AddHelmMarks gives an object the marks that Helm writes.
func AddHelmMarks(object *kube.Object, release ReleaseName) {
	kube.Label(object, map[string]string{ManagedByLabel: "Helm"})
	kube.Annotate(object, map[string]string{ReleaseNameKey: release.Name, ReleaseNamespaceKey: release.Namespace})
}

// HelmHookKeys are the annotations with which a chart describes a hook.
var HelmHookKeys = []string{"helm.sh/hook", "helm.sh/hook-weight", "helm.sh/hook-delete-policy"}

// IsHook tells whether an object was rendered as a hook.
func IsHook(object *kube.Object) bool { return kube.Annotation(object, HelmHookKeys[0]) != "" }

// IsKept tells whether an object asks Helm never to delete it.
func IsKept(object *kube.Object) bool {
	return strings.EqualFold(strings.TrimSpace(kube.Annotation(object, ResourcePolicyKey)), "keep")
}

// managerOf names the tool, other than this provider and the release except, whose ownership mark an object has.
func managerOf(live *kube.Object, except ReleaseName) string {
	labels := live.GetLabels()
	release := ReleaseOf(live)
	fluxRelease := labels["helm.toolkit.fluxcd.io/name"]
	switch kustomization := labels["kustomize.toolkit.fluxcd.io/name"]; {
	case release != ReleaseName{} && release != except:
		return "Helm release " + release.String()
	case release != ReleaseName{}:
		return ""
	case kustomization != "":
		return "Flux's Kustomization " + kustomization
	case fluxRelease != "" && fluxRelease != except.Name:
		return "Flux's HelmRelease " + fluxRelease
	case kube.Annotation(live, "argocd.argoproj.io/tracking-id") != "":
		return "Argo CD"
	}
	return ""
}
