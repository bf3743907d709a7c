package kubetest

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Object decodes one object, and fails the test if it cannot.
func Object(t testing.TB, text string) *kube.Object {
	t.Helper()
	objects, err := kube.Decode(text)
	if err != nil || len(objects) != 1 {
		t.Fatalf("%s: %d objects, %v", text, len(objects), err)
	}
	return objects[0]
}

// WantError fails the test unless an error's message has a text. An empty text stands for no error.
func WantError(t testing.TB, about string, err error, text string) {
	t.Helper()
	switch {
	case text == "" && err != nil:
		t.Errorf("%s: unexpected error: %v", about, err)
	case text != "" && (err == nil || !strings.Contains(err.Error(), text)):
		t.Errorf("%s: got %v, want an error with %q", about, err, text)
	}
}

// WantFields fails the test unless a tree has all that a YAML text states.
func WantFields(t testing.TB, about string, tree kube.Fields, text string) {
	t.Helper()
	var want, got kube.Fields
	encoded, err := json.Marshal(tree)
	if err := errors.Join(err, json.Unmarshal(encoded, &got), yaml.Unmarshal([]byte(text), &want)); err != nil {
		t.Fatal(err)
	}
	if !hasAll(got, want) {
		t.Errorf("%s: got %s, want it to have %s", about, encoded, text)
	}
}

// hasAll compares maps by the keys of want, in which null stands for absence, and all else exactly.
func hasAll(got, want any) bool {
	wantFields, isMap := want.(kube.Fields)
	gotFields, hasMap := got.(kube.Fields)
	if !isMap || !hasMap {
		return reflect.DeepEqual(got, want)
	}
	for key, value := range wantFields {
		if !hasAll(gotFields[key], value) {
			return false
		}
	}
	return true
}
