package acceptance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const ownParts = `resource "aws_kms_key" "own" {}
resource "aws_iam_role" "own" {
	name               = "NS-own"
	assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "eks.amazonaws.com" } }] })
}
locals { read_only = "arn:aws:iam::aws:policy/ReadOnlyAccess" }`

func TestControlPlaneOfNodeGroups(t *testing.T) {
	f, registry := newEKSFixture(t, testenv.Terraform15, testenv.AWSProvider5)
	f.write("own.tf", ownParts)
	f.write("vpc_override.tf", "module \"vpc\" {\nnat_gateway_per_zone = true\nendpoints = [\"s3\"]\n}")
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
	f.controlPlane(registry, append(inputs, fmt.Sprintf(groups, ""), "deletion_protection = true")...)
	f.settles("!Warning:", "!aws_eks_fargate_profile", "!aws_kms_key.this", "aws_nat_gateway.this[2]: Creation complete")
	f.has(strings.Join(env.AWS.Created(f.ns), " "), "node-groups/small", "node-groups/spot", "pod-identity-associations/")
	f.fails("destroy", "deletion_protection is on", "!Destroying...")

	f.controlPlane(registry, append(inputs, fmt.Sprintf(groups, `instance_types = ["m7i.large"]`))...)
	f.fails("plan", "this plan would replace node group small")
	f.controlPlane(registry, append(inputs, fmt.Sprintf(groups, "max_size = 5"), `kubernetes_version = "1.36"`)...)
	f.settles("0 destroyed", "max_size = 3 -> 5")

	site := env.AWS.FindSite(testenv.Region, f.ns)
	litter := site.Litter(f.ns)
	f.check(site.Err)
	f.succeeds("destroy", "9 deleted")
	f.remain(site, litter, litter[len(litter)-1])
}

func TestControlPlaneInAutoMode(t *testing.T) {
	f, registry := newEKSFixture(t, testenv.OpenTofu, testenv.AWSProvider5)
	f.write("vpc_override.tf", "module \"vpc\" {\nendpoints = [\"sts\"]\n}")
	f.controlPlane(registry, "enable_fargate = false", "enable_karpenter = false", "auto_mode = {}", "zonal_shift = true", `support_type = "STANDARD"`)
	f.settles("!aws_eks_addon")
	f.succeeds("apply -refresh-only")
	f.has(f.succeeds("show"), "compute_config { enabled = true", `"general-purpose"`, "zonal_shift_config { enabled = true")
	f.editEKS("auto_mode = null")
	f.fails("plan", `add "auto_mode" to allow_disruption`)
	f.editEKS("auto_mode = { node_pools = [] }", `allow_disruption = ["auto_mode"]`)
	f.settles()
	f.has(strings.Join(env.AWS.Created(f.ns), " "), "access-entries/arn:aws:iam::123456789012:role/NS-auto-")
	f.write("vpc_override.tf", "module \"vpc\" {\nendpoints = [\"sts\"]\ncidr = \"10.9.0.0/16\"\n}")
	f.fails("plan", "this plan would replace the VPC", "prevent_replacement = false")
}

func TestModulesOfFormatZero(t *testing.T) {
	testOldModules(t, "e37f094", formatZero, `addons = { aws-ebs-csi-driver = {} }`)
}

func TestModulesOfFormatOne(t *testing.T) {
	testOldModules(t, "2f49ecb", formatOne, "node_groups = { small = {} }")
}

func TestModulesOfFormatTwo(t *testing.T) {
	testOldModules(t, "0c36974", formatTwo, "node_groups = { small = {} }")
}

func testOldModules(t *testing.T, commit string, provider func() (string, error), input string) {
	f, registry := newEKSFixture(t, testenv.Terraform15, testenv.AWSProvider5)
	modules := filepath.Join(f.project.Dir, "../modules")
	archive := filepath.Join(f.project.Dir, "../old.tar")
	f.check(os.Rename(modules, modules+".new"))
	f.check(exec.Command("git", "-C", env.Root, "archive", "--output="+archive, commit, "modules").Run())
	f.check(exec.Command("tar", "-xf", archive, "-C", filepath.Dir(modules)).Run())
	f.useProvider(provider)
	f.controlPlane(registry, "prevent_replacement = true", input)
	f.succeeds("apply")
	uids := f.karpenterUIDs()

	f.check(os.RemoveAll(modules))
	f.check(os.Rename(modules+".new", modules))
	f.useProvider(env.Provider)
	// The guards have no record yet, and go by what EKS has.
	f.editEKS(`kubernetes_version = "1.34"`, "private_subnets = slice(module.vpc.private_subnets, 0, 2)")
	f.fails("plan", "would be a rollback", "deletes Fargate profile coredns")
	f.editEKS()
	f.settles("0 to destroy", "!must be replaced", "!aws_launch_template.node_group[\"small\"] will be")
	f.equal(fmt.Sprint(env.AWS.Updated(f.ns)), "[]")
	f.equal(f.karpenterUIDs(), uids)
	f.equal(f.get("nodepool/default ec2nodeclass/default", ".items[*].metadata.generation"), "1 1")
}

func TestDrainHasADeadlineOnlyInADestroy(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15)
	f.installCRDs(testenv.NodeClaims)
	const deadline = `.metadata.annotations.karpenter\.sh/nodeclaim-termination-timestamp`
	for _, pool := range []string{"a", "b"} {
		f.kubeApply(fmt.Sprintf(`{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: NS-%s, labels: {karpenter.sh/nodepool: NS-%[1]s}},
			spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, requirements: []}}`, pool))
	}
	const drain = `resource "capt_drain_deadline" "this" { node_pools = [%s] }`
	f.config(drain, `"NS-a", "NS-b"`)
	f.settles()
	f.config(drain, `"NS-a"`)
	f.settles("0 destroyed")
	f.equal(f.get("nodeclaim/NS-a", deadline)+f.get("nodeclaim/NS-b", deadline), "")

	f.succeeds("destroy")
	f.has(f.get("nodeclaim/NS-a", deadline), "Z")
	f.equal(f.get("nodeclaim/NS-b", deadline), "")
	// A destroy that is given up leaves no deadline behind.
	f.settles()
	f.equal(f.get("nodeclaim/NS-a", deadline), "")

	f.config("resource \"capt_drain_deadline\" \"this\" {\nnode_pools = [\"NS-a\"]\nenabled = false\n}")
	f.settles("0 destroyed")
	f.succeeds("destroy")
	f.equal(f.get("nodeclaim/NS-a", deadline), "")
}

func TestStrictAdoptionChangesNothingThatRuns(t *testing.T) {
	f := newFixture(t)
	f.writeChart("chart", env.AppChart())
	f.helm("install app --set greeting=theirs", f.project.Dir+"/chart")
	f.kubeApply("{apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {a: theirs}}")
	configure := func(greeting string) {
		f.blocks(releaseKind.block("this", greeting, take, "strict_adoption = true"),
			manifestsBlock("this", "{apiVersion: v1, kind: ConfigMap, metadata: {name: one, namespace: NS}, data: {a: "+greeting+"}}", "take_ownership = true\nstrict_adoption = true"))
	}
	configure("ours")
	f.fails("apply", "Helm release NS/app: strict_adoption refuses", "Manifests: strict_adoption refuses")
	f.equal(f.get("configmap/one", ".data.a")+f.revisions(), "theirs1:deployed")
	configure("theirs")
	f.settles()
	configure("ours")
	f.settles()
	f.equal(f.get("configmap/one", ".data.a"), "ours")
}

func inputsOf(t *testing.T, module string) (names []string) {
	files, _ := filepath.Glob(filepath.Join(env.Root, "modules", module, "variables*.tf"))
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
		text, err := os.ReadFile(filepath.Join(env.Root, "examples/workspaces", example))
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
