package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/chart"
	"github.com/capt-project/terraform-provider-capt/internal/diff"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/release/engine"
)

// Question is what a plan asks about a release, beyond its spec.
type Question struct {
	Mode diff.Mode
	// Before is the values in state.
	Before chart.Values
	// Replaces means that the destroy of the resource's predecessor comes first.
	Replaces bool
}

// preview is Converge without its writes.
type preview struct {
	*operation
	Question
	report diff.Report
	// loaded and draft are unset if no revision is made. previous is what that revision upgrades, or nil.
	loaded   *chart.Chart
	values   input.Values
	previous *engine.Revision
	draft    engine.Draft
	drafted  time.Time
}

// faultError is something that the apply would fail on. Any other error only means that the plan cannot tell.
type faultError struct{ error }

func fault(err error) error {
	if err == nil || kube.IsUnreachable(err) {
		return err
	}
	return faultError{err}
}

// Preview tells what Converge would do, and changes nothing.
func (m *Manager) Preview(ctx context.Context, cluster *kube.Cluster, spec Spec, question Question) (diff.Report, error) {
	op, err := newOperation(ctx, cluster, m.Charts, spec)
	if err != nil {
		return diff.Report{}, err
	}
	p := &preview{operation: op, Question: question}
	if p.history, err = p.store.History(); err == nil {
		err = p.foresee()
	}
	return p.conclude(err)
}

// CheckChart tells what an apply would fail on in any cluster. withValues is false while they are not known.
func (m *Manager) CheckChart(ctx context.Context, spec Spec, withValues bool) diff.Report {
	p := &preview{operation: &operation{guard: &guard{Spec: spec, ctx: ctx}, charts: m.Charts}}
	p.session = engine.NewSession(ctx, nil, spec.Holder.Release, spec.Options, p.guard, spec.Values.Secrets())
	loaded, err := m.Charts.Load(ctx, spec.Source)
	if err == nil && withValues {
		err = p.render()
		// The release may have values that the configuration lacks.
		p.report.Provisional = spec.ReuseValues || !p.drafted.IsZero() && loaded.MayReadCluster()
	}
	report, _ := p.conclude(fault(err))
	return report
}

func (p *preview) conclude(err error) (diff.Report, error) {
	p.report.Veil.Contents = append(p.report.Veil.Contents, p.session.Secrets()...)
	if errors.As(err, new(faultError)) && p.ctx.Err() == nil {
		p.report.Faults, p.report.Incomplete = append(p.report.Faults, err), true
		return p.report, nil
	}
	return p.report, p.session.Secrets().HideIn(err)
}

func (p *preview) foresee() error {
	last, now := p.history.Last(), time.Now()
	next := decide(p.history, p.Spec, now)
	if next.action == wait || next.action == abort {
		p.note("revision %d is %s; the apply waits for it, and gives it up once it is older than timeout", last.Number, last.Status)
		last.Status = endOf(last.Status)
		next = decide(p.history, p.Spec, now)
	}
	p.continueFrom(last)
	p.report.AdoptsRelease = p.Adopt && p.adopts()
	switch ours := next.mark.from != "" && p.Holder.Unfinished && p.history.LastGood() != nil; {
	case next.action == refuse:
		return fault(objects.Held("%s", next.reason))
	case ours && p.Replaces:
		p.note("the release is uninstalled first, unless create_before_destroy is set")
		return p.foreseeRevision(install)
	case ours:
		p.note("the release runs as another resource of this state; if that is this one, tainted, it is uninstalled and installed again")
		p.report.Provisional = true
	}
	if p.Replaces = false; next.action != compare {
		return p.foreseeRevision(next.action)
	}
	inputs, err := p.digestInputs()
	if err != nil {
		return fault(err)
	}
	switch difference, err := p.difference(last, inputs); {
	case err != nil:
		return fault(err)
	case difference != "":
		return p.foreseeRevision(upgrade)
	}
	return p.foreseeRepair(last)
}

func (p *preview) note(format string, args ...any) {
	p.report.Notes = append(p.report.Notes, fmt.Sprintf(format, args...))
}

// adopts tells whether the last revision is not of this resource's making, so that state does not show what runs.
func (p *preview) adopts() bool {
	last := p.history.Last()
	return last != nil && (!wasMarked(last) && holderOf(p.history).id != LegacyID || !p.Holder.Is(holderOf(p.history).id))
}

func (p *preview) foreseeRepair(revision *engine.Revision) error {
	p.report.Headline = "no new revision"
	if !p.Holder.Is(holderOf(p.history).id) {
		p.report.Headline = fmt.Sprintf("adopts revision %d as it is, with no new revision", revision.Number)
	}
	if revision.Labels[fingerprintLabel] == "" {
		if err := p.foreseeCRDs(false); err != nil {
			return err
		}
	}
	written, err := p.objectsOf(revision)
	if err != nil {
		return err
	}
	p.report.Faults = append(p.report.Faults, p.WaitFor.CheckAgainst(kube.RefsOf(written)))
	if p.Drift.Corrects() {
		if err := p.foreseeObjects(keeping(p.Holder, written, p.Drift), objects.Foresight{}); err != nil {
			return err
		}
	}
	if err := p.foreseePruning(revision, written); err != nil {
		return err
	}
	return p.drawVeil()
}

// render makes the checks and the draft of the next revision.
func (p *preview) render() (err error) {
	if p.loaded, p.values, err = p.load(); err != nil {
		return err
	}
	if err = p.session.Check(p.loaded, p.values, p.previous); err == nil {
		p.draft, err = p.session.Draft(p.loaded, p.values, p.previous)
		p.drafted = time.Now()
	}
	// A template may quote any value.
	const shortestQuoted = 8
	quoted := slices.DeleteFunc(chart.Strings(p.values), func(text string) bool { return len(text) < shortestQuoted || p.Mode == diff.Full })
	if err != nil {
		return quoted.HideIn(err)
	}
	return p.lint(p.loaded)
}

func (p *preview) foreseeRevision(how action) error {
	if how == upgrade {
		p.previous = p.history.Last()
	}
	if err := p.render(); err != nil {
		return fault(err)
	}
	written, err := p.objectsOf(p.draft.Revision)
	if err := cmp.Or(err, kube.CheckTypes(written)); err != nil {
		return fault(err)
	}
	p.describeRevision(how)
	p.report.Faults = append(p.report.Faults, p.WaitFor.CheckAgainst(kube.RefsOf(written)))
	if err := p.foreseeCRDs(p.UpgradeCRDs); err != nil {
		return err
	}
	intent, err := p.overwriting(written)
	if err != nil {
		return err
	}
	// What earlier revisions had is for foreseePruning.
	intent.Drift, intent.Stay = p.Drift, kube.Without(intent.Inventory.Refs, kube.RefsOf(written))
	if err := p.foreseeObjects(intent, objects.Foresight{Revises: true, Force: p.Force && how == upgrade, Replaces: p.Replaces, CRDs: p.report.Effects}); err != nil {
		return err
	}
	if err := errors.Join(p.foreseePruning(p.draft.Revision, written), p.foreseeHooks(how)); err != nil {
		return err
	}
	return p.drawVeil()
}

func (p *preview) describeRevision(how action) {
	last, number := p.history.Last(), 1
	if last != nil && !p.Replaces {
		number = last.Number + 1
	}
	p.report.Headline = fmt.Sprintf("%s as revision %d", how, number)
	p.report.ChartVersion = p.loaded.Version
	version := p.loaded.Name + " " + p.loaded.Version
	if last == nil {
		p.note("chart %s", version)
		return
	}
	if running := last.ChartName + " " + last.ChartVersion; running != version {
		p.note("chart %s -> %s", running, version)
	}
	if how == upgrade && p.RecreatePods {
		p.note("its pods are deleted, as recreate_pods asks")
	}
	if dropped := chart.Dropped(last.Values, p.draft.Revision.Values); len(dropped) > 0 && how == upgrade && p.adopts() {
		const shown = 20
		p.report.Warnings = append(p.report.Warnings, fmt.Sprintf("the apply drops %d of the values that revision %d has: %s\n"+
			"The configuration lacks them. To keep them, add what `helm get values` prints, or set reuse_values = true.",
			len(dropped), last.Number, strings.Join(dropped[:min(len(dropped), shown)], ", ")))
	}
}

func (p *preview) foreseeCRDs(update bool) error {
	crds, err := p.chartCRDs(update)
	if err != nil {
		return fault(err)
	}
	p.report.Effects, err = crds.Foresee(p.ctx, p.cluster)
	return err
}

func (p *preview) foreseeObjects(intent objects.Intent, how objects.Foresight) error {
	effects, err := objects.Foresee(p.ctx, p.cluster, intent, how)
	p.report.Effects = append(p.report.Effects, effects...)
	return err
}

func (p *preview) foreseePruning(next *engine.Revision, written []*kube.Object) error {
	earlier, err := p.mayExist()
	if err != nil {
		return err
	}
	if err := p.checkProtection(next); err != nil {
		p.report.Faults = append(p.report.Faults, err)
	}
	return p.foreseeObjects(p.pruning(earlier, kube.RefsOf(written)), objects.Foresight{})
}

func (p *preview) foreseeHooks(how action) error {
	for _, hook := range p.draft.Revision.Hooks() {
		p.session.Hide(kube.SecretsIn([]*kube.Object{hook.Object}))
		due := slices.DeleteFunc(slices.Clone(hook.Events), func(event string) bool { return !strings.HasSuffix(event, "-"+string(how)) })
		if len(due) == 0 || p.DisableHooks {
			continue
		}
		if err := p.cluster.Place(p.ctx, p.Holder.Release.Namespace, hook.Object); err != nil {
			return err
		}
		ref := kube.RefOf(hook.Object)
		ref.Name = cmp.Or(ref.Name, hook.Object.GetGenerateName()+"…")
		p.report.Hooks = append(p.report.Hooks, fmt.Sprintf("%s (%s)", ref, strings.Join(due, ", ")))
		p.report.Faults = append(p.report.Faults, objects.ForeseeHook(p.ctx, p.cluster, hook.Object))
	}
	return nil
}
