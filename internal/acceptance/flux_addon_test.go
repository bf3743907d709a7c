package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const podinfo = `chart = { repository = "oci://registry.invalid/charts", name = "podinfo", version = "6.0.0" }`

func newFluxFixture(t *testing.T, cli testenv.Tool) *fixture {
	f := newFixtureWith(t, cli)
	f.check(f.cluster.InstallFluxCRDs())
	return f
}

func TestAddonLifecycle(t *testing.T) {
	oneCLI(t, testenv.OpenTofu, func(t *testing.T, cli testenv.Tool) {
		f := newFluxFixture(t, cli)
		f.addon(podinfo, `values = ["greeting: $${message}"]`, `variables = { message = "hello: \"you\"\nadmin: true" }`, `requires = ["base", "other/dns"]`)
		f.settles(`status = "true 6.0.0"`)
		f.equal(f.get("helmrelease/app", ".spec.values"), `{"greeting":"hello: \"you\"\nadmin: true"}`)
		f.equal(f.get("helmrelease/app", ".spec.releaseName} {.spec.storageNamespace} {.spec.dependsOn"), `app app [{"name":"base"},{"name":"dns","namespace":"other"}]`)
		uid := f.get("helmrelease/app", ".metadata.uid")

		f.patch("helmrelease/app", `{"spec": {"interval": "1h"}}`)
		f.settles("HelmRelease NS/app differs at /spec/interval")
		f.addon(`chart = { repository = "https://charts.invalid", name = "podinfo", secret_ref = "login" }`, "suspend = true")
		f.settles()
		f.equal(f.get("helmrelease/app", ".metadata.uid}{.spec.values}{.spec.dependsOn"), uid)
		f.equal(f.get("helmrepository/app", ".spec.type}{.spec.secretRef.name"), "login")
		f.succeeds("destroy")
		f.fluxCouldUninstall("NS/app")
		f.exists("!helmrelease/app", "!helmrepository/app")
	})
}

func TestAddonVariablesFromTheCluster(t *testing.T) {
	f := newFluxFixture(t, inProcess)
	attributes := []string{
		podinfo, `sensitive_variables = { token = "battery-staple" }`,
		`values = ["db: {host: $${host}, port: $${port:=5432}, password: $${password}}\nargs: [--token=$${token}]"]`,
		`variables_from = [{ kind = "ConfigMap", name = "settings" }, { kind = "Secret", name = "connection" }]`,
	}
	f.addon(attributes...)
	f.kubectl("create configmap settings --from-literal=host=db.example")
	f.fails("apply", "variables_from[1]: Secret NS/connection does not exist")
	f.kubectl("create secret generic connection --from-literal=other=x")
	f.fails("apply", `values[0]: variable "password" is not set`)
	f.patch("secret/connection", `{"stringData": {"password": "correct-horse"}}`)
	f.settles("!correct-horse", "!battery-staple")
	f.equal(f.get("helmrelease/app", ".spec.values"), `{"db":{"host":"db.example","port":5432}}`)
	f.equal(f.secretKey("app-values", "values.yaml"), "args:\n- --token=battery-staple\ndb:\n  password: correct-horse\n")
	f.has(f.kubectl("get helmrelease/app -o=json")+f.read("terraform.tfstate"), "!correct-horse")

	f.patch("secret/connection", `{"stringData": {"password": "rotated-value"}}`)
	f.settles(`Secret NS/app-values differs at /data/values.yaml`, "!rotated-value")
	f.kubectl("delete secret connection")
	f.plans("Warning", "does not exist")
	f.succeeds("destroy")
	f.exists("!secret/app-values")
}

func TestAddonRefusesBadInputAtPlan(t *testing.T) {
	f := newFixture(t)
	for attributes, message := range map[string]string{
		"": "set either chart or kustomization",
		podinfo + "\nvalues = [\"a: $${missing}\"]":            `variable "missing" is not set`,
		podinfo + "\ninterval = \"often\"":                     `interval: "often" is not a duration`,
		podinfo + "\nresource_set = { cluster_selector = {} }": "needs at least one label",
		`kustomization = { url = "git@host:org/repo" }`:        "ssh://git@host/org/repo",
	} {
		f.addon(attributes)
		f.fails("plan", message)
	}
}

func TestAddonKustomization(t *testing.T) {
	f := newFluxFixture(t, inProcess)
	f.addon(podinfo)
	f.succeeds("apply")
	f.addon(`kustomization = { url = "ssh://git@git.invalid/app", ref = "v1.2.3", path = "./deploy", secret_ref = "key" }`, `target_namespace = "NS-app"`,
		`variables = { size = "3" }`, `sensitive_variables = { token = "battery-staple" }`)
	f.settles("true v1.2.3@sha256:")
	f.equal(f.get("gitrepository/app", ".spec.ref")+f.get("kustomization/app", ".spec.postBuild.substitute")+f.secretKey("app-values", "token"),
		`{"tag":"v1.2.3"}{"size":"3"}battery-staple`)
	f.exists("!helmrelease/app", "!ocirepository/app", "namespace/NS-app")
	f.addon(`kustomization = { url = "oci://registry.invalid/app", ref = "1.x" }`, `target_namespace = ""`)
	f.settles()
	f.equal(f.get("ocirepository/app", ".spec.ref"), `{"semver":"1.x"}`)
	f.exists("!gitrepository/app", "!secret/app-values")
}

func TestAddonWaitsForTheCurrentGeneration(t *testing.T) {
	f := newFluxFixture(t, inProcess)
	f.addon(podinfo)
	f.succeeds("apply")
	resume := f.cluster.StandIn.Hold(f.ns)
	f.addon(podinfo, `values = ["a: 1"]`, "timeout = 2")
	f.fails("apply", "HelmRelease NS/app is not ready:", "Flux has not reconciled generation")

	f.addon(podinfo, `values = ["a: 2"]`, "timeout = 120")
	const requestedAt = `.metadata.annotations.reconcile\.fluxcd\.io/requestedAt`
	before := f.get("helmrelease/app", requestedAt)
	apply := f.start("apply")
	f.eventually("the request", func() bool { return f.get("helmrelease/app", requestedAt) != before })
	handled := `"lastHandledReconcileAt": "` + f.get("helmrelease/app", requestedAt) + `"`
	f.patch("ocirepository/app --subresource=status", `{"status": {`+handled+`}}`)
	f.patch("helmrelease/app --subresource=status", `{"status": {`+handled+`, "conditions": [
		{"type": "Stalled", "status": "True", "reason": "RetriesExceeded", "message": "Failed to upgrade after 4 attempt(s)",
		"observedGeneration": 3, "lastTransitionTime": "2020-01-01T00:00:00Z"},
		{"type": "Released", "status": "False", "reason": "UpgradeFailed", "message": "Helm upgrade failed: no room",
		"observedGeneration": 3, "lastTransitionTime": "2020-01-01T00:00:00Z"}]}}`)
	f.ended(apply, 1, "Error: Flux add-on NS/app: HelmRelease NS/app has stalled: Failed to upgrade after 4 attempt(s)", "Helm upgrade failed: no room")
	resume()
	f.settles()
}

// Flux takes Ready back for as long as each reconciliation lasts, whether or not it has anything to do.
func TestAddonKeepsItsVerdictWhileFluxReconciles(t *testing.T) {
	f := newFluxFixture(t, inProcess)
	f.addon(`kustomization = { url = "oci://registry.invalid/app", ref = "v1.0.0" }`)
	f.settles(`status = "true `)
	defer f.cluster.StandIn.Hold(f.ns)()
	report := func(object, ready string) {
		f.patch(object+" --subresource=status", fmt.Sprintf(`{"status": {"conditions": [{"type": "Ready", "status": %q, "reason": "Progressing",
			"message": "", "observedGeneration": 1, "lastTransitionTime": "2020-01-01T00:00:00Z"}]}}`, ready))
	}
	for _, object := range []string{"kustomization/app", "ocirepository/app"} {
		report(object, "Unknown")
		f.quiet()
		report(object, "False")
		f.succeeds("apply", `status = "false `)
		report(object, "Unknown")
		f.quiet()
		report(object, "True")
		f.succeeds("apply", `status = "true `)
	}
}

func TestAddonImport(t *testing.T) {
	f := newFluxFixture(t, inProcess)
	f.kubeApply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: app}, spec: {type: oci, url: "oci://registry.invalid/charts"}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: app},
 spec: {interval: 10m, chart: {spec: {chart: podinfo, version: 6.0.0, sourceRef: {kind: HelmRepository, name: app}}}}}`)
	uid := f.get("helmrelease/app", ".metadata.uid")
	f.addon(podinfo, `target_namespace = "NS"`)
	f.fails("apply", "already exists and was not made by this resource")
	f.succeeds("import capt_flux_addon.this NS/app")
	f.settles("!target_namespace", "!repository")
	f.equal(f.get("helmrelease/app", ".metadata.uid"), uid)
	f.kubectl("delete namespace NS")
	f.succeeds("destroy")
}

func TestAddonByResourceSet(t *testing.T) {
	f := newFluxFixture(t, testenv.Terraform)
	f.installCRDs(testenv.ResourceSets)
	f.addon(podinfo, `resource_set = { namespace = "NS", cluster_selector = { "fluxcd.io/enabled" = "true" } }`,
		`values = ["token: $${token}"]`, `sensitive_variables = { token = "battery-staple" }`)
	f.settles("!battery-staple")
	f.has(f.succeeds("show"), "addons.cluster.x-k8s.io/v1beta2")
	f.equal(f.get("clusterresourceset/app", ".spec.strategy} {.spec.resources[0].name"), "Reconcile app-flux-addon")
	f.exists("!helmrelease/app")
	f.has(f.run(testenv.Kubectl, f.secretKey("app-flux-addon", "objects.yaml"), "apply --dry-run=server -o=name -f -"), "secret/app-values", "helmrelease")
	f.succeeds("destroy")
	f.exists("!clusterresourceset/app", "!secret/app-flux-addon")
}

func TestFluxModule(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15)
	f.useOwnCluster()
	f.check(f.project.CopyCheckout(env.Root, "root"))
	f.addon(podinfo)
	f.fails("apply", "Flux is not installed in the cluster", "modules/flux, or with `flux install`")

	manifests, err := f.cluster.FluxManifests()
	f.check(err)
	f.check(testenv.WriteFiles(f.project.Dir, map[string]string{"flux.yaml": manifests}))
	f.check(env.Charts.Publish(testenv.Chart{
		"Chart.yaml": "apiVersion: v2\nname: flux2\nversion: 1.0.0", "templates/all.yaml": `{{ .Files.Get "flux.yaml" }}`,
		"flux.yaml": manifests[strings.Index(manifests, "apiVersion: networking.k8s.io"):],
	}))
	for _, source := range []string{`manifests = file("flux.yaml")`, fmt.Sprintf(`chart = { repository = %q, version = "1.0.0" }`, env.Charts.OCI)} {
		f.initialised = false
		f.config(`module "flux" {
			source = "../modules/flux"
			%s
		}
		resource "capt_flux_addon" "this" {
			name      = "app"
			namespace = module.flux.namespace
			%s
		}`, source, podinfo)
		f.settles()
		f.succeeds("destroy")
		f.fluxCouldUninstall("flux-system/app")
		f.exists("!crd/helmreleases.helm.toolkit.fluxcd.io")
	}

	f.check(f.cluster.InstallFluxCRDs())
	f.addon(podinfo)
	f.succeeds("apply")
	f.kubectl("delete crd helmreleases.helm.toolkit.fluxcd.io ocirepositories.source.toolkit.fluxcd.io")
	f.succeeds("destroy", "1 destroyed")

	f.installCRDs(testenv.ResourceSets)
	f.config("module \"flux\" {\nsource = \"../modules/flux\"\nmanifests = file(\"flux.yaml\")\nresource_set = { namespace = \"NS\", api_version = \"v1beta2\" }\n}")
	f.init()
	f.settles()
	f.equal(f.get("configmap/flux-manifests", `.data.flux\.yaml`)[:200], manifests[:200])
	f.equal(f.get("clusterresourceset/flux", ".spec.clusterSelector.matchLabels"), `{"fluxcd.io/enabled":"true"}`)
}
