package objects_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestObjectRefusesBadInput(t *testing.T) {
	f := fixture.New(t)
	for _, c := range [][3]string{
		{"ConfigMap", `body = { metadata = { name = "a" } }`, "body: this has metadata"},
		{"ConfigMap", `body = "data: {}"`, "body: this is not an object"},
		{"ConfigMap", `secret_data = { a = "b" }`, "only a Secret has this"},
		{"ConfigMap", `exports = { a = ".a[" }`, `exports["a"]: ".a[" is not a JSONPath`},
		{"ConfigMap", `annotations = { "capt.terraform/owner" = "a" }`, "this provider's own mark"},
		{"Secret", `secret_data_base64 = { a = "` + fixture.Canary + `" }`, "this is not base64"},
		{"Secret", "secret_data = { a = \"b\" }\nsecret_data_wo = { a = \"c\" }", `key "a" is in secret_data too`},
		{"Secret", `exports = { a = "{.data.password}" }`, "cannot have a Secret's data"},
	} {
		f.Blocks(fixture.CoreObject("this", c[0], `name = "app"`, c[1]))
		f.Tells(1, "plan", c[2])
	}
	f.Blocks(fixture.CoreObject("this", "ConfigMap", `name = ""`))
	f.Tells(1, "plan", "name: this is empty")
}

func TestObjectIsReplacedOnlyForAnotherName(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	configure := func(name, round string) {
		f.Config(`resource "terraform_data" "name" {
			input            = %q
			triggers_replace = %q
		}
		resource "capt_object" "team" {
			api_version = "v1"
			kind        = "Namespace"
			name        = "NS-team"
			labels      = { round = terraform_data.name.id }
		}
		resource "capt_object" "tenant" {
			api_version = "v1"
			kind        = "ConfigMap"
			name        = terraform_data.name.output
			namespace   = capt_object.team.name
		}
		output "id" { value = capt_object.tenant.id }`, name, round)
	}
	const tenant = "--namespace=NS-team configmap/"
	configure("a", "1")
	f.Settles("!Warning")
	uid := f.UID(tenant + "a")
	// The name is unknown at plan, and turns out the same.
	configure("a", "2")
	f.Settles("2 to add, 1 to change, 2 to destroy", "!Warning")
	f.Equal(f.UID(tenant+"a"), uid)
	configure("b", "3")
	f.Settles("capt_object.tenant must be replaced")
	f.Exists("!"+tenant+"a", tenant+"b")
	f.Equal(f.OutputValue("id"), "apiVersion=v1,kind=ConfigMap,namespace=NS-team,name=b")
	f.Write("name_override.tf", `resource "capt_object" "tenant" { name = "c" }`)
	f.Settles(`"b" -> "c" # forces replacement`, "!Warning")
	f.Exists("!"+tenant+"b", tenant+"c")
	f.Succeeds("destroy", "!Warning")
	f.Exists("!namespace/NS-team")
}

func TestObjectExportsLiveValues(t *testing.T) {
	f := fixture.New(t)
	const host = ".status.loadBalancer.ingress[0].hostname"
	f.Blocks(fixture.CoreObject("this", "Service", `name = "front"`, `body = { spec = { type = "LoadBalancer", ports = [{ port = 443 }] } }`,
		`wait_for = [{ path = "`+host+`" }]`, `exports = { host = "`+host+`", port = ".spec.ports[*].port" }`),
		fixture.CoreObject("user", "ConfigMap", `name = "user"`, "body = { data = capt_object.this.exported }"))
	setStatus := func(ingress string) {
		f.Patch("service/front --subresource=status", `{"status": {"loadBalancer": {"ingress": `+ingress+`}}}`)
	}
	apply := f.Start("apply")
	f.WaitFor("service/front", ".metadata.uid")
	setStatus(`[{"hostname": "one.example.test"}]`)
	f.Ended(apply, 0, "!Warning")
	f.Equal(f.Get("configmap/user", ".data"), `{"host":"one.example.test","port":"443"}`)
	setStatus("null")
	f.Quiet()
	setStatus(`[{"hostname": "two.example.test"}]`)
	f.Settles("0 added, 1 changed")
	f.Equal(f.Get("configmap/user", ".data.host"), "two.example.test")
}

func TestObjectTellsWhatTerraformsDiffCannot(t *testing.T) {
	f := fixture.New(t)
	configure := func(value string) {
		f.Blocks(fixture.CoreObject("this", "Secret", `name = "app"`, "body = { immutable = true }", "recreate_immutable = true",
			`secret_data = { a = "`+value+`" }`, `secret_data_wo = { kept = "`+value+`" }`))
	}
	configure("first")
	f.Settles("!Warning")
	configure("second")
	f.Settles("recreate Secret NS/app")
	f.Equal(f.SecretKey("app", "a")+" "+f.SecretKey("app", "kept"), "second first")
}

func TestManyObjectsAreQuietAndFewRequests(t *testing.T) {
	f := fixture.New(t)
	f.UseOwnCluster()
	proxy := f.UseProxy()
	var blocks []string
	for i := range 200 {
		blocks = append(blocks, fixture.CoreObject(fmt.Sprint("c", i), "ConfigMap", fmt.Sprintf(`name = "c%d"`, i), `body = { data = { a = "b" } }`))
	}
	f.Blocks(blocks...)
	f.Succeeds("apply", "!Warning")
	before := proxy.Requests.Load()
	f.Quiet()
	if requests := proxy.Requests.Load() - before; requests > 25 {
		t.Fatalf("an empty plan made %d requests", requests)
	}
}

func TestObjectComesWithItsCRD(t *testing.T) {
	f := fixture.New(t)
	f.Config(`resource "capt_object" "crd" {
		api_version = "apiextensions.k8s.io/v1"
		kind        = "CustomResourceDefinition"
		name        = "widgets.NS.example.test"
		body = { spec = { group = "NS.example.test", scope = "Cluster", names = { kind = "Widget", plural = "widgets" }, versions = [{
			name = "v1", served = true, storage = true, schema = { openAPIV3Schema = { type = "object", x-kubernetes-preserve-unknown-fields = true } }
		}] } }
	}
	resource "capt_object" "widget" {
		api_version = "NS.example.test/v1"
		kind        = "Widget"
		name        = "one"
		body        = { spec = { size = 0.1, on = true, parts = ["a", 1] } }
		depends_on  = [capt_object.crd]
	}`)
	f.Settles("!Warning")
	f.Equal(f.Get("widgets.NS.example.test/one", ".spec"), `{"on":true,"parts":["a",1],"size":0.1}`)
	f.Succeeds("destroy", "!Warning")
	f.Exists("!crd/widgets.NS.example.test")
}

func TestImportOfAnObjectGeneratesWhatWasSet(t *testing.T) {
	fixture.EveryCLI(t, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewWith(t, cli)
		f.Kubectl("create deployment app --image=registry.invalid/app:1 --port=80")
		f.Kubectl("expose deployment app --port=443 --target-port=80")
		f.RunTool(testenv.Kubectl, "{apiVersion: v1, kind: Secret, metadata: {name: app, labels: {a: b}}, stringData: {key: '"+fixture.Canary+"'}}", "apply -f -")
		specs := func() string {
			return f.Get("deployment/app service/app secret/app", `.items[*]['spec','data']} {.items[*].metadata.uid`)
		}
		before := specs()
		// Without a resource, Terraform would look for the provider under hashicorp/.
		from := func(label, id string) string {
			return strings.Replace(fixture.ImportBlock("capt_object."+label, id), "{", "{\nprovider = capt", 1)
		}
		f.Blocks(from("app", "apps/v1//Deployment//app//NS"), from("front", "v1//Service//app//NS"), from("login", "v1//Secret//app//NS"))
		f.Tells(2, "plan -detailed-exitcode -generate-config-out=generated.tf")
		generated := f.Read("generated.tf")
		f.HasNoCanary(generated)
		f.Has(generated, `image = "registry.invalid/app:1"`, "containerPort = 80", "targetPort = 80", `a = "b"`,
			"!status", "!clusterIP", "!dnsPolicy", "!terminationMessage", "!revision\"", "!last-applied", "!protocol", "!Opaque", "!strategy")
		f.Blocks(fixture.ImportBlock("capt_object.app", "apps/v1//Deployment//app//NS"), fixture.ImportBlock("capt_object.front", "v1//Service//app//NS"), fixture.ImportBlock("capt_object.login", "v1//Secret//app//NS"))
		f.Settles("3 imported, 0 added, 3 changed, 0 destroyed", "!Warning")
		f.Equal(specs(), before)
	})
}

func TestOnlyWholeObjectsMove(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform, testenv.KubernetesProvider)
	f.Kubectl("create configmap app")
	peer := fmt.Sprintf("provider \"kubernetes\" { config_path = %q }", f.Cluster.Kubeconfig)
	const manifest = `resource "kubernetes_manifest" "old" {
		manifest = { apiVersion = "v1", kind = "Secret", metadata = { name = "login", namespace = "NS" }, data = { key = sensitive(base64encode("` + fixture.Canary + `")) } }
	}`
	f.Blocks(peer, manifest, `resource "kubernetes_labels" "old" {
		api_version = "v1"
		kind        = "ConfigMap"
		labels      = { a = "b" }
		metadata {
			name      = "app"
			namespace = "NS"
		}
	}`)
	f.Succeeds("apply")
	uid := f.UID("secret/login")
	f.Blocks(peer, manifest, fixture.ObjectKind.Block("new", "a"), "moved {\nfrom = kubernetes_labels.old\nto = capt_object.new\n}")
	f.Fails("plan", "write a capt_patch")
	f.Blocks(peer, fixture.CoreObject("new", "Secret", `name = "login"`, `secret_data = { key = "`+fixture.Canary+`" }`), "moved {\nfrom = kubernetes_manifest.old\nto = capt_object.new\n}")
	f.Tells(0, "apply", "0 added, 1 changed, 1 destroyed", "!Warning")
	f.Quiet()
	f.Equal(f.UID("secret/login"), uid)
}

func TestKubectlManifestsMove(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform, testenv.KubectlProvider)
	peer := fmt.Sprintf("provider \"kubectl\" { config_path = %q }", f.Cluster.Kubeconfig)
	old := func(name, attributes, document string) string {
		return fmt.Sprintf("resource \"kubectl_manifest\" %q {\n%s\nyaml_body = %q\n}", name, attributes, document)
	}
	moved := func(name, to string) string {
		return fmt.Sprintf("moved {\nfrom = kubectl_manifest.%s\nto = %s.%[1]s\n}", name, to)
	}
	const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: NS}, data: {a: b}}"
	f.Blocks(peer,
		old("login", `override_namespace = "NS"`, "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: other}, stringData: {key: '"+fixture.Canary+"'}}"),
		old("role", "server_side_apply = true", "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NS}}"),
		old("settings", "", settings))
	f.Succeeds("apply")
	uids := func() string {
		return f.Get("secret/login clusterrole/NS configmap/settings", ".items[*].metadata.uid")
	}
	before := uids()

	f.Blocks(peer, moved("login", "capt_object"), moved("role", "capt_object"), moved("settings", "capt_manifests"),
		fixture.CoreObject("login", "Secret", `name = "login"`, `secret_data = { key = "`+fixture.Canary+`" }`),
		`resource "capt_object" "role" {
			api_version = "rbac.authorization.k8s.io/v1"
			kind        = "ClusterRole"
			name        = "NS"
		}`,
		fmt.Sprintf(`resource "capt_manifests" "settings" { yaml = %q }`, settings))
	f.Tells(0, "apply", "0 added, 3 changed, 0 destroyed", "!not verified")
	f.Quiet()
	f.Equal(uids(), before)
	f.Equal(f.SecretKey("login", "key"), fixture.Canary)
	f.Succeeds("destroy")
	f.Exists("!secret/login", "!clusterrole/NS", "!configmap/settings")
}

func TestEveryWholeTypeOfThePeerIsKnown(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform, testenv.KubernetesProvider)
	f.Blocks(`provider "kubernetes" {}`)
	var schemas struct {
		Providers map[string]struct {
			Resources map[string]json.RawMessage `json:"resource_schemas"`
		} `json:"provider_schemas"`
	}
	output := f.Succeeds("providers schema -json")
	f.Check(json.NewDecoder(strings.NewReader(output[strings.Index(output, `{"format_version"`):])).Decode(&schemas))
	var refused []string
	for _, name := range slices.Sorted(maps.Keys(schemas.Providers["registry.terraform.io/hashicorp/kubernetes"].Resources)) {
		if manifests.CheckWhole(name) != nil {
			refused = append(refused, strings.TrimPrefix(name, "kubernetes_"))
		} else if !manifests.HasDocuments(name) {
			var state manifests.PeerState
			f.Check(json.Unmarshal([]byte(`{"metadata": [{"name": "a"}]}`), &state))
			ref, _, err := state.Sole(name)
			f.Check(err)
			_, err = f.Cluster.Client().Mapping(f.Context(), ref.GroupVersionKind())
			f.Check(err)
		}
	}
	f.Equal(strings.Join(refused, " "), "annotations config_map_v1_data env labels node_taint secret_v1_data token_request_v1")
}

func TestRootModuleMovesFromBothPeers(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform, testenv.KubernetesProvider, testenv.HelmProvider)
	f.UseOwnCluster()
	server := fixture.Env.NewChartServer()
	f.Publish(server, "1.0.0")
	f.Check(f.Project.CopyCheckout(fixture.Env.Root, "examples/migration-peers/before"))
	variables := fmt.Sprintf("kubeconfig_path = %q\npassword = %q\nchart = { repository = %q, name = \"app\", version = \"1.0.0\" }", f.Cluster.Kubeconfig, fixture.Canary, server.URL)
	f.Write("terraform.tfvars", variables)
	f.Init()
	f.Succeeds("apply")
	facts := func() string {
		return f.Get("--namespace=shop secrets,serviceaccounts,roles,rolebindings,deployments,replicasets", `.items[*].metadata.uid} {.items[*]['data.password','spec.template']`) +
			f.Get("namespace/shop storageclass/fast", ".items[*].metadata.uid")
	}
	before := facts()
	state := f.Read("terraform.tfstate")

	f.Project.Dir = filepath.Join(f.Project.Dir, "../after")
	f.Write("terraform.tfstate", state)
	f.Write("terraform.tfvars", variables)
	f.Init()
	f.Tells(0, "apply", "0 added, 8 changed, 0 destroyed", "!Warning:")
	f.Quiet()
	f.Equal(facts(), before)
	f.Succeeds("destroy")
	f.Exists("!namespace/shop", "!storageclass/fast")
}
