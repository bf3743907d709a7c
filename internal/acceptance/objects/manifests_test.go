package objects_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestManifestsLifecycle(t *testing.T) {
	fixture.OneCLI(t, testenv.Terraform15, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewWith(t, cli)
		f.Kubectl("delete namespace NS")
		const ignore = `drift = { ignore = [{ paths = ["/spec/replicas"] }] }`
		namespace := "{apiVersion: v1, kind: Namespace, metadata: {name: NS}}"
		f.Manifests([]string{fixture.Widget, fixture.ConfigMapNamed("one"), fixture.ConfigMapNamed("two"), fixture.Deployment, fixture.WidgetCRD, namespace}, ignore)
		f.Settles()
		f.Kubectl("scale deployment/app --replicas=2")
		f.Quiet()
		f.Patch("widgets.NS.example.test/one", `{"spec": {"size": 2}}`)
		f.Settles("Widget NS/one differs at /spec/size")
		f.Manifests([]string{fixture.Widget, strings.Replace(fixture.ConfigMapNamed("one"), "key:", "other:", 1), fixture.Deployment, fixture.WidgetCRD, namespace}, ignore)
		f.Settles()
		f.Equal(f.Get("configmap/one", ".data")+f.Get("deployment/app", ".spec.replicas"), `{"other":"value"}2`)
		f.Exists("!configmap/two")
		f.Succeeds("destroy")
		f.Exists("!namespace/NS", "!crd/widgets.NS.example.test")
	})
}

func TestManifestsAsPeopleSaveThem(t *testing.T) {
	f := fixture.New(t)
	f.Manifests([]string{
		"\ufeff# only a comment\r\n", "", strings.ReplaceAll(fixture.ConfigMapNamed("crlf"), "\n", "\r\n"),
		`{"apiVersion": "v1", "kind": "List", "items": [` + "\n\t" + `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "json", "namespace": "NS"}}]}`, "null",
	})
	f.Settles()
	f.Exists("configmap/crlf", "configmap/json")
	for text, message := range map[string]string{
		"kind: ConfigMap": "document 1 lacks apiVersion or kind",
		"a: [":            "yaml: not valid YAML",
		fixture.ConfigMapNamed("one") + "---\n" + fixture.ConfigMapNamed("one"): "ConfigMap NS/one is defined twice",
	} {
		f.Manifests([]string{text})
		f.Fails("plan", message)
	}
}

func TestManifestsOwnership(t *testing.T) {
	f := fixture.New(t)
	f.Kubectl("create configmap theirs")
	f.Manifests([]string{fixture.ConfigMapNamed("new"), fixture.ConfigMapNamed("theirs")})
	f.Fails("apply", "ConfigMap NS/theirs already exists and was not made by this resource; set take_ownership = true")
	f.Exists("!configmap/new")
	f.Manifests([]string{fixture.ConfigMapNamed("new"), fixture.ConfigMapNamed("theirs")}, "take_ownership = true")
	f.Settles()

	second := f.Another()
	second.Manifests([]string{fixture.ConfigMapNamed("theirs")})
	second.Fails("apply", "already belongs to another resource")
	second.Manifests([]string{fixture.ConfigMapNamed("theirs")}, "take_ownership = true")
	second.Settles()
	f.Plans("ConfigMap NS/theirs already belongs to another resource")
	f.Succeeds("destroy")
	f.Exists("!configmap/new", "configmap/theirs")
}

func TestManifestsContinueAfterFailure(t *testing.T) {
	f := fixture.New(t)
	broken := fixture.ConfigMapNamed("broken") + "misspelt: field"
	f.Manifests([]string{fixture.ConfigMapNamed("one"), broken})
	f.Fails("apply", "applying ConfigMap NS/broken", "misspelt", "the next apply continues it")
	uid := f.Get("configmap/one", ".metadata.uid")
	f.Manifests([]string{fixture.ConfigMapNamed("one")})
	f.Settles()
	f.Equal(f.Get("configmap/one", ".metadata.uid"), uid)

	f.Manifests([]string{fixture.ConfigMapNamed("one"), fixture.ConfigMapNamed("half-way"), broken})
	f.Fails("apply")
	f.Manifests([]string{fixture.ConfigMapNamed("one")})
	f.Settles("ConfigMap NS/half-way is no longer wanted")
	f.Exists("!configmap/half-way")

	defer f.Cluster.StandIn.Hold(f.NS)()
	f.Manifests([]string{fixture.Deployment}, "timeout = 2")
	f.Fails("apply", "timed out after 2s: not ready: Deployment NS/app")
}

func TestManifestsDestroyKeepsTheControllerUntilLast(t *testing.T) {
	f := fixture.New(t)
	f.Manifests([]string{fixture.WidgetCRD, strings.Replace(fixture.Widget, "name: one", "name: one, finalizers: [example.test/hold]", 1), fixture.Deployment}, "timeout = 3")
	f.Succeeds("apply")
	f.Fails("destroy", "Widget NS/one is held by finalizer example.test/hold")
	f.Exists("deployment/app")
	f.Patch("widgets.NS.example.test/one", fixture.NoFinalizers)
	f.Succeeds("destroy")
	f.Exists("!deployment/app")
}

func TestManifestsWaitQuietlyForTheirCRD(t *testing.T) {
	f := fixture.New(t)
	f.Manifests([]string{fixture.Widget}, "timeout = 1")
	f.Fails("apply", "install its CRD first")
	f.Manifests([]string{fixture.Widget}, "defer_unserved = true")
	f.Settles("1 objects wait for their CRDs")
	f.Check(f.Cluster.InstallCRDs(f.Expand(fixture.WidgetCRD)))
	f.Settles("Widget NS/one can now be created")
	f.Exists("widgets.NS.example.test/one")
}

func TestEveryResourceCanBeAbandonedOrForgotten(t *testing.T) {
	f := fixture.New(t)
	f.Check(f.Cluster.InstallFluxCRDs())
	proxy := f.UseProxy()
	all := func(attribute string) {
		f.Config(`resource "capt_manifests" "this" {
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
		}`, fixture.ConfigMapNamed("one"), attribute, fixture.Podinfo)
	}
	all(`deletion_policy = "protect"`)
	f.Succeeds("apply")
	f.Equal(fmt.Sprint(strings.Count(f.Exits(1, "destroy"), `Error: `)), "3")
	all(`deletion_policy = "abandon"`)
	f.Succeeds("apply")
	f.Succeeds("destroy")
	f.Exists("configmap/one", "secret/one-kubeconfig", "helmrelease/one")

	all("forget_if_unreachable = true")
	f.Succeeds("apply")
	proxy.Fail(f, fixture.FailAll(503))
	f.Fails("destroy")
	proxy.Close()
	f.Succeeds("destroy", "3 destroyed")
}
