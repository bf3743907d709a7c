package objects

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// step goes to a field of a map, and with an item, on to the entry that has those keys in the list that is there.
type step struct {
	Field string      `json:"f"`
	Item  kube.Fields `json:"i,omitempty"`
}

// fieldPath leads to a field of an object, however its lists are ordered. Its last step has no item.
type fieldPath []step

func (s step) key() string { return KeyOf(s.Field, s.Item) }

func (s step) equal(other step) bool { return s.Field == other.Field && s.key() == other.key() }

func (p fieldPath) String() string {
	var text strings.Builder
	for _, s := range p {
		text.WriteString("/" + escapePointer.Replace(s.Field))
		if s.Item != nil {
			text.WriteString("[" + s.key() + "]")
		}
	}
	return text.String()
}

func (p fieldPath) startsWith(prefix fieldPath) bool {
	return len(p) >= len(prefix) && slices.EqualFunc(p[:len(prefix)], prefix, step.equal)
}

// overlaps tells whether writing one path changes the other.
func (p fieldPath) overlaps(other fieldPath) bool {
	if len(p) > len(other) {
		p, other = other, p
	}
	last := len(p) - 1
	return other.startsWith(p[:last]) && p[last].Field == other[last].Field && (p[last].Item == nil || other[last].Item == nil || p[last].equal(other[last]))
}

// in returns what the step leads to, or nil.
func (s step) in(parent kube.Fields) any {
	if s.Item == nil {
		return parent[s.Field]
	}
	items, _ := parent[s.Field].([]any)
	if at := indexOfKey(s.Field, s.key(), items); at >= 0 {
		return items[at]
	}
	return nil
}

// valueIn returns what is at the path, or nil.
func (p fieldPath) valueIn(object *kube.Object) (value any) {
	value = object.Object
	for _, s := range p {
		parent, _ := value.(kube.Fields)
		value = s.in(parent)
	}
	return value
}

// parentsIn counts the steps that lead to a map or an item that exists.
func (p fieldPath) parentsIn(object *kube.Object) (count int) {
	for count < len(p)-1 && p[:count+1].valueIn(object) != nil {
		count++
	}
	return count
}

// setIn puts a value at the path, with the maps and items that lead there. Nil removes what is there, which may be an item.
func (p fieldPath) setIn(object *kube.Object, value any) {
	last := p[len(p)-1]
	if len(p) > 1 && p[len(p)-2].Item[last.Field] != nil && value == nil {
		// A key goes only with its item.
		return
	}
	if value == nil {
		parent, _ := p[:len(p)-1].valueIn(object).(kube.Fields)
		last.removeFrom(parent)
		return
	}
	parent := object.Object
	for _, s := range p[:len(p)-1] {
		parent = s.ensureIn(parent)
	}
	parent[last.Field] = value
}

func (s step) removeFrom(parent kube.Fields) {
	items, _ := parent[s.Field].([]any)
	rest := slices.DeleteFunc(slices.Clone(items), func(item any) bool { return s.Item == nil || KeyOf(s.Field, item) == s.key() })
	if len(rest) > 0 {
		parent[s.Field] = rest
	} else {
		delete(parent, s.Field)
	}
}

func (s step) ensureIn(parent kube.Fields) kube.Fields {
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

// isManagedIn tells whether an entry of managedFields has anything at or below the path.
func (p fieldPath) isManagedIn(entry *kube.Object) bool {
	owned, _ := entry.Object["fieldsV1"].(kube.Fields)
	for _, s := range p {
		if owned, _ = owned["f:"+s.Field].(kube.Fields); s.Item != nil {
			owned = s.itemAmong(owned)
		}
	}
	return owned != nil
}

func (s step) itemAmong(owned kube.Fields) kube.Fields {
	for name, below := range owned {
		var keys kube.Fields
		if json.Unmarshal([]byte(strings.TrimPrefix(name, "k:")), &keys) == nil && KeyOf(s.Field, keys) == s.key() {
			fields, _ := below.(kube.Fields)
			return fields
		}
	}
	return nil
}

// setting is a value that a patch wants at a path. Nil wants none.
type setting struct {
	path  fieldPath
	value any
}

// settingsIn takes a patch apart. Maps merge, and so do lists whose items have keys. Any other list is one value.
func settingsIn(above fieldPath, fields kube.Fields) (settings []setting) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		here := append(slices.Clip(above), step{Field: name})
		children, isMap := fields[name].(kube.Fields)
		items, _ := fields[name].([]any)
		switch {
		case isMap && len(children) > 0:
			settings = append(settings, settingsIn(here, children)...)
		case isMap && name == "metadata", isMap && len(above) > 0 && above[len(above)-1].Field == "metadata":
			// An empty set of labels adds none, and must not remove any.
		case hasKeys(name, items):
			for _, item := range items {
				settings = append(settings, settingsOfItem(above, name, item.(kube.Fields))...)
			}
		default:
			settings = append(settings, setting{here, fields[name]})
		}
	}
	return settings
}

func hasKeys(field string, items []any) bool {
	keys := map[string]bool{}
	for _, item := range items {
		keys[KeyOf(field, item)] = true
	}
	return len(items) > 0 && len(keys) == len(items) && !keys[""]
}

func settingsOfItem(above fieldPath, field string, item kube.Fields) []setting {
	names := listKeys[field]
	if !slices.ContainsFunc(names, func(name string) bool { return item[name] != nil }) {
		names = []string{"name"}
	}
	keys, rest := maps.Clone(item), maps.Clone(item)
	maps.DeleteFunc(keys, func(name string, _ any) bool { return !slices.Contains(names, name) })
	maps.DeleteFunc(rest, func(name string, _ any) bool { return slices.Contains(names, name) })
	if len(rest) == 0 {
		// An item that has only its keys, such as an image pull secret, is to exist.
		rest = keys
	}
	return settingsIn(append(slices.Clip(above), step{field, keys}), rest)
}
