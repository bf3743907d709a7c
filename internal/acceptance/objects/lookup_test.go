package objects_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestObjectIsReadWithItsTypes(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	found := fixture.JSONOutput("data.capt_object.it.found")
	for kind, message := range map[string]string{"Deployment": "Deployment NS/app does not exist", "Unknown": "serves no Unknown in apps/v1"} {
		f.Blocks(fixture.ObjectBlock("data", "apps/v1", kind, "timeout = 0"))
		f.Fails("plan", message)
		f.Blocks(fixture.ObjectBlock("data", "apps/v1", kind, "optional = true"), found)
		f.Plans(`it = "false"`)
	}
	f.KubeApply(fixture.Deployment)
	f.Blocks(fixture.ObjectBlock("data", "apps/v1", "Deployment", `wait_for = [{ condition = "Available" }]`),
		fixture.JSONOutput("[data.capt_object.it.object.status.readyReplicas, data.capt_object.it.object.spec.selector]"))
	f.Settles()
	f.Equal(f.OutputValue("it"), `[1,{"matchLabels":{"app":"app"}}]`)

	const never = `wait_for = [{ path = "spec.replicas", value = 2 }]`
	f.Blocks(fixture.ObjectBlock("data", "apps/v1", "Deployment", never, "timeout = 1"))
	f.Fails("plan", `Deployment NS/app has "1" at spec.replicas`)
	f.Blocks(fixture.ObjectBlock("data", "apps/v1", "Deployment", never, "timeout = 1", "optional = true"))
	f.Succeeds("destroy")
}

func TestSecretDataIsOnlyEverSensitive(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.RunTool(testenv.Kubectl, "{apiVersion: v1, kind: Secret, metadata: {name: app}, stringData: {password: correct-horse}, data: {binary: /w==}}", "apply -f -")
	hidden := []string{"!correct-horse", "!Y29ycmVjdC1ob3JzZQ"}
	f.Blocks(fixture.ObjectBlock("data", "v1", "Secret"), "data \"capt_objects\" \"all\" {\napi_version = \"v1\"\nkind = \"Secret\"\nnamespace = \"NS\"\n}",
		`output "public" { value = [data.capt_object.it.object, data.capt_objects.all.objects] }`,
		fixture.JSONOutput("nonsensitive([length(data.capt_object.it.secret_data.password), data.capt_object.it.secret_data_base64.binary][1])"))
	f.Settles(append(hidden, `"Opaque"`, "/w==")...)
	f.Blocks(fixture.ObjectBlock("data", "v1", "Secret", `wait_for = [{ path = "data.password", value = "other" }]`, "timeout = 0"))
	f.Fails("plan", append(hidden, "has (sensitive value) at data.password")...)
}

func TestObjectsAreListedInPages(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	var all strings.Builder
	for i := range 510 {
		fmt.Fprintf(&all, "{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d, labels: {listed: '%t'}}}\n---\n", i, i > 0)
	}
	f.RunTool(testenv.Kubectl, all.String(), "create -f -")
	list := func(attributes string) {
		f.Blocks("data \"capt_objects\" \"all\" {\napi_version = \"v1\"\nnamespace = \"NS\"\n"+attributes+"\n}", fixture.JSONOutput("length(data.capt_objects.all.objects)"))
	}
	list("kind = \"ConfigMap\"\nlabel_selector = \"listed=true\"\nfield_selector = \"metadata.name!=c1\"")
	f.Plans(`it = "508"`)
	list("kind = \"Unknown\"\noptional = true")
	f.Plans(`it = "0"`)
	list("kind = \"ConfigMap\"\nlabel_selector = \"a in b\"")
	f.Fails("validate", "label_selector:")
}

func TestRegistryLoginIsNeverInState(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	server := fixture.Env.NewChartServer()
	f.Publish(server, "1.0.0")
	server.RequirePassword("correct-horse")
	f.Kubectl("create secret generic app --from-literal=password=correct-horse")
	f.WriteChart("umbrella", testenv.Chart{"Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: umbrella, version: 1.0.0, dependencies: [{name: app, version: 1.0.0, repository: %q}]}", server.OCI)})
	f.Blocks(fixture.ObjectBlock("ephemeral", "v1", "Secret"), fmt.Sprintf(`provider "capt" {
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
	}`, f.Provider, server.OCI, strings.HasPrefix(server.URL, "http://")))
	f.Settles("!correct-horse")
	f.Exists("deployment/remote", "deployment/local")
	f.Has(f.Read("terraform.tfstate"), "!correct-horse")
}

func TestTemplateRendersAsThePeers(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15, testenv.HelmProvider)
	f.Provider = ""
	f.WriteChart("chart", fixture.Env.AppChart().With("templates/NOTES.txt", "for {{ .Release.Name }}", "crds/widget.yaml", fixture.WidgetCRD,
		"templates/test.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: test, annotations: {helm.sh/hook: test}}}",
		"templates/facts.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Namespace }}"}, data: {
			a: "{{ .Capabilities.APIVersions.Has "a/v1" }}", old: "{{ eq .Capabilities.KubeVersion.Minor "31" }}"}}`))
	for _, attributes := range []string{
		"include_crds = true\nnamespace = \"shop\"\nset = [{ name = \"greeting\", value = \"hi\" }]\nskip_tests = true",
		"show_only = [\"templates/[ft]*.yaml\"]\napi_versions = [\"a/v1\"]\nkube_version = \"1.31.0\"\nvalues = [\"replicas: 2\"]\natomic = true",
	} {
		const block = "data %q \"it\" {\nname = \"app\"\nchart = \"./chart\"\n%s\n}"
		f.Blocks(fmt.Sprintf(block, "helm_template", attributes), fmt.Sprintf(block, "capt_helm_template", attributes), fixture.JSONOutput(`concat(
			[for key in ["manifest", "manifests", "crds", "notes", "id", "namespace"] : key if data.helm_template.it[key] != data.capt_helm_template.it[key]],
			[for key in keys(data.helm_template.it) : key if !contains(keys(data.capt_helm_template.it), key)])`))
		f.Succeeds("apply")
		f.Equal(f.OutputValue("it"), "[]")
	}
	f.Config("data \"capt_helm_template\" \"it\" {\nname = \"app\"\nchart = \"./chart\"\nshow_only = [\"templates/none.yaml\"]\n}")
	f.Fails("plan", `show_only: no template "templates/none.yaml"`)
	f.Config("data \"capt_helm_template\" \"it\" {\nname = \"app\"\nchart = \"./chart\"\nvalidate = true\ncluster = { kubeconfig_path = %q }\n}", f.Cluster.Kubeconfig)
	f.Succeeds("apply")
	f.Write("chart/templates/widget.yaml", fixture.Widget)
	f.Fails("plan", "install its CRD first")
}
