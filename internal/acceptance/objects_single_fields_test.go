package acceptance

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestValuesGetTheTypesOfTheSchema(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.check(f.cluster.InstallCRDs(f.expand(widgetCRDWithFields("size: {type: integer}, title: {type: string}, lit: {type: boolean}"))))
	f.blocks(coreObject("service", "Service", `name = "app"`, `body = { spec = { ports = [tomap({ name = "http", port = 80, targetPort = 8080 })] } }`),
		coreObject("map", "ConfigMap", `name = "app"`, `body = { data = { count = 1 } }`),
		objectBlock("resource", "NS.example.test/v1", "Widget", `body = { spec = { size = "2", title = 3, lit = "true" } }`))
	f.settles()
	f.equal(f.get("service/app", ".spec.ports"), `[{"name":"http","port":80,"protocol":"TCP","targetPort":8080}]`)
	f.equal(f.get("configmap/app", ".data")+f.get("widgets.NS.example.test/app", ".spec"), `{"count":"1"}{"lit":true,"size":2,"title":"3"}`)
}

func TestOwnersFinalizersAndBinaryData(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	configure := func(finalizers string) {
		f.blocks(coreObject("owner", "ConfigMap", `name = "owner"`), objectBlock("resource", "v1", "Secret", `secret_data_base64_wo = { blob = "/wD+" }`,
			`body = { metadata = { finalizers = [`+finalizers+`], ownerReferences = [{ apiVersion = "v1", kind = "ConfigMap", name = "owner", uid = capt_object.owner.uid }] } }`))
		f.settles()
	}
	configure(`"example.test/hold"`)
	f.equal(f.get("secret/app", ".data.blob} {.metadata.finalizers[0]} {.metadata.ownerReferences[0].name"), "/wD+ example.test/hold owner")
	f.has(f.read("terraform.tfstate"), "!/wD+")
	configure("")
	f.succeeds("destroy")
}

func TestTokenSecretIsReadyWithItsToken(t *testing.T) {
	f := newFixture(t)
	configure := func(timeout int) {
		f.blocks(objectBlock("resource", "v1", "Secret", `annotations = { "kubernetes.io/service-account.name" = "app" }`,
			`body = { type = "kubernetes.io/service-account-token" }`, fmt.Sprint("timeout = ", timeout)))
	}
	configure(1)
	f.fails("apply", "not ready: Secret NS/app")
	f.patch("secret/app", `{"stringData": {"token": "issued"}}`)
	configure(60)
	f.settles()
}

func TestStatefulSetIsRecreatedAroundItsPods(t *testing.T) {
	f := newFixture(t)
	configure := func(size string) {
		f.blocks(manifestsBlock("this", `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: app, namespace: NS}, spec: {selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: registry.invalid/db}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: `+size+`}}}}]}}`, "wait = false", "recreate_immutable = true"))
		f.settles()
	}
	configure("1Gi")
	first := f.uid("statefulset/app")
	f.kubeApply(`{apiVersion: v1, kind: Pod, metadata: {name: app-0, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: app, uid: ` + first + `}]},
  spec: {containers: [{name: db, image: registry.invalid/db}]}}`)
	configure("2Gi")
	f.has(f.uid("statefulset/app"), "!"+first)
	f.equal(f.get("pod/app-0", ".metadata.name}{.metadata.ownerReferences}{.metadata.deletionTimestamp"), "app-0")
}

func TestBadNameFailsThePlan(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.install(nil)
	f.write("namespace.tf", "resource \"capt_object\" \"ns\" {\napi_version = \"v1\"\nkind = \"Namespace\"\nname = \"NS-own\"\n}")
	f.blocks(`resource "capt_helm_release_safe" "app" {`, `name = "app"`, `chart = "./chart"`, "namespace = capt_object.ns.id", "}")
	f.fails("plan", "take name and not id")
	f.blocks(coreObject("this", "Service", `name = "a.b"`))
	f.fails("plan", "Kubernetes would refuse this name for a Service")
}

func TestCreateOfAnObjectIsOneWrite(t *testing.T) {
	f := newFixture(t)
	proxy := f.useProxy()
	var requests []string
	proxy.Observe = func(r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/configmaps/app") && !r.URL.Query().Has("dryRun") {
			requests = append(requests, r.Method)
		}
	}
	f.blocks(objectKind.block("this", "hello"))
	f.succeeds("plan -out=saved")
	f.succeeds("apply saved")
	f.equal(fmt.Sprint(slices.Index(requests, http.MethodPatch)), fmt.Sprint(len(requests)-1))
	f.quiet()
}
