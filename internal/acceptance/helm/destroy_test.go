package helm_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestHelmLifecycle(t *testing.T) {
	fixture.OneCLI(t, testenv.Terraform15, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewWith(t, cli)
		f.Install(nil, "lifecycle { ignore_changes = [namespace, status] }")
		f.Quiet()
		f.Release(`values_object = { greeting = "hi" }`, "lifecycle { ignore_changes = [namespace, status] }")
		f.Settles()
		f.Equal(f.Get("configmap/app", ".data.greeting"), "hi")
		f.Succeeds("destroy", "!Warning:")
		f.ReleaseIsGone()
	})
}

func TestHelmDestroyWhenAlreadyUninstalled(t *testing.T) {
	f := fixture.New(t)
	f.Install(nil)
	f.Helm("uninstall app")
	f.Succeeds("destroy", "!Warning:")
	f.ReleaseIsGone()
}

func TestHelmDestroySweepsAfterNamespaceIsGone(t *testing.T) {
	f := fixture.New(t)
	f.Install(nil)
	f.Kubectl("delete namespace NS")
	f.Succeeds("apply -refresh-only")
	f.Plans("the release record is gone")
	f.Succeeds("destroy", "Warning: Helm release NS/app: Removed objects that the release had left behind", "ClusterRole NS-app")
	f.ReleaseIsGone()
}

func TestHelmDestroyWhileNamespaceTerminates(t *testing.T) {
	f := fixture.New(t)
	f.Install([]string{"templates/hook.yaml", fixture.Hook("goodbye", "pre-delete", "true")})
	f.KubeApply(fixture.HeldConfigMap)
	f.Patch("secret/sh.helm.release.v1.app.v1", `{"metadata": {"finalizers": ["example.test/hold"]}}`)
	f.Kubectl("delete namespace NS --wait=false")
	f.Succeeds("destroy", "Skipped the chart's delete hooks", "ClusterRole NS-app")
	f.Exists("!clusterrole/NS-app", "namespace/NS")
}

func TestHelmDestroyWhenChartOwnsItsNamespace(t *testing.T) {
	f := fixture.New(t)
	f.WriteChart("chart", fixture.OnlyTemplate("apiVersion: v1\nkind: Namespace\nmetadata: {name: NS}\n"))
	f.Release("take_ownership = true")
	f.Settles()
	f.Succeeds("destroy", "!not found")
	f.Exists("!namespace/NS")
}

func TestHelmDestroyWhenRecordVanishesMidway(t *testing.T) {
	f := fixture.New(t)
	f.WriteChart("chart", fixture.OnlyTemplate(fixture.HeldConfigMap))
	f.Release()
	f.Succeeds("apply")
	destroy := f.Start("destroy")
	f.WaitFor("configmap/held", ".metadata.deletionTimestamp")
	f.Kubectl("delete secret -l owner=helm")
	f.Patch("configmap/held", fixture.NoFinalizers)
	f.Ended(destroy, 0, "1 destroyed", "!not found")
}

func TestHelmDestroyNamesTheFinalizer(t *testing.T) {
	f := fixture.New(t)
	f.Install([]string{"templates/held.yaml", fixture.HeldConfigMap}, "timeout = 2", "wait = false")
	f.Fails("destroy", "Error: Helm release NS/app: timed out after 2s: ConfigMap NS/held is held by finalizer example.test/hold")
	f.Patch("configmap/held", fixture.NoFinalizers)
	f.Succeeds("destroy")
	f.ReleaseIsGone()
}

func TestHelmDestroyLeavesWhatIsNotItsToDelete(t *testing.T) {
	f := fixture.New(t)
	f.Install([]string{
		"templates/kept.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}\n",
		"templates/widget.yaml", fixture.Widget, "crds/widget.yaml", fixture.WidgetCRD, "templates/hook.yaml", fixture.Hook("goodbye", "post-delete", "true"),
	})
	f.Kubectl("annotate --overwrite serviceaccount/app meta.helm.sh/release-name=other")
	f.Quiet()
	f.Kubectl("delete crd widgets.NS.example.test")
	f.Succeeds("destroy", "!Warning:")
	f.ReleaseIsGone()
	f.Exists("configmap/kept", "serviceaccount/app", "!pod/goodbye")
}

func TestHelmFailuresNeverDropState(t *testing.T) {
	f := fixture.New(t)
	proxy := f.UseProxy()
	f.Install(nil)
	for code, text := range map[int]string{401: "Unauthorized", 403: "Forbidden", 500: "Internal Server Error", 404: "Not Found"} {
		proxy.Fail(f, fixture.FailAll(code))
		f.Fails("apply -refresh-only", text)
		f.Fails("destroy -refresh=false", text)
	}
	proxy.Fail(f, func(r *http.Request) int {
		if r.Method == http.MethodDelete && strings.Contains(r.URL.Path, "clusterroles") {
			return http.StatusForbidden
		}
		return 0
	})
	f.Fails("destroy", "deleting ClusterRole NS-app: Forbidden")
	proxy.Mend()
	f.Succeeds("destroy", "1 destroyed")
	f.ReleaseIsGone()
}

func TestHelmSilentCluster(t *testing.T) {
	f := fixture.New(t)
	proxy := f.UseProxy()
	f.Install(nil, `timeouts = { read = "1s", delete = "1s" }`)
	proxy.Fail(f, func(r *http.Request) int { <-r.Context().Done(); return http.StatusGatewayTimeout })
	f.Fails("plan", "deadline exceeded")
	f.Fails("destroy -refresh=false", "deadline exceeded")
	proxy.Close()
	f.Fails("destroy", "the cluster does not answer")
	f.AddEnv("CAPT_FORGET_IF_UNREACHABLE=true")
	f.Exits(0, "plan -detailed-exitcode", "not refreshed")
	f.Succeeds("destroy", "forgotten and not deleted")
	f.Exists("deployment/app")
}

func TestHelmDeletionPolicies(t *testing.T) {
	f := fixture.New(t)
	f.Install(nil, `deletion_policy = "protect"`)
	f.Fails("plan -destroy", `deletion_policy is "protect"`)
	f.Fails("apply -replace=capt_helm_release_safe.app", `deletion_policy is "protect"`)
	f.Release()
	f.Plans(`"protect" -> "delete"`)
	f.Release(`deletion_policy = "abandon"`)
	f.Settles()
	f.Succeeds("destroy")
	f.Equal(f.Revisions(), "1:deployed")
}

func TestHelmDestroyNeedsNoChart(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.Install(nil)
	f.Check(os.RemoveAll(filepath.Join(f.Project.Dir, "chart")))
	f.Plans("Warning: Helm release NS/app: chart: there is no chart at ./chart")
	f.Fails("apply", "there is no chart at ./chart")
	f.Succeeds("destroy")
	f.ReleaseIsGone()
}
