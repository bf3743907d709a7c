package objects_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// These tests hold the provider to one law: an edit that works on an object made here works on one that others have written.

func TestMovedServiceTakesAnotherPort(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform, testenv.KubernetesProvider)
	peer := fmt.Sprintf("provider \"kubernetes\" { config_path = %q }", f.Cluster.Kubeconfig)
	f.Blocks(peer, `resource "kubernetes_service_v1" "it" {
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
	f.Succeeds("apply")
	configure := func(port string, more ...string) {
		f.Blocks(peer, "moved {\nfrom = kubernetes_service_v1.it\nto = capt_object.it\n}",
			fixture.ObjectBlock("resource", "v1", "Service", append(more, `body = { spec = { ports = [{ name = "http", port = `+port+` }] } }`)...))
	}
	configure("80", "strict_adoption = true")
	f.Fails("plan", "strict_adoption refuses", "has /metadata/labels/old, which the configuration lacks")
	configure("80", "strict_adoption = true", `labels = { old = "label" }`)
	f.Plans("!which the configuration lacks")
	configure("80")
	f.Settles("/metadata/labels/old", "stays in the cluster")
	configure("81")
	f.Settles()
	f.Equal(f.Get("service/app", ".spec.ports[*].port} {.metadata.labels.old"), "81 label")
}

func TestCustomResourceOutlivesAVersionAndAMapsLastKey(t *testing.T) {
	f := fixture.New(t)
	const schema = "schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {automated: {type: object, properties: {heal: {type: boolean}}}}}}}}"
	crd := func(versions ...string) {
		head, _, _ := strings.Cut(fixture.WidgetCRD, "  versions:")
		f.KubeApply(head + "  versions: [{" + strings.Join(versions, ", "+schema+"}, {") + ", " + schema + "}]")
	}
	configure := func(version, automated string) {
		f.Blocks(fixture.ObjectBlock("resource", "NS.example.test/"+version, "Widget", "body = { spec = { automated = "+automated+" } }"))
	}
	const next = "name: v1, served: true, storage: true"
	crd("name: v1beta1, served: true, storage: false", next)
	configure("v1beta1", "{ heal = true }")
	f.Settles()
	crd(next)
	f.Eventually("the version to go", func() bool {
		_, err := f.Try(testenv.Kubectl, "", "get --raw /apis/NS.example.test/v1beta1")
		return err != nil
	})
	configure("v1", "{ heal = true }")
	f.Settles()
	configure("v1", "{}")
	f.Settles()
	f.Equal(f.Get("widgets.NS.example.test/app", ".spec"), `{"automated":{}}`)
}

func TestCRDDropsItsConversionWebhook(t *testing.T) {
	fixture.AsReleaseAndManifests(t, func(f *fixture.Fixture, configure fixture.Applier) {
		const crd = "crd/widgets.NS.example.test"
		configure([]string{fixture.WidgetCRD + "  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: none, namespace: NS} } } }\n"})
		f.Succeeds("apply")
		f.Patch(crd+" --field-manager=injector", fmt.Sprintf(`{"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": %q}}}}}`, base64.StdEncoding.EncodeToString([]byte(fixture.Env.CA.PEM))))
		configure([]string{fixture.WidgetCRD})
		f.Settles()
		f.Equal(f.Get(crd, ".spec.conversion"), `{"strategy":"None"}`)
	})
}
