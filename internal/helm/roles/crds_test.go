package roles

import (
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestDecisionsAboutCRDs(t *testing.T) {
	const (
		small     = "{properties: {a: {type: string}}}"
		large     = "{properties: {a: {type: string}, b: {type: string}}}"
		byHelm    = `managedFields: [{manager: helm, fieldsV1: {"f:spec": {"f:versions": {}}}}]`
		byKubectl = `managedFields: [{manager: kubectl, fieldsV1: {"f:spec": {"f:versions": {}}}}]`
	)
	for name, c := range map[string]struct {
		crds CRDs
		live *kube.Object
		want objects.Action
	}{
		"missing":                {CRDs{}, nil, objects.Create},
		"missing and skipped":    {CRDs{Skip: true}, nil, objects.Keep},
		"older, without updates": {CRDs{}, crdWith(t, byHelm, "v1", small), objects.Keep},
		"older":                  {CRDs{Update: true}, crdWith(t, byHelm, "v1", small), objects.Update},
		"kubectl's, and other":   {CRDs{Update: true}, crdWith(t, byKubectl, "v1", small), objects.Leave},
		"kubectl's, and alike":   {CRDs{Update: true}, crdWith(t, byKubectl, "v1", large), objects.Keep},
		"a former template":      {CRDs{Skip: true}, crdWith(t, "annotations: {"+ofRelease+"}", "v1", small), objects.UpdateMark},
	} {
		c.crds.Release = release.Installation
		got := c.crds.decide(crdWith(t, "", "v1", large), c.live)
		if got.Action != c.want || got.Warn != (c.want == objects.Leave) {
			t.Errorf("%s: got %s: %s", name, got.Action, got)
		}
	}
}

func TestCRDIsServedOnceEstablished(t *testing.T) {
	crd := crdWith(t, "", "v1", "{}")
	for status, want := range map[string]bool{"True": true, "False": false} {
		crd.Object["status"] = kube.Fields{"conditions": []any{kube.Fields{"type": "Established", "status": status}}}
		if got, err := isServed(t.Context(), kubetest.NewCluster(crd), kube.RefOf(crd)); err != nil || got != want {
			t.Errorf("%s: got %t, %v", status, got, err)
		}
	}
}

func TestWrittenCRDsAreMarkedForTheirRelease(t *testing.T) {
	crds := CRDs{Release: release.Installation}
	crd := crdWith(t, "", "v1", "{}")
	written, err := crds.write(t.Context(), kubetest.NewCluster(), crd, nil, false)
	if err != nil || (Installer{Holder: release}).ReasonToKeep(written) == "" {
		t.Fatalf("a later revision could delete %v, %v", written, err)
	}
}
