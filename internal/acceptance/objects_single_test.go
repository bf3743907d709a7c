package acceptance

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// coreObject returns a capt_object of a core kind in the fixture's namespace.
func coreObject(label, kind string, attributes ...string) string {
	return fmt.Sprintf("resource \"capt_object\" %q {\napi_version = \"v1\"\nkind = %q\nnamespace = \"NS\"\n%s\n}\n", label, kind, strings.Join(attributes, "\n"))
}

func TestObjectRefusesBadInput(t *testing.T) {
	f := newFixture(t)
	for _, c := range [][3]string{
		{"ConfigMap", `body = { metadata = { name = "a" } }`, "body: this has metadata"},
		{"ConfigMap", `body = "data: {}"`, "body: this is not an object"},
		{"ConfigMap", `secret_data = { a = "b" }`, "only a Secret has this"},
		{"ConfigMap", `exports = { a = ".a[" }`, `exports["a"]: ".a[" is not a JSONPath`},
		{"ConfigMap", `annotations = { "capt.terraform/owner" = "a" }`, "this provider's own mark"},
		{"Secret", `secret_data_base64 = { a = "` + canary + `" }`, "this is not base64"},
		{"Secret", "secret_data = { a = \"b\" }\nsecret_data_wo = { a = \"c\" }", `key "a" is in secret_data too`},
		{"Secret", `exports = { a = "{.data.password}" }`, "cannot have a Secret's data"},
	} {
		f.blocks(coreObject("this", c[0], `name = "app"`, c[1]))
		f.tells(1, "plan", c[2])
	}
	f.blocks(coreObject("this", "ConfigMap", `name = ""`))
	f.tells(1, "plan", "name: this is empty")
}

func TestObjectIsReplacedOnlyForAnotherName(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15)
	configure := func(name, round string) {
		f.config(`resource "terraform_data" "name" {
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
	f.settles("!Warning")
	uid := f.uid(tenant + "a")
	// The name is unknown at plan, and turns out the same.
	configure("a", "2")
	f.settles("2 to add, 1 to change, 2 to destroy", "!Warning")
	f.equal(f.uid(tenant+"a"), uid)
	configure("b", "3")
	f.settles("capt_object.tenant must be replaced")
	f.exists("!"+tenant+"a", tenant+"b")
	f.equal(f.output("id"), "apiVersion=v1,kind=ConfigMap,namespace=NS-team,name=b")
	f.write("name_override.tf", `resource "capt_object" "tenant" { name = "c" }`)
	f.settles(`"b" -> "c" # forces replacement`, "!Warning")
	f.exists("!"+tenant+"b", tenant+"c")
	f.succeeds("destroy", "!Warning")
	f.exists("!namespace/NS-team")
}

func TestObjectExportsLiveValues(t *testing.T) {
	f := newFixture(t)
	const host = ".status.loadBalancer.ingress[0].hostname"
	f.blocks(coreObject("this", "Service", `name = "front"`, `body = { spec = { type = "LoadBalancer", ports = [{ port = 443 }] } }`,
		`wait_for = [{ path = "`+host+`" }]`, `exports = { host = "`+host+`", port = ".spec.ports[*].port" }`),
		coreObject("user", "ConfigMap", `name = "user"`, "body = { data = capt_object.this.exported }"))
	setStatus := func(ingress string) {
		f.patch("service/front --subresource=status", `{"status": {"loadBalancer": {"ingress": `+ingress+`}}}`)
	}
	apply := f.start("apply")
	f.waitFor("service/front", ".metadata.uid")
	setStatus(`[{"hostname": "one.example.test"}]`)
	f.ended(apply, 0, "!Warning")
	f.equal(f.get("configmap/user", ".data"), `{"host":"one.example.test","port":"443"}`)
	setStatus("null")
	f.quiet()
	setStatus(`[{"hostname": "two.example.test"}]`)
	f.settles("0 added, 1 changed")
	f.equal(f.get("configmap/user", ".data.host"), "two.example.test")
}

func TestObjectTellsWhatTerraformsDiffCannot(t *testing.T) {
	f := newFixture(t)
	configure := func(value string) {
		f.blocks(coreObject("this", "Secret", `name = "app"`, "body = { immutable = true }", "recreate_immutable = true",
			`secret_data = { a = "`+value+`" }`, `secret_data_wo = { kept = "`+value+`" }`))
	}
	configure("first")
	f.settles("!Warning")
	configure("second")
	f.settles("recreate Secret NS/app")
	f.equal(f.secretKey("app", "a")+" "+f.secretKey("app", "kept"), "second first")
}

func TestManyObjectsAreQuietAndFewRequests(t *testing.T) {
	f := newFixture(t)
	f.useOwnCluster()
	proxy := f.useProxy()
	var blocks []string
	for i := range 200 {
		blocks = append(blocks, coreObject(fmt.Sprint("c", i), "ConfigMap", fmt.Sprintf(`name = "c%d"`, i), `body = { data = { a = "b" } }`))
	}
	f.blocks(blocks...)
	f.succeeds("apply", "!Warning")
	before := proxy.Requests.Load()
	f.quiet()
	if requests := proxy.Requests.Load() - before; requests > 25 {
		t.Fatalf("an empty plan made %d requests", requests)
	}
}

func TestObjectComesWithItsCRD(t *testing.T) {
	f := newFixture(t)
	f.config(`resource "capt_object" "crd" {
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
	f.settles("!Warning")
	f.equal(f.get("widgets.NS.example.test/one", ".spec"), `{"on":true,"parts":["a",1],"size":0.1}`)
	f.succeeds("destroy", "!Warning")
	f.exists("!crd/widgets.NS.example.test")
}

func TestImportOfAnObjectGeneratesWhatWasSet(t *testing.T) {
	everyCLI(t, func(t *testing.T, cli testenv.Tool) {
		f := newFixtureWith(t, cli)
		f.kubectl("create deployment app --image=registry.invalid/app:1 --port=80")
		f.kubectl("expose deployment app --port=443 --target-port=80")
		f.run(testenv.Kubectl, "{apiVersion: v1, kind: Secret, metadata: {name: app, labels: {a: b}}, stringData: {key: '"+canary+"'}}", "apply -f -")
		specs := func() string {
			return f.get("deployment/app service/app secret/app", `.items[*]['spec','data']} {.items[*].metadata.uid`)
		}
		before := specs()
		// Without a resource, Terraform would look for the provider under hashicorp/.
		from := func(label, id string) string {
			return strings.Replace(importBlock("capt_object."+label, id), "{", "{\nprovider = capt", 1)
		}
		f.blocks(from("app", "apps/v1//Deployment//app//NS"), from("front", "v1//Service//app//NS"), from("login", "v1//Secret//app//NS"))
		f.tells(2, "plan -detailed-exitcode -generate-config-out=generated.tf")
		generated := f.read("generated.tf")
		f.hasNoCanary(generated)
		f.has(generated, `image = "registry.invalid/app:1"`, "containerPort = 80", "targetPort = 80", `a = "b"`,
			"!status", "!clusterIP", "!dnsPolicy", "!terminationMessage", "!revision\"", "!last-applied", "!protocol", "!Opaque", "!strategy")
		f.blocks(importBlock("capt_object.app", "apps/v1//Deployment//app//NS"), importBlock("capt_object.front", "v1//Service//app//NS"), importBlock("capt_object.login", "v1//Secret//app//NS"))
		f.settles("3 imported, 0 added, 3 changed, 0 destroyed", "!Warning")
		f.equal(specs(), before)
	})
}

func TestOnlyWholeObjectsMove(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform, testenv.KubernetesProvider)
	f.kubectl("create configmap app")
	peer := fmt.Sprintf("provider \"kubernetes\" { config_path = %q }", f.cluster.Kubeconfig)
	const manifest = `resource "kubernetes_manifest" "old" {
		manifest = { apiVersion = "v1", kind = "Secret", metadata = { name = "login", namespace = "NS" }, data = { key = sensitive(base64encode("` + canary + `")) } }
	}`
	f.blocks(peer, manifest, `resource "kubernetes_labels" "old" {
		api_version = "v1"
		kind        = "ConfigMap"
		labels      = { a = "b" }
		metadata {
			name      = "app"
			namespace = "NS"
		}
	}`)
	f.succeeds("apply")
	uid := f.uid("secret/login")
	f.blocks(peer, manifest, objectKind.block("new", "a"), "moved {\nfrom = kubernetes_labels.old\nto = capt_object.new\n}")
	f.fails("plan", "write a capt_patch")
	f.blocks(peer, coreObject("new", "Secret", `name = "login"`, `secret_data = { key = "`+canary+`" }`), "moved {\nfrom = kubernetes_manifest.old\nto = capt_object.new\n}")
	f.tells(0, "apply", "0 added, 1 changed, 1 destroyed", "!Warning")
	f.quiet()
	f.equal(f.uid("secret/login"), uid)
}

func TestKubectlManifestsMove(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform, testenv.KubectlProvider)
	peer := fmt.Sprintf("provider \"kubectl\" { config_path = %q }", f.cluster.Kubeconfig)
	old := func(name, attributes, document string) string {
		return fmt.Sprintf("resource \"kubectl_manifest\" %q {\n%s\nyaml_body = %q\n}", name, attributes, document)
	}
	moved := func(name, to string) string {
		return fmt.Sprintf("moved {\nfrom = kubectl_manifest.%s\nto = %s.%[1]s\n}", name, to)
	}
	const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: NS}, data: {a: b}}"
	f.blocks(peer,
		old("login", `override_namespace = "NS"`, "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: other}, stringData: {key: '"+canary+"'}}"),
		old("role", "server_side_apply = true", "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NS}}"),
		old("settings", "", settings))
	f.succeeds("apply")
	uids := func() string {
		return f.get("secret/login clusterrole/NS configmap/settings", ".items[*].metadata.uid")
	}
	before := uids()

	f.blocks(peer, moved("login", "capt_object"), moved("role", "capt_object"), moved("settings", "capt_manifests"),
		coreObject("login", "Secret", `name = "login"`, `secret_data = { key = "`+canary+`" }`),
		`resource "capt_object" "role" {
			api_version = "rbac.authorization.k8s.io/v1"
			kind        = "ClusterRole"
			name        = "NS"
		}`,
		fmt.Sprintf(`resource "capt_manifests" "settings" { yaml = %q }`, settings))
	f.tells(0, "apply", "0 added, 3 changed, 0 destroyed", "!not verified")
	f.quiet()
	f.equal(uids(), before)
	f.equal(f.secretKey("login", "key"), canary)
	f.succeeds("destroy")
	f.exists("!secret/login", "!clusterrole/NS", "!configmap/settings")
}

func TestEveryWholeTypeOfThePeerIsKnown(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform, testenv.KubernetesProvider)
	f.blocks(`provider "kubernetes" {}`)
	var schemas struct {
		Providers map[string]struct {
			Resources map[string]json.RawMessage `json:"resource_schemas"`
		} `json:"provider_schemas"`
	}
	output := f.succeeds("providers schema -json")
	f.check(json.NewDecoder(strings.NewReader(output[strings.Index(output, `{"format_version"`):])).Decode(&schemas))
	var refused []string
	for _, name := range slices.Sorted(maps.Keys(schemas.Providers["registry.terraform.io/hashicorp/kubernetes"].Resources)) {
		if manifests.CheckWhole(name) != nil {
			refused = append(refused, strings.TrimPrefix(name, "kubernetes_"))
		} else if !manifests.HasDocuments(name) {
			var state manifests.PeerState
			f.check(json.Unmarshal([]byte(`{"metadata": [{"name": "a"}]}`), &state))
			ref, _, err := state.Sole(name)
			f.check(err)
			_, err = f.cluster.Client().Mapping(f.Context(), ref.GroupVersionKind())
			f.check(err)
		}
	}
	f.equal(strings.Join(refused, " "), "annotations config_map_v1_data env labels node_taint secret_v1_data token_request_v1")
}

func TestRootModuleMovesFromBothPeers(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform, testenv.KubernetesProvider, testenv.HelmProvider)
	f.useOwnCluster()
	server := env.NewChartServer()
	f.publish(server, "1.0.0")
	f.check(f.project.CopyCheckout(env.Root, "examples/migration-peers/before"))
	variables := fmt.Sprintf("kubeconfig_path = %q\npassword = %q\nchart = { repository = %q, name = \"app\", version = \"1.0.0\" }", f.cluster.Kubeconfig, canary, server.URL)
	f.write("terraform.tfvars", variables)
	f.init()
	f.succeeds("apply")
	facts := func() string {
		return f.get("--namespace=shop secrets,serviceaccounts,roles,rolebindings,deployments,replicasets", `.items[*].metadata.uid} {.items[*]['data.password','spec.template']`) +
			f.get("namespace/shop storageclass/fast", ".items[*].metadata.uid")
	}
	before := facts()
	state := f.read("terraform.tfstate")

	f.project.Dir = filepath.Join(f.project.Dir, "../after")
	f.write("terraform.tfstate", state)
	f.write("terraform.tfvars", variables)
	f.init()
	f.tells(0, "apply", "0 added, 8 changed, 0 destroyed", "!Warning:")
	f.quiet()
	f.equal(facts(), before)
	f.succeeds("destroy")
	f.exists("!namespace/shop", "!storageclass/fast")
}
