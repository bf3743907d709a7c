package ownership

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func decoded(t *testing.T, kind, metadata, fields string) *kube.Object {
	t.Helper()
	return kubetest.Object(t, fmt.Sprintf("apiVersion: v1\nkind: %s\nmetadata: {name: a, %s}\n%s", kind, metadata, fields))
}

func markedBy(object *kube.Object, ids ...string) *kube.Object {
	for _, id := range ids {
		kube.Annotate(object, Mark{ID: id, Origin: "here"}.Annotations(kube.RefOf(object)))
	}
	return object
}

func TestWhoHoldsAnObject(t *testing.T) {
	const helms = "annotations: {meta.helm.sh/release-name: app, meta.helm.sh/release-namespace: shop}"
	us := Holder{ID: "us", Origin: "here"}
	release := Holder{ID: "us", Installation: installers.Installation{Namespace: "shop", Name: "app"}}
	copied := markedBy(decoded(t, "ConfigMap", "", ""), "us")
	copied.SetName("copy")
	for name, c := range map[string]struct {
		holder Holder
		live   *kube.Object
		holds  bool
		rival  string
	}{
		"nobody":                {us, decoded(t, "ConfigMap", "", ""), false, ""},
		"ours":                  {us, markedBy(decoded(t, "ConfigMap", "", ""), "us"), true, ""},
		"another's":             {us, markedBy(decoded(t, "ConfigMap", "", ""), "them"), false, "another resource (holder them of here)"},
		"a copy of ours":        {us, copied, false, ""},
		"a shared Namespace":    {us, markedBy(decoded(t, "Namespace", "", ""), "us", "them"), true, ""},
		"another's Namespace":   {us, markedBy(decoded(t, "Namespace", "", ""), "them"), false, ""},
		"Helm's":                {us, decoded(t, "ConfigMap", helms, ""), false, "Helm release shop/app"},
		"Flux's":                {us, decoded(t, "ConfigMap", "labels: {kustomize.toolkit.fluxcd.io/name: k}", ""), false, "Flux's Kustomization k"},
		"Argo's":                {us, decoded(t, "ConfigMap", "annotations: {argocd.argoproj.io/tracking-id: x}", ""), false, "Argo CD"},
		"the release's":         {release, decoded(t, "ConfigMap", helms, ""), true, ""},
		"taken from a release":  {release, markedBy(decoded(t, "ConfigMap", helms, ""), "them"), false, "another resource (holder them of here)"},
		"of format 0":           {Holder{Legacy: "manifests/1"}, markedBy(decoded(t, "ConfigMap", "", ""), "manifests/1"), true, ""},
		"that, met by a create": {Holder{Legacy: "manifests/1", Unfinished: true}, markedBy(decoded(t, "ConfigMap", "", ""), "manifests/1"), false, "another resource (manifests/1)"},
	} {
		if c.holder.Holds(c.live) != c.holds || c.holder.Rival(c.live) != c.rival {
			t.Errorf("%s: holds %t, rival %q", name, c.holder.Holds(c.live), c.holder.Rival(c.live))
		}
	}
}

func TestMarkOfASecretShowsNoPlainDigest(t *testing.T) {
	secret := decoded(t, "Secret", "", "data: {key: c2VjcmV0}")
	kube.Annotate(secret, Mark{ID: "us", Digest: "plain"}.Annotations(kube.RefOf(secret)))
	if mark := MarksOn(secret)[0]; mark.Digest == "plain" || !mark.Covers("plain") || mark.Covers("other") {
		t.Fatal(mark)
	}
	if shown := WithoutSecretData(secret); shown.Object["data"] != nil || kube.Annotation(shown, HoldKey) != "" {
		t.Fatal(shown)
	}
}

// managedBy takes pairs of a manager and its fields.
func managedBy(pairs ...string) string {
	var entries []string
	for i := 0; i < len(pairs); i += 2 {
		entries = append(entries, fmt.Sprintf("{manager: %s, operation: Apply, apiVersion: v1, fieldsV1: %s}", pairs[i], pairs[i+1]))
	}
	return "managedFields: [" + strings.Join(entries, ", ") + "]"
}

func TestFieldThatWeDropIsTakenFromItsCoOwners(t *testing.T) {
	const both = `{"f:data": {"f:kept": {}, "f:dropped": {}}}`
	live := decoded(t, "ConfigMap", managedBy(kube.FieldManager, both, "kubectl", both), "data: {kept: a, dropped: b}")
	owners := FieldOwnersOf(live, kube.FieldManager)
	if !owners.IsShared() || !(Holder{}).SharesFields(live) {
		t.Fatal("the fields are shared")
	}
	entries, err := owners.WithoutCoOwners(decoded(t, "ConfigMap", "", "data: {kept: a}"))
	if err != nil || fieldsOf(entries[1]).String() != ".data.kept" {
		t.Fatal(entries, err)
	}
	if entries, err := owners.WithoutCoOwners(live); entries != nil || err != nil {
		t.Fatal("nothing is dropped, and yet:", entries, err)
	}
}

func TestEmptiedMapLosesOnlyOurEntries(t *testing.T) {
	live := decoded(t, "Widget", managedBy(kube.FieldManager, `{"f:spec": {"f:auto": {"f:ours": {}}}}`, "other", `{"f:spec": {"f:auto": {"f:theirs": {}}}}`),
		"spec: {auto: {ours: 1, theirs: 2}}")
	emptied := FieldOwnersOf(live, kube.FieldManager).WithMapsEmptied(decoded(t, "Widget", "", "spec: {auto: {}}"), live)
	if got := fmt.Sprint(emptied.Object["spec"]); got != "map[auto:map[theirs:2]]" {
		t.Fatal(got)
	}
}

func TestConversionWebhookGoesOnlyIfAnInstallerHadStatedIt(t *testing.T) {
	for manager, want := range map[string]string{"helm": "None", kube.FieldManager: "None", "operator": "Webhook"} {
		live := decoded(t, "CustomResourceDefinition", managedBy(manager, `{"f:spec": {"f:conversion": {"f:strategy": {}}}}`), "spec: {conversion: {strategy: Webhook}}")
		cleared := WithoutDroppedConversion(decoded(t, "CustomResourceDefinition", "", "spec: {}"), live)
		if got := kube.Text(cleared, "spec", "conversion", "strategy"); got != want {
			t.Errorf("%s: got %s", manager, got)
		}
	}
}

func TestManagersAreMovedAside(t *testing.T) {
	live := decoded(t, "Widget", managedBy(kube.FieldManager, `{"f:spec": {}}`), "")
	if got := WithEarlierFieldsKept(live, kube.FieldManager).GetManagedFields()[0].Manager; got != earlierFieldManager {
		t.Errorf("an adoption leaves the fields with %s", got)
	}
	live.SetAPIVersion("v2")
	for isGone, want := range map[bool]string{true: "v2", false: "v1"} {
		if got := WithManagersAtVersion(live, func(string) bool { return isGone }).GetManagedFields()[0].APIVersion; got != want {
			t.Errorf("gone = %t: got %s", isGone, got)
		}
	}
}
