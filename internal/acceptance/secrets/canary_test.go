package secrets_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestKustomizeErrorsQuoteNoContent(t *testing.T) {
	f := fixture.New(t)
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {dsn: '" + fixture.Canary + "'}}"
	f.Write("login.env", "dsn="+fixture.Canary+"\n")
	f.Write("twice.env", "dsn="+fixture.Canary+"\ndsn="+fixture.Canary+"\n")
	f.Write("secret.yaml", secret)
	f.Write("nameless.yaml", strings.Replace(secret, "name: login", "", 1))
	f.Write("broken.yaml", "kind: Secret\nstringData:\n  dsn: *"+fixture.PlainCanary+"\n")
	f.FromDisk(`kustomization = "./"`)
	for kustomization, cause := range map[string]string{
		"secretGenerator:\n- name: login\n  literals:\n  - dsn=" + fixture.Canary + "\n  - " + fixture.PlainCanary:      "kustomization.yaml: line 5 has a literal",
		"secretGenerator: [{name: login, literals: ['dsn=" + fixture.Canary + "', 'dsn=" + fixture.PlainCanary + "']}]": "repeats the key `dsn`",
		"secretGenerator: [{name: login, envs: [twice.env]}]":                                                           "repeats the key `dsn`",
		"secretGenerator: [{name: login, behavior: merge, envs: [login.env]}]":                                          "does not exist",
		"secretGenerator: [{name: login, literals: 'dsn=" + fixture.Canary + "'}]":                                      "literals",
		"resources: [nameless.yaml]":             "missing metadata.name",
		"resources: [broken.yaml]":               "broken.yaml",
		"patches: [{patch: \"" + secret + "\"}]": "login",
		"resources: [secret.yaml]\npatches: [{target: {kind: Secret}, patch: \"[{op: bad, value: '" + fixture.PlainCanary + "'}]\"}]": "kustomization",
		"resources: [secret.yaml]\npatches: [{patch: \"stringData: {dsn: '" + fixture.PlainCanary + "'\"}]":                           "unable to parse",
	} {
		f.Write("kustomization.yaml", kustomization)
		f.Tells(1, "apply", cause)
	}
}

func TestKeyThatSlipsOutOfASecretShowsNoValue(t *testing.T) {
	f := fixture.New(t)
	const head, data = "apiVersion: v1\nkind: Secret\n", "stringData:\n  user: admin\n"
	f.Write("secret.yaml", head+"metadata:\n  name: login\n"+data)
	f.FromDisk(`files = ["./secret.yaml"]`)
	f.Succeeds("apply")
	for _, text := range []string{"metadata:\n  name: login\n" + data + "dsn: " + fixture.Canary, data + "metadata:\n  name: login\n  dsn: " + fixture.Canary} {
		f.Write("secret.yaml", head+text)
		f.Tells(1, "apply", "dsn")
	}
}

func TestChangeSetOfFilesShowsOnlyWhatTheyPutThere(t *testing.T) {
	f := fixture.New(t)
	configure := func(data string, more ...string) {
		f.Write("app.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {"+data+"}")
		f.Blocks(append(more, "resource \"capt_manifests\" \"this\" {\nnamespace = \"NS\"\nfiles = [\"./app.yaml\"]\n}")...)
	}
	configure("plain: first, edited: ours, list: ours, dbPassword: " + fixture.PlainCanary + `, file: "a: first\ntoken: ` + fixture.Canary + `"`)
	f.Tells(0, "apply")
	f.Patch("configmap/app", `{"data": {"edited": "`+fixture.Canary+`"}}`)
	configure("plain: second, edited: ours, list: ours, dbPassword: " + fixture.PlainCanary + `2, file: "a: second\ntoken: ` + fixture.Canary + `2"`)
	f.Tells(0, "apply", `data.plain: "first" -> "second"`, `data.edited: (hidden) -> "ours"`, "data.dbPassword: (sensitive value)", `+ line 1: "a: second"`)

	patch := fmt.Sprintf("resource \"capt_patch\" \"this\" {\n%s\nyaml = sensitive(%q)\n}", fixture.Abandon, "{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: NS}, data: {list: '"+fixture.Canary+"'}}")
	configure("list: ours", patch)
	f.Tells(0, "apply")
	configure("list: ours, plain: third", patch)
	f.Tells(0, "apply")
	f.Kubectl("annotate configmap/app " + regexp.MustCompile(`capt.terraform/patch-\w+`).FindString(f.Get("configmap/app", ".metadata.annotations")) + "-")
	configure("list: mine")
	f.Tells(0, "apply", `data.list: (hidden) -> "mine"`)
}

// encodings are the ways in which a template passes on the value dsn.
const encodings = `{{ $v := .Values.dsn }}{{ $said := printf "log in as admin with %s or %s or %s or %s" ($v | urlquery) (printf "admin:%s" $v | b64enc) ($v | sha256sum) ($v | upper) }}`

func TestWhatAChartSaysShowsNoEncodedSecret(t *testing.T) {
	t.Parallel()
	for name, declared := range map[string]string{
		"set_sensitive":    `set_sensitive = [{ name = "dsn", value = "` + fixture.Canary + `" }]`,
		"set_wo":           `set_wo = [{ name = "dsn", value = "` + fixture.Canary + `" }]`,
		"values_sensitive": `values_sensitive = ["dsn: ` + fixture.Canary + `"]`,
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture.New(t)
			f.Provider += fixture.FullDiff
			f.WriteChart("chart", fixture.OnlyTemplate(encodings+"{{ if .Values.fail }}{{ fail $said }}{{ end }}\n"+fixture.ConfigMapNamed("app")).With("templates/NOTES.txt", encodings+"{{ $said }}"))
			configure := func(attribute string) {
				f.Blocks(fixture.ReleaseKind.Block("this", "hello", declared, attribute), fixture.JSONOutput("[for field in [\"notes\", \"values\"] : nonsensitive(capt_helm_release_safe.this.metadata[field])]"))
			}
			configure("")
			f.Tells(0, "apply")
			f.Tells(0, "output -raw it", "log in as admin with (sensitive value) or")
			configure(`values = ["fail: true"]`)
			f.Tells(1, "apply", "templates/", "log in as admin with (sensitive value) or")
		})
	}
}

func TestKeysOfSensitiveValuesAreHidden(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.AddEnv("TF_LOG_PROVIDER=debug")
	f.Provider += fixture.FullDiff
	f.WriteChart("chart", fixture.OnlyTemplate("apiVersion: v1\nkind: Secret\nmetadata: {name: app}\nstringData: {{ .Values.tokens | toJson }}\n---\n"+
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {sum: {{ keys .Values.tokens | first | sha256sum }} }"))
	configure := func(key string) {
		f.Blocks(fixture.ReleaseKind.Block("this", "hello", `values_sensitive = ["tokens: {`+key+`: alice}"]`), fixture.JSONOutput("[for field in [\"notes\", \"values\"] : nonsensitive(capt_helm_release_safe.this.metadata[field])]"))
	}
	configure(fixture.PlainCanary)
	f.Tells(0, "apply", "tokens")
	f.Patch("secret/app", `{"stringData": {"`+fixture.PlainCanary+`": "edited"}}`)
	f.Tells(0, "apply", "Secret NS/app differs at /data/(sensitive value)")
	configure("other-canary")
	f.Tells(0, "apply", "~ change Secret NS/app")
}

func TestAnnotationsOfASecretTellNothingOfItsValue(t *testing.T) {
	f := fixture.New(t)
	digests := regexp.MustCompile(`"(wanted|stored|digest)\\?":\\?"\w+`)
	var seen []string
	for range 2 {
		f.Blocks(fixture.ManifestsBlock("this", "{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: NS}, stringData: {user: admin}}"),
			fixture.PatchBlock("this", "{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: NS}, stringData: {dsn: guessable}}", "depends_on = [capt_manifests.this]"),
			fixture.ObjectBlock("data", "v1", "Secret", "depends_on = [capt_patch.this]"), fixture.JSONOutput("data.capt_object.it.object"))
		f.Succeeds("apply")
		f.Has(f.OutputValue("it"), "capt.terraform/owner", "!stored", "!digest")
		annotations := f.Get("secret/app", ".metadata.annotations")
		for _, earlier := range seen {
			f.Has(annotations, "!"+earlier)
		}
		seen = digests.FindAllString(annotations, -1)
		f.Equal(fmt.Sprint(len(seen)), "3")
		f.Succeeds("destroy")
	}
}

// TestNoFailureShowsACanary has a server that repeats in each refusal all the secrets that it could know of.
func TestNoFailureShowsACanary(t *testing.T) {
	t.Parallel()
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: NS}, stringData: {dsn: '" + fixture.Canary + "'}}"
	for name, block := range map[string]string{
		"release":    fixture.ReleaseKind.Block("this", "hello", `set_sensitive = [{ name = "dsn", value = "`+fixture.Canary+`" }]`, "TIMEOUT"),
		"write-only": fixture.ReleaseKind.Block("this", "hello", `set_wo = [{ name = "dsn", value = "`+fixture.Canary+`" }]`, "TIMEOUT"),
		"login":      fixture.ReleaseKind.Block("this", "hello", `repository_username = "u"`, `repository_password = "`+fixture.Canary+`"`, "TIMEOUT"),
		"manifests":  fmt.Sprintf("resource \"capt_manifests\" \"this\" {\nyaml = sensitive(%q)\nTIMEOUT\n}", fmt.Sprintf(secret, "app")),
		"patch":      fmt.Sprintf("resource \"capt_patch\" \"this\" {\nyaml = sensitive(%q)\nTIMEOUT\n}", fmt.Sprintf(secret, "theirs")),
		"addon":      fixture.AddonKind.Block("this", "hello", `sensitive_variables = { dsn = "`+fixture.Canary+`" }`),
		"kubeconfig": strings.Replace(fixture.KubeconfigKind.Block("this", "hello"), `token = "a"`, `token = "`+fixture.Canary+`"`, 1),
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture.NewKindsFixture(t, fixture.InProcess)
			f.Kubectl("create secret generic theirs")
			proxy := f.UseProxy()
			proxy.Saying = "refused " + fixture.Canary + " " + url.QueryEscape(fixture.Canary) + " " + base64.StdEncoding.EncodeToString([]byte("u:"+fixture.Canary))
			proxy.Fail(t, func(r *http.Request) int {
				if r.Method == http.MethodGet {
					return 0
				}
				return http.StatusUnprocessableEntity
			})
			f.Blocks(strings.Replace(block, "TIMEOUT", "", 1))
			f.Tells(1, "apply", "refused (sensitive value)")
			proxy.Mend()
			if !strings.Contains(block, "TIMEOUT") {
				f.Tells(0, "apply")
			} else {
				waitsFor := map[bool]string{true: "Secret", false: "ConfigMap"}[strings.Contains(block, "Secret")]
				f.Blocks(strings.Replace(block, "TIMEOUT", "timeout = 1\n"+`wait_for = [{ kind = "`+waitsFor+`", path = ".data.dsn", value = "never" }]`, 1))
				f.Tells(1, "apply", "timed out")
			}
			f.Tells(0, "destroy")
		})
	}
}
