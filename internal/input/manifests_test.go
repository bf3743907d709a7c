package input

import (
	"fmt"
	"strings"
	"testing"
)

func TestManifests(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeffa: 1\r\n---\r\nb: 2\r\n": `[{"a":1} {"b":2}]`,
		`{"a": 1} {"b": 2}`:             `[{"a": 1} {"b": 2}]`,
		"a: \"x\u0085y\"":               "[{\"a\":\"x\u0085y\"}]",
	} {
		if documents, err := Manifests(text); err != nil || fmt.Sprintf("%s", documents) != want {
			t.Errorf("%q gave %s, %v", text, documents, err)
		}
	}
	for text, want := range map[string]string{
		"kind: A\nkind: B":            "put --- before it",
		"items: [{kind: A, kind: B}]": "put --- before it",
		`{"a": 1} ` + strings.Repeat(`{"a":`, MaxYAMLDepth+1) + "1" + strings.Repeat("}", MaxYAMLDepth+1): "nested deeper",
	} {
		if documents, err := Manifests(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %d documents, %v", text, len(documents), err)
		}
	}
}
