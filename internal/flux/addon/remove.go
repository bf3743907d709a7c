package addon

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/cli-utils/pkg/object"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
)

// Remove deletes the add-on's objects.
func Remove(ctx context.Context, cluster *kube.Cluster, intent objects.Intent) (objects.Result, error) {
	return objects.Apply(ctx, cluster, inOrder(cluster, intent))
}

// inOrder orders an intent's deletions so that Flux still has the source and the values while it uninstalls.
func inOrder(cluster *kube.Cluster, intent objects.Intent) objects.Intent {
	intent.Removal.Prepare = func(ctx context.Context, live *kube.Object) (kube.Fields, error) {
		switch ref := kube.RefOf(live); ref.APIVersion {
		case sourceAPI:
			return nil, waitForPruned(ctx, cluster, live, intent.Timeout)
		case kustomizeAPI:
			return uninstallable(live), notePruned(ctx, cluster, live)
		case helmAPI:
			return uninstallable(live), nil
		}
		return nil, nil
	}
	intent.Removal.Stage = func(ref kube.Ref) int {
		switch {
		case isWorkload(ref):
			return 0
		case ref.Kind != "Secret":
			return 1
		}
		return 2
	}
	return intent
}

// uninstallable returns the patch that a workload needs, or nil. Flux uninstalls nothing that is suspended.
func uninstallable(workload *kube.Object) kube.Fields {
	patch := kube.Fields{}
	if isSuspended(workload) {
		patch["suspend"] = false
	}
	if spec, _ := workload.Object["spec"].(kube.Fields); spec["prune"] == true && spec["deletionPolicy"] == nil {
		patch["deletionPolicy"] = waitForTermination
	}
	if len(patch) == 0 {
		return nil
	}
	return kube.Fields{"spec": patch}
}

func isSuspended(live *kube.Object) bool {
	spec, _ := live.Object["spec"].(kube.Fields)
	return spec["suspend"] == true
}

// Flux lets a Kustomization go after its timeout, whether or not its objects have. So the source, which goes later,
// lists them: it tells this destroy and the next what to wait for.
const (
	prunedKey = "capt.terraform/pruned"
	// maxPrunedBytes is half of what an object's annotations may have.
	maxPrunedBytes = 128 << 10
)

func notePruned(ctx context.Context, cluster *kube.Cluster, kustomization *kube.Object) error {
	var ids strings.Builder
	for _, entry := range kube.Items(kustomization, "status", "inventory", "entries") {
		if ids.Len() < maxPrunedBytes {
			ids.WriteString(kube.Text(entry, "id") + " ")
		}
	}
	sources := sourcesOf(kustomization)
	if ids.Len() == 0 || len(sources) == 0 || sources[0].Name != kustomization.GetName() {
		return nil
	}
	err := cluster.Merge(ctx, sources[0], kube.Fields{"metadata": kube.Fields{"annotations": kube.Fields{prunedKey: ids.String()}}})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func waitForPruned(ctx context.Context, cluster objects.Cluster, source *kube.Object, timeout time.Duration) error {
	var waiting []kube.Ref
	for id := range strings.FieldsSeq(kube.Annotation(source, prunedKey)) {
		if parsed, err := object.ParseObjMetadata(id); err == nil {
			waiting = append(waiting, kube.Ref{APIVersion: parsed.GroupKind.Group + "/", Kind: parsed.GroupKind.Kind, Namespace: parsed.Namespace, Name: parsed.Name})
		}
	}
	return kube.Poll(ctx, timeout, func(ctx context.Context) (string, error) {
		for _, ref := range slices.Clone(waiting) {
			live, err := cluster.Get(ctx, ref)
			if err != nil && !apierrors.IsForbidden(err) {
				return "", err
			}
			if live != nil && live.GetDeletionTimestamp() != nil {
				return fmt.Sprintf("of what Flux has deleted, %s", objects.WhyNotGone(live)), nil
			}
			waiting = waiting[1:]
		}
		return "", nil
	})
}
