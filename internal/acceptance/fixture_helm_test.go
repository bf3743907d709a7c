package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// reshape gives the chart these files and no others, beside one template.
func (f *fixture) reshape(files ...string) {
	f.check(os.RemoveAll(filepath.Join(f.project.Dir, "chart")))
	f.writeChart("chart", onlyTemplate(greetingConfigMap).With(files...))
}

// release configures the release "app" of the chart in ./chart.
func (f *fixture) release(attributes ...string) {
	f.Helper()
	f.config("resource \"capt_helm_release_safe\" \"app\" {\nname = \"app\"\nnamespace = \"NS\"\nchart = \"./chart\"\n%s\n}\n", strings.Join(attributes, "\n"))
}

// install applies the app chart, with more files given as pairs of path and content.
func (f *fixture) install(files []string, attributes ...string) {
	f.Helper()
	f.writeChart("chart", env.AppChart().With(files...))
	f.release(attributes...)
	f.succeeds("apply", "!Warning:")
}

func (f *fixture) releaseIsGone() {
	f.Helper()
	f.exists("!configmap/app", "!secret/app", "!service/app", "!deployment/app", "!clusterrole/NS-app", "!secrets -l owner=helm,name=app")
	f.equal(f.succeeds("state list"), "")
}

// revisions returns the history of "app" as "1:superseded 2:deployed".
func (f *fixture) revisions() string {
	f.Helper()
	return f.kubectl("get secrets -l owner=helm,name=app", `-o=jsonpath={range .items[*]}{.metadata.labels.version}:{.metadata.labels.status} {end}`)
}

func (f *fixture) publish(server *testenv.ChartServer, versions ...string) {
	for _, version := range versions {
		f.check(server.Publish(env.AppChart().With("Chart.yaml", "apiVersion: v2\nname: app\nappVersion: one\nversion: "+version)))
	}
}

// remote configures the release "app" with the chart that attributes name, and outputs its version.
func (f *fixture) remote(format string, args ...any) {
	f.Helper()
	f.config("resource \"capt_helm_release_safe\" \"app\" {\nname = \"app\"\nnamespace = \"NS\"\n%s\n}\n"+
		"output \"version\" { value = capt_helm_release_safe.app.metadata.version }", fmt.Sprintf(format, args...))
}
