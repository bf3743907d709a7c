package objects_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
)

func migration(command string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: once, namespace: NS}, spec: {backoffLimit: 0,
  template: {spec: {restartPolicy: Never, containers: [{name: a, image: registry.invalid/job, command: ["%s"]}]}}}}`, command)
}

// jobKinds configure a Job, or with "" none, and wait for it.
var jobKinds = map[string]func(f *fixture.Fixture, job, more string){
	"manifests": func(f *fixture.Fixture, job, more string) {
		wait := map[bool]string{true: `wait_for = [{ kind = "Job", condition = "Complete" }]`}[job != ""]
		f.Blocks(fixture.ManifestsBlock("this", fixture.ConfigMapNamed("one"), job, "wait = false\n"+wait+"\n"+more))
	},
	"release": func(f *fixture.Fixture, job, more string) {
		f.Reshape("templates/job.yaml", job)
		f.Release("wait_for_jobs = true", more)
	},
	"release with wait_for": func(f *fixture.Fixture, job, more string) {
		f.Reshape("templates/job.yaml", job)
		f.Release(map[bool]string{true: `wait_for = [{ kind = "Job", condition = "Complete" }]`}[job != ""], `drift = { mode = "off" }`, more)
	},
}

func TestFailedJobEndsTheWaitAndRunsAgain(t *testing.T) {
	t.Parallel()
	for name, configure := range jobKinds {
		for _, when := range []string{"create", "update"} {
			t.Run(name+"/"+when, func(t *testing.T) {
				f := fixture.New(t)
				if when == "update" {
					configure(f, "", "")
					f.Succeeds("apply")
				}
				configure(f, migration("false"), "")
				f.Fails("apply", "Job NS/once failed", "BackoffLimitExceeded", "kubectl logs --namespace NS pod/once-", "!timed out")
				first := f.UID("job/once")
				f.Fails("apply", "recreate Job NS/once", "Job NS/once failed")
				second := f.UID("job/once")
				if second == first {
					t.Fatal("the Job has not run again")
				}
				configure(f, migration("true"), fixture.Protect)
				f.Fails("apply", `deletion_policy is "protect"`)
				f.Equal(f.UID("job/once"), second)
				configure(f, migration("true"), "")
				f.Settles()
				completed := f.UID("job/once")
				configure(f, strings.Replace(migration("true"), "name: once,", "name: once, labels: {a: b},", 1), "")
				f.Settles("!recreate")
				f.Equal(f.UID("job/once"), completed)
			})
		}
	}
}

func TestJobThatFailsUnawaitedIsLeftAlone(t *testing.T) {
	f := fixture.New(t)
	f.Blocks(fixture.ManifestsBlock("this", migration("false"), "wait = false"))
	f.Succeeds("apply")
	f.WaitFor("job/once", ".status.failed")
	f.Quiet()
}
