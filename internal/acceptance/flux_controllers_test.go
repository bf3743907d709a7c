package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func fromGit(ref string) string {
	return fmt.Sprintf("kustomization = { url = \"https://git.invalid/app\", ref = %q }\ntarget_namespace = \"NS\"", ref)
}

func TestAddonIsNotReadyOnTheOldRevision(t *testing.T) {
	f := newFluxFixture(t, inProcess)
	for _, source := range []func(version string) string{fromGit, func(version string) string { return strings.Replace(podinfo, "6.0.0", version, 1) }} {
		f.addon(source("1.0.0"))
		f.settles(`status = "true 1.0.0`)
		f.addon(source(testenv.MissingVersion), "timeout = 3")
		f.fails("apply", "is not ready", "couldn't find remote ref 9.9.9")
		f.succeeds("apply -refresh-only", `status = "false 1.0.0`)
		f.addon(source("2.0.0"))
		f.settles(`status = "true 2.0.0`)
	}
}

func TestKustomizationIsDestroyedOnlyWithItsObjects(t *testing.T) {
	f := newFluxFixture(t, inProcess)
	f.addon(fromGit("main"))
	f.succeeds("apply")
	f.addon(fromGit("main"), "timeout = 2", "wait = false")
	f.succeeds("apply")
	f.kubeApply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: balancer, finalizers: [example.test/cloud]}}`)
	f.patch("kustomization/app --subresource=status", fmt.Sprintf(`{"status": {"inventory": {"entries": [{"id": "%s_balancer__ConfigMap", "v": "v1"}]}}}`, f.ns))
	f.fails("destroy", "is held by finalizer")
	f.kubectl("wait --for=delete kustomization/app")
	f.fails("destroy", "ConfigMap NS/balancer is held by finalizer example.test/cloud")
	f.patch("configmap/balancer", noFinalizers)
	f.succeeds("destroy")
	f.exists("!gitrepositories")
}

func TestAddonPassesTimeoutAndDriftOn(t *testing.T) {
	f := newFluxFixture(t, inProcess)
	drift := `drift = { mode = "correct", ignore = [{ kind = "Deployment", paths = ["/spec/replicas"] }, { name = "a.b" }] }`
	f.addon(podinfo, "timeout = 600", drift)
	f.settles()
	f.equal(f.get("helmrelease/app", ".spec.timeout} {.spec.driftDetection"),
		`10m0s {"ignore":[{"paths":["/spec/replicas"],"target":{"kind":"Deployment"}},{"paths":[""],"target":{"name":"a\\.b"}}],"mode":"enabled"}`)
	f.succeeds("state rm capt_flux_addon.this")
	f.succeeds("import capt_flux_addon.this NS/app")
	f.plans("!timeout", "!drift", "!repository", "!version")
	f.addon(fromGit("main"), drift)
	f.fails("plan", "drift: this is only for a chart")
}

func TestOCIChartGetsTheSourceThatTakesItsLogin(t *testing.T) {
	f := newFluxFixture(t, inProcess)
	f.kubectl("create secret docker-registry docker --docker-server=registry.invalid --docker-username=u --docker-password=p")
	f.kubectl("create secret generic basic --from-literal=username=u --from-literal=password=p")
	withLogin := func(name string) string {
		return strings.Replace(podinfo, " }", fmt.Sprintf(", secret_ref = %q }", name), 1)
	}
	f.addon(withLogin("docker"))
	f.settles()
	f.equal(f.get("ocirepository/app", ".spec.url} {.spec.ref.tag"), "oci://registry.invalid/charts/podinfo 6.0.0")
	uid := f.uid("helmrelease/app")
	f.addon(withLogin("basic"))
	f.settles()
	f.exists("helmrepository/app", "!ocirepository/app")
	f.equal(f.uid("helmrelease/app"), uid)
}

func TestAddonOfFormatZeroGetsNewFieldsWithItsNextChange(t *testing.T) {
	f := newFluxFixture(t, testenv.Terraform15)
	f.installCRDs(testenv.ResourceSets)
	config := func(more string) {
		block := func(name, source string) string {
			return fmt.Sprintf("resource \"capt_flux_addon\" %q {\nname = %[1]q\nnamespace = \"NS\"\ntimeout = 600\n%s\n%s\n}", name, source, more)
		}
		f.blocks(block("chart", podinfo), block("git", fromGit("main")), block("fleet", fromGit("main")+"\nresource_set = { namespace = \"NS\", cluster_selector = { a = \"b\" } }"))
	}
	f.useProvider(formatZero)
	config("")
	f.succeeds("apply")
	uid := f.uid("helmrelease/chart")
	f.useProvider(env.Provider)
	f.quiet()
	config(`interval = "1h"`)
	f.settles("0 destroyed")
	f.equal(f.get("helmrelease/chart", ".metadata.uid} {.spec.timeout} {.spec.chart.spec.chart"), uid+" 10m0s podinfo")
	f.equal(f.get("kustomization/git", ".spec.deletionPolicy"), "WaitForTermination")

	// Only a set that never patches may carry a namespace.
	f.has(f.secretKey("fleet-flux-addon", "objects.yaml"), "!kind: Namespace")
	f.has(f.secretKey("fleet-flux-addon-namespace", "objects.yaml"), "kind: Namespace")
	f.equal(f.get("clusterresourceset/fleet-flux-addon-namespace", ".spec.strategy"), "ApplyOnce")
}

func TestImportLeavesASharedSource(t *testing.T) {
	f := newFluxFixture(t, testenv.Terraform)
	f.kubeApply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: shared}, spec: {url: "https://charts.invalid"}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: app},
 spec: {interval: 10m, chart: {spec: {chart: podinfo, sourceRef: {kind: HelmRepository, name: shared}}}}}`)
	f.blocks(importBlock("capt_flux_addon.this", "NS/app"))
	f.succeeds("plan -generate-config-out=generated.tf", "https://charts.invalid")
	f.settles()
	f.succeeds("destroy")
	f.exists("helmrepository/shared", "!helmrepository/app")
}

func TestFluxModuleUsesAServedResourceSetVersion(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15)
	f.useOwnCluster()
	f.check(f.project.CopyCheckout(env.Root, "root"))
	f.installCRDs(testenv.ResourceSets)
	flux := func(version string) {
		f.config("module \"flux\" {\nsource = \"../modules/flux\"\nmanifests = \"# toolkit.fluxcd.io\"\nresource_set = { namespace = \"NS\", api_version = %s }\n}", version)
	}
	flux(`"v1beta1"`)
	f.settles()
	flux("null")
	f.quiet()
	for _, served := range []string{"v1beta2", "v1beta1"} {
		for i, version := range strings.Fields(f.get("crd/clusterresourcesets.addons.cluster.x-k8s.io", ".spec.versions[*].name")) {
			f.kubectl("patch --type=json crd/clusterresourcesets.addons.cluster.x-k8s.io -p", fmt.Sprintf(`[{"op": "replace", "path": "/spec/versions/%d/served", "value": %t}]`, i, version == served))
		}
		f.quiet()
		f.succeeds("destroy")
		f.settles()
	}
}

func TestKubeconfigWithExecWarnsOfClusterAPI(t *testing.T) {
	f := newFixture(t)
	for secret, warning := range map[string]string{`{ namespace = "NS" }`: "Cluster API refuses a kubeconfig with exec", `{ namespace = "NS", name = "for-people" }`: "!Warning"} {
		f.config("resource \"capt_kubeconfig\" \"this\" {\ncluster_name = \"a\"\nendpoint = \"https://a.example\"\nauth = { exec = { command = \"login\" } }\nsecret = %s\n}", secret)
		f.settles(warning)
	}
}
