package modules_test

import (
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/awsfake"
)

func TestWorkspaceTemplates(t *testing.T) {
	f, registry := fixture.NewEKSFixture(t, testenv.Terraform15, testenv.AWSProvider5)
	f.InstallCRDs(testenv.WorkspaceTemplates, testenv.ProviderConfigs)
	f.ApplyWorkspaceExamples(registry)
	pod := f.NewPod(f.Kubectl("create --namespace=crossplane-system token provider-terraform"))

	spot, check := pod.FromTemplate("spot-role-create", "NS-spot-create"), pod.FromTemplate("spot-role-check", "NS-spot-check")
	spot.Reconciles(true)
	spot.Delete()
	check.Reconciles(true, "role_exists = true")
	vpc := pod.FromTemplate("vpc-template", "NS-vpc", "cluster_name", "NS", "vpc_name", "NS-vpc", "environment", "dev")
	vpc.Reconciles(true)
	plane := pod.FromTemplate("eks-controlplane-template", "NS-eks-controlplane", "cluster_name", "NS", "kubernetes_version", "v1.35.0", "region", testenv.Region)
	plane.Reconciles(true)
	kubeconfig := pod.FromTemplate("eks-kubeconfig-template", "NS-kubeconfig", "cluster_name", "NS", "region", testenv.Region,
		"cluster_endpoint", plane.Outputs["cluster_endpoint"], "cluster_certificate_authority_data", plane.Outputs["cluster_certificate_authority_data"])
	kubeconfig.Reconciles(true)
	for _, w := range []*fixture.Workspace{kubeconfig, vpc, plane} {
		w.Reconciles(false)
	}

	first := kubeconfig.Outputs["kubeconfig"]
	f.Setting("kubeconfig", "10m", "13m59s")
	time.Sleep(time.Second)
	kubeconfig.Reconciles(true)
	if kubeconfig.Outputs["kubeconfig"] == first {
		t.Fatal("the kubeconfig was not renewed")
	}
	f.Has(f.WhoIs(kubeconfig.Content("secret", fixture.KeyRef{Namespace: "default", Name: f.NS + "-outputs-kubeconfig", Key: "kubeconfig"})), awsfake.AccessKey)
	f.Setting("control-plane", "# demo", f.NS)
	plane.Reconciles(true, `version = "1.35" -> "1.36"`, "0 destroyed")
	plane.Reconciles(false)

	for _, w := range []*fixture.Workspace{plane, kubeconfig, vpc} {
		w.Delete()
	}
}
