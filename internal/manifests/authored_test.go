package manifests

import (
	"encoding/json"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

func TestAuthoredKeepsOnlyWhatAPersonSet(t *testing.T) {
	for live, want := range map[string]string{
		// A default's name means nothing in data, nor in a custom resource.
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {type: Opaque, protocol: TCP}}`:                       `{"data":{"protocol":"TCP","type":"Opaque"}}`,
		`{apiVersion: example.test/v1, kind: Widget, metadata: {name: a}, spec: {suspend: false}}`:                          `{"spec":{"suspend":false}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: a}, type: kubernetes.io/tls, data: {a: Yg==}}`:                     `{"type":"kubernetes.io/tls"}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: a}, spec: {finalizers: [kubernetes]}, status: {phase: Active}}`: `{}`,

		`{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{image: "a:1", imagePullPolicy: IfNotPresent}, {image: "host:5000/a", imagePullPolicy: IfNotPresent}]}}`: `{"spec":{"containers":[{"image":"a:1"},{"image":"host:5000/a","imagePullPolicy":"IfNotPresent"}]}}`,

		`{apiVersion: v1, kind: Service, spec: {clusterIP: 10.0.0.1, ports: [{port: 80, protocol: UDP, nodePort: 30000}, {port: 81, protocol: TCP}]}, metadata: {name: a, managedFields: [
			{manager: kubectl, fieldsV1: {"f:spec": {"f:ports": {".": {}, 'k:{"port":80,"protocol":"UDP"}': {"f:port": {}, "f:protocol": {}}}}}},
			{manager: kube-controller-manager, fieldsV1: {"f:spec": {"f:clusterIP": {}}}}]}}`: `{"spec":{"ports":[{"port":80,"protocol":"UDP"}]}}`,
	} {
		objects, err := kube.Decode(live)
		if err != nil {
			t.Fatal(err)
		}
		body := Authored(objects[0]).Object
		for _, field := range []string{"apiVersion", "kind", "metadata"} {
			delete(body, field)
		}
		if got, _ := json.Marshal(body); string(got) != want {
			t.Errorf("%s gave %s", live, got)
		}
	}
}
