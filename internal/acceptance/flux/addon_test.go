package flux_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestAddonLifecycle(t *testing.T) {
	fixture.OneCLI(t, testenv.OpenTofu, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewWith(t, cli)
		f.Addon(fixture.Podinfo, `values = ["greeting: $${message}"]`, `variables = { message = "hello: \"you\"\nadmin: true" }`, `requires = ["base", "other/dns"]`)
		f.Settles(`status = "true 6.0.0"`)
		f.Equal(f.Get("helmrelease/app", ".spec.values"), `{"greeting":"hello: \"you\"\nadmin: true"}`)
		f.Equal(f.Get("helmrelease/app", ".spec.releaseName} {.spec.storageNamespace} {.spec.dependsOn"), `app app [{"name":"base"},{"name":"dns","namespace":"other"}]`)
		uid := f.Get("helmrelease/app", ".metadata.uid")

		f.Patch("helmrelease/app", `{"spec": {"interval": "1h"}}`)
		f.Settles("HelmRelease NS/app differs at /spec/interval")
		f.Addon(`chart = { repository = "https://charts.invalid", name = "podinfo", secret_ref = "login" }`, "suspend = true")
		f.Settles()
		f.Equal(f.Get("helmrelease/app", ".metadata.uid}{.spec.values}{.spec.dependsOn"), uid)
		f.Equal(f.Get("helmrepository/app", ".spec.type}{.spec.secretRef.name"), "login")
		f.Succeeds("destroy")
		f.FluxCouldUninstall("NS/app")
		f.Exists("!helmrelease/app", "!helmrepository/app")
	})
}

func TestAddonVariablesFromTheCluster(t *testing.T) {
	f := fixture.New(t)
	attributes := []string{
		fixture.Podinfo, `sensitive_variables = { token = "battery-staple" }`,
		`values = ["db: {host: $${host}, port: $${port:=5432}, password: $${password}}\nargs: [--token=$${token}]"]`,
		`variables_from = [{ kind = "ConfigMap", name = "settings" }, { kind = "Secret", name = "connection" }]`,
	}
	f.Addon(attributes...)
	f.Kubectl("create configmap settings --from-literal=host=db.example")
	f.Fails("apply", "variables_from[1]: Secret NS/connection does not exist")
	f.Kubectl("create secret generic connection --from-literal=other=x")
	f.Fails("apply", `values[0]: variable "password" is not set`)
	f.Patch("secret/connection", `{"stringData": {"password": "correct-horse"}}`)
	f.Settles("!correct-horse", "!battery-staple")
	f.Equal(f.Get("helmrelease/app", ".spec.values"), `{"db":{"host":"db.example","port":5432}}`)
	f.Equal(f.SecretKey("app-values", "values.yaml"), "args:\n- --token=battery-staple\ndb:\n  password: correct-horse\n")
	f.Has(f.Kubectl("get helmrelease/app -o=json")+f.Read("terraform.tfstate"), "!correct-horse")

	f.Patch("secret/connection", `{"stringData": {"password": "rotated-value"}}`)
	f.Settles(`Secret NS/app-values differs at /data/values.yaml`, "!rotated-value")
	f.Kubectl("delete secret connection")
	f.Plans("Warning", "does not exist")
	f.Succeeds("destroy")
	f.Exists("!secret/app-values")
}

func TestAddonRefusesBadInputAtPlan(t *testing.T) {
	f := fixture.New(t)
	f.Addon(fixture.Podinfo, `interval = "often"`)
	f.Fails("plan", `interval: "often" is not a duration`)
}

func TestAddonKustomization(t *testing.T) {
	f := fixture.New(t)
	f.Addon(fixture.Podinfo)
	f.Succeeds("apply")
	f.Addon(`kustomization = { url = "ssh://git@git.invalid/app", ref = "v1.2.3", path = "./deploy", secret_ref = "key" }`, `target_namespace = "NS-app"`,
		`variables = { size = "3" }`, `sensitive_variables = { token = "battery-staple" }`)
	f.Settles("true v1.2.3@sha256:")
	f.Equal(f.Get("gitrepository/app", ".spec.ref")+f.Get("kustomization/app", ".spec.postBuild.substitute")+f.SecretKey("app-values", "token"),
		`{"tag":"v1.2.3"}{"size":"3"}battery-staple`)
	f.Exists("!helmrelease/app", "!ocirepository/app", "namespace/NS-app")
	f.Addon(`kustomization = { url = "oci://registry.invalid/app", ref = "1.x" }`, `target_namespace = ""`)
	f.Settles()
	f.Equal(f.Get("ocirepository/app", ".spec.ref"), `{"semver":"1.x"}`)
	f.Exists("!gitrepository/app", "!secret/app-values")
}

func TestAddonWaitsForTheCurrentGeneration(t *testing.T) {
	f := fixture.New(t)
	f.Addon(fixture.Podinfo)
	f.Succeeds("apply")
	resume := f.Cluster.StandIn.Hold(f.NS)
	f.Addon(fixture.Podinfo, `values = ["a: 1"]`, "timeout = 2")
	f.Fails("apply", "HelmRelease NS/app is not ready:", "Flux has not reconciled generation")

	f.Addon(fixture.Podinfo, `values = ["a: 2"]`, "timeout = 120")
	const requestedAt = `.metadata.annotations.reconcile\.fluxcd\.io/requestedAt`
	before := f.Get("helmrelease/app", requestedAt)
	apply := f.Start("apply")
	f.Eventually("the request", func() bool { return f.Get("helmrelease/app", requestedAt) != before })
	handled := `"lastHandledReconcileAt": "` + f.Get("helmrelease/app", requestedAt) + `"`
	f.Patch("ocirepository/app --subresource=status", `{"status": {`+handled+`}}`)
	f.Patch("helmrelease/app --subresource=status", `{"status": {`+handled+`, "conditions": [
		{"type": "Stalled", "status": "True", "reason": "RetriesExceeded", "message": "Failed to upgrade after 4 attempt(s)",
		"observedGeneration": 3, "lastTransitionTime": "2020-01-01T00:00:00Z"},
		{"type": "Released", "status": "False", "reason": "UpgradeFailed", "message": "Helm upgrade failed: no room",
		"observedGeneration": 3, "lastTransitionTime": "2020-01-01T00:00:00Z"}]}}`)
	f.Ended(apply, 1, "Error: Flux add-on NS/app: HelmRelease NS/app has stalled: Failed to upgrade after 4 attempt(s)", "Helm upgrade failed: no room")
	resume()
	f.Settles()
}

// Flux takes Ready back for as long as each reconciliation lasts, whether or not it has anything to do.
func TestAddonKeepsItsVerdictWhileFluxReconciles(t *testing.T) {
	f := fixture.New(t)
	f.Addon(`kustomization = { url = "oci://registry.invalid/app", ref = "v1.0.0" }`)
	f.Settles(`status = "true `)
	defer f.Cluster.StandIn.Hold(f.NS)()
	report := func(object, ready string) {
		f.Patch(object+" --subresource=status", fmt.Sprintf(`{"status": {"conditions": [{"type": "Ready", "status": %q, "reason": "Progressing",
			"message": "", "observedGeneration": 1, "lastTransitionTime": "2020-01-01T00:00:00Z"}]}}`, ready))
	}
	for _, object := range []string{"kustomization/app", "ocirepository/app"} {
		report(object, "Unknown")
		f.Quiet()
		report(object, "False")
		f.Succeeds("apply", `status = "false `)
		report(object, "Unknown")
		f.Quiet()
		report(object, "True")
		f.Succeeds("apply", `status = "true `)
	}
}

func TestAddonImport(t *testing.T) {
	f := fixture.New(t)
	f.KubeApply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: app}, spec: {type: oci, url: "oci://registry.invalid/charts"}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: app},
 spec: {interval: 10m, chart: {spec: {chart: podinfo, version: 6.0.0, sourceRef: {kind: HelmRepository, name: app}}}}}`)
	uid := f.Get("helmrelease/app", ".metadata.uid")
	f.Addon(fixture.Podinfo, `target_namespace = "NS"`)
	f.Fails("apply", "already exists and was not made by this resource")
	f.Succeeds("import capt_flux_addon.this NS/app")
	f.Settles("!target_namespace", "!repository")
	f.Equal(f.Get("helmrelease/app", ".metadata.uid"), uid)
	f.Kubectl("delete namespace NS")
	f.Succeeds("destroy")
}

func TestAddonByResourceSet(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.InstallCRDs(testenv.ResourceSets)
	f.Addon(fixture.Podinfo, `resource_set = { namespace = "NS", cluster_selector = { "fluxcd.io/enabled" = "true" } }`,
		`values = ["token: $${token}"]`, `sensitive_variables = { token = "battery-staple" }`)
	f.Settles("!battery-staple")
	f.Has(f.Succeeds("show"), "addons.cluster.x-k8s.io/v1beta2")
	f.Equal(f.Get("clusterresourceset/app", ".spec.strategy} {.spec.resources[0].name"), "Reconcile app-flux-addon")
	f.Exists("!helmrelease/app")
	f.Has(f.RunTool(testenv.Kubectl, f.SecretKey("app-flux-addon", "objects.yaml"), "apply --dry-run=server -o=name -f -"), "secret/app-values", "helmrelease")
	f.Succeeds("destroy")
	f.Exists("!clusterresourceset/app", "!secret/app-flux-addon")
}

func TestFluxModule(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	f.UseOwnCluster()
	f.Check(f.Project.CopyCheckout(fixture.Env.Root, "root"))
	f.Addon(fixture.Podinfo)
	f.Fails("apply", "Flux is not installed in the cluster", "modules/flux, or with `flux install`")

	manifests, err := f.Cluster.FluxManifests()
	f.Check(err)
	f.Check(testenv.WriteFiles(f.Project.Dir, map[string]string{"flux.yaml": manifests}))
	f.Check(fixture.Env.Charts.Publish(testenv.Chart{
		"Chart.yaml": "apiVersion: v2\nname: flux2\nversion: 1.0.0", "templates/all.yaml": `{{ .Files.Get "flux.yaml" }}`,
		"flux.yaml": manifests[strings.Index(manifests, "apiVersion: networking.k8s.io"):],
	}))
	for _, source := range []string{`manifests = file("flux.yaml")`, fmt.Sprintf(`chart = { repository = %q, version = "1.0.0" }`, fixture.Env.Charts.OCI)} {
		f.Initialised = false
		f.Config(`module "flux" {
			source = "../modules/flux"
			%s
		}
		resource "capt_flux_addon" "this" {
			name      = "app"
			namespace = module.flux.namespace
			%s
		}`, source, fixture.Podinfo)
		f.Settles()
		f.Succeeds("destroy")
		f.FluxCouldUninstall("flux-system/app")
		f.Exists("!crd/helmreleases.helm.toolkit.fluxcd.io")
	}

	f.Check(f.Cluster.InstallFluxCRDs())
	f.Addon(fixture.Podinfo)
	f.Succeeds("apply")
	f.Kubectl("delete crd helmreleases.helm.toolkit.fluxcd.io ocirepositories.source.toolkit.fluxcd.io")
	f.Succeeds("destroy", "1 destroyed")

	f.InstallCRDs(testenv.ResourceSets)
	f.Config("module \"flux\" {\nsource = \"../modules/flux\"\nmanifests = file(\"flux.yaml\")\nresource_set = { namespace = \"NS\", api_version = \"v1beta2\" }\n}")
	f.Init()
	f.Settles()
	f.Equal(f.Get("configmap/flux-manifests", `.data.flux\.yaml`)[:200], manifests[:200])
	f.Equal(f.Get("clusterresourceset/flux", ".spec.clusterSelector.matchLabels"), `{"fluxcd.io/enabled":"true"}`)
}
