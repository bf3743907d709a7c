package addon

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	vars "github.com/capt-project/terraform-provider-capt/internal/flux/variables"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func inRegistry(s *Spec) {
	s.Chart.Repository = "oci://registry.example.test/charts"
	s.Form.OCIRepository = true
}

func withDriftPolicy(s *Spec) {
	s.Drift = &drift.Policy{Mode: drift.Warn, Ignore: []drift.Ignore{{Kind: "Secret", Name: "a.b"}, {Paths: []string{"/spec"}}}}
}

func TestRender(t *testing.T) {
	variables := vars.Set{"plain": {Value: "open"}, "secret": {Value: "hush", Sensitive: true}, "ca.crt": {}}
	for name, c := range map[string]struct {
		edit func(*Spec)
		// want has the spec of each object, by its kind.
		want string
	}{
		"a chart": {func(*Spec) {}, `{Secret: null, HelmRepository: {url: "https://charts.example.test"},
			HelmRelease: {releaseName: app, storageNamespace: shop, upgrade: {crds: CreateReplace}, chart: {spec: {version: 1.2.3+b}}}}`},
		"CRDs are kept": {func(s *Spec) { s.KeepsCRDs = true }, "HelmRelease: {install: {crds: Create}, upgrade: {crds: Create}}"},
		"no time-out":   {func(s *Spec) { s.Form.Timed = true }, "HelmRelease: {timeout: 24h0m0s}"},
		"requirements":  {func(s *Spec) { s.Requires = []string{"a", "b/c"} }, "HelmRelease: {dependsOn: [{name: a}, {namespace: b, name: c}]}"},
		"a registry":    {inRegistry, "{OCIRepository: {ref: {tag: 1.2.3_b}}, HelmRelease: {chart: null, chartRef: {kind: OCIRepository}}}"},
		"drift":         {withDriftPolicy, `HelmRelease: {driftDetection: {mode: warn, ignore: [{paths: [""], target: {kind: Secret, name: 'a\.b'}}, {paths: [/spec]}]}}`},
		"a sensitive value": {func(s *Spec) { s.Values = []string{"{a: ${plain}, b: ${secret}}"} },
			`{Secret: {values.yaml: "b: hush\n"}, HelmRelease: {values: {a: open, b: null}}}`},
		"a Kustomization": {asKustomization,
			"{Secret: {secret: hush}, GitRepository: {ref: {branch: main}}, Kustomization: {prune: true, postBuild: {substitute: {plain: open, secret: null, ca.crt: null}}}}"},
	} {
		spec := chartAddon()
		c.edit(&spec)
		rendered, err := spec.Render(variables)
		if err != nil {
			t.Fatal(name, err)
		}
		byKind := kube.Fields{}
		for _, object := range rendered {
			byKind[object.GetKind()] = object.Object["spec"]
			if kube.IsSecret(object) {
				byKind["Secret"] = kube.DataOf(object)
			}
		}
		kubetest.WantFields(t, name, byKind, c.want)
		certain, possible := spec.Refs(true)
		if unnamed := kube.Without(kube.RefsOf(rendered), slices.Concat(certain, possible)); len(unnamed) > 0 {
			t.Errorf("%s: a plan would not name %v", name, unnamed)
		}
	}
}

func TestRefIsToldByItsForm(t *testing.T) {
	for _, c := range []struct{ source, ref, want string }{
		{"GitRepository", "release-1", "branch"},
		{"GitRepository", "v1.2.3", "tag"},
		{"GitRepository", "1.x", "semver"},
		{"GitRepository", "refs/pull/1/head", "name"},
		{"GitRepository", strings.Repeat("a", 40), "commit"},
		{"OCIRepository", "sha256:abc", "digest"},
		{"OCIRepository", "main", "tag"},
	} {
		if got := reference(c.source, c.ref); got[c.want] != c.ref {
			t.Errorf("%+v gave %v", c, got)
		}
	}
}

func TestImportDescribesWhatWasRendered(t *testing.T) {
	withLiteral := func(s *Spec) { s.Values = []string{"a: $${literal}\n"} }
	for _, edit := range []func(*Spec){withLiteral, inRegistry, withDriftPolicy, asKustomization} {
		spec := chartAddon()
		edit(&spec)
		rendered, err := spec.Render(nil)
		if err != nil {
			t.Fatal(err)
		}
		found, err := Discover(t.Context(), kubetest.NewCluster(rendered...), spec.Namespace, spec.Name)
		found.Spec.Form = spec.Form
		if err != nil || !reflect.DeepEqual(found.Spec, spec) || !slices.Equal(found.Refs, kube.RefsOf(rendered)) {
			t.Errorf("got %+v, want %+v, %v", found, spec, err)
		}
	}
}

func TestResourceSetMustFitInASecret(t *testing.T) {
	spec := chartAddon()
	spec.ResourceSet = &ResourceSet{ClusterSelector: map[string]string{"fleet": "a"}}
	for size, want := range map[int]string{10: "", maxSecretBytes: "shorten the values"} {
		payload := kube.NewObject(kube.NamespaceRef("a"), kube.Fields{"text": strings.Repeat("x", size)})
		wrapped, err := spec.resourceSet(addonSet, resourceSetGroup+"/v1beta2", applyOnce, []*kube.Object{payload})
		kubetest.WantError(t, fmt.Sprint(size), err, want)
		if certain, _ := spec.Refs(false); err == nil && !slices.Equal(certain, kube.RefsOf(wrapped)) {
			t.Errorf("a plan names %v, and an apply writes %v", certain, kube.RefsOf(wrapped))
		}
	}
}

func TestDiffHidesValuesUnlessItIsFull(t *testing.T) {
	release := kubetest.Object(t, "{apiVersion: v1, kind: HelmRelease, metadata: {name: a}, spec: {interval: 1m, values: {a: b}}}")
	effects := []preview.Effect{preview.Edit(release, release)}
	for mode, want := range map[diff.Mode]bool{diff.Safe: true, diff.Full: false} {
		if private := Redaction(effects, nil, mode).Private; (len(private) > 0) != want {
			t.Errorf("%v: got %v", mode, private)
		}
	}
}
