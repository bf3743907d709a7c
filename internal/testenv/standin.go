package testenv

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// StandIn does what kubelets and Flux's controllers would do to the status of objects, and installs nothing.
// A pod that does not restart succeeds, unless its command is "false".
type StandIn struct {
	cluster *kube.Cluster
	held    sync.Map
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

const fluxFinalizer = "finalizers.fluxcd.io"

var fluxWorkloads = []kube.Ref{
	{APIVersion: "helm.toolkit.fluxcd.io/v2", Kind: "HelmRelease"},
	{APIVersion: "kustomize.toolkit.fluxcd.io/v1", Kind: "Kustomization"},
}

func (s *StandIn) run(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
		if s.holds(Everywhere) {
			continue
		}
		s.each(ctx, kube.Ref{APIVersion: "v1", Kind: "Pod"}, "status.phase=Pending", s.runPod)
		for _, kind := range fluxWorkloads {
			s.each(ctx, kind, "", s.reconcile)
		}
	}
}

// each ignores errors, as the next round tries again.
func (s *StandIn) each(ctx context.Context, kind kube.Ref, selector string, visit func(context.Context, *kube.Object) error) {
	objects, _ := s.cluster.List(ctx, kind, metav1.ListOptions{FieldSelector: selector})
	for i := range objects {
		if !s.holds(objects[i].GetNamespace()) {
			_ = visit(ctx, &objects[i])
		}
	}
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

func (s *StandIn) reconcile(ctx context.Context, object *kube.Object) error {
	ref := kube.RefOf(object)
	spec, _ := object.Object["spec"].(kube.Fields)
	setFinalizers := func(finalizers ...string) error {
		return s.cluster.Merge(ctx, ref, kube.Fields{"metadata": kube.Fields{"finalizers": finalizers}})
	}
	requested := object.GetAnnotations()["reconcile.fluxcd.io/requestedAt"]
	switch {
	case object.GetDeletionTimestamp() != nil:
		source, err := s.cluster.Get(ctx, kube.Ref{
			APIVersion: "source.toolkit.fluxcd.io/v1", Namespace: ref.Namespace, Name: ref.Name,
			Kind: kube.Text(object, "spec", "sourceRef", "kind") + kube.Text(object, "spec", "chart", "spec", "sourceRef", "kind"),
		})
		s.Uninstalls.Store(ref.Namespace+"/"+ref.Name, source != nil && spec["suspend"] != true)
		return errors.Join(err, setFinalizers())
	case !slices.Contains(object.GetFinalizers(), fluxFinalizer):
		return setFinalizers(fluxFinalizer)
	case spec["suspend"] == true,
		kube.ConditionOf(object, "Ready").ObservedGeneration == object.GetGeneration() && kube.Text(object, "status", "lastHandledReconcileAt") == requested:
		return nil
	}
	now := time.Now().UTC().Format(time.RFC3339)
	status := kube.Fields{"observedGeneration": object.GetGeneration(), "lastHandledReconcileAt": requested, "conditions": []kube.Fields{{
		"type": "Ready", "status": "True", "reason": "Succeeded", "message": "marked ready by the stand-in",
		"observedGeneration": object.GetGeneration(), "lastTransitionTime": now,
	}}}
	if ref.Kind == "Kustomization" {
		status["lastAppliedRevision"] = "main@sha1:stand-in"
	} else {
		status["history"] = []kube.Fields{{
			"chartName": kube.Text(object, "spec", "chart", "spec", "chart"), "chartVersion": kube.Text(object, "spec", "chart", "spec", "version"),
			"name": ref.Name, "namespace": ref.Namespace, "version": object.GetGeneration(), "status": "deployed",
			"digest": "sha256:0", "configDigest": "sha256:0", "firstDeployed": now, "lastDeployed": now,
		}}
	}
	return s.cluster.Merge(ctx, ref, kube.Fields{"status": status}, "status")
}
