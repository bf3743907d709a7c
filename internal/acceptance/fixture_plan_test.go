package acceptance

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/plan/planreport"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func (f *fixture) useReports() {
	f.provider += fmt.Sprintf("\nplan_report = %q", filepath.Join(f.project.Dir, "reports"))
}

// reports returns a line for each file in the folder `reports`.
func (f *fixture) reports() string {
	files, _ := filepath.Glob(filepath.Join(f.project.Dir, "reports", "*.json"))
	var lines []string
	for _, file := range files {
		text := f.read("reports/" + filepath.Base(file))
		f.hasNoCanary(text)
		var report planreport.Report
		f.check(json.Unmarshal([]byte(text), &report))
		line := fmt.Sprint(report.FormatVersion, " ", report.Known)
		for _, change := range report.Changes {
			line += fmt.Sprintf(", %s %s %d", change.Action, change.Name, len(change.Fields))
		}
		lines = append(lines, line)
	}
	return strings.Join(slices.Sorted(slices.Values(lines)), "; ")
}

// adoptedObjects were written by a client that is no longer used, and that still co-owns their fields.
func (f *fixture) adoptedObjects() (before, after []string) {
	const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: adopted, namespace: NS}, data: {a: '1'%s}}"
	const pool = `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: NS}, spec: {%s
  template: {spec: {requirements: [], nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}}}}`
	withSidecar := strings.Replace(deployment, "containers: [", "containers: [{name: sidecar, image: registry.invalid/sidecar}, ", 1)
	f.installCRDs(testenv.NodePools)
	before = []string{fmt.Sprintf(configMap, ", b: '2'"), fmt.Sprintf(pool, "limits: {cpu: 1000},"), withSidecar}
	theirs := []string{fmt.Sprintf(configMap, ", b: '2', never: named"), before[1], withSidecar}
	f.run(testenv.Kubectl, "---\n"+strings.Join(theirs, "\n---\n"), "apply --field-manager=HashiCorp -f -")
	return before, []string{fmt.Sprintf(configMap, ""), fmt.Sprintf(pool, ""), deployment}
}

func (f *fixture) adoptedFieldsAreGone() {
	f.Helper()
	f.equal(f.get("configmap/adopted", ".data"), `{"a":"1","never":"named"}`)
	f.equal(f.get("nodepool/NS", ".spec.limits"), "")
	f.equal(f.get("deployment/app", ".spec.template.spec.containers[*].name"), "app")
}
