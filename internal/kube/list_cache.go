package kube

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/memo"
)

// Search says when and how the objects of a kind are listed, rather than read one by one.
type Search struct {
	// Selector is one that most of the objects that are asked for match, and few others.
	Selector string
	// A kind is listed once this many callers have asked for this many objects of it.
	Callers, Objects int
	// Spare is how many objects may be listed for each that was asked for. It bounds the cost of other people's.
	Spare int
	// ByLabel finds all objects that have the name as this label's value, and only their metadata.
	ByLabel string
	// OnlyAbsence lists metadata alone, and so answers only for the objects that do not exist.
	OnlyAbsence bool
}

// showsAbsence tells whether what a complete list lacks does not exist.
func (s Search) showsAbsence() bool { return s.Selector == "" || s.ByLabel != "" }

// listCache answers reads of single objects from lists of their kind, where that saves requests. Its zero value has
// listed nothing.
type listCache struct {
	listings memo.Map[listingKey, *listing]
}

// listingKey identifies one list: a kind, and a namespace or none for the whole cluster.
type listingKey struct {
	scope  Ref
	search Search
}

type listing struct {
	mu               sync.Mutex
	callers, asked   int
	namespaces       map[string]bool
	listed           int
	next             string
	complete, failed bool
	// found holds nil for what was handed out, which the caller may have changed.
	found map[Ref][]*Object
}

// Find returns what the lists say of objects, by their Identity. An empty entry means that there is no such object. Of
// one that has no entry nothing is known, as when the user may not list: the caller must then read it.
// All resources share the lists, unless the caller asks afresh or anything has been written.
func (c *Cluster) Find(ctx context.Context, refs []Ref, search Search, afresh bool) map[Ref][]*Object {
	s := &c.listCache
	if afresh || c.hasWritten.Load() {
		s = new(listCache)
	}
	var kinds []Ref
	byKind := map[Ref][]Ref{}
	for _, ref := range refs {
		// A CRD is so large that one of somebody else's costs more than a request.
		if kind := (Ref{APIVersion: ref.APIVersion, Kind: ref.Kind}); !ref.IsCRD() {
			if byKind[kind] == nil {
				kinds = append(kinds, kind)
			}
			byKind[kind] = append(byKind[kind], ref)
		}
	}
	var mu sync.Mutex
	answers := map[Ref][]*Object{}
	_, _ = Each(ctx, kinds, func(ctx context.Context, kind Ref) (none struct{}, _ error) {
		s.findKind(ctx, c, listingKey{kind, search}, byKind[kind], func(ref Ref, found []*Object) {
			mu.Lock()
			defer mu.Unlock()
			answers[ref.Identity()] = found
		})
		return none, nil
	})
	return answers
}

type answerFunc func(Ref, []*Object)

// findKind lists one namespace while that is all that was asked about, or if the whole cluster may not be listed.
func (s *listCache) findKind(ctx context.Context, cluster *Cluster, key listingKey, refs []Ref, answer answerFunc) {
	if key.scope.Kind == "Secret" && key.search.Selector == "" && !key.search.OnlyAbsence {
		// Helm's records are many and large.
		key.search.Selector = "owner!=helm"
	}
	if s.consult(ctx, cluster, key, refs, answer) {
		return
	}
	byNamespace := map[string][]Ref{}
	for _, ref := range refs {
		byNamespace[ref.Namespace] = append(byNamespace[ref.Namespace], ref)
	}
	delete(byNamespace, "")
	for key.scope.Namespace, refs = range byNamespace {
		s.consult(ctx, cluster, key, refs, answer)
	}
}

// consult answers as many reads as one list can. fits is false if a narrower list should be tried.
func (s *listCache) consult(ctx context.Context, cluster *Cluster, key listingKey, refs []Ref, answer answerFunc) (fits bool) {
	l, err := s.listings.Get(ctx, key, func() (*listing, error) {
		return &listing{namespaces: map[string]bool{}, found: map[Ref][]*Object{}}, nil
	})
	if err != nil {
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.callers = l.callers + 1
	l.asked = l.asked + len(refs)
	for _, ref := range refs {
		l.namespaces[ref.Namespace] = true
	}
	if len(l.namespaces) == 1 && !l.namespaces[key.scope.Namespace] {
		return false
	}
	for _, ref := range refs {
		for !l.knows(ref, key.search) && l.isWorthAPage(key.search) {
			l.fetchPage(ctx, cluster, key)
		}
		found, isListed := l.found[ref.Identity()]
		switch {
		case isListed && key.search.OnlyAbsence:
		case found != nil && l.knows(ref, key.search):
			answer(ref, found)
			l.found[ref.Identity()] = nil
		case !isListed && l.complete && key.search.showsAbsence():
			answer(ref, nil)
		}
	}
	return !l.failed
}

func (l *listing) knows(ref Ref, search Search) bool {
	_, isListed := l.found[ref.Identity()]
	return l.complete || isListed && search.ByLabel == ""
}

func (l *listing) isWorthAPage(search Search) bool {
	isInDemand := l.callers >= search.Callers && l.asked >= search.Objects
	isWithinBudget := l.listed < l.asked*search.Spare
	return !l.failed && isInDemand && isWithinBudget
}

// Bounds on a page. They grow, since it is not known how many callers are still to come.
const (
	smallestPage = 100
	largestPage  = 1000
)

func (l *listing) fetchPage(ctx context.Context, cluster *Cluster, key listingKey) {
	limit := min(max(smallestPage, l.asked*key.search.Spare-l.listed, 5*l.listed), largestPage)
	options := metav1.ListOptions{LabelSelector: key.search.Selector, Limit: int64(limit), Continue: l.next}
	page, err := cluster.listPage(ctx, key.scope, options, key.search.ByLabel != "" || key.search.OnlyAbsence)
	l.failed = err != nil
	if l.failed {
		return
	}
	for i := range page.Items {
		object := &page.Items[i]
		ref := key.scope
		ref.Namespace = object.GetNamespace()
		ref.Name = object.GetName()
		if key.search.ByLabel != "" {
			ref.Name = Text(object, "metadata", "labels", key.search.ByLabel)
		}
		l.found[ref.Identity()] = append(l.found[ref.Identity()], object)
	}
	l.listed = l.listed + max(len(page.Items), smallestPage)
	l.next = page.GetContinue()
	l.complete = l.next == ""
}
