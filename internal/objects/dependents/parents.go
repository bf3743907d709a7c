package tenant

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Kubernetes removes an object along with its Namespace, and once all of its owners are gone. Those are its parents.

// outlook is what an object's parents mean for it.
type outlook struct {
	goes bool
	// keeper is a parent that a resource of ours holds, so that the object may yet go with that. It may be nil.
	keeper *Tenant
}

type parent struct {
	ref kube.Ref
	// uid is empty for a Namespace.
	uid types.UID
}

func (f *finder) outlookOf(ctx context.Context, object *kube.Object) (outlook, error) {
	if object.GetDeletionTimestamp() != nil || f.leaving[kube.RefOf(object).Identity()] {
		return outlook{goes: true}, nil
	}
	found := outlook{goes: len(object.GetOwnerReferences()) > 0}
	for _, owner := range object.GetOwnerReferences() {
		ref := kube.Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: object.GetNamespace(), Name: owner.Name}
		ofOwner, err := f.outlookOfParent(ctx, parent{ref: ref, uid: owner.UID})
		if err != nil {
			return outlook{}, err
		}
		found.goes = found.goes && ofOwner.goes
		found.keeper = cmp.Or(found.keeper, ofOwner.keeper)
	}
	if found.goes || object.GetNamespace() == "" {
		return found, nil
	}
	ofNamespace, err := f.outlookOfParent(ctx, parent{ref: kube.NamespaceRef(object.GetNamespace())})
	return outlook{goes: ofNamespace.goes, keeper: cmp.Or(found.keeper, ofNamespace.keeper)}, err
}

func (f *finder) outlookOfParent(ctx context.Context, p parent) (outlook, error) {
	if known, isKnown := f.parents[p]; isKnown {
		return known, nil
	}
	// Objects that own each other stay.
	f.parents[p] = outlook{}
	live, err := f.cluster.Get(ctx, p.ref)
	switch {
	case apierrors.IsForbidden(err):
		return outlook{}, nil
	case err != nil:
		return outlook{}, err
	case live == nil, p.uid != "" && p.uid != live.GetUID():
		f.parents[p] = outlook{goes: true}
		return f.parents[p], nil
	}
	found, err := f.outlookOf(ctx, live)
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
