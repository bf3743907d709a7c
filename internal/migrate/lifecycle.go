package migrate

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// ignoring is what ignore_changes becomes. The peers' hides both an edit of the configuration and one in the cluster.
type ignoring struct {
	// entries stay in ignore_changes, for the first, and pointers go in drift.ignore, for the second.
	entries, pointers []string
}

// lifecycle returns the new block.
func (w *writer) lifecycle(r *resource, block *hclsyntax.Block) (text string, all ignoring) {
	attribute := block.Body.Attributes["ignore_changes"]
	if attribute == nil {
		return w.file.source(block.Range()), all
	}
	if hcl.ExprAsKeyword(attribute.Expr) == "all" {
		return w.file.source(block.Range()), ignoredAll(r)
	}
	entries, diags := hcl.ExprList(attribute.Expr)
	if diags.HasErrors() {
		w.refuse(attribute.SrcRange, "ignore_changes is not a list")
	}
	for _, entry := range entries {
		path := pathOfEntry(entry)
		var one ignoring
		isKnown := len(path) > 0
		if isKnown {
			one, isKnown = r.form.ignored(r, path)
		}
		if !isKnown {
			w.refuse(entry.Range(), "ignore_changes of %s has no exact counterpart", w.file.source(entry.Range()))
		}
		all.entries = append(all.entries, one.entries...)
		all.pointers = append(all.pointers, one.pointers...)
	}
	list := edit{attribute.Expr.Range().Start.Byte, attribute.Expr.Range().End.Byte, "[" + strings.Join(all.entries, ", ") + "]"}
	return w.file.edited(block.Range().Start.Byte, block.Range().End.Byte, []edit{list}), all
}

// ignoredAll names fields rather than switching drift off, so that an object which is deleted comes back, as with the peers.
func ignoredAll(r *resource) ignoring {
	if r.oldType == "helm_release" {
		return ignoring{}
	}
	pointers := []string{"/metadata/labels", "/metadata/annotations"}
	t, isTyped := r.form.(typed)
	if !isTyped {
		return ignoring{pointers: append(pointers, "/spec", "/data", "/rules", "/subjects", "/webhooks")}
	}
	for _, one := range (&writer{file: r.file}).ownItems(r) {
		if ignored, isKnown := t.ignored(r, []step{{name: one.name}}); isKnown && one.name != "metadata" {
			pointers = append(pointers, ignored.pointers...)
		}
	}
	return ignoring{pointers: slices.Compact(pointers)}
}

// pathOfEntry also reads the quoted form of Terraform 0.11.
func pathOfEntry(entry hcl.Expression) []step {
	if text, isQuoted := textOf(entry); isQuoted {
		entry, _ = hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	}
	traversal, _ := hcl.AbsTraversalForExpr(entry)
	return stepsOf(traversal)
}

// ignoresChanges tells whether ignore_changes covers any part of an attribute.
func (r *resource) ignoresChanges(name string) bool {
	for _, block := range blocksOf(r.Body, "lifecycle") {
		attribute := block.Body.Attributes["ignore_changes"]
		if attribute == nil {
			continue
		}
		entries, _ := hcl.ExprList(attribute.Expr)
		covers := func(entry hcl.Expression) bool {
			return len(pathOfEntry(entry)) > 0 && pathOfEntry(entry)[0].name == name
		}
		return hcl.ExprAsKeyword(attribute.Expr) == "all" || slices.ContainsFunc(entries, covers)
	}
	return false
}
