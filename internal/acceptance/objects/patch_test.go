package objects_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestPatchLifecycle(t *testing.T) {
	fixture.OneCLI(t, testenv.OpenTofu, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewPatchFixture(t, cli)
		f.Provider += "\nplan_diff = \"full\""
		f.Blocks(fixture.DataPatch("this", "a: ours, b: null, c: new"))
		f.Settles("Patch of ConfigMap NS/app: 1 to change", `data.a: "theirs" -> "ours"`, `- data.b: "theirs"`)
		f.HasData(`{"a":"ours","c":"new"}`)

		f.Patch("configmap/app", `{"data": {"a": "edited"}}`)
		f.Settles("ConfigMap NS/app differs at /data/a")
		f.Blocks(fixture.DataPatch("this", "a: second, c: new"))
		f.Settles(`+ data.b: "theirs"`)
		f.HasData(`{"a":"second","b":"theirs","c":"new"}`)
		f.Succeeds("destroy", "!Warning:")
		f.HasData(`{"a":"edited","b":"theirs"}`)
		f.Has(f.Get("configmap/app", ".metadata.annotations"), "!capt.terraform")

		f.Blocks(fixture.DataPatch("this", "a: ours, b: ours", `drift = { mode = "warn" }`))
		f.Succeeds("apply")
		f.Patch("configmap/app", `{"data": {"a": "edited again"}}`)
		f.Exits(0, "plan -detailed-exitcode", "drifted: ConfigMap NS/app differs at /data/a")
		f.Succeeds("destroy", "/data/a of ConfigMap NS/app is not restored, since somebody has changed it")
		f.HasData(`{"a":"edited again","b":"theirs"}`)
	})
}

func TestPatchNeverCreatesOrDeletes(t *testing.T) {
	f := fixture.New(t)
	f.Blocks(fixture.DataPatch("this", "a: ours", "timeout = 1"))
	f.Fails("apply", "waits for the object", "ConfigMap NS/app does not exist, and a patch never creates it")
	f.Exists("!configmap/app")

	f.Blocks(fixture.DataPatch("this", "a: ours"))
	apply := f.Start("apply")
	f.Kubectl("create configmap app --from-literal=a=first")
	f.Ended(apply, 0)
	f.Kubectl("delete configmap app")
	f.Plans("ConfigMap NS/app is missing")
	f.Kubectl("create configmap app --from-literal=a=theirs --from-literal=b=theirs")
	f.Settles()

	f.Kubectl("create configmap other")
	f.Blocks(strings.Replace(fixture.DataPatch("this", "a: ours"), "name: app", "name: other", 1))
	f.Settles()
	f.IsUnpatched()
	f.Kubectl("delete configmap other")
	f.Succeeds("destroy")
	f.Exists("!configmap/other")
}

func TestPatchMergesListsAndRemovesWhatItMade(t *testing.T) {
	f := fixture.New(t)
	f.KubeApply(fixture.Deployment)
	before := f.Get("deployment/app", ".spec")
	const pod = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: app, namespace: NS}, spec: {template: {spec: {containers: [%s]}}}}"
	f.Blocks(fixture.PatchBlock("a", fmt.Sprintf(pod, "{name: app, env: [{name: A, value: a}], args: [x], resources: {limits: {cpu: 0.5}}, livenessProbe: {httpGet: {port: 80}}},"+
		"{name: sidecar, image: registry.invalid/sidecar, ports: [{containerPort: 81}]}"), `wait_for = [{ condition = "Available" }]`),
		fixture.PatchBlock("b", fmt.Sprintf(pod, "{name: app, env: [{name: B, value: b}]}"), "depends_on = [capt_patch.a]"))
	f.Settles()
	f.Equal(f.Get("deployment/app", "..containers[*].name} {..env[*].name} {..limits.cpu"), "app sidecar A B 500m")
	f.Succeeds("destroy", "!Warning:")
	f.Equal(f.Get("deployment/app", ".spec"), before)
}

func TestPatchWinsOverOurOtherResources(t *testing.T) {
	t.Parallel()
	for _, k := range []fixture.Kind{fixture.ReleaseKind, fixture.ManifestsKind} {
		t.Run(k.Name, func(t *testing.T) {
			f := fixture.NewKindsFixture(t, fixture.InProcess)
			patch := fixture.DataPatch("this", "greeting: patched, more: added")
			f.Blocks(k.Block("this", "hello"), patch)
			f.Settles()
			f.Blocks(k.Block("this", "changed"), patch)
			f.Settles("!data.greeting")
			f.HasData(`{"greeting":"patched","more":"added"}`)
			f.Blocks(k.Block("this", "changed"))
			f.Settles()
			f.HasData(`{"greeting":"changed"}`)
		})
	}
}

func TestPatchedFieldHasOneHolder(t *testing.T) {
	f := fixture.NewPatchFixture(t, fixture.InProcess)
	f.Blocks(fixture.DataPatch("a", "a: one"), fixture.DataPatch("b", "a: two"))
	f.Fails("plan", "ConfigMap NS/app /data/a is also named by another resource")
	f.Blocks(fixture.DataPatch("a", "a: one, b: one", fixture.CreateBeforeDestroy))
	f.Succeeds("apply")

	second := f.Another()
	second.Blocks(fixture.DataPatch("this", "a: second"))
	second.WarnsThenFails("has /data/a patched by another resource")
	second.Succeeds("destroy")

	f.Settles()
	f.Succeeds("apply -replace=capt_patch.a")
	f.Blocks(fixture.DataPatch("renamed", "a: one"), fixture.DataPatch("split", "b: two"))
	f.Settles()
	f.HasData(`{"a":"one","b":"two"}`)
	f.Succeeds("destroy")
	f.IsUnpatched()

	f.Blocks(fixture.ManifestsKind.Block("this", "hello"))
	f.Fails("apply", "after which a destroy deletes it", "use capt_patch")
}

func TestPatchSurvivesAKilledOrFailedRun(t *testing.T) {
	f := fixture.NewPatchFixture(t, fixture.InProcess)
	f.UseProxy()
	f.Blocks(fixture.DataPatch("this", "a: ours, b: ours"))
	f.FaultWrite("apply", 1, testenv.WithholdReply)
	f.Blocks(fixture.DataPatch("this", "a: other"))
	f.Settles()
	f.HasData(`{"a":"other","b":"theirs"}`)

	f.Blocks(fixture.DataPatch("this", "a: other, c: ours"))
	f.FaultWrite("apply", 1, testenv.WithholdReply)
	f.Blocks(fixture.DataPatch("this", "a: other"))
	f.Settles()
	f.Succeeds("destroy")
	f.IsUnpatched()

	f.Blocks(fixture.DataPatch("this", "a: ours", "timeout = 1", `wait_for = [{ path = "data.b", value = "done" }]`))
	f.Fails("apply", `ConfigMap NS/app has (sensitive value) at data.b`)
	version := f.Get("configmap/app", ".metadata.resourceVersion")
	f.Fails("apply", "timed out")
	f.Equal(f.Get("configmap/app", ".metadata.resourceVersion"), version)
	f.Succeeds("destroy")
	f.IsUnpatched()
}

func TestPatchOfASecretShowsNoValue(t *testing.T) {
	f := fixture.New(t)
	f.Kubectl("create secret generic app --from-literal=password=correct-horse")
	f.Config(`resource "capt_patch" "this" {
		yaml = sensitive("{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: NS}, stringData: {password: battery-staple}}")
	}`)
	hidden := []string{"!correct-horse", "!Y29ycmVjdC1ob3JzZQ", "!battery-staple", "!YmF0dGVyeS1zdGFwbGU"}
	f.Settles(hidden...)
	f.Has(f.Get("secret/app", ".metadata"), hidden...)
	f.Succeeds("destroy", hidden...)
	f.Equal(f.SecretKey("app", "password"), "correct-horse")
}

func TestPatchRefusesBadInputAtPlan(t *testing.T) {
	f := fixture.NewPatchFixture(t, fixture.InProcess)
	const named = "{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: NS}"
	for block, message := range map[string]string{
		fixture.PatchBlock("this", named+"}\n---\n"+fixture.ConfigMapNamed("other")): "yaml: it has 2 objects",

		fixture.DataPatch("this", "$patch: replace"):                                   `/data: "$patch" can only be "delete"`,
		fixture.DataPatch("this", "a: b", `wait_for = [{ path = ".data[" }]`):          "wait_for[0].path",
		fixture.DataPatch("this", "a: b", `wait_for = [{ kind = "Pod", path = "a" }]`): "the resource has no Pod",
	} {
		f.Blocks(block)
		f.Fails("plan", message)
	}
	f.Blocks(fixture.PatchBlock("this", named+", daat: {a: b}}"))
	f.WarnsThenFails("unknown field")
	f.IsUnpatched()
}
