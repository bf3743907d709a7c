package drift

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// writer is the sort of program behind a field manager.
type writer int

const (
	byController writer = iota
	byHand
	byInstaller
	byThisProvider
)

// writerPrefixes tells writers by how their field manager's name starts. Any other is a controller.
var writerPrefixes = map[writer][]string{
	byHand:      {"kubectl", "k9s", "headlamp", "dashboard", "node-fetch", "mozilla"},
	byInstaller: {"helm", "terraform", "hashicorp", "kustomize-controller", "argocd", "before-first-apply"},
}

func writerOf(manager string) writer {
	if manager == kube.FieldManager {
		return byThisProvider
	}
	for sort, prefixes := range writerPrefixes {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.ToLower(manager), prefix) }) {
			return sort
		}
	}
	return byController
}

// IsController tells whether a field manager is neither a person's tool nor an installer.
func IsController(manager string) bool { return writerOf(manager) == byController }

// writers is the sorts of program that have written one field.
type writers map[writer]bool

// writersAt returns who owns the field at a JSON pointer into live, a field in it, or a list that holds it whole.
func writersAt(live *kube.Object, pointer string) writers {
	found := writers{}
	for _, entry := range live.GetManagedFields() {
		owned := fieldpath.NewSet()
		if entry.FieldsV1 == nil || owned.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) != nil {
			continue
		}
		owned.Leaves().Iterate(func(path fieldpath.Path) {
			leaf := pointerTo(path, live.Object) + "/"
			if strings.HasPrefix(pointer+"/", leaf) || strings.HasPrefix(leaf, pointer+"/") {
				found[writerOf(entry.Manager)] = true
			}
		})
	}
	return found
}

// pointerTo turns a path of managedFields, which names list items by their keys, into a JSON pointer.
func pointerTo(path fieldpath.Path, content any) (pointer string) {
	for _, step := range path {
		if step.FieldName != nil {
			fields, _ := content.(kube.Fields)
			content = fields[*step.FieldName]
			pointer = Pointer(pointer, *step.FieldName)
			continue
		}
		items, _ := content.([]any)
		at := slices.IndexFunc(items, func(item any) bool { return step.Key != nil && hasKey(item, *step.Key) })
		pointer += "/" + strconv.Itoa(at)
		if at < 0 {
			break
		}
		content = items[at]
	}
	return pointer
}

func hasKey(item any, key value.FieldList) bool {
	fields, _ := item.(kube.Fields)
	differs := func(part value.Field) bool {
		return !value.Equals(part.Value, value.NewValueInterface(fields[part.Name]))
	}
	return !slices.ContainsFunc(key, differs)
}
