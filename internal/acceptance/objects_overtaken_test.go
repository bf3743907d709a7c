package acceptance

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// overtakeDryRun runs kubectl between a plan's read of an object and its next dry run, as a controller might.
func (f *fixture) overtakeDryRun(command string) {
	var started, succeeded atomic.Bool
	f.proxy.Watch(func(r *http.Request) {
		if !r.URL.Query().Has("dryRun") {
			return
		}
		isFirst := !started.Swap(true)
		if isFirst {
			_, err := f.try(testenv.Kubectl, "", command)
			succeeded.Store(err == nil)
		}
	})
	f.Cleanup(func() {
		if !succeeded.Load() {
			f.Errorf("no dry run was overtaken by %q", command)
		}
	})
}

func TestWriteAfterOurReadIsNoDrift(t *testing.T) {
	f := newFixture(t)
	f.useProxy()
	f.manifests([]string{configMapNamed("settings")})
	f.succeeds("apply")
	// An object that others write to is compared by a dry run.
	f.kubectl("annotate configmap/settings theirs=first")

	f.overtakeDryRun("annotate --overwrite configmap/settings theirs=second")
	f.quiet()

	f.kubectl(`patch configmap/settings -p {"data":{"key":"edited"}}`)
	f.overtakeDryRun("annotate --overwrite configmap/settings theirs=third")
	f.plans("differs at /data/key", "!theirs")

	f.overtakeDryRun("delete configmap/settings")
	f.plans("ConfigMap NS/settings is missing")
}

func TestWriteAfterOurReadIsNotInOurDiff(t *testing.T) {
	f := newFixture(t)
	f.useProxy()
	const unwatched = `drift = { mode = "off" }`
	f.manifests([]string{configMapNamed("settings")}, unwatched)
	f.succeeds("apply")
	f.kubectl("annotate configmap/settings theirs=first")

	f.manifests([]string{strings.Replace(configMapNamed("settings"), "value", "changed", 1)}, unwatched)
	f.overtakeDryRun("annotate --overwrite configmap/settings theirs=second")
	f.plans("~ data.key", "!theirs")
}
