package lifecycle_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/harness"
)

// comparedScenarios are those of which each path through the harness has one.
var comparedScenarios = map[string]func(*fixture.Fixture){
	"update, saved plan and destroy": func(f *fixture.Fixture) {
		f.Blocks(fixture.ManifestsKind.Block("this", "first"))
		f.Settles()
		f.Blocks(fixture.ManifestsKind.Block("this", "second"))
		f.Succeeds("plan -out=saved")
		f.Succeeds("apply saved")
		f.Succeeds("destroy")
	},
	"replacement in both orders": func(f *fixture.Fixture) {
		f.Blocks(fixture.ReleaseKind.Block("this", "first"))
		f.Succeeds("apply")
		f.Succeeds("apply -replace=capt_helm_release_safe.this")
		f.Blocks(fixture.ReleaseKind.Block("this", "first", fixture.CreateBeforeDestroy))
		f.Succeeds("apply -replace=capt_helm_release_safe.this")
		// The CLIs do not agree on whether what has left the configuration is refreshed before its destroy is planned.
		f.Blocks()
		f.Succeeds("apply -refresh=false")
	},
	"failed create and failed update": func(f *fixture.Fixture) {
		for _, documents := range [][]string{{fixture.InvalidConfigMap}, nil, {fixture.InvalidConfigMap}} {
			f.Blocks(fixture.ManifestsBlock("this", append([]string{fixture.ConfigMapNamed("one")}, documents...)...))
			f.Exits(len(documents), "apply")
		}
		f.Succeeds("destroy -refresh=false")
	},
	"import and a value known only at apply": func(f *fixture.Fixture) {
		f.Kubectl("create configmap app")
		f.Blocks(`resource "terraform_data" "late" { input = "late" }`, fixture.ManifestsKind.Block("this", "${terraform_data.late.output}"))
		f.Succeeds("import capt_manifests.this " + fixture.ManifestsKind.ImportID)
		f.Succeeds("apply")
	},
}

// TestHarnessMakesTheCallsOfTheCLIs keeps the harness from drifting.
func TestHarnessMakesTheCallsOfTheCLIs(t *testing.T) {
	t.Parallel()
	for name, run := range comparedScenarios {
		for _, cli := range []testenv.Tool{testenv.Terraform, testenv.OpenTofu} {
			t.Run(name+"/"+cli.Binary, func(t *testing.T) {
				f := fixture.NewKindsFixture(t, cli)
				theirs := recordCalls(f, run)
				f.NS += "-again"
				f.Use(f.Cluster)
				f.NewProject(fixture.InProcess)
				f.WriteChart("chart", fixture.OnlyTemplate(fixture.GreetingConfigMap))
				ours := recordCalls(f, run)
				if len(theirs) == 0 {
					t.Fatal("no call was recorded")
				}
				for i := range max(len(ours), len(theirs)) {
					if i >= min(len(ours), len(theirs)) || ours[i] != theirs[i] {
						t.Fatalf("call %d differs. From there on, the harness:\n%s\n\n%s:\n%s", i, strings.Join(ours[i:], "\n"), cli.Binary, strings.Join(theirs[i:], "\n"))
					}
				}
			})
		}
	}
}

func recordCalls(f *fixture.Fixture, run func(*fixture.Fixture)) []string {
	newServer := fixture.ServersFor(f.Project, f.Runner)
	recorder := harness.NewRecorder(func() tfprotov6.ProviderServer { return newServer(rand.Text()) })
	if f.Harness != nil {
		f.Harness.NewServer = func(string) tfprotov6.ProviderServer { return recorder }
	} else {
		reattach, err := recorder.Serve(f.Context(), fmt.Sprintf("%s/capt-project/capt", f.Project.Registry()))
		f.Check(err)
		f.AddEnv(reattach)
	}
	f.ServedHere = true
	run(f)
	return recorder.TakeCalls()
}
