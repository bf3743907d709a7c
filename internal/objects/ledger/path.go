package ledger

import (
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
)

// Path leads to a field or an item of an object, however its lists are ordered.
type Path []Step

func (p Path) String() string {
	var text strings.Builder
	for _, s := range p {
		text.WriteString(drift.Pointer("", s.Field))
		if s.IsItem() {
			text.WriteString("[" + s.Key() + "]")
		}
	}
	return text.String()
}

// Then returns the path with one more step.
func (p Path) Then(s Step) Path { return append(slices.Clip(p), s) }

// Last returns the last step.
func (p Path) Last() Step { return p[len(p)-1] }

// StartsWith tells whether the path is prefix, or below it.
func (p Path) StartsWith(prefix Path) bool {
	return len(p) >= len(prefix) && p[:len(prefix)].Equal(prefix)
}

// Equal tells whether two paths lead to the same place.
func (p Path) Equal(other Path) bool { return slices.EqualFunc(p, other, Step.Equal) }

// Overlaps tells whether writing one path changes the other.
func (p Path) Overlaps(other Path) bool {
	if len(p) > len(other) {
		p, other = other, p
	}
	ours := p.Last()
	theirs := other[len(p)-1]
	coversList := !ours.IsItem() || !theirs.IsItem()
	isSameField := other.StartsWith(p[:len(p)-1]) && ours.Field == theirs.Field
	return isSameField && (coversList || ours.Equal(theirs))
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

// ListIn returns the list in which the last step looks for an item.
func (p Path) ListIn(object *kube.Object) []any {
	items, _ := p.parentIn(object)[p.Last().Field].([]any)
	return items
}

func (p Path) parentIn(object *kube.Object) kube.Fields {
	parent, _ := p[:len(p)-1].ValueIn(object).(kube.Fields)
	return parent
}

// ParentsIn counts the steps that lead to a map or an item that exists.
func (p Path) ParentsIn(object *kube.Object) (count int) {
	for count < len(p)-1 && p[:count+1].ValueIn(object) != nil {
		count++
	}
	return count
}

// SetIn puts a value at the path, with the maps and items that lead there. An item is added at the end of its list,
// unless it is there. Nil removes what is at the path.
func (p Path) SetIn(object *kube.Object, value any) {
	last := p.Last()
	switch {
	case value == nil && len(p) > 1 && p[len(p)-2].Item[last.Field] != nil:
		// A key goes only with its item.
	case value == nil:
		last.removeFrom(p.parentIn(object))
	case !last.IsItem():
		p.makeParents(object)[last.Field] = runtime.DeepCopyJSONValue(value)
	case !slices.ContainsFunc(p.ListIn(object), func(item any) bool { return encode(item) == encode(value) }):
		p.insert(object, math.MaxInt, value)
	}
}

func (p Path) makeParents(object *kube.Object) kube.Fields {
	parent := object.Object
	for _, s := range p[:len(p)-1] {
		parent = s.ensureIn(parent)
	}
	return parent
}

func (p Path) insert(object *kube.Object, index int, item any) {
	items := p.ListIn(object)
	p.makeParents(object)[p.Last().Field] = slices.Insert(items, min(max(index, 0), len(items)), runtime.DeepCopyJSONValue(item))
}

// Meets tells whether a path of managedFields is this one, above it or below it.
func (p Path) Meets(managed fieldpath.Path) bool {
	_, meets := p.follow(managed)
	return meets
}

// Contains tells whether a path of managedFields is this one or below it.
func (p Path) Contains(managed fieldpath.Path) bool {
	arrived, meets := p.follow(managed)
	return arrived && meets
}

func (p Path) follow(managed fieldpath.Path) (arrived, meets bool) {
	for _, s := range p {
		if len(managed) == 0 {
			return false, true
		}
		if managed[0].FieldName == nil || *managed[0].FieldName != s.Field {
			return false, false
		}
		managed = managed[1:]
		if !s.IsItem() {
			continue
		}
		if len(managed) == 0 {
			return false, true
		}
		if !s.Matches(itemOf(managed[0])) {
			return false, false
		}
		managed = managed[1:]
	}
	return true, true
}

// itemOf returns as much of an item as managedFields tell.
func itemOf(element fieldpath.PathElement) any {
	if element.Value != nil {
		return (*element.Value).Unstructured()
	}
	keys := kube.Fields{}
	if element.Key != nil {
		for _, key := range *element.Key {
			keys[key.Name] = key.Value.Unstructured()
		}
	}
	return keys
}
