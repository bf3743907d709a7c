package ledger

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
)

// Step goes to a field of a map, and with an item, on to the entry that has those keys in the list that is there.
type Step struct {
	Field string      `json:"f"`
	Item  kube.Fields `json:"i,omitempty"`
}

// Path leads to a field of an object, however its lists are ordered. Its last step has no item.
type Path []Step

// Key identifies the step's item.
func (s Step) Key() string { return drift.KeyOf(s.Field, s.Item) }

// Equal tells whether two steps lead to the same place.
func (s Step) Equal(other Step) bool { return s.Field == other.Field && s.Key() == other.Key() }

func (p Path) String() string {
	var text strings.Builder
	for _, s := range p {
		text.WriteString(drift.Pointer("", s.Field))
		if s.Item != nil {
			text.WriteString("[" + s.Key() + "]")
		}
	}
	return text.String()
}

// StartsWith tells whether the path is prefix, or below it.
func (p Path) StartsWith(prefix Path) bool {
	return len(p) >= len(prefix) && slices.EqualFunc(p[:len(prefix)], prefix, Step.Equal)
}

// Overlaps tells whether writing one path changes the other.
func (p Path) Overlaps(other Path) bool {
	if len(p) > len(other) {
		p, other = other, p
	}
	last := len(p) - 1
	return other.StartsWith(p[:last]) && p[last].Field == other[last].Field && (p[last].Item == nil || other[last].Item == nil || p[last].Equal(other[last]))
}

// in returns what the step leads to, or nil.
func (s Step) in(parent kube.Fields) any {
	if s.Item == nil {
		return parent[s.Field]
	}
	items, _ := parent[s.Field].([]any)
	if at := drift.IndexOfKey(s.Field, s.Key(), items); at >= 0 {
		return items[at]
	}
	return nil
}

// ValueIn returns what is at the path, or nil.
func (p Path) ValueIn(object *kube.Object) (value any) {
	value = object.Object
	for _, s := range p {
		parent, _ := value.(kube.Fields)
		value = s.in(parent)
	}
	return value
}

// ParentsIn counts the steps that lead to a map or an item that exists.
func (p Path) ParentsIn(object *kube.Object) (count int) {
	for count < len(p)-1 && p[:count+1].ValueIn(object) != nil {
		count++
	}
	return count
}

// SetIn puts a value at the path, with the maps and items that lead there. Nil removes what is there, which may be an item.
func (p Path) SetIn(object *kube.Object, value any) {
	last := p[len(p)-1]
	if len(p) > 1 && p[len(p)-2].Item[last.Field] != nil && value == nil {
		// A key goes only with its item.
		return
	}
	if value == nil {
		parent, _ := p[:len(p)-1].ValueIn(object).(kube.Fields)
		last.removeFrom(parent)
		return
	}
	parent := object.Object
	for _, s := range p[:len(p)-1] {
		parent = s.ensureIn(parent)
	}
	parent[last.Field] = value
}

func (s Step) removeFrom(parent kube.Fields) {
	items, _ := parent[s.Field].([]any)
	rest := slices.DeleteFunc(slices.Clone(items), func(item any) bool { return s.Item == nil || drift.KeyOf(s.Field, item) == s.Key() })
	if len(rest) > 0 {
		parent[s.Field] = rest
	} else {
		delete(parent, s.Field)
	}
}

func (s Step) ensureIn(parent kube.Fields) kube.Fields {
	if child, exists := s.in(parent).(kube.Fields); exists {
		return child
	}
	child := kube.Fields{}
	if s.Item == nil {
		parent[s.Field] = child
		return child
	}
	maps.Copy(child, s.Item)
	items, _ := parent[s.Field].([]any)
	parent[s.Field] = append(items, child)
	return child
}

// IsManagedIn tells whether an entry of managedFields has anything at or below the path.
func (p Path) IsManagedIn(entry *kube.Object) bool {
	owned, _ := entry.Object["fieldsV1"].(kube.Fields)
	for _, s := range p {
		owned, _ = owned["f:"+s.Field].(kube.Fields)
		if s.Item != nil {
			owned = s.itemAmong(owned)
		}
	}
	return owned != nil
}

func (s Step) itemAmong(owned kube.Fields) kube.Fields {
	for name, below := range owned {
		var keys kube.Fields
		if json.Unmarshal([]byte(strings.TrimPrefix(name, "k:")), &keys) == nil && drift.KeyOf(s.Field, keys) == s.Key() {
			fields, _ := below.(kube.Fields)
			return fields
		}
	}
	return nil
}

// Setting is a value that a patch wants at a path. Nil wants none.
type Setting struct {
	Path  Path
	Value any
}

// SettingsIn takes a patch apart. Maps merge, and so do lists whose items have keys. Any other list is one value.
func SettingsIn(above Path, fields kube.Fields) (settings []Setting) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		here := append(slices.Clip(above), Step{Field: name})
		children, isMap := fields[name].(kube.Fields)
		items, _ := fields[name].([]any)
		switch {
		case isMap && len(children) > 0:
			settings = append(settings, SettingsIn(here, children)...)
		case isMap && name == "metadata", isMap && len(above) > 0 && above[len(above)-1].Field == "metadata":
			// An empty set of labels adds none, and must not remove any.
		case hasKeys(name, items):
			for _, item := range items {
				settings = append(settings, settingsOfItem(above, name, item.(kube.Fields))...)
			}
		default:
			settings = append(settings, Setting{here, fields[name]})
		}
	}
	return settings
}

func hasKeys(field string, items []any) bool {
	keys := map[string]bool{}
	for _, item := range items {
		keys[drift.KeyOf(field, item)] = true
	}
	return len(items) > 0 && len(keys) == len(items) && !keys[""]
}

func settingsOfItem(above Path, field string, item kube.Fields) []Setting {
	names := drift.KeyNames(field, item)
	keys, rest := maps.Clone(item), maps.Clone(item)
	maps.DeleteFunc(keys, func(name string, _ any) bool { return !slices.Contains(names, name) })
	maps.DeleteFunc(rest, func(name string, _ any) bool { return slices.Contains(names, name) })
	if len(rest) == 0 {
		// An item that has only its keys, such as an image pull secret, is to exist.
		rest = keys
	}
	return SettingsIn(append(slices.Clip(above), Step{field, keys}), rest)
}
