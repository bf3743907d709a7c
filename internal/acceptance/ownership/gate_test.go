package ownership_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func dependentNamed(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", namespace: NS-own}}"
}

func TestSavedPlanIsRefusedForOtherFiles(t *testing.T) {
	f := fixture.New(t)
	f.Write("one.yaml", fixture.BareConfigMap("one", "first"))
	f.FromDisk(`files = ["./one.yaml"]`)
	f.Succeeds("apply")
	f.Write("one.yaml", fixture.BareConfigMap("one", "reviewed"))
	f.Succeeds("plan -out=saved")
	f.Write("one.yaml", fixture.BareConfigMap("one", "unseen"))
	f.Plans()
	f.Fails("apply saved", "files_digest")
	f.Equal(f.Get("configmap/one", ".data.key"), "first")
}

func TestEmptiedSourceDeletesNothing(t *testing.T) {
	t.Parallel()
	for name, source := range map[string]string{
		"file": `files = ["./k8s/one.yaml", "./k8s/two.yaml"]`, "glob": `files = ["./k8s/*o*.yaml"]`, "kustomization": `kustomization = "./"`,
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture.New(t)
			f.Write("kustomization.yaml", "resources: [k8s/one.yaml, k8s/two.yaml]")
			f.Write("k8s/one.yaml", fixture.BareConfigMap("one", "first"))
			f.Write("k8s/two.yaml", fixture.BareConfigMap("two", "first"))
			f.FromDisk(source)
			f.Succeeds("apply")
			f.Write("k8s/one.yaml", "# The generator has failed.\n---\n")
			f.Write("k8s/two.yaml", fixture.BareConfigMap("two", "second"))
			f.WarnsThenFails("k8s/one.yaml gave objects at the last apply and gives none now", "to delete them")
			f.Equal(f.Get("configmap/one configmap/two", ".items[*].data.key"), "first first")
			f.Succeeds("destroy")
			f.Exists("!configmap/one", "!configmap/two")
		})
	}
}

func TestFilesOfAFolder(t *testing.T) {
	f := fixture.New(t)
	path := func(name string) string { return filepath.Join(f.Project.Dir, "m", name) }
	f.Write("m/a.yaml", fixture.BareConfigMap("a", "first"))
	f.Write("m/b.txt", fixture.BareConfigMap("b", "first"))
	f.Write("m/always-empty.yaml", "")
	f.Write("m/kept.yaml", fixture.BareConfigMap("kept", "first"))
	f.Write("n/c.yaml", fixture.BareConfigMap("c", "first"))
	f.Check(os.Symlink("nowhere", path("README.md")))
	f.FromDisk(`files = ["./m", "./m/b.txt", "./n"]`)
	f.Settles()
	f.Exists("configmap/a", "configmap/b")

	f.Check(os.Remove(path("a.yaml")))
	f.Settles("- delete ConfigMap NS/a")
	f.Check(os.Remove(path("../n/c.yaml")))
	f.WarnsThenFails("n gave objects at the last apply", "take it out of files")
	f.FromDisk(`files = ["./m", "./m/b.txt"]`)
	f.Settles("- delete ConfigMap NS/c")

	f.Check(os.Symlink("loop", path("loop")))
	f.WarnsThenFails("too many levels")
	f.Check(os.Symlink("nowhere", path("a.yaml")))
	f.WarnsThenFails("a.yaml", "if it is a link")
	f.Succeeds("destroy")
	f.Exists("!configmap/b")
}

func TestNamespaceStaysForAnotherResourcesDependent(t *testing.T) {
	fixture.AsReleaseAndManifests(t, func(f *fixture.Fixture, configure fixture.Applier) {
		configure([]string{fixture.OwnNamespace, fixture.ConfigMapNamed("one")})
		f.Succeeds("apply")
		second := f.Another()
		second.Blocks(fixture.ManifestsBlock("tenant", dependentNamed("precious"), fixture.Protect))
		second.Succeeds("apply")
		const warning = "Namespace NS-own is no longer wanted, and stays because ConfigMap NS-own/precious (holder"

		configure([]string{fixture.ConfigMapNamed("one")})
		f.Plans("= leave " + warning)
		f.Settles("Warning:", warning)
		configure([]string{fixture.OwnNamespace, fixture.ConfigMapNamed("one")})
		f.Settles("!Warning:")
		f.Succeeds("destroy", warning)
		f.Equal(f.Get("namespace/NS-own", ".status.phase"), "Active")

		// What was left is taken back, and goes once it is empty.
		f.Settles("!Warning:")
		second.Blocks(fixture.ManifestsBlock("tenant", dependentNamed("precious")))
		second.Succeeds("apply")
		second.Succeeds("destroy")
		f.Kubectl("create configmap nobodys --namespace=NS-own")
		f.Succeeds("destroy", "!Warning:")
		f.Exists("!namespace/NS-own")
	})
}

func TestNamespaceStaysForEveryKindOfDependent(t *testing.T) {
	fixture.EveryKind(t, func(f *fixture.Fixture, k fixture.Kind) {
		second := f.Another()
		second.Blocks(fixture.ManifestsBlock("home", "{apiVersion: v1, kind: Namespace, metadata: {name: NS}}", "take_ownership = true"))
		second.Succeeds("apply")
		f.Blocks(k.Block("this", "hello"))
		f.Succeeds("apply")
		second.Succeeds("destroy", "Namespace NS is no longer wanted, and stays because")
		f.Quiet()
	})
}

func TestCRDStaysForAnotherStatesObjects(t *testing.T) {
	fixture.AsReleaseAndManifests(t, func(f *fixture.Fixture, configure fixture.Applier) {
		configure([]string{fixture.WidgetCRD, fixture.ConfigMapNamed("one")})
		f.Succeeds("apply")
		f.KubeApply(strings.Replace(fixture.Widget, "name: one", "name: by-hand", 1))
		configure([]string{fixture.ConfigMapNamed("one")})
		f.Settles("stays because Widget NS/by-hand would go with it")

		configure([]string{fixture.WidgetCRD})
		f.Settles()
		f.Kubectl("delete widgets.NS.example.test/by-hand")
		second := f.Another()
		second.Blocks(fixture.ManifestsBlock("widget", fixture.Widget))
		second.Succeeds("apply")
		f.Succeeds("destroy", "widgets.NS.example.test is no longer wanted, and stays because Widget NS/one (holder")
		second.Quiet()

		f.Settles()
		second.Succeeds("destroy")
		f.Succeeds("destroy", "!Warning:")
		f.Exists("!crd/widgets.NS.example.test")
	})
}

func TestNamespaceAndDependentGoInAnyOrder(t *testing.T) {
	t.Parallel()
	for name, labels := range map[string][2]string{"namespace first": {"a", "z"}, "tenant first": {"z", "a"}} {
		t.Run(name, func(t *testing.T) {
			f := fixture.New(t)
			namespace := fixture.ManifestsBlock(labels[0], fixture.OwnNamespace)
			f.Blocks(namespace)
			f.Succeeds("apply")
			f.Blocks(namespace, fixture.ManifestsBlock(labels[1], dependentNamed("one")), fixture.ManifestsBlock(labels[1]+"2", dependentNamed("two")))
			f.Succeeds("apply")
			f.Succeeds("destroy -parallelism=1")
			f.Kubectl("wait --for=delete namespace/NS-own --timeout=120s")
		})
	}
}

func TestNamespaceWhoseContentCannotBeListed(t *testing.T) {
	f := fixture.New(t)
	proxy := f.UseProxy()
	failLists := func(code int) {
		proxy.Fail(t, func(r *http.Request) int {
			if strings.HasSuffix(r.URL.Path, "-own/secrets") {
				return code
			}
			return 0
		})
	}
	f.Blocks(fixture.ManifestsBlock("this", fixture.OwnNamespace))
	f.Succeeds("apply")
	failLists(http.StatusInternalServerError)
	f.Succeeds("destroy", "stays because it could not be learned what would go with it")
	f.Settles()
	failLists(http.StatusForbidden)
	f.Succeeds("destroy", "!Warning:")
	f.Exists("!namespace/NS-own")
}

func TestHookNamespaceStaysForItsDependent(t *testing.T) {
	f := fixture.New(t)
	f.Install([]string{"templates/hook.yaml", `{apiVersion: v1, kind: Namespace, metadata: {name: NS-own, annotations: {helm.sh/hook: "pre-install,pre-upgrade"} } }`,
		"templates/tenant.yaml", dependentNamed("precious")})
	uid := f.UID("--namespace=NS-own configmap/precious")
	f.Release(`values_object = { greeting = "new" }`)
	f.Settles("stays because ConfigMap NS-own/precious")
	f.Equal(f.UID("--namespace=NS-own configmap/precious"), uid)
}

func TestRenamedKubeconfigSecretFollowsTheNewPolicy(t *testing.T) {
	f := fixture.New(t)
	const plain = "endpoint = \"https://cluster.example\"\nauth = { token = \"a-token\" }"
	f.Kubeconfig(plain, `secret = { namespace = "NS", name = "old" }`)
	f.Succeeds("apply")
	f.Kubeconfig(plain, `secret = { namespace = "NS", name = "new" }`, fixture.Abandon)
	f.Settles()
	f.Exists("secret/old", "secret/new")
}

func TestBrokenConnectionDoesNotMakeAClusterUnreachable(t *testing.T) {
	fixture.EveryKind(t, func(f *fixture.Fixture, k fixture.Kind) {
		proxy := f.UseProxy()
		reset := func(times int64) {
			var deletes atomic.Int64
			proxy.Fail(f, func(r *http.Request) int {
				if r.Method == http.MethodDelete && deletes.Add(1) <= times {
					return testenv.Reset
				}
				return 0
			})
		}
		f.Blocks(k.Block("this", "hello", "forget_if_unreachable = true"))
		f.Succeeds("apply")
		reset(1000)
		f.Fails("destroy", "!forgotten")
		reset(1)
		f.Succeeds("destroy", "!forgotten")
		f.IsEmpty()
	})
}

func TestClusterWideObjectHasOneResourceWhateverTheNamespace(t *testing.T) {
	f := fixture.New(t)
	const role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NS}}"
	one := fixture.ManifestsBlock("one", role, `namespace = "one"`)
	two := fixture.ManifestsBlock("two", role, `namespace = "two"`)
	f.Blocks(one, two)
	f.Fails("plan", "ClusterRole NS is also named by another resource")
	f.Blocks(one)
	f.Succeeds("apply")
	f.Blocks(one, two)
	f.Fails("plan", "ClusterRole NS is also named by another resource")
}

func TestDNSSetIsNotEmptiedUnderAnotherHint(t *testing.T) {
	f := fixture.NewDNSFixture(t)
	kept := f.TXT("b", `["one"]`, `zone_hint = "example.test"`)
	f.Blocks(f.TXT("a", `["one"]`), kept)
	f.Settles()
	f.Blocks(f.TXT("a", "[]"), kept)
	f.Fails("plan", "is also named by another resource")
}
