package release

import (
	"context"
	"errors"
	"fmt"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/postrender"
	helm "helm.sh/helm/v3/pkg/release"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// revision is everything that Helm needs to make one.
type revision struct {
	config     *action.Configuration
	chart      *chart.Chart
	values     input.Values
	postRender postrender.PostRenderer
}

// deploy makes a new revision, by an install or by an upgrade.
func (op *operation) deploy(install bool) (*helm.Release, error) {
	recordCtx, stop := outlast(op.ctx)
	defer stop()
	next, err := op.prepare(recordCtx)
	if err != nil {
		return nil, err
	}
	step, undo := op.upgrade, op.undoUpgrade
	if install {
		step, undo = op.install, op.undoInstall
	}
	record, err := step(next)
	if err != nil {
		return nil, op.afterFailure(err, undo)
	}
	if len(op.history)+len(op.Inventory) > 0 {
		// Helm patches a custom resource only where the chart changed, which leaves drift in place.
		_, err = op.repair(record)
	}
	return record, err
}

// graceAfterCancel is how long a cancelled operation has to record that it failed.
const graceAfterCancel = 5 * time.Second

// outlast returns a context that ends a little after ctx. A revision left pending would block the next run.
func outlast(ctx context.Context) (context.Context, func()) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(graceAfterCancel, cancel) })
	return longer, func() { stop(); cancel() }
}

func (op *operation) prepare(recordCtx context.Context) (next revision, err error) {
	loaded, err := op.charts.Load(op.ctx, op.Source)
	if err != nil {
		return next, err
	}
	inputs, err := op.inputs()
	if err != nil {
		return next, err
	}
	var installed input.Values
	if record := last(op.history); record != nil {
		installed = record.Config
	}
	if next.values, err = op.Values.merge(installed); err != nil {
		return next, err
	}
	if op.PostRender != nil && op.PostRender.BinaryPath != "" {
		if next.postRender, err = postrender.NewExec(op.PostRender.BinaryPath, op.PostRender.Args...); err != nil {
			return next, input.Invalid("postrender.binary_path", "%w", err)
		}
	}
	if next.chart, err = loaded.open(); err != nil {
		return next, err
	}
	if !op.SkipCRDs && len(next.chart.CRDObjects()) > 0 {
		if err := op.applyCRDs(loaded, next.values); err != nil {
			return next, err
		}
	}
	if next.config, err = op.client.configuration(recordCtx); err != nil {
		return next, err
	}
	next.config.Releases.Driver = sealingDriver{Driver: next.config.Releases.Driver, inputs: inputs}
	next.config.Capabilities, err = capabilities(op.ctx, op.cluster, op.started)
	return next, err
}

func (op *operation) applyCRDs(loaded *Chart, values input.Values) error {
	// This drops the subcharts that the values switch off, so it gets a copy of its own.
	enabled, err := loaded.open()
	if err != nil {
		return err
	}
	if err := chartutil.ProcessDependenciesWithMerge(enabled, values); err != nil {
		return err
	}
	var crds []*kube.Object
	for _, file := range enabled.CRDObjects() {
		objects, err := kube.DecodeInput(string(file.File.Data))
		if err != nil {
			return input.Invalid("chart", "%s: %w", file.Filename, err)
		}
		crds = append(crds, objects...)
	}
	return op.cluster.ApplyCRDs(op.ctx, crds, op.UpgradeCRDs, op.Timeout)
}

// install also continues a failed install, which thus runs the chart's install hooks and not its upgrade hooks.
func (op *operation) install(next revision) (*helm.Release, error) {
	if op.CreateNamespace {
		if err := op.cluster.EnsureNamespace(op.ctx, op.Namespace, op.Timeout); err != nil {
			return nil, err
		}
	}
	if record := last(op.history); record != nil {
		op.client.abandoned = record.Manifest
	}
	install := action.NewInstall(next.config)
	install.ReleaseName, install.Namespace, install.Description = op.Name, op.Namespace, op.Description
	install.Replace, install.SkipCRDs = len(op.history) > 0, true
	install.Wait, install.WaitForJobs, install.Timeout = op.Wait || op.Atomic, op.WaitForJobs, op.Timeout
	install.DisableHooks, install.SubNotes = op.DisableHooks, op.SubchartNotes
	install.TakeOwnership, install.PostRenderer = op.TakeOwnership, next.postRender
	return install.Run(next.chart, next.values)
}

func (op *operation) upgrade(next revision) (*helm.Release, error) {
	upgrade := action.NewUpgrade(next.config)
	upgrade.Namespace, upgrade.Description, upgrade.MaxHistory = op.Namespace, op.Description, op.MaxHistory
	// With neither flag, Helm keeps the old values when the last one is removed from the configuration.
	upgrade.ReuseValues, upgrade.ResetValues = op.ReuseValues, !op.ReuseValues
	upgrade.Wait, upgrade.WaitForJobs, upgrade.Timeout = op.Wait || op.Atomic, op.WaitForJobs, op.Timeout
	upgrade.DisableHooks, upgrade.SubNotes = op.DisableHooks, op.SubchartNotes
	upgrade.TakeOwnership, upgrade.PostRenderer = op.TakeOwnership, next.postRender
	upgrade.Force, upgrade.Recreate, upgrade.CleanupOnFail = op.Force, op.RecreatePods, op.CleanupOnFail
	return upgrade.Run(op.Name, next.chart, next.values)
}

// afterFailure undoes a failed revision if atomic asks for that, and says what is left.
// Helm's own atomic would also undo after Ctrl-C, and puts the cause at the end of its message.
func (op *operation) afterFailure(cause error, undo func(history []*helm.Release) (string, error)) error {
	const stays = "The release stays in the cluster, and the next apply continues it."
	history, err := op.records.history()
	switch {
	case err != nil:
		return fmt.Errorf("%w\n%s", cause, stays)
	case last(history) == nil || last(op.history) != nil && last(history).Version == last(op.history).Version:
		return cause
	case !op.Atomic || last(history).Info.Status != helm.StatusFailed:
		return fmt.Errorf("%w\n%s", cause, stays)
	}
	outcome, err := undo(history)
	if err != nil {
		return fmt.Errorf("%w\nUndoing it, as atomic asks, failed too: %w\n%s", cause, err, stays)
	}
	return fmt.Errorf("%w\nThe release was %s, as atomic asks", cause, outcome)
}

func (op *operation) undoInstall([]*helm.Release) (string, error) {
	// Objects that outlived their record are not this install's to delete.
	if len(op.Inventory) > 0 {
		return "", errors.New("an uninstall would also delete the objects that ran before this apply")
	}
	_, err := Remove(op.ctx, op.cluster, op.Spec)
	return "uninstalled", err
}

func (op *operation) undoUpgrade(history []*helm.Release) (string, error) {
	good := lastGood(history)
	if good == nil {
		return "", errors.New("no earlier revision was deployed")
	}
	recordCtx, stop := outlast(op.ctx)
	defer stop()
	config, err := op.client.configuration(recordCtx)
	if err != nil {
		return "", err
	}
	rollback := action.NewRollback(config)
	rollback.Version, rollback.MaxHistory = good.Version, op.MaxHistory
	rollback.Wait, rollback.WaitForJobs, rollback.Timeout = true, op.WaitForJobs, op.Timeout
	rollback.DisableHooks, rollback.Force, rollback.Recreate = op.DisableHooks, op.Force, op.RecreatePods
	return fmt.Sprintf("rolled back to revision %d", good.Version), rollback.Run(op.Name)
}
