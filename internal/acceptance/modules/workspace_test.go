package modules_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func packedError(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return fmt.Sprintf(`Terraform encountered an error. Summary: quota. To see the full error run: echo "%s" | base64 -d | gunzip`,
		base64.StdEncoding.EncodeToString(packed.Bytes()))
}

func TestWorkspaceStatus(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	f.InstallCRDs(testenv.Workspaces, testenv.NamespacedWorkspace)
	status := func(attributes, value string) {
		f.Config("data \"capt_workspace_status\" \"w\" {\nname = \"NS\"\ntimeout = 1\n%s\n}\nlocals { w = data.capt_workspace_status.w }\n"+
			"output \"it\" { value = jsonencode(%s) }", attributes, value)
	}
	setSynced := func(synced, message string) {
		f.Patch("workspaces.tf.upbound.io/NS --subresource=status", fmt.Sprintf(`{"status": {
			"atProvider": {"checksum": "abc", "outputs": {"subnets": ["a", "b"], "size": 0.1, "nested": {"on": true}}}, "conditions": [
			{"type": "Ready", "status": "True", "reason": "Available", "lastTransitionTime": "2020-01-01T00:00:00Z"},
			{"type": "Synced", "status": %q, "reason": "Reconcile", "message": %q, "lastTransitionTime": "2020-01-01T00:00:00Z"}]}}`, synced, message))
	}
	status("", "1")
	f.Fails("plan", "Workspace NS (tf.upbound.io/v1beta1) does not exist")
	status("optional = true\nwait = true", "local.w.found")
	f.Succeeds("apply", `it = "false"`)

	f.KubeApply(`{apiVersion: tf.upbound.io/v1beta1, kind: Workspace, metadata: {name: NS},
		spec: {forProvider: {source: Inline, module: ""}, writeConnectionSecretToRef: {name: connection, namespace: NS}}}`)
	f.Kubectl("create secret generic connection --from-literal=token=correct-horse")
	setSynced("False", packedError("Error: the quota is used up\n\nmore detail"))
	status("wait = true", "1")
	f.Fails("plan", "has Ready=true and Synced=false: Error: the quota is used up")

	setSynced("True", "")
	status("wait = true", `[local.w.state, local.w.at_provider, local.w.at_provider.outputs.size == 0.1, nonsensitive(length(local.w.connection_details.token))]`)
	f.Settles("!correct-horse")
	f.Equal(f.OutputValue("it"), `["Available",{"checksum":"abc","outputs":{"nested":{"on":true},"size":0.1,"subnets":["a","b"]}},true,13]`)

	f.KubeApply(`{apiVersion: tf.m.upbound.io/v1beta1, kind: Workspace, metadata: {name: NS}, spec: {forProvider: {source: Inline, module: ""}}}`)
	status(`namespace = "NS"`, "[local.w.found, local.w.ready]")
	f.Succeeds("apply", "[true,false]")

	f.InstallCRDs(testenv.TofuWorkspaces)
	f.KubeApply(`{apiVersion: opentofu.upbound.io/v1beta1, kind: Workspace, metadata: {name: NS}, spec: {forProvider: {source: Inline, module: ""}}}`)
	status(`engine = "opentofu"`, "[local.w.found, local.w.ready]")
	f.Quiet()
	f.Kubectl("delete workspaces.tf.upbound.io/NS")
	status("", "[local.w.found, local.w.ready]")
	f.Quiet()
}

func TestNamespacedWorkspaceModule(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	f.InstallCRDs(testenv.NamespacedWorkspace, testenv.NamespacedConfigs)
	f.Check(f.Project.CopyCheckout(fixture.Env.Root, "root"))
	f.NamespacedWorkspace(`data "capt_workspace_status" "it" {
		name      = module.workspace.name
		namespace = "NS"
	}`)
	f.Settles("data.capt_workspace_status.it will be read during apply")
	f.Equal(f.Get("workspaces.tf.m.upbound.io/app", ".spec.providerConfigRef.kind} {.spec.writeConnectionSecretToRef"), `ProviderConfig {"name":"connection"}`)

	// provider-terraform adds its finalizer by writing the whole object back, without the lists that are empty.
	f.Patch("workspaces.tf.m.upbound.io/app", `{"spec": {"forProvider": {"env": null, "vars": null}}}`)
	f.Quiet()
	f.Patch("workspaces.tf.m.upbound.io/app", `{"spec": {"forProvider": {"vars": [{"key": "added", "value": "by hand"}]}}}`)
	f.Plans("differs at /spec/forProvider/vars", "!/spec/forProvider/env")
}

func TestWorkspaceMigrationIsAccepted(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	f.InstallCRDs(testenv.Workspaces, testenv.ProviderConfigs)
	f.Config(`data "capt_workspace_migration" "this" { yaml = file(%q) }
	output "yaml" { value = data.capt_workspace_migration.this.migrated_yaml }
	output "notes" { value = data.capt_workspace_migration.this.notes }`, fixture.Env.Root+"/internal/workspace/testdata/old.yaml")
	f.Succeeds("apply", "it has no remote backend")
	f.Has(f.RunTool(testenv.Kubectl, f.OutputValue("yaml"), "create --validate=strict --dry-run=server -o=name -f -"),
		"workspace.tf.upbound.io/network", "providerconfig.tf.upbound.io/legacy")
}

func TestWorkspaceModule(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	f.InstallCRDs(testenv.Workspaces, testenv.ProviderConfigs)
	f.Check(f.Project.CopyCheckout(fixture.Env.Root, "root"))
	f.Kubectl("create serviceaccount runner")
	f.Kubectl("create configmap settings --from-literal=vars=#empty")
	f.Kubectl("create secret generic other --from-literal=key=content")
	f.Config(`module "workspace" {
		source            = "../modules/workspace"
		name              = "NS"
		service_account   = { namespace = "NS", name = "runner" }
		module            = { inline = "variable \"greeting\" {}\noutput \"echo\" { value = var.greeting }" }
		vars              = { greeting = "hello" }
		env               = { TF_LOG = "off" }
		var_files         = [{ kind = "ConfigMap", namespace = "NS", name = "settings", key = "vars" }]
		credentials       = { "file.txt" = { namespace = "NS", name = "other", key = "key" } }
		connection_secret = { namespace = "NS", name = "connection" }
	}`)
	f.Settles()

	// The rendered objects, with no more than the rendered rights, carry a whole life.
	pod := f.NewPod(f.Kubectl("create token runner"))
	workspace := pod.Workspace(f.NS, f.Kubectl("get workspaces.tf.upbound.io/NS -o=jsonpath={.spec}"))
	workspace.Reconciles(true)
	f.Equal(f.SecretKey("connection", "echo"), "hello")
	workspace.Delete()
	if _, err := f.Try(testenv.Kubectl, "", "get secret/other --as=system:serviceaccount:NS:runner"); err == nil {
		t.Fatal("the service account may get any Secret")
	}
	f.Succeeds("destroy")
	f.Exists("!workspaces.tf.upbound.io/NS", "!roles")
}
