package testenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/helm/roles"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// CRD is another project's CustomResourceDefinition.
type CRD struct {
	Group, Plural, Kind, Scope string
	Versions                   []string
}

// The CRDs that tests use, besides Flux's.
var (
	NodePools           = CRD{"karpenter.sh", "nodepools", "NodePool", "Cluster", []string{"v1"}}
	NodeClaims          = CRD{"karpenter.sh", "nodeclaims", "NodeClaim", "Cluster", []string{"v1"}}
	NodeClasses         = CRD{"karpenter.k8s.aws", "ec2nodeclasses", "EC2NodeClass", "Cluster", []string{"v1"}}
	Workspaces          = CRD{"tf.upbound.io", "workspaces", "Workspace", "Cluster", []string{"v1beta1"}}
	NamespacedWorkspace = CRD{"tf.m.upbound.io", "workspaces", "Workspace", "Namespaced", []string{"v1beta1"}}
	NamespacedConfigs   = CRD{"tf.m.upbound.io", "providerconfigs", "ProviderConfig", "Namespaced", []string{"v1beta1"}}
	TofuWorkspaces      = CRD{"opentofu.upbound.io", "workspaces", "Workspace", "Cluster", []string{"v1beta1"}}
	ProviderConfigs     = CRD{"tf.upbound.io", "providerconfigs", "ProviderConfig", "Cluster", []string{"v1beta1"}}
	ResourceSets        = CRD{"addons.cluster.x-k8s.io", "clusterresourcesets", "ClusterResourceSet", "Namespaced", []string{"v1beta2", "v1beta1"}}
	HelmChartProxies    = CRD{"addons.cluster.x-k8s.io", "helmchartproxies", "HelmChartProxy", "Namespaced", []string{"v1alpha1"}}
	WorkspaceTemplates  = CRD{"infrastructure.cluster.x-k8s.io", "workspacetemplates", "WorkspaceTemplate", "Namespaced", []string{"v1beta1"}}
	Gateways            = CRD{"gateway.networking.k8s.io", "gateways", "Gateway", "Namespaced", []string{"v1"}}
)

// YAML returns the real CRD if the folder that CAPT_CRDS names has it as <group>_<plural>.yaml.
// Otherwise it returns a stand-in that accepts anything, and so checks no schema.
func (c CRD) YAML() (text string, isReal bool) {
	if folder := os.Getenv("CAPT_CRDS"); folder != "" {
		if content, err := os.ReadFile(filepath.Join(folder, c.Group+"_"+c.Plural+".yaml")); err == nil {
			return string(content), true
		}
	}
	var versions []string
	for i, version := range c.Versions {
		versions = append(versions, fmt.Sprintf(`{name: %s, served: true, storage: %t, subresources: {status: {}}, `+
			`schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`, version, i == 0))
	}
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.%[1]s, annotations: {api-approved.kubernetes.io: "unapproved, stand-in"}}
spec: {group: %[1]s, scope: %[4]s, names: {plural: %[2]s, kind: %[3]s}, versions: [%[5]s]}
`, c.Group, c.Plural, c.Kind, c.Scope, strings.Join(versions, ", ")), false
}

// InstallCRDs applies CRDs and waits until they are served.
func (c *Cluster) InstallCRDs(text string) error {
	documents, err := kube.Decode(text)
	if err != nil {
		return err
	}
	crds := slices.DeleteFunc(documents, func(object *kube.Object) bool { return !kube.RefOf(object).IsCRD() })
	_, err = roles.CRDs{Objects: crds, Update: true, Timeout: startTimeout}.Apply(context.Background(), c.StandIn.cluster)
	return err
}

// FluxManifests returns what `flux install --export` prints.
func (c *Cluster) FluxManifests() (string, error) { return c.Run(Flux, "", "install", "--export") }

func (c *Cluster) installFluxCRDs() error {
	manifests, err := c.FluxManifests()
	if err != nil {
		return err
	}
	return c.InstallCRDs(manifests)
}
