package addon

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func chartAddon() Spec {
	return Spec{
		Name: "app", Namespace: "flux-system", TargetNamespace: "shop", StorageNamespace: "shop", ReleaseName: "app", Interval: "10m",
		Chart: &Chart{Repository: "https://charts.example.test", Name: "app", Version: "1.2.3+b"},
	}
}

func asKustomization(s *Spec) {
	s.Chart = nil
	s.Kustomization = &Kustomization{URL: "https://git.example.test/app", Ref: "main", Path: "./base"}
}

func TestValidateNamesTheAttribute(t *testing.T) {
	for _, c := range []struct {
		want string
		edit func(*Spec)
	}{
		{"", func(*Spec) {}},
		{"", asKustomization},
		{"name:", func(s *Spec) { s.Name = "App" }},
		{"target_namespace:", func(s *Spec) { s.TargetNamespace = "" }},
		{"release_name:", func(s *Spec) { s.ReleaseName = strings.Repeat("a", 54) }},
		{"requires:", func(s *Spec) { s.Requires = []string{"flux-system/app"} }},
		{"interval:", func(s *Spec) { s.Interval = "10us" }},
		{"chart:", func(s *Spec) { s.Chart = nil }},
		{"chart.repository:", func(s *Spec) { s.Chart.Repository = "bitnami" }},
		{"chart.name:", func(s *Spec) { s.Chart.Name = "" }},
		{"kustomization.url:", func(s *Spec) { asKustomization(s); s.Kustomization.URL = "git@example.test:app" }},
		{"values:", func(s *Spec) { asKustomization(s); s.Values = []string{"a: b"} }},
		{"drift:", func(s *Spec) { asKustomization(s); s.Drift = &drift.Policy{} }},
		{"resource_set.cluster_selector:", func(s *Spec) { s.ResourceSet = &ResourceSet{} }},
		{"variables:", func(s *Spec) { s.Variables = map[string]string{"a-b": ""} }},
		{"values[0]:", func(s *Spec) { s.Values = []string{"a: ${unset}"} }},
		{"", func(s *Spec) { s.Values = []string{"a: ${unset}"}; s.VariablesFrom = []VariableSource{{}} }},
	} {
		spec := chartAddon()
		c.edit(&spec)
		kubetest.WantError(t, fmt.Sprintf("%+v", spec), spec.Validate(), c.want)
	}
}

func TestWhichSourceAChartInARegistryGets(t *testing.T) {
	const docker = "kubernetes.io/dockerconfigjson"
	for facts, want := range map[sourceFacts]bool{
		{isNew: true}: true,
		{isNew: true, needsLogin: true, loginType: docker}:   true,
		{isNew: true, needsLogin: true, loginType: "Opaque"}: false,
		{isNew: true, needsLogin: true}:                      false,
		{}:                                                   false,
		{hasOCIRepository: true, needsLogin: true}:           true,
		{hasOCIRepository: true, needsLogin: true, loginType: "Opaque"}: false,
	} {
		if facts.wantOCIRepository() != want {
			t.Errorf("%+v: want %t", facts, want)
		}
	}
}

func TestSensitiveVariableOverridesAPlainOne(t *testing.T) {
	spec := Spec{Variables: map[string]string{"a": "open", "b": "open"}, SensitiveVariables: map[string]string{"b": "hush"}}
	variables, err := spec.ResolveVariables(t.Context(), nil, nil)
	if secrets := variables.Secrets(); err != nil || !slices.Equal(secrets, []string{"hush"}) {
		t.Fatal(secrets, err)
	}
}

func TestFleetKeepsTheSourceThatItHas(t *testing.T) {
	fleet := Delivery{Spec: chartAddon()}
	fleet.ResourceSet = new(ResourceSet)
	fleet.Chart.Repository = "oci://registry.example.test/charts"
	for _, isNew := range []bool{true, false} {
		if form, err := fleet.NextForm(t.Context(), isNew); err != nil || form.OCIRepository != isNew {
			t.Errorf("new is %t: got %+v, %v", isNew, form, err)
		}
	}
}
