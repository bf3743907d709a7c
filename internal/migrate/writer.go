package migrate

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// writer turns the parts of one block into new source.
type writer struct {
	file *file
	// kind is that of a typed resource's object.
	kind string
	// iterators are those of the dynamic blocks around what is being written, the innermost last.
	iterators []*iterator
	// ignoredPaths become drift.ignore.
	ignoredPaths []string
	// left is the first reason why the block cannot be converted.
	left *Left
}

type iterator struct {
	name      string
	isKeyUsed bool
}

func (w *writer) refuse(at hcl.Range, format string, args ...any) {
	if w.left == nil {
		w.left = leave(at, aboutArguments, format, args...)
	}
}

// item is an attribute or a block, with the comments around it. A dynamic block goes by its label.
type item struct {
	name      string
	at        hcl.Range
	attribute *hclsyntax.Attribute
	block     *hclsyntax.Block
	// above has whole lines, and after what follows on the item's last line.
	above, after string
}

func (i item) isDynamic() bool { return i.block != nil && i.block.Type == "dynamic" }

// itemsOf returns those of a body in their order.
func (w *writer) itemsOf(body *hclsyntax.Body) (items []item) {
	for name, attribute := range body.Attributes {
		items = append(items, item{name: name, at: attribute.SrcRange, attribute: attribute})
	}
	for _, block := range body.Blocks {
		one := item{name: block.Type, at: block.Range(), block: block}
		if one.isDynamic() && len(block.Labels) > 0 {
			one.name = block.Labels[0]
		}
		items = append(items, one)
	}
	slices.SortFunc(items, func(a, b item) int { return a.at.Start.Byte - b.at.Start.Byte })
	previous := body.SrcRange.Start
	for i := range items {
		one := &items[i]
		for _, comment := range w.file.comments(previous.Byte, one.at.Start.Byte) {
			if i == 0 || comment.Range.Start.Line > previous.Line {
				one.above += strings.TrimSpace(string(comment.Bytes)) + "\n"
			}
		}
		if i > 0 && one.at.Start.Line-previous.Line-strings.Count(one.above, "\n") > 1 {
			one.above = "\n" + one.above
		}
		if next := w.file.tokens[w.file.tokenAt(one.at.End.Byte)]; next.Type == hclsyntax.TokenComment {
			one.after = " " + strings.TrimSpace(string(next.Bytes))
		}
		previous = one.at.End
	}
	return items
}

// expression returns the source of one, in which the iterators of dynamic blocks are the variables of for expressions.
func (w *writer) expression(expr hcl.Expression) string {
	var edits []edit
	for _, traversal := range expr.Variables() {
		at := slices.IndexFunc(reversed(w.iterators), func(it *iterator) bool { return it.name == traversal.RootName() })
		if at < 0 {
			continue
		}
		it := reversed(w.iterators)[at]
		part := ""
		if path := stepsOf(traversal[1:]); len(path) > 0 {
			part = path[0].name
		}
		name := it.name
		switch part {
		case "key":
			name += "_key"
			it.isKeyUsed = true
		case "value":
		default:
			w.refuse(traversal.SourceRange(), "the iterator %s is used as a whole", it.name)
			continue
		}
		edits = append(edits, edit{traversal[0].SourceRange().Start.Byte, traversal[1].SourceRange().End.Byte, name})
	}
	return w.file.edited(expr.Range().Start.Byte, expr.Range().End.Byte, edits)
}

// argument is expression for a place where more follows on the line, which a heredoc does not allow.
func (w *writer) argument(expr hcl.Expression) string {
	text := w.expression(expr)
	if strings.HasPrefix(text, "<<") {
		return text + "\n"
	}
	return text
}

// operand is argument for a place beside an operator.
func (w *writer) operand(expr hcl.Expression) string {
	switch expr.(type) {
	case *hclsyntax.ConditionalExpr, *hclsyntax.BinaryOpExpr:
		return "(" + w.argument(expr) + ")"
	}
	return w.argument(expr)
}

func reversed[T any](items []T) []T {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}

// list returns the blocks of one name as a list. object writes one of them.
func (w *writer) list(blocks []item, object func(*hclsyntax.Body) string) string {
	var parts []string
	var written paragraph
	flush := func() {
		if written.String() != "" {
			parts = append(parts, "[\n"+written.String()+"]")
		}
		written = paragraph{}
	}
	for i, one := range blocks {
		one.above = strings.TrimLeft(one.above, "\n")
		if i == 0 {
			// The caller has put those above the attribute.
			one.above = ""
		}
		if one.isDynamic() {
			flush()
			parts = append(parts, one.above+w.forExpression(one.block, object))
		} else {
			written.add(one, object(one.block.Body)+",")
		}
	}
	flush()
	if len(parts) == 1 {
		return parts[0]
	}
	return "concat(\n" + strings.Join(parts, ",\n") + ",\n)"
}

// single returns the block of a name that may come once. It is null if a dynamic block gives none.
func (w *writer) single(blocks []item, object func(*hclsyntax.Body) string) string {
	if len(blocks) == 1 && !blocks[0].isDynamic() {
		return object(blocks[0].block.Body)
	}
	if len(slices.DeleteFunc(slices.Clone(blocks), item.isDynamic)) > 1 {
		w.refuse(blocks[1].at, "the API has room for one %s", blocks[1].name)
	}
	return "one(" + w.list(blocks, object) + ")"
}

func (w *writer) forExpression(dynamic *hclsyntax.Block, object func(*hclsyntax.Body) string) string {
	collection := dynamic.Body.Attributes["for_each"]
	content := blocksOf(dynamic.Body, "content")
	if collection == nil || len(content) != 1 || len(dynamic.Labels) != 1 {
		w.refuse(dynamic.DefRange(), "this dynamic block lacks its for_each or its content")
		return "[]"
	}
	it := &iterator{name: dynamic.Labels[0]}
	if named := dynamic.Body.Attributes["iterator"]; named != nil {
		it.name = hcl.ExprAsKeyword(named.Expr)
	}
	source := w.argument(collection.Expr)
	w.iterators = append(w.iterators, it)
	element := object(content[0].Body)
	w.iterators = w.iterators[:len(w.iterators)-1]
	variables := it.name
	if it.isKeyUsed {
		variables = it.name + "_key, " + it.name
	}
	return "[\nfor " + variables + " in " + source + " : " + element + "\n]"
}

// plainObject returns a block that has only attributes, as an object with the same names.
func (w *writer) plainObject(body *hclsyntax.Body) string {
	var fields paragraph
	for _, one := range w.itemsOf(body) {
		if one.attribute == nil {
			w.refuse(one.at, "%s is not expected here", one.name)
			continue
		}
		fields.add(one, one.name+" = "+w.expression(one.attribute.Expr))
	}
	return fields.object()
}

// blocksNamed returns the blocks among items that have a name.
func blocksNamed(items []item, name string) []item {
	return slices.DeleteFunc(slices.Clone(items), func(one item) bool { return one.name != name || one.block == nil })
}

// paragraph is lines of source.
type paragraph struct{ text string }

// add writes what has become of an item, with that item's comments.
func (p *paragraph) add(from item, text string) {
	if p.text == "" {
		from.above = strings.TrimLeft(from.above, "\n")
	}
	p.text += from.above + text + from.after + "\n"
}

func (p *paragraph) set(name, value string) { p.add(item{}, name+" = "+value) }

func (p paragraph) String() string { return p.text }

func (p paragraph) object() string {
	if p.text == "" {
		return "{}"
	}
	return "{\n" + p.text + "}"
}

func joinParagraphs(paragraphs ...string) string {
	return strings.Join(slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" }), "\n")
}

func quotedList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func quotedMap(texts map[string]string) string {
	var entries paragraph
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		entries.set(key, quote(texts[key]))
	}
	return entries.object()
}
