package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const invalidConfigMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: invalid, namespace: NS}, data: {not a key: x}}"

func TestCreateThatTimedOutIsContinuedOrDestroyed(t *testing.T) {
	everyCLI(t, func(t *testing.T, cli testenv.Tool) {
		f := newKindsFixture(t, cli)
		f.writeChart("chart", env.AppChart())
		resume := f.cluster.StandIn.Hold(f.ns)
		all := func(attributes ...string) {
			other := strings.ReplaceAll(deployment, "app", "other")
			f.blocks(releaseKind.block("this", "hello", attributes...), addonKind.block("this", "hello", attributes...),
				manifestsBlock("this", append(attributes, strings.Replace(other, "others/v1", "apps/v1", 1))...))
		}
		const objects = "deployment/app deployment/other helmrelease/app"
		all("timeout = 1")
		f.fails("apply", "timed out")
		f.succeeds("destroy", "3 destroyed")
		f.isEmpty()
		f.exists("!deployments", "!clusterrole/NS-app")

		all("timeout = 1", protect)
		f.fails("apply")
		uids := f.get(objects, ".items[*].metadata.uid")
		f.fails("apply", "timed out", "!protect\", so")
		resume()
		all()
		f.succeeds("plan -out=saved")
		f.succeeds("apply saved", "!Warning:")
		f.quiet()
		f.equal(f.get(objects, ".items[*].metadata.uid"), uids)
	})
}

func TestProtectedCreateIsContinuedUnderCreateBeforeDestroy(t *testing.T) {
	f := newKindsFixture(t, inProcess)
	f.writeChart("chart", env.AppChart())
	resume := f.cluster.StandIn.Hold(f.ns)
	both := func(timeout string) {
		f.blocks(releaseKind.block("this", "hello", timeout, protect, createBeforeDestroy), addonKind.block("this", "hello", timeout, protect, createBeforeDestroy))
	}
	both("timeout = 1")
	f.fails("apply", "timed out")
	f.fails("apply", "timed out")
	uid := f.uid("deployment/app")
	f.fails("destroy", `deletion_policy is "protect"`)
	resume()
	both("timeout = 100")
	f.settles()
	f.equal(f.uid("deployment/app"), uid)
}

func TestFailedAddonIsContinuedWithVariablesKnownOnlyAtApply(t *testing.T) {
	f := newFluxFixture(t, inProcess)
	defer f.cluster.StandIn.Hold(f.ns)()
	with := func(generation int, more string) {
		f.write("late.tf", fmt.Sprintf("resource \"terraform_data\" \"late\" {\ninput = { token = \"hush\" }\ntriggers_replace = %d\n}", generation))
		f.addon(podinfo, "timeout = 1", "sensitive_variables = terraform_data.late.output", more)
	}
	with(1, `values = ["token: $${token}"]`)
	f.fails("apply", "timed out")
	with(2, "wait = false")
	f.succeeds("apply")
	f.exists("helmrelease/app", "!secret/app-values")
}

func TestUntaintedCreateIsContinued(t *testing.T) {
	f := newFixture(t)
	const keep = "lifecycle { prevent_destroy = true }"
	f.manifests([]string{configMapNamed("a"), configMapNamed("b"), invalidConfigMap}, keep)
	f.fails("apply")
	f.manifests([]string{configMapNamed("a")}, keep)
	f.fails("plan", "prevent_destroy")
	f.succeeds("untaint capt_manifests.this")
	f.settles()
	f.exists("configmap/a", "!configmap/b")
	f.has(f.get("configmap/a", ".metadata.annotations"), "!unfinished")
}

func TestFailedCreateThatIsCutDown(t *testing.T) {
	t.Parallel()
	for name, lifecycle := range map[string]string{"destroy first": "wait = true", "create first": createBeforeDestroy} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.manifests([]string{configMapNamed("a"), configMapNamed("b"), configMapNamed("c"), invalidConfigMap}, lifecycle)
			f.fails("apply")
			uid := f.uid("configmap/b")
			// A refusal must not lose what the failed create has left.
			f.kubectl("create configmap theirs")
			f.manifests([]string{configMapNamed("b"), configMapNamed("theirs")}, lifecycle)
			f.fails("apply", "already exists")
			f.manifests([]string{configMapNamed("b")}, lifecycle)
			f.settles()
			f.exists("!configmap/a", "!configmap/c", "configmap/theirs")
			f.equal(f.uid("configmap/b"), uid)
		})
	}
}

func TestUnfinishedCreateReleasesWhatItAdopted(t *testing.T) {
	f := newFixture(t)
	f.kubectl("create configmap theirs")
	f.manifests([]string{configMapNamed("new"), configMapNamed("theirs"), invalidConfigMap}, "take_ownership = true")
	f.fails("apply")
	f.fails("apply")
	f.succeeds("destroy", "ConfigMap NS/theirs is left")
	f.exists("!configmap/new")
	f.equal(f.get("configmap/theirs", ".metadata.annotations"), "")

	f.writeChart("chart", env.AppChart().With("templates/theirs.yaml", configMapNamed("theirs")))
	f.release("take_ownership = true", "values_object = { replicas = -1 }")
	f.fails("apply")
	f.succeeds("destroy", "ConfigMap NS/theirs is left")
	f.exists("configmap/theirs", "!configmap/app")

	f.helm("install app --take-ownership", f.project.Dir+"/chart")
	f.release("upgrade_install = true", "values_object = { replicas = -1 }")
	f.fails("apply")
	f.succeeds("destroy", "left running")
	f.exists("deployment/app", "!secrets -l capt.terraform/holder", "!secrets -l capt.terraform/release")
}

func TestKilledCreateIsTakenOverFromAnotherFolderOnceStale(t *testing.T) {
	t.Parallel()
	for _, k := range []kind{releaseKind, manifestsKind, addonKind} {
		t.Run(k.name, func(t *testing.T) {
			f := newKindsFixture(t, inProcess)
			f.useProxy()
			f.blocks(k.block("this", "first", "timeout = 5"))
			f.faultWrite("apply", 1, testenv.WithholdReply)
			second := f.secondState()
			second.blocks(k.block("this", "second", "timeout = 5"))
			second.settles()
			second.succeeds("destroy")
			f.isEmpty()
		})
	}
}

func TestKilledReplacementIsTakenBack(t *testing.T) {
	everyKind(t, func(f *fixture, k kind) {
		f.useProxy()
		f.blocks(k.block("this", "hello", createBeforeDestroy))
		f.succeeds("apply")
		state := f.read("terraform.tfstate")
		f.faultWrite("apply -replace="+k.resourceType+".this", 1, testenv.WithholdReply)
		f.write("terraform.tfstate", state)
		f.settles("0 destroyed")
		f.succeeds("destroy")
		f.isEmpty()
	})
}

func TestDeadWebhookStopsNeitherPlanNorDestroy(t *testing.T) {
	t.Parallel()
	for _, k := range []kind{releaseKind, manifestsKind} {
		t.Run(k.name, func(t *testing.T) {
			f := newKindsFixture(t, inProcess)
			f.blocks(k.block("this", "hello"))
			f.succeeds("apply")
			f.patch(k.object, `{"data": {"greeting": "edited"}}`)
			f.kubeApply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NS}, webhooks: [{
				name: dead.example.test, failurePolicy: Fail, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://%s"},
				namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}},
				rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps, secrets], operations: [CREATE, UPDATE]}]}]}`, testenv.FreeAddress()))
			f.eventually("the webhook", func() bool {
				_, err := f.try(testenv.Kubectl, "", "create configmap probe --dry-run=server")
				return err != nil
			})
			f.plans("differs at /data/greeting")
			f.fails("apply", "failed calling webhook")
			f.blocks(k.block("this", "hello", `drift = { mode = "off" }`))
			f.settles()
			f.succeeds("destroy")
			f.isEmpty()
		})
	}
}

func TestWayPastAFailedDeleteHook(t *testing.T) {
	f := newFixture(t)
	f.install([]string{"templates/hook.yaml", hook("goodbye", "pre-delete", "false")})
	f.fails("destroy", "hook Pod NS/goodbye failed", "set CAPT_SKIP_DELETE_HOOKS=true")
	f.quiet()
	f.setenv("CAPT_SKIP_DELETE_HOOKS=true")
	f.succeeds("destroy")
	f.releaseIsGone()
}

func TestFailedWriteOfHelmsRecordIsAnError(t *testing.T) {
	f := newKindsFixture(t, inProcess)
	proxy := f.useProxy()
	applyWithout := func(record, value string) {
		proxy.Fail(f, func(r *http.Request) int {
			if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, record) {
				return http.StatusInternalServerError
			}
			return 0
		})
		f.blocks(releaseKind.block("this", value, "timeout = 2"))
		f.fails("apply", "writing the record of revision")
		proxy.Mend()
		f.settles()
	}
	applyWithout(".v1", "one")
	f.equal(f.revisions(), "1:failed 2:deployed")
	applyWithout(".v2", "two")
	f.equal(f.revisions(), "1:failed 2:superseded 3:deployed")
}

func TestDecisionsAreLogged(t *testing.T) {
	f := newKindsFixture(t, testenv.Terraform)
	f.provider += "\ndns = { " + f.rfc2136(f.bind().Address) + " }"
	f.setenv("TF_LOG_PROVIDER=DEBUG")
	f.blocks(releaseKind.block("this", "hello"), f.txt("this", `["a"]`), "resource \"capt_manifests\" \"this\" {\n"+
		`yaml = sensitive("{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: NS}, stringData: {key: correct-horse}}")`+"\n}")
	logged := func(output, object, action string) {
		for line := range strings.Lines(output) {
			if strings.Contains(line, f.expand(`object="`+object+`"`)) && strings.Contains(line, "action="+action) && strings.Contains(line, "reason=") {
				return
			}
		}
		f.Fatalf("no decision to %s %s in:\n%s", action, object, output)
	}
	output := f.succeeds("apply", "helm: creating 1 resource(s)", "!correct-horse", "!Y29ycmVjdC1ob3Jz")
	logged(output, "Helm release NS/app", "install")
	logged(output, "Secret NS/login", "create")
	logged(output, "DNS record NS.example.test/TXT", "create")
	output = f.succeeds("destroy", "!correct-horse")
	logged(output, "ConfigMap NS/app", "delete")
	logged(output, "Secret NS/login", "delete")
}
