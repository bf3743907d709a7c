package objects

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// HandOver is a resource's `hand_over`: the objects that it leaves for another resource in place of deleting them.
type HandOver map[string]bool

// NewHandOver reads entries such as "ConfigMap/shop/prices" and "Namespace/shop".
func NewHandOver(entries []string) HandOver {
	all := HandOver{}
	for _, entry := range entries {
		all[withLowerKind(entry)] = true
	}
	return all
}

func withLowerKind(entry string) string {
	kind, rest, _ := strings.Cut(strings.TrimSpace(entry), "/")
	return strings.ToLower(kind) + "/" + rest
}

// Has tells whether an entry names the object.
func (h HandOver) Has(ref kube.Ref) bool { return len(h) > 0 && h[withLowerKind(HandOverEntry(ref))] }

// Without returns the objects that no entry names.
func (h HandOver) Without(refs []kube.Ref) []kube.Ref {
	return slices.DeleteFunc(slices.Clone(refs), h.Has)
}

// HandOverEntry returns the entry that names an object.
func HandOverEntry(ref kube.Ref) string {
	if ref.Namespace == "" {
		return fmt.Sprintf("%s/%s", ref.Kind, ref.Name)
	}
	return fmt.Sprintf("%s/%s/%s", ref.Kind, ref.Namespace, ref.Name)
}
