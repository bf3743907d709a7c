package migrate

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// loopVariables returns the uses of each instance, if a for expression or a block's for_each goes over a whole resource.
func (f *file) loopVariables(block *hclsyntax.Block, whole reference) (uses []reference, isLoop bool) {
	isTheResource := func(expr hcl.Expression) bool {
		if call, isCall := expr.(*hclsyntax.FunctionCallExpr); isCall && call.Name == "values" && len(call.Args) == 1 {
			expr = call.Args[0]
		}
		return expr.Range().Start == whole.root.Start && expr.Range().End == whole.root.End
	}
	if forEach := block.Body.Attributes["for_each"]; forEach != nil && isTheResource(forEach.Expr) {
		return f.usesOfEachValue(block, whole.resource), true
	}
	_ = hclsyntax.VisitAll(block, func(node hclsyntax.Node) hcl.Diagnostics {
		if loop, isFor := node.(*hclsyntax.ForExpr); isFor && isTheResource(loop.CollExpr) {
			uses = f.usesOfValue(loop, whole.resource)
			isLoop = true
		}
		return nil
	})
	return uses, isLoop
}

func (f *file) usesOfValue(loop *hclsyntax.ForExpr, r *resource) (uses []reference) {
	for _, expr := range []hclsyntax.Expression{loop.KeyExpr, loop.ValExpr, loop.CondExpr} {
		if expr == nil {
			continue
		}
		for _, traversal := range expr.Variables() {
			if traversal.RootName() == loop.ValVar {
				uses = append(uses, f.aliasAt(traversal[0].SourceRange(), r))
			}
		}
	}
	return uses
}

func (f *file) usesOfEachValue(block *hclsyntax.Block, r *resource) (uses []reference) {
	_ = hclsyntax.VisitAll(block, func(node hclsyntax.Node) hcl.Diagnostics {
		use, isTraversal := node.(*hclsyntax.ScopeTraversalExpr)
		if !isTraversal || use.Traversal.RootName() != "each" {
			return nil
		}
		if path := stepsOf(use.Traversal); len(path) > 1 && path[1].name == "value" {
			uses = append(uses, f.aliasAt(use.Traversal[:2].SourceRange(), r))
		}
		return nil
	})
	return uses
}

func (f *file) aliasAt(root hcl.Range, r *resource) reference {
	use := reference{file: f, resource: r, root: root, isAlias: true, instanceEnd: root.End.Byte}
	use.path, use.ends = f.readPath(f.tokenAt(root.End.Byte))
	return use
}
