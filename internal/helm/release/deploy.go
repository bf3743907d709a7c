package release

import (
	"errors"
	"fmt"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/helm/roles"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// deploy makes a new revision, by an install or by an upgrade.
func (op *operation) deploy(how action) (made *engine.Revision, err error) {
	loaded, values, err := op.load()
	if err != nil {
		return nil, err
	}
	if err := op.lint(loaded); err != nil {
		return nil, err
	}
	op.deploying = how
	op.inputs, err = op.digestInputs()
	if err != nil {
		return nil, err
	}
	if err := op.applyCRDs(op.UpgradeCRDs); err != nil {
		return nil, err
	}
	if how == install && op.CreateNamespace {
		if err := op.cluster.EnsureNamespace(op.ctx, op.Holder.Installation.Namespace, op.Timeout); err != nil {
			return nil, err
		}
	}
	if how == install {
		made, err = op.session.Install(loaded, values, op.history.Last())
	} else {
		made, err = op.session.Upgrade(loaded, values, op.history.Last())
	}
	op.touched = op.touched || op.admitted != nil
	if err != nil {
		return nil, op.afterFailure(err, how)
	}
	if len(op.history)+len(op.Inventory.Refs) > 0 {
		// Helm patches a custom resource only where the chart changed, which leaves drift in place.
		_, err = op.repair(made)
	}
	return made, err
}

func (op *operation) load() (*chart.Chart, input.Values, error) {
	loaded, err := op.charts.Load(op.ctx, op.Source)
	if err != nil {
		return nil, nil, err
	}
	values, err := op.Values.Merge(keptValues(op.history, op.Applied))
	op.loaded = loaded
	op.values = values
	return loaded, values, err
}

func (op *operation) lint(loaded *chart.Chart) error {
	if !op.Lint {
		return nil
	}
	return loaded.Lint(op.ctx, op.Values, op.SkipSchemaValidation)
}

// chartCRDs returns the content of the chart's crds/, and notes it so that it is not pruned in case it was among the
// templates before.
func (op *operation) chartCRDs(update bool) (roles.CRDs, error) {
	crds := roles.CRDs{Release: op.Holder.Installation, Update: update, Skip: op.SkipCRDs, Timeout: op.Timeout}
	// With skip_crds, a chart is not fetched for this alone, and a first install has nothing to keep.
	if op.SkipCRDs && (op.loaded == nil || len(op.history) == 0) {
		return crds, nil
	}
	loaded, values, err := op.load()
	if err != nil {
		return crds, err
	}
	crds.Objects, err = loaded.CRDs(values)
	op.crds = op.placed(crds.Objects)
	if op.SkipCRDs {
		return crds, nil
	}
	return crds, err
}

func (op *operation) applyCRDs(update bool) error {
	crds, err := op.chartCRDs(update)
	if len(crds.Objects) == 0 {
		return err
	}
	changes, err := crds.Apply(op.ctx, op.cluster)
	op.warnings = append(op.warnings, changes.Warnings()...)
	return err
}

// afterFailure undoes a failed revision if atomic asks for that, and says what is left.
// Helm's own atomic would also undo after Ctrl-C, and puts the cause at the end of its message.
func (op *operation) afterFailure(cause error, how action) error {
	const stays = "The release stays in the cluster, and the next apply continues it."
	if op.admitted == nil {
		return cause
	}
	history, err := op.store.History()
	latest := history.Last()
	switch {
	case err != nil:
		return fmt.Errorf("%w\n%s", cause, stays)
	case latest == nil || latest.Number != op.admitted.Number || markOn(latest) != op.mark:
		// The record was not written, or a racer's was.
		op.touched = false
		op.admitted = nil
		return cause
	case latest.Status.IsUnderWay():
		// The next run would otherwise wait for the record to go stale. If this fails too, it does.
		_ = end(op.store, latest)
		return fmt.Errorf("%w\n%s", cause, stays)
	case !op.Atomic || latest.Status != engine.Failed:
		return fmt.Errorf("%w\n%s", cause, stays)
	}
	undo := op.undoUpgrade
	if how == install {
		undo = op.undoInstall
	}
	outcome, err := undo(history)
	if err != nil {
		return fmt.Errorf("%w\nUndoing it, as atomic asks, failed too: %w\n%s", cause, err, stays)
	}
	return fmt.Errorf("%w\nThe release was %s, as atomic asks", cause, outcome)
}

func (op *operation) undoInstall(history engine.History) (string, error) {
	// Objects that outlived their record are not this install's to delete.
	if len(op.Inventory.Refs) > 0 && !op.Holder.Unfinished {
		return "", errors.New("an uninstall would also delete the objects that ran before this apply")
	}
	op.history = history
	op.roles = nil
	op.log(uninstall, "the install failed, and atomic is set")
	if err := op.uninstall(); err != nil {
		return "", err
	}
	op.touched = false
	op.admitted = nil
	return "uninstalled", nil
}

func (op *operation) undoUpgrade(history engine.History) (string, error) {
	good := history.LastGood()
	if good == nil {
		return "", errors.New("no earlier revision was deployed")
	}
	restored, err := op.objectsOf(good)
	if err != nil {
		return "", err
	}
	op.inputs = ""
	op.restoring = kube.RefsOf(restored)
	op.log("rollback", "the upgrade failed, and atomic is set")
	return fmt.Sprintf("rolled back to revision %d", good.Number), op.session.Rollback(good)
}
