// Package diff turns what an apply would do into the text that a plan shows. It does no I/O.
package diff

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// ReleaseKind is the kind of the effect on a Helm release itself. A change set lists only the release's objects.
const ReleaseKind = "Helm release"

// Report is what the apply of one resource would do.
type Report struct {
	// Headline says whether a revision is made, and Notes stand before the objects.
	Headline string
	Notes    []string
	Effects  []preview.Effect
	// RandomNames are those of the objects whose names differ on every render.
	RandomNames []kube.Ref
	// Hooks are those that run, and those that differ from the last revision's.
	Hooks     []Hook
	Redaction Redaction
	// Warnings are for the user to hear even without a diff.
	Warnings []string
	// Faults are what the apply would fail on, besides those of Effects.
	Faults []error
	// Incomplete means that a fault has kept the effects from being worked out.
	Incomplete bool
	// Unnamed describes the fields that an adoption leaves although the configuration lacks them, but for controllers' fields.
	Unnamed []string
	// KeepsUnnamed means that Notes name such fields, or those of controllers.
	KeepsUnnamed bool
	// ChartVersion is that of the revision that is made.
	ChartVersion string
	// AdoptsRelease means that the release is taken over from somebody else.
	AdoptsRelease bool
	// Provisional means that the faults may rest on something that the apply finds otherwise.
	Provisional bool
}

// redaction returns the report's redaction, with the content of every Secret that the effects touch added.
func (r Report) fullRedaction() Redaction {
	redaction := r.Redaction
	for _, effect := range r.Effects {
		states := slices.DeleteFunc([]*kube.Object{effect.Before, effect.After, effect.Wanted()}, func(state *kube.Object) bool { return state == nil })
		redaction.Contents = slices.Concat(redaction.Contents, kube.SecretsIn(states))
	}
	return redaction
}

// maxFaults bounds the faults that are told, since one cause often has hundreds.
const maxFaults = 10

// AllFaults returns what the apply would fail on, without secrets.
func (r Report) AllFaults() (faults []error) {
	faults = slices.Clone(r.Faults)
	for _, effect := range r.Effects {
		faults = append(faults, effect.Fault)
	}
	faults = slices.DeleteFunc(faults, func(fault error) bool { return fault == nil })
	if len(faults) > maxFaults {
		faults = append(faults[:maxFaults], fmt.Errorf("%d more faults are not shown", len(faults)-maxFaults))
	}
	redaction := r.fullRedaction()
	for i, fault := range faults {
		faults[i] = slices.Concat(redaction.Secrets, redaction.Contents).HideIn(fault)
	}
	return faults
}

// verb is what is said of an object. The verbs are in the order in which objects are listed.
type verb struct{ sign, word string }

var (
	deleting   = verb{"-", "delete"}
	recreating = verb{"-/+", "recreate"}
	changing   = verb{"~", "change"}
	adopting   = verb{"~", "adopt"}
	creating   = verb{"+", "create"}
	leaving    = verb{"=", "leave"}
	verbs      = []verb{deleting, recreating, changing, adopting, creating, leaving}
)

type entry struct {
	verb
	title string
	// ownRank is that of the entry without its fields.
	ownRank rank
	fields  []field
}

func (r Report) entryOf(effect preview.Effect, v *viewer) (e entry, listed bool) {
	if effect.Ref.Kind == ReleaseKind {
		return e, false
	}
	e.title = effect.Ref.String()
	if slices.Contains(r.RandomNames, effect.Ref) {
		e.title += " (its name differs on every render)"
	}
	switch effect.Action {
	case objects.Delete:
		e.verb = deleting
	case objects.Create:
		e.verb = creating
		if effect.Recreated {
			e.verb = recreating
		}
	case objects.Update:
		e.verb = changing
		e.fields = v.fieldsOf(effect)
		if effect.Adopts() {
			e.verb = adopting
		}
	case objects.Disown, objects.Leave, objects.Defer:
		e.verb = leaving
		e.title = effect.String()
	default:
		return e, false
	}
	e.title = v.inAll.Hide(e.title)
	switch {
	case e.verb == deleting, e.verb == recreating:
		e.ownRank = loss
	case e.verb == creating && grantsOrIntercepts(effect.Ref):
		e.ownRank = feared
	default:
		e.ownRank = ordinary
	}
	return e, e.verb != changing || len(e.fields) > 0
}

// Text returns one line with the counts, and the lines below it, cut to the size of a plan.
func (r Report) Text() (summary string, lines []string) { return r.text(planSize) }

// WholeText is Text with nothing cut.
func (r Report) WholeText() (summary string, lines []string) {
	return r.text(size{lines: math.MaxInt, linesOfObject: math.MaxInt})
}

func (r Report) text(limit size) (summary string, lines []string) {
	v := newViewer(r.fullRedaction())
	var entries []entry
	for _, effect := range r.Effects {
		if e, listed := r.entryOf(effect, v); listed {
			entries = append(entries, e)
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return slices.Index(verbs, a.verb) - slices.Index(verbs, b.verb) })
	lines = slices.Concat(r.Notes, layOut(entries, limit))
	for _, hook := range r.Hooks[:min(len(r.Hooks), limit.linesOfObject)] {
		lines = append(lines, v.inAll.Hide(hook.String()))
	}
	if more := len(r.Hooks) - limit.linesOfObject; more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more hooks", more))
	}
	if first := slices.IndexFunc(r.Effects, func(e preview.Effect) bool { return e.Unchecked != nil }); first >= 0 {
		cause, _, _ := strings.Cut(v.inValues.Hide(redact.Scrub(r.Effects[first].Unchecked.Error())), "\n")
		lines = append(lines, "The cluster did not try every write: "+cause)
	}
	if v.hasHidden {
		lines = append(lines, notShown+` may come from sensitive input; see the provider's plan_diff`)
	}
	return strings.TrimPrefix(r.Headline+": "+count(entries), ": "), lines
}

func count(entries []entry) string {
	var counts []string
	for _, verb := range verbs {
		if n := len(slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.verb != verb })); n > 0 {
			counts = append(counts, fmt.Sprintf("%d to %s", n, verb.word))
		}
	}
	if len(counts) == 0 {
		return "no object changes"
	}
	return strings.Join(counts, ", ")
}

// AlteredByAdoption describes how the apply would change what it takes over. It is empty if it would not.
func (r Report) AlteredByAdoption() (altered []string) {
	if r.AdoptsRelease && r.ChartVersion != "" {
		altered = append(altered, "the chart or its values differ from those that run")
	}
	v := newViewer(r.fullRedaction())
	for _, effect := range r.Effects {
		// An adopted release's missing CRDs are added, and harm nothing.
		concerned := effect.Adopts() || r.AdoptsRelease && !effect.Ref.IsCRD()
		e, listed := r.entryOf(effect, v)
		staysAsItIs := e.verb == leaving || e.verb == adopting && len(e.fields) == 0
		if listed && concerned && !staysAsItIs {
			altered = append(altered, e.title+" differs")
		}
	}
	return append(altered, r.Unnamed...)
}

// HasSurprise tells whether an update deletes or recreates an object, or an adoption changes one.
func (r Report) HasSurprise() bool {
	goes := func(effect preview.Effect) bool { return effect.Action == objects.Delete || effect.RecreatedInPlace }
	return slices.ContainsFunc(r.Effects, goes) || len(r.AlteredByAdoption()) > 0 || r.KeepsUnnamed
}
