package objects

import (
	"cmp"
	"context"
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
)

// Placed returns the intent with copies of its objects that have the right namespace, Namespaces and CRDs first.
func (in Intent) Placed(ctx context.Context, cluster Cluster) (_ Intent, err error) {
	namespace := cmp.Or(in.Namespace, "default")
	in.Want, err = place(ctx, cluster, namespace, in.Want)
	if err == nil && in.Before != nil {
		in.Before, err = place(ctx, cluster, namespace, in.Before)
	}
	if err == nil && in.ConvertsTypes {
		for _, object := range slices.Concat(in.Want, in.Before) {
			err = cmp.Or(err, cluster.ConvertTypes(ctx, object, !in.isRefresh))
		}
	}
	// Only server-side apply refuses a variable that is listed twice.
	if !in.HasInstaller() {
		for _, object := range slices.Concat(in.Want, in.Before) {
			drift.DropRepeatedEnv(object)
		}
	}
	return in, err
}

func place(ctx context.Context, cluster Cluster, namespace string, objects []*kube.Object) ([]*kube.Object, error) {
	crds := crdsAmong(objects)
	containers := []*kube.Object{}
	rest := []*kube.Object{}
	for _, object := range objects {
		object = object.DeepCopy()
		if err := useServedVersion(ctx, cluster, object); err != nil {
			return nil, err
		}
		switch crd := crds[object.GroupVersionKind().GroupKind()]; {
		case crd == nil:
			if err := cluster.Place(ctx, namespace, object); err != nil {
				return nil, err
			}
		case kube.Text(crd, "spec", "scope") == "Cluster":
			object.SetNamespace("")
		default:
			object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
		}
		if kube.RefOf(object).IsNamespaceOrCRD() {
			containers = append(containers, object)
		} else {
			rest = append(rest, object)
		}
	}
	return append(containers, rest...), nil
}
