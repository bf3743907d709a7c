package acceptance

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/template"

	"sigs.k8s.io/yaml"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// TestExamplesValidate covers the modules too, each of which has an example.
func TestExamplesValidate(t *testing.T) {
	everyCLI(t, func(t *testing.T, cli testenv.Tool) {
		old := cli.Accepts == testenv.Terraform15.Accepts
		aws := testenv.AWSProvider
		if old {
			aws = testenv.AWSProvider5
		}
		f := newFixtureWith(t, cli, aws)
		f.check(f.project.CopyCheckout(env.Root, "examples"))
		examples := f.project.Dir
		f.check(fs.WalkDir(os.DirFS(examples), ".", func(path string, _ fs.DirEntry, err error) error {
			if filepath.Base(path) == "versions.tf" && (!old || !strings.HasPrefix(path, "ephemeral") && !strings.HasPrefix(path, "migration")) {
				f.project.Dir = filepath.Join(examples, filepath.Dir(path))
				f.init()
				f.succeeds("validate", "Success!", "!Warning:")
			}
			return err
		}))
	})
}

func TestModuleCases(t *testing.T) {
	t.Parallel()
	modules, err := os.ReadDir(filepath.Join(env.Root, "modules"))
	if err != nil {
		t.Fatal(err)
	}
	for _, module := range modules {
		t.Run(module.Name(), func(t *testing.T) {
			f := newFixtureWith(t, testenv.Terraform, testenv.AWSProvider)
			f.check(f.project.CopyCheckout(env.Root, "modules/"+module.Name()))
			f.init()
			f.succeeds("test", "0 failed", "!Success! 0 passed", "!Warning:")
		})
	}
}

// newEKSFixture has a cluster of its own, the modules, and a registry with Karpenter's stand-in, whose path it returns.
func newEKSFixture(t *testing.T, cli testenv.Tool, others ...testenv.Provider) (f *fixture, registry string) {
	f = newFixtureWith(t, cli, others...)
	f.useOwnCluster()
	f.check(env.StartMoto())
	f.check(f.project.CopyCheckout(env.Root, "root"))
	// Most of the time goes to waits that hashicorp/aws has built in, and those overlap.
	f.setenv("TF_CLI_ARGS_apply=-parallelism=30", "TF_CLI_ARGS_destroy=-parallelism=30")
	server := env.NewChartServer()
	for _, version := range []string{"1.0.8", "1.14.1"} {
		f.check(server.Publish(env.KarpenterChart().With("Chart.yaml", "apiVersion: v2\nname: karpenter\nversion: "+version)))
	}
	return f, server.OCI
}

func (f *fixture) fluxInput() string {
	manifests, err := f.cluster.FluxManifests()
	f.check(errors.Join(err, testenv.WriteFiles(f.project.Dir, map[string]string{"flux.yaml": manifests})))
	return `flux = { manifests = file("flux.yaml") }`
}

func TestControlPlaneDayTwo(t *testing.T) {
	f, registry := newEKSFixture(t, testenv.Terraform, testenv.AWSProvider)
	inputs := []string{"prevent_replacement = true", "node_groups = { small = {} }"}
	f.controlPlane(registry, inputs...)
	f.settles("!Warning:")
	created := env.AWS.Created(f.ns)
	if order := []int{slices.Index(created, "addons/vpc-cni"), slices.Index(created, "fargate-profiles/coredns"), slices.Index(created, "addons/coredns")}; order[0] < 0 || !slices.IsSorted(order) {
		t.Fatalf("created in the order %q", created)
	}
	f.fails("plan -replace=module.eks.aws_kms_key.this[0]", "this plan would replace the key of the cluster's Secrets", "prevent_replacement = false")
	f.write("caller.tf", "provider \"aws\" {\nassume_role { role_arn = \"arn:aws:iam::123456789012:role/NS-node\" }\n}")
	f.quiet()
	f.write("caller.tf", "")

	uids := f.karpenterUIDs()
	inputs = append(inputs, `karpenter_install = "flux"`, f.fluxInput())
	f.controlPlane(registry, inputs...)
	f.settles("0 destroyed")
	f.equal(f.karpenterUIDs(), uids)
	const release = "--namespace=flux-system helmrelease/karpenter"
	f.equal(f.get(release, ".spec.releaseName} {.spec.storageNamespace} {.spec.values.settings.clusterName"), "karpenter karpenter NS")

	f.controlPlane(registry, append(inputs, `kubernetes_version = "v1.36.0"`, "endpoint_public_access = false", `addons = { coredns = { version = "v1.2.3-eksbuild.4" } }`,
		`access_entries = { team = { principal_arn = "arn:aws:iam::123456789012:role/team", policies = { AmazonEKSEditPolicy = ["team"] } } }`,
		`fargate_profiles = { batch = { selectors = [{ namespace = "batch" }] } }`, `karpenter_instance_tags = { team = "web" }`)...)
	// The upgrade fails after the control plane and the add-ons, and the next apply goes on.
	const fluxPods = ".spec.template.metadata.annotations.kubernetes-version"
	env.AWS.Fail(f.project.Getenv("AWS_ACCESS_KEY_ID"), func(action string) string {
		return map[string]string{"POST /clusters/" + f.ns + "/node-groups/small/update-version": "InvalidRequestException"}[action]
	})
	f.fails("apply", "refused by the emulator", `version = "1.35" -> "1.36"`, `"v1.35.0-eksbuild.1" -> "v1.36.0-eksbuild.1"`, `-> "v1.2.3-eksbuild.4"`)
	f.equal(f.get("--namespace=flux-system deployment/helm-controller", fluxPods), "")
	env.AWS.Fail(f.project.Getenv("AWS_ACCESS_KEY_ID"), nil)
	f.settles("0 destroyed")
	f.updatedInOrder("updates", "addons/kube-proxy", "node-groups/small", "addons/coredns")
	f.equal(f.get(release, ".spec.values.podAnnotations.kubernetes-version"), "1.36")
	f.equal(f.get("--namespace=flux-system deployment/helm-controller", fluxPods), "1.36")
	f.equal(f.get("ec2nodeclass/default", ".spec.tags"), `{"karpenter.sh/discovery":"NS","team":"web"}`)
}

func TestControlPlaneDrainsBeforeKarpenterGoes(t *testing.T) {
	f, registry := newEKSFixture(t, testenv.Terraform15, testenv.AWSProvider5)
	f.controlPlane(registry)
	f.settles()
	// This stands for a NodeClaim, which its NodePool owns and which goes when its instance has.
	f.kubeApply(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: node, finalizers: [example.test/instance], ownerReferences: [
		{apiVersion: karpenter.sh/v1, kind: NodePool, name: default, uid: %s, blockOwnerDeletion: true}]}}`, f.get("nodepool/default", ".metadata.uid")))
	destroy := f.start("destroy")
	f.waitFor("configmap/node", ".metadata.deletionTimestamp")
	f.exists("nodepool/default", "ec2nodeclass/default", "--namespace=karpenter deployment/karpenter")
	f.patch("configmap/node", noFinalizers)
	f.ended(destroy, 0)
	f.exists("!nodepools", "!ec2nodeclasses", "!--namespace=karpenter deployment/karpenter")
}

func TestControlPlaneWithHelmChartProxy(t *testing.T) {
	f, registry := newEKSFixture(t, testenv.OpenTofu, testenv.AWSProvider)
	f.installCRDs(testenv.HelmChartProxies)
	f.controlPlane(registry, `karpenter_install = "helm_chart_proxy"`, `karpenter_values = { podAnnotations = { note = "{{ stays }}" } }`)
	f.settles()
	f.exists("!namespace/karpenter")

	outputs := kube.Fields{}
	f.check(yaml.Unmarshal([]byte(strings.TrimSuffix(f.output("outputs"), "}")+`, "karpenter": `+f.output("karpenter")+"}"), &outputs))
	const proxy = "--namespace=default helmchartproxy/NS-karpenter"
	valuesTemplate, err := template.New("").Option("missingkey=error").Parse(f.get(proxy, ".spec.valuesTemplate"))
	f.check(err)
	var values strings.Builder
	f.check(valuesTemplate.Execute(&values, kube.Fields{
		"ControlPlane": kube.Fields{"status": kube.Fields{"workspaceStatus": kube.Fields{"atProvider": kube.Fields{"outputs": outputs}}}},
	}))
	f.equal(f.get(proxy, ".spec.clusterSelector.matchLabels"), `{"cluster.x-k8s.io/cluster-name":"NS"}`)

	// The add-on provider's part, after the control plane's apply.
	f.writeChart("karpenter", env.KarpenterChart())
	f.run(testenv.Helm, values.String(), "install karpenter --namespace=karpenter --create-namespace --values=-", f.project.Dir+"/karpenter")
	f.has(f.helm("get values karpenter --namespace=karpenter"), "clusterName: NS", "interruptionQueue: Karpenter-NS", "clusterEndpoint: "+f.cluster.URL,
		"eks.amazonaws.com/role-arn: arn:aws:iam::123456789012:role/KarpenterController-", "note: '{{ stays }}'")
	f.settles("NodePool default can now be created")
	f.exists("nodepool/default")

	// With an expired token, the add-on provider keeps its finalizer until the Cluster has gone.
	f.patch(proxy, `{"metadata": {"finalizers": ["helmchartproxy.addons.cluster.x-k8s.io"]}}`)
	f.succeeds("destroy", "HelmChartProxy default/NS-karpenter is still terminating")
}

func TestControlPlaneWithFluxComesUpInOneApply(t *testing.T) {
	f, registry := newEKSFixture(t, testenv.Terraform15, testenv.AWSProvider)
	f.controlPlane(registry, `karpenter_install = "flux"`, f.fluxInput(), `karpenter_values = { note = "$${stays}" }`)
	f.settles()
	f.equal(f.get("--namespace=flux-system helmrelease/karpenter", ".spec.values.note"), "${stays}")
	f.succeeds("destroy")
	f.fluxCouldUninstall("flux-system/karpenter")
}
