package objects

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// Snapshot is what the cluster showed of a resource's objects, and of those that their marks lead to.
type Snapshot struct {
	// Refs names all that was read, the inventory in its order.
	Refs []kube.Ref
	// Objects has an entry for each, by its Identity.
	Objects map[kube.Ref]Observed
	Time    time.Time
}

// Observed is one object of a Snapshot.
type Observed struct {
	// Live is nil if the object does not exist.
	Live *kube.Object
	// Drift holds the JSON pointers at which it differs from what is wanted.
	Drift []string
	// Unserved is set, if the intent defers such objects, when the cluster does not serve the wanted version.
	Unserved bool
}

// Live returns an object as it was read, or nil if it does not exist.
func (s Snapshot) Live(ref kube.Ref) *kube.Object { return s.Objects[ref.Identity()].Live }

type observer struct {
	Intent
	cluster Cluster
	wanted  map[kube.Ref]*kube.Object
	// defined holds the wanted objects whose CRD is wanted too.
	defined kube.RefSet
	// noDryRuns is set once a dry run has met a dead webhook, for which each would wait again.
	noDryRuns atomic.Bool
}

// ObserveForPlan is Observe, but lets the plans of several creates share the lists which show that nothing exists yet.
func ObserveForPlan(ctx context.Context, cluster Cluster, in Intent) (Snapshot, error) {
	isFirstCreate := len(in.Want) > 0 && len(in.Inventory.Refs) == 0
	in.expectsNothing = isFirstCreate && in.Take == TakeNothing
	return Observe(ctx, cluster, in)
}

// Observe reads each object once, and dry-runs only those that look changed. The intent's objects must be placed.
func Observe(ctx context.Context, cluster Cluster, in Intent) (Snapshot, error) {
	o := &observer{Intent: in, cluster: cluster, wanted: map[kube.Ref]*kube.Object{}, defined: definedAmong(in.Want)}
	for _, object := range in.Want {
		o.wanted[kube.RefOf(object).Identity()] = object
	}
	snapshot := Snapshot{Objects: map[kube.Ref]Observed{}, Time: time.Now()}
	next := kube.Without(slices.Concat(kube.RefsOf(in.Want), in.Inventory.Refs), in.Stay)
	for followed := false; len(next) > 0; followed = true {
		found, err := o.readAll(ctx, next, followed)
		if err != nil {
			return snapshot, kube.SecretsIn(in.Want).HideIn(err)
		}
		var leads []kube.Ref
		for i, ref := range next {
			snapshot.Objects[ref.Identity()] = found[i]
			leads = append(leads, o.leadsFrom(found[i].Live)...)
		}
		snapshot.Refs = append(snapshot.Refs, next...)
		next = kube.Without(leads, slices.Concat(snapshot.Refs, in.Stay))
	}
	return snapshot, nil
}

// search says when the holder's objects are listed rather than read one by one. An installer's are listed only once a
// second resource asks, since the list has those of all its installations.
func (o *observer) search() kube.Search {
	if o.expectsNothing {
		return kube.Search{OnlyAbsence: true, Objects: 5, Spare: 12}
	}
	if o.HasInstaller() {
		return kube.Search{Selector: o.Installer.Selector(), Callers: 2, Spare: 50}
	}
	// Resources of one object each ask one at a time, so each page must serve many that are still to come.
	if len(o.Want) == 1 {
		return kube.Search{Objects: 10, Spare: 12}
	}
	return kube.Search{Objects: 20, Spare: 4}
}

func (o *observer) readAll(ctx context.Context, refs []kube.Ref, followed bool) ([]Observed, error) {
	listed := o.cluster.Find(ctx, refs, o.search(), !o.isRefresh && !o.expectsNothing)
	return kube.Each(ctx, refs, func(ctx context.Context, ref kube.Ref) (Observed, error) {
		found, err := o.read(ctx, ref, listed)
		// Another holder's marks may lead where we have no rights.
		if followed && apierrors.IsForbidden(err) {
			return found, nil
		}
		return found, err
	})
}

func (o *observer) read(ctx context.Context, ref kube.Ref, listed map[kube.Ref][]*kube.Object) (found Observed, err error) {
	want := o.wanted[ref.Identity()]
	if want != nil && o.DeferUnserved && !o.defined.Has(ref) {
		served, err := o.cluster.Serves(ctx, ref)
		if err != nil {
			return found, err
		}
		found.Unserved = !served
	}
	if answer, known := listed[ref.Identity()]; !known {
		found.Live, err = o.cluster.Get(ctx, ref)
	} else if len(answer) > 0 {
		found.Live = answer[0]
	}
	if err != nil || want == nil {
		return found, err
	}
	found.Live, found.Drift, err = o.compare(ctx, want, found.Live)
	return found, err
}

// leadsFrom returns the objects that an object's annotations point to, as far as they may matter to the holder.
func (o *observer) leadsFrom(live *kube.Object) (leads []kube.Ref) {
	if live == nil || o.HasInstaller() {
		return nil
	}
	sameOrigin := false
	for _, m := range ownership.MarksOn(live) {
		sameOrigin = sameOrigin || IsOfSameState(o.Holder, cmp.Or(o.Peers, NoPeers), m.ID, m.Origin)
		contested := !o.Holder.Is(m.ID) && !kube.RefOf(live).IsNamespace()
		if m.First != nil && (contested || o.Holder.Unfinished) {
			leads = append(leads, *m.First)
		}
	}
	for id, journal := range ownership.JournalsOn(live) {
		if o.Holder.Is(id) || o.Holder.Unfinished && sameOrigin {
			leads = append(leads, journal...)
		}
	}
	return leads
}

// HoldsAny tells whether any of the objects has the holder's mark. It stops at the first that does.
func HoldsAny(ctx context.Context, cluster Cluster, holder ownership.Holder, refs []kube.Ref) (bool, error) {
	for _, ref := range refs {
		live, err := cluster.Get(ctx, ref)
		if err != nil || live != nil && holder.Holds(live) {
			return err == nil, err
		}
	}
	return false, nil
}
