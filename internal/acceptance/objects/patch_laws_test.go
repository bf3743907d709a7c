package objects_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/patch/patchtest"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// patchOf patches the object app of a kind, such as "apps/v1 Deployment".
func patchOf(kind, fields string, attributes ...string) string {
	apiVersion, kind, _ := strings.Cut(kind, " ")
	return fixture.PatchBlock("this", fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: app, namespace: NS}, %s}", apiVersion, kind, fields), attributes...)
}

func podPatch(fields string) string {
	return patchOf("apps/v1 Deployment", "spec: {template: {spec: {"+fields+"}}}")
}

// servedWidget is a subject of the laws in the real API server.
type servedWidget struct {
	*fixture.Fixture
	name kube.Ref
}

func (w servedWidget) Read() kube.Fields {
	live, err := w.Cluster.Client().Get(w.Context(), w.name)
	w.Check(err)
	spec, _ := live.Object["spec"].(kube.Fields)
	return spec
}

func (w servedWidget) Write(spec kube.Fields) {
	live, err := w.Cluster.Client().Get(w.Context(), w.name)
	w.Check(err)
	next := live.DeepCopy()
	next.Object["spec"] = spec
	edit, err := drift.MergePatch(live, next)
	w.Check(err)
	_, err = w.Cluster.Client().PatchIfUnchangedAs(w.Context(), live, edit, kube.WriteOptions{Manager: "owner"})
	w.Check(err)
}

func (w servedWidget) Patch(spec kube.Fields) {
	text, err := json.Marshal(kube.NewObject(w.name, kube.Fields{"spec": spec}))
	w.Check(err)
	w.Blocks(fixture.PatchBlock("this", string(text), "merge_lists = true"))
	w.Settles()
}

func (w servedWidget) Unpatch() { w.Succeeds("destroy") }

func TestPatchLaws(t *testing.T) {
	f := fixture.New(t)
	f.Check(f.Cluster.InstallCRDs(f.Expand(fixture.WidgetCRD)))
	for seed := range uint64(12) {
		name := kube.Ref{APIVersion: f.NS + ".example.test/v1", Kind: "Widget", Namespace: f.NS, Name: fmt.Sprint("seed", seed)}
		f.Check(f.Cluster.CreateAll(f.Context(), []*kube.Object{kube.NewObject(name, nil)}))
		patchtest.Check(t, seed, servedWidget{f, name})
	}
}

func TestPatchTouchesOnlyWhatItNames(t *testing.T) {
	t.Parallel()
	const binding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: app},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: a}, subjects: [{kind: ServiceAccount, name: default, namespace: a}]}`
	withEnv := strings.Replace(fixture.Deployment, "name: app, image", "name: app, resources: {limits: {cpu: 1}}, env: [{name: A, value: a}, {name: B, value: b}, {name: A, value: c}], image", 1)
	const keyedCRD = "properties: {spec: {type: object, properties: {rules: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [id], " +
		"items: {type: object, required: [id], properties: {id: {type: integer}}}}}}}, description"
	for name, c := range map[string]struct{ crd, object, kind, patch, path, patched string }{
		"empty map":  {"", withEnv, "deployment", podPatch("containers: [{name: app, resources: {}, env: []}]"), "..limits.cpu} {..env[*].value", "1 a b c"},
		"env twice":  {"", withEnv, "deployment", podPatch("containers: [{name: app, env: [{name: A, value: ours}]}]"), "..env[*].value", "a b ours"},
		"delete":     {"", withEnv, "deployment", podPatch("containers: [{name: app, env: [{name: A, $patch: delete}]}]"), "..env[*].value", "b"},
		"port":       {"", fixture.Service, "service", patchOf("v1 Service", "spec: {ports: [{name: http, targetPort: 81}]}"), "..ports[*].targetPort", "81"},
		"stringData": {"", "{apiVersion: v1, kind: Secret, metadata: {name: app}, data: {a: YQ==}}", "secret", patchOf("v1 Secret", "stringData: {}"), ".data.a", "YQ=="},
		"subject": {"", binding, "rolebinding", patchOf("rbac.authorization.k8s.io/v1 RoleBinding", "subjects: [{kind: ServiceAccount, name: default, namespace: b}]"),
			".subjects[*].namespace", "a b"},
		"keys of a CRD": {strings.Replace(fixture.WidgetCRD, "description", keyedCRD, 1), "{apiVersion: NS.example.test/v1, kind: Widget, metadata: {name: app}, spec: {rules: [{id: 1}]}}",
			"widgets.NS.example.test", patchOf("NS.example.test/v1 Widget", "spec: {rules: [{id: 2}]}"), "..rules[*].id", "1 2"},
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture.New(t)
			if c.crd != "" {
				f.Check(f.Cluster.InstallCRDs(f.Expand(c.crd)))
			}
			f.RunTool(testenv.Kubectl, "---\n"+c.object, "create -f -")
			const content = ".spec}{.data}{.subjects"
			before := f.Get(c.kind+"/app", content)
			f.Blocks(c.patch)
			f.Settles("!Warning:")
			f.Equal(f.Get(c.kind+"/app", c.path), c.patched)
			f.Succeeds("destroy", "!Warning:")
			f.Equal(f.Get(c.kind+"/app", content), before)
		})
	}
}

func TestEmptyMapInPlaceOfAKeyRemovesOnlyThatKey(t *testing.T) {
	f := fixture.NewPatchFixture(t, fixture.InProcess)
	f.Blocks(fixture.DataPatch("this", "mapUsers: ours"))
	f.Settles()
	f.Blocks(fixture.DataPatch("this", ""))
	f.Settles()
	f.IsUnpatched()
}

func TestPatchAddsOneTaint(t *testing.T) {
	f := fixture.New(t)
	f.Provider += fixture.FullDiff
	f.KubeApply("---\n{apiVersion: v1, kind: Node, metadata: {name: NS}, spec: {taints: [{key: theirs, effect: NoSchedule}]}}")
	keys := func() string {
		return strings.Join(strings.Fields(strings.ReplaceAll(f.Get("node/NS", ".spec.taints[*].key"), "node.kubernetes.io/not-ready", "")), " ")
	}
	const taint = "{apiVersion: v1, kind: Node, metadata: {name: NS}, spec: {taints: [{key: ours, effect: NoSchedule}]}}"
	f.Blocks(fixture.PatchBlock("this", taint))
	f.Plans("/spec/taints is replaced, and loses its item 0", `"theirs"`)
	f.Blocks(fixture.PatchBlock("this", taint, "merge_lists = true"))
	f.Settles("!loses")
	f.Kubectl("taint node NS later:NoSchedule")
	f.Quiet()
	f.Equal(keys(), "later theirs ours")
	f.Succeeds("destroy", "!Warning:")
	f.Equal(keys(), "later theirs")
}

func TestSecretsOriginalOutlivesThePatchsState(t *testing.T) {
	t.Parallel()
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: NS}, stringData: {dsn: patched}}"
	for name, lose := range map[string]func(f *fixture.Fixture){
		"continued create": func(f *fixture.Fixture) {
			f.Blocks(fixture.PatchBlock("this", secret, "timeout = 1", `wait_for = [{ path = ".data.never" }]`))
			f.Fails("apply", "timed out")
		},
		"killed create": func(f *fixture.Fixture) { f.FaultWrite("apply", 2, testenv.WithholdReply) },
		"rename": func(f *fixture.Fixture) {
			f.Blocks(fixture.PatchBlock("old", secret))
			f.Succeeds("apply")
		},
		"create before destroy": func(f *fixture.Fixture) {
			f.Blocks(fixture.PatchBlock("this", secret, fixture.CreateBeforeDestroy))
			f.Succeeds("apply")
			f.Succeeds("apply -replace=capt_patch.this")
		},
		"state rm": func(f *fixture.Fixture) {
			f.Succeeds("apply")
			f.Succeeds("state rm capt_patch.this")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture.New(t)
			f.UseProxy()
			f.Kubectl("create secret generic app --from-literal=dsn=" + fixture.Canary)
			f.Blocks(fixture.PatchBlock("this", secret))
			lose(f)
			f.Blocks(fixture.PatchBlock("this", secret))
			f.Settles()
			f.HasNoCanary(f.Get("secrets", ".items[*].metadata"))
			f.Equal(f.Get("secret/app", ".data"), `{"dsn":"cGF0Y2hlZA=="}`)
			f.Tells(0, "destroy", "!Warning:")
			f.Equal(f.SecretKey("app", "dsn"), fixture.Canary)
			f.Equal(f.List(""), "secret/app")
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
			f := fixture.New(t)
			f.KubeApply(fixture.Deployment)
			f.Blocks(podPatch(c.patch))
			f.Settles()
			f.Kubectl(c.change[0], c.change[1])
			if c.refusal != "" {
				f.WarnsThenFails(c.refusal)
			}
			f.Succeeds("destroy", cmp.Or(c.warning, "!Warning:"))
			f.Equal(testenv.Unwrap(f.Get("deployment/app", ".spec..containers[*].name} {.spec..env[*].name} {.spec..volumes[*].name} {.spec..livenessProbe")), c.left)
			f.Has(f.Get("deployment/app", ".metadata.annotations"), "!capt.terraform")
		})
	}
}

func TestRemovalOfAPatchGivesWhatOurOwnerWantsNow(t *testing.T) {
	fixture.AsReleaseAndManifests(t, func(f *fixture.Fixture, configure fixture.Applier) {
		owns := func(data string) {
			configure([]string{
				"{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: NS}, data: {" + data + "} }",
				"{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: NS}, stringData: {" + data + "} }",
			})
			f.Settles()
		}
		owns("a: old, b: old, c: old, d: old")
		second := f.Another()
		second.Blocks(fixture.DataPatch("data", "a: ours, b: ours, c: ours"), patchOf("v1 Secret", "stringData: {a: ours, b: ours, c: ours}"))
		second.Settles()
		owns("a: new, c: old, d: old")
		second.Quiet()
		second.Succeeds("destroy", "!Warning:")
		f.HasData(`{"a":"new","c":"old","d":"old"}`)
		f.Equal(f.Get("secret/app", ".data"), `{"a":"bmV3","c":"b2xk","d":"b2xk"}`)
		f.Quiet()
		owns("d: old")
		f.HasData(`{"d":"old"}`)
	})
}

func TestKilledPatchIsUndoneThoughItNamesAnotherFieldNow(t *testing.T) {
	f := fixture.NewPatchFixture(t, fixture.InProcess)
	f.UseProxy()
	f.Blocks(fixture.DataPatch("this", "a: ours"))
	f.FaultWrite("apply", 1, testenv.WithholdReply)
	f.Blocks(fixture.DataPatch("this", "b: ours"))
	f.Settles()
	f.Succeeds("destroy")
	f.IsUnpatched()
}

func TestImmutableObjectAndItsPatch(t *testing.T) {
	f := fixture.NewPatchFixture(t, fixture.InProcess)
	f.Blocks(patchOf("v1 ConfigMap", "immutable: true"))
	f.Settles()
	f.Fails("destroy", `deletion_policy = "abandon"`)
	f.Blocks(patchOf("v1 ConfigMap", "immutable: true", fixture.Abandon))
	f.Settles()
	f.Succeeds("destroy")

	f.Kubectl("delete configmap app")
	f.Kubectl("create configmap app")
	f.Blocks(fixture.DataPatch("this", "a: ours"))
	f.Settles()
	f.Patch("configmap/app", `{"immutable": true}`)
	f.Succeeds("destroy", "/data/a of ConfigMap NS/app is not restored")
}

func TestPatchesOfFormatOneAreUndone(t *testing.T) {
	f := fixture.NewPatchFixture(t, testenv.Terraform15)
	f.KubeApply(fixture.Deployment)
	f.Kubectl("create secret generic app --from-literal=dsn=theirs")
	const content = ".items[*].spec}{.items[*].data"
	before := f.Get("deployment/app configmap/app secret/app", content)
	configure := func(secretsLabel string) {
		f.Blocks(fixture.DataPatch("data", "a: ours, b: null"),
			fixture.PatchBlock(secretsLabel, "{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: NS}, stringData: {dsn: ours}}"),
			podPatch("volumes: [{name: a, emptyDir: {}}], containers: [{name: app, args: [a], ports: [{containerPort: 80}]}, {name: sidecar, image: a}]"))
	}
	f.UseProvider(fixture.FormatOne)
	configure("old")
	f.Succeeds("apply")
	f.UseProvider(fixture.Env.Provider)
	f.Quiet()
	configure("renamed")
	f.Settles()
	f.Succeeds("destroy", "!Warning:")
	f.Equal(f.Get("deployment/app configmap/app secret/app", content), before)
	f.Equal(f.List(""), "configmap/app secret/app")
}
