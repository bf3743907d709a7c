package flux_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func fromGit(ref string) string {
	return fmt.Sprintf("kustomization = { url = \"https://git.invalid/app\", ref = %q }\ntarget_namespace = \"NS\"", ref)
}

func TestAddonIsNotReadyOnTheOldRevision(t *testing.T) {
	f := fixture.New(t)
	for _, source := range []func(version string) string{fromGit, func(version string) string { return strings.Replace(fixture.Podinfo, "6.0.0", version, 1) }} {
		f.Addon(source("1.0.0"))
		f.Settles(`status = "true 1.0.0`)
		f.Addon(source(testenv.MissingVersion), "timeout = 3")
		f.Fails("apply", "is not ready", "couldn't find remote ref 9.9.9")
		f.Succeeds("apply -refresh-only", `status = "false 1.0.0`)
		f.Addon(source("2.0.0"))
		f.Settles(`status = "true 2.0.0`)
	}
}

func TestKustomizationIsDestroyedOnlyWithItsObjects(t *testing.T) {
	f := fixture.New(t)
	f.Addon(fromGit("main"))
	f.Succeeds("apply")
	f.Addon(fromGit("main"), "timeout = 2", "wait = false")
	f.Succeeds("apply")
	f.KubeApply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: balancer, finalizers: [example.test/cloud]}}`)
	f.Patch("kustomization/app --subresource=status", fmt.Sprintf(`{"status": {"inventory": {"entries": [{"id": "%s_balancer__ConfigMap", "v": "v1"}]}}}`, f.NS))
	f.Fails("destroy", "is held by finalizer")
	f.Kubectl("wait --for=delete kustomization/app")
	f.Fails("destroy", "ConfigMap NS/balancer is held by finalizer example.test/cloud")
	f.Patch("configmap/balancer", fixture.NoFinalizers)
	f.Succeeds("destroy")
	f.Exists("!gitrepositories")
}

func TestAddonPassesTimeoutAndDriftOn(t *testing.T) {
	f := fixture.New(t)
	drift := `drift = { mode = "correct", ignore = [{ kind = "Deployment", paths = ["/spec/replicas"] }, { name = "a.b" }] }`
	f.Addon(fixture.Podinfo, "timeout = 600", drift)
	f.Settles()
	f.Equal(f.Get("helmrelease/app", ".spec.timeout} {.spec.driftDetection"),
		`10m0s {"ignore":[{"paths":["/spec/replicas"],"target":{"kind":"Deployment"}},{"paths":[""],"target":{"name":"a\\.b"}}],"mode":"enabled"}`)
	f.Succeeds("state rm capt_flux_addon.this")
	f.Succeeds("import capt_flux_addon.this NS/app")
	f.Plans("!timeout", "!drift", "!repository", "!version")
	f.Addon(fromGit("main"), drift)
	f.Fails("plan", "drift: this is only for a chart")
}

func TestOCIChartGetsTheSourceThatTakesItsLogin(t *testing.T) {
	f := fixture.New(t)
	f.Kubectl("create secret docker-registry docker --docker-server=registry.invalid --docker-username=u --docker-password=p")
	f.Kubectl("create secret generic basic --from-literal=username=u --from-literal=password=p")
	withLogin := func(name string) string {
		return strings.Replace(fixture.Podinfo, " }", fmt.Sprintf(", secret_ref = %q }", name), 1)
	}
	f.Addon(withLogin("docker"))
	f.Settles()
	f.Equal(f.Get("ocirepository/app", ".spec.url} {.spec.ref.tag"), "oci://registry.invalid/charts/podinfo 6.0.0")
	uid := f.UID("helmrelease/app")
	f.Addon(withLogin("basic"))
	f.Settles()
	f.Exists("helmrepository/app", "!ocirepository/app")
	f.Equal(f.UID("helmrelease/app"), uid)
}

func TestAddonOfFormatZeroGetsNewFieldsWithItsNextChange(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	f.InstallCRDs(testenv.ResourceSets)
	config := func(more string) {
		block := func(name, source string) string {
			return fmt.Sprintf("resource \"capt_flux_addon\" %q {\nname = %[1]q\nnamespace = \"NS\"\ntimeout = 600\n%s\n%s\n}", name, source, more)
		}
		f.Blocks(block("chart", fixture.Podinfo), block("git", fromGit("main")), block("fleet", fromGit("main")+"\nresource_set = { namespace = \"NS\", cluster_selector = { a = \"b\" } }"))
	}
	f.UseProvider(fixture.FormatZero)
	config("")
	f.Succeeds("apply")
	uid := f.UID("helmrelease/chart")
	f.UseProvider(fixture.Env.Provider)
	f.Quiet()
	config(`interval = "1h"`)
	f.Settles("0 destroyed")
	f.Equal(f.Get("helmrelease/chart", ".metadata.uid} {.spec.timeout} {.spec.chart.spec.chart"), uid+" 10m0s podinfo")
	f.Equal(f.Get("kustomization/git", ".spec.deletionPolicy"), "WaitForTermination")

	// Only a set that never patches may carry a namespace.
	f.Has(f.SecretKey("fleet-flux-addon", "objects.yaml"), "!kind: Namespace")
	f.Has(f.SecretKey("fleet-flux-addon-namespace", "objects.yaml"), "kind: Namespace")
	f.Equal(f.Get("clusterresourceset/fleet-flux-addon-namespace", ".spec.strategy"), "ApplyOnce")
}

func TestImportLeavesASharedSource(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.KubeApply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: shared}, spec: {url: "https://charts.invalid"}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: app},
 spec: {interval: 10m, chart: {spec: {chart: podinfo, sourceRef: {kind: HelmRepository, name: shared}}}}}`)
	f.Blocks(fixture.ImportBlock("capt_flux_addon.this", "NS/app"))
	f.Succeeds("plan -generate-config-out=generated.tf", "https://charts.invalid")
	f.Settles()
	f.Succeeds("destroy")
	f.Exists("helmrepository/shared", "!helmrepository/app")
}

func TestFluxModuleUsesAServedResourceSetVersion(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	f.UseOwnCluster()
	f.Check(f.Project.CopyCheckout(fixture.Env.Root, "root"))
	f.InstallCRDs(testenv.ResourceSets)
	flux := func(version string) {
		f.Config("module \"flux\" {\nsource = \"../modules/flux\"\nmanifests = \"# toolkit.fluxcd.io\"\nresource_set = { namespace = \"NS\", api_version = %s }\n}", version)
	}
	flux(`"v1beta1"`)
	f.Settles()
	flux("null")
	f.Quiet()
	for _, served := range []string{"v1beta2", "v1beta1"} {
		for i, version := range strings.Fields(f.Get("crd/clusterresourcesets.addons.cluster.x-k8s.io", ".spec.versions[*].name")) {
			f.Kubectl("patch --type=json crd/clusterresourcesets.addons.cluster.x-k8s.io -p", fmt.Sprintf(`[{"op": "replace", "path": "/spec/versions/%d/served", "value": %t}]`, i, version == served))
		}
		f.Quiet()
		f.Succeeds("destroy")
		f.Settles()
	}
}

func TestKubeconfigWithExecWarnsOfClusterAPI(t *testing.T) {
	f := fixture.New(t)
	for secret, warning := range map[string]string{`{ namespace = "NS" }`: "Cluster API refuses a kubeconfig with exec", `{ namespace = "NS", name = "for-people" }`: "!Warning"} {
		f.Config("resource \"capt_kubeconfig\" \"this\" {\ncluster_name = \"a\"\nendpoint = \"https://a.example\"\nauth = { exec = { command = \"login\" } }\nsecret = %s\n}", secret)
		f.Settles(warning)
	}
}
