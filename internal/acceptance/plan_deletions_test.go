package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const protect = `deletion_policy = "protect"`

var (
	widgetV2 = strings.Replace(widget, "/v1", "/v2", 1)
	// widgetCRDV2 serves v2, and v1 unless that is switched off.
	widgetCRDV2 = widgetCRD + "    - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}\n"
)

func TestDeferredVersionKeepsTheObject(t *testing.T) {
	f := newFixture(t)
	f.check(f.cluster.InstallCRDs(f.expand(widgetCRD)))
	f.manifests([]string{widget}, "defer_unserved = true")
	f.succeeds("apply")
	const object = "widgets.NS.example.test/one"
	uid := f.uid(object)
	f.manifests([]string{strings.Replace(widgetV2, "size: 1", "size: 2", 1)}, "defer_unserved = true")
	f.settles("1 objects wait for their CRDs")
	f.check(f.cluster.InstallCRDs(f.expand(widgetCRDV2)))
	f.settles()
	f.equal(f.get(object, ".metadata.uid} {.spec.size"), uid+" 2")

	f.manifests([]string{strings.Replace(widget, "/v1", "/v3", 1)}, "defer_unserved = true")
	f.settles()
	f.succeeds("destroy")
	f.exists("!" + object)
}

func TestAtomicRollbackKeepsAnObjectWhoseOldVersionIsGone(t *testing.T) {
	f := newFixture(t)
	f.install([]string{"crds/widget.yaml", widgetCRD, "templates/widget.yaml", widget}, "atomic = true")
	uid := f.uid("widgets.NS.example.test/one")
	f.writeChart("chart", testenv.Chart{"crds/widget.yaml": strings.Replace(widgetCRDV2, "served: true", "served: false", 1), "templates/widget.yaml": widgetV2})
	f.release("atomic = true", "values_object = { replicas = -1 }")
	f.fails("apply", "rolled back to revision 1")
	f.equal(f.uid("widgets.v2.NS.example.test/one"), uid)
}

func TestDeletionPolicyCoversRemovedDocuments(t *testing.T) {
	f := newFixture(t)
	one := configMapNamed("one")
	two := configMapNamed("two")
	f.manifests([]string{one, two}, protect)
	f.succeeds("apply")
	f.manifests([]string{one}, protect)
	f.fails("plan", `deletion_policy is "protect", and this change would delete ConfigMap NS/two`)

	f.write("objects.yaml", strings.Replace(one, "value", "changed", 1))
	f.config("resource \"terraform_data\" \"late\" { input = file(\"objects.yaml\") }\nresource \"capt_manifests\" \"this\" {\nyaml = terraform_data.late.output\n%s\n}", protect)
	f.plans()
	f.fails("apply", "this change would delete ConfigMap NS/two")
	f.equal(f.get("configmap/one configmap/two", ".items[*].data.key"), "value value")

	f.manifests([]string{one}, `deletion_policy = "abandon"`)
	f.settles()
	f.equal(f.get("configmap/two", ".data.key}{.metadata.annotations"), "value")
}

func TestProtectRefusesAnUpgradeThatLosesData(t *testing.T) {
	f := newFixture(t)
	optional := func(name, document string) []string {
		return []string{"templates/" + name + ".yaml", fmt.Sprintf("{{ if ne .Values.without %q }}\n%s\n{{ end }}", name, document)}
	}
	files := [][]string{
		optional("claim", "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"),
		optional("namespace", "{apiVersion: v1, kind: Namespace, metadata: {name: NS-more}}"), optional("crd", widgetCRD), optional("plain", configMapNamed("plain")),
	}
	without := func(name string) { f.release(protect, "wait = false", `values_object = { without = "`+name+`" }`) }
	for _, file := range files {
		f.writeChart("chart", env.AppChart().With(file...))
	}
	without("nothing")
	f.succeeds("apply")
	for name, object := range map[string]string{"claim": "PersistentVolumeClaim NS/data", "namespace": "Namespace NS-more", "crd": "CustomResourceDefinition widgets"} {
		without(name)
		f.fails("apply", `deletion_policy is "protect", and this change would delete `+object)
	}
	f.equal(f.revisions(), "1:deployed")
	without("plain")
	f.settles()
	f.exists("!configmap/plain")
}

func TestAddonChangeThatUninstallsIsAReplacement(t *testing.T) {
	f := newFluxFixture(t, testenv.Terraform)
	f.addon(podinfo, protect)
	f.succeeds("apply")
	for _, change := range []string{
		podinfo + "\nrelease_name = \"other\"", podinfo + "\ntarget_namespace = \"other\"", podinfo + "\nstorage_namespace = \"other\"",
		strings.Replace(podinfo, `"podinfo"`, `"other"`, 1), `kustomization = { url = "oci://registry.invalid/app" }`,
	} {
		f.addon(change, protect)
		f.fails("plan", `deletion_policy is "protect"`)
	}
	f.addon(podinfo, `release_name = "app"`, `target_namespace = "app"`, `storage_namespace = "app"`)
	f.settles("0 destroyed")

	late := func(name string, generation int) {
		f.write("late.tf", fmt.Sprintf("resource \"terraform_data\" \"name\" {\ninput = %q\ntriggers_replace = %d\n}", name, generation))
		f.addon(podinfo, "release_name = terraform_data.name.output")
	}
	late("app", 1)
	uid := f.uid("helmrelease/app")
	f.settles("capt_flux_addon.this must be replaced")
	f.equal(f.uid("helmrelease/app"), uid)
	late("other", 2)
	f.settles("capt_flux_addon.this must be replaced")
	f.has(f.uid("helmrelease/app"), "!"+uid)
	f.equal(f.get("helmrelease/app", ".spec.releaseName"), "other")
}

func TestAdoptionAppliesWhatARecordDoesNotShow(t *testing.T) {
	f := newFixture(t)
	const random = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: random}\ndata: {key: {{ randAlpha 9 }}, revision: r{{ .Release.Revision }} }\n"
	f.writeChart("chart", onlyTemplate(greetingConfigMap+random))
	adopt := func(replacement, revisions string) {
		f.helm("install app --set greeting=RAW", f.project.Dir+"/chart")
		f.blocks(releaseKind.block("this", "RAW", take, `postrender = { binary_path = "sed", args = ["s/RAW/`+replacement+`/"] }`))
		f.settles()
		f.shows(releaseKind, replacement)
		f.equal(f.revisions(), revisions)
		f.succeeds("destroy")
	}
	adopt("rendered", "1:superseded 2:deployed")
	adopt("RAW", "1:deployed")
}

func TestAdoptedFieldsLeaveWithTheYAML(t *testing.T) {
	f := newFixture(t)
	before, after := f.adoptedObjects()
	f.manifests(before, "take_ownership = true")
	f.settles()
	f.manifests(after, "take_ownership = true")
	f.settles()
	f.adoptedFieldsAreGone()
}
