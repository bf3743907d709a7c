package manifests

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestImportIDs(t *testing.T) {
	for id, want := range map[string]string{
		"apiVersion=v1, kind=ConfigMap, namespace=shop, name=a": "[ConfigMap shop/a]",
		"v1//ConfigMap//a//shop; v1//Namespace//shop":           "[ConfigMap shop/a Namespace shop]",
		"v1//ClusterRole//a,b":                                  "[ClusterRole a,b]",
		"shop/a":                                                "[]",
		"apiVersion=v1,name=a":                                  "[]",
	} {
		refs, err := ParseImportID(id)
		if fmt.Sprint(refs) != want || (err != nil) != (want == "[]") {
			t.Errorf("%s: got %v, %v", id, refs, err)
		}
		for _, ref := range refs {
			if again, _ := RefOfID(ImportID(ref)); again != ref {
				t.Errorf("%s comes back as %s", ref, again)
			}
		}
	}
}

func TestWhichResourcesOfThePeersCanBeMoved(t *testing.T) {
	for peerType, want := range map[string]string{
		"kubernetes_config_map_v1": "", "kubernetes_horizontal_pod_autoscaler_v2beta2": "", "kubectl_manifest": "",
		"kubernetes_config_map_v1_data": "capt_patch", "helm_release": "capt_helm_release_safe", "aws_vpc": "no Kubernetes object",
	} {
		kubetest.WantError(t, peerType, CheckWhole(peerType), want)
	}
}

func TestObjectInAPeersState(t *testing.T) {
	for peerType, text := range map[string]string{
		"kubernetes_service_v1": `{"metadata": [{"name": "a", "namespace": "shop"}]}`,
		"kubectl_manifest":      `{"namespace": "shop", "yaml_body": "{apiVersion: v1, kind: Service, metadata: {name: a}}"}`,
		"kubernetes_manifest":   `{"object": {"value": {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a", "namespace": "shop"}}}}`,
	} {
		var state PeerState
		err := json.Unmarshal([]byte(text), &state)
		ref, _, soleErr := state.Sole(peerType)
		if err != nil || soleErr != nil || ref.String() != "Service shop/a" {
			t.Errorf("%s: got %s, %v, %v", peerType, ref, err, soleErr)
		}
	}
}
