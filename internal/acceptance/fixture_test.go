package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/harness"
)

// fixture is a Terraform project with a namespace of its own. NS in any text given to it stands for that namespace.
type fixture struct {
	*testing.T
	project *testenv.Project
	cluster *testenv.Cluster
	ns      string
	// provider is the body of the provider block.
	provider string
	// harness runs the commands, unless a real CLI does.
	harness *harness.Project
	// runner is where a provider in this process believes that it runs.
	runner *runner
	// servedHere means that the provider runs in this process.
	servedHere  bool
	proxy       *testenv.Proxy
	others      []testenv.Provider
	initialised bool
}

var namespaces atomic.Int64

func newFixture(t *testing.T) *fixture { return newFixtureWith(t, inProcess) }

func newFixtureWith(t *testing.T, cli testenv.Tool, others ...testenv.Provider) *fixture {
	t.Parallel()
	f := &fixture{T: t, ns: fmt.Sprintf("test%d", namespaces.Add(1)), others: others}
	f.newProject(cli)
	cluster, err := env.Cluster()
	f.check(err)
	f.use(cluster)
	return f
}

// another returns a second project with the same namespace and provider.
func (f *fixture) another() *fixture {
	other := *f
	other.newProject(f.project.CLI)
	return &other
}

func (f *fixture) use(cluster *testenv.Cluster) {
	f.cluster = cluster
	f.provider = fmt.Sprintf("cluster = { kubeconfig_path = %q }", cluster.Kubeconfig)
	f.check(cluster.Client().EnsureNamespace(f.Context(), f.ns, time.Minute))
	// What a test leaves would keep the stand-in busy.
	f.Cleanup(func() { cluster.StandIn.Hold(f.ns) })
}

// useOwnCluster is for tests that need CRDs or cluster-scoped names to themselves. An EKS cluster named NS gets it.
func (f *fixture) useOwnCluster() {
	cluster, err := env.NewCluster()
	f.check(err)
	f.Cleanup(cluster.Stop)
	f.use(cluster)
	env.AWS.SetEndpoint(f.ns, cluster.URL, env.CA.PEM)
}

// secondCluster is one more that tests share, and in which none may need anything to itself.
var secondCluster = sync.OnceValues(func() (*testenv.Cluster, error) { return env.NewCluster() })

func (f *fixture) useProxy() *testenv.Proxy {
	proxy, err := f.cluster.NewProxy()
	f.check(err)
	f.proxy = proxy
	f.provider = fmt.Sprintf("cluster = { kubeconfig_path = %q }", proxy.Kubeconfig)
	return proxy
}

// addEKSCluster makes the fixture's cluster the EKS cluster NS.
func (f *fixture) addEKSCluster() {
	f.check(env.StartMoto())
	f.check(env.AWS.AddCluster(testenv.Region, f.ns))
}

func failAll(code int) testenv.Fault { return func(*http.Request) int { return code } }

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

var placeholder = regexp.MustCompile(`\bNS\b`)

func (f *fixture) expand(text string) string { return placeholder.ReplaceAllString(text, f.ns) }

func (f *fixture) write(name, content string) {
	f.Helper()
	f.check(testenv.WriteFiles(f.project.Dir, map[string]string{name: f.expand(content)}))
}

func (f *fixture) read(name string) string {
	f.Helper()
	content, err := os.ReadFile(filepath.Join(f.project.Dir, name))
	f.check(err)
	return string(content)
}

func (f *fixture) writeChart(folder string, chart testenv.Chart) {
	for name, content := range chart {
		f.write(filepath.Join(folder, name), content)
	}
}

// setenv refuses, in process, the variables that libraries would read from the test's own environment instead.
func (f *fixture) setenv(entries ...string) {
	f.Helper()
	for _, entry := range entries {
		if f.harness != nil && !strings.HasPrefix(entry, "CAPT_") {
			f.Fatalf("%s needs a real CLI", entry)
		}
	}
	f.project.Env = append(f.project.Env, entries...)
}

// config writes the whole configuration.
func (f *fixture) config(format string, args ...any) {
	f.Helper()
	required := `capt = { source = "capt-project/capt" }`
	for _, other := range f.others {
		required += fmt.Sprintf("\n%s = { source = \"hashicorp/%[1]s\" }", other.Name)
	}
	text := fmt.Sprintf("terraform {\nrequired_providers {\n%s\n}\n}\nprovider \"capt\" {\n%s\n}\n", required, f.provider) + fmt.Sprintf(format, args...)
	if f.servedHere {
		// A provider in this process does not run in the project's folder.
		text = strings.ReplaceAll(text, `"./`, `"${path.cwd}/`)
	}
	f.write("main.tf", text)
	if !f.initialised {
		f.init()
	}
}

// exits runs a command and checks its exit code and output. A text that starts with ! must be absent.
func (f *fixture) exits(code int, command string, texts ...string) string {
	f.Helper()
	return f.ended(f.start(command), code, texts...)
}

func (f *fixture) ended(command *running, code int, texts ...string) string {
	f.Helper()
	result := command.wait()
	if result.Code != code {
		f.Fatalf("%s ended with %d, want %d:\n%s", command.args, result.Code, code, result.Output)
	}
	f.has(result.Output, texts...)
	return result.Output
}

// diffHeading matches the summary of a warning that is a plan's diff.
var diffHeading = regexp.MustCompile(`Warning: (?:[^W]|W[^a])*? \[[0-9a-f]{6}\]`)

// has ignores how Terraform wraps and aligns. A text that starts with ! must be absent. A diff is no "Warning:".
func (f *fixture) has(output string, texts ...string) {
	f.Helper()
	flat := testenv.Unwrap(output)
	for _, text := range texts {
		text, absent := strings.CutPrefix(f.expand(text), "!")
		searched := flat
		if text == "Warning:" {
			searched = diffHeading.ReplaceAllString(flat, "")
		}
		if strings.Contains(searched, text) == absent {
			f.Fatalf("presence of %q is %t in:\n%s", text, absent, output)
		}
	}
}

func (f *fixture) succeeds(command string, texts ...string) string {
	f.Helper()
	return f.exits(0, command, texts...)
}

func (f *fixture) fails(command string, texts ...string) {
	f.Helper()
	f.exits(1, command, texts...)
}

// plans checks that the plan is not empty.
func (f *fixture) plans(texts ...string) string {
	f.Helper()
	return f.exits(2, "plan -detailed-exitcode", texts...)
}

// warnsThenFails checks that the plan warns of a fault, and that the apply fails on it.
func (f *fixture) warnsThenFails(texts ...string) {
	f.Helper()
	f.plans(append(texts, "an apply will fail on this")...)
	f.fails("apply", texts...)
}

// quiet checks that the plan is empty and has no warning.
func (f *fixture) quiet() {
	f.Helper()
	f.exits(0, "plan -detailed-exitcode", "!Warning")
}

// settles applies, and checks that nothing is left to do.
func (f *fixture) settles(texts ...string) {
	f.Helper()
	f.succeeds("apply", texts...)
	f.quiet()
}

func (f *fixture) output(name string) string {
	f.Helper()
	return f.succeeds("output -raw " + name)
}

func (f *fixture) equal(got, want string) {
	f.Helper()
	want = f.expand(want)
	if got != want {
		f.Fatalf("got %q, want %q", got, want)
	}
}

func (f *fixture) try(tool testenv.Tool, stdin, command string, more ...string) (string, error) {
	return f.cluster.Run(tool, f.expand(stdin), append(strings.Fields(f.expand("--namespace=NS "+command)), more...)...)
}

func (f *fixture) run(tool testenv.Tool, stdin, command string, more ...string) string {
	f.Helper()
	output, err := f.try(tool, stdin, command, more...)
	f.check(err)
	return output
}

func (f *fixture) kubectl(command string, more ...string) string {
	f.Helper()
	return f.run(testenv.Kubectl, "", command, more...)
}

func (f *fixture) helm(command string, more ...string) string {
	f.Helper()
	return f.run(testenv.Helm, "", command, more...)
}

func (f *fixture) kubeApply(yaml string) {
	f.Helper()
	f.run(testenv.Kubectl, yaml, "apply --server-side -f -")
}

func (f *fixture) patch(object, patch string) {
	f.Helper()
	f.kubectl("patch --type=merge "+object+" -p", f.expand(patch))
}

func (f *fixture) get(object, path string) string {
	f.Helper()
	return f.kubectl("get "+object, "-o=jsonpath={"+path+"}")
}

// exists checks which objects exist. One that starts with ! must not.
func (f *fixture) exists(objects ...string) {
	f.Helper()
	for _, object := range objects {
		object, absent := strings.CutPrefix(object, "!")
		if (f.kubectl("get --ignore-not-found -o=name "+object) == "") != absent {
			f.Fatalf("existence of %s is %t", f.expand(object), absent)
		}
	}
}

func (f *fixture) eventually(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("gave up waiting for %s", what)
		}
	}
}

// waitFor waits until the object exists and has something at path.
func (f *fixture) waitFor(object, path string) {
	f.Helper()
	f.eventually(object+" "+path, func() bool {
		value, err := f.try(testenv.Kubectl, "", "get "+object, "-o=jsonpath={"+path+"}")
		return err == nil && value != ""
	})
}

func (f *fixture) installCRDs(crds ...testenv.CRD) {
	f.Helper()
	for _, crd := range crds {
		text, isReal := crd.YAML()
		f.Logf("%s.%s: real schema: %t", crd.Plural, crd.Group, isReal)
		f.check(f.cluster.InstallCRDs(text))
	}
}

// widgetCRD is a CRD in a group of the fixture's own.
const widgetCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.NS.example.test}
spec:
  group: NS.example.test
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, description: first, x-kubernetes-preserve-unknown-fields: true}}
`

const widget = "apiVersion: NS.example.test/v1\nkind: Widget\nmetadata: {name: one, namespace: NS}\nspec: {size: 1}\n"

// oneCLI runs a test that does not turn on how the CLIs differ. CAPT_EVERY_CLI=1 runs it on all of them.
func oneCLI(t *testing.T, cli testenv.Tool, test func(*testing.T, testenv.Tool)) {
	if os.Getenv("CAPT_EVERY_CLI") != "" {
		everyCLI(t, test)
	} else {
		test(t, cli)
	}
}

// everyCLI runs a test on current Terraform, on 1.5 and on OpenTofu.
func everyCLI(t *testing.T, test func(*testing.T, testenv.Tool)) {
	t.Parallel()
	for name, cli := range map[string]testenv.Tool{"terraform": testenv.Terraform, "terraform1.5": testenv.Terraform15, "tofu": testenv.OpenTofu} {
		t.Run(name, func(t *testing.T) { test(t, cli) })
	}
}
