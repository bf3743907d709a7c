package installers

import (
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestClaimant(t *testing.T) {
	const ofApp = "annotations: {meta.helm.sh/release-name: app, meta.helm.sh/release-namespace: shop}"
	for metadata, want := range map[string]string{
		"":    "",
		ofApp: "",
		ofApp + ", labels: {kustomize.toolkit.fluxcd.io/name: base}":                            "",
		"annotations: {meta.helm.sh/release-name: other, meta.helm.sh/release-namespace: shop}": "Helm release shop/other",
		"labels: {kustomize.toolkit.fluxcd.io/name: base}":                                      "Flux's Kustomization base",
		"labels: {helm.toolkit.fluxcd.io/name: other}":                                          "Flux's HelmRelease other",
		"labels: {helm.toolkit.fluxcd.io/name: app}":                                            "",
		"annotations: {argocd.argoproj.io/tracking-id: a}":                                      "Argo CD",
	} {
		live := kubetest.Object(t, "{apiVersion: v1, kind: Service, metadata: {name: a, "+metadata+"}}")
		if got := Claimant(live, Installation{Namespace: "shop", Name: "app"}); got != want {
			t.Errorf("%s: got %q", metadata, got)
		}
	}
}
