package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestRefusalsAndTimeOutsRepeatNoSensitiveValue(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.check(f.cluster.InstallCRDs(f.expand(widgetCRDWithFields("blob: {type: string, format: byte}"))))
	f.blocks(objectBlock("resource", "NS.example.test/v1", "Widget", `body = { spec = { blob = sensitive("`+canary+`") } }`))
	f.tells(1, "apply", "spec.blob", "must be of type byte")

	f.write("login.env", "dsn="+canary+"\xff\n")
	f.write("kustomization.yaml", "secretGenerator: [{name: login, envs: [login.env]}]")
	f.fromDisk(`kustomization = "./"`)
	f.tells(1, "apply", "login.env", "!99 97 110 97")

	f.kubectl("create configmap app")
	patch := fmt.Sprintf("yaml = sensitive(%q)", "{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: NS}, data: {a: '"+canary+"'}}")
	f.blocks(`resource "capt_patch" "this" {`, patch, "timeout = 1", `wait_for = [{ path = ".data.a", value = "never" }]`, "}")
	f.tells(1, "apply", "has (sensitive value) at .data.a")
}

func TestSensitiveValuesOfAReleaseShowInNoPlan(t *testing.T) {
	everyCLI(t, func(t *testing.T, cli testenv.Tool) {
		f := newFixtureWith(t, cli)
		f.writeChart("chart", env.AppChart().With("templates/NOTES.txt", "Say {{ .Values.greeting }}"))
		f.write("outputs.tf", `output "revision" { value = capt_helm_release_safe.app.metadata.revision }`)
		for round, more := range []string{"", "", "lifecycle { ignore_changes = [metadata] }"} {
			f.release(fmt.Sprintf(`values = [sensitive("greeting: %s%d")]`, plainCanary, round), more)
			f.tells(0, "apply")
		}
		f.succeeds("apply -refresh-only")
		f.equal(f.output("revision"), "3")
		f.tells(0, "plan -detailed-exitcode")
		f.tells(0, "destroy")
	})
}

func TestTemplateKeepsSecretsOutOfItsPlainOutputs(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.writeChart("chart", onlyTemplate(encodings+"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: {{ $v | sha256sum }} } }").With("templates/NOTES.txt", "Plain"))
	for setting, want := range map[string]string{"set": `[false,false,"Plain",true]`, "set_sensitive": `[true,true,"Plain",true]`} {
		f.blocks(`data "capt_helm_template" "it" {`, `name = "app"`, `chart = "./chart"`, setting+` = [{ name = "dsn", value = "`+canary+`" }]`, "}",
			"locals { it = data.capt_helm_template.it }",
			jsonOutput(`[local.it.manifest == null, local.it.manifests == null, local.it.notes, nonsensitive(local.it.manifest_sensitive != "")]`))
		f.tells(0, "apply")
		f.equal(f.output("it"), want)
	}
}

func TestImportLeavesSecretsInTheCluster(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	variables := fmt.Sprintf("env: [{name: DB_PASSWORD, value: %[1]s}, {name: URL, value: 'pg://me:%[1]s@db'}, {name: MODE, value: plain}], args: [--token, %[1]s], image:", plainCanary)
	f.run(testenv.Kubectl, strings.Replace(deployment, "image:", variables, 1), "apply -f -")
	before := f.get("deployment/app", ".spec")
	block := importBlock("capt_object.this", "apps/v1//Deployment//app//NS")
	f.blocks(strings.Replace(block, "}", "provider = capt\n}", 1))
	f.tells(0, "plan -generate-config-out=generated.tf", "leaves out what may be secret", "env[DB_PASSWORD]", "env[URL]", "args", "plain")
	f.hasNoCanary(f.read("generated.tf"))
	f.blocks(block)
	f.tells(0, "apply")
	f.quiet()
	f.equal(f.get("deployment/app", ".spec"), before)
}

func TestKubeconfigFromASecretGetsNothingOfTheRunner(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	plain := f.cluster.KubeconfigFor(f.cluster.URL, f.cluster.Token)
	store := func(user string) {
		text := strings.Replace(plain, fmt.Sprintf("token: %q", f.cluster.Token), user, 1)
		f.kubeApply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: way-in}, stringData: {value: %q}}", text))
	}
	configure := func(trust string) {
		f.blocks(manifestsKind.block("this", "hello", `cluster = { secret = { name = "way-in", namespace = "NS"`+trust+" } }"))
	}
	store(fmt.Sprintf("token: %q", f.cluster.Token))
	configure("")
	f.settles()

	ran := filepath.Join(f.project.Dir, "ran")
	f.write("token", f.cluster.Token)
	for field, user := range map[string]string{
		"exec":      fmt.Sprintf("exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: touch, args: [%q]}", ran),
		"tokenFile": fmt.Sprintf("tokenFile: %q", filepath.Join(f.project.Dir, "token")),
	} {
		store(user)
		f.fails("plan", "not refreshed", "this one has "+field)
		f.fails("destroy", "CAPT_TRUST_KUBECONFIG_SECRETS")
	}
	if _, err := os.Stat(ran); err == nil {
		t.Fatal("the Secret's program has run")
	}
	store(fmt.Sprintf("tokenFile: %q", filepath.Join(f.project.Dir, "token")))
	configure(", trusted = true")
	f.settles()
	configure("")
	f.fails("apply", "this one has tokenFile")
	f.setenv("CAPT_TRUST_KUBECONFIG_SECRETS=true")
	f.succeeds("destroy")
	f.exists("!configmap/app")
}
