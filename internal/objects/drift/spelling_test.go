package drift

import (
	"encoding/json"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

func TestOnlySpelledDefaultsAreKept(t *testing.T) {
	pod := func(spec string) *kube.Object {
		decoded, err := kube.Decode("{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: " + spec + "}")
		if err != nil {
			t.Fatal(err)
		}
		return decoded[0]
	}
	target := pod(`{tolerations: [{key: a}, {key: b}], containers: [{name: b, envFrom: [{secretRef: {}}, {secretRef: {}}, {secretRef: {optional: true}}]}]}`)
	KeepSpelledDefaults(target, pod(`{tolerations: [{key: a, operator: Equal}, {key: b, operator: Exists}],
		containers: [{name: a}, {name: b, envFrom: [{secretRef: {optional: false}}, {secretRef: {optional: true}}, {secretRef: {optional: false}}]}]}`))
	const want = `{"containers":[{"envFrom":[{"secretRef":{"optional":false}},{"secretRef":{}},{"secretRef":{"optional":true}}],"name":"b"}],` +
		`"tolerations":[{"key":"a","operator":"Equal"},{"key":"b"}]}`
	if got, _ := json.Marshal(target.Object["spec"]); string(got) != want {
		t.Fatal(string(got))
	}
}
