package objects

import (
	"fmt"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestReplicasStayOnlyUnderAnAutoscalerThatStays(t *testing.T) {
	const (
		deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: shop}, spec: {replicas: %d}}"
		autoscaler = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a, namespace: shop}, spec: {scaleTargetRef: {kind: Deployment, name: %s}}}"
	)
	for name, c := range map[string]struct {
		scaled    string
		isDropped bool
		want      int64
	}{
		"scaled":                    {scaled: "a", want: 5},
		"another is scaled":         {scaled: "b", want: 2},
		"the autoscaler is dropped": {scaled: "a", isDropped: true, want: 2},
	} {
		scaler := kubetest.Object(t, fmt.Sprintf(autoscaler, c.scaled))
		var in Intent
		if c.isDropped {
			in.Inventory.Refs = []kube.Ref{kube.RefOf(scaler)}
		}
		target := kubetest.Object(t, fmt.Sprintf(deployment, 2))
		err := in.keepAutoscaled(t.Context(), kubetest.NewCluster(scaler), target, kubetest.Object(t, fmt.Sprintf(deployment, 5)))
		if got, _ := replicasOf(target); err != nil || got != c.want {
			t.Errorf("%s: %d replicas, %v", name, got, err)
		}
	}
}
