package ownership_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/client-go/discovery"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// These tests hold the provider to one law: what somebody else has made is neither deleted nor overwritten.

func TestChartLeavesANewerCRD(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.Check(f.Cluster.InstallCRDs(f.Expand(fixture.WidgetCRDWithFields("size: {type: integer}, colour: {type: string}"))))
	f.KubeApply(strings.Replace(fixture.Widget, "size: 1", "colour: red", 1))
	f.WriteChart("chart", fixture.OnlyTemplate(fixture.GreetingConfigMap).With("crds/widgets.yaml", fixture.WidgetCRDWithFields("size: {type: integer}")))
	for _, greeting := range []string{"one", "two"} {
		f.Blocks(fixture.ReleaseKind.Block("this", greeting))
		f.Settles("= leave CustomResourceDefinition widgets.NS.example.test")
		f.Equal(f.Get("widgets.NS.example.test/one", ".spec.colour"), "red")
	}
}

func TestReplacementLeavesACRDWithObjects(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.Blocks(fixture.ManifestsBlock("this", fixture.WidgetCRD))
	f.Succeeds("apply")
	f.KubeApply(fixture.Widget)
	uid := f.UID("widgets.NS.example.test/one")
	f.Succeeds("apply -replace=capt_manifests.this", "stays because Widget NS/one")
	f.Quiet()
	f.Succeeds("destroy", "stays because Widget NS/one")
	f.Equal(f.UID("widgets.NS.example.test/one"), uid)
}

func TestWhatControllersSetIsKept(t *testing.T) {
	const (
		webhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NS, labels: {round: %s}},
  webhooks: [{name: a.example.test, failurePolicy: Ignore, sideEffects: None, admissionReviewVersions: [v1],
  clientConfig: {caBundle: Cg==, service: {name: none, namespace: NS}}}]}`
		account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: app, namespace: NS, labels: {round: %s}}, imagePullSecrets: [{name: ours}]}"
		hook    = "validatingwebhookconfiguration/NS"
	)
	fixture.AsReleaseAndManifests(t, func(f *fixture.Fixture, configure fixture.Applier) {
		f.Check(f.Cluster.InstallCRDs(f.Expand(fixture.WidgetCRD)))
		round := func(name string) {
			configure([]string{fmt.Sprintf(webhook, name), fmt.Sprintf(account, name), strings.Replace(fixture.Widget, "size: 1", `size: "1000"`, 1)})
		}
		round("first")
		f.Succeeds("apply")
		f.Kubectl("patch "+hook+" --field-manager=operator -p", `{"webhooks": [{"name": "a.example.test", "failurePolicy": "Fail", "clientConfig": {"caBundle": "Y2E="}}]}`)
		f.Patch("serviceaccount/app --field-manager=operator", `{"imagePullSecrets": [{"name": "ours"}, {"name": "theirs"}]}`)
		f.Patch("widgets.NS.example.test/one --field-manager=operator", `{"spec": {"size": "1k"}}`)
		f.Quiet()
		round("second")
		f.Settles()
		f.Equal(f.Get(hook, ".webhooks[0].failurePolicy")+" "+f.Get(hook, ".webhooks[0].clientConfig.caBundle"), "Fail Y2E=")
		f.Equal(f.Get("serviceaccount/app", ".imagePullSecrets[*].name"), "ours theirs")

		f.Patch("serviceaccount/app", `{"imagePullSecrets": [{"name": "by-hand"}]}`)
		f.Settles("drift.ignore")
		f.Equal(f.Get("serviceaccount/app", ".imagePullSecrets[0].name"), "ours")
		f.Succeeds("destroy")
	})
}

func TestCustomResourceOfAHookGoesBeforeItsOperator(t *testing.T) {
	f := fixture.New(t)
	const hooked = "metadata: {finalizers: [example.test/hold], annotations: {helm.sh/hook: post-install}, "
	f.Install([]string{"crds/widgets.yaml", fixture.WidgetCRD, "templates/widget.yaml", strings.Replace(fixture.Widget, "metadata: {", hooked, 1)})
	destroy := f.Start("destroy")
	f.WaitFor("widgets.NS.example.test/one", ".metadata.deletionTimestamp")
	f.Exists("deployment/app")
	f.Patch("widgets.NS.example.test/one", fixture.NoFinalizers)
	f.Ended(destroy, 0)
	f.ReleaseIsGone()
}

func TestHookObjectOfTwoReleasesOutlivesTheLater(t *testing.T) {
	f := fixture.New(t)
	f.WriteChart("chart", fixture.OnlyTemplate("{apiVersion: v1, kind: ServiceAccount, metadata: {name: shared, annotations: {helm.sh/hook: pre-install} } }"))
	first := fixture.ReleaseKind.Block("first", "hello")
	f.Blocks(first)
	f.Succeeds("apply")
	f.Blocks(first, strings.Replace(fixture.ReleaseKind.Block("second", "hello"), `"app"`, `"second"`, 1))
	f.Succeeds("apply")
	f.Blocks(first)
	f.Succeeds("apply", "it was there before this release's hook ran")
	f.Exists("serviceaccount/shared")
}

func TestNamespaceIsDeletedWhileAnAggregatedAPIIsDown(t *testing.T) {
	f := fixture.New(t)
	f.UseOwnCluster()
	f.Blocks(fixture.ManifestsBlock("this", fixture.OwnNamespace))
	f.Succeeds("apply")
	f.KubeApply(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.down.example.test},
  spec: {group: down.example.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {name: none, namespace: NS}}}`)
	f.Eventually("discovery to fail", func() bool {
		_, err := discovery.NewDiscoveryClientForConfigOrDie(f.Cluster.Client().Config(f.Context())).ServerPreferredResources()
		return err != nil
	})
	f.Succeeds("destroy", "stays terminating until an aggregated API answers")
	f.Equal(f.Get("namespace/NS-own", ".status.phase"), "Terminating")
}

func TestCopyOfAnObjectDoesNotKeepANamespace(t *testing.T) {
	fixture.EachKind(t, []fixture.Kind{fixture.ReleaseKind, fixture.ManifestsKind}, fixture.InProcess, func(f *fixture.Fixture, k fixture.Kind) {
		f.Blocks(k.Block("this", "hello"), fixture.ManifestsBlock("home", fixture.OwnNamespace))
		f.Succeeds("apply")
		duplicate := f.Live(k)
		f.Kubectl("create configmap app --namespace=NS-own")
		for key, value := range duplicate.GetAnnotations() {
			f.Kubectl("annotate configmap/app --namespace=NS-own", key+"="+value)
		}
		f.Blocks(k.Block("this", "hello"))
		f.Settles()
		f.Exists("!namespace/NS-own")
	})
}

func TestImportKeepsWhatAnotherStateHasWritten(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.Blocks(fixture.CoreObject("this", "Secret", `name = "login"`, `secret_data = { password = "precious" }`, fixture.Abandon))
	f.Succeeds("apply")
	f.Succeeds("destroy")
	second := f.Another()
	second.Blocks(strings.Replace(fixture.ImportBlock("capt_object.this", "v1//Secret//login//NS"), "}", "provider = capt\n}", 1))
	second.Succeeds("plan -generate-config-out=generated.tf")
	second.Blocks(fixture.ImportBlock("capt_object.this", "v1//Secret//login//NS"))
	second.Settles()
	f.Equal(f.SecretKey("login", "password"), "precious")
}

func TestFirstDNSWriteOverwritesNothing(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.UseDNS(f.RFC2136(f.BIND().Address))
	f.Check(f.BIND().Add(testenv.Zone, f.Expand(`NS.example.test. 300 TXT "v=spf1 -all"`)))
	f.Blocks(f.TXT("this", `["token"]`))
	f.Succeeds("apply", "is pending", `on_conflict = "merge"`)
	f.Blocks(f.TXT("this", `["token"]`, "strict = true"))
	f.Fails("apply", "already has values that this resource did not write")
	f.Succeeds("destroy")
	f.Resolves("NS.example.test", "TXT", `300 "v=spf1 -all"`)

	// Equal values are adopted, and from then on the set is repaired.
	f.Blocks(f.TXT("this", `["v=spf1 -all"]`))
	f.Settles()
	f.Check(f.BIND().Add(testenv.Zone, f.Expand(`NS.example.test. 300 TXT "by hand"`)))
	f.Settles()
	f.Resolves("NS.example.test", "TXT", `300 "v=spf1 -all"`)
}
