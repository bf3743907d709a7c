package variables

import (
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestFillObjects(t *testing.T) {
	variables := Set{"n": {Value: "3"}}
	for name, c := range map[string]struct{ text, source, want string }{
		"a number":             {text: "metadata: {name: a}, spec: {a: ${n}, b: '${n}'}", want: "spec: {a: 3, b: '3'}"},
		"metadata is text":     {text: "metadata: {name: a, labels: {a: ${n}}}", want: "metadata: {labels: {a: '3'}}"},
		"quoted in its source": {text: "metadata: {name: a}, spec: {a: ${n}}", source: "a: '${n}'", want: "spec: {a: '3'}"},
		"opted out":            {text: "metadata: {name: a, labels: {" + optOut + ": disabled}}, spec: {a: '${unset}'}", want: "spec: {a: '${unset}'}"},
	} {
		var sources []string
		if c.source != "" {
			sources = []string{c.source}
		}
		objects, err := variables.FillObjects("yaml", "{apiVersion: x.test/v1, kind: A, "+c.text+"}", sources...)
		if err != nil {
			t.Fatal(name, err)
		}
		kubetest.WantFields(t, name, objects[0].Object, c.want)
	}
}
