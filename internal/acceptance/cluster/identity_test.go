package cluster_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// twoClusters is a fixture whose kubeconfig has the contexts "test" and "other".
type twoClusters struct {
	*fixture.Fixture
	other *fixture.Fixture
}

func withSecondCluster(f *fixture.Fixture) twoClusters {
	second, err := fixture.SecondCluster()
	f.Check(err)
	f.Check(second.InstallFluxCRDs())
	f.Check(second.Client().EnsureNamespace(f.Context(), f.NS, time.Minute))
	f.Cleanup(func() { second.StandIn.Hold(f.NS) })
	c := twoClusters{Fixture: f, other: new(*f)}
	c.other.Cluster = second
	c.useContext("test")
	f.Provider = `cluster = { kubeconfig_path = "./kubeconfig" }`
	return c
}

func (c twoClusters) useContext(name string) {
	c.Write("kubeconfig", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: %s,
clusters: [{name: test, cluster: {server: %q, certificate-authority: %[3]q}}, {name: other, cluster: {server: %q, certificate-authority: %[3]q}}],
users: [{name: test, user: {token: %[5]q}}, {name: other, user: {token: %q}}],
contexts: [{name: test, context: {cluster: test, user: test}}, {name: other, context: {cluster: other, user: other}}]}`,
		name, c.Cluster.URL, fixture.Env.CA.File, c.other.Cluster.URL, c.Cluster.Token, c.other.Cluster.Token))
}

func TestAnotherClusterIsRefused(t *testing.T) {
	fixture.EveryKind(t, func(f *fixture.Fixture, k fixture.Kind) {
		c := withSecondCluster(f)
		ours := f.UID("namespace/kube-system")
		theirs := c.other.UID("namespace/kube-system")
		f.Blocks(k.Block("this", "first"))
		f.Succeeds("plan -out=saved")
		c.useContext("other")
		f.Fails("apply saved", "cluster_id")
		c.useContext("test")
		f.Succeeds("apply")

		f.Blocks(k.Block("this", "second"))
		f.Succeeds("plan -out=saved")
		c.useContext("other")
		for _, command := range []string{"apply saved", "apply", "apply -refresh=false", "destroy", "destroy -refresh=false"} {
			f.Fails(command, "the state belongs to cluster "+ours, "leads to cluster "+theirs)
		}
		f.Blocks(k.Block("this", "first"), fixture.ManifestsBlock("new", fixture.ConfigMapNamed("new")))
		f.Fails("apply -refresh=false", "the state belongs to cluster")
		c.other.IsEmpty()

		f.AddEnv("CAPT_ACCEPT_CLUSTER=unrelated, " + theirs)
		f.Settles()
		f.AddEnv("CAPT_ACCEPT_CLUSTER=")
		c.other.Shows(k, "first")
		f.Succeeds("destroy")
		c.other.IsEmpty()
		f.Shows(k, "first")
	})
}

func TestOwnClusterThatNamesAnotherIsRefused(t *testing.T) {
	f := fixture.New(t)
	c := withSecondCluster(f)
	in := func(context string) {
		f.Blocks(fixture.ManifestsBlock("this", fixture.ConfigMapNamed("one"), fmt.Sprintf(`cluster = { kubeconfig_path = "./kubeconfig", context = %s }`, context)))
	}
	in("null")
	f.Succeeds("apply")
	in(`"other"`)
	f.Fails("plan", "the state belongs to cluster")
	// The `cluster` in state now leads elsewhere, which must not keep its correction from being applied.
	c.useContext("other")
	in("null")
	f.Fails("plan", "the state belongs to cluster")
	f.Blocks()
	f.Fails("plan", "the state belongs to cluster")
	in(`"test"`)
	f.Settles()
	c.other.Exists("!configmap/one")

	f.Blocks(fixture.ManifestsBlock("this", fixture.ConfigMapNamed("one"), fmt.Sprintf("cluster = { kubeconfig_path = %q }", f.UseProxy().Kubeconfig)))
	f.Settles("0 added, 1 changed, 0 destroyed")
}

func TestRebuiltClusterIsFilledAgain(t *testing.T) {
	t.Parallel()
	const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: once, namespace: NS},
  spec: {ttlSecondsAfterFinished: 3600, template: {spec: {restartPolicy: Never, containers: [{name: job, image: registry.invalid/job}]}}}}`
	for name, leadTo := range map[string]func(f *fixture.Fixture) func(*testenv.Cluster){
		"at its address": func(f *fixture.Fixture) func(*testenv.Cluster) {
			var current atomic.Pointer[testenv.Cluster]
			front := fixture.Env.ServeTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().Forward(w, r) }))
			f.Write("front", f.Cluster.KubeconfigFor(front.URL, "unused"))
			f.Provider = `cluster = { kubeconfig_path = "./front" }`
			return current.Store
		},
		"under its EKS name": func(f *fixture.Fixture) func(*testenv.Cluster) {
			f.AddEKSCluster()
			f.Provider = `cluster = { eks = { name = "NS" } }`
			return func(cluster *testenv.Cluster) {
				f.Check(fixture.Env.AWS.DeleteCluster(testenv.Region, f.NS))
				fixture.Env.AWS.SetEndpoint(f.NS, cluster.URL, fixture.Env.CA.PEM)
				f.AddEKSCluster()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture.NewKindsFixture(t, fixture.InProcess)
			c := withSecondCluster(f)
			point := leadTo(f)
			point(f.Cluster)
			f.Blocks(fixture.ReleaseKind.Block("this", "hello"), fixture.ManifestsBlock("job", job), fixture.ManifestsBlock("unwatched", fixture.ConfigMapNamed("one"), `drift = { mode = "off" }`))
			f.Succeeds("apply")
			point(c.other.Cluster)
			f.Settles("the cluster is a new one")
			c.other.Exists("configmap/app", "configmap/one", "job/once")

			// As after a restore from a backup, this one has our marks.
			point(f.Cluster)
			f.Kubectl("delete job/once")
			f.Blocks(fixture.ReleaseKind.Block("this", "hello"), fixture.ManifestsBlock("unwatched", fixture.ConfigMapNamed("one"), `drift = { mode = "off" }`))
			f.Succeeds("apply -target=capt_manifests.unwatched", "0 added, 0 changed")
		})
	}
}

func TestRoleWithoutRightsOnKubeSystemKnowsItsCluster(t *testing.T) {
	f := fixture.New(t)
	f.Blocks(fixture.ManifestsBlock("this", fixture.ConfigMapNamed("one")))
	f.Succeeds("apply")
	f.UseProxy().Fail(t, func(r *http.Request) int {
		if strings.HasSuffix(r.URL.Path, "/namespaces/kube-system") {
			return http.StatusForbidden
		}
		return 0
	})
	f.Blocks(fixture.ManifestsBlock("this", fixture.ConfigMapNamed("one")), fixture.ManifestsBlock("new", fixture.ConfigMapNamed("two")))
	f.Succeeds("plan -out=saved")
	f.Proxy.Mend()
	f.Succeeds("apply saved", "1 added, 0 changed")
	f.Quiet()
}
