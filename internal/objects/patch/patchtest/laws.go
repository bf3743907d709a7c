// Package patchtest holds patches to their two laws, over generated objects, patches and edits by the owner:
//
//  1. After an apply, all that the patch does not name is as it was.
//  2. After its removal, the object is what its owner wants now.
package patchtest

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Subject is one object's spec, and one patch of it that merges lists.
type Subject interface {
	Read() kube.Fields
	// Write is the owner's.
	Write(spec kube.Fields)
	Patch(spec kube.Fields)
	Unpatch()
}

// leaves is a spec in a form that knows nothing of how patches work. A key is a place and a name, such as "env a".
// In a patch, an empty value removes, and a place without a name is to exist.
type leaves map[string]string

var (
	places = []string{"top", "map", "deep", "env", "taints"}
	names  = []string{"a", "b", "c"}
)

// Check runs one seed.
func Check(t *testing.T, seed uint64, subject Subject) {
	t.Helper()
	r := &run{T: t, Subject: subject, random: rand.New(rand.NewPCG(seed, 0)), owners: leaves{}}
	for range r.random.IntN(10) {
		key := r.drawKey()
		r.owners[key] = valueFor(key, "theirs")
	}
	r.Write(specOf(r.owners))
	r.log = []string{fmt.Sprint("seed ", seed, " starts with ", r.owners)}
	r.patch()
	for step := range r.random.IntN(6) {
		if r.random.IntN(2) == 0 {
			r.patch()
		} else {
			r.edit(fmt.Sprint("edit", step))
		}
	}
	r.Unpatch()
	r.expect(r.owners, "after the removal")
}

type run struct {
	*testing.T
	Subject
	random *rand.Rand
	// owners is what the owner wants, and patched what the patch does.
	owners, patched leaves
	log             []string
}

func (r *run) drawKey() string {
	return places[r.random.IntN(len(places))] + " " + names[r.random.IntN(len(names))]
}

// valueFor knows that a taint is nothing but its name.
func valueFor(key, value string) string {
	if strings.HasPrefix(key, "taints") {
		return "set"
	}
	return value
}

func (r *run) patch() {
	r.patched = leaves{}
	for range r.random.IntN(5) {
		key := r.drawKey()
		r.patched[key] = []string{valueFor(key, "ours"), valueFor(key, "ours too"), ""}[r.random.IntN(3)]
	}
	spec := specOf(r.patched)
	empty := places[1+r.random.IntN(len(places)-1)]
	if spec[empty] == nil {
		spec[empty] = map[string]any{"map": kube.Fields{}, "deep": kube.Fields{"in": kube.Fields{}}, "env": []any{}, "taints": []any{}}[empty]
	}
	r.log = append(r.log, fmt.Sprint("patch ", spec))
	r.Patch(spec)
	expected := maps.Clone(r.owners)
	maps.Copy(expected, r.patched)
	r.expect(expected, "after the apply")
}

func (r *run) edit(value string) {
	key := r.drawKey()
	value = []string{valueFor(key, value), ""}[r.random.IntN(2)]
	now := leavesOf(r.Read())
	// Nobody can see an edit that changes nothing, and an item that the patch has made goes whole.
	isOurItem := strings.HasPrefix(key, "env") && r.patched[key] != "" && r.owners[key] == ""
	if now[key] == value || isOurItem {
		return
	}
	r.log = append(r.log, fmt.Sprintf("the owner sets %s to %q", key, value))
	now[key] = value
	r.owners[key] = value
	r.Write(specOf(now.present()))
	// A second edit could bring back what the patch has left, unseen.
	if _, isPatched := r.patched[key]; isPatched {
		r.patch()
	}
}

func (l leaves) present() leaves {
	l = maps.Clone(l)
	maps.DeleteFunc(l, func(_, value string) bool { return value == "" })
	return l
}

func (r *run) expect(expected leaves, when string) {
	r.Helper()
	if got := leavesOf(r.Read()); !maps.Equal(got, expected.present()) {
		r.Fatalf("%s\n%s it is %v, and should be %v", strings.Join(r.log, "\n"), when, got, expected.present())
	}
}

func specOf(all leaves) kube.Fields {
	spec := kube.Fields{}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		place, name, _ := strings.Cut(key, " ")
		var value any
		item := kube.Fields{map[string]string{"env": "name", "taints": "key"}[place]: name}
		switch {
		case all[key] == "":
			item["$patch"] = "delete"
		case place == "env":
			item["value"] = all[key]
		default:
			value = all[key]
		}
		switch items, _ := spec[place].([]any); place {
		case "top":
			spec[name] = value
		case "map":
			spec = input.Merge(spec, kube.Fields{place: kube.Fields{name: value}})
		case "deep":
			spec = input.Merge(spec, kube.Fields{place: kube.Fields{"in": kube.Fields{name: value}}})
		default:
			spec[place] = append(items, item)
		}
	}
	return spec
}

func leavesOf(spec kube.Fields) leaves {
	object := &kube.Object{Object: spec}
	all := leaves{}
	for _, name := range names {
		all["top "+name] = kube.Text(object, name)
		all["map "+name] = kube.Text(object, "map", name)
		all["deep "+name] = kube.Text(object, "deep", "in", name)
	}
	// An item that comes twice, or in part, shows as a wrong value.
	for _, item := range kube.Items(object, "env") {
		all["env "+kube.Text(item, "name")] += cmp.Or(kube.Text(item, "value"), "no value")
	}
	for _, item := range kube.Items(object, "taints") {
		all["taints "+kube.Text(item, "key")] += "set"
	}
	return all.present()
}
