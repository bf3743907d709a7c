package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/cli-utils/pkg/object"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// What this file does was seen in the real controllers, by `make e2e`.

const fluxFinalizer = "finalizers.fluxcd.io"

// MissingVersion is one that no source has.
const MissingVersion = "9.9.9"

var fluxWorkloads = []kube.Ref{
	{APIVersion: "helm.toolkit.fluxcd.io/v2", Kind: "HelmRelease"},
	{APIVersion: "kustomize.toolkit.fluxcd.io/v1", Kind: "Kustomization"},
}

func (s *StandIn) reconcile(ctx context.Context, workload *kube.Object) error {
	ref := kube.RefOf(workload)
	spec, _ := workload.Object["spec"].(kube.Fields)
	kind := cmp.Or(kube.Text(workload, "spec", "sourceRef", "kind"), kube.Text(workload, "spec", "chartRef", "kind"), "HelmRepository")
	source, err := s.cluster.Get(ctx, kube.Ref{APIVersion: "source.toolkit.fluxcd.io/v1", Kind: kind, Namespace: ref.Namespace, Name: ref.Name})
	switch {
	case err != nil:
		return err
	case workload.GetDeletionTimestamp() != nil && slices.Contains(workload.GetFinalizers(), fluxFinalizer):
		s.Uninstalls.Store(ref.Namespace+"/"+ref.Name, source != nil && spec["suspend"] != true)
		return s.finalize(ctx, workload)
	case !slices.Contains(workload.GetFinalizers(), fluxFinalizer):
		return s.cluster.Merge(ctx, ref, kube.Fields{"metadata": kube.Fields{"finalizers": []string{fluxFinalizer}}})
	case source == nil:
		return nil
	}
	// The workload goes on with the artifact that it finds, and learns of a new one only in the next round.
	fetched := kube.Text(source, "status", "artifact", "revision")
	err = s.fetch(ctx, source)
	if spec["suspend"] == true || fetched == "" && kind != "HelmRepository" || isReconciled(workload) && kube.Text(workload, "status", "lastAttemptedRevision") == fetched {
		return err
	}
	return errors.Join(err, s.cluster.Merge(ctx, ref, kube.Fields{"status": appliedStatus(workload, fetched)}, "status"))
}

func requestOn(object *kube.Object) string {
	return kube.Annotation(object, "reconcile.fluxcd.io/requestedAt")
}

func isReconciled(object *kube.Object) bool {
	return kube.ConditionOf(object, "Ready").ObservedGeneration == object.GetGeneration() && kube.Text(object, "status", "lastHandledReconcileAt") == requestOn(object)
}

func readyStatus(object *kube.Object, ready, message string) kube.Fields {
	return kube.Fields{"observedGeneration": object.GetGeneration(), "lastHandledReconcileAt": requestOn(object), "conditions": []kube.Fields{{
		"type": "Ready", "status": ready, "reason": "StandIn", "message": message, "observedGeneration": object.GetGeneration(), "lastTransitionTime": time.Now(),
	}}}
}

// fetch gives a source an artifact. One that fails keeps the artifact that it has.
func (s *StandIn) fetch(ctx context.Context, source *kube.Object) error {
	if source.GetKind() == "HelmRepository" || isReconciled(source) {
		return nil
	}
	version := "main"
	for _, field := range []string{"branch", "tag", "semver"} {
		version = cmp.Or(kube.Text(source, "spec", "ref", field), version)
	}
	digest := "sha256:" + (input.Digest(version, kube.Text(source, "spec", "url")) + strings.Repeat("0", 64))[:64]
	status := readyStatus(source, "True", "stored artifact")
	status["artifact"] = kube.Fields{"revision": version + "@" + digest, "digest": digest, "path": "artifact", "url": "http://source.invalid", "lastUpdateTime": time.Now()}
	if strings.Contains(version, MissingVersion) {
		status = readyStatus(source, "False", "couldn't find remote ref "+version)
	}
	if name := kube.Text(source, "spec", "secretRef", "name"); name != "" && source.GetKind() == "OCIRepository" {
		if login, _ := s.cluster.Data(ctx, kube.SecretRef(source.GetNamespace(), name)); login[".dockerconfigjson"] == "" {
			status = readyStatus(source, "False", "UNAUTHORIZED")
		}
	}
	return s.cluster.Merge(ctx, kube.RefOf(source), kube.Fields{"status": status}, "status")
}

func appliedStatus(workload *kube.Object, fetched string) kube.Fields {
	status := readyStatus(workload, "True", "marked ready by the stand-in")
	status["lastAttemptedRevision"] = fetched
	if workload.GetKind() == "Kustomization" {
		status["lastAppliedRevision"] = fetched
		return status
	}
	version, digest, fromOCI := strings.Cut(fetched, "@")
	if fromOCI {
		version = fmt.Sprintf("%s+%.12s", version, strings.TrimPrefix(digest, "sha256:"))
	}
	status["history"] = []kube.Fields{{
		"chartName": "stand-in", "chartVersion": cmp.Or(version, kube.Text(workload, "spec", "chart", "spec", "version")), "ociDigest": digest,
		"name": workload.GetName(), "namespace": workload.GetNamespace(), "version": workload.GetGeneration(), "status": "deployed",
		"digest": "sha256:0", "configDigest": "sha256:0", "firstDeployed": time.Now(), "lastDeployed": time.Now(),
	}}
	return status
}

// finalize deletes what a Kustomization's inventory lists. It waits for that only if asked to, and then only until the timeout.
func (s *StandIn) finalize(ctx context.Context, workload *kube.Object) error {
	timeout, _ := time.ParseDuration(kube.Text(workload, "spec", "timeout"))
	waits := kube.Text(workload, "spec", "deletionPolicy") == "WaitForTermination" && time.Since(workload.GetDeletionTimestamp().Time) < timeout
	for _, entry := range kube.Items(workload, "status", "inventory", "entries") {
		id := must(object.ParseObjMetadata(kube.Text(entry, "id")))
		live, err := s.cluster.Get(ctx, kube.Ref{APIVersion: id.GroupKind.Group + "/", Kind: id.GroupKind.Kind, Namespace: id.Namespace, Name: id.Name})
		if live != nil {
			_, err = s.cluster.Delete(ctx, live, "")
		}
		if err != nil || live != nil && waits {
			return err
		}
	}
	return s.cluster.Merge(ctx, kube.RefOf(workload), kube.Fields{"metadata": kube.Fields{"finalizers": nil}})
}
