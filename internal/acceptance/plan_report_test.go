package acceptance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestPlanReportIsOfThisPlanAlone(t *testing.T) {
	f := newKindsFixture(t, inProcess)
	f.provider += fmt.Sprintf("\nplan_diff = \"full\"\nplan_report = %q", filepath.Join(f.project.Dir, "reports"))
	secret := func(value string) string { return `values_sensitive = ["greeting: ` + value + `"]` }
	release := func(name, value string) string {
		return fmt.Sprintf("resource \"capt_helm_release_safe\" \"this\" {\nname = %q\nnamespace = \"NS\"\nchart = \"./chart\"\n%s\n}", name, secret(value))
	}
	f.blocks(release("app", "first"), manifestsBlock("this", configMapNamed("one"), configMapNamed("two")))
	f.settles()
	f.equal(f.reports(), "")

	f.blocks(release("app", plainCanary), manifestsBlock("this", configMapNamed("one"), configMapNamed("three")))
	f.plans()
	f.equal(f.reports(), "1 true, change app 1; 1 true, create three 0, delete two 0")
	f.blocks(release("other", "first"))
	f.plans()
	f.equal(f.reports(), "1 true, delete one 0, delete two 0; 1 true, recreate app 0")
	f.succeeds("plan -destroy")
	f.equal(f.reports(), "1 true, delete app 0; 1 true, delete one 0, delete two 0")
}

func TestPipelineFailsOnAnyDeletion(t *testing.T) {
	f := newKindsFixture(t, testenv.Terraform)
	var path []string
	for _, tool := range []testenv.Tool{testenv.Terraform, testenv.JQ} {
		program, err := tool.Path()
		f.check(err)
		path = append(path, filepath.Dir(program))
	}
	gate := func(refusal string, flags ...string) {
		f.Helper()
		script := exec.Command(filepath.Join(env.Root, "examples/policy/no-deletions.sh"), flags...)
		script.Dir = f.project.Dir
		script.Env = append(slices.Clone(f.project.Env), "PATH="+strings.Join(append(path, os.Getenv("PATH")), ":"))
		output, err := script.CombinedOutput()
		if (err == nil) != (refusal == "") {
			t.Fatalf("%v:\n%s", err, output)
		}
		f.has(string(output), refusal)
	}
	plannedObjects := func() string {
		jq := exec.Command(filepath.Join(path[1], "jq"), "-cj", `[.resource_changes[].change.after.objects[]? | .namespace + "/" + .name]`)
		jq.Stdin = strings.NewReader(f.succeeds("show -json tfplan"))
		output, err := jq.Output()
		f.check(err)
		return string(output)
	}
	const files = "resource \"capt_manifests\" \"this\" {\nfiles = [\"all.yaml\"]\nnamespace = \"NS\"\n}"
	f.write("all.yaml", manyConfigMaps(0, 2, "first"))
	f.blocks(files)
	gate("")
	f.equal(plannedObjects(), `["NS/c0","NS/c1"]`)
	f.succeeds("apply tfplan")
	gate("")
	f.write("all.yaml", manyConfigMaps(1, 3, "first"))
	gate("delete ConfigMap c0")
	f.equal(plannedObjects(), `["NS/c1","NS/c2"]`)
	gate("capt_manifests.this: delete", "-destroy")
	f.blocks(`resource "terraform_data" "late" { input = "" }`, `resource "capt_manifests" "this" { yaml = terraform_data.late.output }`)
	gate("not known yet")
}
