package acceptance

import (
	"fmt"
	"os"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// TestHelmAttributesMeanWhatThePeersDo applies the same attributes with hashicorp/helm and with this provider.
func TestHelmAttributesMeanWhatThePeersDo(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform, testenv.HelmProvider)
	f.writeChart("chart", onlyTemplate("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}, labels: {stage: RAW}}\n"+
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
	f.config(`provider "helm" { kubernetes = { config_path = %q } }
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
		output "different" { value = nonsensitive(join(",", concat(local.different, local.metadata))) }`, f.cluster.Kubeconfig, attributes)
	f.succeeds("apply")
	f.equal(f.get("configmap/ours", ".data"), f.get("configmap/theirs", ".data"))
	f.equal(f.get("configmap/ours", ".metadata.labels.stage"), "rendered")
	f.equal(f.output("different"), "name")
	f.has(f.helm("history ours"), "mine")
}

func TestHelmValuesMeanWhatTheCLIsDo(t *testing.T) {
	f := newFixture(t)
	f.writeChart("chart", onlyTemplate("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}}\n"+
		"data: {json: {{ toJson .Values | quote }}, big: {{ quote .Values.big }} }\n"))
	f.write("saved.yaml", "\ufeff# comment\r\nbase: &base {a: 1}\r\nderived:\r\n  <<: *base\r\n  b: off\r\nbig: 123456789012\r\ntext: |\r\n  one\r\n  two\r\n")
	f.helm("install cli --values", f.project.Dir+"/saved.yaml", f.project.Dir+"/chart")
	f.release(`values = [file("saved.yaml")]`)
	f.settles()
	f.equal(f.get("configmap/app", ".data"), f.get("configmap/cli", ".data"))
}

func TestHelmRefusesBadInputAtPlan(t *testing.T) {
	f := newFixture(t)
	f.writeChart("chart", env.AppChart())
	for attribute, message := range map[string]string{
		`values = ["a: 1", "b: [unclosed"]`:                         "values[1]: not valid YAML: line",
		`values = ["- a list"]`:                                     "values[0]: the top level is not a map",
		`values_object = "a: 1"`:                                    "values_object: this is not an object",
		`set_sensitive = [{ name = "a", value = "x,${"hid"}den" }]`: `set_sensitive[0]: "a" or its value is not valid`,
		`status = "failed"`:                                         "status: this is read from the cluster",
		`timeouts = { create = "soon" }`:                            `timeouts.create: "soon" is not a duration`,
		`drift = { ignore = [{ paths = ["spec.replicas"] }] }`:      "must be a JSON pointer",
	} {
		f.release(attribute)
		f.fails("plan", message, "!hidden")
	}
	f.release(`version = "2.0.0"`)
	f.warnsThenFails("version: the chart's version is 1.0.0, not 2.0.0")
	f.writeChart("chart", env.AppChart().With("templates/name.yaml", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: unselected}}"))
	f.release("lint = true")
	f.warnsThenFails("lint: malformed chart or values")
	f.config("resource \"capt_helm_release_safe\" \"app\" {\nname = \"Not_Valid\"\nchart = \"s3://bucket/chart\"\n}")
	f.fails("validate", "is not a release name", "chart: this is not a chart location")
}

func TestHelmFlags(t *testing.T) {
	f := newFixture(t)
	job := "apiVersion: batch/v1\nkind: Job\nmetadata: {name: once}\nspec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}\n"
	f.kubectl("delete namespace NS")
	f.writeChart("chart", env.AppChart().With("templates/job.yaml", job, "templates/hook.yaml", hook("broken", "pre-install", "false")))
	f.release()
	f.fails("apply", `namespaces "NS" not found`)
	f.install(nil, "create_namespace = true", "disable_webhooks = true", "wait_for_jobs = true", `values_object = { greeting = "first" }`)
	f.equal(f.get("job/once", ".status.succeeded"), "1")

	f.check(os.Remove(f.project.Dir + "/chart/templates/job.yaml"))
	pod := f.get("pods -l app=app", ".items[*].metadata.name")
	f.kubectl("label configmap/app theirs=yes")
	f.install(nil, "reuse_values = true", "force_update = true", "recreate_pods = true", "max_history = 1", `values_object = { password = "second" }`)
	f.has(f.helm("get values app"), "greeting: first", "password: second")
	f.equal(f.get("configmap/app", ".metadata.labels.theirs"), "")
	f.exists("!pod/"+pod, "!job/once")

	f.install(nil, "reuse_values = true", "reset_values = true", "max_history = 2")
	f.equal(f.get("configmap/app", ".data.greeting"), "hello")
	f.equal(f.revisions(), "2:superseded 3:deployed")

	f.writeChart("chart", testenv.Chart{"templates/new.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: new}\n"})
	f.release("cleanup_on_fail = true", "values_object = { replicas = -1 }")
	f.fails("apply", "must be greater than or equal to 0")
	f.exists("!configmap/new")
	f.kubectl("create configmap new")
	f.release()
	f.fails("apply", "invalid ownership metadata")
	f.install(nil, "take_ownership = true")
}

func TestHelmWriteOnlyValues(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	password := func(value, revision, greeting string) string {
		f.install(nil, `set_wo = [{ name = "password", value = "`+value+`" }]`, "set_wo_revision = "+revision, `values = ["greeting: `+greeting+`"]`)
		f.has(f.read("terraform.tfstate"), "!"+value)
		return f.helm("get values app")
	}
	f.has(password("correct-horse", "1", "a"), "password: correct-horse")
	f.has(password("battery-staple", "1", "b"), "password: correct-horse", "greeting: b")
	f.has(password("battery-staple", "2", "b"), "password: battery-staple")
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
			f := newFixtureWith(t, from.cli, from.peer)
			server := env.NewChartServer()
			f.publish(server, "1.0.0")
			own := f.provider
			f.provider = ""
			common := fmt.Sprintf("name = \"app\"\nnamespace = \"NS\"\nchart = \"app\"\nrepository = %q\nvalues = [\"replicas: 2\"]\n", server.URL)
			f.config("provider \"helm\" {\n%s\n}\nresource \"helm_release\" \"app\" {\n%s%s\n}", fmt.Sprintf(from.connect, f.cluster.Kubeconfig), common, from.set)
			f.succeeds("apply")
			f.publish(server, "2.0.0")
			f.config("moved {\nfrom = helm_release.app\nto = capt_helm_release_safe.app\n}\n"+
				"resource \"capt_helm_release_safe\" \"app\" {\n%s%s\nset = [{ name = \"greeting\", value = \"hi\" }]\n}", common, own)
			f.settles("0 added, 1 changed, 0 destroyed", "!Warning:")
			f.equal(f.revisions(), "1:deployed")
			f.succeeds("destroy")
			f.releaseIsGone()
		})
	}
}

func TestHelmImport(t *testing.T) {
	oneCLI(t, testenv.OpenTofu, func(t *testing.T, cli testenv.Tool) {
		f := newFixtureWith(t, cli)
		f.writeChart("chart", env.AppChart())
		f.helm("install app --set password=correct-horse --set replicas=2", f.project.Dir+"/chart")
		attributes := []string{`set_sensitive = [{ name = "password", value = "correct-horse" }]`, "values_object = { replicas = 2 }"}
		if cli.Binary == "tofu" {
			// An import sees only the provider's cluster, and here there is none.
			attributes = append(attributes, f.provider)
			f.provider = ""
		}
		f.release(attributes...)
		f.fails("import capt_helm_release_safe.app app", "write it as namespace/name")
		f.write("import.tf", "import {\nto = capt_helm_release_safe.app\nid = \"NS/app\"\n}")
		f.settles("1 imported", "!correct-horse")
		f.equal(f.revisions(), "1:deployed")
		f.exists("secret -l capt.terraform/release")
	})
}

func TestHelmUpgradeInstallKeepsTheVersionThatRuns(t *testing.T) {
	f := newFixture(t)
	server := env.NewChartServer()
	f.publish(server, "1.0.0", "2.0.0")
	f.helm("install app app --version=1.0.0 --repo=" + server.URL)
	for _, step := range [][3]string{
		{`set_list = [{ name = "items", value = ["a", "b"] }]`, "1.0.0", "1:superseded 2:deployed"},
		{`version = "v1.0.0"` + "\n" + `set_list = [{ name = "items", value = ["a", "b"] }]`, "1.0.0", "1:superseded 2:deployed"},
		{`version = ""` + "\nvalues = []", "2.0.0", "1:superseded 2:superseded 3:deployed"},
	} {
		f.remote("chart = \"app\"\nrepository = %q\nupgrade_install = true\n%s", server.URL, step[0])
		f.settles()
		f.equal(f.output("version")+" "+f.revisions(), step[1]+" "+step[2])
	}
}

func TestHelmManyReleasesAtOnce(t *testing.T) {
	f := newFixture(t)
	f.kubectl("delete namespace NS")
	f.writeChart("chart", env.AppChart().With("crds/widget.yaml", widgetCRD))
	f.config(`resource "capt_helm_release_safe" "app" {
		count            = 10
		name             = "app${count.index}"
		namespace        = "NS"
		create_namespace = true
		chart            = "./chart"
	}`)
	f.settles("10 added")
	f.succeeds("destroy", "10 destroyed")
	f.exists("!deployments")
}

func TestHelmPostRendererFailures(t *testing.T) {
	f := newFixture(t)
	f.writeChart("chart", env.AppChart())
	for program, message := range map[string]string{"no-such-program": "postrender.binary_path: unable to find binary", "false": "error while running post render"} {
		f.release(fmt.Sprintf("postrender = { binary_path = %q }", program))
		f.fails("apply", message)
	}
}
