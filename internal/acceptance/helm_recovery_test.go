package acceptance

import (
	"os"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestHelmContinuesFailedInstall(t *testing.T) {
	f := newFixture(t)
	resume := f.cluster.StandIn.Hold(f.ns)
	extra := "{{ if .Values.extra }}\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra}\n{{ end }}"
	f.writeChart("chart", env.AppChart().With("templates/extra.yaml", extra, "templates/hook.yaml", hook("welcome", "post-install", "true")))
	f.release("timeout = 4", "values_object = { extra = true }")
	f.fails("apply", "Error: Helm release NS/app: timed out after 4s: not ready: Deployment NS/app",
		"Available=False MinimumReplicasUnavailable", "event ScalingReplicaSet", "the next apply continues it")
	uid := f.get("deployment/app", ".metadata.uid")
	resume()
	f.release()
	f.settles()
	f.equal(f.get("deployment/app", ".metadata.uid"), uid)
	f.exists("pod/welcome", "!configmap/extra")
}

func TestHelmRecoversFromKill(t *testing.T) {
	f := newFixture(t)
	f.useProxy()
	f.writeChart("chart", env.AppChart())
	for _, step := range []struct{ replicas, pending, after string }{
		{"1", "1:pending-install", "1:failed 2:deployed"},
		{"2", "3:pending-upgrade", "1:failed 2:superseded 3:failed 4:deployed"},
	} {
		resume := f.cluster.StandIn.Hold(f.ns)
		f.release("timeout = 15", "values_object = { replicas = "+step.replicas+" }")
		apply := f.start("apply")
		f.eventually(step.pending, func() bool { return strings.Contains(f.revisions(), step.pending) })
		f.kill(apply)
		resume()
		f.settles()
		f.equal(f.revisions(), step.after)
	}
}

func TestHelmRecoversFromKilledUninstall(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.install([]string{"templates/held.yaml", heldConfigMap}, "timeout = 10")
	destroy := f.start("destroy")
	f.waitFor("configmap/held", ".metadata.deletionTimestamp")
	f.kill(destroy)
	f.patch("configmap/held", noFinalizers)
	f.plans("revision 1 is uninstalling")
	f.settles()
	f.exists("configmap/held", "deployment/app")
}

func TestHelmWaitsForSomebodyElsesUpgrade(t *testing.T) {
	f := newFixture(t)
	f.install(nil)
	resume := f.cluster.StandIn.Hold(f.ns)
	upgraded := make(chan error)
	go func() {
		_, err := f.try(testenv.Helm, "", "upgrade app --wait --set replicas=2", f.project.Dir+"/chart")
		upgraded <- err
	}()
	f.eventually("their upgrade", func() bool { return strings.Contains(f.revisions(), "2:pending-upgrade") })
	proxy := f.useProxy()
	f.release()
	apply := f.start("apply")
	f.eventually("our polling", func() bool { return proxy.Requests.Load() > 12 })
	f.equal(f.revisions(), "1:deployed 2:pending-upgrade")
	resume()
	f.check(<-upgraded)
	f.ended(apply, 0)
	f.equal(f.revisions(), "1:superseded 2:superseded 3:deployed")
}

func TestHelmStopsOnInterrupt(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	resume := f.cluster.StandIn.Hold(f.ns)
	f.writeChart("chart", env.AppChart())
	// Were the wait not cancelled, or the release left pending, the test would time out.
	f.release("atomic = true", "timeout = 100000")
	apply := f.start("apply")
	f.waitFor("deployment/app", ".metadata.uid")
	f.check(apply.process.Signal(os.Interrupt))
	f.ended(apply, 1)
	f.eventually("the record", func() bool { return f.revisions() == "1:failed" })
	resume()
	f.settles()
}

func TestHelmRepairsFailedUpgradeUnderIgnoreChanges(t *testing.T) {
	everyCLI(t, func(t *testing.T, cli testenv.Tool) {
		const ignore = "lifecycle { ignore_changes = [namespace, status] }"
		f := newFixtureWith(t, cli)
		f.install([]string{"templates/hook.yaml", hook("migrate", "pre-upgrade", `{{ .Values.command | default "true" }}`)}, ignore)
		f.release(ignore, `values_object = { command = "false" }`)
		f.fails("apply", "pre-upgrade hooks failed: hook Pod NS/migrate failed: exit code 1")
		f.release(ignore)
		f.plans("revision 2 is failed", "!Warning:")
		f.settles()
		f.equal(f.revisions(), "1:superseded 2:failed 3:deployed")
	})
}

func TestHelmAtomic(t *testing.T) {
	f := newFixture(t)
	f.writeChart("chart", env.AppChart())
	f.release("atomic = true", "values_object = { replicas = -1 }")
	f.fails("apply", `Error: Helm release NS/app: Deployment.apps "app" is invalid`, "uninstalled, as atomic asks")
	f.exists("!configmap/app", "!secrets -l owner=helm")
	f.install(nil, "atomic = true")
	f.release("atomic = true", `values_object = { replicas = -1, greeting = "new" }`)
	f.fails("apply", "rolled back to revision 1")
	f.equal(f.get("configmap/app", ".data.greeting"), "hello")
	f.plans()
	f.release("atomic = true")
	f.settles()
	f.equal(f.revisions(), "1:superseded 2:failed 3:deployed")
}

func TestHelmRefusesForeignRelease(t *testing.T) {
	f := newFixture(t)
	f.writeChart("chart", env.AppChart())
	f.helm("install app", f.project.Dir+"/chart")
	f.release()
	f.fails("apply", "import it or set upgrade_install = true", "terraform import <this resource's address> NS/app")
	f.release("upgrade_install = true")
	f.settles()
	f.equal(f.revisions(), "1:deployed")
}
