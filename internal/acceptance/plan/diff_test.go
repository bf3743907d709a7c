package plan_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// inOrder checks that the texts follow one another.
func inOrder(f *fixture.Fixture, output string, texts ...string) {
	f.Helper()
	rest := testenv.Unwrap(output)
	for _, text := range texts {
		var found bool
		_, rest, found = strings.Cut(rest, f.Expand(text))
		if !found {
			f.Fatalf("%q is missing or too early in:\n%s", text, output)
		}
	}
}

func TestPlanShowsAnUpgradeARepairAndNothingElse(t *testing.T) {
	fixture.OneCLI(t, testenv.Terraform, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewWith(t, cli)
		chart := fixture.Env.AppChart().With("templates/cache.yaml", fixture.CacheTemplate, "templates/hook.yaml", fixture.Hook("migrate", "pre-upgrade", "true"), "crds/widget.yaml", fixture.WidgetCRD)
		f.WriteChart("chart", chart)
		f.Release(`values = ["cache: true"]`)
		created := f.Succeeds("apply", "install as revision 1: 9 to create", "+ create Deployment NS/app", "!run hook", "!Warning:")
		f.Equal(fmt.Sprint(strings.Count(created, "install as revision")), "1")

		f.WriteChart("chart", chart.With("Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.1.0\nappVersion: two",
			"crds/widget.yaml", strings.Replace(fixture.WidgetCRD, "first", "second", 1)))
		f.Release(`values = ["{cache: false, replicas: 2, greeting: my-own-words}"]`)
		inOrder(f, f.Plans("!ServiceAccount", "!ClusterRole", "!Secret", "!Warning:"),
			"upgrade as revision 2: 2 to delete, 3 to change", "chart app 1.0.0 -> app 1.1.0", "- delete ConfigMap NS/cache", "- delete Service NS/cache",
			"~ change Deployment NS/app", `containers[app].image: "registry.invalid/app:`, `-> "registry.invalid/app:two"`, "~ spec.replicas: 1 -> 2",
			"~ change CustomResourceDefinition widgets.NS.example.test",
			"~ change ConfigMap NS/app", `~ data.greeting: "hello" -> (hidden)`,
			"> run hook Pod NS/migrate (pre-upgrade)")
		f.Exists("configmap/cache", "!pod/migrate")
		f.Provider += fixture.FullDiff
		f.Release(`values = ["{cache: false, replicas: 2, greeting: my-own-words}"]`)
		f.Settles(`~ data.greeting: "hello" -> "my-own-words"`)
		f.Succeeds("apply -refresh-only")
		f.Succeeds("state show capt_helm_release_safe.app", `!name = "cache"`, `kind = "Deployment"`, "revision = 2")

		f.Patch("configmap/app", `{"data": {"greeting": "edited"}}`)
		f.Kubectl("delete serviceaccount/app")
		f.Settles("no new revision: 1 to change, 1 to create", `"edited" -> "my-own-words"`, "+ create ServiceAccount NS/app", "!run hook")

		f.Provider = strings.Replace(f.Provider, "full", "off", 1)
		f.Release()
		f.Plans("!Warning")
	})
}

func TestPlanShowsAReplacement(t *testing.T) {
	f := fixture.NewKindsFixture(t, fixture.InProcess)
	f.Provider += fixture.StrictPlan
	f.Blocks(fixture.ReleaseKind.Block("this", "x"))
	f.Settles()
	f.Blocks(strings.Replace(fixture.ReleaseKind.Block("this", "x"), `name = "app"`, `name = "other"`, 1))
	inOrder(f, f.Plans("!Warning:"), "NS/app: replaced: 1 to delete", "- delete ConfigMap NS/app", "NS/other: install as revision 1: 1 to recreate", "-/+ recreate ConfigMap NS/app")
	f.Settles()
}

func TestPlanOfOneValueIsShort(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.WriteChart("chart", fixture.OnlyTemplate(`{{ range $i := until (int .Values.count) }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: c{{ $i }} }, data: {n: "{{ if lt $i (int $.Values.changed) }}new{{ else }}old{{ end }}"} }
{{ end }}`).With("templates/NOTES.txt", "{{ range until 40 }}There are {{ $.Values.count }}.\n{{ end }}"))
	release := func(count, changed int) {
		f.Config("resource \"capt_helm_release_safe\" \"app\" {\nname = \"app\"\nnamespace = \"NS\"\nchart = \"./chart\"\n"+
			"values = [yamlencode({ for i in range(60) : \"key${i}\" => i })]\n"+
			"set = [{ name = \"count\", value = %d }, { name = \"changed\", value = %d }]\n}\n"+
			`output "key" { value = jsondecode(nonsensitive(capt_helm_release_safe.app.metadata.values)).key7 }`, count, changed)
	}
	release(76, 0)
	f.Succeeds("apply", "key = 7")
	for _, change := range [][2]int{{76, 1}, {75, 1}} {
		release(change[0], change[1])
		if plan := f.Plans(); strings.Count(plan, "\n") > 90 {
			t.Fatalf("the plan has %d lines:\n%s", strings.Count(plan, "\n"), plan)
		}
		f.Settles()
	}
	f.Succeeds("apply -refresh-only")
	f.Has(f.Read("terraform.tfstate"), "There are 75.", "!There are 76.", `!"c75"`, `"c74"`)

	// A destroy without a refresh and without the record still finds what the last apply added.
	release(290, 1)
	f.Succeeds("apply", "215 to create", "cut at 200 lines: 15 more objects are not shown (15 to create)")
	f.Kubectl("delete secrets --all")
	f.Succeeds("destroy -refresh=false")
	f.Exists("!configmaps")
}

func TestSavedPlanSurvivesWhatTemplatesInvent(t *testing.T) {
	fixture.EveryCLI(t, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewWith(t, cli)
		server := fixture.Env.NewChartServer()
		publish := func(version string) {
			f.Check(server.Publish(fixture.OnlyTemplate(`{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {
  random: {{ randAlpha 20 }}, time: "{{ now | unixEpoch }}", round: "{{ .Values.round }}" } }
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: r{{ randAlpha 9 | lower }} } }
{{ if lookup "v1" "ConfigMap" .Release.Namespace "switch" }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: switched} }
{{ end }}`).With("Chart.yaml", "apiVersion: v2\nname: app\nversion: "+version)))
		}
		publish("1.0.0")
		f.Remote("chart = \"app\"\nrepository = %q\nvalues = [\"round: 1\"]", server.URL)
		f.Succeeds("plan -out=saved", "chart app 1.0.0")
		f.Succeeds("apply saved", `version = "1.0.0"`)
		publish("1.1.0")

		// Within the second of the install, its time would not have changed.
		time.Sleep(time.Second)
		f.Remote("chart = \"app\"\nrepository = %q\nvalues = [\"round: 2\"]", server.URL)
		f.Succeeds("plan -out=saved", "data.random: (differs on every render)", "data.time: (differs on every render)", "(its name differs on every render)", "!switched")
		f.Kubectl("create configmap switch")
		f.Succeeds("apply saved", `version = "1.1.0"`)
		f.Exists("configmap/switched")
		f.Quiet()
	})
}

func TestChartEditedAfterAPlanWithoutWork(t *testing.T) {
	f := fixture.New(t)
	f.Install(nil)
	f.Release("timeout = 77")
	f.Succeeds("plan -out=saved", "!Warning")
	f.Write("chart/values.yaml", "{greeting: edited, replicas: 1, password: same}")
	f.Fails("apply saved", "inconsistent")
	f.Settles("upgrade as revision 2")
}

func TestPlanSaysWhatIsNotKnown(t *testing.T) {
	f := fixture.NewKindsFixture(t, fixture.InProcess)
	f.Provider += fixture.StrictPlan
	for _, k := range []fixture.Kind{fixture.ReleaseKind, fixture.ManifestsKind, fixture.AddonKind} {
		f.Blocks(`resource "terraform_data" "later" {}`, k.Block("this", "x${terraform_data.later.id}"))
		f.Plans("the changes are not known yet", "will be known only at apply", "!Warning:")
		f.Blocks(`resource "terraform_data" "later" {}`, k.Block("this", "x", "cluster = { kubeconfig_path = terraform_data.later.id }"))
		f.Plans("the cluster will be known only at apply", "!Warning:")
		f.Blocks(k.Block("this", "x", fmt.Sprintf(`cluster = { host = "https://%s", token = "t" }`, testenv.FreeAddress())))
		f.Plans("the changes are not known yet", "does not answer", "!Warning:")
	}
	f.WriteChart("chart", fixture.OnlyTemplate(`{{ fail "broken anywhere" }}`))
	f.Blocks(`resource "terraform_data" "later" {}`, fixture.ReleaseKind.Block("this", "x", "cluster = { kubeconfig_path = terraform_data.later.id }"))
	f.Fails("plan", "broken anywhere")
}

func TestPlanShowsWhatTheApplyWouldFailOn(t *testing.T) {
	f := fixture.New(t)
	lenient := f.Provider
	all := fixture.Env.AppChart()["templates/all.yaml"]
	f.Install(nil)
	f.Kubectl("create configmap theirs")
	for _, c := range []struct{ file, content, message string }{
		{"templates/bad.yaml", `{{ required "a name is needed" .Values.name }}`, "a name is needed"},
		{"values.schema.json", `{"properties": {"replicas": {"type": "string"}}}`, "values don't meet the specifications"},
		{"Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0, kubeVersion: <1.10}", "chart requires kubeVersion"},
		{"templates/bad.yaml", fixture.InvalidConfigMap, "the cluster refuses ConfigMap NS/invalid"},
		{"templates/bad.yaml", strings.Replace(fixture.Hook("bad", "pre-upgrade", "true"), "Never", "Perhaps", 1), "the cluster refuses Pod NS/bad"},
		{"templates/bad.yaml", fixture.ConfigMapNamed("theirs"), "ConfigMap NS/theirs exists and cannot be imported"},
		{"templates/all.yaml", strings.ReplaceAll(all, "{ app: ", "{ other: "), "field is immutable"},
	} {
		f.Check(os.RemoveAll(filepath.Join(f.Project.Dir, "chart")))
		f.WriteChart("chart", fixture.Env.AppChart().With(c.file, c.content))
		f.Provider = lenient + fixture.StrictPlan
		f.Release()
		f.Fails("plan", c.message)
		f.Provider = lenient
		f.Release()
		f.Plans(c.message, "an apply will fail on this")
	}
	f.Equal(f.Revisions(), "1:deployed")
	f.Succeeds("destroy")

	f.Check(os.RemoveAll(filepath.Join(f.Project.Dir, "chart")))
	f.Plans("there is no chart at")
	f.Succeeds("destroy")

	f.Manifests([]string{fixture.Deployment})
	f.Settles()
	f.Manifests([]string{strings.ReplaceAll(fixture.Deployment, "{app: app}", "{app: other}"), fixture.ConfigMapNamed("theirs"), fixture.ConfigMapNamed("typo") + "dta: {}"})
	f.Plans("field is immutable", "ConfigMap NS/theirs already exists", ".dta: field not declared in schema")
}

func TestWhatMayStillComeIsNoFault(t *testing.T) {
	f := fixture.New(t)
	proxy := f.UseProxy()
	f.Provider += fixture.StrictPlan
	elsewhere := strings.Replace(fixture.ConfigMapNamed("elsewhere"), "namespace: NS", "namespace: NS-later", 1)
	f.KubeApply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NS}, webhooks: [{
  name: dead.example.test, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://%s"},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}}, rules: [{operations: ["*"], apiGroups: [""], apiVersions: [v1], resources: [services]}]}]}`, testenv.FreeAddress()))
	f.Eventually("the webhook", func() bool {
		_, err := f.Try(testenv.Kubectl, fixture.Service, "create --dry-run=server -f -")
		return err != nil
	})
	f.WriteChart("chart", fixture.OnlyTemplate(strings.Join([]string{fixture.Widget, elsewhere, fixture.Service}, "\n---\n")))
	f.Release()
	f.Plans("3 to create", "+ create Widget NS/one", "did not try every write", "!Warning:")
	f.Manifests([]string{fixture.Widget, elsewhere, fixture.Service})
	proxy.Watch(func(r *http.Request) {
		if fixture.IsWrite(r) {
			t.Errorf("a plan sent %s %s", r.Method, r.URL)
		}
	})
	f.Plans("3 to create", "!Warning:")
	f.Kubectl("delete validatingwebhookconfiguration/NS")
}

func TestPlanShowsManifestsAndAddons(t *testing.T) {
	f := fixture.NewKindsFixture(t, testenv.Terraform)
	secret := func(content string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: NS}, stringData: {same: unchanged, key: " + content + "}}"
	}
	config := func(documents ...string) {
		f.Config("resource \"capt_manifests\" \"this\" {\nyaml = sensitive(%q)\n}\n"+
			`output "names" { value = join(" ", capt_manifests.this.objects[*].name) }`, strings.Join(documents, "\n---\n"))
	}
	config(fixture.ConfigMapNamed("goes"), fixture.ConfigMapNamed("stays"), secret("first-secret"), fixture.Deployment)
	f.Settles("4 to create")
	next := []string{fixture.ConfigMapNamed("stays"), secret("second-secret"), strings.NewReplacer("replicas: 1", "replicas: 2", "invalid/app", "invalid/other").Replace(fixture.Deployment), fixture.Service}
	config(next...)
	inOrder(f, f.Plans("!-secret", "!change ConfigMap", "!data.same"), "- delete ConfigMap NS/goes",
		`-> "registry.invalid/other"`, "spec.replicas: 1 -> 2", "~ data.key: (sensitive value)", "+ create Service NS/app")
	safe := f.Provider
	f.Provider += fixture.FullDiff
	config(next...)
	f.Settles(`"registry.invalid/app" -> "registry.invalid/other"`, "!-secret", `names = "stays login app app"`)

	f.Provider = safe
	f.Addon(fixture.Podinfo, `values = [sensitive("word: first-word")]`)
	f.Settles("+ create HelmRelease NS/app")
	f.Addon(strings.Replace(fixture.Podinfo, "6.0.0", "6.1.0", 1), `values = [sensitive("{word: second-word, key: '$${key}'}")]`, `sensitive_variables = { key = "third-word" }`)
	f.Plans("~ change HelmRelease NS/app", `spec.ref.tag: "6.0.0" -> "6.1.0"`, "spec.values.word: (hidden) -> (hidden)",
		"+ create Secret NS/app-values", "!-word")
}

func TestDiffsOfTwoResourcesAreNotFolded(t *testing.T) {
	f := fixture.New(t)
	proxy, err := f.Cluster.NewProxy()
	f.Check(err)
	f.WriteChart("chart", fixture.OnlyTemplate(fixture.GreetingConfigMap))
	f.Blocks(fixture.ReleaseKind.Block("one", "x"), fixture.ReleaseKind.Block("two", "x", fmt.Sprintf("cluster = { kubeconfig_path = %q }", proxy.Kubeconfig)))
	f.Equal(fmt.Sprint(strings.Count(f.Plans("!similar warning"), "+ create ConfigMap")), "2")
}

func TestPostRendererFiles(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.Provider += fixture.FullDiff
	f.Write("patches/script.sed", "s/hello/first/")
	f.Install(nil, `postrender = { binary_path = "sed", args = ["-f", "patches/script.sed"], files = ["patches/*.sed"] }`)
	f.Quiet()
	f.Write("patches/script.sed", "s/hello/second/")
	f.Settles("upgrade as revision 2", `"first" -> "second"`)
	f.Equal(f.Get("configmap/app", ".data.greeting"), "second")
	f.Check(os.RemoveAll(filepath.Join(f.Project.Dir, "patches")))
	f.Plans(`postrender.files[0]: no file matches "patches/*.sed"`)
	f.Succeeds("destroy")
}
