//go:build e2e

package e2e_test

import (
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/awsfake"
)

// awsEnvironment leads a controller to the emulator.
func awsEnvironment(f *fixture.Fixture) []string {
	return slices.DeleteFunc(slices.Clone(f.Project.Env), func(entry string) bool { return !strings.HasPrefix(entry, "AWS_") })
}

func freePort() string {
	_, port, _ := net.SplitHostPort(testenv.FreeAddress())
	return port
}

func TestE2ECleanupRemovesWhatTheLoadBalancerControllerMade(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.UseOwnCluster()
	f.Check(fixture.Env.StartMoto())
	site := fixture.Env.AWS.NewSite(testenv.Region)
	f.WriteCleanup(site)
	f.Succeeds("apply", "!Warning:")
	tag := "elbv2.k8s.aws/cluster=" + f.NS
	users := site.SecurityGroup("users", tag)
	site.Balancer("mine-"+f.NS, users, tag)
	site.TargetGroup("mine-"+f.NS, tag)
	before := site.Balancing()
	f.Check(site.Err)

	f.Check(f.Cluster.InstallControllerCRDs("aws-load-balancer-controller"))
	certificates := f.TempDir()
	pair := fixture.Env.CA.Issue("webhook")
	f.Check(testenv.WriteFiles(certificates, map[string]string{"tls.crt": pair.Certificate, "tls.key": pair.Key}))
	controller := startController(f, "aws-load-balancer-controller", "--health-probe-bind-addr", awsEnvironment(f),
		"--cluster-name="+f.NS, "--aws-region="+testenv.Region, "--aws-vpc-id="+site.VPC, "--kubeconfig="+f.Cluster.Kubeconfig,
		"--metrics-bind-addr=0", "--webhook-bind-port="+freePort(), "--webhook-cert-dir="+certificates, "--enable-leader-election=false",
		"--enable-shield=false", "--enable-waf=false", "--enable-wafv2=false", "--feature-gates=LBCapacityReservation=false")
	f.KubeApply(fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: web, annotations: {
		service.beta.kubernetes.io/aws-load-balancer-nlb-target-type: ip, service.beta.kubernetes.io/aws-load-balancer-subnets: %q}},
		spec: {type: LoadBalancer, loadBalancerClass: service.k8s.aws/nlb, selector: {app: web}, ports: [{port: 80}]}}`, strings.Join(site.Subnets, ",")))
	patiently(f, "the load balancer", "services", func() bool { return peek(f, "service/web", ".status.loadBalancer.ingress") != "" })
	controller.Stop()

	// These are the balancer, its target group, its own security group and the one that all balancers share.
	made := slices.DeleteFunc(site.Balancing(), func(id string) bool { return slices.Contains(before, id) })
	f.Succeeds("destroy", append([]string{"4 deleted", "3 left behind"}, made...)...)
	f.Equal(fmt.Sprint(len(made), site.Balancing()), fmt.Sprint(4, before))
}

func TestE2EKarpenterDrainsWhileTheModuleIsDestroyed(t *testing.T) {
	f, registry := fixture.NewEKSFixture(t, testenv.Terraform, testenv.AWSProvider5)
	f.Check(f.Cluster.InstallControllerCRDs("karpenter"))
	f.ControlPlane(registry, "drain_timeout = 120", `karpenter_node_classes = { default = { amiFamily = "AL2023", amiSelectorTerms = [{ id = "ami-12345678" }] } }`)
	f.Succeeds("apply")
	site := fixture.Env.AWS.FindSite(testenv.Region, f.NS)
	instance := launchNode(f, site)
	startController(f, "karpenter", "", awsEnvironment(f), "--cluster-name="+f.NS, "--cluster-endpoint="+f.Cluster.URL, "--isolated-vpc",
		"--disable-leader-election", "--disable-dry-run", "--metrics-port="+freePort(), "--health-probe-port="+freePort())
	patiently(f, "the node's registration", "nodeclaims,nodes,ec2nodeclasses", func() bool {
		return strings.Contains(peek(f, "node/worker", ".metadata.finalizers"), "karpenter.sh/termination") && peek(f, "ec2nodeclass/default", ".metadata.finalizers") != ""
	})

	destroy := f.Start("destroy")
	patiently(f, "the drain", "nodeclaims,nodes", func() bool { return strings.Contains(peek(f, "node/worker", ".spec.taints"), "karpenter.sh/disrupted") })
	f.Equal(f.Get("pod/stubborn", ".metadata.deletionTimestamp"), "")
	f.Exists("--namespace=karpenter deployment/karpenter")
	patiently(f, "the deadline", "nodeclaims,pods", func() bool { return peek(f, "pod/stubborn", ".metadata.deletionTimestamp") != "" })
	// The kubelet's part.
	f.Kubectl("delete pod/stubborn --force --grace-period=0")
	// Karpenter has ended the instance, so the clean-up does not.
	f.Ended(destroy, 0, "!instance "+instance)
	f.Remain(site, []string{instance})
	f.Exists("!nodeclaims", "!nodes", "!nodepools", "!ec2nodeclasses")
}

// launchNode plays EC2 and a kubelet: it gives the default pool a node, with a pod that may not be disrupted.
func launchNode(f *fixture.Fixture, site *awsfake.Site) (instance string) {
	instance = site.Instance("kubernetes.io/cluster/"+f.NS+"=owned", "eks:eks-cluster-name="+f.NS, "karpenter.sh/nodepool=default", "karpenter.k8s.aws/ec2nodeclass=default")
	f.Check(site.Err)
	providerID := "aws:///" + testenv.Region + "a/" + instance
	f.KubeApply(fmt.Sprintf(`{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: worker, labels: {karpenter.sh/nodepool: default},
		ownerReferences: [{apiVersion: karpenter.sh/v1, kind: NodePool, name: default, uid: %s, blockOwnerDeletion: true}]},
		spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, requirements: []}}`, f.Get("nodepool/default", ".metadata.uid")))
	f.Patch("nodeclaim/worker --subresource=status", fmt.Sprintf(`{"status": {"providerID": %q, "conditions": [
		{"type": "Launched", "status": "True", "reason": "Launched", "message": "", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}}`, providerID))
	f.KubeApply(fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: worker}, spec: {providerID: %q, taints: [{key: karpenter.sh/unregistered, effect: NoExecute}]}}`, providerID))
	f.Patch("node/worker --subresource=status", `{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`)
	f.KubeApply(`{apiVersion: v1, kind: Pod, metadata: {name: stubborn, annotations: {karpenter.sh/do-not-disrupt: "true"}},
		spec: {nodeName: worker, automountServiceAccountToken: false, containers: [{name: app, image: none}]}}`)
	return instance
}

func TestE2ETrialOnAnAccount(t *testing.T) {
	f, registry := fixture.NewEKSFixture(t, testenv.Terraform, testenv.AWSProvider5)
	f.Project.Dir = filepath.Join(f.Project.Dir, "../examples/trial")
	f.Write("chart_override.tf", fmt.Sprintf("module \"eks\" {\nkarpenter_chart = { repository = %q }\n}", registry))
	terraform, err := testenv.Terraform.Path()
	f.Check(err)
	trial := exec.Command("bash", "run.sh", testenv.Region)
	trial.Dir = f.Project.Dir
	trial.Env = append(slices.Clone(f.Project.Env), "TERRAFORM="+terraform, "TF_VAR_name="+f.NS)
	output, err := trial.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	f.Has(string(output), `version = "1.34" -> "1.35"`, "The trial has passed")
}
