package kube

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

type (
	// Object is a Kubernetes object of any kind.
	Object = unstructured.Unstructured
	// Fields is a part of an object.
	Fields = map[string]any
)

// Ref names an object.
type Ref struct {
	APIVersion string `tfsdk:"api_version" json:"apiVersion"`
	Kind       string `tfsdk:"kind" json:"kind"`
	Namespace  string `tfsdk:"namespace" json:"namespace,omitempty"`
	Name       string `tfsdk:"name" json:"name"`
}

// RefOf returns the name of object.
func RefOf(object *Object) Ref {
	return Ref{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

// RefsOf returns the names of objects.
func RefsOf(objects []*Object) []Ref {
	refs := make([]Ref, len(objects))
	for i, object := range objects {
		refs[i] = RefOf(object)
	}
	return refs
}

// SecretRef names a Secret.
func SecretRef(namespace, name string) Ref {
	return Ref{APIVersion: "v1", Kind: "Secret", Namespace: namespace, Name: name}
}

// NamespaceRef names a Namespace.
func NamespaceRef(name string) Ref { return Ref{APIVersion: "v1", Kind: "Namespace", Name: name} }

func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// GroupVersionKind returns the object's kind.
func (r Ref) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind)
}

// Identity is equal for two names of one object, whatever their API versions.
func (r Ref) Identity() Ref {
	r.APIVersion = r.GroupVersionKind().Group
	return r
}

// IsCRD tells whether the object is a CustomResourceDefinition.
func (r Ref) IsCRD() bool {
	return r.Kind == "CustomResourceDefinition" && strings.HasPrefix(r.APIVersion, "apiextensions.k8s.io/")
}

// IsNamespace tells whether the object is a Namespace.
func (r Ref) IsNamespace() bool { return r.Kind == "Namespace" && r.APIVersion == "v1" }

// Without returns the refs, each once, that name no object of others.
func Without(refs, others []Ref) []Ref {
	seen := make(map[Ref]bool, len(others))
	for _, ref := range others {
		seen[ref.Identity()] = true
	}
	rest := []Ref{}
	for _, ref := range refs {
		if !seen[ref.Identity()] {
			seen[ref.Identity()] = true
			rest = append(rest, ref)
		}
	}
	return rest
}

// Union returns every object of the lists once, in order.
func Union(lists ...[]Ref) []Ref { return Without(slices.Concat(lists...), nil) }

// Names lists refs for a message.
func Names(refs []Ref) string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.String()
	}
	return strings.Join(names, ", ")
}

// NewObject returns the object that ref names, with the given top-level fields.
func NewObject(ref Ref, fields Fields) *Object {
	object := &Object{Object: Fields{"apiVersion": ref.APIVersion, "kind": ref.Kind}}
	maps.Copy(object.Object, fields)
	object.SetNamespace(ref.Namespace)
	object.SetName(ref.Name)
	return object
}

// NewSecret returns a Secret of the given type.
func NewSecret(ref Ref, secretType string, data map[string]string) *Object {
	return NewObject(ref, Fields{"type": secretType, "data": EncodeData(data)})
}

// EncodeData returns data as a Secret stores it.
func EncodeData(data map[string]string) Fields {
	encoded := Fields{}
	for key, value := range data {
		encoded[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	return encoded
}

// IsSecret tells whether the object is a Secret.
func IsSecret(object *Object) bool {
	return object.GetKind() == "Secret" && object.GetAPIVersion() == "v1"
}

// SecretsIn returns the values that the Secrets among objects hold.
func SecretsIn(objects []*Object) input.Secrets {
	var secrets input.Secrets
	for _, object := range objects {
		if IsSecret(object) {
			secrets = slices.AppendSeq(secrets, maps.Values(DataOf(object)))
		}
	}
	return secrets
}

// Text returns the string at a path of object, or "".
func Text(object *Object, path ...string) string {
	text, _, _ := unstructured.NestedString(object.Object, path...)
	return text
}

// Annotation returns one annotation of object, or "".
func Annotation(object *Object, key string) string {
	return Text(object, "metadata", "annotations", key)
}

// Annotate adds annotations to object.
func Annotate(object *Object, annotations map[string]string) {
	addMetadata(object, "annotations", annotations)
}

// Label adds labels to object.
func Label(object *Object, labels map[string]string) { addMetadata(object, "labels", labels) }

// addMetadata leaves entries that are not strings in place, for the server to refuse by name.
func addMetadata(object *Object, field string, entries map[string]string) {
	metadata, _ := object.Object["metadata"].(Fields)
	existing, _ := metadata[field].(Fields)
	if existing == nil {
		existing = Fields{}
	}
	for key, value := range entries {
		existing[key] = value
	}
	metadata[field] = existing
}

// DecodeInput is Decode for a file as a person saved it, within the limits of package input.
func DecodeInput(text string) ([]*Object, error) {
	text = input.Clean(text)
	if _, err := input.Documents(text); err != nil {
		return nil, err
	}
	return Decode(text)
}

// Decode reads YAML documents into objects. It skips empty documents and unpacks lists.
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
		if err := utilyaml.Unmarshal(document, &content); err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
		if objects, err = appendObjects(objects, content); err != nil {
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
			if objects, err = appendObjects(objects, item); err != nil {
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
		document, err := yaml.Marshal(object.Object)
		if err != nil {
			return "", err
		}
		text.WriteString("---\n")
		text.Write(document)
	}
	return text.String(), nil
}

// Place gives a namespaced object the default namespace if it has none, and takes it from a cluster-scoped one.
// An object of a kind that the cluster does not serve stays as it is.
func (c *Cluster) Place(ctx context.Context, defaultNamespace string, objects ...*Object) error {
	for _, object := range objects {
		mapping, err := c.anyMapping(ctx, object.GroupVersionKind())
		switch {
		case IsUnserved(err):
		case err != nil:
			return err
		case isNamespaced(mapping):
			object.SetNamespace(cmp.Or(object.GetNamespace(), defaultNamespace))
		default:
			object.SetNamespace("")
		}
	}
	return nil
}
