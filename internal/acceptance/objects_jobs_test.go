package acceptance

import (
	"fmt"
	"strings"
	"testing"
)

func migration(command string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: once, namespace: NS}, spec: {backoffLimit: 0,
  template: {spec: {restartPolicy: Never, containers: [{name: a, image: registry.invalid/job, command: ["%s"]}]}}}}`, command)
}

// jobKinds configure a Job, or with "" none, and wait for it.
var jobKinds = map[string]func(f *fixture, job, more string){
	"manifests": func(f *fixture, job, more string) {
		wait := map[bool]string{true: `wait_for = [{ kind = "Job", condition = "Complete" }]`}[job != ""]
		f.blocks(manifestsBlock("this", configMapNamed("one"), job, "wait = false\n"+wait+"\n"+more))
	},
	"release": func(f *fixture, job, more string) {
		f.reshape("templates/job.yaml", job)
		f.release("wait_for_jobs = true", more)
	},
	"release with wait_for": func(f *fixture, job, more string) {
		f.reshape("templates/job.yaml", job)
		f.release(map[bool]string{true: `wait_for = [{ kind = "Job", condition = "Complete" }]`}[job != ""], `drift = { mode = "off" }`, more)
	},
}

func TestFailedJobEndsTheWaitAndRunsAgain(t *testing.T) {
	t.Parallel()
	for name, configure := range jobKinds {
		for _, when := range []string{"create", "update"} {
			t.Run(name+"/"+when, func(t *testing.T) {
				f := newFixture(t)
				if when == "update" {
					configure(f, "", "")
					f.succeeds("apply")
				}
				configure(f, migration("false"), "")
				f.fails("apply", "Job NS/once failed", "BackoffLimitExceeded", "kubectl logs --namespace NS pod/once-", "!timed out")
				first := f.uid("job/once")
				f.fails("apply", "recreate Job NS/once", "Job NS/once failed")
				second := f.uid("job/once")
				if second == first {
					t.Fatal("the Job has not run again")
				}
				configure(f, migration("true"), protect)
				f.fails("apply", `deletion_policy is "protect"`)
				f.equal(f.uid("job/once"), second)
				configure(f, migration("true"), "")
				f.settles()
				completed := f.uid("job/once")
				configure(f, strings.Replace(migration("true"), "name: once,", "name: once, labels: {a: b},", 1), "")
				f.settles("!recreate")
				f.equal(f.uid("job/once"), completed)
			})
		}
	}
}

func TestJobThatFailsUnawaitedIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	f.blocks(manifestsBlock("this", migration("false"), "wait = false"))
	f.succeeds("apply")
	f.waitFor("job/once", ".status.failed")
	f.quiet()
}
