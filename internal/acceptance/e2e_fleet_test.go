//go:build e2e

package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// startClusterAPI runs Cluster API and its Helm add-on provider, with the Cluster NS, which is the cluster itself.
// Their admission webhooks are not registered, so nothing gets their defaults.
func (f *fixture) startClusterAPI() {
	f.check(f.cluster.InstallControllerCRDs("cluster-api", "cluster-api-addon-provider-helm"))
	certificates := f.TempDir()
	pair := env.CA.Issue("webhook")
	f.check(testenv.WriteFiles(certificates, map[string]string{"tls.crt": pair.Certificate, "tls.key": pair.Key}))
	for _, name := range []string{"cluster-api", "cluster-api-addon-provider-helm"} {
		f.startController(name, "--health-addr", nil, "--diagnostics-address=0", "--webhook-port="+freePort(), "--webhook-cert-dir="+certificates)
	}
	f.setClusterToken(f.cluster.Token)
	f.kubeApply(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: NS, labels: {fluxcd.io/enabled: "true", cluster.x-k8s.io/cluster-name: NS}}, spec: {paused: false}}`)
	f.patch("cluster/NS --subresource=status", `{"status": {"initialization": {"infrastructureProvisioned": true, "controlPlaneInitialized": true}}}`)
}

func (f *fixture) setClusterToken(token string) {
	f.kubeApply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: NS-kubeconfig, labels: {cluster.x-k8s.io/cluster-name: NS}}, stringData: {value: %q}}`,
		f.cluster.KubeconfigFor(f.cluster.URL, token)))
}

func TestE2EResourceSetKeepsANamespacesLabels(t *testing.T) {
	f := newRealFluxFixture(t)
	f.startClusterAPI()
	url := f.pushArtifacts("v1.0.0", "v2.0.0")
	f.kubectl("label namespace/NS pod-security.kubernetes.io/enforce=restricted")
	for _, version := range []string{"v1.0.0", "v2.0.0"} {
		f.addon(fmt.Sprintf(`kustomization = { url = %q, ref = %q, path = "./deploy" }`, url, version), `target_namespace = "NS"`, `variables = { word = "hello" }`,
			`resource_set = { namespace = "NS", cluster_selector = { "fluxcd.io/enabled" = "true" } }`)
		f.succeeds("apply")
		f.patiently(version, "clusters,clusterresourcesets", func() bool { return f.peek("configmap/app", ".data.greeting") == "hello "+version })
	}
	f.quiet()
	f.has(f.get("namespace/NS", ".metadata.labels"), "restricted")
	f.succeeds("destroy")
	f.exists("!clusterresourcesets", "kustomization/app")
}

func TestE2EHelmChartProxyDoesNotHoldADestroy(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	server := env.NewChartServer()
	f.useOwnCluster()
	f.startClusterAPI()
	f.publish(server, "1.0.0")
	f.blocks(manifestsBlock("this", fmt.Sprintf(`{apiVersion: addons.cluster.x-k8s.io/v1alpha1, kind: HelmChartProxy, metadata: {name: app, namespace: NS},
	  spec: {clusterSelector: {matchLabels: {cluster.x-k8s.io/cluster-name: NS}}, repoURL: "%s", chartName: app, version: 1.0.0, releaseName: app, namespace: NS, options: {}}}`,
		server.URL), "wait = false", "timeout = 5", "forget_if_terminating = true"))
	f.succeeds("apply")
	const kinds = "clusters,helmchartproxies,helmreleaseproxies"
	f.patiently("the release", kinds, func() bool {
		return strings.Contains(f.peek("helmreleaseproxies", ".items[*].status.status"), "deployed")
	})

	f.setClusterToken("expired")
	f.succeeds("destroy", "HelmChartProxy NS/app is still terminating")
	f.kubectl("delete --wait=false cluster/NS")
	f.patiently("the end of the proxy", kinds, func() bool { return f.peek(kinds, ".items[*].kind") == "" })
}
