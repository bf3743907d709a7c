package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func bareConfigMap(name, value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {key: %s}\n", name, value)
}

const cleanedUpJob = `{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {ttlSecondsAfterFinished: 0,
  template: {spec: {restartPolicy: Never, containers: [{name: job, image: registry.invalid/job}]}}}}`

func TestManifestsFromFiles(t *testing.T) {
	oneCLI(t, testenv.Terraform, func(t *testing.T, cli testenv.Tool) {
		f := newFixtureWith(t, cli)
		f.write("k8s/one.yaml", bareConfigMap("one", "first-text"))
		f.write("k8s/deep/two.yaml", bareConfigMap("two", "value")+"---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NS}}\n---\n"+cleanedUpJob)
		f.write("k8s/README.md", "Not a manifest")
		f.fromDisk(`files = ["k8s/**/*.yaml"]`)
		f.settles()
		f.has(f.read("terraform.tfstate"), "!first-text")
		f.write("k8s/one.yaml", "\ufeff# saved elsewhere\r\n---\r\n"+strings.ReplaceAll(bareConfigMap("one", "first-text"), "\n", "\r\n"))
		f.quiet()

		f.patch("configmap/two", `{"data": {"key": "edited"}}`)
		f.settles("ConfigMap NS/two differs at /data/key")
		f.eventually("the Job to go", func() bool { return f.kubectl("get jobs -o=name") == "" })
		f.write("k8s/one.yaml", bareConfigMap("one", "second-text"))
		f.settles(`data.key: "first-text" -> "second-text"`, "!Job NS/once")
		f.fromDisk(`files = ["k8s"]`)
		f.settles("no object changes")

		f.write("k8s/one.yaml", bareConfigMap("one", "reviewed"))
		f.succeeds("plan -out=saved")
		f.write("k8s/one.yaml", bareConfigMap("three", "unseen"))
		f.fails("apply saved", "its files have changed since the last refresh")
		f.settles("- delete ConfigMap NS/one")

		f.check(os.RemoveAll(filepath.Join(f.project.Dir, "k8s")))
		f.warnsThenFails(`files[0]: no file matches "k8s"`)
		f.exists("configmap/three")
		f.succeeds("destroy")
		f.exists("!configmap/two", "!configmap/three", "!clusterrole/NS")
	})
}

func TestPlanOfALargeBundleIsShort(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15)
	f.useOwnCluster()
	bundle, err := f.cluster.FluxManifests()
	f.check(err)
	f.write("flux.yaml", bundle)
	f.fromDisk(`files = ["flux.yaml"]`, "wait = false")
	f.settles()
	f.write("flux.yaml", strings.Replace(bundle, "--log-level=info", "--log-level=debug", 1))
	if plan := f.plans(`"--log-level=info" -> "--log-level=debug"`); strings.Count(plan, "\n") >= 60 || len(f.read("terraform.tfstate")) > 32<<10 {
		t.Fatalf("state has %d bytes, and the plan is:\n%s", len(f.read("terraform.tfstate")), plan)
	}
}

func TestManifestsFromAKustomization(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15)
	f.write("base/kustomization.yaml", "\ufeffresources: [one.yaml]\r\n")
	f.write("base/one.yaml", bareConfigMap("one", "value"))
	const overlay = "namePrefix: my-\nresources: [../base]\n"
	f.write("overlay/kustomization.yaml", overlay)
	f.fromDisk(`kustomization = "overlay"`)
	f.settles("+ create ConfigMap NS/my-one")
	f.write("base/one.yaml", bareConfigMap("one", "changed"))
	f.settles(`"value" -> "changed"`)

	var requests atomic.Int64
	remote := env.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = fmt.Fprint(w, bareConfigMap("remote", "value"))
	})).URL + "/remote.yaml"
	f.write("overlay/builtin.yaml", "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: '"+remote+"'}")
	f.write("overlay/plugin.yaml", "{apiVersion: example.test/v1, kind: Plugin, metadata: {name: a, annotations: {config.kubernetes.io/function: 'exec: {path: ./run}'}}}")
	for more, message := range map[string]string{
		"components: ['" + remote + "']":                               "set remote_bases = true",
		"configMapGenerator: [{name: a, files: ['k=" + remote + "']}]": "set remote_bases = true",
		"transformers: [builtin.yaml]":                                 "set remote_bases = true",
		"generators: [plugin.yaml]":                                    "external plugins disabled",
		"helmCharts: [{name: app}]":                                    "--enable-helm",
	} {
		f.write("overlay/kustomization.yaml", overlay+more)
		f.fails("plan", "kustomization:", message)
	}
	f.equal(fmt.Sprint(requests.Load()), "0")
	f.write("overlay/kustomization.yaml", "resources: ['"+remote+"']")
	f.fromDisk(`kustomization = "overlay"`, "remote_bases = true")
	f.settles()
	f.exists("configmap/remote", "!configmap/my-one")

	f.fromDisk(`kustomization = "overlay"`, `yaml = ""`)
	f.fails("validate", "set exactly one")
	f.fromDisk(`kustomization = "gone"`)
	f.succeeds("destroy")
	f.exists("!configmap/remote")
}

func TestImmutableObjectsAreRecreatedOnlyWhereNothingIsLost(t *testing.T) {
	f := newFixture(t)
	configure := func(value, class string, attributes ...string) {
		f.write("all.yaml", bareConfigMap("one", value)+"immutable: true\n---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, "+
			"spec: {storageClassName: "+class+", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}")
		f.fromDisk(append(attributes, `files = ["./all.yaml"]`, "wait = false")...)
	}
	const recreate = "recreate_immutable = true"
	configure("first", "a")
	f.succeeds("apply")
	uids := f.uid("configmap/one") + f.uid("pvc/data")
	configure("second", "a")
	f.warnsThenFails("immutable")
	configure("second", "a", recreate, `deletion_policy = "protect"`)
	f.warnsThenFails(`It is not recreated, since deletion_policy is "protect"`)
	configure("first", "b", recreate)
	f.warnsThenFails("It is not recreated, since data would go with it")
	configure("second, 'bad key': a", "a", recreate)
	f.warnsThenFails("bad key")
	f.equal(f.uid("configmap/one")+f.uid("pvc/data"), uids)
	configure("second", "a", recreate)
	f.settles("-/+ recreate ConfigMap NS/one")
	f.equal(f.get("configmap/one", ".data.key"), "second")
}

func TestWaitFor(t *testing.T) {
	t.Parallel()
	for _, k := range []kind{releaseKind, manifestsKind} {
		t.Run(k.name, func(t *testing.T) {
			f := newKindsFixture(t, inProcess)
			const waitFor = `wait_for = [{ kind = "configmap", path = "{.metadata.labels.stage}", value = "done" }]`
			f.blocks(k.block("this", "hello", `wait_for = [{ kind = "ConfigMap", path = ".a[?(@.b" }]`))
			f.fails("plan", "wait_for[0].path")
			f.blocks(k.block("this", "hello", waitFor, "timeout = 1"))
			f.fails("apply", "ConfigMap NS/app has nothing at {.metadata.labels.stage}")
			uid := f.uid("configmap/app")
			f.kubectl("label configmap/app stage=50")
			f.fails("apply", `has "50" at`)
			f.kubectl("label --overwrite configmap/app stage=done")
			f.settles()
			f.equal(f.uid("configmap/app"), uid)
			f.blocks(k.block("this", "hello", `wait_for = [{ kind = "Job", condition = "Complete" }]`))
			f.fails("apply", "wait_for[0]: the resource has no Job")
		})
	}
}
