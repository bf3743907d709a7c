package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Schema is what a cluster publishes about a kind, or about a part of one. Its zero value knows nothing.
type Schema struct {
	node *spec.Schema
	// all are those that a node may refer to, by name.
	all map[string]*spec.Schema
}

// ErrNoSchema means that the cluster has not published a kind's schema. That of a new CRD takes a moment.
var ErrNoSchema = errors.New("the cluster publishes no schema of this kind")

// Schema returns the schema of an object's kind, or the zero value if we may not read it.
func (c *Cluster) Schema(ctx context.Context, ref Ref) (Schema, error) {
	kind := ref.GroupVersionKind()
	return c.schemas.Get(ctx, kind, func() (Schema, error) {
		prefix := "/openapi/v3/apis"
		if kind.Group == "" {
			prefix = "/openapi/v3/api"
		}
		document, err := send(ctx, c.client.Get().AbsPath(prefix, ref.APIVersion))
		switch {
		case apierrors.IsForbidden(err):
			return Schema{}, nil
		case apierrors.IsNotFound(err):
			return Schema{}, ErrNoSchema
		case err != nil:
			return Schema{}, fmt.Errorf("reading the schema of %s: %w", ref.Kind, err)
		}
		return ParseSchema(document, kind)
	})
}

// ParseSchema finds a kind in an OpenAPI 3 document.
func ParseSchema(document []byte, kind schema.GroupVersionKind) (Schema, error) {
	// The paths are most of the document, and of no use here.
	var parsed struct{ Components spec3.Components }
	if err := json.Unmarshal(document, &parsed); err != nil {
		return Schema{}, fmt.Errorf("reading the schema of %s: %w", kind.Kind, err)
	}
	for _, node := range parsed.Components.Schemas {
		var kinds []schema.GroupVersionKind
		err := node.Extensions.GetObject("x-kubernetes-group-version-kind", &kinds)
		if err == nil && slices.Contains(kinds, kind) {
			return Schema{node: node, all: parsed.Components.Schemas}, nil
		}
	}
	return Schema{}, ErrNoSchema
}

// at returns the schema that a node is, or refers to.
func (s Schema) at(node *spec.Schema) Schema {
	switch {
	case node == nil:
		return Schema{}
	case len(node.AllOf) == 1 && len(node.Type) == 0:
		return s.at(&node.AllOf[0])
	case node.Ref.String() != "":
		return Schema{node: s.all[path.Base(node.Ref.String())], all: s.all}
	}
	return Schema{node: node, all: s.all}
}

// Field returns the schema of a map's entry.
func (s Schema) Field(name string) Schema {
	if s.node == nil {
		return s
	}
	if property, declared := s.node.Properties[name]; declared {
		return s.at(&property)
	}
	if others := s.node.AdditionalProperties; others != nil {
		return s.at(others.Schema)
	}
	return Schema{}
}

// Items returns the schema of a list's items.
func (s Schema) Items() Schema {
	if s.node == nil || s.node.Items == nil {
		return Schema{}
	}
	return s.at(s.node.Items.Schema)
}

// Declares tells whether a map has a field of this very name.
func (s Schema) Declares(name string) bool {
	if s.node == nil {
		return false
	}
	_, declared := s.node.Properties[name]
	return declared
}

// RemoveDefaults takes out of a value the fields that have the schema's default.
func (s Schema) RemoveDefaults(value any) {
	switch value := value.(type) {
	case Fields:
		for name, child := range value {
			field := s.Field(name)
			if field.node != nil && field.node.Default != nil && input.Digest(field.node.Default) == input.Digest(child) {
				delete(value, name)
			} else {
				field.RemoveDefaults(child)
			}
		}
	case []any:
		for _, item := range value {
			s.Items().RemoveDefaults(item)
		}
	}
}

// ListKeys returns the fields that identify a list's items, each with its default or nil. It is empty if there are none.
func (s Schema) ListKeys() Fields {
	if s.node == nil {
		return nil
	}
	names, _ := s.node.Extensions.GetStringSlice("x-kubernetes-list-map-keys")
	if name, _ := s.node.Extensions.GetString("x-kubernetes-patch-merge-key"); len(names) == 0 && name != "" {
		names = []string{name}
	}
	keys := Fields{}
	items := s.Items()
	for _, name := range names {
		keys[name] = nil
		// The schemas of built-in kinds give a required field its zero value as a default.
		if items.Declares(name) && !slices.Contains(items.node.Required, name) {
			keys[name] = items.node.Properties[name].Default
		}
	}
	return keys
}
