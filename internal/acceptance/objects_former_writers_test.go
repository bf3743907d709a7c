package acceptance

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// These tests hold the provider to one law: an edit that works on an object made here works on one that others have written.

func TestMovedServiceTakesAnotherPort(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform, testenv.KubernetesProvider)
	peer := fmt.Sprintf("provider \"kubernetes\" { config_path = %q }", f.cluster.Kubeconfig)
	f.blocks(peer, `resource "kubernetes_service_v1" "it" {
  metadata {
    name      = "app"
    namespace = "NS"
    labels    = { old = "label" }
  }
  spec {
    port {
      name = "http"
      port = 80
    }
  }
}`)
	f.succeeds("apply")
	configure := func(port string, more ...string) {
		f.blocks(peer, "moved {\nfrom = kubernetes_service_v1.it\nto = capt_object.it\n}",
			objectBlock("resource", "v1", "Service", append(more, `body = { spec = { ports = [{ name = "http", port = `+port+` }] } }`)...))
	}
	configure("80", "strict_adoption = true")
	f.fails("plan", "strict_adoption refuses", "has /metadata/labels/old, which the configuration lacks")
	configure("80", "strict_adoption = true", `labels = { old = "label" }`)
	f.plans("!which the configuration lacks")
	configure("80")
	f.settles("/metadata/labels/old", "stays in the cluster")
	configure("81")
	f.settles()
	f.equal(f.get("service/app", ".spec.ports[*].port} {.metadata.labels.old"), "81 label")
}

func TestCustomResourceOutlivesAVersionAndAMapsLastKey(t *testing.T) {
	f := newFixture(t)
	const schema = "schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {automated: {type: object, properties: {heal: {type: boolean}}}}}}}}"
	crd := func(versions ...string) {
		head, _, _ := strings.Cut(widgetCRD, "  versions:")
		f.kubeApply(head + "  versions: [{" + strings.Join(versions, ", "+schema+"}, {") + ", " + schema + "}]")
	}
	configure := func(version, automated string) {
		f.blocks(objectBlock("resource", "NS.example.test/"+version, "Widget", "body = { spec = { automated = "+automated+" } }"))
	}
	const next = "name: v1, served: true, storage: true"
	crd("name: v1beta1, served: true, storage: false", next)
	configure("v1beta1", "{ heal = true }")
	f.settles()
	crd(next)
	f.eventually("the version to go", func() bool {
		_, err := f.try(testenv.Kubectl, "", "get --raw /apis/NS.example.test/v1beta1")
		return err != nil
	})
	configure("v1", "{ heal = true }")
	f.settles()
	configure("v1", "{}")
	f.settles()
	f.equal(f.get("widgets.NS.example.test/app", ".spec"), `{"automated":{}}`)
}

func TestCRDDropsItsConversionWebhook(t *testing.T) {
	asReleaseAndManifests(t, func(f *fixture, configure applier) {
		const crd = "crd/widgets.NS.example.test"
		configure([]string{widgetCRD + "  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: none, namespace: NS} } } }\n"})
		f.succeeds("apply")
		f.patch(crd+" --field-manager=injector", fmt.Sprintf(`{"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": %q}}}}}`, base64.StdEncoding.EncodeToString([]byte(env.CA.PEM))))
		configure([]string{widgetCRD})
		f.settles()
		f.equal(f.get(crd, ".spec.conversion"), `{"strategy":"None"}`)
	})
}
