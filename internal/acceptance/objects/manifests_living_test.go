package objects_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func workload(name, podSpec string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: NS}, spec: {selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {%s}}}}`, name, podSpec)
}

func TestStuckRolloutKeepsWhatItsPodsUse(t *testing.T) {
	t.Parallel()
	documents := func(version string) []string {
		return []string{
			fixture.ConfigMapNamed("settings-" + version), workload("app", "containers: [{name: a, image: a, envFrom: [{configMapRef: {name: settings-"+version+"}}]}]"),
			"{apiVersion: v1, kind: Service, metadata: {name: front-" + version + ", namespace: NS}, spec: {ports: [{port: 80}]}}",
		}
	}
	for name, configure := range map[string]func(f *fixture.Fixture, version, timeout string){
		"manifests": func(f *fixture.Fixture, version, timeout string) {
			f.Blocks(fixture.ManifestsBlock("this", append(documents(version), timeout)...))
		},
		"release": func(f *fixture.Fixture, version, timeout string) {
			f.Reshape("templates/all.yaml", strings.Join(documents(version), "\n---\n"))
			f.Release(timeout)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture.New(t)
			configure(f, "old", "timeout = 60")
			f.Succeeds("apply")
			resume := f.Cluster.StandIn.Hold(f.NS)
			configure(f, "new", "timeout = 2")
			f.Fails("apply", "not ready: Deployment NS/app")
			f.Exists("configmap/settings-old", "!service/front-old")
			resume()
			configure(f, "new", "timeout = 60")
			f.Settles("- delete ConfigMap NS/settings-old")
			f.Exists("!configmap/settings-old", "configmap/settings-new")
		})
	}
}

func TestRepeatedEnvNameCountsOnce(t *testing.T) {
	f := fixture.New(t)
	text := workload("app", `containers: [{name: a, image: a, env: [{name: A, value: one}, {name: B, value: "$(A) $$(A)"}, {name: A, value: "$(A):two"}]}]`)
	f.Blocks(fixture.ManifestsBlock("this", text, "wait = false"))
	f.Settles("!Warning:")
	f.Equal(f.Get("deployment/app", ".spec.template.spec.containers[0].env"), `[{"name":"B","value":"one $$(A)"},{"name":"A","value":"one:two"}]`)

	f.Kubectl("delete deployment/app")
	f.RunTool(testenv.Kubectl, text, "create -f -")
	f.Blocks(fixture.ManifestsBlock("this", text, "wait = false\ntake_ownership = true"))
	f.Settles()
}

func TestKindThatAControllerBringsIsAwaited(t *testing.T) {
	f := fixture.New(t)
	const shape = "{apiVersion: NS.example.test/v1, kind: Shape, metadata: {name: one, namespace: NS}}"
	f.Blocks(fixture.ManifestsBlock("this", shape, fixture.ConfigMapNamed("controller")))
	apply := f.Start("apply")
	f.WaitFor("configmap/controller", ".metadata.uid")
	f.KubeApply(strings.Replace(fixture.InRole("crds", fixture.ShapeCRD)[1], "Namespaced", "Cluster", 1))
	f.Ended(apply, 0, "!Warning:")
	f.Exists("shapes.NS.example.test/one")
	f.Succeeds("plan")
	f.Succeeds("destroy")
	f.Exists("!shapes.NS.example.test/one", "!configmap/controller")
}

func TestRemovedAPIVersionNamesItsSuccessor(t *testing.T) {
	f := fixture.New(t)
	for removed, successor := range map[string]string{
		"policy/v1beta1, kind: PodDisruptionBudget": "use policy/v1",
		"extensions/v1beta1, kind: Ingress":         "use networking.k8s.io/v1",
		"policy/v1beta1, kind: PodSecurityPolicy":   "no successor",
	} {
		f.Blocks(fixture.ManifestsBlock("this", "{apiVersion: "+removed+", metadata: {name: a, namespace: NS}}"))
		f.WarnsThenFails(successor, "!timed out")
		f.Succeeds("destroy")
	}
	f.Provider += "\nstrict_plan = true"
	f.Reshape("templates/old.yaml", "{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: a}}")
	f.Release()
	f.Fails("plan", "use policy/v1")
}

func TestImmutableFieldNamesTheWayOut(t *testing.T) {
	f := fixture.New(t)
	const frozen = "{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: NS}, immutable: true, data: {a: %s}}"
	f.Blocks(fixture.ManifestsBlock("this", fmt.Sprintf(frozen, "one")))
	f.Succeeds("apply")
	f.Blocks(fixture.ManifestsBlock("this", fmt.Sprintf(frozen, "two")))
	f.WarnsThenFails("set recreate_immutable = true")
}

func TestVariablesInFilesAndKustomizations(t *testing.T) {
	t.Parallel()
	for name, source := range map[string]string{
		"files":         `files = ["./shared/all.yaml"]`,
		"kustomization": "kustomization = \"./overlay\"\nkustomize = { load_restrictor = \"none\" }",
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture.New(t)
			f.Write("overlay/kustomization.yaml", "resources: [../shared/all.yaml]")
			f.Write("shared/all.yaml", strings.Join([]string{
				"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata:\n  port: ${count}\n  text: ${text}\n  kept: $${HOME}\n  loud: ${secret^^}\n  usual: ${unset:=default}",
				"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: script, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}\ndata:\n  run: echo ${HOME} $${PID}",
				strings.Replace(workload("app", `containers: [{name: a, image: a, env: [{name: A, value: "${size}"}]}]`), "spec: {selector", `spec: {replicas: ${count}, selector`, 1),
			}, "\n---\n"))
			if name == "kustomization" {
				// kustomize reads the file before the variables are filled in, and so needs it to be YAML.
				f.Write("shared/all.yaml", strings.Replace(f.Read("shared/all.yaml"), "replicas: ${count}, ", "", 1))
				f.Write("overlay/kustomization.yaml", "resources: [../shared/all.yaml]\npatches:\n- path: count.yaml")
				f.Write("overlay/count.yaml", "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: app, namespace: NS}\nspec:\n  replicas: ${count}")
				f.Blocks(`resource "capt_manifests" "this" { kustomization = "./overlay" }`)
				f.Fails("plan", `load_restrictor = "none"`)
			}
			configure := func(variables, secret string) {
				f.Config("resource \"capt_manifests\" \"this\" {\nnamespace = \"NS\"\nwait = false\n%s\nvariables = { %s }\nsensitive_variables = { secret = %q }\n}", source, variables, secret)
			}
			configure(`count = 2`, "first")
			f.Fails("plan", `variable "text" is not set`)
			const variables = `count = 2, size = 3, text = "a: b\n- c"`
			configure(variables, "first")
			f.Settles("!Warning:")
			f.Equal(f.Get("configmap/app", ".data"), `{"kept":"${HOME}","loud":"FIRST","port":"2","text":"a: b\n- c","usual":"default"}`)
			f.Equal(f.Get("configmap/script", ".data.run"), "echo ${HOME} $${PID}")
			f.Equal(f.Get("deployment/app", ".spec.replicas} {..env"), `2 [{"name":"A","value":"3"}]`)
			configure(variables, fixture.PlainCanary)
			f.Tells(0, "apply", "data.loud")
		})
	}
}

func TestTwoKeysMayGiveOneRecord(t *testing.T) {
	f := fixture.NewDNSFixture(t)
	entry := func(key, name, value string) string {
		return fmt.Sprintf(`%s = { fqdn = "%s.NS.example.test", type = "CNAME", rdata = ["%s.example.test."] },`, key, name, value)
	}
	apply := func(check, other string, entries ...string) {
		f.Helper()
		f.Records(0, strings.Join(entries, " "))
		f.Settles("!Warning")
		f.Resolves("check.NS.example.test", "CNAME", check)
		f.Resolves("other.NS.example.test", "CNAME", other)
	}
	const one, two = "300 one.example.test.", "300 two.example.test."
	f.Records(0, entry("a", "check", "one")+entry("b", "check", "two"))
	f.Fails("plan", "with another content")
	apply(one, "", entry("a", "check", "one"), entry("b", "check", "one"))
	apply(one, "", entry("b", "check", "one"))
	apply(one, "", entry("b", "check", "one"), entry("c", "CHECK", "one"))
	apply(two, "", entry("b", "check", "two"), entry("c", "check", "two"))
	apply(two, two, entry("b", "other", "two"), entry("c", "check", "two"))
	apply("", two, entry("b", "other", "two"), entry("c", "other", "two"))
	apply("", two, entry("c", "other", "two"))
	apply("", "")
}
