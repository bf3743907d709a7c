package addon

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	vars "github.com/capt-project/terraform-provider-capt/internal/flux/variables"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
)

// Delivery is an add-on in one cluster.
type Delivery struct {
	Spec
	// Intent has all but the objects.
	Intent   objects.Intent
	Cluster  *kube.Cluster
	Clusters *kube.Pool
}

// Objects returns what belongs in the cluster, with the variables as they are now.
func (d Delivery) Objects(ctx context.Context) ([]*kube.Object, vars.Set, error) {
	variables, err := d.ResolveVariables(ctx, d.Clusters, d.Cluster)
	if err != nil {
		return nil, nil, err
	}
	rendered, err := d.Render(variables)
	if err == nil && d.ResourceSet != nil {
		rendered, err = d.wrap(ctx, d.Cluster, rendered)
	}
	return rendered, variables, err
}

// Apply writes the objects and asks Flux to act on them. The result is valid after an error too.
func (d Delivery) Apply(ctx context.Context, wait bool) (objects.Result, Status, error) {
	result := objects.Result{Inventory: d.Intent.Inventory}
	if err := d.Validate(); err != nil {
		return result, Status{}, err
	}
	intent := inOrder(d.Cluster, d.Intent)
	var variables vars.Set
	var err error
	intent.Want, variables, err = d.Objects(ctx)
	if err != nil {
		return result, Status{}, err
	}
	wanted := kube.RefsOf(intent.Want)
	if err := d.prepare(ctx, intent.Want); err != nil {
		return result, Status{}, err
	}
	if err := d.removeOtherWorkloads(ctx, wanted); err != nil {
		return result, Status{}, err
	}
	result, err = objects.Apply(ctx, d.Cluster, intent)
	if err != nil {
		return result, Status{}, variables.Secrets().HideIn(err)
	}
	status, err := d.follow(ctx, wanted, wait)
	status.Message = variables.Secrets().Hide(status.Message)
	if err == nil {
		err = objects.Finish(ctx, d.Cluster, intent.Holder, result)
	}
	return result, status, variables.Secrets().HideIn(err)
}

// removeOtherWorkloads uninstalls what an unfinished create of another kind has left. Done later, that uninstall
// would take objects of its successor.
func (d Delivery) removeOtherWorkloads(ctx context.Context, wanted []kube.Ref) error {
	intent := inOrder(d.Cluster, d.Intent)
	others := slices.DeleteFunc(kube.Without(intent.Inventory.Refs, wanted), func(ref kube.Ref) bool { return !isWorkload(ref) })
	if len(others) == 0 {
		return nil
	}
	intent.Stay = kube.Union(wanted, kube.Without(intent.Inventory.Refs, others))
	intent.Inventory.Refs = others
	_, err := objects.Apply(ctx, d.Cluster, intent)
	return err
}

func (d Delivery) prepare(ctx context.Context, wanted []*kube.Object) error {
	if d.ResourceSet != nil {
		return nil
	}
	for _, object := range wanted {
		if _, err := d.Cluster.Mapping(ctx, object.GroupVersionKind()); kube.IsUnserved(err) {
			return fmt.Errorf("Flux is not installed in the cluster, or is older than 2.6: it serves no %s %s\n"+ //nolint:staticcheck // Flux is a name.
				"Install it with this project's modules/flux, or with `flux install`", object.GetAPIVersion(), object.GetKind())
		} else if err != nil {
			return err
		}
	}
	if d.needsTargetNamespace() {
		if err := d.Cluster.EnsureNamespace(ctx, d.TargetNamespace, d.Intent.Timeout); err != nil {
			return err
		}
	}
	return nil
}

func (d Delivery) follow(ctx context.Context, refs []kube.Ref, wait bool) (status Status, err error) {
	if d.ResourceSet != nil || d.Suspend {
		return Observe(ctx, d.Cluster, refs)
	}
	if err := d.requestReconcile(ctx, refs[len(refs)-1]); err != nil {
		return status, err
	}
	err = kube.Poll(ctx, d.Intent.Timeout, func(ctx context.Context) (string, error) {
		status, err = Observe(ctx, d.Cluster, refs)
		switch {
		case err != nil || status.Ready || !wait:
			return "", err
		case status.Stalled:
			return "", fmt.Errorf("%s has stalled: %s", refs[len(refs)-1], status.Message)
		}
		return fmt.Sprintf("%s is not ready: %s", refs[len(refs)-1], status.Message), nil
	})
	return status, err
}

func isWorkload(ref kube.Ref) bool {
	return ref.APIVersion == helmAPI || ref.APIVersion == kustomizeAPI
}

// requestReconcile asks Flux to reconcile an object now. A changed Secret makes no new generation, and a stalled release
// has used up its retries, so Flux would not do so by itself.
func (d Delivery) requestReconcile(ctx context.Context, ref kube.Ref) error {
	workload, err := d.Cluster.Get(ctx, ref)
	if workload == nil {
		return err
	}
	now := time.Now().Format(time.RFC3339Nano)
	request := kube.Fields{"metadata": kube.Fields{"annotations": kube.Fields{requestedAt: now, resetAt: now}}}
	for _, ref := range append(sourcesOf(workload), ref) {
		// The HelmChart is Flux's own, which it may not have made yet, and we may have no right to.
		err := d.Cluster.Merge(ctx, ref, request)
		isChartOutOfReach := ref.Kind == "HelmChart" && (apierrors.IsNotFound(err) || apierrors.IsForbidden(err))
		if err != nil && !isChartOutOfReach {
			return err
		}
	}
	return nil
}
