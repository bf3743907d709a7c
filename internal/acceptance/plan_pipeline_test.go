package acceptance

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

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const (
	adminBinding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: admin},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}, subjects: [{kind: User, name: intern}]}`
	volumeClaim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: NS}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
)

// storeStateAt gives a real CLI an http backend that only the environment locates.
func (f *fixture) storeStateAt(address string) {
	f.write("backend.tf", "terraform {\nbackend \"http\" {}\n}")
	f.setenv("TF_HTTP_ADDRESS=" + address)
}

// runWorkflow runs the commands of the manual's workflow, each job on a runner of its own.
func (f *fixture) runWorkflow() (output string) {
	f.Helper()
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	text, err := os.ReadFile(filepath.Join(env.Root, "examples/pipeline/github-actions.yml"))
	f.check(err)
	f.check(yaml.Unmarshal(text, &workflow))
	program, err := f.project.CLI.Path()
	f.check(err)
	for _, job := range []string{"plan", "apply"} {
		f.check(f.project.MoveToNewRunner())
		for _, step := range workflow.Jobs[job].Steps {
			command := exec.Command("sh", "-ec", strings.Replace(step.Run, "terraform", program, 1))
			command.Dir = f.project.Dir
			command.Env = slices.Clone(f.project.Env)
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
	everyCLI(t, func(t *testing.T, cli testenv.Tool) {
		f := newKindsFixture(t, cli)
		f.provider += "\ndns = { " + f.rfc2136(f.bind().Address) + " }"
		f.storeStateAt(env.NewStateServer() + "/one")
		configure := func(name, policy, handOver string, inOther ...string) {
			f.blocks("resource \"capt_manifests\" \"files\" {\nfiles = [\"k8s\"]\nnamespace = \"NS\"\n"+handOver+"\n}", manifestsBlock("other", inOther...),
				releaseKind.block("this", "hello"), f.txt("spf", `["`+policy+`"]`, merge),
				fmt.Sprintf("resource \"capt_dns_record_set\" \"www\" {\nfqdn = \"%s.NS.example.test\"\ntype = \"A\"\nrdata = [\"192.0.2.1\"]\n}", name))
		}
		f.write("k8s/all.yaml", adminBinding+"\n---\n"+configMapNamed("moving")+"\n---\n"+configMapNamed("stays"))
		configure("old", "v=spf1 a", "")
		f.runWorkflow()
		uid := f.uid("configmap/moving")

		f.write("k8s/all.yaml", configMapNamed("stays"))
		configure("new", "v=spf1 mx", "hand_over = [\"ConfigMap/NS/moving\"]\ndepends_on = [capt_manifests.other]", configMapNamed("moving"))
		f.has(f.runWorkflow(), "- delete RoleBinding NS/admin")
		f.exists("!rolebinding/admin")
		f.equal(f.uid("configmap/moving"), uid)
		f.resolves("old.NS.example.test", "A", "")
		f.resolves("NS.example.test", "TXT", `300 "v=spf1 mx"`)
		f.quiet()

		f.write("main.tf", strings.Replace(f.read("main.tf"), `"capt_helm_release_safe" "this"`, `"capt_helm_release_safe" "renamed"`, 1))
		f.fails("plan", "would delete Helm release NS/app, which another wants", "moved {")
		f.write("moved.tf", "moved {\nfrom = capt_helm_release_safe.this\nto = capt_helm_release_safe.renamed\n}")
		f.has(f.runWorkflow(), "0 added, 0 changed, 0 destroyed")
	})
}

func TestStateIsNamedByItsBackend(t *testing.T) {
	f := newKindsFixture(t, testenv.Terraform)
	server := env.NewStateServer()
	f.storeStateAt(server + "/one")
	f.blocks(releaseKind.block("this", "hello", createBeforeDestroy), manifestsBlock("this", configMapNamed("one"), createBeforeDestroy))
	f.moveToFreshRunner()
	f.succeeds("apply")
	uid := f.uid("configmap/one")
	f.pipeline("-replace=capt_helm_release_safe.this -replace=capt_manifests.this", "!belongs to")
	f.equal(f.uid("configmap/one")+f.revisions(), uid+"1:deployed")

	// The very same folder now serves another state.
	f.setenv("TF_HTTP_ADDRESS=" + server + "/two")
	f.fails("apply", "ConfigMap NS/one already belongs to another resource", "a release of this name already belongs", "set owner =")
	f.succeeds("destroy")
	f.setenv("TF_HTTP_ADDRESS=" + server + "/one")
	f.quiet()
}

func TestFailedCreateIsContinuedOnAnotherRunner(t *testing.T) {
	everyKind(t, func(f *fixture, k kind) {
		f.useProxy()
		f.provider += "\nstrict_plan = true"
		f.blocks(k.block("this", "hello", k.shortTimeout))
		// A plain object is created by one write.
		failing := map[bool]int64{true: 1, false: 2}[k.name == "object"]
		f.faultWrite("apply", failing, http.StatusInternalServerError)
		f.pipeline("", "!belongs to")
		f.shows(k, "hello")
		f.quiet()
	})
}

func TestChartThatChangesAfterThePlanIsNotInstalled(t *testing.T) {
	f := newFixture(t)
	server := env.NewChartServer()
	f.publish(server, "1.0.0")
	attributes := `chart = "app"` + "\nrepository = %q\n%s"
	for i, c := range []struct{ attribute, flags string }{
		{"", ""}, {`values = ["round: 1"]`, ""}, {`version = "~1"`, ""}, {`version = "~1"`, "-replace=capt_helm_release_safe.app"},
	} {
		f.remote(attributes, server.URL, c.attribute)
		before, _ := f.try(testenv.Kubectl, "", "get secrets -o=jsonpath={..uid}")
		f.succeeds("plan -out=saved " + c.flags)
		newer := fmt.Sprintf("1.%d.0", i+1)
		f.publish(server, newer)
		f.moveToFreshRunner()
		f.fails("apply saved")
		f.equal(f.kubectl("get secrets -o=jsonpath={..uid}"), before)
		f.pipeline(c.flags)
		f.has(f.helm("list"), "app-"+newer)
	}
}

func TestFilesThatChangeAfterThePlanAreNotInstalled(t *testing.T) {
	t.Parallel()
	const postRender = `postrender = { binary_path = "cat", files = ["./extra.yaml"] }`
	for name, c := range map[string]struct{ block, address, file, text string }{
		"chart":     {releaseKind.block("this", "VALUE"), "capt_helm_release_safe.this", "chart/templates/more.yaml", "# %d"},
		"renderer":  {releaseKind.block("this", "VALUE", postRender), "capt_helm_release_safe.this", "extra.yaml", "# %d"},
		"manifests": {"resource \"capt_manifests\" \"this\" {\nfiles = [\"./all.yaml\"]\nvariables = { v = \"VALUE\" }\n}", "capt_manifests.this", "all.yaml", strings.Replace(configMapNamed("app"), "value", "v%d", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			f := newKindsFixture(t, inProcess)
			var writes atomic.Int64
			f.useProxy().Observe = func(r *http.Request) {
				if isWrite(r) {
					writes.Add(1)
				}
			}
			for i, flags := range []string{"", "", "-replace=" + c.address} {
				f.write(c.file, fmt.Sprintf(c.text, 2*i))
				f.blocks(strings.Replace(c.block, "VALUE", fmt.Sprint("round", i), 1))
				f.succeeds("plan -out=saved " + flags)
				f.write(c.file, fmt.Sprintf(c.text, 2*i+1))
				writes.Store(0)
				f.fails("apply saved")
				f.equal(fmt.Sprint(writes.Load()), "0")
				f.settles()
			}
		})
	}
}

func TestReleaseDeletesOnlyWhatItsPlanShowed(t *testing.T) {
	f := newKindsFixture(t, inProcess)
	f.write("chart/templates/more.yaml", `{{ if not (lookup "v1" "ConfigMap" .Release.Namespace "switch") }}`+configMapNamed("more")+"{{ end }}")
	f.blocks(releaseKind.block("this", "first"))
	f.succeeds("apply")
	f.blocks(releaseKind.block("this", "second"))
	f.succeeds("plan -out=saved", "!delete")
	f.kubectl("create configmap switch")
	f.fails("apply saved", "planned_deletions")
	f.equal(f.revisions(), "1:deployed")
	f.settles("- delete ConfigMap NS/more")
	f.exists("!configmap/more")
}

func TestUnknownInputLosesNoDataUnshown(t *testing.T) {
	f := newFixture(t)
	late := func(documents ...string) {
		f.blocks(fmt.Sprintf(`resource "terraform_data" "late" { input = %q }`, strings.Join(documents, "\n---\n")), manifestsBlock("other"),
			"resource \"capt_manifests\" \"this\" { yaml = terraform_data.late.output }")
	}
	late(ownNamespace, configMapNamed("one"), configMapNamed("two"))
	f.settles()
	late(ownNamespace, configMapNamed("one"))
	f.settles("not known yet")
	f.exists("!configmap/two")
	late(configMapNamed("one"))
	f.fails("apply", "planned_data_deletions")
	f.equal(f.get("namespace/NS-own", ".status.phase"), "Active")
	f.settles("- delete Namespace NS-own")
	f.exists("!namespace/NS-own")
}

func TestHookThatRecreatesAClaimSaysSo(t *testing.T) {
	f := newKindsFixture(t, inProcess)
	f.useReports()
	f.write("chart/templates/claim.yaml", strings.Replace(volumeClaim, "namespace: NS}", `annotations: {helm.sh/hook: "pre-install,pre-upgrade"} }`, 1))
	f.blocks(releaseKind.block("this", "first", protect))
	f.succeeds("apply", "!-/+")
	uid := f.uid("pvc/data")
	f.blocks(releaseKind.block("this", "second", protect))
	f.plans("-/+ recreate PersistentVolumeClaim NS/data")
	f.equal(f.reports(), "1 true, change app 1, recreate data 0")
	f.warnsThenFails(`"protect", and this change would delete PersistentVolumeClaim NS/data`)
	f.equal(f.uid("pvc/data")+f.revisions(), uid+"1:deployed")
}

func TestEachInstanceHasItsOwnReport(t *testing.T) {
	f := newFixture(t)
	f.useReports()
	f.blocks(manifestsBlock("a", configMapNamed("a")), manifestsBlock("b", configMapNamed("b")), manifestsBlock("c", configMapNamed("c"), configMapNamed("d")))
	f.succeeds("apply")
	f.succeeds("plan -replace=capt_manifests.a")
	f.equal(f.reports(), "1 true, recreate a 0")
	f.blocks(manifestsBlock("a"), manifestsBlock("b"), manifestsBlock("c"))
	f.plans("- delete ConfigMap NS/a", "- delete ConfigMap NS/b", "- delete ConfigMap NS/c")
	f.equal(f.reports(), "1 true, delete a 0; 1 true, delete b 0; 1 true, delete c 0, delete d 0")
	f.blocks(manifestsBlock("a", configMapNamed("a")), manifestsBlock("b", configMapNamed("b")), manifestsBlock("c", configMapNamed("c")))
	f.succeeds("taint capt_manifests.c")
	f.plans()
	f.has(f.reports(), "1 true, recreate c 0, delete d 0", "! a 0", "! b 0")
}

func TestReplacedJobRunsAgainUnderCreateBeforeDestroy(t *testing.T) {
	f := newFixture(t)
	const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, namespace: NS},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: registry.invalid/job}]}}}}`
	f.blocks(manifestsBlock("this", job, configMapNamed("one"), createBeforeDestroy))
	f.succeeds("apply")
	ran := f.uid("job/migrate")
	kept := f.uid("configmap/one")
	f.succeeds("apply -replace=capt_manifests.this", "!Warning:")
	if f.uid("job/migrate") == ran {
		t.Fatal("the Job has not run again")
	}
	f.equal(f.uid("configmap/one"), kept)
	f.quiet()
	f.succeeds("destroy")
	f.exists("!job/migrate")
}
