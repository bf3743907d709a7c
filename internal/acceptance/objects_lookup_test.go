package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func objectBlock(mode, apiVersion, kind string, attributes ...string) string {
	return fmt.Sprintf("%s \"capt_object\" \"it\" {\napi_version = %q\nkind = %q\nnamespace = \"NS\"\nname = \"app\"\n%s\n}\n", mode, apiVersion, kind, strings.Join(attributes, "\n"))
}

func jsonOutput(value string) string { return `output "it" { value = jsonencode(` + value + `) }` }

func TestObjectIsReadWithItsTypes(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15)
	found := jsonOutput("data.capt_object.it.found")
	for kind, message := range map[string]string{"Deployment": "Deployment NS/app does not exist", "Unknown": "serves no Unknown in apps/v1"} {
		f.blocks(objectBlock("data", "apps/v1", kind, "timeout = 0"))
		f.fails("plan", message)
		f.blocks(objectBlock("data", "apps/v1", kind, "optional = true"), found)
		f.plans(`it = "false"`)
	}
	f.kubeApply(deployment)
	f.blocks(objectBlock("data", "apps/v1", "Deployment", `wait_for = [{ condition = "Available" }]`),
		jsonOutput("[data.capt_object.it.object.status.readyReplicas, data.capt_object.it.object.spec.selector]"))
	f.settles()
	f.equal(f.output("it"), `[1,{"matchLabels":{"app":"app"}}]`)

	const never = `wait_for = [{ path = "spec.replicas", value = 2 }]`
	f.blocks(objectBlock("data", "apps/v1", "Deployment", never, "timeout = 1"))
	f.fails("plan", `Deployment NS/app has "1" at spec.replicas`)
	f.blocks(objectBlock("data", "apps/v1", "Deployment", never, "timeout = 1", "optional = true"))
	f.succeeds("destroy")
}

func TestSecretDataIsOnlyEverSensitive(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.run(testenv.Kubectl, "{apiVersion: v1, kind: Secret, metadata: {name: app}, stringData: {password: correct-horse}, data: {binary: /w==}}", "apply -f -")
	hidden := []string{"!correct-horse", "!Y29ycmVjdC1ob3JzZQ"}
	f.blocks(objectBlock("data", "v1", "Secret"), "data \"capt_objects\" \"all\" {\napi_version = \"v1\"\nkind = \"Secret\"\nnamespace = \"NS\"\n}",
		`output "public" { value = [data.capt_object.it.object, data.capt_objects.all.objects] }`,
		jsonOutput("nonsensitive([length(data.capt_object.it.secret_data.password), data.capt_object.it.secret_data_base64.binary][1])"))
	f.settles(append(hidden, `"Opaque"`, "/w==")...)
	f.blocks(objectBlock("data", "v1", "Secret", `wait_for = [{ path = "data.password", value = "other" }]`, "timeout = 0"))
	f.fails("plan", append(hidden, "has (sensitive value) at data.password")...)
}

func TestObjectsAreListedInPages(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15)
	var all strings.Builder
	for i := range 510 {
		fmt.Fprintf(&all, "{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d, labels: {listed: '%t'}}}\n---\n", i, i > 0)
	}
	f.run(testenv.Kubectl, all.String(), "create -f -")
	list := func(attributes string) {
		f.blocks("data \"capt_objects\" \"all\" {\napi_version = \"v1\"\nnamespace = \"NS\"\n"+attributes+"\n}", jsonOutput("length(data.capt_objects.all.objects)"))
	}
	list("kind = \"ConfigMap\"\nlabel_selector = \"listed=true\"\nfield_selector = \"metadata.name!=c1\"")
	f.plans(`it = "508"`)
	list("kind = \"Unknown\"\noptional = true")
	f.plans(`it = "0"`)
	list("kind = \"ConfigMap\"\nlabel_selector = \"a in b\"")
	f.fails("validate", "label_selector:")
}

func TestRegistryLoginIsNeverInState(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	server := env.NewChartServer()
	f.publish(server, "1.0.0")
	server.RequirePassword("correct-horse")
	f.kubectl("create secret generic app --from-literal=password=correct-horse")
	f.writeChart("umbrella", testenv.Chart{"Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: umbrella, version: 1.0.0, dependencies: [{name: app, version: 1.0.0, repository: %q}]}", server.OCI)})
	f.blocks(objectBlock("ephemeral", "v1", "Secret"), fmt.Sprintf(`provider "capt" {
		alias = "charts"
		%s
		registries = [
			{ url = "%[2]s/elsewhere", username = "me", password = "wrong" },
			{ url = %[2]q, username = "me", password = ephemeral.capt_object.it.secret_data.password },
		]
	}
	resource "capt_helm_release_safe" "this" {
		provider          = capt.charts
		for_each          = { remote = "%[2]s/app", local = "./umbrella" }
		name              = each.key
		namespace         = "NS"
		chart             = each.value
		dependency_update = true
		plain_http        = %[3]t
	}`, f.provider, server.OCI, strings.HasPrefix(server.URL, "http://")))
	f.settles("!correct-horse")
	f.exists("deployment/remote", "deployment/local")
	f.has(f.read("terraform.tfstate"), "!correct-horse")
}

func TestTemplateRendersAsThePeers(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15, testenv.HelmProvider)
	f.provider = ""
	f.writeChart("chart", env.AppChart().With("templates/NOTES.txt", "for {{ .Release.Name }}", "crds/widget.yaml", widgetCRD,
		"templates/test.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: test, annotations: {helm.sh/hook: test}}}",
		"templates/facts.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Namespace }}"}, data: {
			a: "{{ .Capabilities.APIVersions.Has "a/v1" }}", old: "{{ eq .Capabilities.KubeVersion.Minor "31" }}"}}`))
	for _, attributes := range []string{
		"include_crds = true\nnamespace = \"shop\"\nset = [{ name = \"greeting\", value = \"hi\" }]\nskip_tests = true",
		"show_only = [\"templates/[ft]*.yaml\"]\napi_versions = [\"a/v1\"]\nkube_version = \"1.31.0\"\nvalues = [\"replicas: 2\"]\natomic = true",
	} {
		const block = "data %q \"it\" {\nname = \"app\"\nchart = \"./chart\"\n%s\n}"
		f.blocks(fmt.Sprintf(block, "helm_template", attributes), fmt.Sprintf(block, "capt_helm_template", attributes), jsonOutput(`concat(
			[for key in ["manifest", "manifests", "crds", "notes", "id", "namespace"] : key if data.helm_template.it[key] != data.capt_helm_template.it[key]],
			[for key in keys(data.helm_template.it) : key if !contains(keys(data.capt_helm_template.it), key)])`))
		f.succeeds("apply")
		f.equal(f.output("it"), "[]")
	}
	f.config("data \"capt_helm_template\" \"it\" {\nname = \"app\"\nchart = \"./chart\"\nshow_only = [\"templates/none.yaml\"]\n}")
	f.fails("plan", `show_only: no template "templates/none.yaml"`)
	f.config("data \"capt_helm_template\" \"it\" {\nname = \"app\"\nchart = \"./chart\"\nvalidate = true\ncluster = { kubeconfig_path = %q }\n}", f.cluster.Kubeconfig)
	f.succeeds("apply")
	f.write("chart/templates/widget.yaml", widget)
	f.fails("plan", "install its CRD first")
}
