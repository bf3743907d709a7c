package migrate

import (
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// This file follows paths into a typed resource, for references and for ignore_changes.

// apiPath is a path into an object.
type apiPath struct {
	steps []step
	// used is how many steps of the peer's path that has taken. end is the field that they lead to.
	used int
	end  field
	// isWritten means that the configuration plainly sets it.
	isWritten bool
}

// follow converts a path up to its first attribute. What follows that is an index or a key of the user's.
func (t typed) follow(r *resource, path []step) (found apiPath, isKnown bool) {
	parent := t.of
	body := r.Body
	for found.used < len(path) {
		name := path[found.used].name
		found.end, isKnown = fieldOf(parent, name)
		if !isKnown || found.end.element().Name() == "VolumeProjection" {
			return found, false
		}
		found.used++
		if found.end.name != "" {
			found.steps = append(found.steps, step{name: found.end.name})
		}
		if !found.end.isBlock() {
			found.isWritten = body != nil && body.Attributes[name] != nil
			return found, true
		}
		if found.used == len(path) {
			break
		}
		index := path[found.used]
		if !index.isIndex {
			return found, false
		}
		found.used++
		if found.end.isList() {
			found.steps = append(found.steps, index)
		}
		parent = found.end.element()
		body = plainBlockAt(body, name, index.index)
	}
	return found, true
}

// plainBlockAt returns the body of a block by its index, or nil if there is none or dynamic blocks could shift it.
func plainBlockAt(parent *hclsyntax.Body, name string, index int) *hclsyntax.Body {
	if parent == nil || slices.ContainsFunc(blocksOf(parent, "dynamic"), func(block *hclsyntax.Block) bool { return slices.Contains(block.Labels, name) }) {
		return nil
	}
	if blocks := blocksOf(parent, name); index < len(blocks) {
		return blocks[index].Body
	}
	return nil
}

func (t typed) reference(r *resource, path []step) *rewording {
	switch {
	case path[0].name == "id" && t.isNamespaced():
		return &rewording{used: 1, format: `format("%%s/%%s", %[1]s.namespace, %[1]s.name)`}
	case path[0].name == "id":
		return &rewording{used: 1, path: ".name"}
	case path[0].name == "metadata":
		return metadataReference(r, path)
	case r.ignoresChanges(path[0].name) && path[0].name != "spec":
		// The peer gives what the cluster has.
		return nil
	case t.secretArgument(path[0].name) != "":
		secretType, _ := constantText(r.Body.Attributes["type"])
		if r.Body.Attributes[path[0].name] == nil || secretType == "kubernetes.io/service-account-token" {
			return nil
		}
		return &rewording{used: 1, path: "." + t.secretArgument(path[0].name)}
	}
	found, isKnown := t.follow(r, path)
	switch kind := found.end.of; {
	case !isKnown || found.end.isBlock():
		return nil
	case found.isWritten:
		return &rewording{used: found.used, path: ".body" + traversalOf(found.steps)}
	case kind.Kind() == reflect.String:
		return &rewording{used: found.used, path: r.export(found.steps)}
	case found.end.isNumber():
		return &rewording{used: found.used, path: r.export(found.steps), format: "tonumber(%s)"}
	}
	return nil
}

// metadataReference takes a path such as metadata[0].name.
func metadataReference(r *resource, path []step) *rewording {
	if len(path) < 3 {
		return nil
	}
	switch name := path[2].name; name {
	case "name", "namespace", "labels", "annotations", "uid":
		return &rewording{used: 3, path: "." + name}
	case "resource_version":
		return &rewording{used: 3, path: r.export(dottedPath("metadata.resourceVersion"))}
	case "generation":
		return &rewording{used: 3, path: r.export(dottedPath("metadata.generation")), format: "tonumber(%s)"}
	}
	return nil
}

// export has the resource read a live value, and returns the path to that.
func (r *resource) export(path []step) string {
	var words []string
	for _, one := range path {
		if !one.isIndex || one.index > 0 {
			words = append(words, one.text())
		}
	}
	name := strings.Join(words[min(1, len(words)-1):], "_")
	r.exports[name] = traversalOf(path)
	return ".exported." + name
}

func (t typed) ignored(r *resource, path []step) (ignoring, bool) {
	first := path[0].name
	switch {
	case isAboutWaiting(first), first == "status":
		return ignoring{}, true
	case first == "metadata":
		return ignoredMetadata(path[min(2, len(path)):]), true
	case t.secretArgument(first) != "":
		return ignoring{
			entries:  []string{t.secretArgument(first) + traversalOf(path[1:])},
			pointers: []string{"/data" + pointerOf(path[1:])},
		}, true
	}
	found, isKnown := t.follow(r, path)
	return ignoredInBody(append(found.steps, path[found.used:]...)), isKnown
}

func ignoredInBody(path []step) ignoring {
	return ignoring{entries: []string{"body" + traversalOf(path)}, pointers: []string{pointerOf(path)}}
}

// ignoredMetadata takes the path below metadata. What the server sets there needs no ignoring.
func ignoredMetadata(path []step) ignoring {
	switch {
	case len(path) == 0:
		return ignoring{entries: metadataArguments, pointers: []string{"/metadata/labels", "/metadata/annotations"}}
	case path[0].name == "name", path[0].name == "namespace":
		return ignoring{entries: []string{path[0].name}}
	case slices.Contains(metadataArguments, path[0].name):
		return ignoring{entries: []string{path[0].name + traversalOf(path[1:])}, pointers: []string{"/metadata" + pointerOf(path)}}
	}
	return ignoring{}
}
