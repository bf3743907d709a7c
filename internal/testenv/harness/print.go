package harness

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// printer gathers a command's output.
type printer struct {
	printing sync.Mutex
	text     strings.Builder
	failed   bool
}

func (p *printer) print(format string, args ...any) {
	p.printing.Lock()
	defer p.printing.Unlock()
	fmt.Fprintf(&p.text, format, args...)
}

// say prints diagnostics, and tells whether they are free of errors.
func (p *printer) say(diagnostics []*tfprotov6.Diagnostic) (ok bool) {
	p.printing.Lock()
	defer p.printing.Unlock()
	for _, d := range diagnostics {
		severity := "Warning"
		if d.Severity == tfprotov6.DiagnosticSeverityError {
			severity = "Error"
		}
		fmt.Fprintf(&p.text, "\n%s: %s\n\n%s\n", severity, d.Summary, d.Detail)
	}
	ok = len(errorsAmong(diagnostics)) == 0
	p.failed = p.failed || !ok
	return ok
}

// report prints an error, and tells whether there was none.
func (p *printer) report(err error) (ok bool) {
	return err == nil || p.say([]*tfprotov6.Diagnostic{{Severity: tfprotov6.DiagnosticSeverityError, Summary: err.Error()}})
}

func errorsAmong(diagnostics []*tfprotov6.Diagnostic) []*tfprotov6.Diagnostic {
	return slices.DeleteFunc(slices.Clone(diagnostics), func(d *tfprotov6.Diagnostic) bool { return d.Severity != tfprotov6.DiagnosticSeverityError })
}

func (p *plan) imports() (count int) {
	for _, c := range p.changes {
		if c.imported {
			count++
		}
	}
	return count
}

// describe prints each value that a plan changes, and of an import all. It hides no more than Terraform would.
func (w *walk) describe(p *plan) {
	counts := map[action]int{}
	for _, c := range p.changes {
		counts[c.action]++
		if isSource(c.Resource) || c.action == keep && !c.imported || w.failed {
			continue
		}
		w.print("# %s %s\n", c.address(), c.action)
		s := w.typeOf(c.instance).schema()
		before := c.leaves(s, c.before)
		after := c.leaves(s, c.after)
		paths := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
		for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
			if before[path] != after[path] || c.imported {
				w.print("  %s = %s -> %s\n", path, before[path], after[path])
			}
		}
	}
	w.print("Plan: %d to import, %d to add, %d to change, %d to destroy.\n",
		p.imports(), counts[create]+counts[replace], counts[update], counts[destroy]+counts[replace])
}

// leaf is a scalar as it is printed.
type leaf string

func (l leaf) String() string {
	if l == "" {
		return "null"
	}
	return string(l)
}

// leaves returns the scalars of a resource's value by their paths.
func (c *change) leaves(s schema, value cty.Value) map[string]leaf {
	hidden := c.sensitive
	if c.prior != nil {
		hidden = slices.Concat(hidden, c.prior.Sensitive)
	}
	leaves := map[string]leaf{}
	for name, a := range s {
		a.sensitive = a.sensitive || slices.Contains(hidden, name)
		a.addLeaves(leaves, name, s.attributeOf(value, name))
	}
	return leaves
}

func (a attribute) addLeaves(leaves map[string]leaf, path string, value cty.Value) {
	switch {
	case !value.IsKnown():
		leaves[path] = "(known after apply)"
	case value.IsNull():
	case a.sensitive:
		leaves[path] = "(sensitive value)"
	case value.Type().IsPrimitiveType():
		leaves[path] = leaf(must(json.Marshal(ctyjson.SimpleJSONValue{Value: value})))
	default:
		for step, part := range partsOf(value) {
			inner := a
			if value.Type().IsObjectType() {
				inner = a.nested[step[1:]]
			}
			inner.addLeaves(leaves, path+step, part)
		}
	}
}
