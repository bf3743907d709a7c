package dependents

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// listed is a cluster that has these objects.
type listed []*kube.Object

func (l listed) Get(_ context.Context, ref kube.Ref) (*kube.Object, error) {
	for _, object := range l {
		if kube.RefOf(object) == ref {
			return object, nil
		}
	}
	return nil, nil
}

func (listed) NamespacedKinds(context.Context) ([]kube.Ref, error) {
	return []kube.Ref{{APIVersion: "v1", Kind: "ConfigMap"}, {APIVersion: "v1", Kind: "Secret"}}, nil
}

func (l listed) ListMetadata(_ context.Context, kind kube.Ref, _ metav1.ListOptions) (found []kube.Object, err error) {
	for _, object := range l {
		if object.GetKind() == kind.Kind && (kind.Namespace == "" || kind.Namespace == object.GetNamespace()) {
			found = append(found, *object)
		}
	}
	return found, nil
}

const (
	namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: home}}"
	crd       = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}, spec: {names: {kind: ConfigMap}}}"
	theirs    = "annotations: {capt.terraform/owner: them}"
	ofApp     = "annotations: {meta.helm.sh/release-name: app, meta.helm.sh/release-namespace: far}"
	ofFlux    = ofApp + ", labels: {helm.toolkit.fluxcd.io/name: app, helm.toolkit.fluxcd.io/namespace: far}"
	owned     = ", ownerReferences: [{controller: true}]"
	record    = "{apiVersion: v1, kind: Secret, metadata: {name: r, namespace: %s, labels: {owner: helm, name: app, %s}}}"
	order     = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: app, namespace: far, %s}}"
)

func TestWhoIsADependent(t *testing.T) {
	us := Search{Holder: ownership.Holder{ID: "us"}}
	app := Search{Holder: ownership.Holder{Installation: installers.Installation{Namespace: "far", Name: "app"}}}
	const ours = installers.FingerprintLabel + ": a"
	for name, c := range map[string]struct {
		search                    Search
		container, metadata, more string
		isDependent               bool
	}{
		"nobody's":                {search: us},
		"our own":                 {search: us, metadata: "annotations: {capt.terraform/owner: us}"},
		"inherited":               {search: Search{Inherited: []string{"them"}}, metadata: theirs},
		"another holder's":        {search: us, metadata: theirs, isDependent: true},
		"terminating":             {search: us, metadata: theirs + ", deletionTimestamp: '2030-01-01T00:00:00Z'"},
		"a controller's copy":     {search: us, metadata: theirs + owned},
		"adopted by a controller": {search: us, metadata: theirs + owned + ", managedFields: [{manager: terraform-provider-capt}]", isDependent: true},
		"patched":                 {search: us, metadata: `annotations: {capt.terraform/patch-a: '{"uid": ""}'}`, isDependent: true},
		"of a release of ours":    {search: us, metadata: ofApp, more: fmt.Sprintf(record, "far", ours), isDependent: true},
		"of the release itself":   {search: app, metadata: ofApp, more: fmt.Sprintf(record, "far", ours)},
		"of somebody's release":   {search: us, metadata: ofApp, more: fmt.Sprintf(record, "far", "")},
		"kept after an uninstall": {search: us, metadata: ofApp},
		"a record of ours":        {search: us, more: fmt.Sprintf(record, "home", ours), isDependent: true},
		"an uninstalled record":   {search: us, more: fmt.Sprintf(record, "home", ours+", status: uninstalled")},
		"of an add-on":            {search: us, metadata: ofFlux, more: fmt.Sprintf(order, theirs), isDependent: true},
		"of somebody's Flux":      {search: us, metadata: ofFlux, more: fmt.Sprintf(order, "")},
		"a copy with our mark":    {search: us, metadata: `annotations: {capt.terraform/owner: them, capt.terraform/hold: '{"for": "another"}'}`},
		"nobody's, of a CRD":      {search: us, container: crd, more: namespace, isDependent: true},
		"in a leaving Namespace":  {search: Search{Leaving: []kube.Ref{kube.NamespaceRef("home")}}, container: crd, more: namespace},
		"whose owner is gone":     {search: us, container: crd, metadata: "ownerReferences: [{apiVersion: v1, kind: Pod, name: p}]", more: namespace},
	} {
		content := "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: home, " + c.metadata + "}}"
		all, err := kube.Decode(strings.Join([]string{cmp.Or(c.container, namespace), content, c.more}, "\n---\n"))
		if err != nil {
			t.Fatal(name, err)
		}
		found, err := c.search.Find(t.Context(), listed(all), all[0])
		if err != nil || (found != nil) != c.isDependent {
			t.Errorf("%s: got %v, %v", name, found, err)
		}
	}
}
