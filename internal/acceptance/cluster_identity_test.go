package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// twoClusters is a fixture whose kubeconfig has the contexts "test" and "other".
type twoClusters struct {
	*fixture
	other *fixture
}

func withSecondCluster(f *fixture) twoClusters {
	second, err := secondCluster()
	f.check(err)
	f.check(second.InstallFluxCRDs())
	f.check(second.Client().EnsureNamespace(f.Context(), f.ns, time.Minute))
	f.Cleanup(func() { second.StandIn.Hold(f.ns) })
	c := twoClusters{fixture: f, other: new(*f)}
	c.other.cluster = second
	c.useContext("test")
	f.provider = `cluster = { kubeconfig_path = "./kubeconfig" }`
	return c
}

func (c twoClusters) useContext(name string) {
	c.write("kubeconfig", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: %s,
clusters: [{name: test, cluster: {server: %q, certificate-authority: %[3]q}}, {name: other, cluster: {server: %q, certificate-authority: %[3]q}}],
users: [{name: test, user: {token: %[5]q}}, {name: other, user: {token: %q}}],
contexts: [{name: test, context: {cluster: test, user: test}}, {name: other, context: {cluster: other, user: other}}]}`,
		name, c.cluster.URL, env.CA.File, c.other.cluster.URL, c.cluster.Token, c.other.cluster.Token))
}

func TestAnotherClusterIsRefused(t *testing.T) {
	everyKind(t, func(f *fixture, k kind) {
		c := withSecondCluster(f)
		ours := f.uid("namespace/kube-system")
		theirs := c.other.uid("namespace/kube-system")
		f.blocks(k.block("this", "first"))
		f.succeeds("plan -out=saved")
		c.useContext("other")
		f.fails("apply saved", "cluster_id")
		c.useContext("test")
		f.succeeds("apply")

		f.blocks(k.block("this", "second"))
		f.succeeds("plan -out=saved")
		c.useContext("other")
		for _, command := range []string{"apply saved", "apply", "apply -refresh=false", "destroy", "destroy -refresh=false"} {
			f.fails(command, "the state belongs to cluster "+ours, "leads to cluster "+theirs)
		}
		f.blocks(k.block("this", "first"), manifestsBlock("new", configMapNamed("new")))
		f.fails("apply -refresh=false", "the state belongs to cluster")
		c.other.isEmpty()

		f.setenv("CAPT_ACCEPT_CLUSTER=unrelated, " + theirs)
		f.settles()
		f.setenv("CAPT_ACCEPT_CLUSTER=")
		c.other.shows(k, "first")
		f.succeeds("destroy")
		c.other.isEmpty()
		f.shows(k, "first")
	})
}

func TestOwnClusterThatNamesAnotherIsRefused(t *testing.T) {
	f := newFixture(t)
	c := withSecondCluster(f)
	in := func(context string) {
		f.blocks(manifestsBlock("this", configMapNamed("one"), fmt.Sprintf(`cluster = { kubeconfig_path = "./kubeconfig", context = %s }`, context)))
	}
	in("null")
	f.succeeds("apply")
	in(`"other"`)
	f.fails("plan", "the state belongs to cluster")
	// The `cluster` in state now leads elsewhere, which must not keep its correction from being applied.
	c.useContext("other")
	in("null")
	f.fails("plan", "the state belongs to cluster")
	f.blocks()
	f.fails("plan", "the state belongs to cluster")
	in(`"test"`)
	f.settles()
	c.other.exists("!configmap/one")

	f.blocks(manifestsBlock("this", configMapNamed("one"), fmt.Sprintf("cluster = { kubeconfig_path = %q }", f.useProxy().Kubeconfig)))
	f.settles("0 added, 1 changed, 0 destroyed")
}

func TestRebuiltClusterIsFilledAgain(t *testing.T) {
	t.Parallel()
	const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: once, namespace: NS},
  spec: {ttlSecondsAfterFinished: 3600, template: {spec: {restartPolicy: Never, containers: [{name: job, image: registry.invalid/job}]}}}}`
	for name, leadTo := range map[string]func(f *fixture) func(*testenv.Cluster){
		"at its address": func(f *fixture) func(*testenv.Cluster) {
			var current atomic.Pointer[testenv.Cluster]
			front := env.ServeTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().Forward(w, r) }))
			f.write("front", f.cluster.KubeconfigFor(front.URL, "unused"))
			f.provider = `cluster = { kubeconfig_path = "./front" }`
			return current.Store
		},
		"under its EKS name": func(f *fixture) func(*testenv.Cluster) {
			f.addEKSCluster()
			f.provider = `cluster = { eks = { name = "NS" } }`
			return func(cluster *testenv.Cluster) {
				f.check(env.AWS.DeleteCluster(testenv.Region, f.ns))
				env.AWS.SetEndpoint(f.ns, cluster.URL, env.CA.PEM)
				f.addEKSCluster()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newKindsFixture(t, inProcess)
			c := withSecondCluster(f)
			point := leadTo(f)
			point(f.cluster)
			f.blocks(releaseKind.block("this", "hello"), manifestsBlock("job", job), manifestsBlock("unwatched", configMapNamed("one"), `drift = { mode = "off" }`))
			f.succeeds("apply")
			point(c.other.cluster)
			f.settles("the cluster is a new one")
			c.other.exists("configmap/app", "configmap/one", "job/once")

			// As after a restore from a backup, this one has our marks.
			point(f.cluster)
			f.kubectl("delete job/once")
			f.blocks(releaseKind.block("this", "hello"), manifestsBlock("unwatched", configMapNamed("one"), `drift = { mode = "off" }`))
			f.succeeds("apply -target=capt_manifests.unwatched", "0 added, 0 changed")
		})
	}
}

func TestRoleWithoutRightsOnKubeSystemKnowsItsCluster(t *testing.T) {
	f := newFixture(t)
	f.blocks(manifestsBlock("this", configMapNamed("one")))
	f.succeeds("apply")
	f.useProxy().Fail(t, func(r *http.Request) int {
		if strings.HasSuffix(r.URL.Path, "/namespaces/kube-system") {
			return http.StatusForbidden
		}
		return 0
	})
	f.blocks(manifestsBlock("this", configMapNamed("one")), manifestsBlock("new", configMapNamed("two")))
	f.succeeds("plan -out=saved")
	f.proxy.Mend()
	f.succeeds("apply saved", "1 added, 0 changed")
	f.quiet()
}
