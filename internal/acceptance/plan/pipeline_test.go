package plan_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const (
	adminBinding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: admin},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}, subjects: [{kind: User, name: intern}]}`
	volumeClaim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: NS}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
)

// storeStateAt gives a real CLI an http backend that only the environment locates.
func storeStateAt(f *fixture.Fixture, address string) {
	f.Write("backend.tf", "terraform {\nbackend \"http\" {}\n}")
	f.AddEnv("TF_HTTP_ADDRESS=" + address)
}

// runWorkflow runs the commands of the manual's workflow, each job on a runner of its own.
func runWorkflow(f *fixture.Fixture) (output string) {
	f.Helper()
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	text, err := os.ReadFile(filepath.Join(fixture.Env.Root, "examples/pipeline/github-actions.yml"))
	f.Check(err)
	f.Check(yaml.Unmarshal(text, &workflow))
	program, err := f.Project.CLI.Path()
	f.Check(err)
	for _, job := range []string{"plan", "apply"} {
		f.Check(f.Project.MoveToNewRunner())
		for _, step := range workflow.Jobs[job].Steps {
			command := exec.Command("sh", "-ec", strings.Replace(step.Run, "terraform", program, 1))
			command.Dir = f.Project.Dir
			command.Env = slices.Clone(f.Project.Env)
			for name, value := range step.Env {
				command.Env = append(command.Env, name+"="+value)
			}
			printed, err := command.CombinedOutput()
			if err != nil {
				f.Fatalf("%s: %v\n%s", step.Run, err, printed)
			}
			output += string(printed)
		}
	}
	return output
}

func TestWorkflowOfTheManual(t *testing.T) {
	fixture.EveryCLI(t, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewKindsFixture(t, cli)
		f.Provider += "\ndns = { " + f.RFC2136(f.BIND().Address) + " }"
		storeStateAt(f, fixture.Env.NewStateServer()+"/one")
		configure := func(name, policy, handOver string, inOther ...string) {
			f.Blocks("resource \"capt_manifests\" \"files\" {\nfiles = [\"k8s\"]\nnamespace = \"NS\"\n"+handOver+"\n}", fixture.ManifestsBlock("other", inOther...),
				fixture.ReleaseKind.Block("this", "hello"), f.TXT("spf", `["`+policy+`"]`, fixture.Merge),
				fmt.Sprintf("resource \"capt_dns_record_set\" \"www\" {\nfqdn = \"%s.NS.example.test\"\ntype = \"A\"\nrdata = [\"192.0.2.1\"]\n}", name))
		}
		f.Write("k8s/all.yaml", adminBinding+"\n---\n"+fixture.ConfigMapNamed("moving")+"\n---\n"+fixture.ConfigMapNamed("stays"))
		configure("old", "v=spf1 a", "")
		runWorkflow(f)
		uid := f.UID("configmap/moving")

		f.Write("k8s/all.yaml", fixture.ConfigMapNamed("stays"))
		configure("new", "v=spf1 mx", "hand_over = [\"ConfigMap/NS/moving\"]\ndepends_on = [capt_manifests.other]", fixture.ConfigMapNamed("moving"))
		f.Has(runWorkflow(f), "- delete RoleBinding NS/admin")
		f.Exists("!rolebinding/admin")
		f.Equal(f.UID("configmap/moving"), uid)
		f.Resolves("old.NS.example.test", "A", "")
		f.Resolves("NS.example.test", "TXT", `300 "v=spf1 mx"`)
		f.Quiet()

		f.Write("main.tf", strings.Replace(f.Read("main.tf"), `"capt_helm_release_safe" "this"`, `"capt_helm_release_safe" "renamed"`, 1))
		f.Fails("plan", "would delete Helm release NS/app, which another wants", "moved {")
		f.Write("moved.tf", "moved {\nfrom = capt_helm_release_safe.this\nto = capt_helm_release_safe.renamed\n}")
		f.Has(runWorkflow(f), "0 added, 0 changed, 0 destroyed")
	})
}

func TestStateIsNamedByItsBackend(t *testing.T) {
	f := fixture.NewKindsFixture(t, testenv.Terraform)
	server := fixture.Env.NewStateServer()
	storeStateAt(f, server+"/one")
	f.Blocks(fixture.ReleaseKind.Block("this", "hello", fixture.CreateBeforeDestroy), fixture.ManifestsBlock("this", fixture.ConfigMapNamed("one"), fixture.CreateBeforeDestroy))
	f.MoveToFreshRunner()
	f.Succeeds("apply")
	uid := f.UID("configmap/one")
	f.Pipeline("-replace=capt_helm_release_safe.this -replace=capt_manifests.this", "!belongs to")
	f.Equal(f.UID("configmap/one")+f.Revisions(), uid+"1:deployed")

	// The very same folder now serves another state.
	f.AddEnv("TF_HTTP_ADDRESS=" + server + "/two")
	f.Fails("apply", "ConfigMap NS/one already belongs to another resource", "a release of this name already belongs", "set owner =")
	f.Succeeds("destroy")
	f.AddEnv("TF_HTTP_ADDRESS=" + server + "/one")
	f.Quiet()
}

func TestFailedCreateIsContinuedOnAnotherRunner(t *testing.T) {
	fixture.EveryKind(t, func(f *fixture.Fixture, k fixture.Kind) {
		f.UseProxy()
		f.Provider += "\nstrict_plan = true"
		f.Blocks(k.Block("this", "hello", k.ShortTimeout))
		// A plain object is created by one write.
		failing := map[bool]int64{true: 1, false: 2}[k.Name == "object"]
		f.FaultWrite("apply", failing, http.StatusInternalServerError)
		f.Pipeline("", "!belongs to")
		f.Shows(k, "hello")
		f.Quiet()
	})
}

func TestChartThatChangesAfterThePlanIsNotInstalled(t *testing.T) {
	f := fixture.New(t)
	server := fixture.Env.NewChartServer()
	f.Publish(server, "1.0.0")
	attributes := `chart = "app"` + "\nrepository = %q\n%s"
	for i, c := range []struct{ attribute, flags string }{
		{"", ""}, {`values = ["round: 1"]`, ""}, {`version = "~1"`, ""}, {`version = "~1"`, "-replace=capt_helm_release_safe.app"},
	} {
		f.Remote(attributes, server.URL, c.attribute)
		before, _ := f.Try(testenv.Kubectl, "", "get secrets -o=jsonpath={..uid}")
		f.Succeeds("plan -out=saved " + c.flags)
		newer := fmt.Sprintf("1.%d.0", i+1)
		f.Publish(server, newer)
		f.MoveToFreshRunner()
		f.Fails("apply saved")
		f.Equal(f.Kubectl("get secrets -o=jsonpath={..uid}"), before)
		f.Pipeline(c.flags)
		f.Has(f.Helm("list"), "app-"+newer)
	}
}

func TestFilesThatChangeAfterThePlanAreNotInstalled(t *testing.T) {
	t.Parallel()
	const postRender = `postrender = { binary_path = "cat", files = ["./extra.yaml"] }`
	for name, c := range map[string]struct{ block, address, file, text string }{
		"chart":     {fixture.ReleaseKind.Block("this", "VALUE"), "capt_helm_release_safe.this", "chart/templates/more.yaml", "# %d"},
		"renderer":  {fixture.ReleaseKind.Block("this", "VALUE", postRender), "capt_helm_release_safe.this", "extra.yaml", "# %d"},
		"manifests": {"resource \"capt_manifests\" \"this\" {\nfiles = [\"./all.yaml\"]\nvariables = { v = \"VALUE\" }\n}", "capt_manifests.this", "all.yaml", strings.Replace(fixture.ConfigMapNamed("app"), "value", "v%d", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture.NewKindsFixture(t, fixture.InProcess)
			var writes atomic.Int64
			f.UseProxy().Observe = func(r *http.Request) {
				if fixture.IsWrite(r) {
					writes.Add(1)
				}
			}
			for i, flags := range []string{"", "", "-replace=" + c.address} {
				f.Write(c.file, fmt.Sprintf(c.text, 2*i))
				f.Blocks(strings.Replace(c.block, "VALUE", fmt.Sprint("round", i), 1))
				f.Succeeds("plan -out=saved " + flags)
				f.Write(c.file, fmt.Sprintf(c.text, 2*i+1))
				writes.Store(0)
				f.Fails("apply saved")
				f.Equal(fmt.Sprint(writes.Load()), "0")
				f.Settles()
			}
		})
	}
}

func TestReleaseDeletesOnlyWhatItsPlanShowed(t *testing.T) {
	f := fixture.NewKindsFixture(t, fixture.InProcess)
	f.Write("chart/templates/more.yaml", `{{ if not (lookup "v1" "ConfigMap" .Release.Namespace "switch") }}`+fixture.ConfigMapNamed("more")+"{{ end }}")
	f.Blocks(fixture.ReleaseKind.Block("this", "first"))
	f.Succeeds("apply")
	f.Blocks(fixture.ReleaseKind.Block("this", "second"))
	f.Succeeds("plan -out=saved", "!delete")
	f.Kubectl("create configmap switch")
	f.Fails("apply saved", "planned_deletions")
	f.Equal(f.Revisions(), "1:deployed")
	f.Settles("- delete ConfigMap NS/more")
	f.Exists("!configmap/more")
}

func TestUnknownInputLosesNoDataUnshown(t *testing.T) {
	f := fixture.New(t)
	late := func(documents ...string) {
		f.Blocks(fmt.Sprintf(`resource "terraform_data" "late" { input = %q }`, strings.Join(documents, "\n---\n")), fixture.ManifestsBlock("other"),
			"resource \"capt_manifests\" \"this\" { yaml = terraform_data.late.output }")
	}
	late(fixture.OwnNamespace, fixture.ConfigMapNamed("one"), fixture.ConfigMapNamed("two"))
	f.Settles()
	late(fixture.OwnNamespace, fixture.ConfigMapNamed("one"))
	f.Settles("not known yet")
	f.Exists("!configmap/two")
	late(fixture.ConfigMapNamed("one"))
	f.Fails("apply", "planned_data_deletions")
	f.Equal(f.Get("namespace/NS-own", ".status.phase"), "Active")
	f.Settles("- delete Namespace NS-own")
	f.Exists("!namespace/NS-own")
}

func TestHookThatRecreatesAClaimSaysSo(t *testing.T) {
	f := fixture.NewKindsFixture(t, fixture.InProcess)
	f.UseReports()
	f.Write("chart/templates/claim.yaml", strings.Replace(volumeClaim, "namespace: NS}", `annotations: {helm.sh/hook: "pre-install,pre-upgrade"} }`, 1))
	f.Blocks(fixture.ReleaseKind.Block("this", "first", fixture.Protect))
	f.Succeeds("apply", "!-/+")
	uid := f.UID("pvc/data")
	f.Blocks(fixture.ReleaseKind.Block("this", "second", fixture.Protect))
	f.Plans("-/+ recreate PersistentVolumeClaim NS/data")
	f.Equal(f.Reports(), "1 true, change app 1, recreate data 0")
	f.WarnsThenFails(`"protect", and this change would delete PersistentVolumeClaim NS/data`)
	f.Equal(f.UID("pvc/data")+f.Revisions(), uid+"1:deployed")
}

func TestEachInstanceHasItsOwnReport(t *testing.T) {
	f := fixture.New(t)
	f.UseReports()
	f.Blocks(fixture.ManifestsBlock("a", fixture.ConfigMapNamed("a")), fixture.ManifestsBlock("b", fixture.ConfigMapNamed("b")), fixture.ManifestsBlock("c", fixture.ConfigMapNamed("c"), fixture.ConfigMapNamed("d")))
	f.Succeeds("apply")
	f.Succeeds("plan -replace=capt_manifests.a")
	f.Equal(f.Reports(), "1 true, recreate a 0")
	f.Blocks(fixture.ManifestsBlock("a"), fixture.ManifestsBlock("b"), fixture.ManifestsBlock("c"))
	f.Plans("- delete ConfigMap NS/a", "- delete ConfigMap NS/b", "- delete ConfigMap NS/c")
	f.Equal(f.Reports(), "1 true, delete a 0; 1 true, delete b 0; 1 true, delete c 0, delete d 0")
	f.Blocks(fixture.ManifestsBlock("a", fixture.ConfigMapNamed("a")), fixture.ManifestsBlock("b", fixture.ConfigMapNamed("b")), fixture.ManifestsBlock("c", fixture.ConfigMapNamed("c")))
	f.Succeeds("taint capt_manifests.c")
	f.Plans()
	f.Has(f.Reports(), "1 true, recreate c 0, delete d 0", "! a 0", "! b 0")
}

func TestReplacedJobRunsAgainUnderCreateBeforeDestroy(t *testing.T) {
	f := fixture.New(t)
	const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, namespace: NS},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: registry.invalid/job}]}}}}`
	f.Blocks(fixture.ManifestsBlock("this", job, fixture.ConfigMapNamed("one"), fixture.CreateBeforeDestroy))
	f.Succeeds("apply")
	ran := f.UID("job/migrate")
	kept := f.UID("configmap/one")
	f.Succeeds("apply -replace=capt_manifests.this", "!Warning:")
	if f.UID("job/migrate") == ran {
		t.Fatal("the Job has not run again")
	}
	f.Equal(f.UID("configmap/one"), kept)
	f.Quiet()
	f.Succeeds("destroy")
	f.Exists("!job/migrate")
}
