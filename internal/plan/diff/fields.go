package diff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// place is where in an object a value stands. field is the nearest key above it.
type place struct {
	path, field string
	// keys are those of the maps on the way.
	keys []string
	// item is the name of the nearest list item above, such as that of an environment variable.
	item string
	// inSecret is true for a Secret's content.
	inSecret bool
}

// callsSecret tells whether a value's key, its variable or its own text calls it a password or the like.
func (at place) callsSecret(text string) bool {
	isVariable := at.field == "value" && redact.IsSecretKey(at.item)
	return isVariable || redact.IsSecretKey(at.field) || redact.HasSecretSetting(text)
}

// field is the change of one field. That of a text has several lines.
type field struct {
	rank  rank
	lines []string
}

func linesIn(fields []field) (lines []string) {
	for _, one := range fields {
		lines = append(lines, one.lines...)
	}
	return lines
}

// comparer writes a line for each field in which two states of one object differ.
type comparer struct {
	*viewer
	isSecret bool
	// stated has the keys that the object's author uses. A new field with any other is a default of the server's.
	stated map[string]bool
	ref    kube.Ref
	fields []field
}

func (v *viewer) fieldsOf(effect preview.Effect) []field {
	if effect.Before == nil || effect.After == nil || effect.Recreated {
		return nil
	}
	c := &comparer{viewer: v, ref: effect.Ref, isSecret: kube.IsSecret(effect.Before), stated: map[string]bool{}}
	wanted := effect.Wanted().DeepCopy()
	kube.FoldStringData(wanted)
	eachScalar("", wanted.Object, func(field string, _ any) { c.stated[field] = true })
	if effect.Ref.IsCRD() {
		c.compareCRDs(effect.Before, effect.After)
	} else {
		c.compare(place{}, effect.Before.Object, effect.After.Object)
	}
	slices.SortStableFunc(c.fields, func(a, b field) int { return cmp.Compare(a.rank, b.rank) })
	return c.fields
}

func (c *comparer) add(importance rank, format string, args ...any) {
	c.fields = append(c.fields, field{rank: importance, lines: []string{fmt.Sprintf(format, args...)}})
}

// addBelow adds a line to the last field.
func (c *comparer) addBelow(format string, args ...any) {
	last := &c.fields[len(c.fields)-1]
	last.lines = append(last.lines, "    "+fmt.Sprintf(format, args...))
}

func (c *comparer) compare(at place, before, after any) {
	beforeFields, wasMap := before.(kube.Fields)
	afterFields, isMap := after.(kube.Fields)
	beforeItems, wasList := before.([]any)
	afterItems, isList := after.([]any)
	// A value that is absent compares as an empty one of the other's shape.
	wasMapOrAbsent := wasMap || before == nil
	isMapOrAbsent := isMap || after == nil
	wasListOrAbsent := wasList || before == nil
	isListOrAbsent := isList || after == nil
	wasScalar := !wasMap && !wasList
	isScalar := !isMap && !isList
	changesShape := !wasScalar || !isScalar
	switch {
	case reflect.DeepEqual(before, after):
	case wasMapOrAbsent && isMapOrAbsent && len(beforeFields)+len(afterFields) > 0:
		c.compareMaps(at, beforeFields, afterFields)
	case wasListOrAbsent && isListOrAbsent:
		c.compareLists(at, beforeItems, afterItems)
	case before != nil && after != nil && changesShape:
		c.compare(at, before, nil)
		c.compare(at, nil, after)
	default:
		c.compareScalars(at, before, after)
	}
}

var plainKey = regexp.MustCompile(`^[\w-]+$`)

func (c *comparer) compareMaps(at place, before, after kube.Fields) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		child := place{field: key, keys: append(slices.Clip(at.keys), key), item: at.item}
		child.inSecret = c.isSecret && kube.IsSecretContent(child.keys...)
		if name := c.key(key); plainKey.MatchString(name) {
			child.path = strings.TrimPrefix(at.path+"."+name, ".")
		} else {
			child.path = fmt.Sprintf("%s[%q]", at.path, name)
		}
		c.compare(child, before[key], after[key])
	}
}

// compareLists pairs items by their keys, or else by their content, so that one new item is not shown as many changes.
func (c *comparer) compareLists(at place, before, after []any) {
	identities := func(items []any) (all []string) {
		for _, item := range items {
			identity := drift.KeyOf(at.field, item)
			if identity == "" {
				encoded, _ := json.Marshal(item) // It came from JSON.
				identity = string(encoded)
			}
			all = append(all, identity)
		}
		return all
	}
	for _, edit := range edits(identities(before), identities(after)) {
		removed := before[edit.I1:edit.I2]
		added := after[edit.J1:edit.J2]
		paired := 0
		for ; paired < min(len(removed), len(added)) && isSameItem(removed[paired], added[paired]); paired++ {
			c.compare(c.itemAt(at, edit.J1+paired, added[paired]), removed[paired], added[paired])
		}
		for i := paired; i < len(removed); i++ {
			c.removeItem(c.itemAt(at, edit.I1+i, removed[i]), removed[i])
		}
		for i := paired; i < len(added); i++ {
			c.compare(c.itemAt(at, edit.J1+i, added[i]), nil, added[i])
		}
	}
}

func edits(before, after []string) []difflib.OpCode {
	return difflib.NewMatcher(before, after).GetOpCodes()
}

func nameOf(item any) string { return drift.KeyOf("", item) }

func isSameItem(before, after any) bool { return nameOf(before) == nameOf(after) }

func (c *comparer) itemAt(list place, index int, item any) place {
	label := strconv.Itoa(index)
	if name := nameOf(item); plainName.MatchString(name) && c.showsName(name) {
		label = name
	}
	list.path += "[" + label + "]"
	list.item = nameOf(item)
	return list
}

var plainName = regexp.MustCompile(`^[\w.-]+$`)

// removeItem gives one line to a container or the like, most of whose fields are defaults.
func (c *comparer) removeItem(at place, item any) {
	const fewFields = 3
	if fields, _ := item.(kube.Fields); nameOf(item) != "" && len(fields) > fewFields {
		c.add(rankOf(c.ref, at), "- %s", at.path)
		return
	}
	c.compare(at, item, nil)
}

func (c *comparer) compareScalars(at place, before, after any) {
	beforeText, _ := before.(string)
	afterText, _ := after.(string)
	switch {
	case before == nil && !c.stated[at.field]:
	case before != nil && c.isUnstable(at, after) && !strings.Contains(afterText, "\n"):
		c.add(rankOf(c.ref, at), "~ %s: %s", at.path, unstable)
	case !at.inSecret && (strings.Contains(beforeText, "\n") || strings.Contains(afterText, "\n")):
		c.compareTexts(at, beforeText, afterText)
	case before == nil:
		c.add(rankOf(c.ref, at), "+ %s: %s", at.path, c.show(at, after))
	case after == nil:
		c.add(rankOf(c.ref, at), "- %s: %s", at.path, c.show(at, before))
	case at.inSecret:
		c.add(rankOf(c.ref, at), "~ %s: %s", at.path, redact.Hidden)
	default:
		c.add(rankOf(c.ref, at), "~ %s: %s -> %s", at.path, c.show(at, before), c.show(at, after))
	}
}

// longestText bounds the lines that are matched up, whose cost can grow with their square.
const longestText = 5000

func (c *comparer) compareTexts(at place, before, after string) {
	beforeLines := linesOf(before)
	afterLines := linesOf(after)
	if max(len(beforeLines), len(afterLines)) > longestText {
		c.add(rankOf(c.ref, at), "~ %s: %d lines -> %d lines", at.path, len(beforeLines), len(afterLines))
		return
	}
	c.add(rankOf(c.ref, at), "~ %s:", at.path)
	for _, edit := range edits(beforeLines, afterLines) {
		if edit.Tag == 'e' {
			continue
		}
		added := afterLines[edit.J1:edit.J2]
		// What a random line replaces was random too, and may be a password.
		replacesRandom := slices.ContainsFunc(added, func(line string) bool { return c.isUnstable(at, line) })
		for i, line := range beforeLines[edit.I1:edit.I2] {
			c.addBelow("- line %d: %s", edit.I1+i+1, c.show(place{field: at.field, item: at.item, inSecret: replacesRandom}, line))
		}
		for i, line := range added {
			c.addBelow("+ line %d: %s", edit.J1+i+1, c.show(at, line))
		}
	}
}

func linesOf(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}
