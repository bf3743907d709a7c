package roles

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

var release = ownership.Holder{ID: "us", Origin: "here", Installation: installers.Installation{Namespace: "shop", Name: "app"}}

// Annotations, as YAML.
const (
	ofRelease      = "meta.helm.sh/release-name: app, meta.helm.sh/release-namespace: shop, "
	ofOtherRelease = "meta.helm.sh/release-name: other, meta.helm.sh/release-namespace: shop, "
	ofManifests    = "capt.terraform/owner: them, "
	ofHook         = "capt.terraform/hook: shop/app, "
	ofCRDs         = "capt.terraform/crds: shop/app, "
	kept           = "helm.sh/resource-policy: ' Keep', "
)

func annotated(t *testing.T, kind, annotations string) *kube.Object {
	t.Helper()
	return kubetest.Object(t, "{apiVersion: v1, kind: "+kind+", metadata: {name: a, annotations: {"+annotations+"}}}")
}

func TestDecisionsAboutAReleasesObjects(t *testing.T) {
	for name, c := range map[string]struct {
		kind, annotations string
		had, wants        bool
		want              objects.Action
	}{
		"as it was":                  {"Service", ofRelease, true, true, objects.Keep},
		"taken by manifests":         {"Service", ofRelease + ofManifests, true, true, objects.Leave},
		"taken by a release":         {"Service", ofOtherRelease, true, true, objects.Leave},
		"new, and taken over":        {"Service", ofManifests, false, true, objects.Update},
		"dropped":                    {"Service", ofRelease, true, false, objects.Delete},
		"dropped, and kept":          {"Service", ofRelease + kept, true, false, objects.Leave},
		"dropped, and once in crds/": {"Service", ofRelease + ofCRDs, true, false, objects.Leave},
		"dropped, and taken":         {"Service", ofRelease + ofManifests, true, false, objects.Leave},
		"a shared Namespace":         {"Namespace", ofRelease + "capt.terraform/hold-them: '{}'", true, false, objects.Disown},
	} {
		live := annotated(t, c.kind, c.annotations)
		ref := kube.RefOf(live)
		intent := Installer{Holder: release}.Intent()
		intent.Take = objects.TakeOnce
		if c.had {
			intent.Inventory.Refs = []kube.Ref{ref}
		}
		if c.wants {
			intent.Want = []*kube.Object{kube.NewObject(ref, nil)}
		}
		changes := objects.Decide(intent, objects.Snapshot{Refs: []kube.Ref{ref}, Objects: map[kube.Ref]objects.Observed{ref.Identity(): {Live: live}}})
		if len(changes) != 1 || changes[0].Action != c.want {
			t.Errorf("%s: got %v, want %s", name, changes, c.want)
		}
	}
}

func TestWhichObjectsMayBecomeTemplates(t *testing.T) {
	for annotations, want := range map[string]bool{
		ofRelease: true, ofHook: true, ofCRDs: true, "": false, ofOtherRelease: false, ofHook + ofManifests: false, "capt.terraform/hook: shop/other": false,
	} {
		if got := (Installer{Holder: release}).Accepts(annotated(t, "Service", annotations)); got != want {
			t.Errorf("%s: got %t", annotations, got)
		}
	}
}

func TestWhichHookObjectsOutliveTheRelease(t *testing.T) {
	for _, c := range []struct{ kind, annotations, reason string }{
		{"Service", ofHook, ""},
		{"Service", "", "no record"},
		{"Service", ofHook + ofManifests, "belongs to"},
		{"Service", ofHook + "capt.terraform/hook-shared: 'true'", "was there before"},
		{"Service", ofHook + kept, "keep"},
		{"Secret", ofHook, "data"},
		{"Namespace", ofHook, "data"},
	} {
		got := Hooks{Holder: release}.reasonToStay(annotated(t, c.kind, c.annotations))
		if !strings.Contains(got, c.reason) || (got == "") != (c.reason == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestOnlyTheMarkOfCRDsOutlastsAForcedUpdate(t *testing.T) {
	for annotations, want := range map[string]string{ofCRDs + ofHook: "map[capt.terraform/crds:shop/app]", ofHook: "map[]"} {
		next := annotated(t, "Service", "")
		Installer{}.CopyMarks(next, annotated(t, "Service", annotations))
		if got := fmt.Sprint(next.GetAnnotations()); got != want {
			t.Errorf("%s: got %s", annotations, got)
		}
	}
}
