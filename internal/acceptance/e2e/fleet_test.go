//go:build e2e

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// startClusterAPI runs Cluster API and its Helm add-on provider, with the Cluster NS, which is the cluster itself.
// Their admission webhooks are not registered, so nothing gets their defaults.
func startClusterAPI(f *fixture.Fixture) {
	f.Check(f.Cluster.InstallControllerCRDs("cluster-api", "cluster-api-addon-provider-helm"))
	certificates := f.TempDir()
	pair := fixture.Env.CA.Issue("webhook")
	f.Check(testenv.WriteFiles(certificates, map[string]string{"tls.crt": pair.Certificate, "tls.key": pair.Key}))
	for _, name := range []string{"cluster-api", "cluster-api-addon-provider-helm"} {
		startController(f, name, "--health-addr", nil, "--diagnostics-address=0", "--webhook-port="+freePort(), "--webhook-cert-dir="+certificates)
	}
	setClusterToken(f, f.Cluster.Token)
	f.KubeApply(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: NS, labels: {fluxcd.io/enabled: "true", cluster.x-k8s.io/cluster-name: NS}}, spec: {paused: false}}`)
	f.Patch("cluster/NS --subresource=status", `{"status": {"initialization": {"infrastructureProvisioned": true, "controlPlaneInitialized": true}}}`)
}

func setClusterToken(f *fixture.Fixture, token string) {
	f.KubeApply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: NS-kubeconfig, labels: {cluster.x-k8s.io/cluster-name: NS}}, stringData: {value: %q}}`,
		f.Cluster.KubeconfigFor(f.Cluster.URL, token)))
}

func TestE2EResourceSetKeepsANamespacesLabels(t *testing.T) {
	f := newRealFluxFixture(t)
	startClusterAPI(f)
	url := pushArtifacts(f, "v1.0.0", "v2.0.0")
	f.Kubectl("label namespace/NS pod-security.kubernetes.io/enforce=restricted")
	for _, version := range []string{"v1.0.0", "v2.0.0"} {
		f.Addon(fmt.Sprintf(`kustomization = { url = %q, ref = %q, path = "./deploy" }`, url, version), `target_namespace = "NS"`, `variables = { word = "hello" }`,
			`resource_set = { namespace = "NS", cluster_selector = { "fluxcd.io/enabled" = "true" } }`)
		f.Succeeds("apply")
		patiently(f, version, "clusters,clusterresourcesets", func() bool { return peek(f, "configmap/app", ".data.greeting") == "hello "+version })
	}
	f.Quiet()
	f.Has(f.Get("namespace/NS", ".metadata.labels"), "restricted")
	f.Succeeds("destroy")
	f.Exists("!clusterresourcesets", "kustomization/app")
}

func TestE2EHelmChartProxyDoesNotHoldADestroy(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	server := fixture.Env.NewChartServer()
	f.UseOwnCluster()
	startClusterAPI(f)
	f.Publish(server, "1.0.0")
	f.Blocks(fixture.ManifestsBlock("this", fmt.Sprintf(`{apiVersion: addons.cluster.x-k8s.io/v1alpha1, kind: HelmChartProxy, metadata: {name: app, namespace: NS},
	  spec: {clusterSelector: {matchLabels: {cluster.x-k8s.io/cluster-name: NS}}, repoURL: "%s", chartName: app, version: 1.0.0, releaseName: app, namespace: NS, options: {}}}`,
		server.URL), "wait = false", "timeout = 5", "forget_if_terminating = true"))
	f.Succeeds("apply")
	const kinds = "clusters,helmchartproxies,helmreleaseproxies"
	patiently(f, "the release", kinds, func() bool {
		return strings.Contains(peek(f, "helmreleaseproxies", ".items[*].status.status"), "deployed")
	})

	setClusterToken(f, "expired")
	f.Succeeds("destroy", "HelmChartProxy NS/app is still terminating")
	f.Kubectl("delete --wait=false cluster/NS")
	patiently(f, "the end of the proxy", kinds, func() bool { return peek(f, kinds, ".items[*].kind") == "" })
}
