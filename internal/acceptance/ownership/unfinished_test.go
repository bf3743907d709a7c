package ownership_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestCreateThatTimedOutIsContinuedOrDestroyed(t *testing.T) {
	fixture.EveryCLI(t, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewKindsFixture(t, cli)
		f.WriteChart("chart", fixture.Env.AppChart())
		resume := f.Cluster.StandIn.Hold(f.NS)
		all := func(attributes ...string) {
			other := strings.ReplaceAll(fixture.Deployment, "app", "other")
			f.Blocks(fixture.ReleaseKind.Block("this", "hello", attributes...), fixture.AddonKind.Block("this", "hello", attributes...),
				fixture.ManifestsBlock("this", append(attributes, strings.Replace(other, "others/v1", "apps/v1", 1))...))
		}
		const objects = "deployment/app deployment/other helmrelease/app"
		all("timeout = 1")
		f.Fails("apply", "timed out")
		f.Succeeds("destroy", "3 destroyed")
		f.IsEmpty()
		f.Exists("!deployments", "!clusterrole/NS-app")

		all("timeout = 1", fixture.Protect)
		f.Fails("apply")
		uids := f.Get(objects, ".items[*].metadata.uid")
		f.Fails("apply", "timed out", "!protect\", so")
		resume()
		all()
		f.Succeeds("plan -out=saved")
		f.Succeeds("apply saved", "!Warning:")
		f.Quiet()
		f.Equal(f.Get(objects, ".items[*].metadata.uid"), uids)
	})
}

func TestProtectedCreateIsContinuedUnderCreateBeforeDestroy(t *testing.T) {
	f := fixture.NewKindsFixture(t, fixture.InProcess)
	f.WriteChart("chart", fixture.Env.AppChart())
	resume := f.Cluster.StandIn.Hold(f.NS)
	both := func(timeout string) {
		f.Blocks(fixture.ReleaseKind.Block("this", "hello", timeout, fixture.Protect, fixture.CreateBeforeDestroy), fixture.AddonKind.Block("this", "hello", timeout, fixture.Protect, fixture.CreateBeforeDestroy))
	}
	both("timeout = 1")
	f.Fails("apply", "timed out")
	f.Fails("apply", "timed out")
	uid := f.UID("deployment/app")
	f.Fails("destroy", `deletion_policy is "protect"`)
	resume()
	both("timeout = 100")
	f.Settles()
	f.Equal(f.UID("deployment/app"), uid)
}

func TestFailedAddonIsContinuedWithVariablesKnownOnlyAtApply(t *testing.T) {
	f := fixture.New(t)
	defer f.Cluster.StandIn.Hold(f.NS)()
	with := func(generation int, more string) {
		f.Write("late.tf", fmt.Sprintf("resource \"terraform_data\" \"late\" {\ninput = { token = \"hush\" }\ntriggers_replace = %d\n}", generation))
		f.Addon(fixture.Podinfo, "timeout = 1", "sensitive_variables = terraform_data.late.output", more)
	}
	with(1, `values = ["token: $${token}"]`)
	f.Fails("apply", "timed out")
	with(2, "wait = false")
	f.Succeeds("apply")
	f.Exists("helmrelease/app", "!secret/app-values")
}

func TestUntaintedCreateIsContinued(t *testing.T) {
	f := fixture.New(t)
	const keep = "lifecycle { prevent_destroy = true }"
	f.Manifests([]string{fixture.ConfigMapNamed("a"), fixture.ConfigMapNamed("b"), fixture.InvalidConfigMap}, keep)
	f.Fails("apply")
	f.Manifests([]string{fixture.ConfigMapNamed("a")}, keep)
	f.Fails("plan", "prevent_destroy")
	f.Succeeds("untaint capt_manifests.this")
	f.Settles()
	f.Exists("configmap/a", "!configmap/b")
	f.Has(f.Get("configmap/a", ".metadata.annotations"), "!unfinished")
}

func TestFailedCreateThatIsCutDown(t *testing.T) {
	t.Parallel()
	for name, lifecycle := range map[string]string{"destroy first": "wait = true", "create first": fixture.CreateBeforeDestroy} {
		t.Run(name, func(t *testing.T) {
			f := fixture.New(t)
			f.Manifests([]string{fixture.ConfigMapNamed("a"), fixture.ConfigMapNamed("b"), fixture.ConfigMapNamed("c"), fixture.InvalidConfigMap}, lifecycle)
			f.Fails("apply")
			uid := f.UID("configmap/b")
			// A refusal must not lose what the failed create has left.
			f.Kubectl("create configmap theirs")
			f.Manifests([]string{fixture.ConfigMapNamed("b"), fixture.ConfigMapNamed("theirs")}, lifecycle)
			f.Fails("apply", "already exists")
			f.Manifests([]string{fixture.ConfigMapNamed("b")}, lifecycle)
			f.Settles()
			f.Exists("!configmap/a", "!configmap/c", "configmap/theirs")
			f.Equal(f.UID("configmap/b"), uid)
		})
	}
}

func TestUnfinishedCreateReleasesWhatItAdopted(t *testing.T) {
	f := fixture.New(t)
	f.Kubectl("create configmap theirs")
	f.Manifests([]string{fixture.ConfigMapNamed("new"), fixture.ConfigMapNamed("theirs"), fixture.InvalidConfigMap}, "take_ownership = true")
	f.Fails("apply")
	f.Fails("apply")
	f.Succeeds("destroy", "ConfigMap NS/theirs is left")
	f.Exists("!configmap/new")
	f.Equal(f.Get("configmap/theirs", ".metadata.annotations"), "")

	f.WriteChart("chart", fixture.Env.AppChart().With("templates/theirs.yaml", fixture.ConfigMapNamed("theirs")))
	f.Release("take_ownership = true", "values_object = { replicas = -1 }")
	f.Fails("apply")
	f.Succeeds("destroy", "ConfigMap NS/theirs is left")
	f.Exists("configmap/theirs", "!configmap/app")

	f.Helm("install app --take-ownership", f.Project.Dir+"/chart")
	f.Release("upgrade_install = true", "values_object = { replicas = -1 }")
	f.Fails("apply")
	f.Succeeds("destroy", "left running")
	f.Exists("deployment/app", "!secrets -l capt.terraform/holder", "!secrets -l capt.terraform/release")
}

func TestKilledCreateIsTakenOverFromAnotherFolderOnceStale(t *testing.T) {
	t.Parallel()
	for _, k := range []fixture.Kind{fixture.ReleaseKind, fixture.ManifestsKind, fixture.AddonKind} {
		t.Run(k.Name, func(t *testing.T) {
			f := fixture.NewKindsFixture(t, fixture.InProcess)
			f.UseProxy()
			f.Blocks(k.Block("this", "first", "timeout = 5"))
			f.FaultWrite("apply", 1, testenv.WithholdReply)
			second := f.SecondState()
			second.Blocks(k.Block("this", "second", "timeout = 5"))
			second.Settles()
			second.Succeeds("destroy")
			f.IsEmpty()
		})
	}
}

func TestKilledReplacementIsTakenBack(t *testing.T) {
	fixture.EveryKind(t, func(f *fixture.Fixture, k fixture.Kind) {
		f.UseProxy()
		f.Blocks(k.Block("this", "hello", fixture.CreateBeforeDestroy))
		f.Succeeds("apply")
		state := f.Read("terraform.tfstate")
		f.FaultWrite("apply -replace="+k.ResourceType+".this", 1, testenv.WithholdReply)
		f.Write("terraform.tfstate", state)
		f.Settles("0 destroyed")
		f.Succeeds("destroy")
		f.IsEmpty()
	})
}

func TestDeadWebhookStopsNeitherPlanNorDestroy(t *testing.T) {
	t.Parallel()
	for _, k := range []fixture.Kind{fixture.ReleaseKind, fixture.ManifestsKind} {
		t.Run(k.Name, func(t *testing.T) {
			f := fixture.NewKindsFixture(t, fixture.InProcess)
			f.Blocks(k.Block("this", "hello"))
			f.Succeeds("apply")
			f.Patch(k.Object, `{"data": {"greeting": "edited"}}`)
			f.KubeApply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NS}, webhooks: [{
				name: dead.example.test, failurePolicy: Fail, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://%s"},
				namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}},
				rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps, secrets], operations: [CREATE, UPDATE]}]}]}`, testenv.FreeAddress()))
			f.Eventually("the webhook", func() bool {
				_, err := f.Try(testenv.Kubectl, "", "create configmap probe --dry-run=server")
				return err != nil
			})
			f.Plans("differs at /data/greeting")
			f.Fails("apply", "failed calling webhook")
			f.Blocks(k.Block("this", "hello", `drift = { mode = "off" }`))
			f.Settles()
			f.Succeeds("destroy")
			f.IsEmpty()
		})
	}
}

func TestWayPastAFailedDeleteHook(t *testing.T) {
	f := fixture.New(t)
	f.Install([]string{"templates/hook.yaml", fixture.Hook("goodbye", "pre-delete", "false")})
	f.Fails("destroy", "hook Pod NS/goodbye failed", "set CAPT_SKIP_DELETE_HOOKS=true")
	f.Quiet()
	f.AddEnv("CAPT_SKIP_DELETE_HOOKS=true")
	f.Succeeds("destroy")
	f.ReleaseIsGone()
}

func TestFailedWriteOfHelmsRecordIsAnError(t *testing.T) {
	f := fixture.NewKindsFixture(t, fixture.InProcess)
	proxy := f.UseProxy()
	applyWithout := func(record, value string) {
		proxy.Fail(f, func(r *http.Request) int {
			if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, record) {
				return http.StatusInternalServerError
			}
			return 0
		})
		f.Blocks(fixture.ReleaseKind.Block("this", value, "timeout = 2"))
		f.Fails("apply", "writing the record of revision")
		proxy.Mend()
		f.Settles()
	}
	applyWithout(".v1", "one")
	f.Equal(f.Revisions(), "1:failed 2:deployed")
	applyWithout(".v2", "two")
	f.Equal(f.Revisions(), "1:failed 2:superseded 3:deployed")
}

func TestDecisionsAreLogged(t *testing.T) {
	f := fixture.NewKindsFixture(t, testenv.Terraform)
	f.Provider += "\ndns = { " + f.RFC2136(f.BIND().Address) + " }"
	f.AddEnv("TF_LOG_PROVIDER=DEBUG")
	f.Blocks(fixture.ReleaseKind.Block("this", "hello"), f.TXT("this", `["a"]`), "resource \"capt_manifests\" \"this\" {\n"+
		`yaml = sensitive("{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: NS}, stringData: {key: correct-horse}}")`+"\n}")
	logged := func(output, object, action string) {
		for line := range strings.Lines(output) {
			if strings.Contains(line, f.Expand(`object="`+object+`"`)) && strings.Contains(line, "action="+action) && strings.Contains(line, "reason=") {
				return
			}
		}
		f.Fatalf("no decision to %s %s in:\n%s", action, object, output)
	}
	output := f.Succeeds("apply", "helm: creating 1 resource(s)", "!correct-horse", "!Y29ycmVjdC1ob3Jz")
	logged(output, "Helm release NS/app", "install")
	logged(output, "Secret NS/login", "create")
	logged(output, "DNS record NS.example.test/TXT", "create")
	output = f.Succeeds("destroy", "!correct-horse")
	logged(output, "ConfigMap NS/app", "delete")
	logged(output, "Secret NS/login", "delete")
}
