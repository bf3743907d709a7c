package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

var (
	widgetV2 = strings.Replace(fixture.Widget, "/v1", "/v2", 1)
	// widgetCRDV2 serves v2, and v1 unless that is switched off.
	widgetCRDV2 = fixture.WidgetCRD + "    - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}\n"
)

func TestDeferredVersionKeepsTheObject(t *testing.T) {
	f := fixture.New(t)
	f.Check(f.Cluster.InstallCRDs(f.Expand(fixture.WidgetCRD)))
	f.Manifests([]string{fixture.Widget}, "defer_unserved = true")
	f.Succeeds("apply")
	const object = "widgets.NS.example.test/one"
	uid := f.UID(object)
	f.Manifests([]string{strings.Replace(widgetV2, "size: 1", "size: 2", 1)}, "defer_unserved = true")
	f.Settles("1 objects wait for their CRDs")
	f.Check(f.Cluster.InstallCRDs(f.Expand(widgetCRDV2)))
	f.Settles()
	f.Equal(f.Get(object, ".metadata.uid} {.spec.size"), uid+" 2")

	f.Manifests([]string{strings.Replace(fixture.Widget, "/v1", "/v3", 1)}, "defer_unserved = true")
	f.Settles()
	f.Succeeds("destroy")
	f.Exists("!" + object)
}

func TestAtomicRollbackKeepsAnObjectWhoseOldVersionIsGone(t *testing.T) {
	f := fixture.New(t)
	f.Install([]string{"crds/widget.yaml", fixture.WidgetCRD, "templates/widget.yaml", fixture.Widget}, "atomic = true")
	uid := f.UID("widgets.NS.example.test/one")
	f.WriteChart("chart", testenv.Chart{"crds/widget.yaml": strings.Replace(widgetCRDV2, "served: true", "served: false", 1), "templates/widget.yaml": widgetV2})
	f.Release("atomic = true", "values_object = { replicas = -1 }")
	f.Fails("apply", "rolled back to revision 1")
	f.Equal(f.UID("widgets.v2.NS.example.test/one"), uid)
}

func TestDeletionPolicyCoversRemovedDocuments(t *testing.T) {
	f := fixture.New(t)
	one := fixture.ConfigMapNamed("one")
	two := fixture.ConfigMapNamed("two")
	f.Manifests([]string{one, two}, fixture.Protect)
	f.Succeeds("apply")
	f.Manifests([]string{one}, fixture.Protect)
	f.Fails("plan", `deletion_policy is "protect", and this change would delete ConfigMap NS/two`)

	f.Write("objects.yaml", strings.Replace(one, "value", "changed", 1))
	f.Config("resource \"terraform_data\" \"late\" { input = file(\"objects.yaml\") }\nresource \"capt_manifests\" \"this\" {\nyaml = terraform_data.late.output\n%s\n}", fixture.Protect)
	f.Plans()
	f.Fails("apply", "this change would delete ConfigMap NS/two")
	f.Equal(f.Get("configmap/one configmap/two", ".items[*].data.key"), "value value")

	f.Manifests([]string{one}, `deletion_policy = "abandon"`)
	f.Settles()
	f.Equal(f.Get("configmap/two", ".data.key}{.metadata.annotations"), "value")
}

func TestProtectRefusesAnUpgradeThatLosesData(t *testing.T) {
	f := fixture.New(t)
	optional := func(name, document string) []string {
		return []string{"templates/" + name + ".yaml", fmt.Sprintf("{{ if ne .Values.without %q }}\n%s\n{{ end }}", name, document)}
	}
	files := [][]string{
		optional("claim", "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"),
		optional("namespace", "{apiVersion: v1, kind: Namespace, metadata: {name: NS-more}}"), optional("crd", fixture.WidgetCRD), optional("plain", fixture.ConfigMapNamed("plain")),
	}
	without := func(name string) {
		f.Release(fixture.Protect, "wait = false", `values_object = { without = "`+name+`" }`)
	}
	for _, file := range files {
		f.WriteChart("chart", fixture.Env.AppChart().With(file...))
	}
	without("nothing")
	f.Succeeds("apply")
	for name, object := range map[string]string{"claim": "PersistentVolumeClaim NS/data", "namespace": "Namespace NS-more", "crd": "CustomResourceDefinition widgets"} {
		without(name)
		f.Fails("apply", `deletion_policy is "protect", and this change would delete `+object)
	}
	f.Equal(f.Revisions(), "1:deployed")
	without("plain")
	f.Settles()
	f.Exists("!configmap/plain")
}

func TestAddonChangeThatUninstallsIsAReplacement(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.Addon(fixture.Podinfo, fixture.Protect)
	f.Succeeds("apply")
	for _, change := range []string{
		fixture.Podinfo + "\nrelease_name = \"other\"", fixture.Podinfo + "\ntarget_namespace = \"other\"", fixture.Podinfo + "\nstorage_namespace = \"other\"",
		strings.Replace(fixture.Podinfo, `"podinfo"`, `"other"`, 1), `kustomization = { url = "oci://registry.invalid/app" }`,
	} {
		f.Addon(change, fixture.Protect)
		f.Fails("plan", `deletion_policy is "protect"`)
	}
	f.Addon(fixture.Podinfo, `release_name = "app"`, `target_namespace = "app"`, `storage_namespace = "app"`)
	f.Settles("0 destroyed")

	late := func(name string, generation int) {
		f.Write("late.tf", fmt.Sprintf("resource \"terraform_data\" \"name\" {\ninput = %q\ntriggers_replace = %d\n}", name, generation))
		f.Addon(fixture.Podinfo, "release_name = terraform_data.name.output")
	}
	late("app", 1)
	uid := f.UID("helmrelease/app")
	f.Settles("capt_flux_addon.this must be replaced")
	f.Equal(f.UID("helmrelease/app"), uid)
	late("other", 2)
	f.Settles("capt_flux_addon.this must be replaced")
	f.Has(f.UID("helmrelease/app"), "!"+uid)
	f.Equal(f.Get("helmrelease/app", ".spec.releaseName"), "other")
}

func TestAdoptionAppliesWhatARecordDoesNotShow(t *testing.T) {
	f := fixture.New(t)
	const random = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: random}\ndata: {key: {{ randAlpha 9 }}, revision: r{{ .Release.Revision }} }\n"
	f.WriteChart("chart", fixture.OnlyTemplate(fixture.GreetingConfigMap+random))
	adopt := func(replacement, revisions string) {
		f.Helm("install app --set greeting=RAW", f.Project.Dir+"/chart")
		f.Blocks(fixture.ReleaseKind.Block("this", "RAW", fixture.Take, `postrender = { binary_path = "sed", args = ["s/RAW/`+replacement+`/"] }`))
		f.Settles()
		f.Shows(fixture.ReleaseKind, replacement)
		f.Equal(f.Revisions(), revisions)
		f.Succeeds("destroy")
	}
	adopt("rendered", "1:superseded 2:deployed")
	adopt("RAW", "1:deployed")
}

func TestAdoptedFieldsLeaveWithTheYAML(t *testing.T) {
	f := fixture.New(t)
	before, after := f.AdoptedObjects()
	f.Manifests(before, "take_ownership = true")
	f.Settles()
	f.Manifests(after, "take_ownership = true")
	f.Settles()
	f.AdoptedFieldsAreGone()
}
