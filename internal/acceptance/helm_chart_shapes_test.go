package acceptance

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const shapeCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: shapes.NS.example.test, annotations: {ANNOTATIONS}},
  spec: {group: NS.example.test, scope: Namespaced, names: {kind: Shape, plural: shapes},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`

// inRole returns the files of a chart that has an object in one role.
func inRole(role, object string) []string {
	annotations := map[string]string{"hook": `helm.sh/hook: "pre-install,pre-upgrade"`, "idle hook": "helm.sh/hook: pre-rollback"}[role]
	text := strings.Replace(object, "ANNOTATIONS", annotations, 1)
	switch role {
	case "crds":
		return []string{"crds/it.yaml", text}
	case "subchart":
		return []string{"charts/sub/Chart.yaml", "apiVersion: v2\nname: sub\nversion: 1.0.0", "charts/sub/crds/it.yaml", text}
	}
	return []string{"templates/it.yaml", text}
}

func TestObjectThatChangesItsRoleIsKept(t *testing.T) {
	t.Parallel()
	const account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: it, annotations: {ANNOTATIONS}}}"
	for _, c := range []struct {
		roles, attribute string
		isCRD            bool
	}{
		{"template,crds,template", "", true},
		{"template,crds", "skip_crds = true", true},
		{"template,crds", "upgrade_crds = false", true},
		{"subchart,template,template", "force_update = true", true},
		{"crds,hook", "", true},
		{"hook,crds", protect, true},
		{"hook,template,hook", "", false},
		{"template,idle hook,template", "", false},
		{"template,idle hook", "", false},
	} {
		t.Run(c.roles+" "+c.attribute, func(t *testing.T) {
			f := newFixture(t)
			text := account
			object := "serviceaccount/it"
			uid := ""
			if c.isCRD {
				text = shapeCRD
				object = "crd/shapes.NS.example.test"
			}
			for i, role := range strings.Split(c.roles, ",") {
				f.reshape(inRole(role, text)...)
				f.release(c.attribute, fmt.Sprintf(`values = ["greeting: step %d"]`, i))
				f.settles("!Warning:", "!- delete")
				uid = cmp.Or(uid, f.uid(object))
				f.equal(f.uid(object), uid)
			}
			if c.attribute != protect {
				f.succeeds("destroy")
				f.exists(map[bool]string{true: "", false: "!"}[c.isCRD] + object)
			}
		})
	}
}

func TestWhatHooksMadeGoesWithTheRelease(t *testing.T) {
	f := newFixture(t)
	hookOf := func(kind, metadata, annotations string) string {
		return fmt.Sprintf("---\n{%s, metadata: {%s, annotations: {helm.sh/hook: %s}}}\n", kind, metadata, annotations)
	}
	const role, account = "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole", "apiVersion: v1, kind: ServiceAccount"
	hooks := hookOf(role, "name: NS-made", "pre-install") + hookOf(role, "name: NS-unrecorded", "pre-install") + hookOf(account, "name: last", "post-delete") +
		hookOf(account, "name: kept", "pre-install, helm.sh/resource-policy: keep") + hookOf("apiVersion: v1, kind: Secret", "name: data", "pre-install") +
		hookOf("apiVersion: v1, kind: ConfigMap", "name: farewell", "post-delete")
	f.reshape("templates/hooks.yaml", hooks+hookOf(account, "generateName: random-", "post-install")+hookOf(account, "name: dropped", "post-install"))
	// With so short a history, only state remembers the hook that is dropped.
	for step := range 4 {
		f.release("max_history = 1\ntimeout = 30", fmt.Sprintf(`values = ["greeting: step %d"]`, step))
		f.succeeds("apply")
		f.reshape("templates/hooks.yaml", hooks)
	}
	f.kubectl("annotate clusterrole/NS-unrecorded capt.terraform/hook-")
	f.succeeds("destroy", "ClusterRole NS-unrecorded: there is no record", "ServiceAccount NS/kept: it has helm.sh/resource-policy: keep", "Secret NS/data: it may hold data")
	f.exists("!clusterrole/NS-made", "clusterrole/NS-unrecorded", "secret/data", "configmap/farewell")
	f.equal(f.get("serviceaccounts", ".items[*].metadata.name"), "kept")
}

func TestPlanShowsAChangedHook(t *testing.T) {
	f := newFixture(t)
	hooks := func(command string) []string {
		return []string{"templates/a.yaml", hook("each", "pre-upgrade", command), "templates/b.yaml", hook("once", "pre-install", command), "templates/c.yaml", hook("same", "post-upgrade", "true")}
	}
	f.reshape(hooks("true")...)
	f.release()
	f.succeeds("apply")
	f.reshape(hooks("other")...)
	f.plans("> run hook Pod NS/each (pre-upgrade), which has changed", "= hook Pod NS/once (pre-install) has changed, and this apply does not run it",
		"> run hook Pod NS/same (post-upgrade)", "!(post-upgrade), which")
}

func TestTemplateKeepsCRDsUnderTheirFile(t *testing.T) {
	f := newFixture(t)
	crd := inRole("crds", shapeCRD)[1]
	f.reshape("crds/all.yaml", "---\n"+crd+"\n---\n"+strings.ReplaceAll(crd, "hape", "quare"))
	f.config(`data "capt_helm_template" "this" {
		name         = "app"
		chart        = "./chart"
		include_crds = true
	}
	output "keys" { value = jsonencode([for key, text in data.capt_helm_template.this.manifests : key]) }
	output "crds" { value = data.capt_helm_template.this.manifests["crds/all.yaml"] }`)
	f.succeeds("apply")
	f.equal(f.output("keys"), `["crds/all.yaml","templates/only.yaml"]`)
	f.has(f.output("crds"), "kind: Shape", "kind: Square")
}

func TestPatchesOnAChart(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15)
	patches := func(greeting string) string {
		return `patches = [
			{ target = { kind = "ConfigMap", name = "app" }, patch = "\ufeffdata:\r\n  greeting: '` + greeting + `'\r\n" },
			{ target = { kind = "Deployment" }, patch = jsonencode([{ op = "add", path = "/spec/minReadySeconds", value = 1 }]) },
		]`
	}
	f.install(nil, patches("yes"), "wait = false")
	f.quiet()
	f.equal(f.get("configmap/app", ".data.greeting")+f.get("deployment/app", ".spec.minReadySeconds"), "yes1")
	f.patch("deployment/app", `{"spec": {"minReadySeconds": 2}}`)
	f.settles("differs at /spec/minReadySeconds", "no new revision")
	f.release(patches("no"), "wait = false")
	f.settles("upgrade as revision 2: 1 to change", "data.greeting")
	f.release(`patches = [{ target = { kind = "Deployment" }, patch = "- {op: replace, path: /nothing/here, value: 1}" }]`)
	f.warnsThenFails("patches[0]")
	f.release(`patches = [{ target = { kind = "Deploymnet" }, patch = "spec: {paused: true}" }]`, "wait = false")
	f.settles("patches[0] changes nothing")
	f.equal(f.get("configmap/app", ".data.greeting"), "hello")
}
