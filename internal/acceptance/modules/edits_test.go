package modules_test

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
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
	f, registry := fixture.NewEKSFixture(t, testenv.Terraform15, testenv.AWSProvider5)
	f.Write("spare.tf", spareParts)
	// No refusal stops a first create, though the key and the subnets are unknown then.
	f.ControlPlane(registry, `kubernetes_version = "1.34"`, "node_groups = { small = {} }", `security_groups = { extra = {} }`, "zonal_shift = true")
	f.Settles()

	// One plan gives all its refusals.
	f.EditEKS(`kubernetes_version = "1.36"`, "kms_key = aws_kms_key.other", "private_subnets = [for subnet in aws_subnet.spare : subnet.id]",
		`karpenter_namespace = "other"`, `karpenter_node_role_name = "other"`, "security_groups = {}")
	f.Fails("plan", "Apply 1.35 first", "would drop "+f.OutputValue("key"), "EKS keeps a cluster in", "This plan changes karpenter_namespace",
		"This plan changes karpenter_node_role", "This plan changes security_groups.extra", "deletes Fargate profile coredns", "EKS cannot change its subnet_ids")
	f.EditEKS(`kubernetes_version = "1.33"`, fmt.Sprintf("kms_key = { arn = %q }", f.OutputValue("key")), "enable_fargate = false", "node_groups = { renamed = {} }")
	f.Fails("plan", `rollback_to_version = "1.33"`, "the module's own key", "deletes Fargate profile karpenter", "renamed is only being created")
	f.EditEKS("node_groups = { small = { min_size = 2 } }")
	f.Fails("plan -replace=module.eks.aws_kms_key.this[0]", "would drop "+f.OutputValue("key"), "Scale it first")
	f.EditEKS()
	f.Fails("plan -replace=module.vpc.aws_subnet.private[0]", "new or replaced in this plan", "deletes Fargate profile coredns")
	f.EditEKS(`service_cidr = "172.21.0.0/16"`)
	f.Fails("plan", "this plan would replace the EKS cluster")
	f.EditEKS(`allow_disruption = ["node_groups.small"]`)
	f.Succeeds(`apply -replace=module.eks.aws_eks_node_group.this["small"]`, "1 destroyed")

	// The two steps that a refusal names.
	const standby = `fargate_profiles = { standby = { subnet_ids = [aws_subnet.spare["a"].id], selectors = [{ namespace = "kube-system" }, { namespace = "karpenter" }] } }`
	const large = `node_groups = { %s large = { instance_types = ["m7i.xlarge"], subnet_ids = [aws_subnet.spare["a"].id] } }`
	f.EditEKS(standby, fmt.Sprintf(large, "small = {},"))
	f.Succeeds("apply", "0 destroyed")
	moved := []string{standby, fmt.Sprintf(large, ""), "control_plane_subnets = module.vpc.private_subnets", "private_subnets = [for subnet in aws_subnet.spare : subnet.id]"}
	f.EditEKS(moved...)
	f.Succeeds("apply", `["coredns"].aws_eks_fargate_profile.this must be replaced`)

	// EKS upgrades the cluster by itself.
	f.Check(fixture.Env.AWS.SetVersion(testenv.Region, f.NS, "1.35"))
	f.Fails("plan", "the cluster runs 1.35, so this would be a rollback")
	f.EditEKS(append(moved, `rollback_to_version = "v1.34.0"`)...)
	f.Plans(`version = "1.35" -> "1.34"`, "set force_update_version = true")
	f.EditEKS("kms_key = aws_kms_key.other")
	f.Succeeds("destroy")
}

func TestClusterIsReplacedWithAllThatIsRefusedOtherwise(t *testing.T) {
	f, registry := fixture.NewEKSFixture(t, testenv.OpenTofu, testenv.AWSProvider)
	f.Write("spare.tf", spareParts)
	f.Write("vpc_override.tf", "module \"vpc\" {\nenable_ipv6 = true\n}")
	f.ControlPlane(registry, "enable_karpenter = false", "node_groups = { small = {} }")
	f.Succeeds("apply", "!Warning:")
	f.Check(fixture.Env.AWS.EnableZonalShift(testenv.Region, f.NS))
	f.Quiet()

	f.EditEKS("prevent_replacement = false", `ip_family = "ipv6"`, `kubernetes_version = "1.33"`, "kms_key = aws_kms_key.other",
		`node_groups = { small = { instance_types = ["m7i.large"], force_update_version = true, update_config = { max_unavailable = 2 }, timeouts = { update = "3h" } } }`)
	f.Settles("aws_eks_cluster.this must be replaced", `attachment.more["cni_ipv6"]: Creation complete`, `attachment.this["cni_ipv6"]: Creation complete`)
	f.Has(f.Succeeds("show"), `ip_family = "ipv6"`, "http_put_response_hop_limit = 1", "max_unavailable = 2")
	f.EditEKS()
	f.Succeeds("destroy")
}

func TestHardenedExample(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform, testenv.AWSProvider5)
	f.AddEKSCluster()
	f.Check(fixture.Env.AWS.DeleteCluster(testenv.Region, f.NS))
	f.Check(f.Project.CopyCheckout(fixture.Env.Root, "examples/hardened"))
	f.AddEnv("TF_CLI_ARGS_apply=-parallelism=30", "TF_CLI_ARGS_destroy=-parallelism=30")
	f.Write("terraform.tfvars", "name = \"NS\"\nadmin_role_arn = \"arn:aws:iam::123456789012:role/admin\"")
	f.Write("outputs.tf", fixture.JSONOutput("[module.eks.cluster_arn, module.eks.cluster_iam_role_name, module.eks.eks_managed_node_groups, keys(module.eks.access_entries)]"))
	f.Init()
	f.Settles("aws_flow_log.this[0]: Creation complete", `authentication_mode = "API"`, "!cluster_creator[0]",
		`!node_group_role["system"].aws_iam_role_policy_attachment.this["AmazonEKS_CNI_Policy"]`)
	f.Has(f.OutputValue("it"), ":cluster/NS", "NS-cluster-", ":nodegroup/NS/system", `["platform"]`)
	f.EditEKS(`authentication_mode = "API_AND_CONFIG_MAP"`)
	f.Fails("plan", "This plan changes authentication_mode")

	// EKS blocks a rollback after an upgrade, unless it is forced.
	f.EditEKS(`kubernetes_version = "1.36"`)
	f.Succeeds("apply -target=module.eks.aws_eks_cluster.this")
	f.EditEKS(`rollback_to_version = "1.35"`)
	f.Fails("apply", "set force_update_version = true", "kubelet version skew")
	f.EditEKS(`rollback_to_version = "1.35"`, "force_update_version = true")
	f.Succeeds("apply", "!Warning:")

	// What was deleted by hand is rebuilt, or destroyed.
	f.EditEKS()
	f.Check(fixture.Env.AWS.DeleteNodeGroup(testenv.Region, f.NS, "system"))
	f.Plans(`aws_eks_node_group.this["system"] will be created`)
	f.Check(fixture.Env.AWS.DeleteCluster(testenv.Region, f.NS))
	f.Plans("aws_eks_cluster.this will be created")
	f.Succeeds("destroy")
}

func TestGuardThatCannotAskEKS(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	f.AddEKSCluster()
	f.Check(fixture.Env.AWS.SetVersion(testenv.Region, f.NS, "1.35"))
	guard := func(version string) {
		f.Config(`resource "capt_cluster_guard" "this" {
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
		f.FailAWS(func(action string) string {
			return map[string]string{http.MethodGet + " /clusters/" + f.NS: code}[action]
		})
	}
	guard("1.35")
	f.Settles("!Warning:")
	failWith("InvalidRequestException")
	f.Fails("plan", "could not be checked against the running cluster")
	failWith("AccessDeniedException")
	f.Quiet()
	guard("1.37")
	f.Fails("plan", "checked against the last apply only", "Apply 1.36 first")
}

func TestRestartOnFargateGoesOnAfterAFailure(t *testing.T) {
	f := fixture.New(t)
	proxy := f.UseProxy()
	for _, name := range []string{"a", "b", "on-nodes"} {
		f.Kubectl("create deployment " + name + " --image=none")
	}
	restart := func(version string) {
		f.Config(`resource "capt_fargate_restart" "this" {
			kubernetes_version = %q
			selectors          = [{ namespace = "NS", labels = { app = "?" } }]
		}`, version)
	}
	generations := func() string { return f.Get("deployments", ".items[*].metadata.generation") }
	restart("1.35")
	f.Settles()
	f.Equal(generations(), "1 1 1")
	restart("1.36")
	proxy.Fail(f, func(r *http.Request) int { return map[string]int{"b": http.StatusForbidden}[path.Base(r.URL.Path)] })
	f.Succeeds("apply", "some still run the old kubelet")
	f.Equal(generations(), "2 1 1")
	proxy.Mend()
	f.Settles("!Warning:")
	f.Equal(generations(), "2 2 1")
}

func TestManualSaysWhatEachInputDoes(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(fixture.Env.Root, "templates/guides/editing-a-cluster.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, input := range inputsOf(t, "eks-control-plane") {
		if !regexp.MustCompile("(?m)^\\| [^|]*`" + input + "`").Match(manual) {
			t.Errorf("the table lacks %s", input)
		}
	}
}
