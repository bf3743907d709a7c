package acceptance

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/awsfake"
)

// pod runs Workspaces with the commands and in the surroundings of provider-terraform: no home folder, no AWS
// variables or CLI, and on PATH only git and what that needs. Only its way into the management cluster is a file.
type pod struct {
	*fixture
	kubeconfig string
	env        []string
}

type keyRef struct{ Namespace, Name, Key string }

type workspaceSpec struct {
	ProviderConfigRef          struct{ Name string }
	WriteConnectionSecretToRef keyRef
	ForProvider                struct {
		Module   string
		InitArgs []string
		Vars     []struct{ Key, Value string }
		VarFiles []struct{ SecretKeyRef, ConfigMapKeyRef keyRef }
	}
}

type workspace struct {
	fixture
	workspaceSpec
	name string
	// outputs holds the outputs as the connection Secret has them.
	outputs map[string]string
}

func (p *pod) workspace(name, spec string) *workspace {
	w := &workspace{fixture: *p.fixture, name: name}
	w.harness = nil
	w.project = &testenv.Project{Dir: p.TempDir(), CLI: testenv.Terraform15, Env: p.env}
	p.check(json.Unmarshal([]byte(spec), &w.workspaceSpec))
	var config struct {
		Configuration string
		Credentials   []struct {
			Filename  string
			SecretRef keyRef
		}
	}
	p.check(json.Unmarshal([]byte(p.get("providerconfigs.tf.upbound.io/"+w.ProviderConfigRef.Name, ".spec")), &config))
	for _, file := range config.Credentials {
		w.write(file.Filename, w.content("secret", file.SecretRef))
	}
	w.write("crossplane-provider-config.tf", strings.NewReplacer(
		"in_cluster_config = true", fmt.Sprintf("config_path = %q", p.kubeconfig), "in_cluster = true", fmt.Sprintf("kubeconfig_path = %q", p.kubeconfig),
	).Replace(config.Configuration))
	w.write("main.tf", w.ForProvider.Module)
	w.succeeds("init -input=false " + strings.Join(w.ForProvider.InitArgs, " "))
	w.check(w.project.ForgetHashes())
	// A module without providers has no lock file.
	lock, _ := os.ReadFile(filepath.Join(w.project.Dir, ".terraform.lock.hcl"))
	if strings.Contains(string(lock), "hashicorp/aws") {
		w.attachToAWS()
	}
	if w.start("workspace select "+name).wait().Code != 0 {
		w.succeeds("workspace new " + name)
	}
	return w
}

func (w *workspace) content(kind string, ref keyRef) string {
	objects, err := kube.Decode(w.kubectl("get -o=json " + kind + "/" + ref.Name + " --namespace=" + ref.Namespace))
	w.check(err)
	return kube.DataOf(objects[0])[ref.Key]
}

// variables reads the var files anew, as every pass does.
func (w *workspace) variables() (flags string) {
	for _, variable := range w.ForProvider.Vars {
		flags += " -var=" + variable.Key + "=" + variable.Value
	}
	for i, file := range w.ForProvider.VarFiles {
		kind := "secret"
		ref := file.SecretKeyRef
		if ref.Name == "" {
			kind = "configmap"
			ref = file.ConfigMapKeyRef
		}
		w.write(fmt.Sprintf("crossplane-provider-terraform-%d.tfvars", i), w.content(kind, ref))
		flags += fmt.Sprintf(" -var-file=crossplane-provider-terraform-%d.tfvars", i)
	}
	return flags
}

// reconciles runs one pass, which must find a diff and apply it, or find none.
func (w *workspace) reconciles(diff bool, texts ...string) {
	w.Helper()
	flags := " -input=false" + w.variables()
	if !diff {
		w.exits(0, "plan -detailed-exitcode -lock=false"+flags, "!Warning:")
		return
	}
	w.exits(2, "plan -detailed-exitcode -lock=false"+flags)
	w.succeeds("apply"+flags, texts...)
	var outputs map[string]struct{ Value json.RawMessage }
	w.check(json.Unmarshal([]byte(w.succeeds("output -json")), &outputs))
	w.outputs = map[string]string{}
	for name, output := range outputs {
		text := string(output.Value)
		_ = json.Unmarshal(output.Value, &text) // Only strings lose their quotes.
		w.outputs[name] = text
	}
	if to := w.WriteConnectionSecretToRef; to.Name != "" {
		secret, err := kube.Encode([]*kube.Object{kube.NewSecret(kube.SecretRef(to.Namespace, to.Name), "Opaque", w.outputs)})
		w.check(err)
		w.run(testenv.Kubectl, secret, "apply --server-side -f - --namespace="+to.Namespace)
	}
}

func (w *workspace) delete() {
	w.Helper()
	w.succeeds("destroy -input=false" + w.variables())
	w.equal(w.succeeds("state list"), "")
	w.succeeds("workspace select default")
	w.succeeds("workspace delete -force " + w.name)
}

// fromTemplate substitutes as CAPT does, by plain replacement over the JSON of the spec.
func (p *pod) fromTemplate(template, name string, variables ...string) *workspace {
	spec := strings.ReplaceAll(p.get("--namespace=default workspacetemplate/"+template, ".spec.template.spec"), "${WORKSPACE_NAME}", p.expand(name))
	for pair := range slices.Chunk(variables, 2) {
		spec = strings.ReplaceAll(spec, "${"+pair[0]+"}", p.expand(pair[1]))
	}
	return p.workspace(p.expand(name), spec)
}

func TestWorkspaceTemplates(t *testing.T) {
	f, registry := newEKSFixture(t, testenv.Terraform15, testenv.AWSProvider5)
	f.installCRDs(testenv.WorkspaceTemplates, testenv.ProviderConfigs)
	f.applyWorkspaceExamples(registry)
	pod := f.newPod(f.kubectl("create --namespace=crossplane-system token provider-terraform"))

	spot, check := pod.fromTemplate("spot-role-create", "NS-spot-create"), pod.fromTemplate("spot-role-check", "NS-spot-check")
	spot.reconciles(true)
	spot.delete()
	check.reconciles(true, "role_exists = true")
	vpc := pod.fromTemplate("vpc-template", "NS-vpc", "cluster_name", "NS", "vpc_name", "NS-vpc", "environment", "dev")
	vpc.reconciles(true)
	plane := pod.fromTemplate("eks-controlplane-template", "NS-eks-controlplane", "cluster_name", "NS", "kubernetes_version", "v1.35.0", "region", testenv.Region)
	plane.reconciles(true)
	kubeconfig := pod.fromTemplate("eks-kubeconfig-template", "NS-kubeconfig", "cluster_name", "NS", "region", testenv.Region,
		"cluster_endpoint", plane.outputs["cluster_endpoint"], "cluster_certificate_authority_data", plane.outputs["cluster_certificate_authority_data"])
	kubeconfig.reconciles(true)
	for _, w := range []*workspace{kubeconfig, vpc, plane} {
		w.reconciles(false)
	}

	first := kubeconfig.outputs["kubeconfig"]
	f.setting("kubeconfig", "10m", "13m59s")
	time.Sleep(time.Second)
	kubeconfig.reconciles(true)
	if kubeconfig.outputs["kubeconfig"] == first {
		t.Fatal("the kubeconfig was not renewed")
	}
	f.has(f.whoIs(kubeconfig.content("secret", keyRef{"default", f.ns + "-outputs-kubeconfig", "kubeconfig"})), awsfake.AccessKey)
	f.setting("control-plane", "# demo", f.ns)
	plane.reconciles(true, `version = "1.35" -> "1.36"`, "0 destroyed")
	plane.reconciles(false)

	for _, w := range []*workspace{plane, kubeconfig, vpc} {
		w.delete()
	}
}
