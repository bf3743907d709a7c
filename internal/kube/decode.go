package kube

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// DecodeInput reads a file as a person saved it, within the limits of package input, and checks each object's types.
func DecodeInput(text string) (objects []*Object, err error) {
	documents, err := input.Manifests(text)
	if err != nil {
		return nil, err
	}
	for i, document := range documents {
		var content any
		if err := utiljson.Unmarshal(document, &content); err != nil && len(document) > 0 {
			return nil, fmt.Errorf("document %d: %w", i+1, err)
		}
		objects, err = appendObjects(objects, content)
		if err != nil {
			return nil, fmt.Errorf("document %d %w", i+1, err)
		}
	}
	return objects, CheckTypes(objects)
}

// CheckTypes refuses what would be dropped silently, such as a namespace that is a number, and what the server would
// refuse by quoting a Secret's value.
func CheckTypes(objects []*Object) error {
	for _, object := range objects {
		encoded, err := json.Marshal(object.Object["metadata"])
		if err != nil {
			return err
		}
		if wrong := new(json.UnmarshalTypeError); errors.As(json.Unmarshal(encoded, new(metav1.ObjectMeta)), &wrong) {
			found, _, _ := strings.Cut(wrong.Value, " ")
			return fmt.Errorf("%s: metadata.%s has a value of the wrong type (%s); put it in quotes, or check its indentation", RefOf(object), wrong.Field, found)
		}
		if !IsSecret(object) {
			continue
		}
		for _, field := range []string{"data", "stringData"} {
			entries, isMap := object.Object[field].(Fields)
			if !isMap && object.Object[field] != nil {
				return fmt.Errorf("%s: %s is not a map; write it as `key: value` lines", RefOf(object), field)
			}
			for _, key := range slices.Sorted(maps.Keys(entries)) {
				if _, isText := entries[key].(string); !isText && entries[key] != nil {
					return fmt.Errorf("%s: %s.%s is not a string; put it in quotes", RefOf(object), field, key)
				}
			}
		}
	}
	return nil
}

// Decode reads YAML documents that a program wrote, or that were accepted before. It skips empty documents and unpacks lists.
func Decode(text string) ([]*Object, error) {
	var objects []*Object
	reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for number := 1; ; number++ {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
		var content any
		encoded, err := input.ToJSON(string(document))
		if err == nil {
			err = utiljson.Unmarshal(encoded, &content)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
		objects, err = appendObjects(objects, content)
		if err != nil {
			return nil, fmt.Errorf("document %d %w", number, err)
		}
	}
}

func appendObjects(objects []*Object, content any) (_ []*Object, err error) {
	switch content := content.(type) {
	case nil:
		return objects, nil
	case []any:
		for _, item := range content {
			objects, err = appendObjects(objects, item)
			if err != nil {
				return nil, err
			}
		}
		return objects, nil
	case Fields:
		object := &Object{Object: content}
		if items, ok := content["items"]; ok && strings.HasSuffix(object.GetKind(), "List") {
			return appendObjects(objects, items)
		}
		if len(content) == 0 {
			return objects, nil
		}
		if object.GetAPIVersion() == "" || object.GetKind() == "" {
			return nil, errors.New("lacks apiVersion or kind; add both")
		}
		if object.GetName() == "" && object.GetGenerateName() == "" {
			return nil, fmt.Errorf("(a %s) has no metadata.name; add one, quoted if it looks like a number", object.GetKind())
		}
		return append(objects, object), nil
	}
	return nil, errors.New("is not a Kubernetes object; it needs apiVersion, kind and metadata")
}

// Encode writes objects as YAML documents.
func Encode(objects []*Object) (string, error) {
	var text strings.Builder
	for _, object := range objects {
		document, err := input.ToYAML(object.Object)
		if err != nil {
			return "", err
		}
		text.WriteString("---\n")
		text.Write(document)
	}
	return text.String(), nil
}
