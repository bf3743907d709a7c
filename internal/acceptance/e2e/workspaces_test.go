//go:build e2e

package e2e_test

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

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/awsfake"
)

// onePod is held while provider-terraform runs, since its port and the path of its service account are fixed.
var onePod sync.Mutex

// providerTerraform returns a function that starts it as its pod would, with the service account of examples/workspaces.
func providerTerraform(f *fixture.Fixture) (start func() *testenv.Controller) {
	onePod.Lock()
	f.Cleanup(onePod.Unlock)
	token := f.Kubectl("create --namespace=crossplane-system token provider-terraform")
	f.Check(testenv.WriteFiles("/run/secrets/kubernetes.io/serviceaccount", map[string]string{"token": token, "ca.crt": fixture.Env.CA.PEM, "namespace": "crossplane-system"}))
	terraform, err := testenv.Terraform15.Path()
	f.Check(err)
	server, err := url.Parse(f.Cluster.URL)
	f.Check(err)
	data := f.TempDir()
	f.Check(os.Mkdir(filepath.Join(data, "terraform"), 0o755))
	f.Check(os.Symlink(f.Project.Mirror, filepath.Join(data, "terraform", "plugins")))
	podEnv := slices.DeleteFunc(slices.Clone(f.NewPod(token).Env), func(entry string) bool { return strings.HasPrefix(entry, "TF_CLI_CONFIG_FILE=") })
	return func() *testenv.Controller {
		return startController(f, "provider-terraform", "", append(podEnv,
			"PATH="+filepath.Dir(terraform)+":/usr/bin:/bin", "XDG_DATA_DIRS="+data, "XP_TF_DIR="+f.TempDir(),
			"KUBERNETES_SERVICE_HOST="+server.Hostname(), "KUBERNETES_SERVICE_PORT="+server.Port(),
		), "--poll=40s", "--poll-jitter=0s", "--max-reconcile-rate=10")
	}
}

func newCAPTFixture(t *testing.T) (f *fixture.Fixture, startPod func() *testenv.Controller) {
	f, registry := fixture.NewEKSFixture(t, testenv.Terraform15, testenv.AWSProvider5)
	f.Check(f.Cluster.InstallControllerCRDs("provider-terraform", "capt"))
	f.ApplyWorkspaceExamples(registry)
	startPod = providerTerraform(f)
	startController(f, "capt", "--health-probe-bind-address", nil, "--metrics-bind-address=0")
	return f, startPod
}

const (
	workspaces = "workspaces.tf.upbound.io"
	captKinds  = workspaces + ",workspacetemplateapplies,captclusters,captcontrolplanes"
)

func createCAPTCluster(f *fixture.Fixture) {
	f.RunTool(testenv.Kubectl, fmt.Sprintf(`{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {name: NS}, spec: {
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
func deleteCAPTCluster(f *fixture.Fixture) {
	for _, object := range []string{"captcontrolplane/NS", "captcluster/NS", "cluster/NS"} {
		f.Kubectl("delete --namespace=default --wait=false " + object)
		patiently(f, "the end of "+object, captKinds, func() bool { return peek(f, "--namespace=default "+object, ".kind") == "" })
	}
	patiently(f, "the end of all Workspaces", captKinds, func() bool { return peek(f, "--all-namespaces "+captKinds, ".items[*].kind") == "" })
	patiently(f, "the end of the Secrets", "secrets", func() bool { return peek(f, "--namespace=default secrets", ".items[*].kind") == "" })
	// Each pass makes the state that it lacks, also one that provider-terraform starts from a stale cache.
	patiently(f, "the end of the states", "secrets", func() bool {
		return !strings.Contains(f.Kubectl("get --namespace=upbound-system secrets -o=name"), "tfstate-"+f.NS)
	})
	f.Others = []testenv.Provider{testenv.AWSProvider5}
	f.Provider = ""
	f.Config(`data "aws_eks_clusters" "all" {}
	data "aws_vpcs" "ours" { tags = { Name = "NS-vpc" } }
	data "aws_iam_roles" "ours" { name_regex = "^NS-" }
	output "left" { value = "${contains(data.aws_eks_clusters.all.names, "NS")} ${length(data.aws_vpcs.ours.ids)} ${length(data.aws_iam_roles.ours.names)}" }`)
	f.Succeeds("apply", `left = "false 0 0"`)
}

func TestE2EClusterFromCAPT(t *testing.T) {
	f, startPod := newCAPTFixture(t)
	startPod()
	createCAPTCluster(f)
	const secret = "NS-kubeconfig --namespace=default"
	patiently(f, "a kubeconfig", captKinds, func() bool { return peek(f, "secret/"+secret, ".data.value") != "" })
	first := f.SecretKey(secret, "value")
	f.Has(f.WhoIs(first), awsfake.AccessKey)
	f.Exists("nodepool/default")

	f.Setting("kubeconfig", "10m", "13m")
	f.Setting("control-plane", "# demo = { kubernetes_version = \"1.36\"", f.NS+` = { kubernetes_version = "1.36", karpenter_values = { dnsPolicy = "ClusterFirst" }`)
	patiently(f, "its renewal", captKinds, func() bool { return f.SecretKey(secret, "value") != first })
	f.Has(f.WhoIs(f.SecretKey(secret, "value")), awsfake.AccessKey)
	patiently(f, "the day-2 change", captKinds, func() bool {
		return f.Get("--namespace=karpenter deployment/karpenter", ".spec.template.spec.dnsPolicy") == "ClusterFirst"
	})
	deleteCAPTCluster(f)
	f.Exists("!nodepools", "!--namespace=karpenter deployments")
}

func TestE2EClusterIsDeletedBeforeItIsReady(t *testing.T) {
	f, startPod := newCAPTFixture(t)
	f.Setting("control-plane", `"1.14.1"`, `"`+testenv.MissingVersion+`"`)
	startPod()
	createCAPTCluster(f)
	patiently(f, "a failed apply", captKinds, func() bool {
		return strings.Contains(peek(f, workspaces+"/NS-eks-controlplane", ".status.conditions"), "Summary: Helm release karpenter/karpenter")
	})
	deleteCAPTCluster(f)
}

func preStopHook(f *fixture.Fixture) *exec.Cmd {
	runtime, err := kube.Decode(f.Read("../examples/workspaces/runtime.yaml"))
	f.Check(err)
	container := kube.Items(runtime[0], "spec", "deploymentTemplate", "spec", "template", "spec", "containers")[0]
	command := container.Object["lifecycle"].(kube.Fields)["preStop"].(kube.Fields)["exec"].(kube.Fields)["command"].([]any)
	return exec.CommandContext(f.Context(), command[0].(string), command[1].(string), command[2].(string))
}

func TestE2EProviderTerraformIsStoppedInAnApply(t *testing.T) {
	f, _ := fixture.NewEKSFixture(t, testenv.Terraform15)
	f.Check(f.Cluster.InstallControllerCRDs("provider-terraform", "capt"))
	f.ApplyWorkspaceExamples("")
	startPod := providerTerraform(f)
	slowWorkspace := func(name string) {
		f.KubeApply(fmt.Sprintf(`{apiVersion: tf.upbound.io/v1beta1, kind: Workspace, metadata: {name: %s}, spec: {providerConfigRef: {name: capt},
		  forProvider: {source: Inline, module: %q}}}`, name, fixture.ManifestsBlock("this", strings.Replace(fixture.Deployment, "name: app", "name: "+name, 1))))
	}
	f.Kubectl("create clusterrolebinding pod --clusterrole=admin --serviceaccount=crossplane-system:provider-terraform")
	isReady := func(name string) func() bool {
		return func() bool { return peek(f, workspaces+"/"+name, ".status.conditions[*].status") == "True True" }
	}

	// An eviction or a rollout: the hook, and then SIGTERM.
	pod := startPod()
	resume := f.Cluster.StandIn.Hold(f.NS)
	slowWorkspace("evicted")
	patiently(f, "the apply", workspaces, func() bool { return peek(f, "deployment/evicted", ".kind") != "" })
	hook := preStopHook(f)
	f.Check(hook.Start())
	resume()
	f.Check(hook.Wait())
	f.Check(pod.Process.Signal(syscall.SIGTERM))
	pod.Stop()
	pod = startPod()
	patiently(f, "the recovery", workspaces, isReady("evicted"))

	// A node that dies: the steps of docs/guides/workspaces.md.
	resume = f.Cluster.StandIn.Hold(f.NS)
	slowWorkspace("killed")
	patiently(f, "the apply", workspaces, func() bool { return peek(f, "deployment/killed", ".kind") != "" })
	pod.Stop()
	resume()
	startPod()
	says := func(text string) func() bool {
		return func() bool { return strings.Contains(peek(f, workspaces+"/killed", ".status.conditions"), text) }
	}
	patiently(f, "the refusal", workspaces, says("cannot determine creation result"))
	unlock(f, "killed")
	f.Kubectl("annotate " + workspaces + "/killed crossplane.io/external-create-pending- retry=1")
	patiently(f, "the recovery by hand", workspaces, isReady("killed"))
	f.Kubectl("delete " + workspaces + " --all")
	f.Exists("!deployments")
}

func unlock(f *fixture.Fixture, workspace string) {
	f.Write("backend.tf", fmt.Sprintf("terraform {\nbackend \"kubernetes\" {\nsecret_suffix = \"aws-provider-eks\"\nnamespace = \"upbound-system\"\nconfig_path = %q\n}\n}", f.Cluster.Kubeconfig))
	f.Succeeds("init")
	f.Succeeds("workspace select " + workspace)
	f.Succeeds("force-unlock -force " + f.Get("--namespace=upbound-system lease/lock-tfstate-"+workspace+"-aws-provider-eks", ".spec.holderIdentity"))
}

func TestE2ENamespacedWorkspace(t *testing.T) {
	f, _ := fixture.NewEKSFixture(t, testenv.Terraform15)
	f.Check(f.Cluster.InstallControllerCRDs("provider-terraform", "capt"))
	f.ApplyWorkspaceExamples("")
	providerTerraform(f)()
	f.NamespacedWorkspace(`data "capt_workspace_status" "it" {
		name      = module.workspace.name
		namespace = "NS"
		wait      = true
		optional  = true
	}
	output "echo" { value = data.capt_workspace_status.it.at_provider.outputs.echo }`)
	f.Settles(`echo = "hello"`)
	f.Equal(f.SecretKey("connection", "echo"), "hello")
	f.Succeeds("destroy")
	f.Exists("!workspaces.tf.m.upbound.io", "!providerconfigs.tf.m.upbound.io")
}
