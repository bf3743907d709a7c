package acceptance

import (
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestChartVersionsAndValuesDocuments(t *testing.T) {
	f := newFixture(t)
	server := env.NewChartServer()
	f.publish(server, "1.0.0")
	f.remote("chart = \"app\"\nrepository = %q\nversion = \"v1.0.0\"\nvalues = [\"greeting: one\\n---\\ngreeting: two\"]", server.OCI)
	f.settles()
	f.equal(f.get("configmap/app", ".data.greeting"), "two")
	f.succeeds("destroy")
	f.writeChart("chart", env.AppChart().With("Chart.yaml", "apiVersion: v3\nname: app\nversion: 1.0.0"))
	f.release()
	f.warnsThenFails("has apiVersion: v3, which only Helm 4 reads")
}

func TestMistypedFieldsAreRefused(t *testing.T) {
	asReleaseAndManifests(t, func(f *fixture, configure applier) {
		for document, message := range map[string]string{
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: 2024}}":                         "metadata.namespace has a value of the wrong type",
			"{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: NS}, stringData: {k: 987654321}}":  "stringData.k is not a string",
			"{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: NS}, stringData: {k: *987654321}}": "names no anchor",
		} {
			configure([]string{document})
			f.fails("apply", message, "!987654321", "!9.87654321")
		}
	})
}

func TestYAMLThatIsRefusedNowCanBeCorrected(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15)
	f.useProvider(formatZero)
	f.manifests([]string{configMapNamed("lost") + configMapNamed("one")})
	f.succeeds("apply")
	f.useProvider(env.Provider)
	f.fails("plan", "put --- before it")
	f.manifests([]string{configMapNamed("lost"), configMapNamed("one")})
	f.settles()
	f.exists("configmap/lost", "configmap/one")
}

func TestServerErrorsAreShortAndQuoteNothing(t *testing.T) {
	asReleaseAndManifests(t, func(f *fixture, configure applier) {
		withSecret := strings.Replace(deployment, "name: app, image", "name: app, env: [{name: A, value: correct-horse}], image", 1)
		configure([]string{withSecret}, "wait = false")
		f.succeeds("apply")
		for _, change := range [][3]string{
			{"replicas: 1", "replicas: two", "replicas"}, {"value: correct-horse", "value: 987654321", "env"},
			{"name: app, namespace", "name: app, labels: {a: 'correct-horse!'}, namespace", "metadata.labels"},
		} {
			configure([]string{strings.Replace(withSecret, change[0], change[1], 1)}, "wait = false")
			_, message, _ := strings.Cut(f.exits(1, "apply"), "Error: ")
			firstLine, _, _ := strings.Cut(message, "\n")
			f.has(message, "!correct-horse", "!987654321")
			f.has(firstLine, change[2])
			if len(message) > 1200 {
				f.Fatalf("the error has %d bytes:\n%s", len(message), message)
			}
		}
	})
}

func TestSensitiveSettingsThatHelmWouldChange(t *testing.T) {
	f := newFixture(t)
	f.writeChart("chart", onlyTemplate(greetingConfigMap+"{{ if .Values.bad }}{{ fail .Values.kept }}{{ end }}"))
	f.release(`set_sensitive = [{ name = "greeting", value = "correct,${"horse"}=staple" }]`)
	f.warnsThenFails(`set_sensitive[0]: the value of "greeting" would be cut`, "!horse")
	with := func(kept, more string) {
		f.release(`set_sensitive = [{ name = "greeting", value = "{a,b=c\\d #e}", type = "verbatim" }]`, "set_wo_revision = 1",
			`set_wo = [{ name = "kept", value = "`+kept+`" }]`, more)
	}
	with("battery-staple", "")
	f.settles("!Warning:")
	f.shows(releaseKind, `{a,b=c\d #e}`)
	with("not-sent", "values_object = { bad = true }")
	f.fails("apply", "execution error", "!battery-staple")
}
