package modules_test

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

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// TestExamplesValidate covers the modules too, each of which has an example.
func TestExamplesValidate(t *testing.T) {
	fixture.EveryCLI(t, func(t *testing.T, cli testenv.Tool) {
		old := cli.Accepts == testenv.Terraform15.Accepts
		aws := testenv.AWSProvider
		if old {
			aws = testenv.AWSProvider5
		}
		f := fixture.NewWith(t, cli, aws)
		f.Check(f.Project.CopyCheckout(fixture.Env.Root, "examples"))
		examples := f.Project.Dir
		f.Check(fs.WalkDir(os.DirFS(examples), ".", func(path string, _ fs.DirEntry, err error) error {
			if filepath.Base(path) == "versions.tf" && (!old || !strings.HasPrefix(path, "ephemeral") && !strings.HasPrefix(path, "migration")) {
				f.Project.Dir = filepath.Join(examples, filepath.Dir(path))
				f.Init()
				f.Succeeds("validate", "Success!", "!Warning:")
			}
			return err
		}))
	})
}

func TestModuleCases(t *testing.T) {
	t.Parallel()
	modules, err := os.ReadDir(filepath.Join(fixture.Env.Root, "modules"))
	if err != nil {
		t.Fatal(err)
	}
	for _, module := range modules {
		t.Run(module.Name(), func(t *testing.T) {
			f := fixture.NewWith(t, testenv.Terraform, testenv.AWSProvider)
			f.Check(f.Project.CopyCheckout(fixture.Env.Root, "modules/"+module.Name()))
			f.Init()
			f.Succeeds("test", "0 failed", "!Success! 0 passed", "!Warning:")
		})
	}
}

func fluxInput(f *fixture.Fixture) string {
	manifests, err := f.Cluster.FluxManifests()
	f.Check(errors.Join(err, testenv.WriteFiles(f.Project.Dir, map[string]string{"flux.yaml": manifests})))
	return `flux = { manifests = file("flux.yaml") }`
}

func TestControlPlaneDayTwo(t *testing.T) {
	f, registry := fixture.NewEKSFixture(t, testenv.Terraform, testenv.AWSProvider)
	inputs := []string{"prevent_replacement = true", "node_groups = { small = {} }"}
	f.ControlPlane(registry, inputs...)
	f.Settles("!Warning:")
	created := fixture.Env.AWS.Created(f.NS)
	if order := []int{slices.Index(created, "addons/vpc-cni"), slices.Index(created, "fargate-profiles/coredns"), slices.Index(created, "addons/coredns")}; order[0] < 0 || !slices.IsSorted(order) {
		t.Fatalf("created in the order %q", created)
	}
	f.Fails("plan -replace=module.eks.aws_kms_key.this[0]", "this plan would replace the key of the cluster's Secrets", "prevent_replacement = false")
	f.Write("caller.tf", "provider \"aws\" {\nassume_role { role_arn = \"arn:aws:iam::123456789012:role/NS-node\" }\n}")
	f.Quiet()
	f.Write("caller.tf", "")

	uids := f.KarpenterUIDs()
	inputs = append(inputs, `karpenter_install = "flux"`, fluxInput(f))
	f.ControlPlane(registry, inputs...)
	f.Settles("0 destroyed")
	f.Equal(f.KarpenterUIDs(), uids)
	const release = "--namespace=flux-system helmrelease/karpenter"
	f.Equal(f.Get(release, ".spec.releaseName} {.spec.storageNamespace} {.spec.values.settings.clusterName"), "karpenter karpenter NS")

	f.ControlPlane(registry, append(inputs, `kubernetes_version = "v1.36.0"`, "endpoint_public_access = false", `addons = { coredns = { version = "v1.2.3-eksbuild.4" } }`,
		`access_entries = { team = { principal_arn = "arn:aws:iam::123456789012:role/team", policies = { AmazonEKSEditPolicy = ["team"] } } }`,
		`fargate_profiles = { batch = { selectors = [{ namespace = "batch" }] } }`, `karpenter_instance_tags = { team = "web" }`)...)
	// The upgrade fails after the control plane and the add-ons, and the next apply goes on.
	const fluxPods = ".spec.template.metadata.annotations.kubernetes-version"
	fixture.Env.AWS.Fail(f.Project.Getenv("AWS_ACCESS_KEY_ID"), func(action string) string {
		return map[string]string{"POST /clusters/" + f.NS + "/node-groups/small/update-version": "InvalidRequestException"}[action]
	})
	f.Fails("apply", "refused by the emulator", `version = "1.35" -> "1.36"`, `"v1.35.0-eksbuild.1" -> "v1.36.0-eksbuild.1"`, `-> "v1.2.3-eksbuild.4"`)
	f.Equal(f.Get("--namespace=flux-system deployment/helm-controller", fluxPods), "")
	fixture.Env.AWS.Fail(f.Project.Getenv("AWS_ACCESS_KEY_ID"), nil)
	f.Settles("0 destroyed")
	f.UpdatedInOrder("updates", "addons/kube-proxy", "node-groups/small", "addons/coredns")
	f.Equal(f.Get(release, ".spec.values.podAnnotations.kubernetes-version"), "1.36")
	f.Equal(f.Get("--namespace=flux-system deployment/helm-controller", fluxPods), "1.36")
	f.Equal(f.Get("ec2nodeclass/default", ".spec.tags"), `{"karpenter.sh/discovery":"NS","team":"web"}`)
}

func TestControlPlaneDrainsBeforeKarpenterGoes(t *testing.T) {
	f, registry := fixture.NewEKSFixture(t, testenv.Terraform15, testenv.AWSProvider5)
	f.ControlPlane(registry)
	f.Settles()
	// This stands for a NodeClaim, which its NodePool owns and which goes when its instance has.
	f.KubeApply(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: node, finalizers: [example.test/instance], ownerReferences: [
		{apiVersion: karpenter.sh/v1, kind: NodePool, name: default, uid: %s, blockOwnerDeletion: true}]}}`, f.Get("nodepool/default", ".metadata.uid")))
	destroy := f.Start("destroy")
	f.WaitFor("configmap/node", ".metadata.deletionTimestamp")
	f.Exists("nodepool/default", "ec2nodeclass/default", "--namespace=karpenter deployment/karpenter")
	f.Patch("configmap/node", fixture.NoFinalizers)
	f.Ended(destroy, 0)
	f.Exists("!nodepools", "!ec2nodeclasses", "!--namespace=karpenter deployment/karpenter")
}

func TestControlPlaneWithHelmChartProxy(t *testing.T) {
	f, registry := fixture.NewEKSFixture(t, testenv.OpenTofu, testenv.AWSProvider)
	f.InstallCRDs(testenv.HelmChartProxies)
	f.ControlPlane(registry, `karpenter_install = "helm_chart_proxy"`, `karpenter_values = { podAnnotations = { note = "{{ stays }}" } }`)
	f.Settles()
	f.Exists("!namespace/karpenter")

	outputs := kube.Fields{}
	f.Check(yaml.Unmarshal([]byte(strings.TrimSuffix(f.OutputValue("outputs"), "}")+`, "karpenter": `+f.OutputValue("karpenter")+"}"), &outputs))
	const proxy = "--namespace=default helmchartproxy/NS-karpenter"
	valuesTemplate, err := template.New("").Option("missingkey=error").Parse(f.Get(proxy, ".spec.valuesTemplate"))
	f.Check(err)
	var values strings.Builder
	f.Check(valuesTemplate.Execute(&values, kube.Fields{
		"ControlPlane": kube.Fields{"status": kube.Fields{"workspaceStatus": kube.Fields{"atProvider": kube.Fields{"outputs": outputs}}}},
	}))
	f.Equal(f.Get(proxy, ".spec.clusterSelector.matchLabels"), `{"cluster.x-k8s.io/cluster-name":"NS"}`)

	// The add-on provider's part, after the control plane's apply.
	f.WriteChart("karpenter", fixture.Env.KarpenterChart())
	f.RunTool(testenv.Helm, values.String(), "install karpenter --namespace=karpenter --create-namespace --values=-", f.Project.Dir+"/karpenter")
	f.Has(f.Helm("get values karpenter --namespace=karpenter"), "clusterName: NS", "interruptionQueue: Karpenter-NS", "clusterEndpoint: "+f.Cluster.URL,
		"eks.amazonaws.com/role-arn: arn:aws:iam::123456789012:role/KarpenterController-", "note: '{{ stays }}'")
	f.Settles("NodePool default can now be created")
	f.Exists("nodepool/default")

	// With an expired token, the add-on provider keeps its finalizer until the Cluster has gone.
	f.Patch(proxy, `{"metadata": {"finalizers": ["helmchartproxy.addons.cluster.x-k8s.io"]}}`)
	f.Succeeds("destroy", "HelmChartProxy default/NS-karpenter is still terminating")
}

func TestControlPlaneWithFluxComesUpInOneApply(t *testing.T) {
	f, registry := fixture.NewEKSFixture(t, testenv.Terraform15, testenv.AWSProvider)
	f.ControlPlane(registry, `karpenter_install = "flux"`, fluxInput(f), `karpenter_values = { note = "$${stays}" }`)
	f.Settles()
	f.Equal(f.Get("--namespace=flux-system helmrelease/karpenter", ".spec.values.note"), "${stays}")
	f.Succeeds("destroy")
	f.FluxCouldUninstall("flux-system/karpenter")
}
