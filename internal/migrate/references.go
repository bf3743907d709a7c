package migrate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// rewording is the new form of the start of a path into a resource.
type rewording struct {
	// used is the number of steps that path replaces.
	used int
	path string
	// format, if it is set, is applied to the reference up to there.
	format string
}

// reference is one use of a resource. References are found among the tokens, where those in strings look like all others.
type reference struct {
	file     *file
	resource *resource
	// root is the address. If isAlias, it is a name for one instance: `self`, `each.value` or the variable of a for.
	root    hcl.Range
	isAlias bool
	// instanceEnd is the offset after the index or the splat that follows the address, if there is one.
	instanceEnd int
	isSplat     bool
	path        []step
	// ends has the offset after each step.
	ends []int
	// context is the function, the meta-argument or the sort of block that the reference stands in, where that matters.
	context string
}

// references returns those to the resources that are converted. moved and removed blocks keep the old addresses, which
// the new moved blocks continue.
func (m *module) references() (found []reference) {
	byAddress := map[string]*resource{}
	for _, r := range m.moving() {
		byAddress[r.address()] = r
	}
	for _, f := range m.files {
		for _, block := range f.body.Blocks {
			if block.Type != "moved" && block.Type != "removed" {
				found = append(found, f.referencesIn(block, byAddress)...)
			}
		}
	}
	return found
}

func (f *file) referencesIn(block *hclsyntax.Block, byAddress map[string]*resource) (found []reference) {
	for i := f.tokenAt(block.OpenBraceRange.End.Byte); i < f.tokenAt(block.CloseBraceRange.Start.Byte); i++ {
		if f.tokens[i].Type != hclsyntax.TokenIdent || f.tokens[i-1].Type == hclsyntax.TokenDot || f.tokens[i+1].Type != hclsyntax.TokenDot {
			continue
		}
		use := reference{file: f, root: hcl.RangeBetween(f.tokens[i].Range, f.tokens[i+2].Range)}
		use.resource = byAddress[f.source(use.root)]
		next := i + 3
		if string(f.tokens[i].Bytes) == "self" && block.Type == "resource" {
			use = reference{file: f, root: f.tokens[i].Range, isAlias: true, resource: byAddress[strings.Join(block.Labels, ".")]}
			next = i + 1
		}
		if use.resource == nil {
			continue
		}
		if use.resource.hasInstances() && !use.isAlias {
			next, use.isSplat = f.skipInstance(next)
		}
		if next == i+3 && f.isSplatOfValues(i) {
			next, use.isSplat = f.skipInstance(next + 1)
		}
		use.instanceEnd = f.tokens[next-1].Range.End.Byte
		use.path, use.ends = f.readPath(next)
		use.context = f.contextOf(block, i)
		if aliases, isLoop := f.loopVariables(block, use); isLoop {
			use.context = "for"
			found = append(found, aliases...)
		}
		found = append(found, use)
	}
	return found
}

// isSplatOfValues tells whether the address at a token stands in `values(…)[*]`.
func (f *file) isSplatOfValues(at int) bool {
	start := f.tokens[at].Range.Start.Byte
	end := f.tokens[at+2].Range.End.Byte
	return strings.HasSuffix(f.text[:start], "values(") && strings.HasPrefix(f.text[end:], ")[*]")
}

// skipInstance returns the token after an index or a splat.
func (f *file) skipInstance(at int) (next int, isSplat bool) {
	second := f.tokens[min(at+1, len(f.tokens)-1)].Type
	switch f.tokens[at].Type {
	case hclsyntax.TokenDot:
		return at + 2, second == hclsyntax.TokenStar
	case hclsyntax.TokenOBrack:
		depth := 1
		for next = at + 1; depth > 0; next++ {
			depth += map[hclsyntax.TokenType]int{hclsyntax.TokenOBrack: 1, hclsyntax.TokenCBrack: -1}[f.tokens[next].Type]
		}
		return next, second == hclsyntax.TokenStar
	}
	return at, false
}

// readPath reads attributes and constant indexes.
func (f *file) readPath(at int) (path []step, ends []int) {
	matches := func(types ...hclsyntax.TokenType) bool {
		return at+len(types) <= len(f.tokens) &&
			slices.EqualFunc(f.tokens[at:at+len(types)], types, func(token hclsyntax.Token, want hclsyntax.TokenType) bool { return token.Type == want })
	}
	for {
		var next step
		switch {
		case matches(hclsyntax.TokenDot, hclsyntax.TokenIdent):
			next.name = string(f.tokens[at+1].Bytes)
			at += 2
		case matches(hclsyntax.TokenDot, hclsyntax.TokenNumberLit):
			next = indexStep(f.tokens[at+1])
			at += 2
		case matches(hclsyntax.TokenOBrack, hclsyntax.TokenNumberLit, hclsyntax.TokenCBrack):
			next = indexStep(f.tokens[at+1])
			at += 3
		case matches(hclsyntax.TokenOBrack, hclsyntax.TokenOQuote, hclsyntax.TokenQuotedLit, hclsyntax.TokenCQuote, hclsyntax.TokenCBrack):
			next = step{name: string(f.tokens[at+2].Bytes), isKey: true}
			at += 5
		default:
			return path, ends
		}
		path = append(path, next)
		ends = append(ends, f.tokens[at-1].Range.End.Byte)
	}
}

func indexStep(number hclsyntax.Token) step {
	index, _ := strconv.Atoi(string(number.Bytes)) // Terraform refuses any other number.
	return step{index: index, isIndex: true}
}

func (f *file) contextOf(block *hclsyntax.Block, token int) string {
	offset := f.tokens[token].Range.Start.Byte
	attributes := []*hclsyntax.Attribute{block.Body.Attributes["depends_on"]}
	for _, lifecycle := range blocksOf(block.Body, "lifecycle") {
		attributes = append(attributes, lifecycle.Body.Attributes["replace_triggered_by"])
	}
	for _, attribute := range attributes {
		if attribute != nil && attribute.SrcRange.ContainsOffset(offset) {
			return attribute.Name
		}
	}
	if block.Type == "import" {
		return block.Type
	}
	if f.tokens[token-1].Type == hclsyntax.TokenOParen {
		return string(f.tokens[token-2].Bytes)
	}
	return ""
}

// takesWholeResources has the contexts in which the attributes of a resource do not matter.
var takesWholeResources = []string{"depends_on", "replace_triggered_by", "length", "keys", "for"}

// edits returns those that make the reference follow its resource.
func (use reference) edits() ([]edit, *Left) {
	r := use.resource
	address := edit{use.root.Start.Byte, use.root.End.Byte, r.newAddress()}
	if use.isAlias {
		address.text = use.file.source(use.root)
	}
	switch {
	case use.context == "import":
		return nil, leave(use.root, aboutReferences, "an import block names it; apply that first, and remove it")
	case len(use.path) == 0 && slices.Contains(takesWholeResources, use.context):
		return []edit{address}, nil
	case len(use.path) == 0:
		return nil, leave(use.root, aboutReferences, "it is used here as a whole, and its attributes will be others")
	}
	reworded := r.form.reference(r, use.path)
	needsExpression := reworded != nil && reworded.format != ""
	takesOnlyAPath := use.isSplat || use.context == "replace_triggered_by"
	if reworded == nil || needsExpression && takesOnlyAPath {
		return nil, leave(use.root, aboutReferences, "this use of %s has no exact counterpart", strings.TrimPrefix(traversalOf(use.path), "."))
	}
	end := use.ends[reworded.used-1]
	if !needsExpression {
		return []edit{address, {use.instanceEnd, end, reworded.path}}, nil
	}
	instance := use.file.text[use.root.End.Byte:use.instanceEnd]
	if strings.Contains(instance, "kubernetes_") || strings.Contains(instance, "helm_release") || strings.Contains(instance, "kubectl_") {
		return nil, leave(use.root, aboutReferences, "its index refers to another resource")
	}
	return []edit{{address.start, end, fmt.Sprintf(reworded.format, address.text+instance+reworded.path)}}, nil
}
