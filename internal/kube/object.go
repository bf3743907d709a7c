package kube

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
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

// IsNamespaceOrCRD tells whether other objects need this one to exist, and go with it.
func (r Ref) IsNamespaceOrCRD() bool { return r.IsCRD() || r.IsNamespace() }

// IsCustom tells whether the object's kind is one that Kubernetes does not bring.
func (r Ref) IsCustom() bool {
	group := r.GroupVersionKind().Group
	return !scheme.Scheme.IsGroupRegistered(group) && group != "apiregistration.k8s.io" && !r.IsCRD()
}

// IsJob tells whether the object is a Job.
func (r Ref) IsJob() bool { return r.APIVersion == "batch/v1" && r.Kind == "Job" }

// IsVolumeClaim tells whether the object is a PersistentVolumeClaim.
func (r Ref) IsVolumeClaim() bool { return r.APIVersion == "v1" && r.Kind == "PersistentVolumeClaim" }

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
	return NewObject(ref, Fields{"type": secretType, "data": encodeData(data)})
}

func encodeData(data map[string]string) Fields {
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

// FoldStringData moves a Secret's stringData to its data, as the server does. Only there can a key be removed.
func FoldStringData(object *Object) {
	plain, ok := object.Object["stringData"].(Fields)
	if ok && IsSecret(object) && CheckTypes([]*Object{object}) == nil {
		encoded, _ := object.Object["data"].(Fields)
		object.Object["data"] = input.Merge(encoded, encodeData(DataOf(NewObject(RefOf(object), Fields{"stringData": plain}))))
		delete(object.Object, "stringData")
	}
}

// SecretsIn returns the values that the Secrets among objects hold, and those that have slipped out of their data.
func SecretsIn(objects []*Object) redact.Secrets {
	var secrets redact.Secrets
	for _, object := range objects {
		if !IsSecret(object) {
			continue
		}
		secrets = slices.AppendSeq(secrets, maps.Values(DataOf(object)))
		for key, value := range object.Object {
			if text, isText := value.(string); isText && IsSecretContent(key) {
				secrets = append(secrets, text)
			}
		}
	}
	return secrets
}

// IsSecretContent tells whether a path in a Secret may lead to its content. A key that has lost its indentation can
// land anywhere, so that is every path but the few that are known.
func IsSecretContent(path ...string) bool {
	if len(path) > 1 && path[0] == "metadata" {
		return !slices.Contains([]string{"name", "namespace", "labels", "annotations", "finalizers", "ownerReferences"}, path[1])
	}
	return !slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable"}, path[0])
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

// addMetadata adds labels or annotations. It leaves entries that are not strings in place, so that the server refuses
// them by name.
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

// KindDefinedBy returns the kind of a CRD's objects.
func KindDefinedBy(crd *Object) schema.GroupKind {
	return schema.GroupKind{Group: Text(crd, "spec", "group"), Kind: Text(crd, "spec", "names", "kind")}
}

// GoesWith tells whether the object is deleted along with a Namespace or CRD.
func (r Ref) GoesWith(container *Object) bool {
	if RefOf(container).IsNamespace() {
		return r.Namespace == container.GetName()
	}
	return RefOf(container).IsCRD() && r.GroupVersionKind().GroupKind() == KindDefinedBy(container)
}
