package objects_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestValuesGetTheTypesOfTheSchema(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.Check(f.Cluster.InstallCRDs(f.Expand(fixture.WidgetCRDWithFields("size: {type: integer}, title: {type: string}, lit: {type: boolean}"))))
	f.Blocks(fixture.CoreObject("service", "Service", `name = "app"`, `body = { spec = { ports = [tomap({ name = "http", port = 80, targetPort = 8080 })] } }`),
		fixture.CoreObject("map", "ConfigMap", `name = "app"`, `body = { data = { count = 1 } }`),
		fixture.ObjectBlock("resource", "NS.example.test/v1", "Widget", `body = { spec = { size = "2", title = 3, lit = "true" } }`))
	f.Settles()
	f.Equal(f.Get("service/app", ".spec.ports"), `[{"name":"http","port":80,"protocol":"TCP","targetPort":8080}]`)
	f.Equal(f.Get("configmap/app", ".data")+f.Get("widgets.NS.example.test/app", ".spec"), `{"count":"1"}{"lit":true,"size":2,"title":"3"}`)
}

func TestOwnersFinalizersAndBinaryData(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	configure := func(finalizers string) {
		f.Blocks(fixture.CoreObject("owner", "ConfigMap", `name = "owner"`), fixture.ObjectBlock("resource", "v1", "Secret", `secret_data_base64_wo = { blob = "/wD+" }`,
			`body = { metadata = { finalizers = [`+finalizers+`], ownerReferences = [{ apiVersion = "v1", kind = "ConfigMap", name = "owner", uid = capt_object.owner.uid }] } }`))
		f.Settles()
	}
	configure(`"example.test/hold"`)
	f.Equal(f.Get("secret/app", ".data.blob} {.metadata.finalizers[0]} {.metadata.ownerReferences[0].name"), "/wD+ example.test/hold owner")
	f.Has(f.Read("terraform.tfstate"), "!/wD+")
	configure("")
	f.Succeeds("destroy")
}

func TestTokenSecretIsReadyWithItsToken(t *testing.T) {
	f := fixture.New(t)
	configure := func(timeout int) {
		f.Blocks(fixture.ObjectBlock("resource", "v1", "Secret", `annotations = { "kubernetes.io/service-account.name" = "app" }`,
			`body = { type = "kubernetes.io/service-account-token" }`, fmt.Sprint("timeout = ", timeout)))
	}
	configure(1)
	f.Fails("apply", "not ready: Secret NS/app")
	f.Patch("secret/app", `{"stringData": {"token": "issued"}}`)
	configure(60)
	f.Settles()
}

func TestStatefulSetIsRecreatedAroundItsPods(t *testing.T) {
	f := fixture.New(t)
	configure := func(size string) {
		f.Blocks(fixture.ManifestsBlock("this", `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: app, namespace: NS}, spec: {selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: registry.invalid/db}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: `+size+`}}}}]}}`, "wait = false", "recreate_immutable = true"))
		f.Settles()
	}
	configure("1Gi")
	first := f.UID("statefulset/app")
	f.KubeApply(`{apiVersion: v1, kind: Pod, metadata: {name: app-0, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: app, uid: ` + first + `}]},
  spec: {containers: [{name: db, image: registry.invalid/db}]}}`)
	configure("2Gi")
	f.Has(f.UID("statefulset/app"), "!"+first)
	f.Equal(f.Get("pod/app-0", ".metadata.name}{.metadata.ownerReferences}{.metadata.deletionTimestamp"), "app-0")
}

func TestBadNameFailsThePlan(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.Install(nil)
	f.Write("namespace.tf", "resource \"capt_object\" \"ns\" {\napi_version = \"v1\"\nkind = \"Namespace\"\nname = \"NS-own\"\n}")
	f.Blocks(`resource "capt_helm_release_safe" "app" {`, `name = "app"`, `chart = "./chart"`, "namespace = capt_object.ns.id", "}")
	f.Fails("plan", "take name and not id")
	f.Blocks(fixture.CoreObject("this", "Service", `name = "a.b"`))
	f.Fails("plan", "Kubernetes would refuse this name for a Service")
}

func TestCreateOfAnObjectIsOneWrite(t *testing.T) {
	f := fixture.New(t)
	proxy := f.UseProxy()
	var requests []string
	proxy.Observe = func(r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/configmaps/app") && !r.URL.Query().Has("dryRun") {
			requests = append(requests, r.Method)
		}
	}
	f.Blocks(fixture.ObjectKind.Block("this", "hello"))
	f.Succeeds("plan -out=saved")
	f.Succeeds("apply saved")
	f.Equal(fmt.Sprint(slices.Index(requests, http.MethodPatch)), fmt.Sprint(len(requests)-1))
	f.Quiet()
}
