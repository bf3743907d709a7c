package helm_test

import (
	"os"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestHelmContinuesFailedInstall(t *testing.T) {
	f := fixture.New(t)
	resume := f.Cluster.StandIn.Hold(f.NS)
	extra := "{{ if .Values.extra }}\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra}\n{{ end }}"
	f.WriteChart("chart", fixture.Env.AppChart().With("templates/extra.yaml", extra, "templates/hook.yaml", fixture.Hook("welcome", "post-install", "true")))
	f.Release("timeout = 4", "values_object = { extra = true }")
	f.Fails("apply", "Error: Helm release NS/app: timed out after 4s: not ready: Deployment NS/app",
		"Available=False MinimumReplicasUnavailable", "event ScalingReplicaSet", "the next apply continues it")
	uid := f.Get("deployment/app", ".metadata.uid")
	resume()
	f.Release()
	f.Settles()
	f.Equal(f.Get("deployment/app", ".metadata.uid"), uid)
	f.Exists("pod/welcome", "!configmap/extra")
}

func TestHelmRecoversFromKill(t *testing.T) {
	f := fixture.New(t)
	f.UseProxy()
	f.WriteChart("chart", fixture.Env.AppChart())
	for _, step := range []struct{ replicas, pending, after string }{
		{"1", "1:pending-install", "1:failed 2:deployed"},
		{"2", "3:pending-upgrade", "1:failed 2:superseded 3:failed 4:deployed"},
	} {
		resume := f.Cluster.StandIn.Hold(f.NS)
		f.Release("timeout = 15", "values_object = { replicas = "+step.replicas+" }")
		apply := f.Start("apply")
		f.Eventually(step.pending, func() bool { return strings.Contains(f.Revisions(), step.pending) })
		f.Kill(apply)
		resume()
		f.Settles()
		f.Equal(f.Revisions(), step.after)
	}
}

func TestHelmRecoversFromKilledUninstall(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.Install([]string{"templates/held.yaml", fixture.HeldConfigMap}, "timeout = 10")
	destroy := f.Start("destroy")
	f.WaitFor("configmap/held", ".metadata.deletionTimestamp")
	f.Kill(destroy)
	f.Patch("configmap/held", fixture.NoFinalizers)
	f.Plans("revision 1 is uninstalling")
	f.Settles()
	f.Exists("configmap/held", "deployment/app")
}

func TestHelmWaitsForSomebodyElsesUpgrade(t *testing.T) {
	f := fixture.New(t)
	f.Install(nil)
	resume := f.Cluster.StandIn.Hold(f.NS)
	upgraded := make(chan error)
	go func() {
		_, err := f.Try(testenv.Helm, "", "upgrade app --wait --set replicas=2", f.Project.Dir+"/chart")
		upgraded <- err
	}()
	f.Eventually("their upgrade", func() bool { return strings.Contains(f.Revisions(), "2:pending-upgrade") })
	proxy := f.UseProxy()
	f.Release()
	apply := f.Start("apply")
	f.Eventually("our polling", func() bool { return proxy.Requests.Load() > 12 })
	f.Equal(f.Revisions(), "1:deployed 2:pending-upgrade")
	resume()
	f.Check(<-upgraded)
	f.Ended(apply, 0)
	f.Equal(f.Revisions(), "1:superseded 2:superseded 3:deployed")
}

func TestHelmStopsOnInterrupt(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	resume := f.Cluster.StandIn.Hold(f.NS)
	f.WriteChart("chart", fixture.Env.AppChart())
	// Were the wait not cancelled, or the release left pending, the test would time out.
	f.Release("atomic = true", "timeout = 100000")
	apply := f.Start("apply")
	f.WaitFor("deployment/app", ".metadata.uid")
	f.Check(apply.Process.Signal(os.Interrupt))
	f.Ended(apply, 1)
	f.Eventually("the record", func() bool { return f.Revisions() == "1:failed" })
	resume()
	f.Settles()
}

func TestHelmRepairsFailedUpgradeUnderIgnoreChanges(t *testing.T) {
	fixture.EveryCLI(t, func(t *testing.T, cli testenv.Tool) {
		const ignore = "lifecycle { ignore_changes = [namespace, status] }"
		f := fixture.NewWith(t, cli)
		f.Install([]string{"templates/hook.yaml", fixture.Hook("migrate", "pre-upgrade", `{{ .Values.command | default "true" }}`)}, ignore)
		f.Release(ignore, `values_object = { command = "false" }`)
		f.Fails("apply", "pre-upgrade hooks failed: hook Pod NS/migrate failed: exit code 1")
		f.Release(ignore)
		f.Plans("revision 2 is failed", "!Warning:")
		f.Settles()
		f.Equal(f.Revisions(), "1:superseded 2:failed 3:deployed")
	})
}

func TestHelmAtomic(t *testing.T) {
	f := fixture.New(t)
	f.WriteChart("chart", fixture.Env.AppChart())
	f.Release("atomic = true", "values_object = { replicas = -1 }")
	f.Fails("apply", `Error: Helm release NS/app: Deployment.apps "app" is invalid`, "uninstalled, as atomic asks")
	f.Exists("!configmap/app", "!secrets -l owner=helm")
	f.Install(nil, "atomic = true")
	f.Release("atomic = true", `values_object = { replicas = -1, greeting = "new" }`)
	f.Fails("apply", "rolled back to revision 1")
	f.Equal(f.Get("configmap/app", ".data.greeting"), "hello")
	f.Plans()
	f.Release("atomic = true")
	f.Settles()
	f.Equal(f.Revisions(), "1:superseded 2:failed 3:deployed")
}

func TestHelmRefusesForeignRelease(t *testing.T) {
	f := fixture.New(t)
	f.WriteChart("chart", fixture.Env.AppChart())
	f.Helm("install app", f.Project.Dir+"/chart")
	f.Release()
	f.Fails("apply", "import it or set upgrade_install = true", "terraform import <this resource's address> NS/app")
	f.Release("upgrade_install = true")
	f.Settles()
	f.Equal(f.Revisions(), "1:deployed")
}
