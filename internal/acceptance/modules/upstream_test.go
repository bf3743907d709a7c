package modules_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

var upstreamManifests = map[string]string{
	"ec2_node_class": `{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: default}, spec: {role: NS-node,
		amiSelectorTerms: [{alias: bottlerocket@latest}], tags: {karpenter.sh/discovery: NS},
		subnetSelectorTerms: [{tags: {karpenter.sh/discovery: NS}}], securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: NS}}]}}`,
	"node_pool": `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: default}, spec: {limits: {cpu: 1000},
		disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 30s},
		template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, requirements: [
		{key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r, g]}, {key: karpenter.k8s.aws/instance-hypervisor, operator: In, values: [nitro]},
		{key: karpenter.k8s.aws/instance-generation, operator: Gt, values: ["2"]}, {key: kubernetes.io/arch, operator: In, values: [arm64]}]}}}}`,
}

// addKubectlManifests puts them in the cluster and in state, and leaves the configuration as it was.
func addKubectlManifests(f *fixture.Fixture) {
	config := fmt.Sprintf("provider \"kubectl\" { config_path = %q }\n", f.Cluster.Kubeconfig)
	for name, body := range upstreamManifests {
		config += fmt.Sprintf("resource \"kubectl_manifest\" %q { yaml_body = %q }\n", name, strings.ReplaceAll(body, "\t", " "))
	}
	f.Write("kubectl.tf", config)
	f.Init()
	f.Succeeds("apply", "2 added")
	f.Check(os.Remove(filepath.Join(f.Project.Dir, "kubectl.tf")))
}

func TestUpstreamStateMovesOverByMoved(t *testing.T) { testMigration(t, testenv.Terraform, true) }

func TestUpstreamStateMovesOverByStateRm(t *testing.T) { testMigration(t, testenv.Terraform15, false) }

func testMigration(t *testing.T, cli testenv.Tool, withMoved bool) {
	f, registry := fixture.NewEKSFixture(t, cli, testenv.AWSProvider5, testenv.HelmProvider2, testenv.KubectlProvider)
	f.Check(os.CopyFS(f.Project.Dir, os.DirFS("testdata/upstream")))
	f.Write("terraform.tfvars", fmt.Sprintf("cluster_name = \"NS\"\nkarpenter_chart = { repository = %q }", registry))
	f.Write("helm.tf", fmt.Sprintf("provider \"helm\" {\nkubernetes { config_path = %q }\n}", f.Cluster.Kubeconfig))
	f.Init()
	f.Succeeds("apply")
	network := f.Succeeds("output -json network")
	oldRoot := f.Project.Dir
	backup := f.Read("terraform.tfstate")
	addKubectlManifests(f)
	uids := f.KarpenterUIDs()
	if !withMoved {
		f.Succeeds("state rm helm_release.karpenter kubectl_manifest.ec2_node_class kubectl_manifest.node_pool")
	}

	old := f.Read("terraform.tfvars")
	state := f.Read("terraform.tfstate")
	f.Project.Dir = filepath.Join(f.Project.Dir, "../examples/migration")
	if !withMoved {
		f.Check(os.Remove(filepath.Join(f.Project.Dir, "moved_types.tf")))
	}
	f.Write("terraform.tfstate", state)
	f.Write("terraform.tfvars", fmt.Sprintf("%s\nregion = %q\nkubernetes_version = \"1.31\"\nkarpenter_version = \"1.0.8\"", old, testenv.Region))
	f.Write("network.auto.tfvars.json", network)
	f.Write("vpc.tf", "module \"vpc\" {\nsource = \"../../modules/vpc\"\nname = \"NS\"\ncluster_name = \"NS\"\n}")
	f.Init()
	// What the module refuses does not depend on how the state came over.
	refuses := func(override string, texts ...string) {
		if withMoved {
			f.Write("edit_override.tf", "module \"eks\" {\n"+override+"\n}")
			f.Fails("plan", texts...)
		}
	}
	refuses("", "aws_load_balancer_controller", "prevent_destroy")
	f.Succeeds("state rm aws_iam_role.aws_load_balancer_controller")
	refuses("adopt_existing = false", "Set adopt_existing = true")
	refuses("strict_adoption = true\nkarpenter_values = { replicas = 3 }", "strict_adoption refuses")
	f.Write("edit_override.tf", "module \"eks\" {\nstrict_adoption = true\n}")
	f.Settles("0 to destroy", "!must be replaced")
	f.Equal(f.KarpenterUIDs(), uids)
	f.Equal(f.Get("nodepool/default ec2nodeclass/default", ".items[*].metadata.generation"), "1 1")

	// The guide's way back.
	f.Project.Dir = oldRoot
	f.Write("backup.tfstate", backup)
	f.Succeeds("state push -force backup.tfstate")
	f.Succeeds("apply", "Plan: 0 to add", "change, 0 to destroy")
	f.Equal(f.KarpenterUIDs(), uids)
}
