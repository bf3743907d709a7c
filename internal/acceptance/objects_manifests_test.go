package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func configMapNamed(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + ", namespace: NS}\ndata: {key: value}\n"
}

const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: app, namespace: NS}, spec: {replicas: 1, selector: {matchLabels: {app: app}},
  template: {metadata: {labels: {app: app}}, spec: {containers: [{name: app, image: registry.invalid/app}]}}}}`

func TestManifestsLifecycle(t *testing.T) {
	oneCLI(t, testenv.Terraform15, func(t *testing.T, cli testenv.Tool) {
		f := newFixtureWith(t, cli)
		f.kubectl("delete namespace NS")
		const ignore = `drift = { ignore = [{ paths = ["/spec/replicas"] }] }`
		namespace := "{apiVersion: v1, kind: Namespace, metadata: {name: NS}}"
		f.manifests([]string{widget, configMapNamed("one"), configMapNamed("two"), deployment, widgetCRD, namespace}, ignore)
		f.settles()
		f.kubectl("scale deployment/app --replicas=2")
		f.quiet()
		f.patch("widgets.NS.example.test/one", `{"spec": {"size": 2}}`)
		f.settles("Widget NS/one differs at /spec/size")
		f.manifests([]string{widget, strings.Replace(configMapNamed("one"), "key:", "other:", 1), deployment, widgetCRD, namespace}, ignore)
		f.settles()
		f.equal(f.get("configmap/one", ".data")+f.get("deployment/app", ".spec.replicas"), `{"other":"value"}2`)
		f.exists("!configmap/two")
		f.succeeds("destroy")
		f.exists("!namespace/NS", "!crd/widgets.NS.example.test")
	})
}

func TestManifestsAsPeopleSaveThem(t *testing.T) {
	f := newFixture(t)
	f.manifests([]string{
		"\ufeff# only a comment\r\n", "", strings.ReplaceAll(configMapNamed("crlf"), "\n", "\r\n"),
		`{"apiVersion": "v1", "kind": "List", "items": [` + "\n\t" + `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "json", "namespace": "NS"}}]}`, "null",
	})
	f.settles()
	f.exists("configmap/crlf", "configmap/json")
	for text, message := range map[string]string{
		"kind: ConfigMap": "document 1 lacks apiVersion or kind",
		"a: [":            "yaml: not valid YAML",
		configMapNamed("one") + "---\n" + configMapNamed("one"): "ConfigMap NS/one is defined twice",
	} {
		f.manifests([]string{text})
		f.fails("plan", message)
	}
}

func TestManifestsOwnership(t *testing.T) {
	f := newFixture(t)
	f.kubectl("create configmap theirs")
	f.manifests([]string{configMapNamed("new"), configMapNamed("theirs")})
	f.fails("apply", "ConfigMap NS/theirs already exists and was not made by this resource; set take_ownership = true")
	f.exists("!configmap/new")
	f.manifests([]string{configMapNamed("new"), configMapNamed("theirs")}, "take_ownership = true")
	f.settles()

	second := f.another()
	second.manifests([]string{configMapNamed("theirs")})
	second.fails("apply", "already belongs to another resource")
	second.manifests([]string{configMapNamed("theirs")}, "take_ownership = true")
	second.settles()
	f.plans("ConfigMap NS/theirs already belongs to another resource")
	f.succeeds("destroy")
	f.exists("!configmap/new", "configmap/theirs")
}

func TestManifestsContinueAfterFailure(t *testing.T) {
	f := newFixture(t)
	broken := configMapNamed("broken") + "misspelt: field"
	f.manifests([]string{configMapNamed("one"), broken})
	f.fails("apply", "applying ConfigMap NS/broken", "misspelt", "the next apply continues it")
	uid := f.get("configmap/one", ".metadata.uid")
	f.manifests([]string{configMapNamed("one")})
	f.settles()
	f.equal(f.get("configmap/one", ".metadata.uid"), uid)

	f.manifests([]string{configMapNamed("one"), configMapNamed("half-way"), broken})
	f.fails("apply")
	f.manifests([]string{configMapNamed("one")})
	f.settles("ConfigMap NS/half-way is no longer wanted")
	f.exists("!configmap/half-way")

	defer f.cluster.StandIn.Hold(f.ns)()
	f.manifests([]string{deployment}, "timeout = 2")
	f.fails("apply", "timed out after 2s: not ready: Deployment NS/app")
}

func TestManifestsDestroyKeepsTheControllerUntilLast(t *testing.T) {
	f := newFixture(t)
	f.manifests([]string{widgetCRD, strings.Replace(widget, "name: one", "name: one, finalizers: [example.test/hold]", 1), deployment}, "timeout = 3")
	f.succeeds("apply")
	f.fails("destroy", "Widget NS/one is held by finalizer example.test/hold")
	f.exists("deployment/app")
	f.patch("widgets.NS.example.test/one", noFinalizers)
	f.succeeds("destroy")
	f.exists("!deployment/app")
}

func TestManifestsWaitQuietlyForTheirCRD(t *testing.T) {
	f := newFixture(t)
	f.manifests([]string{widget}, "timeout = 1")
	f.fails("apply", "install its CRD first")
	f.manifests([]string{widget}, "defer_unserved = true")
	f.settles("1 objects wait for their CRDs")
	f.check(f.cluster.InstallCRDs(f.expand(widgetCRD)))
	f.settles("Widget NS/one can now be created")
	f.exists("widgets.NS.example.test/one")
}

func TestEveryResourceCanBeAbandonedOrForgotten(t *testing.T) {
	f := newFixture(t)
	f.check(f.cluster.InstallFluxCRDs())
	proxy := f.useProxy()
	all := func(attribute string) {
		f.config(`resource "capt_manifests" "this" {
			yaml = %q
			%s
		}
		resource "capt_kubeconfig" "this" {
			cluster_name = "one"
			endpoint     = "https://cluster.example"
			auth         = { token = "a" }
			secret       = { namespace = "NS" }
			%[2]s
		}
		resource "capt_flux_addon" "this" {
			name      = "one"
			namespace = "NS"
			%[3]s
			%[2]s
		}`, configMapNamed("one"), attribute, podinfo)
	}
	all(`deletion_policy = "protect"`)
	f.succeeds("apply")
	f.equal(fmt.Sprint(strings.Count(f.exits(1, "destroy"), `Error: `)), "3")
	all(`deletion_policy = "abandon"`)
	f.succeeds("apply")
	f.succeeds("destroy")
	f.exists("configmap/one", "secret/one-kubeconfig", "helmrelease/one")

	all("forget_if_unreachable = true")
	f.succeeds("apply")
	proxy.Fail(f, failAll(503))
	f.fails("destroy")
	proxy.Close()
	f.succeeds("destroy", "3 destroyed")
}
