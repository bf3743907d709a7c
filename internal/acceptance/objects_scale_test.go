package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/awsfake"
)

func TestManyReleasesAreReadByKind(t *testing.T) {
	f := newFixture(t)
	f.useOwnCluster()
	proxy := f.useProxy()
	f.writeChart("chart", env.AppChart())
	f.config(`resource "capt_helm_release_safe" "app" {
		count            = 12
		name             = "r${count.index}"
		namespace        = count.index < 6 ? "NS" : "own${count.index}"
		chart            = "./chart"
		create_namespace = true
		wait             = false
	}`)
	f.succeeds("apply")
	f.costsAtMost(30, &proxy.Requests, f.quiet)

	f.patch("configmap/r1", `{"data": {"greeting": "edited"}}`)
	f.kubectl("label service/r2 app.kubernetes.io/managed-by-")
	f.kubectl("delete secret/r3 secret/sh.helm.release.v1.r4.v1")
	f.helm("upgrade r5 --set greeting=other", f.project.Dir+"/chart")
	faults := []string{"ConfigMap NS/r1 differs", "Service NS/r2 differs", "Secret NS/r3 is missing", "the release record is gone", "revision 2", "5 to change"}
	f.plans(faults...)
	proxy.Fail(f, func(r *http.Request) int {
		// Helm itself needs to list the Secrets of a release's namespace.
		if r.URL.Query().Has("limit") {
			return http.StatusForbidden
		}
		return 0
	})
	f.plans(faults...)
}

func manyConfigMaps(from, to int, value string) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		text.WriteString(bareConfigMap(fmt.Sprint("c", i), value) + "---\n")
	}
	return text.String()
}

func TestManyObjectsAreWrittenAtOnceAndLeaveATrail(t *testing.T) {
	f := newFixture(t)
	proxy := f.useProxy()
	count := func() string { return fmt.Sprint(len(strings.Fields(f.kubectl("get configmaps -o=name")))) }
	f.write("all.yaml", manyConfigMaps(0, 450, "first"))
	f.fromDisk(`files = ["./all.yaml"]`)
	f.faultWrite("apply", 300, testenv.WithholdReply)
	f.write("all.yaml", manyConfigMaps(0, 30, "first"))
	f.settles()
	f.equal(count(), "30")

	f.write("all.yaml", manyConfigMaps(20, 450, "second"))
	f.faultWrite("apply", 100, http.StatusForbidden)
	f.succeeds("apply")
	f.equal(count(), "430")
	f.costsAtMost(5, &proxy.Requests, f.quiet)
	f.patch("configmap/c99", `{"data": {"key": "edited"}}`)
	f.kubectl("delete configmap/c100")
	f.settles("ConfigMap NS/c99 differs", "ConfigMap NS/c100 is missing")

	f.kubeApply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: get}, rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, delete]}]}`)
	f.kubectl("create serviceaccount reader")
	f.kubectl("create rolebinding get --role=get --serviceaccount=NS:reader")
	f.provider = fmt.Sprintf("cluster = { kubeconfig = %q }", f.cluster.KubeconfigFor(f.cluster.URL, f.kubectl("create token reader")))
	f.fromDisk(`files = ["./all.yaml"]`)
	f.quiet()
	f.succeeds("destroy")
	f.equal(count(), "0")
}

func TestThousandRecordsTakeFewRequests(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	// A fake of its own, so that no other test's requests count.
	aws := awsfake.New()
	f.setenv("AWS_ENDPOINT_URL=" + env.Serve(aws).URL)
	zone := aws.Route53.AddZone(testenv.Zone, false)
	f.useDNS("route53 = {}")
	f.records(1000, "", "strict = true")
	f.costsAtMost(20, &aws.Route53.Requests, func() { f.succeeds("apply") })
	f.equal(fmt.Sprint(aws.Route53.Lookup(zone, f.expand("r999.NS.example.test"), "A")), "[192.0.2.1]")
	f.costsAtMost(20, &aws.Route53.Requests, f.quiet)
	f.costsAtMost(20, &aws.Route53.Requests, func() { f.succeeds("destroy") })
	f.equal(fmt.Sprint(aws.Route53.Lookup(zone, f.expand("r999.NS.example.test"), "A")), "[]")
}

func TestBundleCanDoWithoutItsList(t *testing.T) {
	f := newFixture(t)
	f.useProxy()
	configure := func(from, to int, attributes ...string) {
		f.write("all.yaml", manyConfigMaps(from, to, "first"))
		f.fromDisk(append(attributes, `files = ["./all.yaml"]`)...)
	}
	configure(0, 1001)
	f.plans("Set list_objects = false")
	configure(0, 2)
	f.settles("!list_objects = false")
	configure(1, 3, "list_objects = false")
	f.settles("- delete ConfigMap NS/c0")
	f.has(f.read("terraform.tfstate"), `!"c1"`)

	configure(2, 5, "list_objects = false")
	f.faultWrite("apply", 3, http.StatusForbidden)
	configure(4, 6)
	f.settles()
	f.equal(f.get("configmaps", ".items[*].metadata.name"), "c4 c5")
	f.has(f.read("terraform.tfstate"), `"c5"`)

	configure(4, 6, "list_objects = false")
	f.settles()
	f.kubectl("delete configmap/c4")
	f.settles("ConfigMap NS/c4 is missing")
	f.succeeds("destroy")
	f.exists("!configmap/c4", "!configmap/c5")
}

// The plan has found none of the ConfigMaps. The second release names one that the first has made since.
func TestInstallSeesWhatWasMadeBeforeItStarted(t *testing.T) {
	f := newFixture(t)
	f.writeChart("first", env.AppChart().With("templates/all.yaml", manyConfigMaps(0, 10, "first")))
	f.writeChart("second", env.AppChart().With("templates/all.yaml", manyConfigMaps(9, 20, "second")))
	f.config(`resource "capt_helm_release_safe" "first" {
		name      = "first"
		namespace = "NS"
		chart     = "./first"
	}
	resource "capt_helm_release_safe" "second" {
		name       = "second"
		namespace  = "NS"
		chart      = "./second"
		depends_on = [capt_helm_release_safe.first]
	}`)
	f.fails("apply", "exists and cannot be imported")
	f.exists("!configmap/c10", "!secret/sh.helm.release.v1.second.v1")
	f.equal(f.get("configmap/c9", ".data.key"), "first")
}

// The first release brings a CRD after the provider has asked what the cluster serves.
func TestChartSeesKindsThatAnEarlierReleaseBrought(t *testing.T) {
	f := newFixture(t)
	const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.NS.test}, spec: {group: NS.test, scope: Namespaced,
		names: {plural: things, kind: Thing}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`
	const asks = `{{ .Capabilities.APIVersions.Has "NS.test/v1" }}`
	f.writeChart("first", env.AppChart().With("templates/all.yaml", crd))
	f.writeChart("second", env.AppChart().With("templates/all.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: seen}, data: {key: '{{ tpl .Values.asks . }}'}}"))
	f.config(`resource "capt_helm_release_safe" "first" {
		name      = "first"
		namespace = "NS"
		chart     = "./first"
	}
	resource "capt_helm_release_safe" "second" {
		name          = "second"
		namespace     = "NS"
		chart         = "./second"
		values_object = { asks = %q }
		depends_on    = [capt_helm_release_safe.first]
	}`, asks)
	f.succeeds("apply")
	f.equal(f.get("configmap/seen", ".data.key"), "true")
}
