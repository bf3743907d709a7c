// Package karpenter sets and lifts the deadline for draining Karpenter's nodes.
package karpenter

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

const (
	// deadlineKey is where Karpenter notes a terminationGracePeriod. From that time on, it deletes a terminating node's
	// pods whatever protects them. Unlike that field of a NodePool, it drifts no node.
	deadlineKey = "karpenter.sh/nodeclaim-termination-timestamp"
	// oursKey says that the deadline is not Karpenter's own.
	oursKey = "capt.terraform/drain"
)

// SetDeadline gives the nodes of pools until then to drain, once they are deleted. An earlier deadline stays.
func SetDeadline(ctx context.Context, cluster *kube.Cluster, pools []string, deadline time.Time) error {
	return annotateClaims(ctx, cluster, func(claim *kube.Object) kube.Fields {
		earlier, err := time.Parse(time.RFC3339, kube.Annotation(claim, deadlineKey))
		if !slices.Contains(pools, claim.GetLabels()["karpenter.sh/nodepool"]) || err == nil && earlier.Before(deadline) {
			return nil
		}
		return kube.Fields{deadlineKey: deadline.UTC().Format(time.RFC3339), oursKey: "true"}
	})
}

// LiftDeadline undoes SetDeadline for the nodes of a destroy that was given up.
func LiftDeadline(ctx context.Context, cluster *kube.Cluster, pools []string) error {
	return annotateClaims(ctx, cluster, func(claim *kube.Object) kube.Fields {
		if !slices.Contains(pools, claim.GetLabels()["karpenter.sh/nodepool"]) || kube.Annotation(claim, oursKey) == "" {
			return nil
		}
		return kube.Fields{deadlineKey: nil, oursKey: nil}
	})
}

func annotateClaims(ctx context.Context, cluster *kube.Cluster, annotations func(claim *kube.Object) kube.Fields) error {
	claims, err := cluster.List(ctx, kube.Ref{APIVersion: "karpenter.sh/v1", Kind: "NodeClaim"}, metav1.ListOptions{})
	if kube.IsUnserved(err) || apierrors.IsNotFound(err) {
		return nil
	}
	for _, claim := range claims {
		if changed := annotations(&claim); changed != nil {
			if err := cluster.Merge(ctx, kube.RefOf(&claim), kube.Fields{"metadata": kube.Fields{"annotations": changed}}); err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
	}
	return err
}
