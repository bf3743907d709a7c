package objects_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func selfCleaningJob(annotations, command string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: once, namespace: NS, annotations: { %s }}, spec: {ttlSecondsAfterFinished: 0, backoffLimit: 0,
  template: {spec: {restartPolicy: Never, containers: [{name: a, image: registry.invalid/job, command: ["%s"]}]}}}}`, annotations, command)
}

// vanishBetweenReads holds each read of a Job back until the Job has ended and is gone.
func vanishBetweenReads(f *fixture.Fixture) {
	var created, heldBack atomic.Bool
	f.Cleanup(func() { f.Equal(fmt.Sprint("a read was held back: ", heldBack.Load()), "a read was held back: true") })
	f.UseProxy().Watch(func(r *http.Request) {
		if !strings.Contains(r.URL.Path, "/jobs") {
			return
		}
		if r.Method != http.MethodGet {
			created.Store(true)
		} else if created.Load() {
			_, _ = f.Try(testenv.Kubectl, "", "wait --for=delete job/once --timeout=100s")
			heldBack.Store(true)
		}
	})
}

func TestHookThatCleansItselfUpCounts(t *testing.T) {
	f := fixture.New(t)
	vanishBetweenReads(f)
	f.Install([]string{"templates/hook.yaml", selfCleaningJob("helm.sh/hook: pre-upgrade", "{{ .Values.command }}")})
	f.Release(`values_object = { command = "false", greeting = "new" }`)
	f.Fails("apply", "hook Job NS/once failed")
	f.Equal(f.Get("configmap/app", ".data.greeting"), "hello")
	f.Release(`values_object = { command = "true", greeting = "new" }`)
	f.Settles()
}

func TestJobThatCleansItselfUpRunsOnce(t *testing.T) {
	fixture.AsReleaseAndManifests(t, func(f *fixture.Fixture, configure fixture.Applier) {
		vanishBetweenReads(f)
		var attributes []string
		if strings.HasSuffix(f.Name(), "release") {
			attributes = []string{"wait_for_jobs = true"}
		}
		configure([]string{fixture.Service, selfCleaningJob("", "false")}, attributes...)
		f.Fails("apply", "Job NS/once failed")
		configure([]string{fixture.Service, selfCleaningJob("", "true")}, attributes...)
		f.Settles()
		// A Job that came back now would stay.
		defer f.Cluster.StandIn.Hold(f.NS)()
		f.Kubectl("delete service/app")
		f.Settles("Service NS/app is missing")
		f.Exists("service/app", "!job/once")
	})
}

func TestClaimThatWaitsForAPodIsReady(t *testing.T) {
	fixture.AsReleaseAndManifests(t, func(f *fixture.Fixture, configure fixture.Applier) {
		claim := func(name, mode string) []string {
			f.KubeApply("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: NS-" + name + "}, provisioner: example.test/none, volumeBindingMode: " + mode + "}")
			return []string{"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: " + name + ", namespace: NS}, " +
				"spec: {storageClassName: NS-" + name + ", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"}
		}
		late := claim("late", "WaitForFirstConsumer")
		configure(late, "timeout = 2")
		f.Settles()
		configure(append(late, claim("early", "Immediate")...), "timeout = 2")
		f.Fails("apply", "not ready: PersistentVolumeClaim NS/early")
	})
}

func TestControllerGetsTimeForAFirstStatus(t *testing.T) {
	fixture.AsReleaseAndManifests(t, func(f *fixture.Fixture, configure fixture.Applier) {
		f.Check(f.Cluster.InstallCRDs(f.Expand(strings.Replace(fixture.WidgetCRD, "schema: {openAPIV3Schema: {", "subresources: {status: {}}\n      schema: {openAPIV3Schema: {"+
			"properties: {status: {type: object, properties: {conditions: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}, ", 1))))
		configure([]string{fixture.Widget}, "timeout = 30")
		apply := f.Start("apply")
		f.WaitFor("widgets.NS.example.test/one", ".metadata.uid")
		f.Patch("widgets.NS.example.test/one --subresource=status", `{"status": {"conditions": [{"type": "Stalled", "status": "True", "message": "no issuer"}]}}`)
		f.Ended(apply, 1, "no issuer")
		// Nothing ever writes this one's status.
		configure([]string{strings.Replace(fixture.Widget, "name: one", "name: two", 1)}, "timeout = 4")
		f.Settles()
	})
}

const autoscaler = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: app, namespace: NS},
  spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}}}`

func TestAutoscaledReplicasAreNoDrift(t *testing.T) {
	fixture.AsReleaseAndManifests(t, func(f *fixture.Fixture, configure fixture.Applier) {
		replicas := func() string { return f.Get("deployment/app", ".spec.replicas") }
		configure([]string{fixture.Deployment, autoscaler}, "wait = false")
		f.Succeeds("apply")
		f.Kubectl("scale deployment/app --replicas=3")
		f.Quiet()
		upgraded := strings.Replace(fixture.Deployment, "invalid/app", "invalid/newer", 1)
		for _, text := range []string{upgraded, strings.Replace(upgraded, "replicas: 1, ", "", 1)} {
			configure([]string{text, autoscaler}, "wait = false")
			f.Settles()
			f.Equal(replicas(), "3")
		}
		configure([]string{upgraded}, "wait = false")
		f.Settles()
		f.Equal(replicas(), "1")
		f.Kubectl("scale deployment/app --replicas=3")
		f.Settles("differs at /spec/replicas")
		f.Equal(replicas(), "1")
	})
}

func TestEditsThatCannotStandBesideOurs(t *testing.T) {
	fixture.AsReleaseAndManifests(t, func(f *fixture.Fixture, configure fixture.Applier) {
		workload := strings.NewReplacer("name: app, image", "name: app, ports: [{name: http, containerPort: 80}], env: [{name: A, value: a}], "+
			"livenessProbe: {tcpSocket: {port: 80}}, image", "spec: {containers", "spec: {volumes: [{name: data, emptyDir: {}}], containers").Replace(fixture.Deployment)
		edit := func() {
			f.Patch("service/app", `{"spec": {"ports": [{"name": "http", "port": 81}]}}`)
			f.Patch("deployment/app", `{"spec": {"template": {"spec": {"volumes": [{"name": "data", "configMap": {"name": "other"}}], "containers": [{
				"name": "app", "image": "registry.invalid/app", "ports": [{"name": "http", "containerPort": 81}], "livenessProbe": {"exec": {"command": ["true"]}},
				"env": [{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]}]}}}}`)
		}
		isRestored := func(port string) {
			f.Helper()
			f.Equal(f.Get("service/app", ".spec.ports[*].port"), port)
			f.Has(f.Get("deployment/app", ".spec.template.spec"), `"containerPort":80`, "emptyDir", "tcpSocket", "!81", "!configMap", "!exec", "!valueFrom")
		}
		configure([]string{fixture.Service, workload}, "wait = false")
		f.Succeeds("apply")
		edit()
		f.Settles("Service NS/app differs at /spec/ports/0/port")
		isRestored("80")

		edit()
		configure([]string{strings.Replace(fixture.Service, "80", "82", 1), strings.Replace(workload, "replicas: 1", "replicas: 1, strategy: {type: Recreate}", 1)}, "wait = false")
		f.Settles()
		isRestored("82")
		f.Patch("deployment/app", `{"spec": {"strategy": {"type": "RollingUpdate"}}}`)
		f.Settles()
		f.Equal(f.Get("deployment/app", ".spec.strategy"), `{"type":"Recreate"}`)
	})
}

func TestIgnoredPathFollowsItsListItem(t *testing.T) {
	fixture.AsReleaseAndManifests(t, func(f *fixture.Fixture, configure fixture.Applier) {
		configure([]string{fixture.Deployment}, "wait = false", `drift = { ignore = [{ paths = ["/spec/template/spec/containers/0/image"] }] }`)
		f.Succeeds("apply")
		f.Kubectl("patch deployment/app --type=json -p", `[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "registry.invalid/newer"},
			{"op": "add", "path": "/spec/template/spec/containers/0", "value": {"name": "sidecar", "image": "registry.invalid/sidecar"}}]`)
		f.Quiet()
		f.Kubectl("scale deployment/app --replicas=2")
		f.Settles()
		f.Equal(f.Get("deployment/app", ".spec.replicas} {..containers[*].image"), "1 registry.invalid/sidecar registry.invalid/newer")
	})
}

func TestKeyLeavesStringData(t *testing.T) {
	fixture.AsReleaseAndManifests(t, func(f *fixture.Fixture, configure fixture.Applier) {
		for _, keys := range []string{"a: one, b: two", "a: one"} {
			configure([]string{"{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: NS}, stringData: {" + keys + "}}"})
			f.Settles()
		}
		f.Equal(f.Get("secret/app", ".data"), `{"a":"b25l"}`)
	})
}

func TestDNSTTLOfZeroIsCorrected(t *testing.T) {
	f := fixture.NewDNSFixture(t)
	f.Record("NS.example.test", "A", `rdata = ["192.0.2.1"]`)
	f.Succeeds("apply")
	f.Check(f.BIND().Add(testenv.Zone, f.Expand("NS.example.test. 0 A 192.0.2.1")))
	f.Settles("the live TTL is 0")
	f.Resolves("NS.example.test", "A", "300 192.0.2.1")
}

func TestReleaseOfHelm4(t *testing.T) {
	f := fixture.New(t)
	f.WriteChart("chart", fixture.OnlyTemplate("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {greeting: {{ .Values.greeting }}, {{ .Values.greeting }}: set}\n"))
	helm4 := func(command string, more ...string) string { return f.RunTool(testenv.Helm4, "", command, more...) }
	holds := func(value string) {
		f.Helper()
		f.Equal(f.Get("configmap/app", ".data"), fmt.Sprintf(`{"greeting":%q,%[1]q:"set"}`, value))
	}
	ours := func(value string, attributes ...string) {
		f.Blocks(fixture.ReleaseKind.Block("this", value, append(attributes, fixture.Take)...))
		f.Settles()
	}
	helm4("install app --set greeting=one", f.Project.Dir+"/chart")
	ours("one")
	f.Has(helm4("get metadata app"), "REVISION: 1", "server-side apply")
	f.Patch("configmap/app", `{"data": {"greeting": "edited"}}`)
	f.Settles()
	helm4("upgrade app --set greeting=two", f.Project.Dir+"/chart")
	holds("two")
	ours("three")
	holds("three")

	ours("three", "hands_off = true")
	for _, step := range [][2]string{
		{"upgrade app --set greeting=six " + f.Project.Dir + "/chart", "six"}, {"rollback app 1", "one"}, {"rollback app 3", "three"},
		{"upgrade app --server-side=true --set greeting=seven " + f.Project.Dir + "/chart", "seven"},
	} {
		helm4(step[0])
		holds(step[1])
	}
	f.Helm("rollback app 2")
	holds("two")
	ours("three")
	holds("three")
}
