package manifests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestRead(t *testing.T) {
	const one = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: one}\n"
	folder := t.TempDir()
	t.Chdir(folder)
	err := testenv.WriteFiles(folder, map[string]string{
		"plain/one.YAML": "\ufeff" + strings.ReplaceAll(one, "\n", "\r\n"), "plain/notes.txt": "no manifest",
		"base/one.yaml": one, "base/kustomization.yaml": "{resources: [one.yaml], namePrefix: base-}",
		"remote/kustomization.yaml":  "resources: [https://git.example.test/base]",
		"outside/kustomization.yaml": "resources: [../base/one.yaml]",
		"literal/kustomization.yaml": "secretGenerator: [{name: a, literals: [hush]}]",
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		source     Source
		want, fail string
	}{
		"a text":           {source: Source{YAML: one, Namespace: "shop"}, want: "[ConfigMap shop/one]"},
		"twice":            {source: Source{YAML: one + "---\n" + one}, fail: "defined twice"},
		"no name":          {source: Source{YAML: strings.Replace(one, "name:", "generateName:", 1)}, fail: "give it a name"},
		"a folder":         {source: Source{Files: []string{"plain", "plain/*.YAML"}}, want: "[ConfigMap one]"},
		"no such file":     {source: Source{Files: []string{"absent"}}, fail: "files[0]: no file matches"},
		"a kustomization":  {source: Source{Kustomization: "base"}, want: "[ConfigMap base-one]"},
		"a remote base":    {source: Source{Kustomization: "remote"}, fail: "remote_bases"},
		"a file outside":   {source: Source{Kustomization: "outside"}, fail: "load_restrictor"},
		"which is allowed": {source: Source{Kustomization: "outside", LoadsAnywhere: true}, want: "[ConfigMap one]"},
		"a bad literal":    {source: Source{Kustomization: "literal"}, fail: "key=value"},
	} {
		read, err := c.source.Read()
		kubetest.WantError(t, name, err, c.fail)
		if got := fmt.Sprint(kube.RefsOf(read.Objects)); err == nil && got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestIDTellsNothingOfASecret(t *testing.T) {
	idOf := func(kind, value string) string {
		id, err := NewID([]*kube.Object{kubetest.Object(t, "{apiVersion: v1, kind: "+kind+", metadata: {name: a}, data: {a: "+value+"}}")})
		if err != nil {
			t.Fatal(err)
		}
		return id
	}
	if idOf("Secret", "YQ==") != idOf("Secret", "Yg==") || idOf("ConfigMap", "a") == idOf("ConfigMap", "b") {
		t.Fatal("the id must follow the data of a ConfigMap, and not that of a Secret")
	}
}
