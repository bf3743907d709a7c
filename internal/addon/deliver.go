package addon

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Delivery is an add-on in one cluster.
type Delivery struct {
	Spec
	Set      kube.Set
	Clusters *kube.Pool
}

// Objects returns what belongs in the cluster, with the variables as they are now.
func (d Delivery) Objects(ctx context.Context) ([]*kube.Object, Variables, error) {
	variables, err := d.ResolveVariables(ctx, d.Clusters, d.Set.Cluster)
	if err != nil {
		return nil, nil, err
	}
	objects, err := d.Render(variables)
	if err == nil && d.ResourceSet != nil {
		objects, err = d.wrap(ctx, d.Set.Cluster, objects)
	}
	return objects, variables, err
}

// Apply writes the objects and asks Flux to act on them. It returns the new inventory, after an error too.
func (d Delivery) Apply(ctx context.Context, inventory []kube.Ref, wait bool) ([]kube.Ref, Status, error) {
	if err := d.Validate(); err != nil {
		return inventory, Status{}, err
	}
	objects, variables, err := d.Objects(ctx)
	if err == nil {
		err = d.prepare(ctx, objects)
	}
	if err != nil {
		return inventory, Status{}, err
	}
	wanted := kube.RefsOf(objects)
	// A release that changes kind is uninstalled first, or its uninstall would take objects of its successor.
	if err := Remove(ctx, d.Set, slices.DeleteFunc(kube.Without(inventory, wanted), func(ref kube.Ref) bool { return !isWorkload(ref) })); err != nil {
		return inventory, Status{}, err
	}
	if inventory, err = d.Set.Apply(ctx, objects, inventory); err != nil {
		return inventory, Status{}, variables.Secrets().HideIn(err)
	}
	status, err := d.follow(ctx, wanted, wait)
	status.Message = variables.Secrets().Hide(status.Message)
	return inventory, status, variables.Secrets().HideIn(err)
}

func (d Delivery) prepare(ctx context.Context, objects []*kube.Object) error {
	if d.ResourceSet != nil {
		return nil
	}
	for _, object := range objects {
		if _, err := d.Set.Cluster.Mapping(ctx, object.GroupVersionKind()); kube.IsUnserved(err) {
			return fmt.Errorf("Flux is not installed in the cluster, or is older than 2.6: it serves no %s %s\n"+ //nolint:staticcheck // Flux is a name.
				"Install it with this project's modules/flux, or with `flux install`", object.GetAPIVersion(), object.GetKind())
		} else if err != nil {
			return err
		}
	}
	if d.needsTargetNamespace() {
		if err := d.Set.Cluster.EnsureNamespace(ctx, d.TargetNamespace, d.Set.Timeout); err != nil {
			return err
		}
	}
	return nil
}

func (d Delivery) follow(ctx context.Context, refs []kube.Ref, wait bool) (status Status, err error) {
	if d.ResourceSet != nil || d.Suspend {
		return Observe(ctx, d.Set.Cluster, refs)
	}
	// A changed Secret makes no new generation, and a stalled release has used up its retries.
	now := time.Now().Format(time.RFC3339Nano)
	request := kube.Fields{"metadata": kube.Fields{"annotations": kube.Fields{requestedAt: now, resetAt: now}}}
	for _, ref := range refs[len(refs)-2:] {
		if err := d.Set.Cluster.Merge(ctx, ref, request); err != nil {
			return status, err
		}
	}
	err = kube.Poll(ctx, d.Set.Timeout, func(ctx context.Context) (string, error) {
		switch status, err = Observe(ctx, d.Set.Cluster, refs); {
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

// Remove deletes the objects one at a time, so that Flux has the source and the values while it uninstalls.
func Remove(ctx context.Context, set kube.Set, inventory []kube.Ref) error {
	rank := func(ref kube.Ref) int {
		return slices.Index([]bool{isWorkload(ref), strings.Contains(ref.APIVersion, "/"), true}, true)
	}
	for _, ref := range slices.SortedStableFunc(slices.Values(inventory), func(a, b kube.Ref) int { return rank(a) - rank(b) }) {
		if isWorkload(ref) {
			if err := resume(ctx, set, ref); err != nil {
				return err
			}
		}
		if _, err := set.Remove(ctx, []kube.Ref{ref}); err != nil {
			return err
		}
	}
	return nil
}

// resume is needed before a deletion, since Flux uninstalls nothing that is suspended.
func resume(ctx context.Context, set kube.Set, ref kube.Ref) error {
	live, err := set.Cluster.Get(ctx, ref)
	if live == nil || !set.Owns(live) || !isSuspended(live) {
		return err
	}
	return set.Cluster.Merge(ctx, ref, kube.Fields{"spec": kube.Fields{"suspend": false}})
}

func isSuspended(live *kube.Object) bool {
	spec, _ := live.Object["spec"].(kube.Fields)
	return spec["suspend"] == true
}
