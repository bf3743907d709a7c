package fargate

import (
	"context"
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestOnlyWhatRunsOnFargateIsRestartedAndOnlyOnce(t *testing.T) {
	selectors := []Selector{{Namespace: "kube-system"}, {Namespace: "team-?", Labels: map[string]string{"*run": "farg*"}}}
	for _, c := range []struct {
		namespace, podMetadata string
		isDue                  bool
	}{
		{"kube-system", "{}", true},
		{"kube-system", `{annotations: {kubernetes-version: "1.35"}}`, true},
		{"kube-system", `{annotations: {kubernetes-version: "1.36"}}`, false},
		{"kube-system2", "{}", false},
		{"team-a", "{labels: {example.test/run: fargate}}", true},
		{"team-a", "{labels: {run: nodes}}", false},
		{"team-ab", "{labels: {run: fargate}}", false},
	} {
		workloads, err := kube.Decode(fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: %s}, spec: {template: {metadata: %s}}}", c.namespace, c.podMetadata))
		if err != nil {
			t.Fatal(err)
		}
		if isDue(workloads[0], selectors, "1.36") != c.isDue {
			t.Errorf("%+v", c)
		}
	}
}

// twoWorkloads has a Deployment and a StatefulSet, and gives one answer to every patch.
type twoWorkloads struct {
	answer  error
	patched []string
}

func (*twoWorkloads) List(_ context.Context, kind kube.Ref, _ metav1.ListOptions) ([]kube.Object, error) {
	kind.Name = "a"
	return []kube.Object{*kube.NewObject(kind, nil)}, nil
}

func (c *twoWorkloads) Patch(_ context.Context, ref kube.Ref, _ kube.Fields, _ kube.WriteOptions) (*kube.Object, error) {
	c.patched = append(c.patched, ref.Kind)
	return nil, c.answer
}

func TestRestartGoesOnPastAWorkloadThatHasGone(t *testing.T) {
	cluster := &twoWorkloads{answer: apierrors.NewNotFound(schema.GroupResource{}, "a")}
	if err := Restart(t.Context(), cluster, []Selector{{Namespace: "*"}}, "1.36"); err != nil || len(cluster.patched) != 2 {
		t.Fatal(cluster.patched, err)
	}
	cluster.answer = errors.New("refused")
	kubetest.WantError(t, "any other answer", Restart(t.Context(), cluster, []Selector{{Namespace: "*"}}, "1.36"), "restarting Deployment a")
}
