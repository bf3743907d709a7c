package patch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ledger"
)

// setting is a value that a patch wants at a path. Nil wants none.
type setting struct {
	path  ledger.Path
	value any
	// ensures means that the value is an empty map or list, which is to exist and may have any content.
	ensures bool
	// pointer is the path as `drift.ignore` has it, whose indexes are those of the patch.
	pointer string
}

func (s setting) is(e ledger.Entry) bool { return s.path.Equal(e.Path) && s.ensures == e.Ensures }

// directive is the key that makes an item's keys stand for its removal.
const directive = "$patch"

// walker takes a patch apart. Without a cluster it knows neither the schema nor the object.
type walker struct {
	mergesLists bool
	live        *kube.Object
	own         ledger.Ledger
	settings    []setting
}

// place is where in the patch a walk is.
type place struct {
	path    ledger.Path
	pointer string
	schema  kube.Schema
}

// settingsOf returns the fields that the patch sets in a live object, without those that only name the object.
func (p Patch) settingsOf(live *kube.Object, own ledger.Ledger) []setting {
	w := &walker{mergesLists: p.MergeLists, live: live, own: own}
	w.walkMap(place{schema: p.schema}, p.Want.Object)
	return slices.DeleteFunc(w.settings, func(s setting) bool {
		return slices.Contains([]string{"/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"}, s.pointer)
	})
}

func (w *walker) add(s setting) {
	// Of two items that share their keys, the last counts.
	w.settings = slices.DeleteFunc(w.settings, func(earlier setting) bool { return s.path.Overlaps(earlier.path) })
	w.settings = append(w.settings, s)
}

func (w *walker) walkMap(above place, fields kube.Fields) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		here := place{path: above.path.Then(ledger.Step{Field: name}), pointer: drift.Pointer(above.pointer, name), schema: above.schema.Field(name)}
		children, isMap := fields[name].(kube.Fields)
		items, isList := fields[name].([]any)
		switch {
		case isMap && len(children) > 0:
			w.walkMap(here, children)
		case isMap && slices.Contains([]string{"metadata", "labels", "annotations"}, name) && strings.Contains(here.pointer, "/metadata"):
			// The server keeps none of these when it is empty.
		case isList && len(items) > 0 && w.merges(here, items):
			w.walkList(here, items)
		default:
			w.add(setting{path: here.path, pointer: here.pointer, value: fields[name], ensures: isMap || isList && w.merges(here, items)})
		}
	}
}

// subjectKeys are those of a role binding's subjects, whose schema has none.
var subjectKeys = kube.Fields{"kind": nil, "namespace": nil, "name": nil}

func (list place) keys() kube.Fields {
	if list.pointer == "/subjects" {
		return subjectKeys
	}
	return list.schema.ListKeys()
}

// merges tells whether a list's items are added to those that are there. Any other list is one value.
func (w *walker) merges(list place, items []any) bool {
	if w.mergesLists || len(list.keys()) > 0 || slices.ContainsFunc(items, isRemoval) {
		return true
	}
	if len(items) == 0 && w.live != nil {
		items, _ = list.path.ValueIn(w.live).([]any)
	}
	if len(items) == 0 {
		return list.schema.Items().Declares("name")
	}
	return !slices.ContainsFunc(items, func(item any) bool { return drift.KeyOf(list.path.Last().Field, item) == "" })
}

func isRemoval(item any) bool {
	fields, _ := item.(kube.Fields)
	return fields[directive] != nil
}

func (w *walker) walkList(list place, items []any) {
	for i, item := range items {
		removes := isRemoval(item)
		content, isMap := item.(kube.Fields)
		if isMap {
			content = maps.Clone(content)
			delete(content, directive)
			item = content
		}
		step := w.stepTo(list, item, items, removes)
		here := place{path: list.path[:len(list.path)-1].Then(step), pointer: fmt.Sprint(list.pointer, "/", i), schema: list.schema.Items()}
		switch {
		case removes:
			w.add(setting{path: here.path, pointer: here.pointer})
		case step.Whole != "":
			w.add(setting{path: here.path, pointer: here.pointer, value: item})
		default:
			w.walkItem(here, content)
		}
	}
}

func (w *walker) walkItem(item place, content kube.Fields) {
	keys := item.path.Last().Item
	maps.DeleteFunc(content, func(name string, _ any) bool { return keys[name] != nil })
	if len(content) == 0 {
		// An item that has only its keys, such as an image pull secret, is to exist.
		content = keys
	}
	w.walkMap(item, content)
}

// stepTo chooses among the ways to identify an item: the one that the ledger has, else one that finds it, else the best.
func (w *walker) stepTo(list place, item any, all []any, removes bool) ledger.Step {
	field := list.path.Last().Field
	above := list.path[:len(list.path)-1]
	content, _ := item.(kube.Fields)
	ways := waysTo(list, content, all, removes)
	if len(ways) == 0 {
		return ledger.WholeItem(field, item)
	}
	for _, way := range append(slices.Clone(ways), formatOneWayTo(field, content, all)...) {
		for _, e := range w.own.Entries {
			if e.Path.StartsWith(above.Then(way)) {
				return e.Path[len(above)]
			}
		}
	}
	for _, way := range ways {
		if w.live != nil && above.Then(way).ValueIn(w.live) != nil {
			return way
		}
	}
	return ways[0]
}

// waysTo returns the steps that can identify an item, the best first.
func waysTo(list place, item kube.Fields, all []any, removes bool) (ways []ledger.Step) {
	field := list.path.Last().Field
	keys := list.keys()
	if len(keys) == 0 {
		// A name that is only our guess at a key must not make two items one.
		if drift.KeyOf(field, item) == "" || sharesUsualKey(field, item, all) {
			return waysToRemove(field, item, removes)
		}
		keys = usualKeys(field, item)
	}
	byKeys := stepBy(field, keys, item)
	isComplete := list.pointer == "/subjects" || !lacksAKey(keys, item)
	if isComplete && len(byKeys.Item) > 0 {
		ways = append(ways, byKeys)
	}
	// A port's name is unique too, and stays when its number changes.
	if item["name"] != nil && (!isComplete || field == "ports") {
		ways = append(ways, stepBy(field, kube.Fields{"name": nil}, item))
	}
	if len(ways) == 0 {
		return waysToRemove(field, item, removes)
	}
	return ways
}

// waysToRemove returns the step to an item that is to be removed from a list without keys. All fields that the removal
// gives serve as its keys.
func waysToRemove(field string, item kube.Fields, removes bool) []ledger.Step {
	keys := kube.Fields{}
	for name := range item {
		keys[name] = nil
	}
	if !removes || len(keys) == 0 {
		return nil
	}
	return []ledger.Step{stepBy(field, keys, item)}
}

func formatOneWayTo(field string, item kube.Fields, all []any) []ledger.Step {
	if drift.KeyOf(field, item) == "" || sharesUsualKey(field, item, all) {
		return nil
	}
	return []ledger.Step{stepBy(field, usualKeys(field, item), item)}
}

func sharesUsualKey(field string, item kube.Fields, all []any) bool {
	count := 0
	for _, other := range all {
		if drift.KeyOf(field, other) == drift.KeyOf(field, item) {
			count++
		}
	}
	return count > 1
}

// usualKeys returns an item's keys where the schema is not known: those of the built-in lists of this name, or else its
// name.
func usualKeys(field string, item kube.Fields) kube.Fields {
	keys := kube.Fields{}
	for _, name := range drift.KeyNames(field, item) {
		switch {
		case name == "protocol":
			keys[name] = "TCP"
		case item[name] != nil:
			keys[name] = nil
		}
	}
	return keys
}

func lacksAKey(keys, item kube.Fields) bool {
	for name, fallback := range keys {
		if item[name] == nil && fallback == nil {
			return true
		}
	}
	return false
}

func stepBy(field string, keys, item kube.Fields) ledger.Step {
	given := maps.Clone(item)
	maps.DeleteFunc(given, func(name string, value any) bool {
		_, isKey := keys[name]
		return !isKey || value == nil
	})
	return ledger.Step{Field: field, Item: given, Keys: keys}
}

// hasLists tells whether the schema can make any difference to a patch.
func hasLists(value any) bool {
	fields, _ := value.(kube.Fields)
	_, isList := value.([]any)
	return isList || slices.ContainsFunc(slices.Collect(maps.Values(fields)), hasLists)
}

// checkDirectives refuses the directives of a strategic merge patch that we do not support, and would otherwise write
// into the object.
func checkDirectives(pointer string, value any, isItem bool) error {
	fields, _ := value.(kube.Fields)
	given, hasDirective := fields[directive]
	deletesItem := isItem && given == "delete" && len(fields) > 1
	if hasDirective && !deletesItem {
		return fmt.Errorf(`%s: "$patch" can only be "delete", beside the keys of a list's item; to remove a field, set it to null`, pointer)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if err := checkDirectives(drift.Pointer(pointer, name), fields[name], false); err != nil {
			return err
		}
	}
	items, _ := value.([]any)
	for i, item := range items {
		if err := checkDirectives(fmt.Sprint(pointer, "/", i), item, true); err != nil {
			return err
		}
	}
	return nil
}
