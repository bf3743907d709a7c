package helm_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// TestHelmAttributesMeanWhatThePeersDo applies the same attributes with hashicorp/helm and with this provider.
func TestHelmAttributesMeanWhatThePeersDo(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform, testenv.HelmProvider)
	f.WriteChart("chart", fixture.OnlyTemplate("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}, labels: {stage: RAW}}\n"+
		"data: {values: {{ toJson .Values | quote }}, kube: {{ .Capabilities.KubeVersion }}, apps: '{{ .Capabilities.APIVersions.Has \"apps/v1/Deployment\" }}',"+
		" lookup: {{ (lookup \"v1\" \"Namespace\" \"\" .Release.Namespace).metadata.uid }} }\n").With("templates/NOTES.txt", "the notes"))
	const attributes = `
		namespace   = "NS"
		chart       = "./chart"
		description = "mine"
		values      = ["", null, "# only a comment", "a: {x: 1, y: 2}\nlist: [1, 2]\nflag: yes", "a: {y: 3}\nlist: [3]"]
		set = [
			{ name = "b.c[1]", value = "007" }, { name = "n", value = "5" }, { name = "s", value = "5", type = "string" }, { name = "none", value = null },
			{ name = "dotted\\.key", value = "a\\,b" }, { name = "literal", value = "{x: [1, 2]}", type = "literal" }, { name = "a.x", value = "null" },
		]
		set_list      = [{ name = "items", value = ["one", "", "3"] }]
		set_sensitive = [{ name = "deep.hidden", value = "correct-horse" }]
		postrender    = { binary_path = "sed", args = ["s/RAW/rendered/"] }`
	f.Config(`provider "helm" { kubernetes = { config_path = %q } }
		resource "helm_release" "theirs" {
		name = "theirs" %s
		}
		resource "capt_helm_release_safe" "ours" {
		name = "ours" %[2]s
		}
		locals {
		different = [for key, value in helm_release.theirs : key if value != capt_helm_release_safe.ours[key] && !contains(["id", "name", "metadata", "set", "set_wo", "postrender"], key)]
		metadata  = [for key, value in helm_release.theirs.metadata : key if trimspace(value) != trimspace(capt_helm_release_safe.ours.metadata[key]) && !endswith(key, "_deployed")]
		}
		output "different" { value = nonsensitive(join(",", concat(local.different, local.metadata))) }`, f.Cluster.Kubeconfig, attributes)
	f.Succeeds("apply")
	f.Equal(f.Get("configmap/ours", ".data"), f.Get("configmap/theirs", ".data"))
	f.Equal(f.Get("configmap/ours", ".metadata.labels.stage"), "rendered")
	f.Equal(f.OutputValue("different"), "name")
	f.Has(f.Helm("history ours"), "mine")
}

func TestHelmValuesMeanWhatTheCLIsDo(t *testing.T) {
	f := fixture.New(t)
	f.WriteChart("chart", fixture.OnlyTemplate("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}}\n"+
		"data: {json: {{ toJson .Values | quote }}, big: {{ quote .Values.big }} }\n"))
	f.Write("saved.yaml", "\ufeff# comment\r\nbase: &base {a: 1}\r\nderived:\r\n  <<: *base\r\n  b: off\r\nbig: 123456789012\r\ntext: |\r\n  one\r\n  two\r\n")
	f.Helm("install cli --values", f.Project.Dir+"/saved.yaml", f.Project.Dir+"/chart")
	f.Release(`values = [file("saved.yaml")]`)
	f.Settles()
	f.Equal(f.Get("configmap/app", ".data"), f.Get("configmap/cli", ".data"))
}

func TestHelmRefusesBadInputAtPlan(t *testing.T) {
	f := fixture.New(t)
	f.WriteChart("chart", fixture.Env.AppChart())
	for attribute, message := range map[string]string{
		`values = ["a: 1", "b: [unclosed"]`:                         "values[1]: not valid YAML: line",
		`values = ["- a list"]`:                                     "values[0]: the top level is not a map",
		`values_object = "a: 1"`:                                    "values_object: this is not an object",
		`set_sensitive = [{ name = "a", value = "x,${"hid"}den" }]`: `set_sensitive[0]: "a" or its value is not valid`,
		`status = "failed"`:                                         "status: this is read from the cluster",
		`timeouts = { create = "soon" }`:                            `timeouts.create: "soon" is not a duration`,
		`drift = { ignore = [{ paths = ["spec.replicas"] }] }`:      "must be a JSON pointer",
	} {
		f.Release(attribute)
		f.Fails("plan", message, "!hidden")
	}
	f.Release(`version = "2.0.0"`)
	f.WarnsThenFails("version: the chart's version is 1.0.0, not 2.0.0")
	f.WriteChart("chart", fixture.Env.AppChart().With("templates/name.yaml", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: unselected}}"))
	f.Release("lint = true")
	f.WarnsThenFails("lint: malformed chart or values")
	f.Config("resource \"capt_helm_release_safe\" \"app\" {\nname = \"Not_Valid\"\nchart = \"s3://bucket/chart\"\n}")
	f.Fails("validate", "is not a release name", "chart: this is not a chart location")
}

func TestHelmFlags(t *testing.T) {
	f := fixture.New(t)
	job := "apiVersion: batch/v1\nkind: Job\nmetadata: {name: once}\nspec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}\n"
	f.Kubectl("delete namespace NS")
	f.WriteChart("chart", fixture.Env.AppChart().With("templates/job.yaml", job, "templates/hook.yaml", fixture.Hook("broken", "pre-install", "false")))
	f.Release()
	f.Fails("apply", `namespaces "NS" not found`)
	f.Install(nil, "create_namespace = true", "disable_webhooks = true", "wait_for_jobs = true", `values_object = { greeting = "first" }`)
	f.Equal(f.Get("job/once", ".status.succeeded"), "1")

	f.Check(os.Remove(f.Project.Dir + "/chart/templates/job.yaml"))
	pod := f.Get("pods -l app=app", ".items[*].metadata.name")
	f.Kubectl("label configmap/app theirs=yes")
	f.Install(nil, "reuse_values = true", "force_update = true", "recreate_pods = true", "max_history = 1", `values_object = { password = "second" }`)
	f.Has(f.Helm("get values app"), "greeting: first", "password: second")
	f.Equal(f.Get("configmap/app", ".metadata.labels.theirs"), "")
	f.Exists("!pod/"+pod, "!job/once")

	f.Install(nil, "reuse_values = true", "reset_values = true", "max_history = 2")
	f.Equal(f.Get("configmap/app", ".data.greeting"), "hello")
	f.Equal(f.Revisions(), "2:superseded 3:deployed")

	f.WriteChart("chart", testenv.Chart{"templates/new.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: new}\n"})
	f.Release("cleanup_on_fail = true", "values_object = { replicas = -1 }")
	f.Fails("apply", "must be greater than or equal to 0")
	f.Exists("!configmap/new")
	f.Kubectl("create configmap new")
	f.Release()
	f.Fails("apply", "invalid ownership metadata")
	f.Install(nil, "take_ownership = true")
}

func TestHelmWriteOnlyValues(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	password := func(value, revision, greeting string) string {
		f.Install(nil, `set_wo = [{ name = "password", value = "`+value+`" }]`, "set_wo_revision = "+revision, `values = ["greeting: `+greeting+`"]`)
		f.Has(f.Read("terraform.tfstate"), "!"+value)
		return f.Helm("get values app")
	}
	f.Has(password("correct-horse", "1", "a"), "password: correct-horse")
	f.Has(password("battery-staple", "1", "b"), "password: correct-horse", "greeting: b")
	f.Has(password("battery-staple", "2", "b"), "password: battery-staple")
}

func TestHelmMovesFromThePeer(t *testing.T) {
	t.Parallel()
	for _, from := range []struct {
		cli          testenv.Tool
		peer         testenv.Provider
		connect, set string
	}{
		{testenv.Terraform, testenv.HelmProvider, "kubernetes = { config_path = %q }", `set = [{ name = "greeting", value = "hi" }]`},
		{testenv.Terraform, testenv.HelmProvider2, "kubernetes {\nconfig_path = %q\n}", "set {\nname = \"greeting\"\nvalue = \"hi\"\n}"},
		{testenv.OpenTofu, testenv.HelmProvider, "kubernetes = { config_path = %q }", `set = [{ name = "greeting", value = "hi" }]`},
	} {
		t.Run(from.cli.Binary+from.peer.Version, func(t *testing.T) {
			f := fixture.NewWith(t, from.cli, from.peer)
			server := fixture.Env.NewChartServer()
			f.Publish(server, "1.0.0")
			own := f.Provider
			f.Provider = ""
			common := fmt.Sprintf("name = \"app\"\nnamespace = \"NS\"\nchart = \"app\"\nrepository = %q\nvalues = [\"replicas: 2\"]\n", server.URL)
			f.Config("provider \"helm\" {\n%s\n}\nresource \"helm_release\" \"app\" {\n%s%s\n}", fmt.Sprintf(from.connect, f.Cluster.Kubeconfig), common, from.set)
			f.Succeeds("apply")
			f.Publish(server, "2.0.0")
			f.Config("moved {\nfrom = helm_release.app\nto = capt_helm_release_safe.app\n}\n"+
				"resource \"capt_helm_release_safe\" \"app\" {\n%s%s\nset = [{ name = \"greeting\", value = \"hi\" }]\n}", common, own)
			f.Settles("0 added, 1 changed, 0 destroyed", "!Warning:")
			f.Equal(f.Revisions(), "1:deployed")
			f.Succeeds("destroy")
			f.ReleaseIsGone()
		})
	}
}

func TestHelmImport(t *testing.T) {
	fixture.OneCLI(t, testenv.OpenTofu, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewWith(t, cli)
		f.WriteChart("chart", fixture.Env.AppChart())
		f.Helm("install app --set password=correct-horse --set replicas=2", f.Project.Dir+"/chart")
		attributes := []string{`set_sensitive = [{ name = "password", value = "correct-horse" }]`, "values_object = { replicas = 2 }"}
		if cli.Binary == "tofu" {
			// An import sees only the provider's cluster, and here there is none.
			attributes = append(attributes, f.Provider)
			f.Provider = ""
		}
		f.Release(attributes...)
		f.Fails("import capt_helm_release_safe.app app", "write it as namespace/name")
		f.Write("import.tf", "import {\nto = capt_helm_release_safe.app\nid = \"NS/app\"\n}")
		f.Settles("1 imported", "!correct-horse")
		f.Equal(f.Revisions(), "1:deployed")
		f.Exists("secret -l capt.terraform/release")
	})
}

func TestHelmUpgradeInstallKeepsTheVersionThatRuns(t *testing.T) {
	f := fixture.New(t)
	server := fixture.Env.NewChartServer()
	f.Publish(server, "1.0.0", "2.0.0")
	f.Helm("install app app --version=1.0.0 --repo=" + server.URL)
	for _, step := range [][3]string{
		{`set_list = [{ name = "items", value = ["a", "b"] }]`, "1.0.0", "1:superseded 2:deployed"},
		{`version = "v1.0.0"` + "\n" + `set_list = [{ name = "items", value = ["a", "b"] }]`, "1.0.0", "1:superseded 2:deployed"},
		{`version = ""` + "\nvalues = []", "2.0.0", "1:superseded 2:superseded 3:deployed"},
	} {
		f.Remote("chart = \"app\"\nrepository = %q\nupgrade_install = true\n%s", server.URL, step[0])
		f.Settles()
		f.Equal(f.OutputValue("version")+" "+f.Revisions(), step[1]+" "+step[2])
	}
}

func TestHelmManyReleasesAtOnce(t *testing.T) {
	f := fixture.New(t)
	f.Kubectl("delete namespace NS")
	f.WriteChart("chart", fixture.Env.AppChart().With("crds/widget.yaml", fixture.WidgetCRD))
	f.Config(`resource "capt_helm_release_safe" "app" {
		count            = 10
		name             = "app${count.index}"
		namespace        = "NS"
		create_namespace = true
		chart            = "./chart"
	}`)
	f.Settles("10 added")
	f.Succeeds("destroy", "10 destroyed")
	f.Exists("!deployments")
}

func TestHelmPostRendererFailures(t *testing.T) {
	f := fixture.New(t)
	f.WriteChart("chart", fixture.Env.AppChart())
	for program, message := range map[string]string{"no-such-program": "postrender.binary_path: unable to find binary", "false": "error while running post render"} {
		f.Release(fmt.Sprintf("postrender = { binary_path = %q }", program))
		f.Fails("apply", message)
	}
}
