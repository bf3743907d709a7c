package acceptance

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/harness"
)

// comparedScenarios are those of which each path through the harness has one.
var comparedScenarios = map[string]func(*fixture){
	"update, saved plan and destroy": func(f *fixture) {
		f.blocks(manifestsKind.block("this", "first"))
		f.settles()
		f.blocks(manifestsKind.block("this", "second"))
		f.succeeds("plan -out=saved")
		f.succeeds("apply saved")
		f.succeeds("destroy")
	},
	"replacement in both orders": func(f *fixture) {
		f.blocks(releaseKind.block("this", "first"))
		f.succeeds("apply")
		f.succeeds("apply -replace=capt_helm_release_safe.this")
		f.blocks(releaseKind.block("this", "first", createBeforeDestroy))
		f.succeeds("apply -replace=capt_helm_release_safe.this")
		// The CLIs do not agree on whether what has left the configuration is refreshed before its destroy is planned.
		f.blocks()
		f.succeeds("apply -refresh=false")
	},
	"failed create and failed update": func(f *fixture) {
		for _, documents := range [][]string{{invalidConfigMap}, nil, {invalidConfigMap}} {
			f.blocks(manifestsBlock("this", append([]string{configMapNamed("one")}, documents...)...))
			f.exits(len(documents), "apply")
		}
		f.succeeds("destroy -refresh=false")
	},
	"import and a value known only at apply": func(f *fixture) {
		f.kubectl("create configmap app")
		f.blocks(`resource "terraform_data" "late" { input = "late" }`, manifestsKind.block("this", "${terraform_data.late.output}"))
		f.succeeds("import capt_manifests.this " + manifestsKind.importID)
		f.succeeds("apply")
	},
}

// TestHarnessMakesTheCallsOfTheCLIs keeps the harness from drifting.
func TestHarnessMakesTheCallsOfTheCLIs(t *testing.T) {
	t.Parallel()
	for name, run := range comparedScenarios {
		for _, cli := range []testenv.Tool{testenv.Terraform, testenv.OpenTofu} {
			t.Run(name+"/"+cli.Binary, func(t *testing.T) {
				f := newKindsFixture(t, cli)
				theirs := f.recordCalls(run)
				f.ns += "-again"
				f.use(f.cluster)
				f.newProject(inProcess)
				f.writeChart("chart", onlyTemplate(greetingConfigMap))
				ours := f.recordCalls(run)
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

func (f *fixture) recordCalls(run func(*fixture)) []string {
	newServer := serversFor(f.project, f.runner)
	recorder := harness.NewRecorder(func() tfprotov6.ProviderServer { return newServer(rand.Text()) })
	if f.harness != nil {
		f.harness.NewServer = func(string) tfprotov6.ProviderServer { return recorder }
	} else {
		reattach, err := recorder.Serve(f.Context(), fmt.Sprintf("%s/capt-project/capt", f.project.Registry()))
		f.check(err)
		f.setenv(reattach)
	}
	f.servedHere = true
	run(f)
	return recorder.TakeCalls()
}
