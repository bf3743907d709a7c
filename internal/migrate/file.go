package migrate

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// maxFileBytes is far more than any source written by hand.
const maxFileBytes = 16 << 20

// file is one .tf file. It is changed by replacing ranges of its text, so that all else stays byte for byte.
type file struct {
	path           string
	mode           fs.FileMode
	original, text string
	body           *hclsyntax.Body
	tokens         hclsyntax.Tokens
	edits          []edit
}

type edit struct {
	start, end int
	text       string
}

func readFile(path string) (*file, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxFileBytes>>20)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path, mode: info.Mode().Perm(), original: string(text), text: string(text)}
	return f, f.parse()
}

func (f *file) parse() error {
	parsed, diags := hclsyntax.ParseConfig([]byte(f.text), f.path, hcl.InitialPos)
	if diags.HasErrors() {
		return diags
	}
	f.body, _ = parsed.Body.(*hclsyntax.Body)
	f.tokens, _ = hclsyntax.LexConfig([]byte(f.text), f.path, hcl.InitialPos) // It has just parsed.
	return nil
}

func (f *file) replace(at hcl.Range, text string) {
	f.edits = append(f.edits, edit{at.Start.Byte, at.End.Byte, text})
}

func (f *file) insert(offset int, text string) { f.edits = append(f.edits, edit{offset, offset, text}) }

// applyEdits makes the edits with the file's own line ends, and parses the result.
func (f *file) applyEdits() error {
	if len(f.edits) == 0 {
		return nil
	}
	if strings.Contains(f.text, "\r\n") {
		for i, e := range f.edits {
			f.edits[i].text = strings.ReplaceAll(strings.ReplaceAll(e.text, "\r\n", "\n"), "\n", "\r\n")
		}
	}
	f.text = f.edited(0, len(f.text), f.edits)
	f.edits = nil
	if err := f.parse(); err != nil {
		return fmt.Errorf("the result would not parse, which is a fault of capt-migrate: %w", err)
	}
	return nil
}

// edited returns a part of the text with edits that do not overlap.
func (f *file) edited(start, end int, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var text strings.Builder
	for _, e := range edits {
		text.WriteString(f.text[start:e.start])
		text.WriteString(e.text)
		start = e.end
	}
	return text.String() + f.text[start:end]
}

func (f *file) source(at hcl.Range) string { return f.text[at.Start.Byte:at.End.Byte] }

// tokenAt returns the index of the first token that starts at an offset or later.
func (f *file) tokenAt(offset int) int {
	index, _ := slices.BinarySearchFunc(f.tokens, offset, func(token hclsyntax.Token, offset int) int { return token.Range.Start.Byte - offset })
	return index
}

// comments returns those that start between two offsets.
func (f *file) comments(start, end int) (found []hclsyntax.Token) {
	for _, token := range f.tokens[f.tokenAt(start):f.tokenAt(max(start, end))] {
		if token.Type == hclsyntax.TokenComment {
			found = append(found, token)
		}
	}
	return found
}

// replaceBlock puts formatted text in the place of a block. Comments that the text has no place for go above it.
func (f *file) replaceBlock(block *hclsyntax.Block, text string) {
	above := ""
	for _, comment := range f.comments(block.Range().Start.Byte, block.Range().End.Byte) {
		if words := strings.TrimSpace(string(comment.Bytes)); !strings.Contains(text, words) {
			above += words + "\n"
		}
	}
	f.replace(block.Range(), above+format(text))
}

func format(text string) string { return strings.TrimSpace(string(hclwrite.Format([]byte(text)))) }

func quote(text string) string { return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes()) }

func blocksOf(body *hclsyntax.Body, blockType string) (found []*hclsyntax.Block) {
	for _, block := range body.Blocks {
		if block.Type == blockType {
			found = append(found, block)
		}
	}
	return found
}

// constant returns the value of an expression that needs no variable or function.
func constant(expr hcl.Expression) (value cty.Value, isConstant bool) {
	value, diags := expr.Value(nil)
	return value, !diags.HasErrors() && value.IsWhollyKnown()
}

// constantText returns the value of an attribute that is a constant string. It takes nil for one that is not set.
func constantText(attribute *hclsyntax.Attribute) (text string, isConstant bool) {
	if attribute == nil {
		return "", false
	}
	return textOf(attribute.Expr)
}

func textOf(expr hcl.Expression) (text string, isConstant bool) {
	value, isConstant := constant(expr)
	if !isConstant || value.IsNull() || value.Type() != cty.String {
		return "", false
	}
	return value.AsString(), true
}

// entriesOf returns the entries of an object that is written out with constant keys, in their order.
func entriesOf(expr hcl.Expression) (entries []*hclsyntax.Attribute, isWrittenOut bool) {
	object, isWrittenOut := expr.(*hclsyntax.ObjectConsExpr)
	if !isWrittenOut {
		return nil, false
	}
	for _, item := range object.Items {
		key, isConstant := textOf(item.KeyExpr)
		if !isConstant {
			return nil, false
		}
		entries = append(entries, &hclsyntax.Attribute{Name: key, Expr: item.ValueExpr, SrcRange: hcl.RangeBetween(item.KeyExpr.Range(), item.ValueExpr.Range())})
	}
	return entries, true
}
