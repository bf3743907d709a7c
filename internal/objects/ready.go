package objects

import (
	"context"
	"fmt"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// WaitReady waits until the objects have reached what their specs ask for, by the conventions of kstatus.
func WaitReady(ctx context.Context, cluster *kube.Cluster, refs []kube.Ref, timeout time.Duration) error {
	return cluster.WaitFor(ctx, refs, timeout, func(ctx context.Context, ref kube.Ref) (bool, error) {
		live, err := cluster.Get(ctx, ref)
		if live == nil {
			return false, err
		}
		result, err := status.Compute(live)
		if err != nil {
			return false, fmt.Errorf("reading the status of %s: %w", ref, err)
		}
		if result.Status == status.FailedStatus {
			return false, fmt.Errorf("%s failed: %s", ref, result.Message)
		}
		return result.Status == status.CurrentStatus, nil
	})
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
