package objects_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// overtakeDryRun runs kubectl between a plan's read of an object and its next dry run, as a controller might.
func overtakeDryRun(f *fixture.Fixture, command string) {
	var started, succeeded atomic.Bool
	f.Proxy.Watch(func(r *http.Request) {
		if !r.URL.Query().Has("dryRun") {
			return
		}
		isFirst := !started.Swap(true)
		if isFirst {
			_, err := f.Try(testenv.Kubectl, "", command)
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
	f := fixture.New(t)
	f.UseProxy()
	f.Manifests([]string{fixture.ConfigMapNamed("settings")})
	f.Succeeds("apply")
	// An object that others write to is compared by a dry run.
	f.Kubectl("annotate configmap/settings theirs=first")

	overtakeDryRun(f, "annotate --overwrite configmap/settings theirs=second")
	f.Quiet()

	f.Kubectl(`patch configmap/settings -p {"data":{"key":"edited"}}`)
	overtakeDryRun(f, "annotate --overwrite configmap/settings theirs=third")
	f.Plans("differs at /data/key", "!theirs")

	overtakeDryRun(f, "delete configmap/settings")
	f.Plans("ConfigMap NS/settings is missing")
}

func TestWriteAfterOurReadIsNotInOurDiff(t *testing.T) {
	f := fixture.New(t)
	f.UseProxy()
	const unwatched = `drift = { mode = "off" }`
	f.Manifests([]string{fixture.ConfigMapNamed("settings")}, unwatched)
	f.Succeeds("apply")
	f.Kubectl("annotate configmap/settings theirs=first")

	f.Manifests([]string{strings.Replace(fixture.ConfigMapNamed("settings"), "value", "changed", 1)}, unwatched)
	overtakeDryRun(f, "annotate --overwrite configmap/settings theirs=second")
	f.Plans("~ data.key", "!theirs")
}
