package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
)

// namedFields is how many of the fields that a version gains or loses are named.
const namedFields = 8

// compareCRDs sums the schemas up, which have thousands of lines, and compares the rest field by field.
func (c *comparer) compareCRDs(before, after *kube.Object) {
	old := kube.FieldsByVersion(before)
	next := kube.FieldsByVersion(after)
	before, oldSchemas := withoutSchemas(before)
	after, nextSchemas := withoutSchemas(after)
	for _, version := range slices.Sorted(maps.Keys(old)) {
		if next[version] == nil {
			c.add(feared, "- version %s", version)
		}
	}
	for _, version := range slices.Sorted(maps.Keys(next)) {
		if old[version] == nil {
			c.add(ordinary, "+ version %s", version)
			continue
		}
		lost := outermost(old[version].NotIn(next[version]))
		gained := outermost(next[version].NotIn(old[version]))
		if len(lost) > 0 {
			c.add(feared, "- version %s loses %s", version, c.nameFields(lost))
		}
		if len(gained) > 0 {
			c.add(ordinary, "+ version %s gains %s", version, c.nameFields(gained))
		}
		places := drift.Differences("", oldSchemas[version], nextSchemas[version])
		if others := len(places) - len(lost) - len(gained); others > 0 {
			c.add(ordinary, "~ version %s: other changes of its schema, such as descriptions and rules: %d", version, others)
		}
	}
	keepOnlyVersionsOf(before, after)
	keepOnlyVersionsOf(after, before)
	c.compare(place{}, before.Object, after.Object)
}

func withoutSchemas(crd *kube.Object) (*kube.Object, map[string]kube.Fields) {
	crd = crd.DeepCopy()
	schemas := map[string]kube.Fields{}
	for _, version := range kube.Items(crd, "spec", "versions") {
		schemas[kube.Text(version, "name")], _ = version.Object["schema"].(kube.Fields)
		delete(version.Object, "schema")
	}
	return crd, schemas
}

func keepOnlyVersionsOf(crd, other *kube.Object) {
	spec, _ := crd.Object["spec"].(kube.Fields)
	otherSpec, _ := other.Object["spec"].(kube.Fields)
	others, _ := otherSpec["versions"].([]any)
	if versions, has := spec["versions"].([]any); has {
		spec["versions"] = slices.DeleteFunc(versions, func(version any) bool { return drift.IndexOfKey("", nameOf(version), others) < 0 })
	}
}

// outermost leaves out the paths that lie below another.
func outermost(paths []string) []string {
	isListed := map[string]bool{}
	for _, path := range paths {
		isListed[path] = true
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		parent := strings.TrimRight(path[:strings.LastIndex(path, ".")], "[]")
		return isListed[parent]
	})
}

func (c *comparer) nameFields(paths []string) string {
	named := c.key(strings.Join(paths[:min(len(paths), namedFields)], ", "))
	if more := len(paths) - namedFields; more > 0 {
		return fmt.Sprintf("%s and %d more", named, more)
	}
	return named
}
