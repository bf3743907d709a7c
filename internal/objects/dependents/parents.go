package dependents

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Kubernetes removes an object along with its Namespace, and once all of its owners are gone. Those are its parents.

// fate says whether an object goes along with its owners or its Namespace.
type fate struct {
	goes bool
	// keeper is a parent that a resource of ours holds, so that the object may yet go with that. It may be nil.
	keeper *Dependent
}

type parent struct {
	ref kube.Ref
	// uid is empty for a Namespace.
	uid types.UID
}

func (f *finder) fateOf(ctx context.Context, object *kube.Object) (fate, error) {
	if object.GetDeletionTimestamp() != nil || f.leaving[kube.RefOf(object).Identity()] {
		return fate{goes: true}, nil
	}
	found := fate{goes: len(object.GetOwnerReferences()) > 0}
	for _, owner := range object.GetOwnerReferences() {
		ref := kube.Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: object.GetNamespace(), Name: owner.Name}
		ofOwner, err := f.fateOfParent(ctx, parent{ref: ref, uid: owner.UID})
		if err != nil {
			return fate{}, err
		}
		found.goes = found.goes && ofOwner.goes
		found.keeper = cmp.Or(found.keeper, ofOwner.keeper)
	}
	if found.goes || object.GetNamespace() == "" {
		return found, nil
	}
	ofNamespace, err := f.fateOfParent(ctx, parent{ref: kube.NamespaceRef(object.GetNamespace())})
	return fate{goes: ofNamespace.goes, keeper: cmp.Or(found.keeper, ofNamespace.keeper)}, err
}

func (f *finder) fateOfParent(ctx context.Context, p parent) (fate, error) {
	if known, isKnown := f.parents[p]; isKnown {
		return known, nil
	}
	// Objects that own each other stay.
	f.parents[p] = fate{}
	live, err := f.cluster.Get(ctx, p.ref)
	switch {
	case apierrors.IsForbidden(err):
		return fate{}, nil
	case err != nil:
		return fate{}, err
	case live == nil, p.uid != "" && p.uid != live.GetUID():
		f.parents[p] = fate{goes: true}
		return f.parents[p], nil
	}
	found, err := f.fateOf(ctx, live)
	if err != nil || found.goes {
		f.parents[p] = found
		return found, err
	}
	held, err := f.identify(ctx, live)
	if held.Holder != "" {
		found.keeper = &held
	}
	f.parents[p] = found
	return found, err
}
