package drift

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// listKeys has the fields that identify an item, for the built-in lists in which that is not its name.
var listKeys = map[string][]string{
	"ports": {"port", "containerPort", "protocol"}, "volumeMounts": {"mountPath"}, "volumeDevices": {"devicePath"},
	"hostAliases": {"ip"}, "topologySpreadConstraints": {"topologyKey", "whenUnsatisfiable"},
}

// KeyNames returns the fields that identify an item of the list in a field.
func KeyNames(field string, item kube.Fields) []string {
	if slices.ContainsFunc(listKeys[field], func(name string) bool { return item[name] != nil }) {
		return listKeys[field]
	}
	return []string{"name"}
}

// KeyOf identifies an item of the list in a field. It is "" for an item that only its position identifies.
func KeyOf(field string, item any) string {
	fields, _ := item.(kube.Fields)
	names := KeyNames(field, fields)
	if names[0] == "name" {
		return nameOf(item)
	}
	var parts []string
	for _, name := range names {
		value := fields[name]
		if name == "protocol" {
			value = cmp.Or[any](value, "TCP")
		}
		parts = append(parts, fmt.Sprint(value))
	}
	return strings.Join(parts, " ")
}

func nameOf(item any) string {
	fields, _ := item.(kube.Fields)
	name, _ := fields["name"].(string)
	return name
}

// IndexOfKey returns the index of the first item that has a key, or -1.
func IndexOfKey(field, key string, items []any) int {
	return slices.IndexFunc(items, func(item any) bool { return KeyOf(field, item) == key })
}

// counterpart returns the index of the live item that wanted[i] stands for, or -1.
func counterpart(field string, wanted []any, i int, live []any) int {
	key := KeyOf(field, wanted[i])
	// Positions also tell apart the items that repeat a key.
	if i < len(live) && KeyOf(field, live[i]) == key {
		return i
	}
	if key == "" {
		return -1
	}
	if at := IndexOfKey(field, key, live); at >= 0 || field != "ports" {
		return at
	}
	// A port whose number was edited still has its name.
	return slices.IndexFunc(live, func(item any) bool {
		return nameOf(item) == nameOf(wanted[i]) && IndexOfKey(field, KeyOf(field, item), wanted) < 0
	})
}

// follow returns the index that a step names in wanted, and that of its counterpart in live, or -1.
func follow(field string, wanted []any, step string, live []any) (i, at int) {
	i, err := strconv.Atoi(step)
	if err != nil || i < 0 || i >= len(wanted) {
		return i, -1
	}
	return i, counterpart(field, wanted, i, live)
}

// PointerInLive translates a JSON pointer into wanted to the same place in live, where lists may have another order.
func PointerInLive(pointer string, wanted, live any) string {
	steps := strings.Split(pointer, "/")
	field := ""
	for n, step := range steps[1:] {
		wantedItems, isList := wanted.([]any)
		if !isList {
			field = unescapePointer.Replace(step)
			wantedFields, _ := wanted.(kube.Fields)
			liveFields, _ := live.(kube.Fields)
			wanted = wantedFields[field]
			live = liveFields[field]
			continue
		}
		liveItems, _ := live.([]any)
		i, at := follow(field, wantedItems, step, liveItems)
		if at < 0 {
			break
		}
		steps[n+1] = strconv.Itoa(at)
		wanted = wantedItems[i]
		live = liveItems[at]
	}
	return strings.Join(steps, "/")
}

// CounterpartOf returns the one of a list's items that stands for an item of another list under the same field, or nil.
func CounterpartOf(field string, item any, items []any) any {
	at := counterpart(field, []any{item}, 0, items)
	if KeyOf(field, item) == "" {
		at = slices.IndexFunc(items, func(other any) bool { return len(Unmet("", other, item)) == 0 })
	}
	if at < 0 {
		return nil
	}
	return items[at]
}
