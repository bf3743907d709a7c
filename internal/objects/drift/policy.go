// Package drift compares an object with what is wanted of it, and works out what a write makes of it. It does no I/O.
package drift

import (
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Drift modes.
const (
	Correct = "correct"
	Warn    = "warn"
	Off     = "off"
)

// Policy is a `drift` attribute. Its zero value corrects everything.
type Policy struct {
	Mode   string   `tfsdk:"mode"`
	Ignore []Ignore `tfsdk:"ignore"`
}

// Ignore exempts paths, or whole objects if it has none. An empty kind or name matches every one.
type Ignore struct {
	Kind  string   `tfsdk:"kind"`
	Name  string   `tfsdk:"name"`
	Paths []string `tfsdk:"paths"`
}

// Corrects tells whether drift is to be repaired.
func (p Policy) Corrects() bool { return p.Mode == "" || p.Mode == Correct }

// Watches tells whether an object's drift counts at all.
func (p Policy) Watches(ref kube.Ref) bool {
	_, whole := p.Ignored(ref)
	return p.Mode != Off && !whole
}

// Ignored returns the paths of an object that are exempt, and whether all of it is.
func (p Policy) Ignored(ref kube.Ref) (paths []string, whole bool) {
	for _, rule := range p.Ignore {
		kindFits := rule.Kind == "" || strings.EqualFold(rule.Kind, ref.Kind)
		nameFits := rule.Name == "" || rule.Name == ref.Name
		if kindFits && nameFits {
			paths = append(paths, rule.Paths...)
			whole = whole || len(rule.Paths) == 0
		}
	}
	return paths, whole
}

// Target returns what to write for want: its stated fields, with those that are ignored or a controller's as they are
// in live. An ignored field that the configuration has changed since before is written.
func (p Policy) Target(want, live *kube.Object, before Baseline) *kube.Object {
	target := Stated(want)
	if live == nil {
		return target
	}
	pointers, _ := p.Ignored(kube.RefOf(want))
	for _, pointer := range pointers {
		before.keepIgnored(target, live, pointer)
	}
	KeepControllerFields(target, live, before)
	return target
}
