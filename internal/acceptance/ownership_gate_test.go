package acceptance

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const ownNamespace = "{apiVersion: v1, kind: Namespace, metadata: {name: NS-own}}"

func dependentNamed(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", namespace: NS-own}}"
}

func TestSavedPlanIsRefusedForOtherFiles(t *testing.T) {
	f := newFixture(t)
	f.write("one.yaml", bareConfigMap("one", "first"))
	f.fromDisk(`files = ["./one.yaml"]`)
	f.succeeds("apply")
	f.write("one.yaml", bareConfigMap("one", "reviewed"))
	f.succeeds("plan -out=saved")
	f.write("one.yaml", bareConfigMap("one", "unseen"))
	f.plans()
	f.fails("apply saved", "files_digest")
	f.equal(f.get("configmap/one", ".data.key"), "first")
}

func TestEmptiedSourceDeletesNothing(t *testing.T) {
	t.Parallel()
	for name, source := range map[string]string{
		"file": `files = ["./k8s/one.yaml", "./k8s/two.yaml"]`, "glob": `files = ["./k8s/*o*.yaml"]`, "kustomization": `kustomization = "./"`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.write("kustomization.yaml", "resources: [k8s/one.yaml, k8s/two.yaml]")
			f.write("k8s/one.yaml", bareConfigMap("one", "first"))
			f.write("k8s/two.yaml", bareConfigMap("two", "first"))
			f.fromDisk(source)
			f.succeeds("apply")
			f.write("k8s/one.yaml", "# The generator has failed.\n---\n")
			f.write("k8s/two.yaml", bareConfigMap("two", "second"))
			f.warnsThenFails("k8s/one.yaml gave objects at the last apply and gives none now", "to delete them")
			f.equal(f.get("configmap/one configmap/two", ".items[*].data.key"), "first first")
			f.succeeds("destroy")
			f.exists("!configmap/one", "!configmap/two")
		})
	}
}

func TestFilesOfAFolder(t *testing.T) {
	f := newFixture(t)
	path := func(name string) string { return filepath.Join(f.project.Dir, "m", name) }
	f.write("m/a.yaml", bareConfigMap("a", "first"))
	f.write("m/b.txt", bareConfigMap("b", "first"))
	f.write("m/always-empty.yaml", "")
	f.write("m/kept.yaml", bareConfigMap("kept", "first"))
	f.write("n/c.yaml", bareConfigMap("c", "first"))
	f.check(os.Symlink("nowhere", path("README.md")))
	f.fromDisk(`files = ["./m", "./m/b.txt", "./n"]`)
	f.settles()
	f.exists("configmap/a", "configmap/b")

	f.check(os.Remove(path("a.yaml")))
	f.settles("- delete ConfigMap NS/a")
	f.check(os.Remove(path("../n/c.yaml")))
	f.warnsThenFails("n gave objects at the last apply", "take it out of files")
	f.fromDisk(`files = ["./m", "./m/b.txt"]`)
	f.settles("- delete ConfigMap NS/c")

	f.check(os.Symlink("loop", path("loop")))
	f.warnsThenFails("too many levels")
	f.check(os.Symlink("nowhere", path("a.yaml")))
	f.warnsThenFails("a.yaml", "if it is a link")
	f.succeeds("destroy")
	f.exists("!configmap/b")
}

func TestNamespaceStaysForAnotherResourcesDependent(t *testing.T) {
	asReleaseAndManifests(t, func(f *fixture, configure applier) {
		configure([]string{ownNamespace, configMapNamed("one")})
		f.succeeds("apply")
		second := f.another()
		second.blocks(manifestsBlock("tenant", dependentNamed("precious"), protect))
		second.succeeds("apply")
		const warning = "Namespace NS-own is no longer wanted, and stays because ConfigMap NS-own/precious (holder"

		configure([]string{configMapNamed("one")})
		f.plans("= leave " + warning)
		f.settles("Warning:", warning)
		configure([]string{ownNamespace, configMapNamed("one")})
		f.settles("!Warning:")
		f.succeeds("destroy", warning)
		f.equal(f.get("namespace/NS-own", ".status.phase"), "Active")

		// What was left is taken back, and goes once it is empty.
		f.settles("!Warning:")
		second.blocks(manifestsBlock("tenant", dependentNamed("precious")))
		second.succeeds("apply")
		second.succeeds("destroy")
		f.kubectl("create configmap nobodys --namespace=NS-own")
		f.succeeds("destroy", "!Warning:")
		f.exists("!namespace/NS-own")
	})
}

func TestNamespaceStaysForEveryKindOfDependent(t *testing.T) {
	everyKind(t, func(f *fixture, k kind) {
		second := f.another()
		second.blocks(manifestsBlock("home", "{apiVersion: v1, kind: Namespace, metadata: {name: NS}}", "take_ownership = true"))
		second.succeeds("apply")
		f.blocks(k.block("this", "hello"))
		f.succeeds("apply")
		second.succeeds("destroy", "Namespace NS is no longer wanted, and stays because")
		f.quiet()
	})
}

func TestCRDStaysForAnotherStatesObjects(t *testing.T) {
	asReleaseAndManifests(t, func(f *fixture, configure applier) {
		configure([]string{widgetCRD, configMapNamed("one")})
		f.succeeds("apply")
		f.kubeApply(strings.Replace(widget, "name: one", "name: by-hand", 1))
		configure([]string{configMapNamed("one")})
		f.settles("stays because Widget NS/by-hand would go with it")

		configure([]string{widgetCRD})
		f.settles()
		f.kubectl("delete widgets.NS.example.test/by-hand")
		second := f.another()
		second.blocks(manifestsBlock("widget", widget))
		second.succeeds("apply")
		f.succeeds("destroy", "widgets.NS.example.test is no longer wanted, and stays because Widget NS/one (holder")
		second.quiet()

		f.settles()
		second.succeeds("destroy")
		f.succeeds("destroy", "!Warning:")
		f.exists("!crd/widgets.NS.example.test")
	})
}

func TestNamespaceAndDependentGoInAnyOrder(t *testing.T) {
	t.Parallel()
	for name, labels := range map[string][2]string{"namespace first": {"a", "z"}, "tenant first": {"z", "a"}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			namespace := manifestsBlock(labels[0], ownNamespace)
			f.blocks(namespace)
			f.succeeds("apply")
			f.blocks(namespace, manifestsBlock(labels[1], dependentNamed("one")), manifestsBlock(labels[1]+"2", dependentNamed("two")))
			f.succeeds("apply")
			f.succeeds("destroy -parallelism=1")
			f.kubectl("wait --for=delete namespace/NS-own --timeout=120s")
		})
	}
}

func TestNamespaceWhoseContentCannotBeListed(t *testing.T) {
	f := newFixture(t)
	proxy := f.useProxy()
	failLists := func(code int) {
		proxy.Fail(t, func(r *http.Request) int {
			if strings.HasSuffix(r.URL.Path, "-own/secrets") {
				return code
			}
			return 0
		})
	}
	f.blocks(manifestsBlock("this", ownNamespace))
	f.succeeds("apply")
	failLists(http.StatusInternalServerError)
	f.succeeds("destroy", "stays because it could not be learned what would go with it")
	f.settles()
	failLists(http.StatusForbidden)
	f.succeeds("destroy", "!Warning:")
	f.exists("!namespace/NS-own")
}

func TestHookNamespaceStaysForItsDependent(t *testing.T) {
	f := newFixture(t)
	f.install([]string{"templates/hook.yaml", `{apiVersion: v1, kind: Namespace, metadata: {name: NS-own, annotations: {helm.sh/hook: "pre-install,pre-upgrade"} } }`,
		"templates/tenant.yaml", dependentNamed("precious")})
	uid := f.uid("--namespace=NS-own configmap/precious")
	f.release(`values_object = { greeting = "new" }`)
	f.settles("stays because ConfigMap NS-own/precious")
	f.equal(f.uid("--namespace=NS-own configmap/precious"), uid)
}

func TestRenamedKubeconfigSecretFollowsTheNewPolicy(t *testing.T) {
	f := newFixture(t)
	const plain = "endpoint = \"https://cluster.example\"\nauth = { token = \"a-token\" }"
	f.kubeconfig(plain, `secret = { namespace = "NS", name = "old" }`)
	f.succeeds("apply")
	f.kubeconfig(plain, `secret = { namespace = "NS", name = "new" }`, abandon)
	f.settles()
	f.exists("secret/old", "secret/new")
}

func TestBrokenConnectionDoesNotMakeAClusterUnreachable(t *testing.T) {
	everyKind(t, func(f *fixture, k kind) {
		proxy := f.useProxy()
		reset := func(times int64) {
			var deletes atomic.Int64
			proxy.Fail(f, func(r *http.Request) int {
				if r.Method == http.MethodDelete && deletes.Add(1) <= times {
					return testenv.Reset
				}
				return 0
			})
		}
		f.blocks(k.block("this", "hello", "forget_if_unreachable = true"))
		f.succeeds("apply")
		reset(1000)
		f.fails("destroy", "!forgotten")
		reset(1)
		f.succeeds("destroy", "!forgotten")
		f.isEmpty()
	})
}

func TestClusterWideObjectHasOneResourceWhateverTheNamespace(t *testing.T) {
	f := newFixture(t)
	const role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NS}}"
	one := manifestsBlock("one", role, `namespace = "one"`)
	two := manifestsBlock("two", role, `namespace = "two"`)
	f.blocks(one, two)
	f.fails("plan", "ClusterRole NS is also named by another resource")
	f.blocks(one)
	f.succeeds("apply")
	f.blocks(one, two)
	f.fails("plan", "ClusterRole NS is also named by another resource")
}

func TestDNSSetIsNotEmptiedUnderAnotherHint(t *testing.T) {
	f := newDNSFixture(t)
	kept := f.txt("b", `["one"]`, `zone_hint = "example.test"`)
	f.blocks(f.txt("a", `["one"]`), kept)
	f.settles()
	f.blocks(f.txt("a", "[]"), kept)
	f.fails("plan", "is also named by another resource")
}
