package chart

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

const index = `apiVersion: v1
entries:
  another:
  - {version: 9.0.0, urls: [no.tgz]}
  app:
  - description: |
      app:
      - version: 8.0.0
    urls:
    - one.tgz
    version: 1.0.0
  # A comment.
  - version: 1.10
    urls: [two.tgz]
  app-too: []
generated: now
`

func TestIndexLayouts(t *testing.T) {
	asJSON, _ := yaml.YAMLToJSON([]byte(strings.Replace(index, "1.10", `"1.10"`, 1)))
	for name, text := range map[string]string{
		"plain": index, "windows": "\ufeff" + strings.ReplaceAll(index, "\n", "\r\n"), "json": string(asJSON),
		"quoted key": strings.Replace(index, "  app:\n  -", "  \"app\":\n  -", 1),
		"indented":   "entries:\n    app:\n        - version: 1.0.0\n          urls: [one.tgz]\n        -\n          version: 1.10\n          urls: [two.tgz]\n",
		"flow":       "entries:\n  a: []\n  app: [{version: 1.0.0, urls: [one.tgz]}, {version: 1.10, urls: [two.tgz]}]\n",
		"anchors":    "entries:\n  a:\n  - urls: &u [two.tgz]\n  app:\n  - {version: 1.0.0, urls: [one.tgz]}\n  - {version: 1.10, urls: *u}\n",
	} {
		if entries, err := chartEntries([]byte(text), "app"); err != nil || fmt.Sprint(entries) != "[{1.0.0 [one.tgz]} {1.10 [two.tgz]}]" {
			t.Errorf("%s gave %v, %v", name, entries, err)
		}
	}
	if _, plain := cutItems([]byte(index), "app"); !plain {
		t.Error("the usual layout is parsed whole")
	}
	if _, err := chartEntries([]byte("<html>Sign in</html>"), "app"); err == nil {
		t.Error("a web page passed for an index")
	}
}
