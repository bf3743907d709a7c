package chart

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func smallChart(name string) testenv.Chart {
	return testenv.Chart{"Chart.yaml": "apiVersion: v2\nversion: 1.0.0\nname: " + name + "\n"}
}

// heavyChart has files of 4 MiB, each of which is within the limit.
func heavyChart(name string, files int) testenv.Chart {
	chart := smallChart(name)
	content := strings.Repeat("x", 4<<20)
	for i := range files {
		chart[fmt.Sprint("file", i)] = content
	}
	return chart
}

func writeChart(t *testing.T, chart testenv.Chart) (folder string) {
	t.Helper()
	folder = t.TempDir()
	if err := testenv.WriteFiles(folder, chart); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestChartLimits(t *testing.T) {
	aliases := "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 70) + "]"
	app := smallChart("app")
	nested := smallChart("inner")
	for range 21 {
		nested = smallChart("inner").With("charts/inner.tgz", string(nested.Pack("inner")))
	}
	for _, c := range []struct {
		chart testenv.Chart
		want  string
	}{
		{app.With("big", strings.Repeat("x", 6<<20)), "larger than the maximum file size"},
		{heavyChart("app", 26), "larger than the limit of 100 MiB"},
		{app.With("charts/a.tgz", string(heavyChart("a", 13).Pack("a")), "charts/b.tgz", string(heavyChart("b", 13).Pack("b"))), "larger than the limit of 100 MiB"},
		{nested, "nested deeper than the limit of 20"},
		{app.With("values.yaml", aliases), "values.yaml: with its aliases expanded"},
		{app.With("values.yaml", "a: "+strings.Repeat("[", 201)+strings.Repeat("]", 201)), "values.yaml: line 1 is nested deeper"},
		{app.With("Chart.yaml", app["Chart.yaml"]+aliases), "Chart.yaml: with its aliases expanded"},
		{app.With("charts/a/Chart.yaml", smallChart("a")["Chart.yaml"], "charts/a/values.yaml", aliases), "charts/a/values.yaml: with its aliases"},
		{app.With("charts/a.tgz", string(smallChart("a").With("values.yaml", aliases).Pack("a"))), "charts/a.tgz: values.yaml: with its aliases"},
	} {
		archive := filepath.Join(writeChart(t, testenv.Chart{"app.tgz": string(c.chart.Pack("app"))}), "app.tgz")
		for _, path := range []string{writeChart(t, c.chart), archive} {
			if _, err := NewLoader(nil, nil, Cache{}).Load(t.Context(), Source{Chart: path}); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s gave %v, want %q", filepath.Base(path), err, c.want)
			}
		}
	}
}

func TestFolderIsReadAsHelmReadsIt(t *testing.T) {
	folder := writeChart(t, smallChart("app").With(
		".helmignore", "\ufeff*.bak\r\nlarge/\r\n", "old.bak", "ignored", "large/file", strings.Repeat("x", 6<<20), "templates/.hidden", "ignored",
		"values.yaml", "\ufeffa: 1\r\n", "templates/values.yaml", "{{ not: [YAML", "charts/_unused.tgz", "no archive",
		"charts/a.tgz", string(smallChart("a").Pack("a")),
	))
	if err := os.Symlink(writeChart(t, smallChart("linked").With("templates/a.yaml", "a")), filepath.Join(folder, "charts", "linked")); err != nil {
		t.Fatal(err)
	}
	helms, err := loader.LoadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	ours, err := NewLoader(nil, nil, Cache{}).Load(t.Context(), Source{Chart: folder})
	if err != nil || ours.Digest != treeDigest(helms) || len(ours.files) != len(helms.Raw) || len(helms.Dependencies()) != 2 {
		t.Fatalf("got %+v, %v; Helm has %d files and %d subcharts", ours, err, len(helms.Raw), len(helms.Dependencies()))
	}
}
