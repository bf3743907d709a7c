package acceptance

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// A canary is a secret that has "canary" in it, and characters that encodings change.
const (
	canary      = "p@ss/canary+4711"
	plainCanary = "canary-key-0815"
)

// traces are what a canary gives in the encodings that tests use.
var traces = func() (all []string) {
	for _, secret := range []string{canary, plainCanary} {
		all = append(all, url.QueryEscape(secret), fmt.Sprintf("%x", secret), fmt.Sprintf("%.8x", sha256.Sum256([]byte(secret))))
		for skipped := range 3 {
			all = append(all, base64.StdEncoding.EncodeToString([]byte(secret[skipped:skipped+9])))
		}
	}
	return append(all, "canary", "CANARY")
}()

func TestKustomizeErrorsQuoteNoContent(t *testing.T) {
	f := newFixture(t)
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {dsn: '" + canary + "'}}"
	f.write("login.env", "dsn="+canary+"\n")
	f.write("twice.env", "dsn="+canary+"\ndsn="+canary+"\n")
	f.write("secret.yaml", secret)
	f.write("nameless.yaml", strings.Replace(secret, "name: login", "", 1))
	f.write("broken.yaml", "kind: Secret\nstringData:\n  dsn: *"+plainCanary+"\n")
	f.fromDisk(`kustomization = "./"`)
	for kustomization, cause := range map[string]string{
		"secretGenerator:\n- name: login\n  literals:\n  - dsn=" + canary + "\n  - " + plainCanary:      "kustomization.yaml: line 5 has a literal",
		"secretGenerator: [{name: login, literals: ['dsn=" + canary + "', 'dsn=" + plainCanary + "']}]": "repeats the key `dsn`",
		"secretGenerator: [{name: login, envs: [twice.env]}]":                                           "repeats the key `dsn`",
		"secretGenerator: [{name: login, behavior: merge, envs: [login.env]}]":                          "does not exist",
		"secretGenerator: [{name: login, literals: 'dsn=" + canary + "'}]":                              "literals",
		"resources: [nameless.yaml]":             "missing metadata.name",
		"resources: [broken.yaml]":               "broken.yaml",
		"patches: [{patch: \"" + secret + "\"}]": "login",
		"resources: [secret.yaml]\npatches: [{target: {kind: Secret}, patch: \"[{op: bad, value: '" + plainCanary + "'}]\"}]": "kustomization",
		"resources: [secret.yaml]\npatches: [{patch: \"stringData: {dsn: '" + plainCanary + "'\"}]":                           "unable to parse",
	} {
		f.write("kustomization.yaml", kustomization)
		f.tells(1, "apply", cause)
	}
}

func TestKeyThatSlipsOutOfASecretShowsNoValue(t *testing.T) {
	f := newFixture(t)
	const head, data = "apiVersion: v1\nkind: Secret\n", "stringData:\n  user: admin\n"
	f.write("secret.yaml", head+"metadata:\n  name: login\n"+data)
	f.fromDisk(`files = ["./secret.yaml"]`)
	f.succeeds("apply")
	for _, text := range []string{"metadata:\n  name: login\n" + data + "dsn: " + canary, data + "metadata:\n  name: login\n  dsn: " + canary} {
		f.write("secret.yaml", head+text)
		f.tells(1, "apply", "dsn")
	}
}

func TestChangeSetOfFilesShowsOnlyWhatTheyPutThere(t *testing.T) {
	f := newFixture(t)
	configure := func(data string, more ...string) {
		f.write("app.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {"+data+"}")
		f.blocks(append(more, "resource \"capt_manifests\" \"this\" {\nnamespace = \"NS\"\nfiles = [\"./app.yaml\"]\n}")...)
	}
	configure("plain: first, edited: ours, list: ours, dbPassword: " + plainCanary + `, file: "a: first\ntoken: ` + canary + `"`)
	f.tells(0, "apply")
	f.patch("configmap/app", `{"data": {"edited": "`+canary+`"}}`)
	configure("plain: second, edited: ours, list: ours, dbPassword: " + plainCanary + `2, file: "a: second\ntoken: ` + canary + `2"`)
	f.tells(0, "apply", `data.plain: "first" -> "second"`, `data.edited: (hidden) -> "ours"`, "data.dbPassword: (sensitive value)", `+ line 1: "a: second"`)

	patch := fmt.Sprintf("resource \"capt_patch\" \"this\" {\n%s\nyaml = sensitive(%q)\n}", abandon, "{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: NS}, data: {list: '"+canary+"'}}")
	configure("list: ours", patch)
	f.tells(0, "apply")
	configure("list: ours, plain: third", patch)
	f.tells(0, "apply")
	f.kubectl("annotate configmap/app " + regexp.MustCompile(`capt.terraform/patch-\w+`).FindString(f.get("configmap/app", ".metadata.annotations")) + "-")
	configure("list: mine")
	f.tells(0, "apply", `data.list: (hidden) -> "mine"`)
}

// encodings are the ways in which a template passes on the value dsn.
const encodings = `{{ $v := .Values.dsn }}{{ $said := printf "log in as admin with %s or %s or %s or %s" ($v | urlquery) (printf "admin:%s" $v | b64enc) ($v | sha256sum) ($v | upper) }}`

func TestWhatAChartSaysShowsNoEncodedSecret(t *testing.T) {
	t.Parallel()
	for name, declared := range map[string]string{
		"set_sensitive":    `set_sensitive = [{ name = "dsn", value = "` + canary + `" }]`,
		"set_wo":           `set_wo = [{ name = "dsn", value = "` + canary + `" }]`,
		"values_sensitive": `values_sensitive = ["dsn: ` + canary + `"]`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.provider += fullDiff
			f.writeChart("chart", onlyTemplate(encodings+"{{ if .Values.fail }}{{ fail $said }}{{ end }}\n"+configMapNamed("app")).With("templates/NOTES.txt", encodings+"{{ $said }}"))
			configure := func(attribute string) {
				f.blocks(releaseKind.block("this", "hello", declared, attribute), jsonOutput("[for field in [\"notes\", \"values\"] : nonsensitive(capt_helm_release_safe.this.metadata[field])]"))
			}
			configure("")
			f.tells(0, "apply")
			f.tells(0, "output -raw it", "log in as admin with (sensitive value) or")
			configure(`values = ["fail: true"]`)
			f.tells(1, "apply", "templates/", "log in as admin with (sensitive value) or")
		})
	}
}

func TestKeysOfSensitiveValuesAreHidden(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.setenv("TF_LOG_PROVIDER=debug")
	f.provider += fullDiff
	f.writeChart("chart", onlyTemplate("apiVersion: v1\nkind: Secret\nmetadata: {name: app}\nstringData: {{ .Values.tokens | toJson }}\n---\n"+
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {sum: {{ keys .Values.tokens | first | sha256sum }} }"))
	configure := func(key string) {
		f.blocks(releaseKind.block("this", "hello", `values_sensitive = ["tokens: {`+key+`: alice}"]`), jsonOutput("[for field in [\"notes\", \"values\"] : nonsensitive(capt_helm_release_safe.this.metadata[field])]"))
	}
	configure(plainCanary)
	f.tells(0, "apply", "tokens")
	f.patch("secret/app", `{"stringData": {"`+plainCanary+`": "edited"}}`)
	f.tells(0, "apply", "Secret NS/app differs at /data/(sensitive value)")
	configure("other-canary")
	f.tells(0, "apply", "~ change Secret NS/app")
}

func TestAnnotationsOfASecretTellNothingOfItsValue(t *testing.T) {
	f := newFixture(t)
	digests := regexp.MustCompile(`"(wanted|stored|digest)\\?":\\?"\w+`)
	var seen []string
	for range 2 {
		f.blocks(manifestsBlock("this", "{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: NS}, stringData: {user: admin}}"),
			patchBlock("this", "{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: NS}, stringData: {dsn: guessable}}", "depends_on = [capt_manifests.this]"),
			objectBlock("data", "v1", "Secret", "depends_on = [capt_patch.this]"), jsonOutput("data.capt_object.it.object"))
		f.succeeds("apply")
		f.has(f.output("it"), "capt.terraform/owner", "!stored", "!digest")
		annotations := f.get("secret/app", ".metadata.annotations")
		for _, earlier := range seen {
			f.has(annotations, "!"+earlier)
		}
		seen = digests.FindAllString(annotations, -1)
		f.equal(fmt.Sprint(len(seen)), "3")
		f.succeeds("destroy")
	}
}

// TestNoFailureShowsACanary has a server that repeats in each refusal all the secrets that it could know of.
func TestNoFailureShowsACanary(t *testing.T) {
	t.Parallel()
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: NS}, stringData: {dsn: '" + canary + "'}}"
	for name, block := range map[string]string{
		"release":    releaseKind.block("this", "hello", `set_sensitive = [{ name = "dsn", value = "`+canary+`" }]`, "TIMEOUT"),
		"write-only": releaseKind.block("this", "hello", `set_wo = [{ name = "dsn", value = "`+canary+`" }]`, "TIMEOUT"),
		"login":      releaseKind.block("this", "hello", `repository_username = "u"`, `repository_password = "`+canary+`"`, "TIMEOUT"),
		"manifests":  fmt.Sprintf("resource \"capt_manifests\" \"this\" {\nyaml = sensitive(%q)\nTIMEOUT\n}", fmt.Sprintf(secret, "app")),
		"patch":      fmt.Sprintf("resource \"capt_patch\" \"this\" {\nyaml = sensitive(%q)\nTIMEOUT\n}", fmt.Sprintf(secret, "theirs")),
		"addon":      addonKind.block("this", "hello", `sensitive_variables = { dsn = "`+canary+`" }`),
		"kubeconfig": strings.Replace(kubeconfigKind.block("this", "hello"), `token = "a"`, `token = "`+canary+`"`, 1),
	} {
		t.Run(name, func(t *testing.T) {
			f := newKindsFixture(t, inProcess)
			f.kubectl("create secret generic theirs")
			proxy := f.useProxy()
			proxy.Saying = "refused " + canary + " " + url.QueryEscape(canary) + " " + base64.StdEncoding.EncodeToString([]byte("u:"+canary))
			proxy.Fail(t, func(r *http.Request) int {
				if r.Method == http.MethodGet {
					return 0
				}
				return http.StatusUnprocessableEntity
			})
			f.blocks(strings.Replace(block, "TIMEOUT", "", 1))
			f.tells(1, "apply", "refused (sensitive value)")
			proxy.Mend()
			if !strings.Contains(block, "TIMEOUT") {
				f.tells(0, "apply")
			} else {
				waitsFor := map[bool]string{true: "Secret", false: "ConfigMap"}[strings.Contains(block, "Secret")]
				f.blocks(strings.Replace(block, "TIMEOUT", "timeout = 1\n"+`wait_for = [{ kind = "`+waitsFor+`", path = ".data.dsn", value = "never" }]`, 1))
				f.tells(1, "apply", "timed out")
			}
			f.tells(0, "destroy")
		})
	}
}
