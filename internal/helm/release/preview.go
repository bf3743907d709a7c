package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/helm/roles"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
)

// Question has what a preview needs to know about a release, beyond its spec.
type Question struct {
	Mode diff.Mode
	// Before is the values in state.
	Before chart.Values
	// Replaces means that the destroy of the resource's predecessor comes first.
	Replaces bool
}

// previewer goes through the steps of Converge without making its writes.
type previewer struct {
	*operation
	Question
	report diff.Report
	// draft is unset if no revision is made. previous is what that revision upgrades, or nil.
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
	f := &previewer{operation: op, Question: question}
	if !f.isSurelyNew() {
		f.history, err = f.store.History()
	}
	if err == nil {
		err = f.preview()
	}
	return f.conclude(err)
}

// isSurelyNew tells from a list, which the plans of all creates share, that the release has no record.
func (f *previewer) isSurelyNew() bool {
	if f.Adopt || len(f.Inventory.Refs) > 0 {
		return false
	}
	ref := kube.SecretRef(f.Holder.Installation.Namespace, f.Holder.Installation.Name)
	search := kube.Search{Selector: engine.AllRecords, ByLabel: "name", Callers: 2, Spare: 50}
	records, isKnown := f.cluster.Find(f.ctx, []kube.Ref{ref}, search, false)[ref.Identity()]
	return isKnown && len(records) == 0
}

// CheckChart tells what an apply would fail on in any cluster. withValues is false while they are not known.
func (m *Manager) CheckChart(ctx context.Context, spec Spec, withValues bool) diff.Report {
	f := &previewer{operation: &operation{guard: &guard{Spec: spec, ctx: ctx}, charts: m.Charts}}
	f.session = engine.NewSession(ctx, nil, spec.Holder.Installation, spec.Options, f.guard, spec.Values.Secrets())
	loaded, err := m.Charts.Load(ctx, spec.Source)
	if err == nil && withValues {
		err = f.render()
		// The release may have values that the configuration lacks.
		f.report.Provisional = spec.ReuseValues || !f.drafted.IsZero() && loaded.MayReadCluster()
	}
	report, _ := f.conclude(fault(err))
	return report
}

func (f *previewer) conclude(err error) (diff.Report, error) {
	redaction := &f.report.Redaction
	redaction.Contents = append(redaction.Contents, f.session.Secrets()...)
	redaction.Secrets = append(redaction.Secrets, f.secretKeys()...)
	f.report.Warnings = f.secretKeys().HideEach(f.report.Warnings)
	if errors.As(err, new(faultError)) && f.ctx.Err() == nil {
		f.report.Faults = append(f.report.Faults, f.redacted(err))
		f.report.Incomplete = true
		return f.report, nil
	}
	return f.report, f.redacted(err)
}

func (f *previewer) preview() error {
	last := f.history.Last()
	now := time.Now()
	next := decide(f.history, f.Spec, now)
	if next.action == wait || next.action == abort {
		f.note("revision %d is %s; the apply waits for it, and gives it up once it is older than timeout", last.Number, last.Status)
		last.Status = endOf(last.Status)
		next = decide(f.history, f.Spec, now)
	}
	f.continueFrom(last)
	f.report.AdoptsRelease = f.Adopt && f.adopts()
	switch ours := next.mark.from != "" && f.Holder.Unfinished && f.history.LastGood() != nil; {
	case next.action == refuse:
		return fault(objects.Held("%s", next.reason))
	case ours && f.Replaces:
		f.note("the release is uninstalled first, unless create_before_destroy is set")
		return f.previewRevision(install)
	case ours:
		f.note("the release runs as another resource of this state; if that is this one, tainted, it is uninstalled and installed again")
		f.report.Provisional = true
	}
	f.Replaces = false
	if next.action != compare {
		return f.previewRevision(next.action)
	}
	inputs, err := f.digestInputs()
	if err != nil {
		return fault(err)
	}
	switch difference, err := f.difference(last, inputs); {
	case err != nil:
		return fault(err)
	case difference != "":
		return f.previewRevision(upgrade)
	}
	return f.previewRepair(last)
}

func (f *previewer) note(format string, args ...any) {
	f.report.Notes = append(f.report.Notes, fmt.Sprintf(format, args...))
}

// adopts tells whether the last revision is not of this resource's making, so that state does not show what runs.
func (f *previewer) adopts() bool {
	last := f.history.Last()
	if last == nil {
		return false
	}
	holder := holderOf(f.history).id
	isByAnotherTool := !wasMarked(last) && holder != LegacyID
	return isByAnotherTool || !f.Holder.Is(holder)
}

func (f *previewer) previewRepair(revision *engine.Revision) error {
	f.report.Headline = "no new revision"
	if !f.Holder.Is(holderOf(f.history).id) {
		f.report.Headline = fmt.Sprintf("adopts revision %d as it is, with no new revision", revision.Number)
	}
	if revision.Labels[fingerprintLabel] == "" {
		if err := f.previewCRDs(false); err != nil {
			return err
		}
	}
	written, err := f.objectsOf(revision)
	if err != nil {
		return err
	}
	f.report.Faults = append(f.report.Faults, f.WaitFor.CheckAgainst(kube.RefsOf(written)))
	if err := f.previewObjects(f.repairing(written), preview.Options{}); err != nil {
		return err
	}
	if err := f.previewPruning(revision, written); err != nil {
		return err
	}
	return f.decideRedaction()
}

// render makes the checks and the draft of the next revision.
func (f *previewer) render() (err error) {
	if _, _, err := f.load(); err != nil {
		return err
	}
	err = f.session.Check(f.loaded, f.values, f.previous)
	if err == nil {
		f.draft, err = f.session.Draft(f.loaded, f.values, f.previous)
		f.drafted = time.Now()
	}
	if err != nil {
		return err
	}
	return f.lint(f.loaded)
}

func (f *previewer) previewRevision(how action) error {
	if how == upgrade {
		f.previous = f.history.Last()
	}
	if err := f.render(); err != nil {
		return fault(err)
	}
	written, err := f.objectsOf(f.draft.Revision)
	if err := cmp.Or(err, kube.CheckTypes(written)); err != nil {
		return fault(err)
	}
	f.describeRevision(how)
	for _, i := range f.session.IdlePatches {
		f.report.Warnings = append(f.report.Warnings, fmt.Sprintf("patches[%d] changes nothing\nCheck its target. Hooks and crds/ cannot be patched.", i))
	}
	f.report.Faults = append(f.report.Faults, f.WaitFor.CheckAgainst(kube.RefsOf(written)))
	if err := f.previewCRDs(f.UpgradeCRDs); err != nil {
		return err
	}
	intent, err := f.overwriting(written)
	if err != nil {
		return err
	}
	intent.Installer = f.installer()
	// What earlier revisions had is for previewPruning.
	intent.Drift = f.Drift
	intent.Stay = kube.Without(intent.Inventory.Refs, kube.RefsOf(written))
	if err := f.previewObjects(intent, preview.Options{InstallerWritesAll: true, Force: f.Force && how == upgrade, Replaces: f.Replaces, CRDs: f.report.Effects}); err != nil {
		return err
	}
	if err := errors.Join(f.previewPruning(f.draft.Revision, written), f.previewHooks(how)); err != nil {
		return err
	}
	return f.decideRedaction()
}

func (f *previewer) describeRevision(how action) {
	last := f.history.Last()
	number := 1
	if last != nil && !f.Replaces {
		number = last.Number + 1
	}
	f.report.Headline = fmt.Sprintf("%s as revision %d", how, number)
	f.report.ChartVersion = f.loaded.Version
	version := f.loaded.Name + " " + f.loaded.Version
	if last == nil {
		f.note("chart %s", version)
		return
	}
	if running := last.ChartName + " " + last.ChartVersion; running != version {
		f.note("chart %s -> %s", running, version)
	}
	if how == upgrade && f.RecreatePods {
		f.note("its pods are deleted, as recreate_pods asks")
	}
	dropped := chart.Dropped(last.Values, f.draft.Revision.Values)
	if len(dropped) > 0 && how == upgrade && f.adopts() {
		const shown = 20
		f.report.Warnings = append(f.report.Warnings, fmt.Sprintf("the apply drops %d of the values that revision %d has: %s\n"+
			"The configuration lacks them. To keep them, add what `helm get values` prints, or set reuse_values = true.",
			len(dropped), last.Number, strings.Join(dropped[:min(len(dropped), shown)], ", ")))
	}
}

func (f *previewer) previewCRDs(update bool) error {
	crds, err := f.chartCRDs(update)
	if err != nil {
		return fault(err)
	}
	f.report.Effects, err = crds.Preview(f.ctx, f.cluster)
	return err
}

func (f *previewer) previewObjects(intent objects.Intent, how preview.Options) error {
	effects, err := preview.Of(f.ctx, f.cluster, intent, how)
	f.report.Effects = append(f.report.Effects, effects...)
	f.report.Faults = append(f.report.Faults, preview.RefusalOfLosses(effects, intent.Policy))
	return err
}

func (f *previewer) previewPruning(next *engine.Revision, written []*kube.Object) error {
	earlier, err := f.mayExist()
	if err != nil {
		return err
	}
	if err := f.checkProtection(next); err != nil {
		f.report.Faults = append(f.report.Faults, err)
	}
	return f.previewObjects(f.pruning(earlier, kube.RefsOf(written), next), preview.Options{})
}

func (f *previewer) previewHooks(how action) error {
	before := map[kube.Ref]*kube.Object{}
	if f.previous != nil {
		for _, hook := range f.previous.Hooks() {
			before[kube.RefOf(hook.Object)] = hook.Object
		}
	}
	for _, hook := range f.draft.Revision.Hooks() {
		f.session.Hide(kube.SecretsIn([]*kube.Object{hook.Object}))
		due := hook.EventsOf(string(how))
		shown := diff.Hook{Events: hook.Events, Runs: len(due) > 0 && !f.DisableHooks}
		if f.previous != nil {
			earlier := before[kube.RefOf(hook.Object)]
			shown.IsNew = earlier == nil
			shown.IsChanged = earlier != nil && !reflect.DeepEqual(earlier, hook.Object)
		}
		if !shown.Runs && !shown.IsNew && !shown.IsChanged {
			continue
		}
		if err := f.cluster.Place(f.ctx, f.Holder.Installation.Namespace, hook.Object); err != nil {
			return err
		}
		shown.Ref = kube.RefOf(hook.Object)
		shown.Ref.Name = cmp.Or(shown.Ref.Name, hook.Object.GetGenerateName()+"…")
		if shown.Runs {
			shown.Events = due
			f.report.Faults = append(f.report.Faults, roles.PreviewHook(f.ctx, f.cluster, hook.Object))
		}
		f.report.Hooks = append(f.report.Hooks, shown)
	}
	effects, err := f.hookEffects(f.draft.Revision, string(how))
	f.report.Effects = append(f.report.Effects, effects...)
	f.report.Faults = append(f.report.Faults, f.checkHookProtection(f.draft.Revision, how))
	return err
}
