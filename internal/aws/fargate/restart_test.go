package fargate

import (
	"fmt"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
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
