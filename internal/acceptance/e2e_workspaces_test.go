//go:build e2e

package acceptance

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/awsfake"
)

// onePod is held while provider-terraform runs, since its port and the path of its service account are fixed.
var onePod sync.Mutex

// providerTerraform returns a function that starts it as its pod would, with the service account of examples/workspaces.
func (f *fixture) providerTerraform() (start func() *testenv.Controller) {
	onePod.Lock()
	f.Cleanup(onePod.Unlock)
	token := f.kubectl("create --namespace=crossplane-system token provider-terraform")
	f.check(testenv.WriteFiles("/run/secrets/kubernetes.io/serviceaccount", map[string]string{"token": token, "ca.crt": env.CA.PEM, "namespace": "crossplane-system"}))
	terraform, err := testenv.Terraform15.Path()
	f.check(err)
	server, err := url.Parse(f.cluster.URL)
	f.check(err)
	data := f.TempDir()
	f.check(os.Mkdir(filepath.Join(data, "terraform"), 0o755))
	f.check(os.Symlink(f.project.Mirror, filepath.Join(data, "terraform", "plugins")))
	podEnv := slices.DeleteFunc(slices.Clone(f.newPod(token).env), func(entry string) bool { return strings.HasPrefix(entry, "TF_CLI_CONFIG_FILE=") })
	return func() *testenv.Controller {
		return f.startController("provider-terraform", "", append(podEnv,
			"PATH="+filepath.Dir(terraform)+":/usr/bin:/bin", "XDG_DATA_DIRS="+data, "XP_TF_DIR="+f.TempDir(),
			"KUBERNETES_SERVICE_HOST="+server.Hostname(), "KUBERNETES_SERVICE_PORT="+server.Port(),
		), "--poll=40s", "--poll-jitter=0s", "--max-reconcile-rate=10")
	}
}

func newCAPTFixture(t *testing.T) (f *fixture, startPod func() *testenv.Controller) {
	f, registry := newEKSFixture(t, testenv.Terraform15, testenv.AWSProvider5)
	f.check(f.cluster.InstallControllerCRDs("provider-terraform", "capt"))
	f.applyWorkspaceExamples(registry)
	startPod = f.providerTerraform()
	f.startController("capt", "--health-probe-bind-address", nil, "--metrics-bind-address=0")
	return f, startPod
}

const (
	workspaces = "workspaces.tf.upbound.io"
	captKinds  = workspaces + ",workspacetemplateapplies,captclusters,captcontrolplanes"
)

func (f *fixture) createCAPTCluster() {
	f.run(testenv.Kubectl, fmt.Sprintf(`{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {name: NS}, spec: {
  infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: CAPTCluster, name: NS},
  controlPlaneRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: CAPTControlPlane, name: NS}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: CAPTCluster, metadata: {name: NS},
 spec: {region: %[1]s, vpcTemplateRef: {name: vpc-template, namespace: default}}}
---
{apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: CAPTControlPlane, metadata: {name: NS},
 spec: {version: "1.35", workspaceTemplateRef: {name: eks-controlplane-template, namespace: default}, controlPlaneConfig: {region: %[1]s}}}`,
		testenv.Region), "apply --server-side --namespace=default -f -")
}

// deleteCAPTCluster deletes in Cluster API's order, and checks that nothing is left.
func (f *fixture) deleteCAPTCluster() {
	for _, object := range []string{"captcontrolplane/NS", "captcluster/NS", "cluster/NS"} {
		f.kubectl("delete --namespace=default --wait=false " + object)
		f.patiently("the end of "+object, captKinds, func() bool { return f.peek("--namespace=default "+object, ".kind") == "" })
	}
	f.patiently("the end of all Workspaces", captKinds, func() bool { return f.peek("--all-namespaces "+captKinds, ".items[*].kind") == "" })
	f.patiently("the end of the Secrets", "secrets", func() bool { return f.peek("--namespace=default secrets", ".items[*].kind") == "" })
	// Each pass makes the state that it lacks, also one that provider-terraform starts from a stale cache.
	f.patiently("the end of the states", "secrets", func() bool {
		return !strings.Contains(f.kubectl("get --namespace=upbound-system secrets -o=name"), "tfstate-"+f.ns)
	})
	f.others = []testenv.Provider{testenv.AWSProvider5}
	f.provider = ""
	f.config(`data "aws_eks_clusters" "all" {}
	data "aws_vpcs" "ours" { tags = { Name = "NS-vpc" } }
	data "aws_iam_roles" "ours" { name_regex = "^NS-" }
	output "left" { value = "${contains(data.aws_eks_clusters.all.names, "NS")} ${length(data.aws_vpcs.ours.ids)} ${length(data.aws_iam_roles.ours.names)}" }`)
	f.succeeds("apply", `left = "false 0 0"`)
}

func TestE2EClusterFromCAPT(t *testing.T) {
	f, startPod := newCAPTFixture(t)
	startPod()
	f.createCAPTCluster()
	const secret = "NS-kubeconfig --namespace=default"
	f.patiently("a kubeconfig", captKinds, func() bool { return f.peek("secret/"+secret, ".data.value") != "" })
	first := f.secretKey(secret, "value")
	f.has(f.whoIs(first), awsfake.AccessKey)
	f.exists("nodepool/default")

	f.setting("kubeconfig", "10m", "13m")
	f.setting("control-plane", "# demo = { kubernetes_version = \"1.36\"", f.ns+` = { kubernetes_version = "1.36", karpenter_values = { dnsPolicy = "ClusterFirst" }`)
	f.patiently("its renewal", captKinds, func() bool { return f.secretKey(secret, "value") != first })
	f.has(f.whoIs(f.secretKey(secret, "value")), awsfake.AccessKey)
	f.patiently("the day-2 change", captKinds, func() bool {
		return f.get("--namespace=karpenter deployment/karpenter", ".spec.template.spec.dnsPolicy") == "ClusterFirst"
	})
	f.deleteCAPTCluster()
	f.exists("!nodepools", "!--namespace=karpenter deployments")
}

func TestE2EClusterIsDeletedBeforeItIsReady(t *testing.T) {
	f, startPod := newCAPTFixture(t)
	f.setting("control-plane", `"1.14.1"`, `"`+testenv.MissingVersion+`"`)
	startPod()
	f.createCAPTCluster()
	f.patiently("a failed apply", captKinds, func() bool {
		return strings.Contains(f.peek(workspaces+"/NS-eks-controlplane", ".status.conditions"), "Summary: Helm release karpenter/karpenter")
	})
	f.deleteCAPTCluster()
}

func (f *fixture) preStopHook() *exec.Cmd {
	runtime, err := kube.Decode(f.read("../examples/workspaces/runtime.yaml"))
	f.check(err)
	container := kube.Items(runtime[0], "spec", "deploymentTemplate", "spec", "template", "spec", "containers")[0]
	command := container.Object["lifecycle"].(kube.Fields)["preStop"].(kube.Fields)["exec"].(kube.Fields)["command"].([]any)
	return exec.CommandContext(f.Context(), command[0].(string), command[1].(string), command[2].(string))
}

func TestE2EProviderTerraformIsStoppedInAnApply(t *testing.T) {
	f, _ := newEKSFixture(t, testenv.Terraform15)
	f.check(f.cluster.InstallControllerCRDs("provider-terraform", "capt"))
	f.applyWorkspaceExamples("")
	startPod := f.providerTerraform()
	slowWorkspace := func(name string) {
		f.kubeApply(fmt.Sprintf(`{apiVersion: tf.upbound.io/v1beta1, kind: Workspace, metadata: {name: %s}, spec: {providerConfigRef: {name: capt},
		  forProvider: {source: Inline, module: %q}}}`, name, manifestsBlock("this", strings.Replace(deployment, "name: app", "name: "+name, 1))))
	}
	f.kubectl("create clusterrolebinding pod --clusterrole=admin --serviceaccount=crossplane-system:provider-terraform")
	isReady := func(name string) func() bool {
		return func() bool { return f.peek(workspaces+"/"+name, ".status.conditions[*].status") == "True True" }
	}

	// An eviction or a rollout: the hook, and then SIGTERM.
	pod := startPod()
	resume := f.cluster.StandIn.Hold(f.ns)
	slowWorkspace("evicted")
	f.patiently("the apply", workspaces, func() bool { return f.peek("deployment/evicted", ".kind") != "" })
	hook := f.preStopHook()
	f.check(hook.Start())
	resume()
	f.check(hook.Wait())
	f.check(pod.Process.Signal(syscall.SIGTERM))
	pod.Stop()
	pod = startPod()
	f.patiently("the recovery", workspaces, isReady("evicted"))

	// A node that dies: the steps of docs/guides/workspaces.md.
	resume = f.cluster.StandIn.Hold(f.ns)
	slowWorkspace("killed")
	f.patiently("the apply", workspaces, func() bool { return f.peek("deployment/killed", ".kind") != "" })
	pod.Stop()
	resume()
	startPod()
	says := func(text string) func() bool {
		return func() bool { return strings.Contains(f.peek(workspaces+"/killed", ".status.conditions"), text) }
	}
	f.patiently("the refusal", workspaces, says("cannot determine creation result"))
	f.unlock("killed")
	f.kubectl("annotate " + workspaces + "/killed crossplane.io/external-create-pending- retry=1")
	f.patiently("the recovery by hand", workspaces, isReady("killed"))
	f.kubectl("delete " + workspaces + " --all")
	f.exists("!deployments")
}

func (f *fixture) unlock(workspace string) {
	f.write("backend.tf", fmt.Sprintf("terraform {\nbackend \"kubernetes\" {\nsecret_suffix = \"aws-provider-eks\"\nnamespace = \"upbound-system\"\nconfig_path = %q\n}\n}", f.cluster.Kubeconfig))
	f.succeeds("init")
	f.succeeds("workspace select " + workspace)
	f.succeeds("force-unlock -force " + f.get("--namespace=upbound-system lease/lock-tfstate-"+workspace+"-aws-provider-eks", ".spec.holderIdentity"))
}

func TestE2ENamespacedWorkspace(t *testing.T) {
	f, _ := newEKSFixture(t, testenv.Terraform15)
	f.check(f.cluster.InstallControllerCRDs("provider-terraform", "capt"))
	f.applyWorkspaceExamples("")
	f.providerTerraform()()
	f.namespacedWorkspace(`data "capt_workspace_status" "it" {
		name      = module.workspace.name
		namespace = "NS"
		wait      = true
		optional  = true
	}
	output "echo" { value = data.capt_workspace_status.it.at_provider.outputs.echo }`)
	f.settles(`echo = "hello"`)
	f.equal(f.secretKey("connection", "echo"), "hello")
	f.succeeds("destroy")
	f.exists("!workspaces.tf.m.upbound.io", "!providerconfigs.tf.m.upbound.io")
}
