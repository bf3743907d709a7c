package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
)

// operation is one attempt to bring a release to its spec, or to remove it.
type operation struct {
	*guard
	charts  *chart.Loader
	store   *engine.Store
	session *engine.Session
	// touched is true while the cluster may hold something of this operation's.
	touched bool
	// loaded is nil until the chart has been needed, and values are what it is rendered with.
	loaded *chart.Chart
	values input.Values
	// filesDigest covers the files of the post-renderer, as digestInputs read them.
	filesDigest string
}

func newOperation(ctx context.Context, cluster *kube.Cluster, charts *chart.Loader, spec Spec) (*operation, error) {
	name := spec.Holder.Installation
	ctx = maskInLogs(ctx, spec.Values)
	spec.Wait = spec.Wait || spec.Atomic
	op := &operation{guard: &guard{Spec: spec, ctx: ctx, cluster: cluster, sharedHooks: map[kube.Ref]bool{}}, charts: charts}
	op.session = engine.NewSession(ctx, cluster, name, spec.Options, op.guard, spec.Values.Secrets())
	var err error
	op.store, err = engine.OpenStore(ctx, cluster, name.Namespace, name.Name)
	return op, err
}

func (op *operation) log(next action, reason string) {
	objects.LogDecision(op.ctx, Ref(op.Holder.Installation).String(), string(next), reason)
}

// Outcome is the result of Converge. After an error only Objects, HooksMade, Touched and Warnings are valid.
type Outcome struct {
	State
	// Touched tells whether a destroy would have anything to undo.
	Touched   bool
	HooksMade []kube.Ref
	Warnings  []string
}

// Converge brings the release to spec from whatever situation it is in. It serves both create and update,
// and makes no revision when the release is already as wanted.
func (m *Manager) Converge(ctx context.Context, cluster *kube.Cluster, spec Spec) (Outcome, error) {
	unlock, err := m.takeTurn(ctx, cluster, spec.Holder.Installation)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	op, err := newOperation(ctx, cluster, m.Charts, spec)
	if err != nil {
		return Outcome{}, err
	}
	state, err := op.converge()
	if err != nil && op.admitted != nil {
		// The names are of use even where they could not be placed.
		written, _ := op.objectsOf(op.admitted)
		state.Objects = kube.RefsOf(written)
	}
	objects.NoteFailedJobs(ctx, cluster, spec.Holder, kube.Union(state.Objects, spec.Inventory.Refs), err)
	return Outcome{State: state, Touched: op.touched, HooksMade: op.HooksMade, Warnings: op.redactedWarnings()}, op.redacted(err)
}

func (op *operation) converge() (State, error) {
	next, err := op.decideWhenIdle()
	if err != nil {
		return State{}, err
	}
	op.mark = next.mark
	op.log(next.action, next.reason)
	revision := op.history.Last()
	op.continueFrom(revision)
	switch next.action {
	case refuse:
		return State{}, objects.Held("%s", next.reason)
	case compare:
		revision, err = op.maintain(revision)
	default:
		revision, err = op.deploy(next.action)
	}
	if err != nil {
		return State{}, err
	}
	state, err := op.finish(revision)
	if err == nil {
		err = op.WaitFor.CheckAgainst(state.Objects)
	}
	if err == nil {
		err = op.WaitFor.Await(op.ctx, op.cluster, state.Objects, op.Timeout)
	}
	return state, err
}

// continueFrom takes from the last revision, if there is one, what the next one inherits.
func (op *operation) continueFrom(last *engine.Revision) {
	if last != nil {
		// Write-only and reused values come from the record.
		op.Values = op.Values.Inherit(keptValues(op.history, op.Applied), op.ReuseValues)
		_, kept := op.Values.Redact(last.Values, nil)
		_, applied := op.Values.Redact(keptValues(op.history, op.Applied), nil)
		op.session.Hide(slices.Concat(kept, applied))
	}
	source := op.Source
	hasChoice := source.HasVersions() && !source.IsExact()
	mayKeep := last != nil && op.KeepVersion && hasChoice
	if mayKeep && (source.Version == "" || source.Allows(last.ChartVersion)) {
		op.Source.Version = last.ChartVersion
	}
}

// decideWhenIdle waits for work that is under way, and ends work that was given up.
func (op *operation) decideWhenIdle() (next decision, err error) {
	// Twice the limit lets a record that was fresh at the start go stale.
	err = kube.Poll(op.ctx, 2*objects.StaleAfter(op.Timeout), func(context.Context) (string, error) {
		op.history, err = op.store.History()
		switch isFirstRead := next.action == ""; {
		case err != nil && isFirstRead:
			return "", kube.Final(err)
		case err != nil:
			return "", err
		}
		next = decide(op.history, op.Spec, time.Now())
		switch next.action {
		case wait:
			return next.reason + ": another Helm operation is under way", nil
		case abort:
			op.log(next.action, next.reason)
			if err := end(op.store, op.history.Last()); err != nil {
				return "", err
			}
			next = decide(op.history, op.Spec, time.Now())
		}
		return "", nil
	})
	return next, err
}

// end records that the operation on a revision has stopped.
func end(store *engine.Store, revision *engine.Revision) error {
	return store.SetStatus(revision, endOf(revision.Status), fmt.Sprintf("Abandoned while %s", revision.Status))
}

func endOf(underWay engine.Status) engine.Status {
	if underWay == engine.Uninstalling {
		return engine.Uninstalled
	}
	return engine.Failed
}

// maintain keeps a deployed revision if it is what is wanted, and otherwise upgrades.
func (op *operation) maintain(revision *engine.Revision) (*engine.Revision, error) {
	inputs, err := op.digestInputs()
	if err != nil {
		return nil, err
	}
	difference, err := op.difference(revision, inputs)
	if err != nil {
		return nil, err
	}
	if difference != "" {
		op.log(upgrade, difference)
		return op.deploy(upgrade)
	}
	op.log("keep", fmt.Sprintf("revision %d is as wanted", revision.Number))
	if err := op.updateMark(revision, inputs); err != nil {
		return nil, err
	}
	repaired, err := op.repair(revision)
	if kube.IsUnserved(err) {
		op.log(upgrade, "a CRD was deleted, and the chart may have it")
		return op.deploy(upgrade)
	}
	if err != nil || !repaired || !op.Wait {
		return revision, err
	}
	return revision, op.session.WaitReady(revision)
}

// updateMark puts our mark on a revision that stays.
func (op *operation) updateMark(revision *engine.Revision, inputs string) error {
	adopting := revision.Labels[fingerprintLabel] == ""
	if !adopting && wasMarked(revision) && markOn(revision) == op.mark {
		return nil
	}
	if adopting {
		// Updating them could set back CRDs that were upgraded by hand.
		if err := op.applyCRDs(false); err != nil {
			return err
		}
	}
	alreadyOurs := op.Holder.Is(holderOf(op.history).id) && !adopting
	labels := op.mark.labels(revision.Number)
	labels[fingerprintLabel] = fingerprint(inputs, revision)
	op.touched = true
	err := op.store.Relabel(revision, labels)
	if err != nil && alreadyOurs && op.ctx.Err() == nil {
		// The old mark stays valid, so a webhook that is down must not fail the apply over this.
		tflog.Warn(op.ctx, "the mark of the release could not be renewed")
		return nil
	}
	return err
}

// repair writes drifted objects back, without a new revision.
func (op *operation) repair(revision *engine.Revision) (repaired bool, err error) {
	written, err := op.objectsOf(revision)
	if err != nil {
		return false, err
	}
	changes, err := op.apply(op.repairing(written))
	return len(changes.With(objects.Create, objects.Update)) > 0, err
}

// repairing returns the intent that repairs a revision's objects. If drift is not corrected, it looks only at Jobs,
// since a failed one may be due to run again.
func (op *operation) repairing(written []*kube.Object) objects.Intent {
	if !op.Drift.Corrects() && !op.Refills {
		written = slices.DeleteFunc(slices.Clone(written), func(object *kube.Object) bool { return !kube.RefOf(object).IsJob() })
	}
	intent := keeping(op.Holder, written, op.Drift)
	intent.Timeout = op.Timeout
	intent.Policy = op.Policy
	intent.Refills = op.Refills
	return intent
}

// finish removes what earlier revisions, failed ones too, left behind.
func (op *operation) finish(revision *engine.Revision) (State, error) {
	written, writtenErr := op.objectsOf(revision)
	earlier, earlierErr := op.mayExist()
	if err := errors.Join(writtenErr, earlierErr); err != nil {
		return State{}, err
	}
	if err := op.checkProtection(revision); err != nil {
		return State{}, err
	}
	if _, err := op.apply(op.pruning(earlier, kube.RefsOf(written), revision)); err != nil {
		return State{}, err
	}
	if err := op.supersedeOthers(revision); err != nil {
		return State{}, err
	}
	state, err := op.appliedState(revision, written)
	state.FilesDigest = op.filesDigest
	if err != nil || !op.Source.IsLocal() {
		return state, err
	}
	loaded, err := op.charts.Load(op.ctx, op.Source)
	if err != nil {
		return State{}, err
	}
	state.ChartDigest = loaded.Digest
	return state, nil
}

// supersedeOthers mends a history in which a failed write has left more than one revision deployed.
func (op *operation) supersedeOthers(current *engine.Revision) error {
	deployed := 0
	for _, revision := range op.history {
		if revision.Status == engine.Deployed {
			deployed++
		}
	}
	if deployed < 2 {
		return nil
	}
	history, err := op.store.History()
	for _, revision := range history {
		if err == nil && revision.Status == engine.Deployed && revision.Number < current.Number {
			err = op.store.SetStatus(revision, engine.Superseded, revision.Description)
		}
	}
	return err
}
