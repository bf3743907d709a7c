package acceptance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/patch/patchtest"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// patchOf patches the object app of a kind, such as "apps/v1 Deployment".
func patchOf(kind, fields string, attributes ...string) string {
	apiVersion, kind, _ := strings.Cut(kind, " ")
	return patchBlock("this", fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: app, namespace: NS}, %s}", apiVersion, kind, fields), attributes...)
}

func podPatch(fields string) string {
	return patchOf("apps/v1 Deployment", "spec: {template: {spec: {"+fields+"}}}")
}

// servedWidget is a subject of the laws in the real API server.
type servedWidget struct {
	*fixture
	name kube.Ref
}

func (w servedWidget) Read() kube.Fields {
	live, err := w.cluster.Client().Get(w.Context(), w.name)
	w.check(err)
	spec, _ := live.Object["spec"].(kube.Fields)
	return spec
}

func (w servedWidget) Write(spec kube.Fields) {
	live, err := w.cluster.Client().Get(w.Context(), w.name)
	w.check(err)
	next := live.DeepCopy()
	next.Object["spec"] = spec
	edit, err := drift.MergePatch(live, next)
	w.check(err)
	_, err = w.cluster.Client().PatchIfUnchangedAs(w.Context(), live, edit, kube.WriteOptions{Manager: "owner"})
	w.check(err)
}

func (w servedWidget) Patch(spec kube.Fields) {
	text, err := json.Marshal(kube.NewObject(w.name, kube.Fields{"spec": spec}))
	w.check(err)
	w.blocks(patchBlock("this", string(text), "merge_lists = true"))
	w.settles()
}

func (w servedWidget) Unpatch() { w.succeeds("destroy") }

func TestPatchLaws(t *testing.T) {
	f := newFixture(t)
	f.check(f.cluster.InstallCRDs(f.expand(widgetCRD)))
	for seed := range uint64(12) {
		name := kube.Ref{APIVersion: f.ns + ".example.test/v1", Kind: "Widget", Namespace: f.ns, Name: fmt.Sprint("seed", seed)}
		f.check(f.cluster.CreateAll(f.Context(), []*kube.Object{kube.NewObject(name, nil)}))
		patchtest.Check(t, seed, servedWidget{f, name})
	}
}

func TestPatchTouchesOnlyWhatItNames(t *testing.T) {
	t.Parallel()
	const binding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: app},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: a}, subjects: [{kind: ServiceAccount, name: default, namespace: a}]}`
	withEnv := strings.Replace(deployment, "name: app, image", "name: app, resources: {limits: {cpu: 1}}, env: [{name: A, value: a}, {name: B, value: b}, {name: A, value: c}], image", 1)
	const keyedCRD = "properties: {spec: {type: object, properties: {rules: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [id], " +
		"items: {type: object, required: [id], properties: {id: {type: integer}}}}}}}, description"
	for name, c := range map[string]struct{ crd, object, kind, patch, path, patched string }{
		"empty map":  {"", withEnv, "deployment", podPatch("containers: [{name: app, resources: {}, env: []}]"), "..limits.cpu} {..env[*].value", "1 a b c"},
		"env twice":  {"", withEnv, "deployment", podPatch("containers: [{name: app, env: [{name: A, value: ours}]}]"), "..env[*].value", "a b ours"},
		"delete":     {"", withEnv, "deployment", podPatch("containers: [{name: app, env: [{name: A, $patch: delete}]}]"), "..env[*].value", "b"},
		"port":       {"", service, "service", patchOf("v1 Service", "spec: {ports: [{name: http, targetPort: 81}]}"), "..ports[*].targetPort", "81"},
		"stringData": {"", "{apiVersion: v1, kind: Secret, metadata: {name: app}, data: {a: YQ==}}", "secret", patchOf("v1 Secret", "stringData: {}"), ".data.a", "YQ=="},
		"subject": {"", binding, "rolebinding", patchOf("rbac.authorization.k8s.io/v1 RoleBinding", "subjects: [{kind: ServiceAccount, name: default, namespace: b}]"),
			".subjects[*].namespace", "a b"},
		"keys of a CRD": {strings.Replace(widgetCRD, "description", keyedCRD, 1), "{apiVersion: NS.example.test/v1, kind: Widget, metadata: {name: app}, spec: {rules: [{id: 1}]}}",
			"widgets.NS.example.test", patchOf("NS.example.test/v1 Widget", "spec: {rules: [{id: 2}]}"), "..rules[*].id", "1 2"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			if c.crd != "" {
				f.check(f.cluster.InstallCRDs(f.expand(c.crd)))
			}
			f.run(testenv.Kubectl, "---\n"+c.object, "create -f -")
			const content = ".spec}{.data}{.subjects"
			before := f.get(c.kind+"/app", content)
			f.blocks(c.patch)
			f.settles("!Warning:")
			f.equal(f.get(c.kind+"/app", c.path), c.patched)
			f.succeeds("destroy", "!Warning:")
			f.equal(f.get(c.kind+"/app", content), before)
		})
	}
}

func TestEmptyMapInPlaceOfAKeyRemovesOnlyThatKey(t *testing.T) {
	f := newPatchFixture(t, inProcess)
	f.blocks(dataPatch("this", "mapUsers: ours"))
	f.settles()
	f.blocks(dataPatch("this", ""))
	f.settles()
	f.isUnpatched()
}

func TestPatchAddsOneTaint(t *testing.T) {
	f := newFixture(t)
	f.provider += fullDiff
	f.kubeApply("---\n{apiVersion: v1, kind: Node, metadata: {name: NS}, spec: {taints: [{key: theirs, effect: NoSchedule}]}}")
	keys := func() string {
		return strings.Join(strings.Fields(strings.ReplaceAll(f.get("node/NS", ".spec.taints[*].key"), "node.kubernetes.io/not-ready", "")), " ")
	}
	const taint = "{apiVersion: v1, kind: Node, metadata: {name: NS}, spec: {taints: [{key: ours, effect: NoSchedule}]}}"
	f.blocks(patchBlock("this", taint))
	f.plans("/spec/taints is replaced, and loses its item 0", `"theirs"`)
	f.blocks(patchBlock("this", taint, "merge_lists = true"))
	f.settles("!loses")
	f.kubectl("taint node NS later:NoSchedule")
	f.quiet()
	f.equal(keys(), "later theirs ours")
	f.succeeds("destroy", "!Warning:")
	f.equal(keys(), "later theirs")
}

func TestSecretsOriginalOutlivesThePatchsState(t *testing.T) {
	t.Parallel()
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: NS}, stringData: {dsn: patched}}"
	for name, lose := range map[string]func(f *fixture){
		"continued create": func(f *fixture) {
			f.blocks(patchBlock("this", secret, "timeout = 1", `wait_for = [{ path = ".data.never" }]`))
			f.fails("apply", "timed out")
		},
		"killed create": func(f *fixture) { f.faultWrite("apply", 2, testenv.WithholdReply) },
		"rename": func(f *fixture) {
			f.blocks(patchBlock("old", secret))
			f.succeeds("apply")
		},
		"create before destroy": func(f *fixture) {
			f.blocks(patchBlock("this", secret, createBeforeDestroy))
			f.succeeds("apply")
			f.succeeds("apply -replace=capt_patch.this")
		},
		"state rm": func(f *fixture) {
			f.succeeds("apply")
			f.succeeds("state rm capt_patch.this")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.useProxy()
			f.kubectl("create secret generic app --from-literal=dsn=" + canary)
			f.blocks(patchBlock("this", secret))
			lose(f)
			f.blocks(patchBlock("this", secret))
			f.settles()
			f.hasNoCanary(f.get("secrets", ".items[*].metadata"))
			f.equal(f.get("secret/app", ".data"), `{"dsn":"cGF0Y2hlZA=="}`)
			f.tells(0, "destroy", "!Warning:")
			f.equal(f.secretKey("app", "dsn"), canary)
			f.equal(f.list(""), "secret/app")
		})
	}
}

func TestRemovalOfAPatchGetsPastTheOwnersChanges(t *testing.T) {
	t.Parallel()
	const container = "/spec/template/spec/containers/0/"
	jsonPatch := func(operation, path, value string) []string {
		return []string{"patch deployment/app --type=json -p", fmt.Sprintf(`[{"op": %q, "path": %q, "value": %s}]`, operation, container+path, value)}
	}
	for name, c := range map[string]struct {
		patch                  string
		change                 []string
		refusal, warning, left string
	}{
		"sidecar": {patch: "containers: [{name: sidecar, image: a}]", change: []string{"set env deployment/app", "THEIRS=a"}, left: "app THEIRS"},
		"probe":   {patch: "containers: [{name: app, livenessProbe: {tcpSocket: {port: 80}}}]", change: jsonPatch("replace", "livenessProbe/timeoutSeconds", "9"), left: "app"},
		"renamed": {patch: "containers: [{name: app, image: ours}]", change: jsonPatch("replace", "name", `"other"`), refusal: "no longer has /spec/template/spec/containers[app]", left: "other"},
		"volume that the owner has mounted": {
			patch:  "volumes: [{name: ours, emptyDir: {}}], containers: [{name: sidecar, image: a}]",
			change: jsonPatch("add", "volumeMounts", `[{"name": "ours", "mountPath": "/a"}]`), warning: "volumes[ours]/emptyDir of Deployment NS/app is not restored", left: "app ours",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.kubeApply(deployment)
			f.blocks(podPatch(c.patch))
			f.settles()
			f.kubectl(c.change[0], c.change[1])
			if c.refusal != "" {
				f.warnsThenFails(c.refusal)
			}
			f.succeeds("destroy", cmp.Or(c.warning, "!Warning:"))
			f.equal(testenv.Unwrap(f.get("deployment/app", ".spec..containers[*].name} {.spec..env[*].name} {.spec..volumes[*].name} {.spec..livenessProbe")), c.left)
			f.has(f.get("deployment/app", ".metadata.annotations"), "!capt.terraform")
		})
	}
}

func TestRemovalOfAPatchGivesWhatOurOwnerWantsNow(t *testing.T) {
	asReleaseAndManifests(t, func(f *fixture, configure applier) {
		owns := func(data string) {
			configure([]string{
				"{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: NS}, data: {" + data + "} }",
				"{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: NS}, stringData: {" + data + "} }",
			})
			f.settles()
		}
		owns("a: old, b: old, c: old, d: old")
		second := f.another()
		second.blocks(dataPatch("data", "a: ours, b: ours, c: ours"), patchOf("v1 Secret", "stringData: {a: ours, b: ours, c: ours}"))
		second.settles()
		owns("a: new, c: old, d: old")
		second.quiet()
		second.succeeds("destroy", "!Warning:")
		f.hasData(`{"a":"new","c":"old","d":"old"}`)
		f.equal(f.get("secret/app", ".data"), `{"a":"bmV3","c":"b2xk","d":"b2xk"}`)
		f.quiet()
		owns("d: old")
		f.hasData(`{"d":"old"}`)
	})
}

func TestKilledPatchIsUndoneThoughItNamesAnotherFieldNow(t *testing.T) {
	f := newPatchFixture(t, inProcess)
	f.useProxy()
	f.blocks(dataPatch("this", "a: ours"))
	f.faultWrite("apply", 1, testenv.WithholdReply)
	f.blocks(dataPatch("this", "b: ours"))
	f.settles()
	f.succeeds("destroy")
	f.isUnpatched()
}

func TestImmutableObjectAndItsPatch(t *testing.T) {
	f := newPatchFixture(t, inProcess)
	f.blocks(patchOf("v1 ConfigMap", "immutable: true"))
	f.settles()
	f.fails("destroy", `deletion_policy = "abandon"`)
	f.blocks(patchOf("v1 ConfigMap", "immutable: true", abandon))
	f.settles()
	f.succeeds("destroy")

	f.kubectl("delete configmap app")
	f.kubectl("create configmap app")
	f.blocks(dataPatch("this", "a: ours"))
	f.settles()
	f.patch("configmap/app", `{"immutable": true}`)
	f.succeeds("destroy", "/data/a of ConfigMap NS/app is not restored")
}

func TestPatchesOfFormatOneAreUndone(t *testing.T) {
	f := newPatchFixture(t, testenv.Terraform15)
	f.kubeApply(deployment)
	f.kubectl("create secret generic app --from-literal=dsn=theirs")
	const content = ".items[*].spec}{.items[*].data"
	before := f.get("deployment/app configmap/app secret/app", content)
	configure := func(secretsLabel string) {
		f.blocks(dataPatch("data", "a: ours, b: null"),
			patchBlock(secretsLabel, "{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: NS}, stringData: {dsn: ours}}"),
			podPatch("volumes: [{name: a, emptyDir: {}}], containers: [{name: app, args: [a], ports: [{containerPort: 80}]}, {name: sidecar, image: a}]"))
	}
	f.useProvider(formatOne)
	configure("old")
	f.succeeds("apply")
	f.useProvider(env.Provider)
	f.quiet()
	configure("renamed")
	f.settles()
	f.succeeds("destroy", "!Warning:")
	f.equal(f.get("deployment/app configmap/app secret/app", content), before)
	f.equal(f.list(""), "configmap/app secret/app")
}
