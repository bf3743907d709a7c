package testenv

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// StandIn does what kubelets and Flux's controllers would do to the status of objects, and installs nothing.
// A pod that does not restart succeeds, unless its command is "false".
type StandIn struct {
	cluster *kube.Cluster
	held    sync.Map
	// FluxIsReal leaves Flux's objects to its controllers.
	FluxIsReal atomic.Bool
	// Uninstalls holds, by namespace/name, whether Flux could have uninstalled a deleted HelmRelease or
	// Kustomization: its source was still there and it was not suspended.
	Uninstalls sync.Map
}

// Everywhere holds all namespaces.
const Everywhere = ""

// Hold switches the stand-in off for a namespace until release is called.
func (s *StandIn) Hold(namespace string) (release func()) {
	s.held.Store(namespace, true)
	return func() { s.held.Delete(namespace) }
}

func (s *StandIn) holds(namespace string) bool {
	_, held := s.held.Load(namespace)
	return held
}

func (s *StandIn) run(ctx context.Context) {
	const pause, roundsBetweenDiscoveries = 100 * time.Millisecond, 20
	unserved := map[kube.Ref]bool{}
	for round := 0; ctx.Err() == nil; round++ {
		time.Sleep(pause)
		if s.holds(Everywhere) {
			continue
		}
		// Asking for a kind that is not served costs a whole discovery.
		if round%roundsBetweenDiscoveries == 0 {
			clear(unserved)
		}
		s.each(ctx, kube.Ref{APIVersion: "v1", Kind: "Pod"}, "status.phase=Pending", s.runPod)
		for _, kind := range fluxWorkloads {
			if !s.FluxIsReal.Load() && !unserved[kind] {
				unserved[kind] = !s.each(ctx, kind, "", s.reconcile)
			}
		}
	}
}

// each ignores errors, as the next round tries again.
func (s *StandIn) each(ctx context.Context, kind kube.Ref, selector string, visit func(context.Context, *kube.Object) error) (served bool) {
	objects, err := s.cluster.List(ctx, kind, metav1.ListOptions{FieldSelector: selector})
	for i := range objects {
		if !s.holds(objects[i].GetNamespace()) {
			_ = visit(ctx, &objects[i])
		}
	}
	return !kube.IsUnserved(err)
}

func (s *StandIn) runPod(ctx context.Context, pod *kube.Object) error {
	status := kube.Fields{"phase": "Running", "conditions": []kube.Fields{{"type": "Ready", "status": "True"}}}
	if kube.Text(pod, "spec", "restartPolicy") != "Always" {
		status = kube.Fields{"phase": "Succeeded"}
		if fmt.Sprint(kube.Items(pod, "spec", "containers")[0].Object["command"]) == "[false]" {
			status = kube.Fields{"phase": "Failed", "message": "exit code 1"}
		}
	}
	return s.cluster.Merge(ctx, kube.RefOf(pod), kube.Fields{"status": status}, "status")
}
