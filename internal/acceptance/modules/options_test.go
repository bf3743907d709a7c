package modules_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const ownParts = `resource "aws_kms_key" "own" {}
resource "aws_iam_role" "own" {
	name               = "NS-own"
	assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "eks.amazonaws.com" } }] })
}
locals { read_only = "arn:aws:iam::aws:policy/ReadOnlyAccess" }`

func TestControlPlaneOfNodeGroups(t *testing.T) {
	f, registry := fixture.NewEKSFixture(t, testenv.Terraform15, testenv.AWSProvider5)
	f.Write("own.tf", ownParts)
	f.Write("vpc_override.tf", "module \"vpc\" {\nnat_gateway_per_zone = true\nendpoints = [\"s3\"]\n}")
	inputs := []string{`enable_fargate = false
		enable_karpenter      = false
		prevent_replacement   = true
		kms_key               = aws_kms_key.own
		cluster_role          = aws_iam_role.own
		permissions_boundary  = local.read_only
		node_policy_arns      = { more = local.read_only }
		log_types             = ["scheduler"]
		service_cidr          = "172.20.0.0/16"
		control_plane_subnets = module.vpc.public_subnets
		private_access_cidrs  = ["10.0.0.0/16"]
		security_groups       = { extra = { nodes = true } }
		security_group_rules  = { web = { security_group = "extra", from_port = 80, cidr = "10.1.0.0/16" } }
		service_account_roles = { ebs = { service_account = "ebs-csi-controller-sa", policy_arns = { read = local.read_only } } }
		addons                = { aws-ebs-csi-driver = { service_account_role = "ebs" } }
		pod_identity_associations = { app = { namespace = "shop", service_account = "app", policy_arns = { read = local.read_only } } }`}
	const groups = `node_groups = { small = { %s }, spot = { capacity_type = "SPOT", role = aws_iam_role.own, taints = [{ key = "spot", effect = "NO_SCHEDULE" }] } }`
	f.ControlPlane(registry, append(inputs, fmt.Sprintf(groups, ""), "deletion_protection = true")...)
	f.Settles("!Warning:", "!aws_eks_fargate_profile", "!aws_kms_key.this", "aws_nat_gateway.this[2]: Creation complete")
	f.Has(strings.Join(fixture.Env.AWS.Created(f.NS), " "), "node-groups/small", "node-groups/spot", "pod-identity-associations/")
	f.Fails("destroy", "deletion_protection is on", "!Destroying...")

	f.ControlPlane(registry, append(inputs, fmt.Sprintf(groups, `instance_types = ["m7i.large"]`))...)
	f.Fails("plan", "this plan would replace node group small")
	f.ControlPlane(registry, append(inputs, fmt.Sprintf(groups, "max_size = 5"), `kubernetes_version = "1.36"`)...)
	f.Settles("0 destroyed", "max_size = 3 -> 5")

	site := fixture.Env.AWS.FindSite(testenv.Region, f.NS)
	litter := site.Litter(f.NS)
	f.Check(site.Err)
	f.Succeeds("destroy", "9 deleted")
	f.Remain(site, litter, litter[len(litter)-1])
}

func TestControlPlaneInAutoMode(t *testing.T) {
	f, registry := fixture.NewEKSFixture(t, testenv.OpenTofu, testenv.AWSProvider5)
	f.Write("vpc_override.tf", "module \"vpc\" {\nendpoints = [\"sts\"]\n}")
	f.ControlPlane(registry, "enable_fargate = false", "enable_karpenter = false", "auto_mode = {}", "zonal_shift = true", `support_type = "STANDARD"`)
	f.Settles("!aws_eks_addon")
	f.Succeeds("apply -refresh-only")
	f.Has(f.Succeeds("show"), "compute_config { enabled = true", `"general-purpose"`, "zonal_shift_config { enabled = true")
	f.EditEKS("auto_mode = null")
	f.Fails("plan", `add "auto_mode" to allow_disruption`)
	f.EditEKS("auto_mode = { node_pools = [] }", `allow_disruption = ["auto_mode"]`)
	f.Settles()
	f.Has(strings.Join(fixture.Env.AWS.Created(f.NS), " "), "access-entries/arn:aws:iam::123456789012:role/NS-auto-")
	f.Write("vpc_override.tf", "module \"vpc\" {\nendpoints = [\"sts\"]\ncidr = \"10.9.0.0/16\"\n}")
	f.Fails("plan", "this plan would replace the VPC", "prevent_replacement = false")
}

func TestModulesOfFormatZero(t *testing.T) {
	testOldModules(t, "e37f094", fixture.FormatZero, `addons = { aws-ebs-csi-driver = {} }`)
}

func TestModulesOfFormatOne(t *testing.T) {
	testOldModules(t, "2f49ecb", fixture.FormatOne, "node_groups = { small = {} }")
}

func TestModulesOfFormatTwo(t *testing.T) {
	testOldModules(t, "0c36974", fixture.FormatTwo, "node_groups = { small = {} }")
}

func testOldModules(t *testing.T, commit string, provider func() (string, error), input string) {
	f, registry := fixture.NewEKSFixture(t, testenv.Terraform15, testenv.AWSProvider5)
	modules := filepath.Join(f.Project.Dir, "../modules")
	archive := filepath.Join(f.Project.Dir, "../old.tar")
	f.Check(os.Rename(modules, modules+".new"))
	f.Check(exec.Command("git", "-C", fixture.Env.Root, "archive", "--output="+archive, commit, "modules").Run())
	f.Check(exec.Command("tar", "-xf", archive, "-C", filepath.Dir(modules)).Run())
	f.UseProvider(provider)
	f.ControlPlane(registry, "prevent_replacement = true", input)
	f.Succeeds("apply")
	uids := f.KarpenterUIDs()

	f.Check(os.RemoveAll(modules))
	f.Check(os.Rename(modules+".new", modules))
	f.UseProvider(fixture.Env.Provider)
	// The guards have no record yet, and go by what EKS has.
	f.EditEKS(`kubernetes_version = "1.34"`, "private_subnets = slice(module.vpc.private_subnets, 0, 2)")
	f.Fails("plan", "would be a rollback", "deletes Fargate profile coredns")
	f.EditEKS()
	f.Settles("0 to destroy", "!must be replaced", "!aws_launch_template.node_group[\"small\"] will be")
	f.Equal(fmt.Sprint(fixture.Env.AWS.Updated(f.NS)), "[]")
	f.Equal(f.KarpenterUIDs(), uids)
	f.Equal(f.Get("nodepool/default ec2nodeclass/default", ".items[*].metadata.generation"), "1 1")
}

func TestDrainHasADeadlineOnlyInADestroy(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	f.InstallCRDs(testenv.NodeClaims)
	const deadline = `.metadata.annotations.karpenter\.sh/nodeclaim-termination-timestamp`
	for _, pool := range []string{"a", "b"} {
		f.KubeApply(fmt.Sprintf(`{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: NS-%s, labels: {karpenter.sh/nodepool: NS-%[1]s}},
			spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, requirements: []}}`, pool))
	}
	const drain = `resource "capt_drain_deadline" "this" { node_pools = [%s] }`
	f.Config(drain, `"NS-a", "NS-b"`)
	f.Settles()
	f.Config(drain, `"NS-a"`)
	f.Settles("0 destroyed")
	f.Equal(f.Get("nodeclaim/NS-a", deadline)+f.Get("nodeclaim/NS-b", deadline), "")

	f.Succeeds("destroy")
	f.Has(f.Get("nodeclaim/NS-a", deadline), "Z")
	f.Equal(f.Get("nodeclaim/NS-b", deadline), "")
	// A destroy that is given up leaves no deadline behind.
	f.Settles()
	f.Equal(f.Get("nodeclaim/NS-a", deadline), "")

	f.Config("resource \"capt_drain_deadline\" \"this\" {\nnode_pools = [\"NS-a\"]\nenabled = false\n}")
	f.Settles("0 destroyed")
	f.Succeeds("destroy")
	f.Equal(f.Get("nodeclaim/NS-a", deadline), "")
}

func TestStrictAdoptionChangesNothingThatRuns(t *testing.T) {
	f := fixture.New(t)
	f.WriteChart("chart", fixture.Env.AppChart())
	f.Helm("install app --set greeting=theirs", f.Project.Dir+"/chart")
	f.KubeApply("{apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {a: theirs}}")
	configure := func(greeting string) {
		f.Blocks(fixture.ReleaseKind.Block("this", greeting, fixture.Take, "strict_adoption = true"),
			fixture.ManifestsBlock("this", "{apiVersion: v1, kind: ConfigMap, metadata: {name: one, namespace: NS}, data: {a: "+greeting+"}}", "take_ownership = true\nstrict_adoption = true"))
	}
	configure("ours")
	f.Fails("apply", "Helm release NS/app: strict_adoption refuses", "Manifests: strict_adoption refuses")
	f.Equal(f.Get("configmap/one", ".data.a")+f.Revisions(), "theirs1:deployed")
	configure("theirs")
	f.Settles()
	configure("ours")
	f.Settles()
	f.Equal(f.Get("configmap/one", ".data.a"), "ours")
}

func inputsOf(t *testing.T, module string) (names []string) {
	files, _ := filepath.Glob(filepath.Join(fixture.Env.Root, "modules", module, "variables*.tf"))
	for _, file := range files {
		text, _ := os.ReadFile(file)
		for _, variable := range regexp.MustCompile(`(?m)^variable "(\w+)"`).FindAllStringSubmatch(string(text), -1) {
			names = append(names, variable[1])
		}
	}
	if len(names) == 0 {
		t.Fatalf("%s has no inputs", module)
	}
	return names
}

func TestWorkspaceExamplesPassEveryInput(t *testing.T) {
	for module, example := range map[string]string{"vpc": "vpc.yaml", "eks-control-plane": "control-plane.yaml"} {
		text, err := os.ReadFile(filepath.Join(fixture.Env.Root, "examples/workspaces", example))
		if err != nil {
			t.Fatal(err)
		}
		for _, input := range inputsOf(t, module) {
			if !regexp.MustCompile(`(?m)^ +` + input + ` += `).Match(text) {
				t.Errorf("%s does not pass %s", example, input)
			}
		}
	}
}
