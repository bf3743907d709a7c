package acceptance

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/awsfake"
)

func (f *fixture) controlPlane(registry string, inputs ...string) {
	f.Helper()
	f.config(`module "vpc" {
		source       = "../modules/vpc"
		name         = "NS"
		cluster_name = "NS"
	}
	module "eks" {
		source          = "../modules/eks-control-plane"
		region          = %q
		cluster_name    = "NS"
		vpc_id          = module.vpc.vpc_id
		private_subnets = module.vpc.private_subnets
		karpenter_chart = { repository = %q }
		%s
	}
	output "outputs" { value = jsonencode({ for name in ["cluster_name", "cluster_endpoint"] : name => module.eks[name] }) }
	output "karpenter" { value = jsonencode(module.eks.karpenter) }`, testenv.Region, registry, strings.Join(inputs, "\n"))
}

// karpenterUIDs identifies what a hand-over or a migration must not recreate.
func (f *fixture) karpenterUIDs() string {
	f.Helper()
	return f.get("--namespace=karpenter deployment/karpenter nodepool/default ec2nodeclass/default", ".items[*].metadata.uid") +
		f.get("--namespace=karpenter secrets -l owner=helm", ".items[*].metadata.uid")
}

// editEKS lays inputs over those of the module.
func (f *fixture) editEKS(inputs ...string) {
	f.write("edit_override.tf", "module \"eks\" {\n"+strings.Join(inputs, "\n")+"\n}")
}

func (f *fixture) updatedInOrder(paths ...string) {
	f.Helper()
	updated := env.AWS.Updated(f.ns)
	var order []int
	for _, path := range paths {
		order = append(order, slices.Index(updated, path))
	}
	if order[0] < 0 || !slices.IsSorted(order) {
		f.Fatalf("updated in the order %q", updated)
	}
}

func (f *fixture) cleanup(site *awsfake.Site, attributes ...string) {
	f.Helper()
	f.blocks(cleanupBlock(append(attributes, fmt.Sprintf("vpc_id = %q", site.VPC))...))
}

func (f *fixture) remain(site *awsfake.Site, among []string, names ...string) {
	f.Helper()
	f.equal(fmt.Sprint(site.Existing(among)), fmt.Sprint(names))
}

// failAWS fails the requests of this project alone.
func (f *fixture) failAWS(fault awsfake.Fault) {
	f.setenv("AWS_ACCESS_KEY_ID=AKIA" + f.ns)
	var fired atomic.Bool
	env.AWS.Fail("AKIA"+f.ns, func(action string) string {
		code := fault(action)
		fired.CompareAndSwap(false, code != "")
		return code
	})
	f.Cleanup(func() { f.equal(fmt.Sprint("the fault fired: ", fired.Load()), "the fault fired: true") })
}

func (f *fixture) newPod(token string) *pod {
	root := f.TempDir()
	for _, name := range []string{"git", "basename", "sed", "uname"} {
		program, err := exec.LookPath(name)
		f.check(errors.Join(err, os.Symlink(program, filepath.Join(root, name))))
	}
	f.check(testenv.WriteFiles(root, map[string]string{"kubeconfig": f.cluster.KubeconfigFor(f.cluster.URL, token)}))
	kept := slices.DeleteFunc(slices.Clone(f.project.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"HOME", "PATH", "AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}, name)
	})
	return &pod{fixture: f, kubeconfig: filepath.Join(root, "kubeconfig"), env: append(kept, "PATH="+root)}
}

// setting edits a file of eks-settings.
func (f *fixture) setting(key, from, to string) {
	const settings = "--namespace=default configmap/eks-settings"
	text := strings.Replace(f.get(settings, ".data."+key+`\.tfvars`), from, to, 1)
	f.patch(settings, fmt.Sprintf(`{"data": {"%s.tfvars": %q}}`, key, text))
}

// applyWorkspaceExamples applies examples/workspaces, and has git find the modules in the checkout.
func (f *fixture) applyWorkspaceExamples(registry string) {
	repository, err := env.TaggedRepository()
	f.check(err)
	f.setenv("GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repository+".insteadOf", "GIT_CONFIG_VALUE_0=https://github.com/capt-project/terraform-provider-capt.git")
	f.kubectl("create namespace upbound-system")
	f.kubectl("create namespace crossplane-system")
	f.kubectl("create --namespace=crossplane-system serviceaccount provider-terraform")
	f.kubectl("create --namespace=crossplane-system secret generic aws-creds",
		"--from-literal=credentials=[default]\naws_access_key_id = "+awsfake.AccessKey+"\naws_secret_access_key = "+awsfake.SecretKey)
	for _, name := range []string{"vpc", "control-plane", "kubeconfig", "spot-role-check", "spot-role-create", "provider-configs", "settings", "rbac"} {
		_, err := f.cluster.Run(testenv.Kubectl, "", "apply", "--validate=strict", "-f", filepath.Join(env.Root, "examples/workspaces", name+".yaml"))
		f.check(err)
	}
	f.setting("control-plane", "defaults = {", fmt.Sprintf("defaults = {\nkarpenter_chart = { repository = %q }", registry))
}

func (f *fixture) namespacedWorkspace(more string) {
	f.kubectl("create configmap settings", `--from-literal=vars=greeting = "hello"`)
	f.config(`module "workspace" {
		source            = "../modules/workspace"
		name              = "app"
		namespace         = "NS"
		service_account   = { namespace = "crossplane-system", name = "provider-terraform" }
		state_namespace   = "NS"
		module            = { inline = "variable \"greeting\" {}\noutput \"echo\" { value = var.greeting }" }
		var_files         = [{ kind = "ConfigMap", name = "settings", key = "vars" }]
		connection_secret = { name = "connection" }
	}
	%s`, more)
}
