package release

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"

	helm "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/memo"
)

// searchesBeforeListing is how many releases of a namespace are searched for before all of them are listed once.
const searchesBeforeListing = 10

// Observer refreshes releases during one run. A search by label makes the API server go through every Secret of the
// namespace, so a search for each of its releases would grow with the square of their number.
// The zero value is ready to use.
type Observer struct {
	namespaces memo.Map[namespaceKey, *atomic.Int64]
	listings   memo.Map[namespaceKey, map[string]int]
}

type namespaceKey struct {
	cluster *kube.Cluster
	name    string
}

// Observe reads the release's record and each of its objects once. It needs no chart.
func (o *Observer) Observe(ctx context.Context, cluster *kube.Cluster, id ID, policy kube.DriftPolicy) (State, error) {
	record, err := o.latest(ctx, cluster, id)
	if record == nil {
		return State{Status: StatusMissing}, err
	}
	objects, err := objectsOf(ctx, cluster, record)
	if err != nil {
		return State{}, err
	}
	state := stateOf(record, objects)
	if state.Status != StatusDeployed {
		return state, nil
	}
	drifts, err := cluster.FindDrift(ctx, objects, id.writer(), policy)
	state.Drift = kube.Describe(drifts)
	return state, err
}

// latest returns the release's last revision, or nil.
func (o *Observer) latest(ctx context.Context, cluster *kube.Cluster, id ID) (*helm.Release, error) {
	records, err := openRecords(ctx, cluster, id)
	if err != nil {
		return nil, err
	}
	key := namespaceKey{cluster, id.Namespace}
	searches, err := o.namespaces.Get(ctx, key, func() (*atomic.Int64, error) { return new(atomic.Int64), nil })
	if err != nil {
		return nil, err
	}
	if searches.Add(1) > searchesBeforeListing {
		revisions, err := o.listings.Get(ctx, key, func() (map[string]int, error) { return lastRevisions(ctx, key) })
		if err != nil {
			return nil, err
		}
		// Whatever else is found may have changed since the listing, and gets a search.
		if record, err := records.revision(revisions[id.Name]); err != nil || record != nil && record.Info.Status == helm.StatusDeployed {
			return record, err
		}
	}
	return records.latest()
}

// lastRevisions lists the number of each release's last revision, without the records' content.
func lastRevisions(ctx context.Context, namespace namespaceKey) (map[string]int, error) {
	client, err := metadata.NewForConfig(namespace.cluster.Config(ctx))
	if err != nil {
		return nil, err
	}
	list, err := client.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(namespace.name).
		List(ctx, metav1.ListOptions{LabelSelector: "owner=helm," + notSuperseded})
	if err != nil {
		return nil, fmt.Errorf("reading its record: %w", err)
	}
	revisions := map[string]int{}
	for _, secret := range list.Items {
		revision, _ := strconv.Atoi(secret.Labels["version"])
		revisions[secret.Labels["name"]] = max(revisions[secret.Labels["name"]], revision)
	}
	return revisions, nil
}
