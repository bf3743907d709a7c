package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// kind is a resource type that holds objects, in a form that one test can run for all of them.
type kind struct {
	name, resourceType string
	// body has VALUE where the content goes, and TAKE where true or false says whether to take over.
	body string
	// object is the one that shows the content, at path.
	object, path string
}

const greetingConfigMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {greeting: {{ .Values.greeting | quote }} }\n"

var (
	releaseKind = kind{
		"release", "capt_helm_release_safe",
		"name = \"app\"\nnamespace = \"NS\"\nchart = \"./chart\"\nvalues_object = { greeting = \"VALUE\" }\nupgrade_install = TAKE",
		"configmap/app", ".data.greeting",
	}
	manifestsKind = kind{
		"manifests", "capt_manifests",
		"yaml = \"{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: NS}, data: {greeting: VALUE}}\"\ntake_ownership = TAKE",
		"configmap/app", ".data.greeting",
	}
	addonKind = kind{
		"addon", "capt_flux_addon",
		"name = \"app\"\nnamespace = \"NS\"\n" + podinfo + "\nvalues_object = { greeting = \"VALUE\" }\ntake_ownership = TAKE",
		"helmrelease/app", ".spec.values.greeting",
	}
	kubeconfigKind = kind{
		"kubeconfig", "capt_kubeconfig",
		"cluster_name = \"app\"\nendpoint = \"https://cluster.example\"\nauth = { token = \"a\" }\n" +
			"secret = { namespace = \"NS\", labels = { greeting = \"VALUE\" }, take_ownership = TAKE }",
		"secret/app-kubeconfig", ".metadata.labels.greeting",
	}
	kinds = []kind{releaseKind, manifestsKind, addonKind, kubeconfigKind}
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

func everyKind(t *testing.T, test func(*fixture, kind)) {
	t.Parallel()
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) { test(newKindsFixture(t, testenv.Terraform), k) })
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

func (f *fixture) shows(k kind, value string) {
	f.Helper()
	f.equal(f.get(k.object, k.path), value)
}

func (f *fixture) uid(object string) string {
	f.Helper()
	return f.get(object, ".metadata.uid")
}

// isEmpty checks that nothing of any kind is left.
func (f *fixture) isEmpty() {
	f.Helper()
	f.exists("!configmaps,secrets,helmreleases,helmrepositories,ocirepositories")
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
