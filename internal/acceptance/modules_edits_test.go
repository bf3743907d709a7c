package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// spareParts are what the edits change to.
const spareParts = `resource "aws_kms_key" "other" {}
resource "aws_subnet" "spare" {
	for_each          = { a = 100, c = 101 }
	vpc_id            = module.vpc.vpc_id
	availability_zone = "` + testenv.Region + `${each.key}"
	cidr_block        = "10.0.${each.value}.0/24"
}
output "key" { value = module.eks.kms_key_arn }`

func TestEditsOfARunningCluster(t *testing.T) {
	f, registry := newEKSFixture(t, testenv.Terraform15, testenv.AWSProvider5)
	f.write("spare.tf", spareParts)
	// No refusal stops a first create, though the key and the subnets are unknown then.
	f.controlPlane(registry, `kubernetes_version = "1.34"`, "node_groups = { small = {} }", `security_groups = { extra = {} }`, "zonal_shift = true")
	f.settles()

	// One plan gives all its refusals.
	f.editEKS(`kubernetes_version = "1.36"`, "kms_key = aws_kms_key.other", "private_subnets = [for subnet in aws_subnet.spare : subnet.id]",
		`karpenter_namespace = "other"`, `karpenter_node_role_name = "other"`, "security_groups = {}")
	f.fails("plan", "Apply 1.35 first", "would drop "+f.output("key"), "EKS keeps a cluster in", "This plan changes karpenter_namespace",
		"This plan changes karpenter_node_role", "This plan changes security_groups.extra", "deletes Fargate profile coredns", "EKS cannot change its subnet_ids")
	f.editEKS(`kubernetes_version = "1.33"`, fmt.Sprintf("kms_key = { arn = %q }", f.output("key")), "enable_fargate = false", "node_groups = { renamed = {} }")
	f.fails("plan", `rollback_to_version = "1.33"`, "the module's own key", "deletes Fargate profile karpenter", "renamed is only being created")
	f.editEKS("node_groups = { small = { min_size = 2 } }")
	f.fails("plan -replace=module.eks.aws_kms_key.this[0]", "would drop "+f.output("key"), "Scale it first")
	f.editEKS()
	f.fails("plan -replace=module.vpc.aws_subnet.private[0]", "new or replaced in this plan", "deletes Fargate profile coredns")
	f.editEKS(`service_cidr = "172.21.0.0/16"`)
	f.fails("plan", "this plan would replace the EKS cluster")
	f.editEKS(`allow_disruption = ["node_groups.small"]`)
	f.succeeds(`apply -replace=module.eks.aws_eks_node_group.this["small"]`, "1 destroyed")

	// The two steps that a refusal names.
	const standby = `fargate_profiles = { standby = { subnet_ids = [aws_subnet.spare["a"].id], selectors = [{ namespace = "kube-system" }, { namespace = "karpenter" }] } }`
	const large = `node_groups = { %s large = { instance_types = ["m7i.xlarge"], subnet_ids = [aws_subnet.spare["a"].id] } }`
	f.editEKS(standby, fmt.Sprintf(large, "small = {},"))
	f.succeeds("apply", "0 destroyed")
	moved := []string{standby, fmt.Sprintf(large, ""), "control_plane_subnets = module.vpc.private_subnets", "private_subnets = [for subnet in aws_subnet.spare : subnet.id]"}
	f.editEKS(moved...)
	f.succeeds("apply", `["coredns"].aws_eks_fargate_profile.this must be replaced`)

	// EKS upgrades the cluster by itself.
	f.check(env.AWS.SetVersion(testenv.Region, f.ns, "1.35"))
	f.fails("plan", "the cluster runs 1.35, so this would be a rollback")
	f.editEKS(append(moved, `rollback_to_version = "v1.34.0"`)...)
	f.plans(`version = "1.35" -> "1.34"`, "set force_update_version = true")
	f.editEKS("kms_key = aws_kms_key.other")
	f.succeeds("destroy")
}

func TestClusterIsReplacedWithAllThatIsRefusedOtherwise(t *testing.T) {
	f, registry := newEKSFixture(t, testenv.OpenTofu, testenv.AWSProvider)
	f.write("spare.tf", spareParts)
	f.write("vpc_override.tf", "module \"vpc\" {\nenable_ipv6 = true\n}")
	f.controlPlane(registry, "enable_karpenter = false", "node_groups = { small = {} }")
	f.succeeds("apply", "!Warning:")
	f.check(env.AWS.EnableZonalShift(testenv.Region, f.ns))
	f.quiet()

	f.editEKS("prevent_replacement = false", `ip_family = "ipv6"`, `kubernetes_version = "1.33"`, "kms_key = aws_kms_key.other",
		`node_groups = { small = { instance_types = ["m7i.large"], force_update_version = true, update_config = { max_unavailable = 2 }, timeouts = { update = "3h" } } }`)
	f.settles("aws_eks_cluster.this must be replaced", `attachment.more["cni_ipv6"]: Creation complete`, `attachment.this["cni_ipv6"]: Creation complete`)
	f.has(f.succeeds("show"), `ip_family = "ipv6"`, "http_put_response_hop_limit = 1", "max_unavailable = 2")
	f.editEKS()
	f.succeeds("destroy")
}

func TestHardenedExample(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform, testenv.AWSProvider5)
	f.addEKSCluster()
	f.check(env.AWS.DeleteCluster(testenv.Region, f.ns))
	f.check(f.project.CopyCheckout(env.Root, "examples/hardened"))
	f.setenv("TF_CLI_ARGS_apply=-parallelism=30", "TF_CLI_ARGS_destroy=-parallelism=30")
	f.write("terraform.tfvars", "name = \"NS\"\nadmin_role_arn = \"arn:aws:iam::123456789012:role/admin\"")
	f.write("outputs.tf", jsonOutput("[module.eks.cluster_arn, module.eks.cluster_iam_role_name, module.eks.eks_managed_node_groups, keys(module.eks.access_entries)]"))
	f.init()
	f.settles("aws_flow_log.this[0]: Creation complete", `authentication_mode = "API"`, "!cluster_creator[0]",
		`!node_group_role["system"].aws_iam_role_policy_attachment.this["AmazonEKS_CNI_Policy"]`)
	f.has(f.output("it"), ":cluster/NS", "NS-cluster-", ":nodegroup/NS/system", `["platform"]`)
	f.editEKS(`authentication_mode = "API_AND_CONFIG_MAP"`)
	f.fails("plan", "This plan changes authentication_mode")

	// EKS blocks a rollback after an upgrade, unless it is forced.
	f.editEKS(`kubernetes_version = "1.36"`)
	f.succeeds("apply -target=module.eks.aws_eks_cluster.this")
	f.editEKS(`rollback_to_version = "1.35"`)
	f.fails("apply", "set force_update_version = true", "kubelet version skew")
	f.editEKS(`rollback_to_version = "1.35"`, "force_update_version = true")
	f.succeeds("apply", "!Warning:")

	// What was deleted by hand is rebuilt, or destroyed.
	f.editEKS()
	f.check(env.AWS.DeleteNodeGroup(testenv.Region, f.ns, "system"))
	f.plans(`aws_eks_node_group.this["system"] will be created`)
	f.check(env.AWS.DeleteCluster(testenv.Region, f.ns))
	f.plans("aws_eks_cluster.this will be created")
	f.succeeds("destroy")
}

func TestGuardThatCannotAskEKS(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15)
	f.addEKSCluster()
	f.check(env.AWS.SetVersion(testenv.Region, f.ns, "1.35"))
	guard := func(version string) {
		f.config(`resource "capt_cluster_guard" "this" {
			cluster_arn        = "arn:aws:eks:%s:123456789012:cluster/NS"
			kubernetes_version = %q
			key_arn            = "key"
			subnet_ids         = []
			lifecycle {
				postcondition {
					condition     = length(self.refusals) == 0
					error_message = join(" ", self.refusals)
				}
			}
		}`, testenv.Region, version)
	}
	failWith := func(code string) {
		f.failAWS(func(action string) string {
			return map[string]string{http.MethodGet + " /clusters/" + f.ns: code}[action]
		})
	}
	guard("1.35")
	f.settles("!Warning:")
	failWith("InvalidRequestException")
	f.fails("plan", "could not be checked against the running cluster")
	failWith("AccessDeniedException")
	f.quiet()
	guard("1.37")
	f.fails("plan", "checked against the last apply only", "Apply 1.36 first")
}

func TestRestartOnFargateGoesOnAfterAFailure(t *testing.T) {
	f := newFixture(t)
	proxy := f.useProxy()
	for _, name := range []string{"a", "b", "on-nodes"} {
		f.kubectl("create deployment " + name + " --image=none")
	}
	restart := func(version string) {
		f.config(`resource "capt_fargate_restart" "this" {
			kubernetes_version = %q
			selectors          = [{ namespace = "NS", labels = { app = "?" } }]
		}`, version)
	}
	generations := func() string { return f.get("deployments", ".items[*].metadata.generation") }
	restart("1.35")
	f.settles()
	f.equal(generations(), "1 1 1")
	restart("1.36")
	proxy.Fail(f, func(r *http.Request) int { return map[string]int{"b": http.StatusForbidden}[path.Base(r.URL.Path)] })
	f.succeeds("apply", "some still run the old kubelet")
	f.equal(generations(), "2 1 1")
	proxy.Mend()
	f.settles("!Warning:")
	f.equal(generations(), "2 2 1")
}

func TestManualSaysWhatEachInputDoes(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(env.Root, "templates/guides/editing-a-cluster.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, input := range inputsOf(t, "eks-control-plane") {
		if !regexp.MustCompile("(?m)^\\| [^|]*`" + input + "`").Match(manual) {
			t.Errorf("the table lacks %s", input)
		}
	}
}
