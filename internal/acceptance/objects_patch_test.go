package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func patchBlock(label, yaml string, attributes ...string) string {
	return fmt.Sprintf("resource \"capt_patch\" %q {\nyaml = %q\n%s\n}\n", label, yaml, strings.Join(attributes, "\n"))
}

func dataPatch(label, data string, attributes ...string) string {
	return patchBlock(label, "{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: NS}, data: {"+data+"}}", attributes...)
}

func newPatchFixture(t *testing.T, cli testenv.Tool) *fixture {
	f := newFixtureWith(t, cli)
	f.kubectl("create configmap app --from-literal=a=theirs --from-literal=b=theirs")
	return f
}

func TestPatchLifecycle(t *testing.T) {
	oneCLI(t, testenv.OpenTofu, func(t *testing.T, cli testenv.Tool) {
		f := newPatchFixture(t, cli)
		f.provider += "\nplan_diff = \"full\""
		f.blocks(dataPatch("this", "a: ours, b: null, c: new"))
		f.settles("Patch of ConfigMap NS/app: 1 to change", `data.a: "theirs" -> "ours"`, `- data.b: "theirs"`)
		f.hasData(`{"a":"ours","c":"new"}`)

		f.patch("configmap/app", `{"data": {"a": "edited"}}`)
		f.settles("ConfigMap NS/app differs at /data/a")
		f.blocks(dataPatch("this", "a: second, c: new"))
		f.settles(`+ data.b: "theirs"`)
		f.hasData(`{"a":"second","b":"theirs","c":"new"}`)
		f.succeeds("destroy", "!Warning:")
		f.hasData(`{"a":"edited","b":"theirs"}`)
		f.has(f.get("configmap/app", ".metadata.annotations"), "!capt.terraform")

		f.blocks(dataPatch("this", "a: ours, b: ours", `drift = { mode = "warn" }`))
		f.succeeds("apply")
		f.patch("configmap/app", `{"data": {"a": "edited again"}}`)
		f.exits(0, "plan -detailed-exitcode", "drifted: ConfigMap NS/app differs at /data/a")
		f.succeeds("destroy", "/data/a of ConfigMap NS/app is not restored, since somebody has changed it")
		f.hasData(`{"a":"edited again","b":"theirs"}`)
	})
}

func TestPatchNeverCreatesOrDeletes(t *testing.T) {
	f := newFixture(t)
	f.blocks(dataPatch("this", "a: ours", "timeout = 1"))
	f.fails("apply", "waits for the object", "ConfigMap NS/app does not exist, and a patch never creates it")
	f.exists("!configmap/app")

	f.blocks(dataPatch("this", "a: ours"))
	apply := f.start("apply")
	f.kubectl("create configmap app --from-literal=a=first")
	f.ended(apply, 0)
	f.kubectl("delete configmap app")
	f.plans("ConfigMap NS/app is missing")
	f.kubectl("create configmap app --from-literal=a=theirs --from-literal=b=theirs")
	f.settles()

	f.kubectl("create configmap other")
	f.blocks(strings.Replace(dataPatch("this", "a: ours"), "name: app", "name: other", 1))
	f.settles()
	f.isUnpatched()
	f.kubectl("delete configmap other")
	f.succeeds("destroy")
	f.exists("!configmap/other")
}

func TestPatchMergesListsAndRemovesWhatItMade(t *testing.T) {
	f := newFixture(t)
	f.kubeApply(deployment)
	before := f.get("deployment/app", ".spec")
	const pod = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: app, namespace: NS}, spec: {template: {spec: {containers: [%s]}}}}"
	f.blocks(patchBlock("a", fmt.Sprintf(pod, "{name: app, env: [{name: A, value: a}], args: [x], resources: {limits: {cpu: 0.5}}, livenessProbe: {httpGet: {port: 80}}},"+
		"{name: sidecar, image: registry.invalid/sidecar, ports: [{containerPort: 81}]}"), `wait_for = [{ condition = "Available" }]`),
		patchBlock("b", fmt.Sprintf(pod, "{name: app, env: [{name: B, value: b}]}"), "depends_on = [capt_patch.a]"))
	f.settles()
	f.equal(f.get("deployment/app", "..containers[*].name} {..env[*].name} {..limits.cpu"), "app sidecar A B 500m")
	f.succeeds("destroy", "!Warning:")
	f.equal(f.get("deployment/app", ".spec"), before)
}

func TestPatchWinsOverOurOtherResources(t *testing.T) {
	t.Parallel()
	for _, k := range []kind{releaseKind, manifestsKind} {
		t.Run(k.name, func(t *testing.T) {
			f := newKindsFixture(t, inProcess)
			patch := dataPatch("this", "greeting: patched, more: added")
			f.blocks(k.block("this", "hello"), patch)
			f.settles()
			f.blocks(k.block("this", "changed"), patch)
			f.settles("!data.greeting")
			f.hasData(`{"greeting":"patched","more":"added"}`)
			f.blocks(k.block("this", "changed"))
			f.settles()
			f.hasData(`{"greeting":"changed"}`)
		})
	}
}

func TestPatchedFieldHasOneHolder(t *testing.T) {
	f := newPatchFixture(t, inProcess)
	f.blocks(dataPatch("a", "a: one"), dataPatch("b", "a: two"))
	f.fails("plan", "ConfigMap NS/app /data/a is also named by another resource")
	f.blocks(dataPatch("a", "a: one, b: one", createBeforeDestroy))
	f.succeeds("apply")

	second := f.another()
	second.blocks(dataPatch("this", "a: second"))
	second.warnsThenFails("has /data/a patched by another resource")
	second.succeeds("destroy")

	f.settles()
	f.succeeds("apply -replace=capt_patch.a")
	f.blocks(dataPatch("renamed", "a: one"), dataPatch("split", "b: two"))
	f.settles()
	f.hasData(`{"a":"one","b":"two"}`)
	f.succeeds("destroy")
	f.isUnpatched()

	f.blocks(manifestsKind.block("this", "hello"))
	f.fails("apply", "after which a destroy deletes it", "use capt_patch")
}

func TestPatchSurvivesAKilledOrFailedRun(t *testing.T) {
	f := newPatchFixture(t, inProcess)
	f.useProxy()
	f.blocks(dataPatch("this", "a: ours, b: ours"))
	f.faultWrite("apply", 1, testenv.WithholdReply)
	f.blocks(dataPatch("this", "a: other"))
	f.settles()
	f.hasData(`{"a":"other","b":"theirs"}`)

	f.blocks(dataPatch("this", "a: other, c: ours"))
	f.faultWrite("apply", 1, testenv.WithholdReply)
	f.blocks(dataPatch("this", "a: other"))
	f.settles()
	f.succeeds("destroy")
	f.isUnpatched()

	f.blocks(dataPatch("this", "a: ours", "timeout = 1", `wait_for = [{ path = "data.b", value = "done" }]`))
	f.fails("apply", `ConfigMap NS/app has (sensitive value) at data.b`)
	version := f.get("configmap/app", ".metadata.resourceVersion")
	f.fails("apply", "timed out")
	f.equal(f.get("configmap/app", ".metadata.resourceVersion"), version)
	f.succeeds("destroy")
	f.isUnpatched()
}

func TestPatchOfASecretShowsNoValue(t *testing.T) {
	f := newFixture(t)
	f.kubectl("create secret generic app --from-literal=password=correct-horse")
	f.config(`resource "capt_patch" "this" {
		yaml = sensitive("{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: NS}, stringData: {password: battery-staple}}")
	}`)
	hidden := []string{"!correct-horse", "!Y29ycmVjdC1ob3JzZQ", "!battery-staple", "!YmF0dGVyeS1zdGFwbGU"}
	f.settles(hidden...)
	f.has(f.get("secret/app", ".metadata"), hidden...)
	f.succeeds("destroy", hidden...)
	f.equal(f.secretKey("app", "password"), "correct-horse")
}

func TestPatchRefusesBadInputAtPlan(t *testing.T) {
	f := newPatchFixture(t, inProcess)
	const named = "{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: NS}"
	for block, message := range map[string]string{
		patchBlock("this", named+"}\n---\n"+configMapNamed("other")):           "yaml: it has 2 objects",
		patchBlock("this", named+", status: {a: b}}"):                          "status is for controllers",
		dataPatch("this", "$patch: replace"):                                   `/data: "$patch" can only be "delete"`,
		dataPatch("this", "a: b", `wait_for = [{ path = ".data[" }]`):          "wait_for[0].path",
		dataPatch("this", "a: b", `wait_for = [{ kind = "Pod", path = "a" }]`): "the resource has no Pod",
	} {
		f.blocks(block)
		f.fails("plan", message)
	}
	f.blocks(patchBlock("this", named+", daat: {a: b}}"))
	f.warnsThenFails("unknown field")
	f.isUnpatched()
}
