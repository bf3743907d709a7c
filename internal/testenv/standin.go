package testenv

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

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
	const pause, roundsBetweenDiscoveries = 100 * time.Millisecond, 10
	pods := kube.Ref{APIVersion: "v1", Kind: "Pod"}
	// Listing in each round would keep the API server busier than the tests do.
	watched := map[kube.Ref]cache.Store{}
	for round := 0; ctx.Err() == nil; round++ {
		time.Sleep(pause)
		for _, kind := range append([]kube.Ref{pods}, fluxWorkloads...) {
			visit := s.reconcile
			selector := ""
			if kind == pods {
				visit = s.runPod
				selector = "status.phase=Pending"
			}
			// Asking for a kind that is not served costs a whole discovery.
			if watched[kind] == nil && round%roundsBetweenDiscoveries == 0 {
				watched[kind] = s.watch(ctx, kind, selector)
			}
			isOurs := kind == pods || !s.FluxIsReal.Load()
			if watched[kind] != nil && isOurs && !s.holds(Everywhere) {
				s.each(ctx, watched[kind], visit)
			}
		}
	}
}

// watch returns nil while a kind is not served.
func (s *StandIn) watch(ctx context.Context, kind kube.Ref, selector string) cache.Store {
	mapping, err := s.cluster.Mapping(ctx, kind.GroupVersionKind())
	if err != nil {
		return nil
	}
	client := must(dynamic.NewForConfig(s.cluster.Config(ctx))).Resource(mapping.Resource)
	informer := cache.NewSharedInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = selector
			return client.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			// The cluster's transport would break a watch off after a minute.
			options.FieldSelector = selector
			options.TimeoutSeconds = new(int64(50))
			return client.Watch(ctx, options)
		},
	}, new(kube.Object), 0)
	go informer.RunWithContext(klog.NewContext(ctx, logr.Discard()))
	return informer.GetStore()
}

// each visits the objects as they are now. It ignores errors, as the next round tries again.
func (s *StandIn) each(ctx context.Context, known cache.Store, visit func(context.Context, *kube.Object) error) {
	for _, item := range known.List() {
		ref := kube.RefOf(item.(*kube.Object))
		if s.holds(ref.Namespace) {
			continue
		}
		if live, _ := s.cluster.Get(ctx, ref); live != nil && !s.holds(ref.Namespace) {
			_ = visit(ctx, live)
		}
	}
}

func (s *StandIn) runPod(ctx context.Context, pod *kube.Object) error {
	if kube.Text(pod, "status", "phase") != "Pending" {
		return nil
	}
	status := kube.Fields{"phase": "Running", "conditions": []kube.Fields{{"type": "Ready", "status": "True"}}}
	if kube.Text(pod, "spec", "restartPolicy") != "Always" {
		status = kube.Fields{"phase": "Succeeded"}
		if fmt.Sprint(kube.Items(pod, "spec", "containers")[0].Object["command"]) == "[false]" {
			status = kube.Fields{"phase": "Failed", "message": "exit code 1"}
		}
	}
	return s.cluster.Merge(ctx, kube.RefOf(pod), kube.Fields{"status": status}, "status")
}
