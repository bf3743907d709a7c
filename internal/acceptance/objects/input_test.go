package objects_test

import (
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestChartVersionsAndValuesDocuments(t *testing.T) {
	f := fixture.New(t)
	server := fixture.Env.NewChartServer()
	f.Publish(server, "1.0.0")
	f.Remote("chart = \"app\"\nrepository = %q\nversion = \"v1.0.0\"\nvalues = [\"greeting: one\\n---\\ngreeting: two\"]", server.OCI)
	f.Settles()
	f.Equal(f.Get("configmap/app", ".data.greeting"), "two")
	f.Succeeds("destroy")
	f.WriteChart("chart", fixture.Env.AppChart().With("Chart.yaml", "apiVersion: v3\nname: app\nversion: 1.0.0"))
	f.Release()
	f.WarnsThenFails("has apiVersion: v3, which only Helm 4 reads")
}

func TestMistypedFieldsAreRefused(t *testing.T) {
	fixture.AsReleaseAndManifests(t, func(f *fixture.Fixture, configure fixture.Applier) {
		for document, message := range map[string]string{
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: 2024}}":                         "metadata.namespace has a value of the wrong type",
			"{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: NS}, stringData: {k: 987654321}}":  "stringData.k is not a string",
			"{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: NS}, stringData: {k: *987654321}}": "names no anchor",
		} {
			configure([]string{document})
			f.Fails("apply", message, "!987654321", "!9.87654321")
		}
	})
}

func TestYAMLThatIsRefusedNowCanBeCorrected(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	f.UseProvider(fixture.FormatZero)
	f.Manifests([]string{fixture.ConfigMapNamed("lost") + fixture.ConfigMapNamed("one")})
	f.Succeeds("apply")
	f.UseProvider(fixture.Env.Provider)
	f.Fails("plan", "put --- before it")
	f.Manifests([]string{fixture.ConfigMapNamed("lost"), fixture.ConfigMapNamed("one")})
	f.Settles()
	f.Exists("configmap/lost", "configmap/one")
}

func TestServerErrorsAreShortAndQuoteNothing(t *testing.T) {
	fixture.AsReleaseAndManifests(t, func(f *fixture.Fixture, configure fixture.Applier) {
		withSecret := strings.Replace(fixture.Deployment, "name: app, image", "name: app, env: [{name: A, value: correct-horse}], image", 1)
		configure([]string{withSecret}, "wait = false")
		f.Succeeds("apply")
		for _, change := range [][3]string{
			{"replicas: 1", "replicas: two", "replicas"}, {"value: correct-horse", "value: 987654321", "env"},
			{"name: app, namespace", "name: app, labels: {a: 'correct-horse!'}, namespace", "metadata.labels"},
		} {
			configure([]string{strings.Replace(withSecret, change[0], change[1], 1)}, "wait = false")
			_, message, _ := strings.Cut(f.Exits(1, "apply"), "Error: ")
			firstLine, _, _ := strings.Cut(message, "\n")
			f.Has(message, "!correct-horse", "!987654321")
			f.Has(firstLine, change[2])
			if len(message) > 1200 {
				f.Fatalf("the error has %d bytes:\n%s", len(message), message)
			}
		}
	})
}

func TestSensitiveSettingsThatHelmWouldChange(t *testing.T) {
	f := fixture.New(t)
	f.WriteChart("chart", fixture.OnlyTemplate(fixture.GreetingConfigMap+"{{ if .Values.bad }}{{ fail .Values.kept }}{{ end }}"))
	f.Release(`set_sensitive = [{ name = "greeting", value = "correct,${"horse"}=staple" }]`)
	f.WarnsThenFails(`set_sensitive[0]: the value of "greeting" would be cut`, "!horse")
	with := func(kept, more string) {
		f.Release(`set_sensitive = [{ name = "greeting", value = "{a,b=c\\d #e}", type = "verbatim" }]`, "set_wo_revision = 1",
			`set_wo = [{ name = "kept", value = "`+kept+`" }]`, more)
	}
	with("battery-staple", "")
	f.Settles("!Warning:")
	f.Shows(fixture.ReleaseKind, `{a,b=c\d #e}`)
	with("not-sent", "values_object = { bad = true }")
	f.Fails("apply", "execution error", "!battery-staple")
}
