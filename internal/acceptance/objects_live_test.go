package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// applier configures documents as a chart or as manifests.
type applier func(documents []string, attributes ...string)

func asReleaseAndManifests(t *testing.T, test func(*fixture, applier)) {
	t.Parallel()
	t.Run("release", func(t *testing.T) {
		f := newFixture(t)
		test(f, func(documents []string, attributes ...string) {
			f.writeChart("chart", onlyTemplate(strings.Join(documents, "\n---\n")))
			f.release(attributes...)
		})
	})
	t.Run("manifests", func(t *testing.T) {
		f := newFixture(t)
		test(f, f.manifests)
	})
}

func selfCleaningJob(annotations, command string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: once, namespace: NS, annotations: { %s }}, spec: {ttlSecondsAfterFinished: 0, backoffLimit: 0,
  template: {spec: {restartPolicy: Never, containers: [{name: a, image: registry.invalid/job, command: ["%s"]}]}}}}`, annotations, command)
}

const service = "{apiVersion: v1, kind: Service, metadata: {name: app, namespace: NS}, spec: {selector: {app: app}, ports: [{name: http, port: 80}]}}"

// vanishBetweenReads holds each read of a Job back until the Job has ended and is gone.
func (f *fixture) vanishBetweenReads() {
	var created, heldBack atomic.Bool
	f.Cleanup(func() { f.equal(fmt.Sprint("a read was held back: ", heldBack.Load()), "a read was held back: true") })
	f.useProxy().Watch(func(r *http.Request) {
		if !strings.Contains(r.URL.Path, "/jobs") {
			return
		}
		if r.Method != http.MethodGet {
			created.Store(true)
		} else if created.Load() {
			_, _ = f.try(testenv.Kubectl, "", "wait --for=delete job/once --timeout=100s")
			heldBack.Store(true)
		}
	})
}

func TestHookThatCleansItselfUpCounts(t *testing.T) {
	f := newFixture(t)
	f.vanishBetweenReads()
	f.install([]string{"templates/hook.yaml", selfCleaningJob("helm.sh/hook: pre-upgrade", "{{ .Values.command }}")})
	f.release(`values_object = { command = "false", greeting = "new" }`)
	f.fails("apply", "hook Job NS/once failed")
	f.equal(f.get("configmap/app", ".data.greeting"), "hello")
	f.release(`values_object = { command = "true", greeting = "new" }`)
	f.settles()
}

func TestJobThatCleansItselfUpRunsOnce(t *testing.T) {
	asReleaseAndManifests(t, func(f *fixture, configure applier) {
		f.vanishBetweenReads()
		var attributes []string
		if strings.HasSuffix(f.Name(), "release") {
			attributes = []string{"wait_for_jobs = true"}
		}
		configure([]string{service, selfCleaningJob("", "false")}, attributes...)
		f.fails("apply", "Job NS/once failed")
		configure([]string{service, selfCleaningJob("", "true")}, attributes...)
		f.settles()
		// A Job that came back now would stay.
		defer f.cluster.StandIn.Hold(f.ns)()
		f.kubectl("delete service/app")
		f.settles("Service NS/app is missing")
		f.exists("service/app", "!job/once")
	})
}

func TestClaimThatWaitsForAPodIsReady(t *testing.T) {
	asReleaseAndManifests(t, func(f *fixture, configure applier) {
		claim := func(name, mode string) []string {
			f.kubeApply("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: NS-" + name + "}, provisioner: example.test/none, volumeBindingMode: " + mode + "}")
			return []string{"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: " + name + ", namespace: NS}, " +
				"spec: {storageClassName: NS-" + name + ", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"}
		}
		late := claim("late", "WaitForFirstConsumer")
		configure(late, "timeout = 2")
		f.settles()
		configure(append(late, claim("early", "Immediate")...), "timeout = 2")
		f.fails("apply", "not ready: PersistentVolumeClaim NS/early")
	})
}

func TestControllerGetsTimeForAFirstStatus(t *testing.T) {
	asReleaseAndManifests(t, func(f *fixture, configure applier) {
		f.check(f.cluster.InstallCRDs(f.expand(strings.Replace(widgetCRD, "schema: {openAPIV3Schema: {", "subresources: {status: {}}\n      schema: {openAPIV3Schema: {"+
			"properties: {status: {type: object, properties: {conditions: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}, ", 1))))
		configure([]string{widget}, "timeout = 30")
		apply := f.start("apply")
		f.waitFor("widgets.NS.example.test/one", ".metadata.uid")
		f.patch("widgets.NS.example.test/one --subresource=status", `{"status": {"conditions": [{"type": "Stalled", "status": "True", "message": "no issuer"}]}}`)
		f.ended(apply, 1, "no issuer")
		// Nothing ever writes this one's status.
		configure([]string{strings.Replace(widget, "name: one", "name: two", 1)}, "timeout = 4")
		f.settles()
	})
}

const autoscaler = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: app, namespace: NS},
  spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}}}`

func TestAutoscaledReplicasAreNoDrift(t *testing.T) {
	asReleaseAndManifests(t, func(f *fixture, configure applier) {
		replicas := func() string { return f.get("deployment/app", ".spec.replicas") }
		configure([]string{deployment, autoscaler}, "wait = false")
		f.succeeds("apply")
		f.kubectl("scale deployment/app --replicas=3")
		f.quiet()
		upgraded := strings.Replace(deployment, "invalid/app", "invalid/newer", 1)
		for _, text := range []string{upgraded, strings.Replace(upgraded, "replicas: 1, ", "", 1)} {
			configure([]string{text, autoscaler}, "wait = false")
			f.settles()
			f.equal(replicas(), "3")
		}
		configure([]string{upgraded}, "wait = false")
		f.settles()
		f.equal(replicas(), "1")
		f.kubectl("scale deployment/app --replicas=3")
		f.settles("differs at /spec/replicas")
		f.equal(replicas(), "1")
	})
}

func TestEditsThatCannotStandBesideOurs(t *testing.T) {
	asReleaseAndManifests(t, func(f *fixture, configure applier) {
		workload := strings.NewReplacer("name: app, image", "name: app, ports: [{name: http, containerPort: 80}], env: [{name: A, value: a}], "+
			"livenessProbe: {tcpSocket: {port: 80}}, image", "spec: {containers", "spec: {volumes: [{name: data, emptyDir: {}}], containers").Replace(deployment)
		edit := func() {
			f.patch("service/app", `{"spec": {"ports": [{"name": "http", "port": 81}]}}`)
			f.patch("deployment/app", `{"spec": {"template": {"spec": {"volumes": [{"name": "data", "configMap": {"name": "other"}}], "containers": [{
				"name": "app", "image": "registry.invalid/app", "ports": [{"name": "http", "containerPort": 81}], "livenessProbe": {"exec": {"command": ["true"]}},
				"env": [{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]}]}}}}`)
		}
		isRestored := func(port string) {
			f.Helper()
			f.equal(f.get("service/app", ".spec.ports[*].port"), port)
			f.has(f.get("deployment/app", ".spec.template.spec"), `"containerPort":80`, "emptyDir", "tcpSocket", "!81", "!configMap", "!exec", "!valueFrom")
		}
		configure([]string{service, workload}, "wait = false")
		f.succeeds("apply")
		edit()
		f.settles("Service NS/app differs at /spec/ports/0/port")
		isRestored("80")

		edit()
		configure([]string{strings.Replace(service, "80", "82", 1), strings.Replace(workload, "replicas: 1", "replicas: 1, strategy: {type: Recreate}", 1)}, "wait = false")
		f.settles()
		isRestored("82")
		f.patch("deployment/app", `{"spec": {"strategy": {"type": "RollingUpdate"}}}`)
		f.settles()
		f.equal(f.get("deployment/app", ".spec.strategy"), `{"type":"Recreate"}`)
	})
}

func TestIgnoredPathFollowsItsListItem(t *testing.T) {
	asReleaseAndManifests(t, func(f *fixture, configure applier) {
		configure([]string{deployment}, "wait = false", `drift = { ignore = [{ paths = ["/spec/template/spec/containers/0/image"] }] }`)
		f.succeeds("apply")
		f.kubectl("patch deployment/app --type=json -p", `[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "registry.invalid/newer"},
			{"op": "add", "path": "/spec/template/spec/containers/0", "value": {"name": "sidecar", "image": "registry.invalid/sidecar"}}]`)
		f.quiet()
		f.kubectl("scale deployment/app --replicas=2")
		f.settles()
		f.equal(f.get("deployment/app", ".spec.replicas} {..containers[*].image"), "1 registry.invalid/sidecar registry.invalid/newer")
	})
}

func TestKeyLeavesStringData(t *testing.T) {
	asReleaseAndManifests(t, func(f *fixture, configure applier) {
		for _, keys := range []string{"a: one, b: two", "a: one"} {
			configure([]string{"{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: NS}, stringData: {" + keys + "}}"})
			f.settles()
		}
		f.equal(f.get("secret/app", ".data"), `{"a":"b25l"}`)
	})
}

func TestDNSTTLOfZeroIsCorrected(t *testing.T) {
	f := newDNSFixture(t)
	f.record("NS.example.test", "A", `rdata = ["192.0.2.1"]`)
	f.succeeds("apply")
	f.check(f.bind().Add(testenv.Zone, f.expand("NS.example.test. 0 A 192.0.2.1")))
	f.settles("the live TTL is 0")
	f.resolves("NS.example.test", "A", "300 192.0.2.1")
}

func TestReleaseOfHelm4(t *testing.T) {
	f := newFixture(t)
	f.writeChart("chart", onlyTemplate("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {greeting: {{ .Values.greeting }}, {{ .Values.greeting }}: set}\n"))
	helm4 := func(command string, more ...string) string { return f.run(testenv.Helm4, "", command, more...) }
	holds := func(value string) {
		f.Helper()
		f.equal(f.get("configmap/app", ".data"), fmt.Sprintf(`{"greeting":%q,%[1]q:"set"}`, value))
	}
	ours := func(value string, attributes ...string) {
		f.blocks(releaseKind.block("this", value, append(attributes, take)...))
		f.settles()
	}
	helm4("install app --set greeting=one", f.project.Dir+"/chart")
	ours("one")
	f.has(helm4("get metadata app"), "REVISION: 1", "server-side apply")
	f.patch("configmap/app", `{"data": {"greeting": "edited"}}`)
	f.settles()
	helm4("upgrade app --set greeting=two", f.project.Dir+"/chart")
	holds("two")
	ours("three")
	holds("three")

	ours("three", "hands_off = true")
	for _, step := range [][2]string{
		{"upgrade app --set greeting=six " + f.project.Dir + "/chart", "six"}, {"rollback app 1", "one"}, {"rollback app 3", "three"},
		{"upgrade app --server-side=true --set greeting=seven " + f.project.Dir + "/chart", "seven"},
	} {
		helm4(step[0])
		holds(step[1])
	}
	f.helm("rollback app 2")
	holds("two")
	ours("three")
	holds("three")
}
