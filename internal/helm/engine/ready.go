package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	helmkube "helm.sh/helm/v3/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/kubernetes"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/readiness"
)

// Wait waits until the objects are ready by Helm's own rules, but for claims, Jobs and custom resources.
func (c *client) Wait(list helmkube.ResourceList, timeout time.Duration) error {
	return c.waitReady(list, timeout, false)
}

// WaitWithJobs also waits for Jobs to complete.
func (c *client) WaitWithJobs(list helmkube.ResourceList, timeout time.Duration) error {
	return c.waitReady(list, timeout, true)
}

func (c *client) waitReady(list helmkube.ResourceList, timeout time.Duration, jobs bool) error {
	clientset, err := kubernetes.NewForConfig(c.cluster.Config(c.ctx))
	if err != nil {
		return err
	}
	checker := helmkube.NewReadyChecker(clientset, c.log, helmkube.PausedAsReady(true), helmkube.CheckJobs(jobs))
	infos := map[kube.Ref]*resource.Info{}
	for _, info := range list {
		infos[refOf(info)] = info
	}
	ours := c.readiness(list, timeout)
	return c.cluster.WaitFor(c.ctx, refsOf(list), timeout, func(ctx context.Context, ref kube.Ref) (bool, error) {
		switch hasConditions, err := ours.ExpectsConditions(ctx, ref); {
		case err != nil:
			return false, err
		case hasConditions || ref.IsVolumeClaim():
			return ours.IsReady(ctx, ref)
		case jobs && ref.IsJob():
			return ours.HasSucceeded(ctx, ref)
		}
		ready, err := checker.IsReady(ctx, infos[ref])
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		return ready, err
	})
}

func (c *client) readiness(list helmkube.ResourceList, timeout time.Duration) *readiness.Readiness {
	written := map[kube.Ref]string{}
	for _, info := range list {
		written[refOf(info)] = info.ResourceVersion
	}
	return readiness.NewReadiness(c.cluster, written, timeout)
}

// WatchUntilReady waits for the Jobs and Pods of a hook to succeed.
func (c *client) WatchUntilReady(list helmkube.ResourceList, timeout time.Duration) error {
	hooks := c.readiness(list, timeout)
	return c.cluster.WaitFor(c.ctx, refsOf(list), timeout, func(ctx context.Context, ref kube.Ref) (bool, error) {
		if !ref.IsJob() && (ref.APIVersion != "v1" || ref.Kind != "Pod") {
			return true, nil
		}
		succeeded, err := hooks.HasSucceeded(ctx, ref)
		if err != nil {
			return false, fmt.Errorf("hook %w", err)
		}
		return succeeded, nil
	})
}

// WaitForDelete waits for deleted hooks to go.
func (c *client) WaitForDelete(list helmkube.ResourceList, timeout time.Duration) error {
	return c.cluster.WaitFor(c.ctx, refsOf(list), timeout, func(ctx context.Context, ref kube.Ref) (bool, error) {
		// A hook with generateName has no predecessor.
		if ref.Name == "" || slices.Contains(c.keptHooks, ref) {
			return true, nil
		}
		live, err := c.cluster.Get(ctx, ref)
		return live == nil && err == nil, err
	})
}
