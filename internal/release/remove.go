package release

import (
	"context"
	"errors"
	"fmt"

	"helm.sh/helm/v3/pkg/action"
	helm "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Remove uninstalls the release and waits until its objects are gone. It succeeds from any situation in which the
// cluster answers, and needs no chart. It returns warnings for the user.
func Remove(ctx context.Context, cluster *kube.Cluster, spec Spec) (warnings []string, err error) {
	records, err := openRecords(ctx, cluster, spec.ID)
	if err != nil {
		return nil, err
	}
	history, err := records.history()
	if err != nil {
		return nil, err
	}
	recorded, err := footprint(ctx, cluster, history)
	if err != nil {
		return nil, err
	}
	client := newClient(ctx, cluster, spec.ID, spec.Timeout)
	if record := last(history); record != nil && record.Info.Status != helm.StatusUninstalled {
		if warnings, err = uninstall(client, spec); err != nil {
			return nil, append(spec.Values.secrets(), client.secrets...).HideIn(err)
		}
	}
	leftovers := kube.Without(kube.Union(spec.Inventory, recorded), client.handled)
	swept, err := cluster.Remove(ctx, leftovers, kube.Removal{Owns: spec.mayDelete, Timeout: spec.Timeout})
	if len(swept) > 0 {
		warnings = append(warnings, "Removed objects that the release had left behind\n"+kube.Names(swept))
	}
	if err != nil {
		return warnings, err
	}
	// The record goes last, so that it tells the truth while a finalizer blocks.
	return warnings, records.purge(ctx)
}

// uninstall has Helm run the delete hooks around the deletion of the last revision's objects.
func uninstall(client *client, spec Spec) (warnings []string, err error) {
	config, err := client.configuration(client.ctx)
	if err != nil {
		return nil, err
	}
	step := action.NewUninstall(config)
	// Purging is what fails with "release: not found" when the record vanishes meanwhile. Remove does it instead.
	step.KeepHistory = true
	step.DisableHooks, step.Timeout = spec.DisableHooks, spec.Timeout
	_, err = step.Run(spec.Name)
	if client.removeErr != nil || err == nil || errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, client.removeErr
	}
	// What is left is a failed hook, or a failed read that the sweep would meet as well.
	namespace, lookupErr := client.cluster.Get(client.ctx, kube.NamespaceRef(spec.Namespace))
	if lookupErr == nil && (namespace == nil || namespace.GetDeletionTimestamp() != nil) {
		return []string{fmt.Sprintf("Skipped the chart's delete hooks\nThey cannot run while namespace %s is being deleted.", spec.Namespace)}, nil
	}
	if kube.IsUnreachable(lookupErr) {
		return nil, lookupErr
	}
	return nil, fmt.Errorf("%w\nIf a delete hook cannot succeed, apply disable_webhooks = true and destroy again", err)
}
