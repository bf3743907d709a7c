package migrate_test

import (
	"fmt"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestKubernetesManifestMovesOver(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform, testenv.KubernetesProvider)
	peer := fmt.Sprintf("provider \"kubernetes\" { config_path = %q }", f.Cluster.Kubeconfig)
	f.Write("app.yaml", fixture.Deployment)
	f.Blocks(peer, `resource "kubernetes_manifest" "app" { manifest = yamldecode(file("app.yaml")) }`)
	f.Succeeds("apply")
	before := f.Get("deployment/app", ".metadata.uid} {.spec")
	f.Blocks(peer, `resource "capt_manifests" "app" { files = ["app.yaml"] }`, "moved {\nfrom = kubernetes_manifest.app\nto = capt_manifests.app\n}")
	f.Settles("~ adopt Deployment NS/app", "0 added, 1 changed, 0 destroyed")
	f.Equal(f.Get("deployment/app", ".metadata.uid} {.spec"), before)
	f.Succeeds("destroy")
	f.Exists("!deployment/app")
}

func TestManifestsAreImported(t *testing.T) {
	f := fixture.New(t)
	f.KubeApply(fixture.ConfigMapNamed("one") + "---\n" + fixture.ConfigMapNamed("two") + "---\n" + fixture.ConfigMapNamed("slip"))
	uids := f.UID("configmap/one") + f.UID("configmap/two")
	resource := fixture.ManifestsBlock("this", fixture.ConfigMapNamed("one"), fixture.ConfigMapNamed("two"))
	f.Blocks(resource)
	f.Fails("import capt_manifests.this one", "is not an import id")
	f.Blocks(resource, fixture.ImportBlock("capt_manifests.this", "apiVersion=v1,kind=ConfigMap,namespace=NS,name=one;v1//ConfigMap//two//NS;v1//ConfigMap//slip//NS"))
	f.Settles("1 imported", "2 to adopt", "ConfigMap NS/slip is left")
	f.Equal(f.UID("configmap/one")+f.UID("configmap/two"), uids)
	f.Succeeds("destroy")
	f.Exists("!configmap/one", "!configmap/two", "configmap/slip")
}

func TestReleaseMovesBackToThePeer(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform, testenv.HelmProvider)
	f.Install(nil)
	uid := f.UID("deployment/app")
	peer := func(greeting string) string {
		return fmt.Sprintf("provider \"helm\" { kubernetes = { config_path = %q } }\nresource \"helm_release\" \"app\" {\n"+
			"name = \"app\"\nnamespace = \"NS\"\nchart = \"./chart\"\nvalues = [\"greeting: %s\"]\n}", f.Cluster.Kubeconfig, greeting)
	}
	f.Blocks(peer("hello"), fixture.ImportBlock("helm_release.app", "NS/app"), "removed {\nfrom = capt_helm_release_safe.app\nlifecycle { destroy = false }\n}")
	f.Succeeds("apply", "1 imported, 0 added", "0 destroyed")
	f.Blocks(peer("back"))
	f.Settles()
	f.Equal(f.UID("deployment/app")+f.Get("configmap/app", ".data.greeting"), uid+"back")
}

func TestFirstDayExample(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	f.UseOwnCluster()
	f.AddEKSCluster()
	// What EKS brings.
	for _, object := range []string{
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: aws-auth, namespace: kube-system}, data: {mapRoles: nodes}}`,
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: gp2, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, provisioner: kubernetes.io/aws-ebs}`,
		`{apiVersion: apps/v1, kind: Deployment, metadata: {name: coredns, namespace: kube-system}, spec: {selector: {matchLabels: {app: dns}},
			template: {metadata: {labels: {app: dns}}, spec: {containers: [{name: coredns, image: registry.invalid/coredns}]}}}}`,
	} {
		f.RunTool(testenv.Kubectl, object, "--namespace=kube-system apply --server-side -f -")
	}
	patched := func() string {
		return f.Get("--namespace=kube-system configmap/aws-auth storageclass/gp2 deployment/coredns", `..data} {..storageclass\.kubernetes\.io/is-default-class} {..env[*].name`)
	}
	before := patched()
	server := fixture.Env.NewChartServer()
	f.Publish(server, "1.0.0")
	f.Check(f.Project.CopyCheckout(fixture.Env.Root, "examples/first-day"))
	f.Write("terraform.tfvars", fmt.Sprintf("cluster_name = \"NS\"\nviewer_arns = [\"arn:aws:iam::123456789012:user/dev\"]\ncoredns_memory_limit = \"150MiB\"\nchart = { repository = %q, name = \"app\" }", server.OCI))
	f.Init()
	f.Settles(`"app" = [ 80, ]`)
	f.Has(patched(), `"mapRoles":"nodes","mapUsers":`, "user/dev", "false GOMEMLIMIT")
	f.Exists("storageclass/gp3", "clusterrolebinding/viewers")
	f.Succeeds("destroy", "!Warning:")
	f.Equal(patched(), before)
	f.Exists("!storageclass/gp3", "!namespace/shop")
}
