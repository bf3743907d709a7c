package kube

import (
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

func yamlNamed(name string) string {
	return "apiVersion: v1\nkind: A\nmetadata:\n  name: " + name + "\n"
}

func jsonNamed(name string) string {
	return `{"apiVersion": "v1", "kind": "A", "metadata": {"name": "` + name + `"}}`
}

func nested(levels int) string {
	return strings.Repeat("[", levels) + "1" + strings.Repeat("]", levels)
}

const aliases = "a: &a [x, y]\nb: [*a, *a]\nd: {<<: {k: v}}\n"

func TestInputIsReadAsKubectlReadsIt(t *testing.T) {
	two := yamlNamed("a") + "---\n" + yamlNamed("b")
	for text, want := range map[string]string{
		two: "A a, A b", strings.ReplaceAll(two, "\n", "\r"): "A a, A b", "\ufeff---\n# none\n---\n" + strings.ReplaceAll(two, "\n", "\r\n"): "A a, A b",
		jsonNamed("a") + jsonNamed("b"): "A a, A b", jsonNamed("a") + "\n---\n" + yamlNamed("b"): "A a, A b",
		jsonNamed(`a\/\ud83d\ude00`):                                               "A a/😀",
		yamlNamed("a") + "spec: {k: 1, k: 2}\n":                                    "A a",
		yamlNamed("a") + "spec: " + nested(input.MaxYAMLDepth-1):                   "A a",
		yamlNamed("a") + aliases + "---\n" + yamlNamed("b") + "---\n# a comment\n": "A a, A b",
		"": "",
	} {
		if objects, err := DecodeInput(text); err != nil || Names(RefsOf(objects)) != want {
			t.Errorf("%.80q gave %v, %v", text, RefsOf(objects), err)
		}
	}
}

func TestInputThatWouldBeReadInPartIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		yamlNamed("a") + yamlNamed("b"):                                                                  `line 5 has the key "apiVersion" of line 1 again`,
		"kind: List\nitems:\n- kind: A\n  kind: B\n":                                                     `line 4 has the key "kind"`,
		strings.ReplaceAll(yamlNamed("a")+"---\n"+yamlNamed("b"), "\n", "\u0085"):                        "not valid YAML",
		"{apiVersion: v1, kind: A, metadata: {name: a}}\n{apiVersion: v1, kind: A, metadata: {name: b}}": "not valid YAML",
		yamlNamed("a") + "  namespace: 2024\n":                                                           "metadata.namespace has a value of the wrong type (number)",
		yamlNamed("a") + "  annotations: [hidden]\n":                                                     "metadata.annotations",
		yamlNamed("a") + "  labels: {a: true}\n":                                                         "metadata.labels",
		yamlNamed("a") + "\tnamespace: a\n":                                                              "line 5 is indented with a tab",
		yamlNamed("a") + "spec: !!int hidden\n":                                                          "cannot decode",
		yamlNamed("a") + "spec: {{ hidden }}\n":                                                          "a key is null, a list or a map",
		yamlNamed("a") + "spec: " + nested(input.MaxYAMLDepth):                                           "nested deeper",
		`{"a": "\/", "b": ` + nested(input.MaxYAMLDepth) + "}":                                           "nested deeper",
	} {
		if _, err := DecodeInput(text); err == nil || !strings.Contains(redact.Scrub(err.Error()), want) || strings.Contains(redact.Scrub(err.Error()), "hidden") {
			t.Errorf("%.80q gave %v, want %q", text, err, want)
		}
	}
}

func TestKubeconfigAsPeopleSaveIt(t *testing.T) {
	const user = "- {name: me, user: {token: hidden}}\n"
	const clean = "current-context: a\ncontexts: [{name: a, context: {cluster: a, user: me}}]\nclusters: [{name: a, cluster: {server: 'https://a'}}]\nusers:\n" + user
	if chosen, err := parseKubeconfig("---\n# none\n---\n"+clean, ""); err != nil || chosen.config.BearerToken != "hidden" {
		t.Error(err)
	}
	for text, want := range map[string]string{clean + user: `duplicate name, "me"`, clean + "\t" + user: "line 6 is indented with a tab"} {
		if _, err := parseKubeconfig(text, ""); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
