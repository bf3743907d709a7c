// Package migrate rewrites HCL source from the kubernetes, helm and kubectl providers to capt. It reads only files.
//
// Convert first finds out which resources can move: those that convert exactly, whose references can follow, and whose
// provider has a counterpart. It then rewrites the references to them, the resources themselves, and the providers.
package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/pmezard/go-difflib/difflib"
)

// The sections of the manual's page on moving over.
const (
	manualPage       = "docs/guides/switching-from-helm-release.md"
	aboutResources   = "resources"
	aboutArguments   = "arguments"
	aboutReferences  = "references"
	aboutProviders   = "providers"
	aboutOtherSource = "what-it-does-not-read"
)

// Left is something that stays as it is, for a person to look at.
type Left struct {
	At              hcl.Range
	Subject, Reason string
	Section         string
}

func (l *Left) Error() string { return l.Reason }

func leave(at hcl.Range, section, format string, args ...any) *Left {
	return &Left{At: at, Section: section, Reason: fmt.Sprintf(format, args...)}
}

// Result is what a conversion would write.
type Result struct {
	Converted int
	Left      []Left
	root      string
	changed   []*file
}

// Convert works out the new source of the module in a folder, and of those that it calls by a local path.
func Convert(folder string) (*Result, error) {
	modules, err := loadModules(folder)
	if err != nil {
		return nil, err
	}
	result := &Result{root: modules[0].folder}
	for _, m := range modules {
		m.findResources()
	}
	for _, m := range modules {
		m.mapProviders()
		m.chooseResources()
	}
	for _, m := range modules {
		if err := m.rewriteResources(); err != nil {
			return nil, err
		}
	}
	for _, m := range modules {
		if err := m.rewriteProviders(modules); err != nil {
			return nil, err
		}
		result.add(m)
	}
	slices.SortStableFunc(result.Left, func(a, b Left) int {
		return cmp.Or(strings.Compare(a.At.Filename, b.At.Filename), a.At.Start.Line-b.At.Start.Line)
	})
	return result, nil
}

func (r *Result) add(m *module) {
	r.Left = append(r.Left, m.left...)
	r.Converted += len(m.moving())
	for _, f := range m.files {
		if f.text != f.original {
			r.changed = append(r.changed, f)
		}
	}
}

func (r *Result) relative(path string) string {
	relative, err := filepath.Rel(r.root, path)
	if err != nil {
		return path
	}
	return filepath.ToSlash(relative)
}

// Diff returns the changes as a unified diff.
func (r *Result) Diff() string {
	lines := func(text string) []string { return difflib.SplitLines(strings.TrimSuffix(text, "\n")) }
	var all strings.Builder
	for _, f := range r.changed {
		name := r.relative(f.path)
		// Writes to memory do not fail.
		_ = difflib.WriteUnifiedDiff(&all, difflib.UnifiedDiff{A: lines(f.original), B: lines(f.text), FromFile: "a/" + name, ToFile: "b/" + name, Context: 3})
	}
	return all.String()
}

// Summary counts what is converted, and lists what is left. Its line numbers are those before the conversion.
func (r *Result) Summary() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Converted: %d resources in %d files. Left for a person: %d.\n", r.Converted, len(r.changed), len(r.Left))
	for _, left := range r.Left {
		fmt.Fprintf(&text, "%s:%d: %s: %s. See %s#%s\n", r.relative(left.At.Filename), left.At.Start.Line, left.Subject, left.Reason, manualPage, left.Section)
	}
	if r.Converted > 0 {
		text.WriteString("Next: terraform init, and read the plan. Its moved blocks need Terraform 1.8.\n")
	}
	return text.String()
}

// Write saves the files. Each is first written beside its original, so that a full disk changes none.
func (r *Result) Write() error {
	const suffix = ".capt-migrate"
	var failure error
	for _, f := range r.changed {
		failure = errors.Join(failure, os.WriteFile(f.path+suffix, []byte(f.text), f.mode))
	}
	for _, f := range r.changed {
		if failure == nil {
			failure = os.Rename(f.path+suffix, f.path)
		}
		_ = os.Remove(f.path + suffix) // It is gone if all went well.
	}
	return failure
}
