package helm_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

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
		{"hook,crds", fixture.Protect, true},
		{"hook,template,hook", "", false},
		{"template,idle hook,template", "", false},
		{"template,idle hook", "", false},
	} {
		t.Run(c.roles+" "+c.attribute, func(t *testing.T) {
			f := fixture.New(t)
			text := account
			object := "serviceaccount/it"
			uid := ""
			if c.isCRD {
				text = fixture.ShapeCRD
				object = "crd/shapes.NS.example.test"
			}
			for i, role := range strings.Split(c.roles, ",") {
				f.Reshape(fixture.InRole(role, text)...)
				f.Release(c.attribute, fmt.Sprintf(`values = ["greeting: step %d"]`, i))
				f.Settles("!Warning:", "!- delete")
				uid = cmp.Or(uid, f.UID(object))
				f.Equal(f.UID(object), uid)
			}
			if c.attribute != fixture.Protect {
				f.Succeeds("destroy")
				f.Exists(map[bool]string{true: "", false: "!"}[c.isCRD] + object)
			}
		})
	}
}

func TestWhatHooksMadeGoesWithTheRelease(t *testing.T) {
	f := fixture.New(t)
	hookOf := func(kind, metadata, annotations string) string {
		return fmt.Sprintf("---\n{%s, metadata: {%s, annotations: {helm.sh/hook: %s}}}\n", kind, metadata, annotations)
	}
	const role, account = "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole", "apiVersion: v1, kind: ServiceAccount"
	hooks := hookOf(role, "name: NS-made", "pre-install") + hookOf(role, "name: NS-unrecorded", "pre-install") + hookOf(account, "name: last", "post-delete") +
		hookOf(account, "name: kept", "pre-install, helm.sh/resource-policy: keep") + hookOf("apiVersion: v1, kind: Secret", "name: data", "pre-install") +
		hookOf("apiVersion: v1, kind: ConfigMap", "name: farewell", "post-delete")
	f.Reshape("templates/hooks.yaml", hooks+hookOf(account, "generateName: random-", "post-install")+hookOf(account, "name: dropped", "post-install"))
	// With so short a history, only state remembers the hook that is dropped.
	for step := range 4 {
		f.Release("max_history = 1\ntimeout = 30", fmt.Sprintf(`values = ["greeting: step %d"]`, step))
		f.Succeeds("apply")
		f.Reshape("templates/hooks.yaml", hooks)
	}
	f.Kubectl("annotate clusterrole/NS-unrecorded capt.terraform/hook-")
	f.Succeeds("destroy", "ClusterRole NS-unrecorded: there is no record", "ServiceAccount NS/kept: it has helm.sh/resource-policy: keep", "Secret NS/data: it may hold data")
	f.Exists("!clusterrole/NS-made", "clusterrole/NS-unrecorded", "secret/data", "configmap/farewell")
	f.Equal(f.Get("serviceaccounts", ".items[*].metadata.name"), "kept")
}

func TestPlanShowsAChangedHook(t *testing.T) {
	f := fixture.New(t)
	hooks := func(command string) []string {
		return []string{"templates/a.yaml", fixture.Hook("each", "pre-upgrade", command), "templates/b.yaml", fixture.Hook("once", "pre-install", command), "templates/c.yaml", fixture.Hook("same", "post-upgrade", "true")}
	}
	f.Reshape(hooks("true")...)
	f.Release()
	f.Succeeds("apply")
	f.Reshape(hooks("other")...)
	f.Plans("> run hook Pod NS/each (pre-upgrade), which has changed", "= hook Pod NS/once (pre-install) has changed, and this apply does not run it",
		"> run hook Pod NS/same (post-upgrade)", "!(post-upgrade), which")
}

func TestTemplateKeepsCRDsUnderTheirFile(t *testing.T) {
	f := fixture.New(t)
	crd := fixture.InRole("crds", fixture.ShapeCRD)[1]
	f.Reshape("crds/all.yaml", "---\n"+crd+"\n---\n"+strings.ReplaceAll(crd, "hape", "quare"))
	f.Config(`data "capt_helm_template" "this" {
		name         = "app"
		chart        = "./chart"
		include_crds = true
	}
	output "keys" { value = jsonencode([for key, text in data.capt_helm_template.this.manifests : key]) }
	output "crds" { value = data.capt_helm_template.this.manifests["crds/all.yaml"] }`)
	f.Succeeds("apply")
	f.Equal(f.OutputValue("keys"), `["crds/all.yaml","templates/only.yaml"]`)
	f.Has(f.OutputValue("crds"), "kind: Shape", "kind: Square")
}

func TestPatchesOnAChart(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	patches := func(greeting string) string {
		return `patches = [
			{ target = { kind = "ConfigMap", name = "app" }, patch = "\ufeffdata:\r\n  greeting: '` + greeting + `'\r\n" },
			{ target = { kind = "Deployment" }, patch = jsonencode([{ op = "add", path = "/spec/minReadySeconds", value = 1 }]) },
		]`
	}
	f.Install(nil, patches("yes"), "wait = false")
	f.Quiet()
	f.Equal(f.Get("configmap/app", ".data.greeting")+f.Get("deployment/app", ".spec.minReadySeconds"), "yes1")
	f.Patch("deployment/app", `{"spec": {"minReadySeconds": 2}}`)
	f.Settles("differs at /spec/minReadySeconds", "no new revision")
	f.Release(patches("no"), "wait = false")
	f.Settles("upgrade as revision 2: 1 to change", "data.greeting")
	f.Release(`patches = [{ target = { kind = "Deployment" }, patch = "- {op: replace, path: /nothing/here, value: 1}" }]`)
	f.WarnsThenFails("patches[0]")
	f.Release(`patches = [{ target = { kind = "Deploymnet" }, patch = "spec: {paused: true}" }]`, "wait = false")
	f.Settles("patches[0] changes nothing")
	f.Equal(f.Get("configmap/app", ".data.greeting"), "hello")
}
