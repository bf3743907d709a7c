package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/client-go/discovery"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// These tests hold the provider to one law: what somebody else has made is neither deleted nor overwritten.

func widgetCRDWithFields(fields string) string {
	return strings.Replace(widgetCRD, "x-kubernetes-preserve-unknown-fields: true", "properties: {spec: {type: object, properties: {"+fields+"}}}", 1)
}

func TestChartLeavesANewerCRD(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.check(f.cluster.InstallCRDs(f.expand(widgetCRDWithFields("size: {type: integer}, colour: {type: string}"))))
	f.kubeApply(strings.Replace(widget, "size: 1", "colour: red", 1))
	f.writeChart("chart", onlyTemplate(greetingConfigMap).With("crds/widgets.yaml", widgetCRDWithFields("size: {type: integer}")))
	for _, greeting := range []string{"one", "two"} {
		f.blocks(releaseKind.block("this", greeting))
		f.settles("= leave CustomResourceDefinition widgets.NS.example.test")
		f.equal(f.get("widgets.NS.example.test/one", ".spec.colour"), "red")
	}
}

func TestReplacementLeavesACRDWithObjects(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.blocks(manifestsBlock("this", widgetCRD))
	f.succeeds("apply")
	f.kubeApply(widget)
	uid := f.uid("widgets.NS.example.test/one")
	f.succeeds("apply -replace=capt_manifests.this", "stays because Widget NS/one")
	f.quiet()
	f.succeeds("destroy", "stays because Widget NS/one")
	f.equal(f.uid("widgets.NS.example.test/one"), uid)
}

func TestWhatControllersSetIsKept(t *testing.T) {
	const (
		webhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NS, labels: {round: %s}},
  webhooks: [{name: a.example.test, failurePolicy: Ignore, sideEffects: None, admissionReviewVersions: [v1],
  clientConfig: {caBundle: Cg==, service: {name: none, namespace: NS}}}]}`
		account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: app, namespace: NS, labels: {round: %s}}, imagePullSecrets: [{name: ours}]}"
		hook    = "validatingwebhookconfiguration/NS"
	)
	asReleaseAndManifests(t, func(f *fixture, configure applier) {
		f.check(f.cluster.InstallCRDs(f.expand(widgetCRD)))
		round := func(name string) {
			configure([]string{fmt.Sprintf(webhook, name), fmt.Sprintf(account, name), strings.Replace(widget, "size: 1", `size: "1000"`, 1)})
		}
		round("first")
		f.succeeds("apply")
		f.kubectl("patch "+hook+" --field-manager=operator -p", `{"webhooks": [{"name": "a.example.test", "failurePolicy": "Fail", "clientConfig": {"caBundle": "Y2E="}}]}`)
		f.patch("serviceaccount/app --field-manager=operator", `{"imagePullSecrets": [{"name": "ours"}, {"name": "theirs"}]}`)
		f.patch("widgets.NS.example.test/one --field-manager=operator", `{"spec": {"size": "1k"}}`)
		f.quiet()
		round("second")
		f.settles()
		f.equal(f.get(hook, ".webhooks[0].failurePolicy")+" "+f.get(hook, ".webhooks[0].clientConfig.caBundle"), "Fail Y2E=")
		f.equal(f.get("serviceaccount/app", ".imagePullSecrets[*].name"), "ours theirs")

		f.patch("serviceaccount/app", `{"imagePullSecrets": [{"name": "by-hand"}]}`)
		f.settles("drift.ignore")
		f.equal(f.get("serviceaccount/app", ".imagePullSecrets[0].name"), "ours")
		f.succeeds("destroy")
	})
}

func TestCustomResourceOfAHookGoesBeforeItsOperator(t *testing.T) {
	f := newFixture(t)
	const hooked = "metadata: {finalizers: [example.test/hold], annotations: {helm.sh/hook: post-install}, "
	f.install([]string{"crds/widgets.yaml", widgetCRD, "templates/widget.yaml", strings.Replace(widget, "metadata: {", hooked, 1)})
	destroy := f.start("destroy")
	f.waitFor("widgets.NS.example.test/one", ".metadata.deletionTimestamp")
	f.exists("deployment/app")
	f.patch("widgets.NS.example.test/one", noFinalizers)
	f.ended(destroy, 0)
	f.releaseIsGone()
}

func TestHookObjectOfTwoReleasesOutlivesTheLater(t *testing.T) {
	f := newFixture(t)
	f.writeChart("chart", onlyTemplate("{apiVersion: v1, kind: ServiceAccount, metadata: {name: shared, annotations: {helm.sh/hook: pre-install} } }"))
	first := releaseKind.block("first", "hello")
	f.blocks(first)
	f.succeeds("apply")
	f.blocks(first, strings.Replace(releaseKind.block("second", "hello"), `"app"`, `"second"`, 1))
	f.succeeds("apply")
	f.blocks(first)
	f.succeeds("apply", "it was there before this release's hook ran")
	f.exists("serviceaccount/shared")
}

func TestNamespaceIsDeletedWhileAnAggregatedAPIIsDown(t *testing.T) {
	f := newFixture(t)
	f.useOwnCluster()
	f.blocks(manifestsBlock("this", ownNamespace))
	f.succeeds("apply")
	f.kubeApply(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.down.example.test},
  spec: {group: down.example.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {name: none, namespace: NS}}}`)
	f.eventually("discovery to fail", func() bool {
		_, err := discovery.NewDiscoveryClientForConfigOrDie(f.cluster.Client().Config(f.Context())).ServerPreferredResources()
		return err != nil
	})
	f.succeeds("destroy", "stays terminating until an aggregated API answers")
	f.equal(f.get("namespace/NS-own", ".status.phase"), "Terminating")
}

func TestCopyOfAnObjectDoesNotKeepANamespace(t *testing.T) {
	eachKind(t, []kind{releaseKind, manifestsKind}, inProcess, func(f *fixture, k kind) {
		f.blocks(k.block("this", "hello"), manifestsBlock("home", ownNamespace))
		f.succeeds("apply")
		duplicate := f.live(k)
		f.kubectl("create configmap app --namespace=NS-own")
		for key, value := range duplicate.GetAnnotations() {
			f.kubectl("annotate configmap/app --namespace=NS-own", key+"="+value)
		}
		f.blocks(k.block("this", "hello"))
		f.settles()
		f.exists("!namespace/NS-own")
	})
}

func TestImportKeepsWhatAnotherStateHasWritten(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.blocks(coreObject("this", "Secret", `name = "login"`, `secret_data = { password = "precious" }`, abandon))
	f.succeeds("apply")
	f.succeeds("destroy")
	second := f.another()
	second.blocks(strings.Replace(importBlock("capt_object.this", "v1//Secret//login//NS"), "}", "provider = capt\n}", 1))
	second.succeeds("plan -generate-config-out=generated.tf")
	second.blocks(importBlock("capt_object.this", "v1//Secret//login//NS"))
	second.settles()
	f.equal(f.secretKey("login", "password"), "precious")
}

func TestFirstDNSWriteOverwritesNothing(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.useDNS(f.rfc2136(f.bind().Address))
	f.check(f.bind().Add(testenv.Zone, f.expand(`NS.example.test. 300 TXT "v=spf1 -all"`)))
	f.blocks(f.txt("this", `["token"]`))
	f.succeeds("apply", "is pending", `on_conflict = "merge"`)
	f.blocks(f.txt("this", `["token"]`, "strict = true"))
	f.fails("apply", "already has values that this resource did not write")
	f.succeeds("destroy")
	f.resolves("NS.example.test", "TXT", `300 "v=spf1 -all"`)

	// Equal values are adopted, and from then on the set is repaired.
	f.blocks(f.txt("this", `["v=spf1 -all"]`))
	f.settles()
	f.check(f.bind().Add(testenv.Zone, f.expand(`NS.example.test. 300 TXT "by hand"`)))
	f.settles()
	f.resolves("NS.example.test", "TXT", `300 "v=spf1 -all"`)
}
