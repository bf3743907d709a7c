package acceptance

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func onlyTemplate(content string) testenv.Chart {
	return testenv.Chart{"Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n", "templates/only.yaml": content}
}

const (
	heldConfigMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: held, finalizers: [example.test/hold]}\n"
	noFinalizers  = `{"metadata": {"finalizers": null}}`
)

func hook(name, event, command string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata: {name: " + name + ", annotations: {helm.sh/hook: " + event + "}}\n" +
		"spec: {restartPolicy: Never, containers: [{name: main, image: registry.invalid/hook, command: [\"" + command + "\"]}]}\n"
}

func TestHelmLifecycle(t *testing.T) {
	oneCLI(t, testenv.Terraform15, func(t *testing.T, cli testenv.Tool) {
		f := newFixtureWith(t, cli)
		f.install(nil, "lifecycle { ignore_changes = [namespace, status] }")
		f.quiet()
		f.release(`values_object = { greeting = "hi" }`, "lifecycle { ignore_changes = [namespace, status] }")
		f.settles()
		f.equal(f.get("configmap/app", ".data.greeting"), "hi")
		f.succeeds("destroy", "!Warning:")
		f.releaseIsGone()
	})
}

func TestHelmDestroyWhenAlreadyUninstalled(t *testing.T) {
	f := newFixture(t)
	f.install(nil)
	f.helm("uninstall app")
	f.succeeds("destroy", "!Warning:")
	f.releaseIsGone()
}

func TestHelmDestroySweepsAfterNamespaceIsGone(t *testing.T) {
	f := newFixture(t)
	f.install(nil)
	f.kubectl("delete namespace NS")
	f.succeeds("apply -refresh-only")
	f.plans("the release record is gone")
	f.succeeds("destroy", "Warning: Helm release NS/app: Removed objects that the release had left behind", "ClusterRole NS-app")
	f.releaseIsGone()
}

func TestHelmDestroyWhileNamespaceTerminates(t *testing.T) {
	f := newFixture(t)
	f.install([]string{"templates/hook.yaml", hook("goodbye", "pre-delete", "true")})
	f.kubeApply(heldConfigMap)
	f.patch("secret/sh.helm.release.v1.app.v1", `{"metadata": {"finalizers": ["example.test/hold"]}}`)
	f.kubectl("delete namespace NS --wait=false")
	f.succeeds("destroy", "Skipped the chart's delete hooks", "ClusterRole NS-app")
	f.exists("!clusterrole/NS-app", "namespace/NS")
}

func TestHelmDestroyWhenChartOwnsItsNamespace(t *testing.T) {
	f := newFixture(t)
	f.writeChart("chart", onlyTemplate("apiVersion: v1\nkind: Namespace\nmetadata: {name: NS}\n"))
	f.release("take_ownership = true")
	f.settles()
	f.succeeds("destroy", "!not found")
	f.exists("!namespace/NS")
}

func TestHelmDestroyWhenRecordVanishesMidway(t *testing.T) {
	f := newFixture(t)
	f.writeChart("chart", onlyTemplate(heldConfigMap))
	f.release()
	f.succeeds("apply")
	destroy := f.start("destroy")
	f.waitFor("configmap/held", ".metadata.deletionTimestamp")
	f.kubectl("delete secret -l owner=helm")
	f.patch("configmap/held", noFinalizers)
	f.ended(destroy, 0, "1 destroyed", "!not found")
}

func TestHelmDestroyNamesTheFinalizer(t *testing.T) {
	f := newFixture(t)
	f.install([]string{"templates/held.yaml", heldConfigMap}, "timeout = 2", "wait = false")
	f.fails("destroy", "Error: Helm release NS/app: timed out after 2s: ConfigMap NS/held is held by finalizer example.test/hold")
	f.patch("configmap/held", noFinalizers)
	f.succeeds("destroy")
	f.releaseIsGone()
}

func TestHelmDestroyLeavesWhatIsNotItsToDelete(t *testing.T) {
	f := newFixture(t)
	f.install([]string{
		"templates/kept.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}\n",
		"templates/widget.yaml", widget, "crds/widget.yaml", widgetCRD, "templates/hook.yaml", hook("goodbye", "post-delete", "true"),
	})
	f.kubectl("annotate --overwrite serviceaccount/app meta.helm.sh/release-name=other")
	f.quiet()
	f.kubectl("delete crd widgets.NS.example.test")
	f.succeeds("destroy", "!Warning:")
	f.releaseIsGone()
	f.exists("configmap/kept", "serviceaccount/app", "!pod/goodbye")
}

func TestHelmFailuresNeverDropState(t *testing.T) {
	f := newFixture(t)
	proxy := f.useProxy()
	f.install(nil)
	for code, text := range map[int]string{401: "Unauthorized", 403: "Forbidden", 500: "Internal Server Error", 404: "Not Found"} {
		proxy.Fail(f, failAll(code))
		f.fails("apply -refresh-only", text)
		f.fails("destroy -refresh=false", text)
	}
	proxy.Fail(f, func(r *http.Request) int {
		if r.Method == http.MethodDelete && strings.Contains(r.URL.Path, "clusterroles") {
			return http.StatusForbidden
		}
		return 0
	})
	f.fails("destroy", "deleting ClusterRole NS-app: Forbidden")
	proxy.Mend()
	f.succeeds("destroy", "1 destroyed")
	f.releaseIsGone()
}

func TestHelmSilentCluster(t *testing.T) {
	f := newFixture(t)
	proxy := f.useProxy()
	f.install(nil, `timeouts = { read = "1s", delete = "1s" }`)
	proxy.Fail(f, func(r *http.Request) int { <-r.Context().Done(); return http.StatusGatewayTimeout })
	f.fails("plan", "deadline exceeded")
	f.fails("destroy -refresh=false", "deadline exceeded")
	proxy.Close()
	f.fails("destroy", "the cluster does not answer")
	f.setenv("CAPT_FORGET_IF_UNREACHABLE=true")
	f.exits(0, "plan -detailed-exitcode", "not refreshed")
	f.succeeds("destroy", "forgotten and not deleted")
	f.exists("deployment/app")
}

func TestHelmDeletionPolicies(t *testing.T) {
	f := newFixture(t)
	f.install(nil, `deletion_policy = "protect"`)
	f.fails("plan -destroy", `deletion_policy is "protect"`)
	f.fails("apply -replace=capt_helm_release_safe.app", `deletion_policy is "protect"`)
	f.release()
	f.plans(`"protect" -> "delete"`)
	f.release(`deletion_policy = "abandon"`)
	f.settles()
	f.succeeds("destroy")
	f.equal(f.revisions(), "1:deployed")
}

func TestHelmDestroyNeedsNoChart(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.install(nil)
	f.check(os.RemoveAll(filepath.Join(f.project.Dir, "chart")))
	f.plans("Warning: Helm release NS/app: chart: there is no chart at ./chart")
	f.fails("apply", "there is no chart at ./chart")
	f.succeeds("destroy")
	f.releaseIsGone()
}
