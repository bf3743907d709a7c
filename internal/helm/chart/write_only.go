package chart

import (
	"cmp"
	"maps"
	"reflect"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// State has no write-only values, so a release keeps them by taking them from its last revision.

// Inherit returns the values with those of the applied revision that were write-only, which are all that state cannot
// account for. With reuses, Helm keeps them whatever their revision says, so they must stay secret.
func (v Values) Inherit(applied input.Values, reuses bool) Values {
	if v.BesideWriteOnly == nil || !v.KeepsAbsentWriteOnly && !reuses {
		return v
	}
	if plain, err := v.BesideWriteOnly.Merge(nil); err == nil {
		v.inherited, _ = difference(applied, AsStored(plain)).(input.Values)
	}
	return v
}

// difference returns the leaves of applied that plain lacks or has otherwise, or nil. In a list, nil keeps the positions.
func difference(applied, plain any) any {
	if reflect.DeepEqual(applied, plain) {
		return nil
	}
	switch applied := applied.(type) {
	case input.Values:
		plainFields, _ := plain.(input.Values)
		found := input.Values{}
		for key, child := range applied {
			if differing := difference(child, plainFields[key]); differing != nil {
				found[key] = differing
			}
		}
		return found
	case []any:
		found := make([]any, len(applied))
		for i, item := range applied {
			found[i] = difference(item, itemOf(plain, i))
		}
		return found
	}
	return applied
}

func itemOf(list any, i int) any {
	if items, _ := list.([]any); i < len(items) {
		return items[i]
	}
	return nil
}

// withEdits returns applied with what has changed from before to now.
func withEdits(applied, before, now any) any {
	if reflect.DeepEqual(before, now) {
		return applied
	}
	if fields, isMap := applied.(input.Values); isMap {
		return withEditedFields(fields, before, now)
	}
	items, isList := now.([]any)
	if _, wasList := before.([]any); !isList || !wasList {
		return now
	}
	edited := make([]any, len(items))
	for i, item := range items {
		edited[i] = cmp.Or(withEdits(itemOf(applied, i), itemOf(before, i), item), item)
	}
	return edited
}

func withEditedFields(applied input.Values, before, now any) any {
	beforeFields, _ := before.(input.Values)
	nowFields, isMap := now.(input.Values)
	if !isMap && now != nil {
		return now
	}
	edited := maps.Clone(applied)
	for key, was := range beforeFields {
		if _, stays := nowFields[key]; stays {
			continue
		}
		// Of a map that the configuration drops, the write-only fields stay.
		rest, _ := withEdits(applied[key], was, nil).(input.Values)
		delete(edited, key)
		if len(rest) > 0 {
			edited[key] = rest
		}
	}
	for key, value := range nowFields {
		edited[key] = nil
		if value != nil {
			edited[key] = withEdits(applied[key], beforeFields[key], value)
		}
	}
	return edited
}

// keepAt gives values what installed has at each leaf of paths, and returns them.
func keepAt(paths, values, installed any) any {
	switch paths := paths.(type) {
	case nil:
	case input.Values:
		fields, _ := values.(input.Values)
		installedFields, _ := installed.(input.Values)
		for key, path := range paths {
			if _, isSet := fields[key]; isSet {
				fields[key] = keepAt(path, fields[key], installedFields[key])
			}
		}
	case []any:
		items, _ := values.([]any)
		for i, item := range items {
			items[i] = keepAt(itemOf(paths, i), item, itemOf(installed, i))
		}
	default:
		if installed != nil {
			return installed
		}
	}
	return values
}

// pathsOf returns a tree that has a leaf at the name of each setting.
func pathsOf(settings []Setting) input.Values {
	paths := input.Values{}
	for _, setting := range settings {
		setting.Value = "true"
		_ = setting.applyTo(paths) // Merge reports a bad name.
	}
	return paths
}
