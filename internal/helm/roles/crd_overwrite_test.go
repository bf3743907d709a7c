package roles

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func crdWith(t *testing.T, metadata, version, fields string) *kube.Object {
	t.Helper()
	return kubetest.Object(t, fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a, %s},
spec: {versions: [{name: %s, served: true, schema: {openAPIV3Schema: {properties: {spec: %s}}}}]}}`, metadata, version, fields))
}

func TestWhenAChartOverwritesACRD(t *testing.T) {
	const (
		small = "{properties: {a: {}}}"
		large = "{properties: {a: {}, b: {}}}"
		open  = "{x-kubernetes-preserve-unknown-fields: true}"
		ours  = "annotations: {capt.terraform/crds: shop/app}, "
	)
	by := func(manager string) string {
		return `managedFields: [{manager: ` + manager + `, fieldsV1: {"f:spec": {"f:versions": {}}}}]`
	}
	for name, c := range map[string]struct{ metadata, live, version, wanted, reason string }{
		"ours, even if it shrinks":   {ours + by("helm"), large, "v1", small, ""},
		"ours, but edited since":     {ours + by("kubectl"), small, "v1", large, "kubectl has written it"},
		"Helm's, and grows":          {by("helm"), small, "v1", large, ""},
		"hashicorp/helm's":           {by("terraform-provider-helm_v3"), small, "v1", large, ""},
		"Helm's, and stores all":     {by("helm"), large, "v1", open, ""},
		"Helm's, and loses a field":  {by("helm"), large, "v1", small, "no field .spec.b"},
		"Helm's, and starts to cut":  {by("helm"), open, "v1", large, "no field .spec.**"},
		"Helm's, and loses versions": {by("helm"), small, "v2", small, "no version v1"},
		"kubectl's":                  {by("kubectl"), small, "v1", large, "kubectl has written it"},
		"of unknown origin":          {"", small, "v1", large, "does not say"},
		"another release's template": {"annotations: {meta.helm.sh/release-name: crds}, " + by("helm"), small, "v1", large, "belongs to"},
		"Flux's":                     {"labels: {kustomize.toolkit.fluxcd.io/name: crds}, " + by("helm"), small, "v1", large, "belongs to"},
	} {
		release := installers.Installation{Namespace: "shop", Name: "app"}
		got := reasonNotToOverwrite(release, crdWith(t, "", c.version, c.wanted), crdWith(t, c.metadata, "v1", c.live))
		if (got == "") != (c.reason == "") || !strings.Contains(got, c.reason) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
