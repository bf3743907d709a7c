package kube

import (
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/memo"
)

// Bounds within which a list of names is cheaper than asking for each.
const (
	// fewestAsked counts the objects of all callers.
	fewestAsked = 5
	mostNames   = 250
)

// nameCache has the names of one kind in one namespace.
type nameCache struct {
	mu    sync.Mutex
	asked int
	// names is as the cluster was at takenAt, or later.
	names   map[string]bool
	takenAt time.Time
	// givenUp means that the objects are too many, or may not be listed.
	givenUp bool
}

// nameCaches are by kind and namespace.
type nameCaches = memo.Map[Ref, *nameCache]

// Absent returns those of refs that a list, made no earlier than notBefore, shows not to exist. Of the others nothing
// is known. Callers that work at the same time share the lists.
func (c *Cluster) Absent(ctx context.Context, refs []Ref, notBefore time.Time) []Ref {
	var scopes []Ref
	byScope := map[Ref][]Ref{}
	for _, ref := range refs {
		scope := Ref{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace}
		if byScope[scope] == nil {
			scopes = append(scopes, scope)
		}
		byScope[scope] = append(byScope[scope], ref)
	}
	// An error only leaves objects unknown.
	absent, _ := Each(ctx, scopes, func(ctx context.Context, scope Ref) ([]Ref, error) {
		counted, err := c.nameCaches.Get(ctx, scope, func() (*nameCache, error) { return new(nameCache), nil })
		if err != nil {
			return nil, err
		}
		return counted.absent(ctx, c, scope, byScope[scope], notBefore), nil
	})
	return slices.Concat(absent...)
}

func (n *nameCache) absent(ctx context.Context, cluster *Cluster, scope Ref, refs []Ref, notBefore time.Time) []Ref {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.asked += len(refs)
	if n.asked < fewestAsked {
		return nil
	}
	isOutdated := n.names == nil || n.takenAt.Before(notBefore)
	if isOutdated && !n.givenUp {
		n.take(ctx, cluster, scope)
	}
	if n.givenUp {
		return nil
	}
	return slices.DeleteFunc(refs, func(ref Ref) bool { return n.names[ref.Name] })
}

func (n *nameCache) take(ctx context.Context, cluster *Cluster, scope Ref) {
	n.takenAt = time.Now()
	n.names = map[string]bool{}
	page, err := cluster.listPage(ctx, scope, metav1.ListOptions{Limit: mostNames}, true)
	if err != nil || page.GetContinue() != "" {
		n.givenUp = true
		return
	}
	for _, item := range page.Items {
		n.names[item.GetName()] = true
	}
}
