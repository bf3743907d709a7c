package migrate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// manifestForm returns that of a kubernetes_manifest: capt_object if its manifest is written out, or else capt_manifests.
func manifestForm(block located) form {
	manifest := block.Body.Attributes["manifest"]
	if manifest == nil {
		return computedManifest{}
	}
	entries, _ := entriesOf(manifest.Expr)
	at := slices.IndexFunc(entries, func(entry *hclsyntax.Attribute) bool { return entry.Name == "metadata" })
	if at < 0 {
		return computedManifest{}
	}
	metadata, isWrittenOut := entriesOf(entries[at].Expr)
	if !isWrittenOut || slices.ContainsFunc(metadata, func(entry *hclsyntax.Attribute) bool { return !slices.Contains(metadataArguments, entry.Name) }) {
		return computedManifest{}
	}
	return writtenManifest{}
}

type writtenManifest struct{}

func (writtenManifest) newType() string { return "capt_object" }

func (writtenManifest) arguments(w *writer, r *resource) string {
	var name, body, content paragraph
	entries, _ := entriesOf(r.Body.Attributes["manifest"].Expr)
	for _, entry := range entries {
		switch entry.Name {
		case "apiVersion":
			name.set("api_version", w.expression(entry.Expr))
		case "kind":
			name.set("kind", w.expression(entry.Expr))
		case "metadata":
			metadata, _ := entriesOf(entry.Expr)
			for _, one := range metadata {
				name.set(one.Name, w.expression(one.Expr))
			}
		default:
			body.add(item{}, w.file.source(entry.SrcRange))
		}
	}
	if body.text != "" {
		content.set("body", body.object())
	}
	return joinParagraphs(name.String(), content.String(), w.manifestHandling(r))
}

func (writtenManifest) reference(r *resource, path []step) *rewording {
	if len(path) < 2 || path[0].name != "manifest" && path[0].name != "object" {
		return nil
	}
	switch name := path[1].name; {
	case name == "apiVersion":
		return &rewording{used: 2, path: ".api_version"}
	case name == "kind":
		return &rewording{used: 2, path: ".kind"}
	case name == "metadata" && len(path) > 2 && slices.Contains(metadataArguments, path[2].name):
		return &rewording{used: 3, path: "." + path[2].name}
	case name != "metadata" && path[0].name == "manifest":
		return &rewording{used: 2, path: ".body" + traversalOf(path[1:2])}
	}
	return nil
}

func (writtenManifest) ignored(_ *resource, path []step) (ignoring, bool) {
	switch {
	case len(path) < 2 || path[0].name != "manifest":
		return ignoring{}, false
	case path[1].name == "metadata":
		return ignoredMetadata(path[2:]), true
	}
	return ignoredInBody(path[1:]), true
}

type computedManifest struct{}

func (computedManifest) newType() string { return "capt_manifests" }

func (computedManifest) arguments(w *writer, r *resource) string {
	var content paragraph
	if manifest := r.Body.Attributes["manifest"]; manifest == nil {
		w.refuse(r.DefRange(), "it has no manifest")
	} else {
		content.set("yaml", "yamlencode("+w.argument(manifest.Expr)+")")
	}
	return joinParagraphs(content.String(), w.manifestHandling(r))
}

func (computedManifest) reference(_ *resource, path []step) *rewording {
	isInMetadata := len(path) > 2 && path[1].name == "metadata"
	isName := isInMetadata && (path[2].name == "name" || path[2].name == "namespace")
	if path[0].name == "manifest" || path[0].name == "object" && isName {
		return &rewording{used: 1, path: ".yaml", format: "yamldecode(%s)"}
	}
	return nil
}

func (computedManifest) ignored(*resource, []step) (ignoring, bool) { return ignoring{}, false }

// manifestHandling converts all of a kubernetes_manifest but its manifest.
func (w *writer) manifestHandling(r *resource) string {
	var handling paragraph
	rollout := "false"
	var expectations []string
	for _, one := range w.ownItems(r) {
		switch {
		case one.name == "manifest", one.name == "field_manager", one.name == "timeouts":
		case one.name == "computed_fields" && one.attribute != nil:
			w.ignoreFields(one.attribute)
		case one.name == "wait" && one.block != nil && !one.isDynamic():
			if attribute := one.block.Body.Attributes["rollout"]; attribute != nil {
				rollout = w.expression(attribute.Expr)
			}
			expectations = w.expectations(one.block.Body)
		default:
			w.refuse(one.at, "%s has no counterpart in this form", one.name)
		}
	}
	handling.set("wait", rollout)
	byDefault := 0
	if len(expectations) > 0 {
		handling.set("wait_for", "["+strings.Join(expectations, ", ")+"]")
		byDefault = 600
	}
	if seconds := w.timeout(r, byDefault); seconds != "" {
		handling.set("timeout", seconds)
	}
	return handling.String()
}

// plainValue matches a pattern that stands for one text.
var plainValue = regexp.MustCompile(`^\^?([\w -]+)\$?$`)

func (w *writer) expectations(wait *hclsyntax.Body) (all []string) {
	for _, one := range w.itemsOf(wait) {
		switch {
		case one.name == "rollout":
		case one.name == "condition" && one.block != nil && !one.isDynamic():
			status, _ := constantText(one.block.Body.Attributes["status"])
			conditionType := one.block.Body.Attributes["type"]
			if status != "True" || conditionType == nil {
				w.refuse(one.at, "wait_for takes only conditions that are True")
				continue
			}
			all = append(all, "{ condition = "+w.argument(conditionType.Expr)+" }")
		case one.name == "fields" && one.attribute != nil:
			all = append(all, w.fieldExpectations(one.attribute)...)
		default:
			w.refuse(one.at, "%s has no counterpart in this form", one.name)
		}
	}
	return all
}

func (w *writer) fieldExpectations(fields *hclsyntax.Attribute) (all []string) {
	entries, isWrittenOut := entriesOf(fields.Expr)
	if !isWrittenOut {
		w.refuse(fields.SrcRange, "the fields to wait for are not written out")
	}
	for _, entry := range entries {
		pattern, _ := constantText(entry)
		path := quote(traversalOf(dottedPath(entry.Name)))
		isPlainPath := !strings.Contains(entry.Name, `"`) && dottedPath(entry.Name) != nil
		switch value := plainValue.FindStringSubmatch(pattern); {
		case !isPlainPath, pattern != "*" && value == nil:
			w.refuse(entry.SrcRange, "wait_for takes a plain path and a value, and no regular expression")
		case pattern == "*":
			all = append(all, "{ path = "+path+" }")
		default:
			all = append(all, "{ path = "+path+", value = "+quote(value[1])+" }")
		}
	}
	return all
}

// ignoreFields adds a list of dotted paths to drift.ignore.
func (w *writer) ignoreFields(attribute *hclsyntax.Attribute) {
	entries, diags := hcl.ExprList(attribute.Expr)
	if diags.HasErrors() {
		w.refuse(attribute.SrcRange, "%s is not written out", attribute.Name)
	}
	for _, entry := range entries {
		text, _ := textOf(entry)
		path := dottedPath(text)
		if len(path) == 0 {
			w.refuse(entry.Range(), "this path cannot be read")
			continue
		}
		w.ignoredPaths = append(w.ignoredPaths, pointerOf(path))
	}
}
