package dependents

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// heldInstallation is an installation that a resource of ours holds. Its zero value is anybody else's.
type heldInstallation struct {
	holder string
	// objects names those of its records. It is nil if they could not be read.
	objects []kube.Ref
}

// holderOfInstalled names the installation whose marks an object has, if a resource of ours holds that and the object
// is not merely a copy of one of its own. Otherwise it returns "".
func (f *finder) holderOfInstalled(ctx context.Context, name installers.Installation, object *kube.Object) (string, error) {
	held, isKnown := f.installations[name]
	if !isKnown {
		var err error
		held, err = readInstallation(ctx, f.cluster, name, object)
		if err != nil {
			return "", err
		}
		f.installations[name] = held
	}
	isThisObject := func(ref kube.Ref) bool {
		inSameNamespace := object.GetNamespace() == "" || object.GetNamespace() == cmp.Or(ref.Namespace, name.Namespace)
		return ref.Kind == object.GetKind() && ref.Name == object.GetName() && inSameNamespace
	}
	if held.objects != nil && !slices.ContainsFunc(held.objects, isThisObject) {
		return "", nil
	}
	return held.holder, nil
}

func readInstallation(ctx context.Context, cluster Cluster, name installers.Installation, member *kube.Object) (held heldInstallation, err error) {
	if source, isFromFlux := installers.FluxSource(member); isFromFlux {
		held.holder, err = nameIfHeld(ctx, cluster, source)
		return held, err
	}
	records, err := list(ctx, cluster, kube.SecretRef(name.Namespace, ""), installers.RecordSelector)
	for _, record := range records {
		if installers.RecordedIn(&record) != name {
			continue
		}
		held.holder = name.Title()
		named, err := objectsInRecord(ctx, cluster, kube.RefOf(&record))
		if err != nil {
			return heldInstallation{holder: held.holder}, ctx.Err()
		}
		held.objects = append(held.objects, named...)
	}
	return held, err
}

func objectsInRecord(ctx context.Context, cluster Cluster, ref kube.Ref) ([]kube.Ref, error) {
	record, err := cluster.Get(ctx, ref)
	if record == nil {
		return nil, err
	}
	return installers.ObjectsIn(record)
}

// nameIfHeld returns an object's name if a resource of ours holds it, and otherwise "".
func nameIfHeld(ctx context.Context, cluster Cluster, ref kube.Ref) (string, error) {
	live, err := cluster.Get(ctx, ref)
	switch {
	case apierrors.IsForbidden(err):
		return "", nil
	case live == nil || len(ownership.MarksOn(live)) == 0:
		return "", err
	}
	return ref.String(), nil
}
