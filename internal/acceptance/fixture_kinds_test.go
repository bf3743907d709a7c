package acceptance

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// kind is a resource type that holds objects, in a form that one test can run for all of them.
type kind struct {
	name, resourceType string
	// body has VALUE where the content goes, and TAKE where true or false says whether to take over.
	body string
	// object is the one that shows the content, at path. apiVersion and objectKind are its own.
	object, path, apiVersion, objectKind string
	// importID is "" for a type that has no import.
	importID string
	// shortTimeout is the attribute with which what a killed run has left goes stale soon, where that is waited for.
	shortTimeout string
}

const greetingConfigMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {greeting: {{ .Values.greeting | quote }} }\n"

var (
	releaseKind = kind{
		name: "release", resourceType: "capt_helm_release_safe", importID: "NS/app", shortTimeout: "timeout = 1",
		body:   "name = \"app\"\nnamespace = \"NS\"\nchart = \"./chart\"\nvalues_object = { greeting = \"VALUE\" }\nupgrade_install = TAKE",
		object: "configmap/app", path: ".data.greeting", apiVersion: "v1", objectKind: "ConfigMap",
	}
	manifestsKind = kind{
		name: "manifests", resourceType: "capt_manifests", importID: "v1//ConfigMap//app//NS",
		body:   "yaml = \"{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: NS}, data: {greeting: VALUE}}\"\ntake_ownership = TAKE",
		object: "configmap/app", path: ".data.greeting", apiVersion: "v1", objectKind: "ConfigMap",
	}
	objectKind = kind{
		name: "object", resourceType: "capt_object", importID: "v1//ConfigMap//app//NS",
		body:   "api_version = \"v1\"\nkind = \"ConfigMap\"\nname = \"app\"\nnamespace = \"NS\"\nbody = { data = { greeting = \"VALUE\" } }\ntake_ownership = TAKE",
		object: "configmap/app", path: ".data.greeting", apiVersion: "v1", objectKind: "ConfigMap",
	}
	addonKind = kind{
		name: "addon", resourceType: "capt_flux_addon", importID: "NS/app",
		body:   "name = \"app\"\nnamespace = \"NS\"\n" + podinfo + "\nvalues_object = { greeting = \"VALUE\" }\ntake_ownership = TAKE",
		object: "helmrelease/app", path: ".spec.values.greeting", apiVersion: "helm.toolkit.fluxcd.io/v2", objectKind: "HelmRelease",
	}
	kubeconfigKind = kind{
		name: "kubeconfig", resourceType: "capt_kubeconfig",
		body: "cluster_name = \"app\"\nendpoint = \"https://cluster.example\"\nauth = { token = \"a\" }\n" +
			"secret = { namespace = \"NS\", labels = { greeting = \"VALUE\" }, take_ownership = TAKE }",
		object: "secret/app-kubeconfig", path: ".metadata.labels.greeting", apiVersion: "v1", objectKind: "Secret",
	}
	// patchKind holds a field, of an object that must exist. It is not among kinds, which hold whole objects.
	patchKind = kind{
		name: "patch", resourceType: "capt_patch",
		body:   "yaml = \"{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: NS}, data: {greeting: VALUE}}\"",
		object: "configmap/app", path: ".data.greeting", apiVersion: "v1", objectKind: "ConfigMap",
	}
	kindsOfFormatZero = []kind{releaseKind, manifestsKind, addonKind, kubeconfigKind}
	kinds             = append(slices.Clone(kindsOfFormatZero), objectKind)
)

const (
	// take, among the attributes of a block, switches taking over on.
	take                = "# take"
	createBeforeDestroy = "lifecycle { create_before_destroy = true }"
	// anotherHolder is how a refusal names a holder in another of the tests' folders.
	anotherHolder = "of default.root."
)

func (k kind) block(label, value string, attributes ...string) string {
	more := strings.Join(attributes, "\n")
	body := strings.NewReplacer("VALUE", value, "TAKE", fmt.Sprint(strings.Contains(more, take))).Replace(k.body)
	return fmt.Sprintf("resource %q %q {\n%s\n%s\n}\n", k.resourceType, label, body, more)
}

// newKindsFixture can apply every kind.
func newKindsFixture(t *testing.T, cli testenv.Tool) *fixture {
	f := newFluxFixture(t, cli)
	f.writeChart("chart", onlyTemplate(greetingConfigMap))
	return f
}

func everyKind(t *testing.T, test func(*fixture, kind)) { eachKind(t, kinds, inProcess, test) }

func eachKind(t *testing.T, kinds []kind, cli testenv.Tool, test func(*fixture, kind)) {
	t.Parallel()
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) { test(newKindsFixture(t, cli), k) })
	}
}

// secondState returns another project that can apply every kind.
func (f *fixture) secondState() *fixture {
	second := f.another()
	second.writeChart("chart", onlyTemplate(greetingConfigMap))
	return second
}

func (f *fixture) blocks(blocks ...string) {
	f.Helper()
	f.config("%s", strings.Join(blocks, "\n"))
}

func (k kind) steps() []string { return strings.Split(k.path, ".")[1:] }

// showing returns the patch that makes the kind's object show a value.
func (k kind) showing(value string) kube.Fields {
	patch := kube.Fields{}
	_ = unstructured.SetNestedField(patch, value, k.steps()...) // An empty map has no obstacle.
	return patch
}

func (f *fixture) ref(k kind) kube.Ref {
	return kube.Ref{APIVersion: k.apiVersion, Kind: k.objectKind, Namespace: f.ns, Name: path.Base(k.object)}
}

// live returns the kind's object, which must exist.
func (f *fixture) live(k kind) *kube.Object {
	f.Helper()
	live, err := f.cluster.Client().Get(f.Context(), f.ref(k))
	if live == nil {
		f.Fatalf("%s does not exist: %v", f.ref(k), err)
	}
	return live
}

func (f *fixture) shows(k kind, value string) {
	f.Helper()
	f.equal(kube.Text(f.live(k), k.steps()...), value)
}

func (f *fixture) uid(object string) string {
	f.Helper()
	return f.get(object, ".metadata.uid")
}

// isEmpty checks that nothing of any kind is left.
func (f *fixture) isEmpty() {
	f.Helper()
	f.equal(f.list(""), "")
}

// list names the objects that any kind may leave, such as "configmap/app secret/app".
func (f *fixture) list(selector string) string {
	f.Helper()
	const sources = "source.toolkit.fluxcd.io/v1"
	var names []string
	for _, ref := range []kube.Ref{
		f.ref(manifestsKind), f.ref(kubeconfigKind), f.ref(addonKind), {APIVersion: sources, Kind: "HelmRepository"}, {APIVersion: sources, Kind: "OCIRepository"},
	} {
		ref.Namespace = f.ns
		ref.Name = ""
		found, err := f.cluster.Client().List(f.Context(), ref, metav1.ListOptions{LabelSelector: selector})
		f.check(err)
		for _, object := range found {
			names = append(names, strings.ToLower(ref.Kind)+"/"+object.GetName())
		}
	}
	return strings.Join(names, " ")
}

// manifestsBlock returns a capt_manifests. An entry that has an = is an attribute, and any other a document.
func manifestsBlock(label string, entries ...string) string {
	var documents, attributes []string
	for _, entry := range entries {
		if strings.Contains(entry, "=") {
			attributes = append(attributes, entry)
		} else {
			documents = append(documents, entry)
		}
	}
	return fmt.Sprintf("resource \"capt_manifests\" %q {\nyaml = %q\n%s\n}\n", label, strings.Join(documents, "\n---\n"), strings.Join(attributes, "\n"))
}
