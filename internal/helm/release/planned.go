package release

import (
	"context"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Planned is what binds an apply to its plan. Unlike a preview it rests on no object but the release's records, so the
// resources that are applied before the release do not change it.
type Planned struct {
	// FloatingVersion is what a chart that is not pinned resolves to, or "".
	FloatingVersion string
	// Drops are the objects that the release has had and its next revision lacks. KnowsDrops is false after any fault.
	Drops      []kube.Ref
	KnowsDrops bool
}

// Plan works out what binds an apply to its plan, as far as it can, and changes nothing. It reports no error: the
// preview does.
func (m *Manager) Plan(ctx context.Context, cluster *kube.Cluster, spec Spec, isCreate bool) (planned Planned) {
	if isCreate && !spec.Source.Floats() {
		return planned
	}
	op, err := newOperation(ctx, cluster, m.Charts, spec)
	if err == nil && (!isCreate || spec.KeepVersion) {
		op.history, err = op.store.History()
	}
	if err != nil {
		return planned
	}
	op.continueFrom(op.history.Last())
	if op.Source.Floats() {
		loaded, err := m.Charts.Load(ctx, op.Source)
		if err != nil {
			return planned
		}
		planned.FloatingVersion = loaded.Version
	}
	if !isCreate {
		planned.Drops, err = (&previewer{operation: op}).drops()
		planned.KnowsDrops = err == nil
	}
	return planned
}

func (f *previewer) drops() ([]kube.Ref, error) {
	next, err := f.nextRevision()
	if err != nil {
		return nil, err
	}
	written, err := f.objectsOf(next)
	if err != nil {
		return nil, err
	}
	earlier, err := f.mayExist()
	if err != nil {
		return nil, err
	}
	pruning := f.pruning(earlier, kube.RefsOf(written), next)
	return kube.Without(pruning.Inventory.Refs, pruning.Stay), nil
}

// nextRevision returns the revision that an apply leaves: the last one, or a draft.
func (f *previewer) nextRevision() (*engine.Revision, error) {
	last := f.history.Last()
	if last != nil && last.Status.IsUnderWay() {
		last.Status = endOf(last.Status)
	}
	how := decide(f.history, f.Spec, time.Now()).action
	if how == compare {
		inputs, err := f.digestInputs()
		if err != nil {
			return nil, err
		}
		difference, err := f.difference(last, inputs)
		if err != nil || difference == "" {
			return last, err
		}
	}
	if how != install {
		f.previous = last
	}
	_, _, err := f.load()
	if err == nil {
		_, err = f.chartCRDs(false)
	}
	if err != nil {
		return nil, err
	}
	draft, err := f.session.Draft(f.loaded, f.values, f.previous)
	return draft.Revision, err
}
