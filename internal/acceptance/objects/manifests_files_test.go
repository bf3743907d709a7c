package objects_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const cleanedUpJob = `{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {ttlSecondsAfterFinished: 0,
  template: {spec: {restartPolicy: Never, containers: [{name: job, image: registry.invalid/job}]}}}}`

func TestManifestsFromFiles(t *testing.T) {
	fixture.OneCLI(t, testenv.Terraform, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewWith(t, cli)
		f.Write("k8s/one.yaml", fixture.BareConfigMap("one", "first-text"))
		f.Write("k8s/deep/two.yaml", fixture.BareConfigMap("two", "value")+"---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NS}}\n---\n"+cleanedUpJob)
		f.Write("k8s/README.md", "Not a manifest")
		f.FromDisk(`files = ["k8s/**/*.yaml"]`)
		f.Settles()
		f.Has(f.Read("terraform.tfstate"), "!first-text")
		f.Write("k8s/one.yaml", "\ufeff# saved elsewhere\r\n---\r\n"+strings.ReplaceAll(fixture.BareConfigMap("one", "first-text"), "\n", "\r\n"))
		f.Quiet()

		f.Patch("configmap/two", `{"data": {"key": "edited"}}`)
		f.Settles("ConfigMap NS/two differs at /data/key")
		f.Eventually("the Job to go", func() bool { return f.Kubectl("get jobs -o=name") == "" })
		f.Write("k8s/one.yaml", fixture.BareConfigMap("one", "second-text"))
		f.Settles(`data.key: "first-text" -> "second-text"`, "!Job NS/once")
		f.FromDisk(`files = ["k8s"]`)
		f.Settles("no object changes")

		f.Write("k8s/one.yaml", fixture.BareConfigMap("one", "reviewed"))
		f.Succeeds("plan -out=saved")
		f.Write("k8s/one.yaml", fixture.BareConfigMap("three", "unseen"))
		f.Fails("apply saved", "its files have changed since the last refresh")
		f.Settles("- delete ConfigMap NS/one")

		f.Check(os.RemoveAll(filepath.Join(f.Project.Dir, "k8s")))
		f.WarnsThenFails(`files[0]: no file matches "k8s"`)
		f.Exists("configmap/three")
		f.Succeeds("destroy")
		f.Exists("!configmap/two", "!configmap/three", "!clusterrole/NS")
	})
}

func TestPlanOfALargeBundleIsShort(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	f.UseOwnCluster()
	bundle, err := f.Cluster.FluxManifests()
	f.Check(err)
	f.Write("flux.yaml", bundle)
	f.FromDisk(`files = ["flux.yaml"]`, "wait = false")
	f.Settles()
	f.Write("flux.yaml", strings.Replace(bundle, "--log-level=info", "--log-level=debug", 1))
	if plan := f.Plans(`"--log-level=info" -> "--log-level=debug"`); strings.Count(plan, "\n") >= 60 || len(f.Read("terraform.tfstate")) > 32<<10 {
		t.Fatalf("state has %d bytes, and the plan is:\n%s", len(f.Read("terraform.tfstate")), plan)
	}
}

func TestManifestsFromAKustomization(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	f.Write("base/kustomization.yaml", "\ufeffresources: [one.yaml]\r\n")
	f.Write("base/one.yaml", fixture.BareConfigMap("one", "value"))
	const overlay = "namePrefix: my-\nresources: [../base]\n"
	f.Write("overlay/kustomization.yaml", overlay)
	f.FromDisk(`kustomization = "overlay"`)
	f.Settles("+ create ConfigMap NS/my-one")
	f.Write("base/one.yaml", fixture.BareConfigMap("one", "changed"))
	f.Settles(`"value" -> "changed"`)

	var requests atomic.Int64
	remote := fixture.Env.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = fmt.Fprint(w, fixture.BareConfigMap("remote", "value"))
	})).URL + "/remote.yaml"
	f.Write("overlay/builtin.yaml", "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: '"+remote+"'}")
	f.Write("overlay/plugin.yaml", "{apiVersion: example.test/v1, kind: Plugin, metadata: {name: a, annotations: {config.kubernetes.io/function: 'exec: {path: ./run}'}}}")
	for more, message := range map[string]string{
		"components: ['" + remote + "']":                               "set remote_bases = true",
		"configMapGenerator: [{name: a, files: ['k=" + remote + "']}]": "set remote_bases = true",
		"transformers: [builtin.yaml]":                                 "set remote_bases = true",
		"generators: [plugin.yaml]":                                    "external plugins disabled",
		"helmCharts: [{name: app}]":                                    "--enable-helm",
	} {
		f.Write("overlay/kustomization.yaml", overlay+more)
		f.Fails("plan", "kustomization:", message)
	}
	f.Equal(fmt.Sprint(requests.Load()), "0")
	f.Write("overlay/kustomization.yaml", "resources: ['"+remote+"']")
	f.FromDisk(`kustomization = "overlay"`, "remote_bases = true")
	f.Settles()
	f.Exists("configmap/remote", "!configmap/my-one")

	f.FromDisk(`kustomization = "overlay"`, `yaml = ""`)
	f.Fails("validate", "set exactly one")
	f.FromDisk(`kustomization = "gone"`)
	f.Succeeds("destroy")
	f.Exists("!configmap/remote")
}

func TestImmutableObjectsAreRecreatedOnlyWhereNothingIsLost(t *testing.T) {
	f := fixture.New(t)
	configure := func(value, class string, attributes ...string) {
		f.Write("all.yaml", fixture.BareConfigMap("one", value)+"immutable: true\n---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, "+
			"spec: {storageClassName: "+class+", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}")
		f.FromDisk(append(attributes, `files = ["./all.yaml"]`, "wait = false")...)
	}
	const recreate = "recreate_immutable = true"
	configure("first", "a")
	f.Succeeds("apply")
	uids := f.UID("configmap/one") + f.UID("pvc/data")
	configure("second", "a")
	f.WarnsThenFails("immutable")
	configure("second", "a", recreate, `deletion_policy = "protect"`)
	f.WarnsThenFails(`It is not recreated, since deletion_policy is "protect"`)
	configure("first", "b", recreate)
	f.WarnsThenFails("It is not recreated, since data would go with it")
	configure("second, 'bad key': a", "a", recreate)
	f.WarnsThenFails("bad key")
	f.Equal(f.UID("configmap/one")+f.UID("pvc/data"), uids)
	configure("second", "a", recreate)
	f.Settles("-/+ recreate ConfigMap NS/one")
	f.Equal(f.Get("configmap/one", ".data.key"), "second")
}

func TestWaitFor(t *testing.T) {
	t.Parallel()
	for _, k := range []fixture.Kind{fixture.ReleaseKind, fixture.ManifestsKind} {
		t.Run(k.Name, func(t *testing.T) {
			f := fixture.NewKindsFixture(t, fixture.InProcess)
			const waitFor = `wait_for = [{ kind = "configmap", path = "{.metadata.labels.stage}", value = "done" }]`
			f.Blocks(k.Block("this", "hello", `wait_for = [{ kind = "ConfigMap", path = ".a[?(@.b" }]`))
			f.Fails("plan", "wait_for[0].path")
			f.Blocks(k.Block("this", "hello", waitFor, "timeout = 1"))
			f.Fails("apply", "ConfigMap NS/app has nothing at {.metadata.labels.stage}")
			uid := f.UID("configmap/app")
			f.Kubectl("label configmap/app stage=50")
			f.Fails("apply", `has "50" at`)
			f.Kubectl("label --overwrite configmap/app stage=done")
			f.Settles()
			f.Equal(f.UID("configmap/app"), uid)
			f.Blocks(k.Block("this", "hello", `wait_for = [{ kind = "Job", condition = "Complete" }]`))
			f.Fails("apply", "wait_for[0]: the resource has no Job")
		})
	}
}
