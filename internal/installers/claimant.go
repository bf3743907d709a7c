package installers

import "github.com/capt-project/terraform-provider-capt/internal/kube"

// FluxSource returns the HelmRelease from which Flux has installed an object.
func FluxSource(object *kube.Object) (source kube.Ref, found bool) {
	labels := object.GetLabels()
	source = kube.Ref{
		APIVersion: "helm.toolkit.fluxcd.io/v2",
		Kind:       "HelmRelease",
		Namespace:  labels["helm.toolkit.fluxcd.io/namespace"],
		Name:       labels["helm.toolkit.fluxcd.io/name"],
	}
	return source, source.Name != ""
}

// Claimant names whatever claims an object, other than the installation except. It returns "" if nothing does.
func Claimant(live *kube.Object, except Installation) string {
	kustomization := live.GetLabels()["kustomize.toolkit.fluxcd.io/name"]
	helmRelease, isFromFlux := FluxSource(live)
	switch {
	case IsMarked(live) && Of(live) != except:
		return Of(live).Title()
	case IsMarked(live):
		return ""
	case kustomization != "":
		return "Flux's Kustomization " + kustomization
	case isFromFlux && helmRelease.Name != except.Name:
		return "Flux's HelmRelease " + helmRelease.Name
	case kube.Annotation(live, "argocd.argoproj.io/tracking-id") != "":
		return "Argo CD"
	}
	return ""
}
