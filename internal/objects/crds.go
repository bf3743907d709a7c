package objects

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

func kindDefinedBy(crd *kube.Object) schema.GroupKind {
	return schema.GroupKind{Group: kube.Text(crd, "spec", "group"), Kind: kube.Text(crd, "spec", "names", "kind")}
}

func crdsAmong(objects []*kube.Object) map[schema.GroupKind]*kube.Object {
	crds := map[schema.GroupKind]*kube.Object{}
	for _, object := range objects {
		if kube.RefOf(object).IsCRD() {
			crds[kindDefinedBy(object)] = object
		}
	}
	return crds
}

// definedAmong returns the objects whose CRD is among them.
func definedAmong(objects []*kube.Object) refSet {
	crds, defined := crdsAmong(objects), refSet{}
	for _, object := range objects {
		if crds[object.GroupVersionKind().GroupKind()] != nil {
			defined[kube.RefOf(object).Identity()] = true
		}
	}
	return defined
}

// ChartCRDs is the content of a chart's crds/. Those objects get no mark and are never deleted.
type ChartCRDs struct {
	Release ReleaseName
	Objects []*kube.Object
	// Update also writes those that exist.
	Update  bool
	Timeout time.Duration
}

func (c ChartCRDs) decide(ref kube.Ref, live *kube.Object) Change {
	change := Change{Ref: ref}
	switch {
	case live == nil:
		return change.is(Create, "does not exist")
	case !c.Update:
		return change.is(Keep, "exists")
	}
	if rival := (Holder{Release: c.Release}).rival(live); rival != "" {
		return change.is(Leave, "of the chart's crds/ is left as it is, since it belongs to %s", rival).warning()
	}
	return change.is(Update, "is in the chart's crds/")
}

// Apply writes the CRDs that nothing else manages, and waits until they are served.
func (c ChartCRDs) Apply(ctx context.Context, cluster *kube.Cluster) (changes ChangeSet, err error) {
	if err := cluster.Place(ctx, "default", c.Objects...); err != nil {
		return nil, err
	}
	for _, crd := range c.Objects {
		var change Change
		if err := whileContended(func() (err error) { change, err = c.applyOne(ctx, cluster, crd); return err }); err != nil {
			return changes, fmt.Errorf("applying %s: %w", kube.RefOf(crd), err)
		}
		changes = append(changes, change)
	}
	changes.Log(ctx)
	return changes, cluster.WaitFor(ctx, changes.Refs(), c.Timeout, func(ctx context.Context, ref kube.Ref) (bool, error) {
		return isServed(ctx, cluster, ref)
	})
}

func (c ChartCRDs) applyOne(ctx context.Context, cluster *kube.Cluster, crd *kube.Object) (Change, error) {
	live, err := cluster.Get(ctx, kube.RefOf(crd))
	change := c.decide(kube.RefOf(crd), live)
	if err != nil || !change.writes() {
		return change, err
	}
	// Being lenient accepts unknown fields, as Helm does.
	_, err = cluster.Write(ctx, crdTarget(crd, live), kube.WriteOptions{Manager: kube.FieldManager, Lenient: true})
	return change, err
}

func crdTarget(crd, live *kube.Object) *kube.Object {
	target := stated(crd)
	kube.OnlyIfUnchanged(target, live)
	return target
}

// isServed tells whether a CRD is established and shows in discovery, which follows a moment later.
func isServed(ctx context.Context, cluster Cluster, ref kube.Ref) (bool, error) {
	crd, err := cluster.Get(ctx, ref)
	if crd == nil || !ref.IsCRD() {
		return crd != nil, err
	}
	kind := kindDefinedBy(crd)
	for _, version := range kube.Items(crd, "spec", "versions") {
		if version.Object["served"] != true {
			continue
		}
		served, err := cluster.Serves(ctx, kube.Ref{APIVersion: kind.Group + "/" + kube.Text(version, "name"), Kind: kind.Kind})
		if !served {
			return false, err
		}
	}
	return kube.ConditionOf(crd, "Established").Holds(), nil
}
