//go:build e2e

package acceptance

import (
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/awsfake"
)

// awsEnvironment leads a controller to the emulator.
func (f *fixture) awsEnvironment() []string {
	return slices.DeleteFunc(slices.Clone(f.project.Env), func(entry string) bool { return !strings.HasPrefix(entry, "AWS_") })
}

func freePort() string {
	_, port, _ := net.SplitHostPort(testenv.FreeAddress())
	return port
}

func TestE2ECleanupRemovesWhatTheLoadBalancerControllerMade(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.useOwnCluster()
	f.check(env.StartMoto())
	site := env.AWS.NewSite(testenv.Region)
	f.cleanup(site)
	f.succeeds("apply", "!Warning:")
	tag := "elbv2.k8s.aws/cluster=" + f.ns
	users := site.SecurityGroup("users", tag)
	site.Balancer("mine-"+f.ns, users, tag)
	site.TargetGroup("mine-"+f.ns, tag)
	before := site.Balancing()
	f.check(site.Err)

	f.check(f.cluster.InstallControllerCRDs("aws-load-balancer-controller"))
	certificates := f.TempDir()
	pair := env.CA.Issue("webhook")
	f.check(testenv.WriteFiles(certificates, map[string]string{"tls.crt": pair.Certificate, "tls.key": pair.Key}))
	controller := f.startController("aws-load-balancer-controller", "--health-probe-bind-addr", f.awsEnvironment(),
		"--cluster-name="+f.ns, "--aws-region="+testenv.Region, "--aws-vpc-id="+site.VPC, "--kubeconfig="+f.cluster.Kubeconfig,
		"--metrics-bind-addr=0", "--webhook-bind-port="+freePort(), "--webhook-cert-dir="+certificates, "--enable-leader-election=false",
		"--enable-shield=false", "--enable-waf=false", "--enable-wafv2=false", "--feature-gates=LBCapacityReservation=false")
	f.kubeApply(fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: web, annotations: {
		service.beta.kubernetes.io/aws-load-balancer-nlb-target-type: ip, service.beta.kubernetes.io/aws-load-balancer-subnets: %q}},
		spec: {type: LoadBalancer, loadBalancerClass: service.k8s.aws/nlb, selector: {app: web}, ports: [{port: 80}]}}`, strings.Join(site.Subnets, ",")))
	f.patiently("the load balancer", "services", func() bool { return f.peek("service/web", ".status.loadBalancer.ingress") != "" })
	controller.Stop()

	// These are the balancer, its target group, its own security group and the one that all balancers share.
	made := slices.DeleteFunc(site.Balancing(), func(id string) bool { return slices.Contains(before, id) })
	f.succeeds("destroy", append([]string{"4 deleted", "3 left behind"}, made...)...)
	f.equal(fmt.Sprint(len(made), site.Balancing()), fmt.Sprint(4, before))
}

func TestE2EKarpenterDrainsWhileTheModuleIsDestroyed(t *testing.T) {
	f, registry := newEKSFixture(t, testenv.Terraform, testenv.AWSProvider5)
	f.check(f.cluster.InstallControllerCRDs("karpenter"))
	f.controlPlane(registry, "drain_timeout = 120", `karpenter_node_classes = { default = { amiFamily = "AL2023", amiSelectorTerms = [{ id = "ami-12345678" }] } }`)
	f.succeeds("apply")
	site := env.AWS.FindSite(testenv.Region, f.ns)
	instance := f.launchNode(site)
	f.startController("karpenter", "", f.awsEnvironment(), "--cluster-name="+f.ns, "--cluster-endpoint="+f.cluster.URL, "--isolated-vpc",
		"--disable-leader-election", "--disable-dry-run", "--metrics-port="+freePort(), "--health-probe-port="+freePort())
	f.patiently("the node's registration", "nodeclaims,nodes,ec2nodeclasses", func() bool {
		return strings.Contains(f.peek("node/worker", ".metadata.finalizers"), "karpenter.sh/termination") && f.peek("ec2nodeclass/default", ".metadata.finalizers") != ""
	})

	destroy := f.start("destroy")
	f.patiently("the drain", "nodeclaims,nodes", func() bool { return strings.Contains(f.peek("node/worker", ".spec.taints"), "karpenter.sh/disrupted") })
	f.equal(f.get("pod/stubborn", ".metadata.deletionTimestamp"), "")
	f.exists("--namespace=karpenter deployment/karpenter")
	f.patiently("the deadline", "nodeclaims,pods", func() bool { return f.peek("pod/stubborn", ".metadata.deletionTimestamp") != "" })
	// The kubelet's part.
	f.kubectl("delete pod/stubborn --force --grace-period=0")
	// Karpenter has ended the instance, so the clean-up does not.
	f.ended(destroy, 0, "!instance "+instance)
	f.remain(site, []string{instance})
	f.exists("!nodeclaims", "!nodes", "!nodepools", "!ec2nodeclasses")
}

// launchNode plays EC2 and a kubelet: it gives the default pool a node, with a pod that may not be disrupted.
func (f *fixture) launchNode(site *awsfake.Site) (instance string) {
	instance = site.Instance("kubernetes.io/cluster/"+f.ns+"=owned", "eks:eks-cluster-name="+f.ns, "karpenter.sh/nodepool=default", "karpenter.k8s.aws/ec2nodeclass=default")
	f.check(site.Err)
	providerID := "aws:///" + testenv.Region + "a/" + instance
	f.kubeApply(fmt.Sprintf(`{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: worker, labels: {karpenter.sh/nodepool: default},
		ownerReferences: [{apiVersion: karpenter.sh/v1, kind: NodePool, name: default, uid: %s, blockOwnerDeletion: true}]},
		spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, requirements: []}}`, f.get("nodepool/default", ".metadata.uid")))
	f.patch("nodeclaim/worker --subresource=status", fmt.Sprintf(`{"status": {"providerID": %q, "conditions": [
		{"type": "Launched", "status": "True", "reason": "Launched", "message": "", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}}`, providerID))
	f.kubeApply(fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: worker}, spec: {providerID: %q, taints: [{key: karpenter.sh/unregistered, effect: NoExecute}]}}`, providerID))
	f.patch("node/worker --subresource=status", `{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`)
	f.kubeApply(`{apiVersion: v1, kind: Pod, metadata: {name: stubborn, annotations: {karpenter.sh/do-not-disrupt: "true"}},
		spec: {nodeName: worker, automountServiceAccountToken: false, containers: [{name: app, image: none}]}}`)
	return instance
}

func TestE2ETrialOnAnAccount(t *testing.T) {
	f, registry := newEKSFixture(t, testenv.Terraform, testenv.AWSProvider5)
	f.project.Dir = filepath.Join(f.project.Dir, "../examples/trial")
	f.write("chart_override.tf", fmt.Sprintf("module \"eks\" {\nkarpenter_chart = { repository = %q }\n}", registry))
	terraform, err := testenv.Terraform.Path()
	f.check(err)
	trial := exec.Command("bash", "run.sh", testenv.Region)
	trial.Dir = f.project.Dir
	trial.Env = append(slices.Clone(f.project.Env), "TERRAFORM="+terraform, "TF_VAR_name="+f.ns)
	output, err := trial.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	f.has(string(output), `version = "1.34" -> "1.35"`, "The trial has passed")
}
