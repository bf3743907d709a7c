package objects

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// awaited names the objects that are to be written, and whose CRD a controller may yet install.
func (e *execution) awaited(ctx context.Context) (unserved []kube.Ref, err error) {
	if !e.IsPlain {
		return nil, nil
	}
	isServed := map[schema.GroupVersionKind]bool{}
	for _, ref := range e.changes.With(Create, Update).Refs() {
		if !ref.IsCustom() || e.defined.Has(ref) {
			continue
		}
		kind := ref.GroupVersionKind()
		if _, isAsked := isServed[kind]; !isAsked {
			isServed[kind], err = e.cluster.Serves(ctx, ref)
		}
		if err != nil {
			return nil, err
		}
		if !isServed[kind] {
			unserved = append(unserved, ref)
		}
	}
	return unserved, nil
}

// prepareKinds writes all other objects, among which that controller may be, and then waits for the CRDs. It deletes nothing.
func (e *execution) prepareKinds(ctx context.Context, unserved []kube.Ref) (Result, error) {
	rest := e.Intent
	later := kube.SetOf(unserved)
	rest.Want = slices.DeleteFunc(slices.Clone(e.Want), func(object *kube.Object) bool { return later.Has(kube.RefOf(object)) })
	rest.Stay = kube.Without(e.snapshot.Refs, kube.RefsOf(rest.Want))
	rest.Await = nil
	result, err := Apply(ctx, e.cluster, rest)
	result.Inventory = Inventory{
		Refs:     kube.Union(e.Inventory.Refs, result.Inventory.Refs),
		UIDs:     slices.Concat(e.Inventory.UIDs, result.Inventory.UIDs),
		Imported: e.Inventory.Imported,
	}
	if err != nil {
		return result, err
	}
	return result, e.cluster.AwaitKinds(ctx, unserved, e.Timeout)
}

func crdsAmong(objects []*kube.Object) map[schema.GroupKind]*kube.Object {
	crds := map[schema.GroupKind]*kube.Object{}
	for _, object := range objects {
		if kube.RefOf(object).IsCRD() {
			crds[kube.KindDefinedBy(object)] = object
		}
	}
	return crds
}

// definedAmong returns the objects whose CRD is among them.
func definedAmong(objects []*kube.Object) kube.RefSet {
	crds := crdsAmong(objects)
	defined := kube.RefSet{}
	for _, object := range objects {
		if crds[object.GroupVersionKind().GroupKind()] != nil {
			defined[kube.RefOf(object).Identity()] = true
		}
	}
	return defined
}
