package drift

import (
	"cmp"
	"maps"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Baseline remembers what the last apply stated in the fields that others may change, so that an edit of the
// configuration can be told from drift. It has a digest of each value by a digest of its path, in which list items go
// by their keys. It is part of the state format.
//
// It is nil for an object that the resource has not applied yet, of which no field counts as edited.
type Baseline map[string]string

func shortDigest(of any) string { return input.Digest(of)[:16] }

func (b Baseline) has(path string) bool { return b[shortDigest(path)] != "" }

// rulePath is the entry which says that the baseline covers a pointer of `drift.ignore`.
func rulePath(pointer string) string { return "ignore " + pointer }

// Baseline records what the configuration has in an object's ignored fields, so that a later edit of them can be told
// from drift.
func (p Policy) Baseline(want *kube.Object) Baseline {
	baseline := Baseline{}
	pointers, _ := p.Ignored(kube.RefOf(want))
	for _, pointer := range pointers {
		baseline.add(rulePath(pointer), true)
		stated := Stated(want).Object
		replaceAt(stated, stated, pointer, func(path string, wanted, _ any) any {
			baseline.add(path, wanted)
			return wanted
		})
	}
	if secrets, isStated := want.Object[pullSecretsField].([]any); isStated {
		baseline.add(Pointer("", pullSecretsField), secrets)
		for _, item := range secrets {
			baseline.add(pullSecretPath(item), true)
		}
	}
	return baseline
}

func (b Baseline) add(path string, value any) {
	b[shortDigest(path)] = shortDigest(value)
	fields, _ := value.(kube.Fields)
	for name, child := range fields {
		b.add(Pointer(path, name), child)
	}
}

// withEdits returns the live value with what the configuration has changed in it since the baseline. A list changes whole.
func (b Baseline) withEdits(path string, wanted, live any) any {
	if b[shortDigest(path)] == shortDigest(wanted) {
		return live
	}
	wantedFields, isMap := wanted.(kube.Fields)
	if !isMap {
		return wanted
	}
	liveFields, _ := live.(kube.Fields)
	merged := kube.Fields{}
	for name, child := range liveFields {
		if !b.has(Pointer(path, name)) {
			merged[name] = child
		}
	}
	for name, child := range wantedFields {
		merged[name] = b.withEdits(Pointer(path, name), child, liveFields[name])
	}
	maps.DeleteFunc(merged, func(_ string, child any) bool { return child == nil })
	return merged
}

// keepIgnored gives target what live has at a pointer of `drift.ignore`, but for the edits of the configuration.
func (b Baseline) keepIgnored(target, live *kube.Object, pointer string) {
	isCovered := b.has(rulePath(pointer))
	if b != nil && !isCovered {
		// The rule is new. What nobody else has written can differ only by an edit.
		by := writersAt(live, PointerInLive(pointer, target.Object, live.Object))
		if len(by) == 1 && by[byThisProvider] {
			return
		}
	}
	replaceAt(target.Object, live.Object, pointer, func(path string, wanted, existing any) any {
		if isCovered {
			return b.withEdits(path, wanted, existing)
		}
		return existing
	})
}

// replacer is given a field's path, with list items by their keys. It returns the new value, or nil to remove it.
type replacer func(path string, wanted, live any) any

// replaceAt replaces the field of wanted at a JSON pointer, if it has one.
func replaceAt(wanted, live kube.Fields, pointer string, replace replacer) {
	replace.below("", "", wanted, live, strings.Split(pointer, "/")[1:])
}

func (replace replacer) below(path, field string, wanted, live any, steps []string) any {
	if len(steps) == 0 {
		return replace(path, wanted, live)
	}
	step := unescapePointer.Replace(steps[0])
	switch wanted := wanted.(type) {
	case kube.Fields:
		liveFields, _ := live.(kube.Fields)
		if child, ok := wanted[step]; ok {
			wanted[step] = replace.below(Pointer(path, step), step, child, liveFields[step], steps[1:])
			if wanted[step] == nil {
				delete(wanted, step)
			}
		}
	case []any:
		liveItems, _ := live.([]any)
		if i, at := follow(field, wanted, step, liveItems); at >= 0 {
			wanted[i] = replace.below(Pointer(path, cmp.Or(KeyOf(field, wanted[i]), step)), field, wanted[i], liveItems[at], steps[1:])
		}
	}
	return wanted
}
