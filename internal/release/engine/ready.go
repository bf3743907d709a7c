package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	helmkube "helm.sh/helm/v3/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/kubernetes"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Wait waits until the objects are ready by Helm's own rules.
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
	return c.cluster.WaitFor(c.ctx, refsOf(list), timeout, func(ctx context.Context, ref kube.Ref) (bool, error) {
		ready, err := checker.IsReady(ctx, infos[ref])
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		return ready, err
	})
}

// WatchUntilReady waits for the Jobs and Pods of a hook to succeed.
func (c *client) WatchUntilReady(list helmkube.ResourceList, timeout time.Duration) error {
	return c.cluster.WaitFor(c.ctx, refsOf(list), timeout, func(ctx context.Context, ref kube.Ref) (bool, error) {
		if ref.Kind != "Job" && ref.Kind != "Pod" {
			return true, nil
		}
		hook, err := c.cluster.Get(ctx, ref)
		if hook == nil {
			return err == nil, err
		}
		phase, failed := kube.Text(hook, "status", "phase"), kube.ConditionOf(hook, "Failed")
		if phase == "Failed" || failed.Holds() {
			return false, fmt.Errorf("hook %s failed: %s", ref, cmp.Or(failed.Message, kube.Text(hook, "status", "message"), "see its logs"))
		}
		return phase == "Succeeded" || kube.ConditionOf(hook, "Complete").Holds(), nil
	})
}

// WaitForDelete waits for deleted hooks to go.
func (c *client) WaitForDelete(list helmkube.ResourceList, timeout time.Duration) error {
	return c.cluster.WaitFor(c.ctx, refsOf(list), timeout, func(ctx context.Context, ref kube.Ref) (bool, error) {
		live, err := c.cluster.Get(ctx, ref)
		return live == nil && err == nil, err
	})
}
