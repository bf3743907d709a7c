package release

import (
	"context"
	"fmt"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// Expected is what state says of a release.
type Expected struct {
	Holder ownership.Holder
	Drift  drift.Policy
	// Values tell what must not be named.
	Values chart.Values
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
	InSecrets redact.Secrets
	// SecretKeys are those of `values_sensitive` that must not be shown.
	SecretKeys redact.Secrets
	// Faults is what an apply has to put right, and Drifted what it is to let be.
	Faults, Drifted []string
}

// Observe reads the release's record and each of its objects once. It needs no chart.
func (m *Manager) Observe(ctx context.Context, cluster *kube.Cluster, expected Expected) (seen Observation, err error) {
	history, err := recent(ctx, cluster, expected)
	latest := history.Last()
	theirs := holderOf(history)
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
	written, err := objectsOf(ctx, cluster, expected.Holder.Installation, latest)
	if err != nil {
		return seen, err
	}
	seen.State = stateOf(expected.Holder.Installation, latest, written)
	seen.Values = latest.Values
	seen.InSecrets = secretsOf(latest, written)
	if len(expected.Values.SensitiveFiles) > 0 {
		seen.SecretKeys = redactorOf(expected.Holder.Installation, expected.Values, latest, written, nil).SecretKeys()
	}
	if latest.Status != engine.Deployed {
		seen.Faults = []string{fmt.Sprintf("revision %d is %s", latest.Number, latest.Status)}
		return seen, nil
	}
	if !expected.Imported && seen.Revision != expected.Revision {
		seen.Faults = []string{fmt.Sprintf("revision %d (chart version %s) is not the one that was last applied", latest.Number, latest.ChartVersion)}
	}
	if expected.Drift.Mode == drift.Off {
		return seen, nil
	}
	checked, err := objects.Check(maskInLogs(ctx, expected.Values), cluster, keeping(expected.Holder, written, expected.Drift))
	seen.Faults = append(seen.Faults, seen.SecretKeys.HideEach(checked.Changes.Faults())...)
	seen.Drifted = seen.SecretKeys.HideEach(checked.Changes.Drifted())
	return seen, seen.SecretKeys.HideIn(err)
}

// recent returns as much of the history as it takes to tell the last revision and its holder.
func recent(ctx context.Context, cluster *kube.Cluster, expected Expected) (engine.History, error) {
	name := expected.Holder.Installation
	suffices := func(history engine.History) bool {
		latest := history.Last()
		return latest != nil && (wasMarked(latest) || idOf(latest) == expected.Revision)
	}
	if history := listedRevision(ctx, cluster, name); suffices(history) {
		return history, nil
	}
	store, err := engine.OpenStore(ctx, cluster, name.Namespace, name.Name)
	if err != nil {
		return nil, err
	}
	if history, err := store.NotSuperseded(); err != nil || suffices(history) {
		return history, err
	}
	return store.History()
}

// listedRevision returns the release's one current revision from lists that all releases share, or nil. The first has
// the labels of every release's records, and the second the content of only this state's.
func listedRevision(ctx context.Context, cluster *kube.Cluster, name installers.Installation) engine.History {
	ref := kube.SecretRef(name.Namespace, name.Name)
	current := cluster.Find(ctx, []kube.Ref{ref}, kube.Search{Selector: engine.CurrentRecords, ByLabel: "name", Callers: 2, Spare: 500}, false)[ref.Identity()]
	if len(current) != 1 {
		return nil
	}
	ours := fingerprintLabel + ",!" + originLabel
	if origin := current[0].GetLabels()[originLabel]; origin != "" {
		ours = originLabel + "=" + origin
	}
	ref = kube.RefOf(current[0])
	records := cluster.Find(ctx, []kube.Ref{ref}, kube.Search{Selector: engine.CurrentRecords + "," + ours, Spare: 50}, false)[ref.Identity()]
	if len(records) != 1 || records[0].GetResourceVersion() != current[0].GetResourceVersion() {
		return nil
	}
	return engine.HistoryIn(records[0], name.Name)
}
