package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const (
	fullDiff   = "\nplan_diff = \"full\""
	strictPlan = "\nstrict_plan = true"

	cacheTemplate = `{{ if .Values.cache }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: cache}}
---
{apiVersion: v1, kind: Service, metadata: {name: cache}, spec: {ports: [{port: 6379}]}}
{{ end }}`
)

// inOrder checks that the texts follow one another.
func (f *fixture) inOrder(output string, texts ...string) {
	f.Helper()
	rest := testenv.Unwrap(output)
	for _, text := range texts {
		var found bool
		_, rest, found = strings.Cut(rest, f.expand(text))
		if !found {
			f.Fatalf("%q is missing or too early in:\n%s", text, output)
		}
	}
}

func TestPlanShowsAnUpgradeARepairAndNothingElse(t *testing.T) {
	oneCLI(t, testenv.Terraform, func(t *testing.T, cli testenv.Tool) {
		f := newFixtureWith(t, cli)
		chart := env.AppChart().With("templates/cache.yaml", cacheTemplate, "templates/hook.yaml", hook("migrate", "pre-upgrade", "true"), "crds/widget.yaml", widgetCRD)
		f.writeChart("chart", chart)
		f.release(`values = ["cache: true"]`)
		created := f.succeeds("apply", "install as revision 1: 9 to create", "+ create Deployment NS/app", "!run hook", "!Warning:")
		f.equal(fmt.Sprint(strings.Count(created, "install as revision")), "1")

		f.writeChart("chart", chart.With("Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.1.0\nappVersion: two",
			"crds/widget.yaml", strings.Replace(widgetCRD, "first", "second", 1)))
		f.release(`values = ["{cache: false, replicas: 2, greeting: my-own-words}"]`)
		f.inOrder(f.plans("!ServiceAccount", "!ClusterRole", "!Secret", "!Warning:"),
			"upgrade as revision 2: 2 to delete, 3 to change", "chart app 1.0.0 -> app 1.1.0", "- delete ConfigMap NS/cache", "- delete Service NS/cache",
			"~ change Deployment NS/app", `containers[app].image: "registry.invalid/app:`, `-> "registry.invalid/app:two"`, "~ spec.replicas: 1 -> 2",
			"~ change CustomResourceDefinition widgets.NS.example.test",
			"~ change ConfigMap NS/app", `~ data.greeting: "hello" -> (hidden)`,
			"> run hook Pod NS/migrate (pre-upgrade)")
		f.exists("configmap/cache", "!pod/migrate")
		f.provider += fullDiff
		f.release(`values = ["{cache: false, replicas: 2, greeting: my-own-words}"]`)
		f.settles(`~ data.greeting: "hello" -> "my-own-words"`)
		f.succeeds("apply -refresh-only")
		f.succeeds("state show capt_helm_release_safe.app", `!name = "cache"`, `kind = "Deployment"`, "revision = 2")

		f.patch("configmap/app", `{"data": {"greeting": "edited"}}`)
		f.kubectl("delete serviceaccount/app")
		f.settles("no new revision: 1 to change, 1 to create", `"edited" -> "my-own-words"`, "+ create ServiceAccount NS/app", "!run hook")

		f.provider = strings.Replace(f.provider, "full", "off", 1)
		f.release()
		f.plans("!Warning")
	})
}

func TestPlanShowsAReplacement(t *testing.T) {
	f := newKindsFixture(t, inProcess)
	f.provider += strictPlan
	f.blocks(releaseKind.block("this", "x"))
	f.settles()
	f.blocks(strings.Replace(releaseKind.block("this", "x"), `name = "app"`, `name = "other"`, 1))
	f.inOrder(f.plans("!Warning:"), "NS/app: replaced: 1 to delete", "- delete ConfigMap NS/app", "NS/other: install as revision 1: 1 to recreate", "-/+ recreate ConfigMap NS/app")
	f.settles()
}

func TestPlanOfOneValueIsShort(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.writeChart("chart", onlyTemplate(`{{ range $i := until (int .Values.count) }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: c{{ $i }} }, data: {n: "{{ if lt $i (int $.Values.changed) }}new{{ else }}old{{ end }}"} }
{{ end }}`).With("templates/NOTES.txt", "{{ range until 40 }}There are {{ $.Values.count }}.\n{{ end }}"))
	release := func(count, changed int) {
		f.config("resource \"capt_helm_release_safe\" \"app\" {\nname = \"app\"\nnamespace = \"NS\"\nchart = \"./chart\"\n"+
			"values = [yamlencode({ for i in range(60) : \"key${i}\" => i })]\n"+
			"set = [{ name = \"count\", value = %d }, { name = \"changed\", value = %d }]\n}\n"+
			`output "key" { value = jsondecode(nonsensitive(capt_helm_release_safe.app.metadata.values)).key7 }`, count, changed)
	}
	release(76, 0)
	f.succeeds("apply", "key = 7")
	for _, change := range [][2]int{{76, 1}, {75, 1}} {
		release(change[0], change[1])
		if plan := f.plans(); strings.Count(plan, "\n") > 90 {
			t.Fatalf("the plan has %d lines:\n%s", strings.Count(plan, "\n"), plan)
		}
		f.settles()
	}
	f.succeeds("apply -refresh-only")
	f.has(f.read("terraform.tfstate"), "There are 75.", "!There are 76.", `!"c75"`, `"c74"`)

	// A destroy without a refresh and without the record still finds what the last apply added.
	release(290, 1)
	f.succeeds("apply", "215 to create", "cut at 200 lines: 15 more objects are not shown (15 to create)")
	f.kubectl("delete secrets --all")
	f.succeeds("destroy -refresh=false")
	f.exists("!configmaps")
}

func TestSavedPlanSurvivesWhatTemplatesInvent(t *testing.T) {
	everyCLI(t, func(t *testing.T, cli testenv.Tool) {
		f := newFixtureWith(t, cli)
		server := env.NewChartServer()
		publish := func(version string) {
			f.check(server.Publish(onlyTemplate(`{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {
  random: {{ randAlpha 20 }}, time: "{{ now | unixEpoch }}", round: "{{ .Values.round }}" } }
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: r{{ randAlpha 9 | lower }} } }
{{ if lookup "v1" "ConfigMap" .Release.Namespace "switch" }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: switched} }
{{ end }}`).With("Chart.yaml", "apiVersion: v2\nname: app\nversion: "+version)))
		}
		publish("1.0.0")
		f.remote("chart = \"app\"\nrepository = %q\nvalues = [\"round: 1\"]", server.URL)
		f.succeeds("plan -out=saved", "chart app 1.0.0")
		f.succeeds("apply saved", `version = "1.0.0"`)
		publish("1.1.0")

		// Within the second of the install, its time would not have changed.
		time.Sleep(time.Second)
		f.remote("chart = \"app\"\nrepository = %q\nvalues = [\"round: 2\"]", server.URL)
		f.succeeds("plan -out=saved", "data.random: (differs on every render)", "data.time: (differs on every render)", "(its name differs on every render)", "!switched")
		f.kubectl("create configmap switch")
		f.succeeds("apply saved", `version = "1.1.0"`)
		f.exists("configmap/switched")
		f.quiet()
	})
}

func TestChartEditedAfterAPlanWithoutWork(t *testing.T) {
	f := newFixture(t)
	f.install(nil)
	f.release("timeout = 77")
	f.succeeds("plan -out=saved", "!Warning")
	f.write("chart/values.yaml", "{greeting: edited, replicas: 1, password: same}")
	f.fails("apply saved", "inconsistent")
	f.settles("upgrade as revision 2")
}

func TestPlanSaysWhatIsNotKnown(t *testing.T) {
	f := newKindsFixture(t, inProcess)
	f.provider += strictPlan
	for _, k := range []kind{releaseKind, manifestsKind, addonKind} {
		f.blocks(`resource "terraform_data" "later" {}`, k.block("this", "x${terraform_data.later.id}"))
		f.plans("the changes are not known yet", "will be known only at apply", "!Warning:")
		f.blocks(`resource "terraform_data" "later" {}`, k.block("this", "x", "cluster = { kubeconfig_path = terraform_data.later.id }"))
		f.plans("the cluster will be known only at apply", "!Warning:")
		f.blocks(k.block("this", "x", fmt.Sprintf(`cluster = { host = "https://%s", token = "t" }`, testenv.FreeAddress())))
		f.plans("the changes are not known yet", "does not answer", "!Warning:")
	}
	f.writeChart("chart", onlyTemplate(`{{ fail "broken anywhere" }}`))
	f.blocks(`resource "terraform_data" "later" {}`, releaseKind.block("this", "x", "cluster = { kubeconfig_path = terraform_data.later.id }"))
	f.fails("plan", "broken anywhere")
}

func TestPlanShowsWhatTheApplyWouldFailOn(t *testing.T) {
	f := newFixture(t)
	lenient := f.provider
	all := env.AppChart()["templates/all.yaml"]
	f.install(nil)
	f.kubectl("create configmap theirs")
	for _, c := range []struct{ file, content, message string }{
		{"templates/bad.yaml", `{{ required "a name is needed" .Values.name }}`, "a name is needed"},
		{"values.schema.json", `{"properties": {"replicas": {"type": "string"}}}`, "values don't meet the specifications"},
		{"Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0, kubeVersion: <1.10}", "chart requires kubeVersion"},
		{"templates/bad.yaml", invalidConfigMap, "the cluster refuses ConfigMap NS/invalid"},
		{"templates/bad.yaml", strings.Replace(hook("bad", "pre-upgrade", "true"), "Never", "Perhaps", 1), "the cluster refuses Pod NS/bad"},
		{"templates/bad.yaml", configMapNamed("theirs"), "ConfigMap NS/theirs exists and cannot be imported"},
		{"templates/all.yaml", strings.ReplaceAll(all, "{ app: ", "{ other: "), "field is immutable"},
	} {
		f.check(os.RemoveAll(filepath.Join(f.project.Dir, "chart")))
		f.writeChart("chart", env.AppChart().With(c.file, c.content))
		f.provider = lenient + strictPlan
		f.release()
		f.fails("plan", c.message)
		f.provider = lenient
		f.release()
		f.plans(c.message, "an apply will fail on this")
	}
	f.equal(f.revisions(), "1:deployed")
	f.succeeds("destroy")

	f.check(os.RemoveAll(filepath.Join(f.project.Dir, "chart")))
	f.plans("there is no chart at")
	f.succeeds("destroy")

	f.manifests([]string{deployment})
	f.settles()
	f.manifests([]string{strings.ReplaceAll(deployment, "{app: app}", "{app: other}"), configMapNamed("theirs"), configMapNamed("typo") + "dta: {}"})
	f.plans("field is immutable", "ConfigMap NS/theirs already exists", ".dta: field not declared in schema")
}

func TestWhatMayStillComeIsNoFault(t *testing.T) {
	f := newFixture(t)
	proxy := f.useProxy()
	f.provider += strictPlan
	elsewhere := strings.Replace(configMapNamed("elsewhere"), "namespace: NS", "namespace: NS-later", 1)
	f.kubeApply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NS}, webhooks: [{
  name: dead.example.test, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://%s"},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}}, rules: [{operations: ["*"], apiGroups: [""], apiVersions: [v1], resources: [services]}]}]}`, testenv.FreeAddress()))
	f.eventually("the webhook", func() bool {
		_, err := f.try(testenv.Kubectl, service, "create --dry-run=server -f -")
		return err != nil
	})
	f.writeChart("chart", onlyTemplate(strings.Join([]string{widget, elsewhere, service}, "\n---\n")))
	f.release()
	f.plans("3 to create", "+ create Widget NS/one", "did not try every write", "!Warning:")
	f.manifests([]string{widget, elsewhere, service})
	proxy.Watch(func(r *http.Request) {
		if isWrite(r) {
			t.Errorf("a plan sent %s %s", r.Method, r.URL)
		}
	})
	f.plans("3 to create", "!Warning:")
	f.kubectl("delete validatingwebhookconfiguration/NS")
}

func TestPlanShowsManifestsAndAddons(t *testing.T) {
	f := newKindsFixture(t, testenv.Terraform)
	secret := func(content string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: NS}, stringData: {same: unchanged, key: " + content + "}}"
	}
	config := func(documents ...string) {
		f.config("resource \"capt_manifests\" \"this\" {\nyaml = sensitive(%q)\n}\n"+
			`output "names" { value = join(" ", capt_manifests.this.objects[*].name) }`, strings.Join(documents, "\n---\n"))
	}
	config(configMapNamed("goes"), configMapNamed("stays"), secret("first-secret"), deployment)
	f.settles("4 to create")
	next := []string{configMapNamed("stays"), secret("second-secret"), strings.NewReplacer("replicas: 1", "replicas: 2", "invalid/app", "invalid/other").Replace(deployment), service}
	config(next...)
	f.inOrder(f.plans("!-secret", "!change ConfigMap", "!data.same"), "- delete ConfigMap NS/goes",
		`-> "registry.invalid/other"`, "spec.replicas: 1 -> 2", "~ data.key: (sensitive value)", "+ create Service NS/app")
	safe := f.provider
	f.provider += fullDiff
	config(next...)
	f.settles(`"registry.invalid/app" -> "registry.invalid/other"`, "!-secret", `names = "stays login app app"`)

	f.provider = safe
	f.addon(podinfo, `values = [sensitive("word: first-word")]`)
	f.settles("+ create HelmRelease NS/app")
	f.addon(strings.Replace(podinfo, "6.0.0", "6.1.0", 1), `values = [sensitive("{word: second-word, key: '$${key}'}")]`, `sensitive_variables = { key = "third-word" }`)
	f.plans("~ change HelmRelease NS/app", `spec.ref.tag: "6.0.0" -> "6.1.0"`, "spec.values.word: (hidden) -> (hidden)",
		"+ create Secret NS/app-values", "!-word")
}

func TestDiffsOfTwoResourcesAreNotFolded(t *testing.T) {
	f := newFixture(t)
	proxy, err := f.cluster.NewProxy()
	f.check(err)
	f.writeChart("chart", onlyTemplate(greetingConfigMap))
	f.blocks(releaseKind.block("one", "x"), releaseKind.block("two", "x", fmt.Sprintf("cluster = { kubeconfig_path = %q }", proxy.Kubeconfig)))
	f.equal(fmt.Sprint(strings.Count(f.plans("!similar warning"), "+ create ConfigMap")), "2")
}

func TestPostRendererFiles(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.provider += fullDiff
	f.write("patches/script.sed", "s/hello/first/")
	f.install(nil, `postrender = { binary_path = "sed", args = ["-f", "patches/script.sed"], files = ["patches/*.sed"] }`)
	f.quiet()
	f.write("patches/script.sed", "s/hello/second/")
	f.settles("upgrade as revision 2", `"first" -> "second"`)
	f.equal(f.get("configmap/app", ".data.greeting"), "second")
	f.check(os.RemoveAll(filepath.Join(f.project.Dir, "patches")))
	f.plans(`postrender.files[0]: no file matches "patches/*.sed"`)
	f.succeeds("destroy")
}
