package secrets_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestRefusalsAndTimeOutsRepeatNoSensitiveValue(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.Check(f.Cluster.InstallCRDs(f.Expand(fixture.WidgetCRDWithFields("blob: {type: string, format: byte}"))))
	f.Blocks(fixture.ObjectBlock("resource", "NS.example.test/v1", "Widget", `body = { spec = { blob = sensitive("`+fixture.Canary+`") } }`))
	f.Tells(1, "apply", "spec.blob", "must be of type byte")

	f.Write("login.env", "dsn="+fixture.Canary+"\xff\n")
	f.Write("kustomization.yaml", "secretGenerator: [{name: login, envs: [login.env]}]")
	f.FromDisk(`kustomization = "./"`)
	f.Tells(1, "apply", "login.env", "!99 97 110 97")

	f.Kubectl("create configmap app")
	patch := fmt.Sprintf("yaml = sensitive(%q)", "{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: NS}, data: {a: '"+fixture.Canary+"'}}")
	f.Blocks(`resource "capt_patch" "this" {`, patch, "timeout = 1", `wait_for = [{ path = ".data.a", value = "never" }]`, "}")
	f.Tells(1, "apply", "has (sensitive value) at .data.a")
}

func TestSensitiveValuesOfAReleaseShowInNoPlan(t *testing.T) {
	fixture.EveryCLI(t, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewWith(t, cli)
		f.WriteChart("chart", fixture.Env.AppChart().With("templates/NOTES.txt", "Say {{ .Values.greeting }}"))
		f.Write("outputs.tf", `output "revision" { value = capt_helm_release_safe.app.metadata.revision }`)
		for round, more := range []string{"", "", "lifecycle { ignore_changes = [metadata] }"} {
			f.Release(fmt.Sprintf(`values = [sensitive("greeting: %s%d")]`, fixture.PlainCanary, round), more)
			f.Tells(0, "apply")
		}
		f.Succeeds("apply -refresh-only")
		f.Equal(f.OutputValue("revision"), "3")
		f.Tells(0, "plan -detailed-exitcode")
		f.Tells(0, "destroy")
	})
}

func TestTemplateKeepsSecretsOutOfItsPlainOutputs(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.WriteChart("chart", fixture.OnlyTemplate(encodings+"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: {{ $v | sha256sum }} } }").With("templates/NOTES.txt", "Plain"))
	for setting, want := range map[string]string{"set": `[false,false,"Plain",true]`, "set_sensitive": `[true,true,"Plain",true]`} {
		f.Blocks(`data "capt_helm_template" "it" {`, `name = "app"`, `chart = "./chart"`, setting+` = [{ name = "dsn", value = "`+fixture.Canary+`" }]`, "}",
			"locals { it = data.capt_helm_template.it }",
			fixture.JSONOutput(`[local.it.manifest == null, local.it.manifests == null, local.it.notes, nonsensitive(local.it.manifest_sensitive != "")]`))
		f.Tells(0, "apply")
		f.Equal(f.OutputValue("it"), want)
	}
}

func TestImportLeavesSecretsInTheCluster(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	variables := fmt.Sprintf("env: [{name: DB_PASSWORD, value: %[1]s}, {name: URL, value: 'pg://me:%[1]s@db'}, {name: MODE, value: plain}], args: [--token, %[1]s], image:", fixture.PlainCanary)
	f.RunTool(testenv.Kubectl, strings.Replace(fixture.Deployment, "image:", variables, 1), "apply -f -")
	before := f.Get("deployment/app", ".spec")
	block := fixture.ImportBlock("capt_object.this", "apps/v1//Deployment//app//NS")
	f.Blocks(strings.Replace(block, "}", "provider = capt\n}", 1))
	f.Tells(0, "plan -generate-config-out=generated.tf", "leaves out what may be secret", "env[DB_PASSWORD]", "env[URL]", "args", "plain")
	f.HasNoCanary(f.Read("generated.tf"))
	f.Blocks(block)
	f.Tells(0, "apply")
	f.Quiet()
	f.Equal(f.Get("deployment/app", ".spec"), before)
}

func TestKubeconfigFromASecretGetsNothingOfTheRunner(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	plain := f.Cluster.KubeconfigFor(f.Cluster.URL, f.Cluster.Token)
	store := func(user string) {
		text := strings.Replace(plain, fmt.Sprintf("token: %q", f.Cluster.Token), user, 1)
		f.KubeApply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: way-in}, stringData: {value: %q}}", text))
	}
	configure := func(trust string) {
		f.Blocks(fixture.ManifestsKind.Block("this", "hello", `cluster = { secret = { name = "way-in", namespace = "NS"`+trust+" } }"))
	}
	store(fmt.Sprintf("token: %q", f.Cluster.Token))
	configure("")
	f.Settles()

	ran := filepath.Join(f.Project.Dir, "ran")
	f.Write("token", f.Cluster.Token)
	for field, user := range map[string]string{
		"exec":      fmt.Sprintf("exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: touch, args: [%q]}", ran),
		"tokenFile": fmt.Sprintf("tokenFile: %q", filepath.Join(f.Project.Dir, "token")),
	} {
		store(user)
		f.Fails("plan", "not refreshed", "this one has "+field)
		f.Fails("destroy", "CAPT_TRUST_KUBECONFIG_SECRETS")
	}
	if _, err := os.Stat(ran); err == nil {
		t.Fatal("the Secret's program has run")
	}
	store(fmt.Sprintf("tokenFile: %q", filepath.Join(f.Project.Dir, "token")))
	configure(", trusted = true")
	f.Settles()
	configure("")
	f.Fails("apply", "this one has tokenFile")
	f.AddEnv("CAPT_TRUST_KUBECONFIG_SECRETS=true")
	f.Succeeds("destroy")
	f.Exists("!configmap/app")
}
