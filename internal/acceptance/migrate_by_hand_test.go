package acceptance

import (
	"fmt"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestKubernetesManifestMovesOver(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform, testenv.KubernetesProvider)
	peer := fmt.Sprintf("provider \"kubernetes\" { config_path = %q }", f.cluster.Kubeconfig)
	f.write("app.yaml", deployment)
	f.blocks(peer, `resource "kubernetes_manifest" "app" { manifest = yamldecode(file("app.yaml")) }`)
	f.succeeds("apply")
	before := f.get("deployment/app", ".metadata.uid} {.spec")
	f.blocks(peer, `resource "capt_manifests" "app" { files = ["app.yaml"] }`, "moved {\nfrom = kubernetes_manifest.app\nto = capt_manifests.app\n}")
	f.settles("~ adopt Deployment NS/app", "0 added, 1 changed, 0 destroyed")
	f.equal(f.get("deployment/app", ".metadata.uid} {.spec"), before)
	f.succeeds("destroy")
	f.exists("!deployment/app")
}

func TestManifestsAreImported(t *testing.T) {
	f := newFixture(t)
	f.kubeApply(configMapNamed("one") + "---\n" + configMapNamed("two") + "---\n" + configMapNamed("slip"))
	uids := f.uid("configmap/one") + f.uid("configmap/two")
	resource := manifestsBlock("this", configMapNamed("one"), configMapNamed("two"))
	f.blocks(resource)
	f.fails("import capt_manifests.this one", "is not an import id")
	f.blocks(resource, importBlock("capt_manifests.this", "apiVersion=v1,kind=ConfigMap,namespace=NS,name=one;v1//ConfigMap//two//NS;v1//ConfigMap//slip//NS"))
	f.settles("1 imported", "2 to adopt", "ConfigMap NS/slip is left")
	f.equal(f.uid("configmap/one")+f.uid("configmap/two"), uids)
	f.succeeds("destroy")
	f.exists("!configmap/one", "!configmap/two", "configmap/slip")
}

func TestReleaseMovesBackToThePeer(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform, testenv.HelmProvider)
	f.install(nil)
	uid := f.uid("deployment/app")
	peer := func(greeting string) string {
		return fmt.Sprintf("provider \"helm\" { kubernetes = { config_path = %q } }\nresource \"helm_release\" \"app\" {\n"+
			"name = \"app\"\nnamespace = \"NS\"\nchart = \"./chart\"\nvalues = [\"greeting: %s\"]\n}", f.cluster.Kubeconfig, greeting)
	}
	f.blocks(peer("hello"), importBlock("helm_release.app", "NS/app"), "removed {\nfrom = capt_helm_release_safe.app\nlifecycle { destroy = false }\n}")
	f.succeeds("apply", "1 imported, 0 added", "0 destroyed")
	f.blocks(peer("back"))
	f.settles()
	f.equal(f.uid("deployment/app")+f.get("configmap/app", ".data.greeting"), uid+"back")
}

func TestFirstDayExample(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15)
	f.useOwnCluster()
	f.addEKSCluster()
	// What EKS brings.
	for _, object := range []string{
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: aws-auth, namespace: kube-system}, data: {mapRoles: nodes}}`,
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: gp2, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, provisioner: kubernetes.io/aws-ebs}`,
		`{apiVersion: apps/v1, kind: Deployment, metadata: {name: coredns, namespace: kube-system}, spec: {selector: {matchLabels: {app: dns}},
			template: {metadata: {labels: {app: dns}}, spec: {containers: [{name: coredns, image: registry.invalid/coredns}]}}}}`,
	} {
		f.run(testenv.Kubectl, object, "--namespace=kube-system apply --server-side -f -")
	}
	patched := func() string {
		return f.get("--namespace=kube-system configmap/aws-auth storageclass/gp2 deployment/coredns", `..data} {..storageclass\.kubernetes\.io/is-default-class} {..env[*].name`)
	}
	before := patched()
	server := env.NewChartServer()
	f.publish(server, "1.0.0")
	f.check(f.project.CopyCheckout(env.Root, "examples/first-day"))
	f.write("terraform.tfvars", fmt.Sprintf("cluster_name = \"NS\"\nviewer_arns = [\"arn:aws:iam::123456789012:user/dev\"]\ncoredns_memory_limit = \"150MiB\"\nchart = { repository = %q, name = \"app\" }", server.OCI))
	f.init()
	f.settles(`"app" = [ 80, ]`)
	f.has(patched(), `"mapRoles":"nodes","mapUsers":`, "user/dev", "false GOMEMLIMIT")
	f.exists("storageclass/gp3", "clusterrolebinding/viewers")
	f.succeeds("destroy", "!Warning:")
	f.equal(patched(), before)
	f.exists("!storageclass/gp3", "!namespace/shop")
}
