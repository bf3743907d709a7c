package plan_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestPlanReportIsOfThisPlanAlone(t *testing.T) {
	f := fixture.NewKindsFixture(t, fixture.InProcess)
	f.Provider += fmt.Sprintf("\nplan_diff = \"full\"\nplan_report = %q", filepath.Join(f.Project.Dir, "reports"))
	secret := func(value string) string { return `values_sensitive = ["greeting: ` + value + `"]` }
	release := func(name, value string) string {
		return fmt.Sprintf("resource \"capt_helm_release_safe\" \"this\" {\nname = %q\nnamespace = \"NS\"\nchart = \"./chart\"\n%s\n}", name, secret(value))
	}
	f.Blocks(release("app", "first"), fixture.ManifestsBlock("this", fixture.ConfigMapNamed("one"), fixture.ConfigMapNamed("two")))
	f.Settles()
	f.Equal(f.Reports(), "")

	f.Blocks(release("app", fixture.PlainCanary), fixture.ManifestsBlock("this", fixture.ConfigMapNamed("one"), fixture.ConfigMapNamed("three")))
	f.Plans()
	f.Equal(f.Reports(), "1 true, change app 1; 1 true, create three 0, delete two 0")
	f.Blocks(release("other", "first"))
	f.Plans()
	f.Equal(f.Reports(), "1 true, delete one 0, delete two 0; 1 true, recreate app 0")
	f.Succeeds("plan -destroy")
	f.Equal(f.Reports(), "1 true, delete app 0; 1 true, delete one 0, delete two 0")
}

func TestPipelineFailsOnAnyDeletion(t *testing.T) {
	f := fixture.NewKindsFixture(t, testenv.Terraform)
	var path []string
	for _, tool := range []testenv.Tool{testenv.Terraform, testenv.JQ} {
		program, err := tool.Path()
		f.Check(err)
		path = append(path, filepath.Dir(program))
	}
	gate := func(refusal string, flags ...string) {
		f.Helper()
		script := exec.Command(filepath.Join(fixture.Env.Root, "examples/policy/no-deletions.sh"), flags...)
		script.Dir = f.Project.Dir
		script.Env = append(slices.Clone(f.Project.Env), "PATH="+strings.Join(append(path, os.Getenv("PATH")), ":"))
		output, err := script.CombinedOutput()
		if (err == nil) != (refusal == "") {
			t.Fatalf("%v:\n%s", err, output)
		}
		f.Has(string(output), refusal)
	}
	plannedObjects := func() string {
		jq := exec.Command(filepath.Join(path[1], "jq"), "-cj", `[.resource_changes[].change.after.objects[]? | .namespace + "/" + .name]`)
		jq.Stdin = strings.NewReader(f.Succeeds("show -json tfplan"))
		output, err := jq.Output()
		f.Check(err)
		return string(output)
	}
	const files = "resource \"capt_manifests\" \"this\" {\nfiles = [\"all.yaml\"]\nnamespace = \"NS\"\n}"
	f.Write("all.yaml", fixture.ManyConfigMaps(0, 2, "first"))
	f.Blocks(files)
	gate("")
	f.Equal(plannedObjects(), `["NS/c0","NS/c1"]`)
	f.Succeeds("apply tfplan")
	gate("")
	f.Write("all.yaml", fixture.ManyConfigMaps(1, 3, "first"))
	gate("delete ConfigMap c0")
	f.Equal(plannedObjects(), `["NS/c1","NS/c2"]`)
	gate("capt_manifests.this: delete", "-destroy")
	f.Blocks(`resource "terraform_data" "late" { input = "" }`, `resource "capt_manifests" "this" { yaml = terraform_data.late.output }`)
	gate("not known yet")
}
