package release

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	helm "helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"
	"sigs.k8s.io/yaml"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

func TestClassify(t *testing.T) {
	now := time.Now()
	for _, c := range []struct {
		statuses string
		age      time.Duration
		theirs   bool
		spec     Spec
		want     condition
	}{
		{statuses: "", want: absent},
		{statuses: "failed failed", want: absent},
		{statuses: "uninstalled", theirs: true, want: absent},
		{statuses: "deployed failed", want: failed},
		{statuses: "superseded deployed", want: deployed},
		{statuses: "deployed", theirs: true, want: foreign},
		{statuses: "deployed", theirs: true, spec: Spec{Adopt: true}, want: deployed},
		{statuses: "deployed", theirs: true, spec: Spec{Options: Options{Replace: true}}, want: foreign},
		{statuses: "failed", theirs: true, spec: Spec{Options: Options{Replace: true}}, want: absent},
		{statuses: "pending-install", theirs: true, age: time.Hour, want: foreign},
		{statuses: "pending-install", age: time.Minute, want: busy},
		{statuses: "deployed pending-rollback", age: time.Minute, spec: Spec{Options: Options{Timeout: time.Second}}, want: stuck},
		{statuses: "uninstalling", age: time.Hour, want: stuck},
	} {
		var history []*helm.Release
		for status := range strings.FieldsSeq(c.statuses) {
			record := &helm.Release{Info: &helm.Info{Status: helm.Status(status), LastDeployed: helmtime.Time{Time: now.Add(-c.age)}}}
			if history = append(history, record); !c.theirs {
				record.Labels = map[string]string{sealLabel: "any"}
			}
		}
		if got := classify(history, c.spec, now); got != c.want {
			t.Errorf("%+v is %s", c, got)
		}
	}
}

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

func TestCloak(t *testing.T) {
	values := Values{
		Files:     []string{"shown: plain\ndbPassword: by-its-key\ndsn: found-in-a-secret\nlist: [{a: one}, {a: two}]"},
		Sensitive: []Setting{{Name: "list[1].a", Value: "marked"}, {Name: `dotted\.key`, Value: "12345"}},
	}
	merged, err := values.merge(nil)
	cloaked, _ := values.cloak(merged, input.Secrets{"url=found-in-a-secret"})
	encoded, _ := json.Marshal(cloaked)
	if got := strings.ReplaceAll(string(encoded), input.Hidden, "*"); err != nil ||
		got != `{"dbPassword":"*","dotted.key":"*","dsn":"*","list":[{"a":"one"},{"a":"*"}],"shown":"plain"}` {
		t.Fatal(got, err)
	}
}
