package objects_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/awsfake"
)

func TestManyReleasesAreReadByKind(t *testing.T) {
	f := fixture.New(t)
	f.UseOwnCluster()
	proxy := f.UseProxy()
	f.WriteChart("chart", fixture.Env.AppChart())
	f.Config(`resource "capt_helm_release_safe" "app" {
		count            = 12
		name             = "r${count.index}"
		namespace        = count.index < 6 ? "NS" : "own${count.index}"
		chart            = "./chart"
		create_namespace = true
		wait             = false
	}`)
	f.Succeeds("apply")
	f.CostsAtMost(30, &proxy.Requests, f.Quiet)

	f.Patch("configmap/r1", `{"data": {"greeting": "edited"}}`)
	f.Kubectl("label service/r2 app.kubernetes.io/managed-by-")
	f.Kubectl("delete secret/r3 secret/sh.helm.release.v1.r4.v1")
	f.Helm("upgrade r5 --set greeting=other", f.Project.Dir+"/chart")
	faults := []string{"ConfigMap NS/r1 differs", "Service NS/r2 differs", "Secret NS/r3 is missing", "the release record is gone", "revision 2", "5 to change"}
	f.Plans(faults...)
	proxy.Fail(f, func(r *http.Request) int {
		// Helm itself needs to list the Secrets of a release's namespace.
		if r.URL.Query().Has("limit") {
			return http.StatusForbidden
		}
		return 0
	})
	f.Plans(faults...)
}

func TestManyObjectsAreWrittenAtOnceAndLeaveATrail(t *testing.T) {
	f := fixture.New(t)
	proxy := f.UseProxy()
	count := func() string { return fmt.Sprint(len(strings.Fields(f.Kubectl("get configmaps -o=name")))) }
	f.Write("all.yaml", fixture.ManyConfigMaps(0, 450, "first"))
	f.FromDisk(`files = ["./all.yaml"]`)
	f.FaultWrite("apply", 300, testenv.WithholdReply)
	f.Write("all.yaml", fixture.ManyConfigMaps(0, 30, "first"))
	f.Settles()
	f.Equal(count(), "30")

	f.Write("all.yaml", fixture.ManyConfigMaps(20, 450, "second"))
	f.FaultWrite("apply", 100, http.StatusForbidden)
	f.Succeeds("apply")
	f.Equal(count(), "430")
	f.CostsAtMost(5, &proxy.Requests, f.Quiet)
	f.Patch("configmap/c99", `{"data": {"key": "edited"}}`)
	f.Kubectl("delete configmap/c100")
	f.Settles("ConfigMap NS/c99 differs", "ConfigMap NS/c100 is missing")

	f.KubeApply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: get}, rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, delete]}]}`)
	f.Kubectl("create serviceaccount reader")
	f.Kubectl("create rolebinding get --role=get --serviceaccount=NS:reader")
	f.Provider = fmt.Sprintf("cluster = { kubeconfig = %q }", f.Cluster.KubeconfigFor(f.Cluster.URL, f.Kubectl("create token reader")))
	f.FromDisk(`files = ["./all.yaml"]`)
	f.Quiet()
	f.Succeeds("destroy")
	f.Equal(count(), "0")
}

func TestThousandRecordsTakeFewRequests(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	// A fake of its own, so that no other test's requests count.
	aws := awsfake.New()
	f.AddEnv("AWS_ENDPOINT_URL=" + fixture.Env.Serve(aws).URL)
	zone := aws.Route53.AddZone(testenv.Zone, false)
	f.UseDNS("route53 = {}")
	f.Records(1000, "", "strict = true")
	// Writes share a request if they come close together, which a busy machine makes rarer. `make bench` has the usual count.
	const withWrites = 100
	f.CostsAtMost(withWrites, &aws.Route53.Requests, func() { f.Succeeds("apply") })
	f.Equal(fmt.Sprint(aws.Route53.Lookup(zone, f.Expand("r999.NS.example.test"), "A")), "[192.0.2.1]")
	f.CostsAtMost(20, &aws.Route53.Requests, f.Quiet)
	f.CostsAtMost(withWrites, &aws.Route53.Requests, func() { f.Succeeds("destroy") })
	f.Equal(fmt.Sprint(aws.Route53.Lookup(zone, f.Expand("r999.NS.example.test"), "A")), "[]")
}

func TestBundleCanDoWithoutItsList(t *testing.T) {
	f := fixture.New(t)
	f.UseProxy()
	configure := func(from, to int, attributes ...string) {
		f.Write("all.yaml", fixture.ManyConfigMaps(from, to, "first"))
		f.FromDisk(append(attributes, `files = ["./all.yaml"]`)...)
	}
	configure(0, 1001)
	f.Plans("Set list_objects = false")
	configure(0, 2)
	f.Settles("!list_objects = false")
	configure(1, 3, "list_objects = false")
	f.Settles("- delete ConfigMap NS/c0")
	f.Has(f.Read("terraform.tfstate"), `!"c1"`)

	configure(2, 5, "list_objects = false")
	f.FaultWrite("apply", 3, http.StatusForbidden)
	configure(4, 6)
	f.Settles()
	f.Equal(f.Get("configmaps", ".items[*].metadata.name"), "c4 c5")
	f.Has(f.Read("terraform.tfstate"), `"c5"`)

	configure(4, 6, "list_objects = false")
	f.Settles()
	f.Kubectl("delete configmap/c4")
	f.Settles("ConfigMap NS/c4 is missing")
	f.Succeeds("destroy")
	f.Exists("!configmap/c4", "!configmap/c5")
}

// The plan has found none of the ConfigMaps. The second release names one that the first has made since.
func TestInstallSeesWhatWasMadeBeforeItStarted(t *testing.T) {
	f := fixture.New(t)
	f.WriteChart("first", fixture.Env.AppChart().With("templates/all.yaml", fixture.ManyConfigMaps(0, 10, "first")))
	f.WriteChart("second", fixture.Env.AppChart().With("templates/all.yaml", fixture.ManyConfigMaps(9, 20, "second")))
	f.Config(`resource "capt_helm_release_safe" "first" {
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
	f.Fails("apply", "exists and cannot be imported")
	f.Exists("!configmap/c10", "!secret/sh.helm.release.v1.second.v1")
	f.Equal(f.Get("configmap/c9", ".data.key"), "first")
}

// The first release brings a CRD after the provider has asked what the cluster serves.
func TestChartSeesKindsThatAnEarlierReleaseBrought(t *testing.T) {
	f := fixture.New(t)
	const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.NS.test}, spec: {group: NS.test, scope: Namespaced,
		names: {plural: things, kind: Thing}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`
	const asks = `{{ .Capabilities.APIVersions.Has "NS.test/v1" }}`
	f.WriteChart("first", fixture.Env.AppChart().With("templates/all.yaml", crd))
	f.WriteChart("second", fixture.Env.AppChart().With("templates/all.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: seen}, data: {key: '{{ tpl .Values.asks . }}'}}"))
	f.Config(`resource "capt_helm_release_safe" "first" {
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
	f.Succeeds("apply")
	f.Equal(f.Get("configmap/seen", ".data.key"), "true")
}
