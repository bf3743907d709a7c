package ledger

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// Step goes to a field of a map, and with an Item or Whole, on to an item of the list that is there.
type Step struct {
	Field string `json:"f"`
	// Item has the keys that the patch gives.
	Item kube.Fields `json:"i,omitempty"`
	// Keys has all that identify the item, each with its default or nil. A ledger of format 1 has none.
	Keys kube.Fields `json:"k,omitempty"`
	// Whole is the JSON of an item that only its content identifies.
	Whole string `json:"w,omitempty"`
}

// WholeItem returns the step to an item of a list without keys.
func WholeItem(field string, item any) Step { return Step{Field: field, Whole: encode(item)} }

// IsItem tells whether the step leads to an item of a list.
func (s Step) IsItem() bool { return s.Item != nil || s.Whole != "" }

// Key identifies the step's item in a path's text. It does not show a whole item, which may be sensitive.
func (s Step) Key() string {
	if s.Whole != "" {
		return fmt.Sprintf("item %.6s", ownership.Digest(s.Whole))
	}
	usual := drift.KeyNames(s.Field, s.Item)
	var values []string
	hasOthers := false
	for _, name := range slices.Sorted(maps.Keys(s.Item)) {
		values = append(values, fmt.Sprint(s.Item[name]))
		hasOthers = hasOthers || !slices.Contains(usual, name)
	}
	if hasOthers {
		return strings.Join(values, " ")
	}
	return drift.KeyOf(s.Field, s.Item)
}

// Equal tells whether two steps lead to the same place.
func (s Step) Equal(other Step) bool { return s.Field == other.Field && s.Key() == other.Key() }

// Matches tells whether an item is one that the step may lead to. The server may have added defaults to a whole item.
func (s Step) Matches(item any) bool {
	switch {
	case s.Whole != "":
		return len(drift.Unmet("", decode(s.Whole), item)) == 0
	case s.Keys == nil:
		return drift.KeyOf(s.Field, item) == s.Key()
	}
	fields, _ := item.(kube.Fields)
	for name, fallback := range s.Keys {
		if fmt.Sprint(cmp.Or(fields[name], fallback)) != fmt.Sprint(cmp.Or(s.Item[name], fallback)) {
			return false
		}
	}
	return true
}

// indexesIn returns the indexes of the items that the step leads to. For an item without keys that is one index, of an
// exact match if possible.
func (s Step) indexesIn(items []any) (indexes []int) {
	for i, item := range items {
		if s.Whole != "" && encode(item) == s.Whole {
			return []int{i}
		}
		if s.Matches(item) {
			indexes = append(indexes, i)
		}
	}
	if s.Whole != "" && len(indexes) > 1 {
		return indexes[len(indexes)-1:]
	}
	return indexes
}

// in returns what the step leads to, or nil. Of several items the last counts, as in `env`; format 1 took the first.
func (s Step) in(parent kube.Fields) any {
	if !s.IsItem() {
		return parent[s.Field]
	}
	items, _ := parent[s.Field].([]any)
	indexes := s.indexesIn(items)
	switch {
	case len(indexes) == 0:
		return nil
	case s.Keys == nil:
		return items[indexes[0]]
	}
	return items[indexes[len(indexes)-1]]
}

func (s Step) removeFrom(parent kube.Fields) {
	items, isList := parent[s.Field].([]any)
	if !s.IsItem() {
		delete(parent, s.Field)
		return
	}
	for _, i := range slices.Backward(s.indexesIn(items)) {
		items = slices.Delete(items, i, i+1)
	}
	if isList {
		parent[s.Field] = items
	}
}

func (s Step) ensureIn(parent kube.Fields) kube.Fields {
	if child, exists := s.in(parent).(kube.Fields); exists {
		return child
	}
	child := kube.Fields{}
	if !s.IsItem() {
		parent[s.Field] = child
		return child
	}
	maps.Copy(child, s.Item)
	items, _ := parent[s.Field].([]any)
	parent[s.Field] = append(items, child)
	return child
}

func encode(value any) string {
	encoded, _ := json.Marshal(value) // It came from JSON.
	return string(encoded)
}

func decode(text string) (value any) {
	_ = utiljson.Unmarshal([]byte(text), &value) // What is damaged counts as nothing.
	return value
}
