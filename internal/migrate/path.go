package migrate

import (
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
)

// step is an attribute, a key or an index in a path.
type step struct {
	name    string
	index   int
	isIndex bool
	// isKey means that the name was written in brackets.
	isKey bool
}

func (s step) text() string {
	if s.isIndex {
		return strconv.Itoa(s.index)
	}
	return s.name
}

func stepsOf(traversal hcl.Traversal) (path []step) {
	for _, one := range traversal {
		switch one := one.(type) {
		case hcl.TraverseRoot:
			path = append(path, step{name: one.Name})
		case hcl.TraverseAttr:
			path = append(path, step{name: one.Name})
		case hcl.TraverseIndex:
			if one.Key.Type() == cty.Number {
				index, _ := one.Key.AsBigFloat().Int64()
				path = append(path, step{index: int(index), isIndex: true})
			} else if one.Key.Type() == cty.String {
				path = append(path, step{name: one.Key.AsString(), isKey: true})
			}
		}
	}
	return path
}

// traversalOf writes a path in HCL. Without keys, that is also its JSONPath.
func traversalOf(path []step) (text string) {
	for _, one := range path {
		switch {
		case one.isIndex:
			text += "[" + one.text() + "]"
		case one.isKey || !hclsyntax.ValidIdentifier(one.name):
			text += "[" + quote(one.name) + "]"
		default:
			text += "." + one.name
		}
	}
	return text
}

func pointerOf(path []step) (pointer string) {
	for _, one := range path {
		pointer = drift.Pointer(pointer, one.text())
	}
	return pointer
}

// dottedPath reads one such as spec.ports[0].name or spec.ports.0.name. It is nil if the text is none.
func dottedPath(text string) []step {
	expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil
	}
	traversal, _ := hcl.AbsTraversalForExpr(expr)
	return stepsOf(traversal)
}
