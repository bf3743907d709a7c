package release

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/release/engine"
)

// searchesBeforeListing is how many releases of a namespace are searched for before all of them are listed once.
// A search by label makes the API server go through every Secret of the namespace, so a search for each of its
// releases would grow with the square of their number.
const searchesBeforeListing = 10

type searchCount = atomic.Int64

type namespaceKey struct {
	cluster *kube.Cluster
	name    string
}

// Expected is what state says of a release.
type Expected struct {
	Holder objects.Holder
	Drift  objects.DriftPolicy
	// Revision is the one that the last apply left.
	Revision RevisionID
	// Imported means that there was no apply yet.
	Imported bool
}

// Observation is the result of a refresh.
type Observation struct {
	State
	// HolderID is the id in the release's mark, or "" if it has none or a legacy one.
	HolderID string
	// TakenOver means that the release is not the holder's. State is then empty.
	TakenOver bool
	// Values are those of the last revision, and InSecrets is the content of its Secrets.
	Values    input.Values
	InSecrets input.Secrets
	// Faults is what an apply has to put right, and Drifted what it is to let be.
	Faults, Drifted []string
}

// Observe reads the release's record and each of its objects once. It needs no chart.
func (m *Manager) Observe(ctx context.Context, cluster *kube.Cluster, expected Expected) (seen Observation, err error) {
	history, err := m.recent(ctx, cluster, expected)
	latest, theirs := history.Last(), holderOf(history)
	switch {
	case err != nil:
		return seen, err
	case latest == nil:
		return Observation{State: State{Status: StatusMissing}, Faults: []string{"the release record is gone"}}, nil
	case !expected.Imported && !expected.Holder.Is(theirs.id):
		return Observation{TakenOver: true, Faults: []string{takenOver(theirs)}}, nil
	case theirs.id != LegacyID:
		seen.HolderID = theirs.id
	}
	written, err := objectsOf(ctx, cluster, expected.Holder.Release, latest)
	if err != nil {
		return seen, err
	}
	seen.State = stateOf(expected.Holder.Release, latest, written)
	seen.Values, seen.InSecrets = latest.Values, secretsOf(latest, written)
	if latest.Status != engine.Deployed {
		seen.Faults = []string{fmt.Sprintf("revision %d is %s", latest.Number, latest.Status)}
		return seen, nil
	}
	if !expected.Imported && seen.Revision != expected.Revision {
		seen.Faults = []string{fmt.Sprintf("revision %d (chart version %s) is not the one that was last applied", latest.Number, latest.ChartVersion)}
	}
	if expected.Drift.Mode == objects.DriftOff {
		return seen, nil
	}
	checked, err := objects.Check(ctx, cluster, keeping(expected.Holder, written, expected.Drift))
	seen.Faults, seen.Drifted = append(seen.Faults, checked.Changes.Faults()...), checked.Changes.Drifted()
	return seen, err
}

// recent returns as much of the history as it takes to tell the last revision and its holder.
func (m *Manager) recent(ctx context.Context, cluster *kube.Cluster, expected Expected) (engine.History, error) {
	name := expected.Holder.Release
	store, err := engine.OpenStore(ctx, cluster, name.Namespace, name.Name)
	if err != nil {
		return nil, err
	}
	history, err := m.lastRevision(ctx, store, namespaceKey{cluster, name.Namespace}, name.Name)
	if latest := history.Last(); err != nil || latest != nil && (wasMarked(latest) || idOf(latest) == expected.Revision) {
		return history, err
	}
	return store.History()
}

func (m *Manager) lastRevision(ctx context.Context, store *engine.Store, namespace namespaceKey, name string) (engine.History, error) {
	searches, err := m.searches.Get(ctx, namespace, func() (*searchCount, error) { return new(searchCount), nil })
	if err != nil {
		return nil, err
	}
	if searches.Add(1) <= searchesBeforeListing {
		return store.NotSuperseded()
	}
	numbers, err := m.listings.Get(ctx, namespace, func() (map[string]int, error) {
		return engine.LastRevisions(ctx, namespace.cluster, namespace.name)
	})
	if err != nil {
		return nil, err
	}
	// Whatever else is found may have changed since the listing, and gets a search.
	if found, err := store.Only(numbers[name]); err != nil || len(found) > 0 && found.Last().Status == engine.Deployed {
		return found, err
	}
	return store.NotSuperseded()
}
