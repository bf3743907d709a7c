package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
)

// SkipDeleteHooks is the environment variable that gets a destroy past a delete hook.
const SkipDeleteHooks = "CAPT_SKIP_DELETE_HOOKS"

// Remove uninstalls the release, if it is the holder's, and waits until its objects are gone. It succeeds from any
// situation in which the cluster answers, and needs no chart. It returns warnings for the user.
func (m *Manager) Remove(ctx context.Context, cluster *kube.Cluster, spec Spec) (warnings []string, err error) {
	unlock, err := m.takeTurn(ctx, cluster, spec.Holder.Installation)
	if err != nil {
		return nil, err
	}
	defer unlock()
	op, err := newOperation(ctx, cluster, m.Charts, spec)
	if err != nil {
		return nil, err
	}
	op.history, err = op.store.History()
	if err != nil {
		return nil, err
	}
	next := decideRemoval(op.history, spec)
	op.log(next.action, next.reason)
	if next.warn {
		op.warnings = append(op.warnings, next.reason)
	}
	switch next.action {
	case refuse:
		err = objects.ProtectedError([]kube.Ref{Ref(spec.Holder.Installation)})
	case uninstall:
		err = op.uninstall()
	case unmark:
		err = op.unmark(next.mark)
	}
	return op.redactedWarnings(), op.redacted(err)
}

// PreviewRemoval tells what Remove would do, and changes nothing. Its first effect is that on the release itself.
func (m *Manager) PreviewRemoval(ctx context.Context, cluster *kube.Cluster, spec Spec) (report diff.Report, err error) {
	op, err := newOperation(ctx, cluster, m.Charts, spec)
	if err == nil {
		op.history, err = op.store.History()
	}
	if err != nil || decideRemoval(op.history, spec).action != uninstall {
		return report, err
	}
	recorded, err := op.mayExist()
	if err != nil {
		return report, err
	}
	ofHooks, hooksErr := op.previewHookRemoval(recorded)
	intent := op.removing(recorded)
	intent.Removal.Along = preview.DeletedBy(ofHooks)
	ofTemplates, templatesErr := preview.Of(ctx, cluster, intent, preview.Options{})
	report.Effects = slices.Concat(preview.Deleting([]kube.Ref{Ref(spec.Holder.Installation)}), ofTemplates, ofHooks)
	if last := op.history.Last(); last != nil && !op.DisableHooks {
		for _, hook := range last.Hooks() {
			for _, ref := range op.placed([]*kube.Object{hook.Object}) {
				report.Hooks = append(report.Hooks, diff.Hook{Ref: ref, Events: hook.EventsOf("delete"), Runs: true})
			}
		}
	}
	report.Hooks = slices.DeleteFunc(report.Hooks, func(hook diff.Hook) bool { return len(hook.Events) == 0 })
	return report, errors.Join(templatesErr, hooksErr)
}

func (op *operation) previewHookRemoval(templates []kube.Ref) ([]preview.Effect, error) {
	hooks, err := op.hooks()
	if err != nil {
		return nil, err
	}
	swept, err := hooks.PreviewRemoval(op.ctx, kube.Without(kube.Union(op.HooksMade, hooks.OtherRoles.Hooks), templates))
	if err != nil || op.history.Last() == nil {
		return swept, err
	}
	run, err := op.hookEffects(op.history.Last(), "delete")
	isSwept := func(effect preview.Effect) bool { return slices.Contains(preview.DeletedBy(swept), effect.Ref) }
	return append(swept, slices.DeleteFunc(run, isSwept)...), err
}

func (op *operation) unmark(ours mark) error {
	for _, revision := range op.history {
		if markOn(revision).id != ours.id {
			continue
		}
		labels := mark{}.labels(revision.Number)
		if ours.from != LegacyID {
			labels[fingerprintLabel] = ""
		}
		if err := op.store.Relabel(revision, labels); err != nil {
			return err
		}
	}
	return nil
}

func (op *operation) uninstall() error {
	recorded, err := op.mayExist()
	if err != nil {
		return err
	}
	if latest := op.history.Last(); latest != nil && latest.Status != engine.Uninstalled {
		if err := op.uninstallWithHooks(latest); err != nil {
			return err
		}
	}
	changes, err := op.apply(op.removing(kube.Without(recorded, op.uninstalled)))
	if swept := changes.With(objects.Delete); len(swept) > 0 && err == nil {
		op.warnings = append(op.warnings, "Removed objects that the release had left behind\n"+kube.Names(swept.Refs()))
	}
	if err != nil {
		return err
	}
	if err := op.removeHooks(recorded); err != nil {
		return err
	}
	// The record goes last, so that it tells the truth while a finalizer blocks.
	return op.store.Purge()
}

func (op *operation) uninstallWithHooks(latest *engine.Revision) error {
	err := op.session.Uninstall()
	if !errors.Is(err, engine.ErrAroundRemoval) {
		return err
	}
	// What is left is a failed hook, or a failed read that the sweep would meet as well.
	name := op.Holder.Installation
	namespace, lookupErr := op.cluster.Get(op.ctx, kube.NamespaceRef(name.Namespace))
	switch {
	case lookupErr == nil && (namespace == nil || namespace.GetDeletionTimestamp() != nil):
		op.warnings = append(op.warnings, fmt.Sprintf("Skipped the chart's delete hooks\nThey cannot run while namespace %s is being deleted.", name.Namespace))
		return nil
	case kube.IsUnreachable(lookupErr):
		return lookupErr
	case op.uninstalled == nil && !latest.Status.IsUnderWay():
		// Nothing was deleted. Left as "uninstalling", the release would be installed again by the next apply.
		err = errors.Join(err, op.store.SetStatus(latest, latest.Status, latest.Description))
	}
	return fmt.Errorf("%w; to skip a delete hook that cannot succeed, set %s=true in the environment and destroy again", err, SkipDeleteHooks)
}
