// Package readiness waits for objects: until they have reached what their specs ask for, or meet a `wait_for`.
package readiness

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/memo"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
)

// statusGrace is how long a controller gets to write an object's first status. Its kind may have no controller.
const statusGrace = 15 * time.Second

// Readiness judges objects during one wait.
type Readiness struct {
	cluster *kube.Cluster
	// written has the resourceVersion of each object that was just written.
	written    map[kube.Ref]string
	graceEnds  time.Time
	followers  memo.Map[kube.Ref, *kube.Follower]
	conditions memo.Map[kube.Ref, bool]
}

// NewReadiness starts a wait of at most timeout. Zero means no limit.
func NewReadiness(cluster *kube.Cluster, written map[kube.Ref]string, timeout time.Duration) *Readiness {
	grace := statusGrace
	if timeout > 0 {
		grace = min(grace, timeout/2)
	}
	return &Readiness{cluster: cluster, written: written, graceEnds: time.Now().Add(grace)}
}

// Wait waits until the objects have reached what their specs ask for.
func Wait(ctx context.Context, cluster *kube.Cluster, applied objects.Result, timeout time.Duration) error {
	waiting := slices.DeleteFunc(slices.Clone(applied.Present), func(ref kube.Ref) bool { return IsReadyAtOnce(applied.Live(ref)) })
	return cluster.WaitFor(ctx, waiting, timeout, NewReadiness(cluster, applied.Written, timeout).IsReady)
}

// IsReadyAtOnce is true for objects of the common kinds that have no status.
func IsReadyAtOnce(object *kube.Object) bool {
	ref := kube.RefOf(object)
	isConfiguration := ref.APIVersion == "v1" && slices.Contains([]string{"ConfigMap", "Secret", "ServiceAccount"}, ref.Kind)
	return ref.APIVersion == "rbac.authorization.k8s.io/v1" || isConfiguration && !isTokenSecret(object)
}

func isTokenSecret(object *kube.Object) bool {
	return kube.IsSecret(object) && kube.Text(object, "type") == "kubernetes.io/service-account-token"
}

// IsReady follows the conventions of kstatus, with the exceptions of this file.
func (r *Readiness) IsReady(ctx context.Context, ref kube.Ref) (bool, error) {
	if ref.IsJob() {
		live, ended, err := r.outcome(ctx, ref)
		if ended || err != nil {
			return ended, err
		}
		return isCurrent(live)
	}
	live, err := r.cluster.Get(ctx, ref)
	if live == nil {
		return false, err
	}
	if isTokenSecret(live) {
		return kube.Text(live, "data", "token") != "", nil
	}
	if ref.IsCustom() && !hasWrittenStatus(live) {
		expected, err := r.ExpectsConditions(ctx, ref)
		if expected || err != nil {
			return err == nil && (r.written[ref] == "" || time.Now().After(r.graceEnds)), err
		}
	}
	if ref.IsVolumeClaim() {
		if waits, err := r.waitsForAPod(ctx, live); waits || err != nil {
			return waits, err
		}
	}
	return isCurrent(live)
}

func isCurrent(live *kube.Object) (bool, error) {
	result, err := status.Compute(live)
	if err != nil {
		return false, fmt.Errorf("reading the status of %s: %w", kube.RefOf(live), err)
	}
	if result.Status == status.FailedStatus {
		return false, fmt.Errorf("%s failed: %s", kube.RefOf(live), kube.WithoutValuesOf(live, result.Message))
	}
	return result.Status == status.CurrentStatus, nil
}

// HasSucceeded tells whether a Job or Pod has ended well. One that has failed, or vanished unfinished, is an error.
func (r *Readiness) HasSucceeded(ctx context.Context, ref kube.Ref) (bool, error) {
	_, succeeded, err := r.outcome(ctx, ref)
	return succeeded, err
}

func (r *Readiness) outcome(ctx context.Context, ref kube.Ref) (live *kube.Object, succeeded bool, err error) {
	follower, err := r.followers.Get(ctx, ref, func() (*kube.Follower, error) {
		return &kube.Follower{Cluster: r.cluster, Ref: ref, Since: r.written[ref]}, nil
	})
	if err != nil {
		return nil, false, err
	}
	live, vanished, err := follower.Read(ctx)
	if err != nil {
		return nil, false, err
	}
	if live != nil && kube.HasFailed(live) {
		return nil, false, r.cluster.Failure(ctx, live)
	}
	succeeded, err = sighting{ref: ref, live: live, vanished: vanished}.hasSucceeded(follower.Since != "")
	return live, succeeded, err
}

// sighting is what a wait has last seen of an object. If that has vanished, live is its last state, where that is known.
type sighting struct {
	ref      kube.Ref
	live     *kube.Object
	vanished bool
}

// hasSucceeded judges a Job or Pod that has not failed. isNew means that this apply has written it.
func (s sighting) hasSucceeded(isNew bool) (bool, error) {
	switch {
	case s.live == nil && !isNew:
		// It is of an earlier apply, which has seen to its outcome.
		return true, nil
	case s.live == nil:
		return false, fmt.Errorf("%s has vanished, and its outcome could not be learned; allow list and watch on it, or raise its ttlSecondsAfterFinished", s.ref)
	case kube.Text(s.live, "status", "phase") == "Succeeded" || kube.ConditionOf(s.live, "Complete").Holds():
		return true, nil
	case s.vanished:
		return false, fmt.Errorf("%s was deleted before it had finished", s.ref)
	}
	return false, nil
}

// waitsForAPod tells whether a claim's class binds it only once a pod needs it, and none does yet.
func (r *Readiness) waitsForAPod(ctx context.Context, claim *kube.Object) (bool, error) {
	name := kube.Text(claim, "spec", "storageClassName")
	if name == "" || !isUnused(claim) {
		return false, nil
	}
	class, err := r.cluster.Get(ctx, kube.Ref{APIVersion: "storage.k8s.io/v1", Kind: "StorageClass", Name: name})
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	return class != nil && kube.Text(class, "volumeBindingMode") == "WaitForFirstConsumer", err
}

// isUnused tells whether a claim is pending, and nothing has begun to bind it.
func isUnused(claim *kube.Object) bool {
	isBeingBound := kube.Text(claim, "spec", "volumeName") != "" || kube.Annotation(claim, "volume.kubernetes.io/selected-node") != ""
	return kube.Text(claim, "status", "phase") == "Pending" && !isBeingBound
}

// hasWrittenStatus tells whether a controller has written an object's status. A status that is only the default of its
// schema does not count.
func hasWrittenStatus(live *kube.Object) bool {
	return slices.ContainsFunc(kube.Items(live, "metadata", "managedFields"), func(entry *kube.Object) bool {
		fields, _ := entry.Object["fieldsV1"].(kube.Fields)
		return fields["f:status"] != nil
	})
}

// ExpectsConditions tells whether an object's CRD declares a status with conditions, as far as we may read it.
func (r *Readiness) ExpectsConditions(ctx context.Context, ref kube.Ref) (bool, error) {
	if !ref.IsCustom() {
		return false, nil
	}
	kind := kube.Ref{APIVersion: ref.APIVersion, Kind: ref.Kind}
	return r.conditions.Get(ctx, kind, func() (bool, error) { return r.declaresConditions(ctx, kind) })
}

func (r *Readiness) declaresConditions(ctx context.Context, ref kube.Ref) (bool, error) {
	mapping, err := r.cluster.Mapping(ctx, ref.GroupVersionKind())
	if err != nil {
		return false, err
	}
	crd, err := r.cluster.Get(ctx, kube.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: mapping.Resource.GroupResource().String()})
	if err != nil && !apierrors.IsForbidden(err) {
		return false, err
	}
	return crd != nil && hasConditions(crd, mapping.Resource.Version), nil
}

// hasConditions tells whether one version of a CRD has status.conditions.
func hasConditions(crd *kube.Object, versionName string) bool {
	return slices.ContainsFunc(kube.Items(crd, "spec", "versions"), func(version *kube.Object) bool {
		_, declared, _ := unstructured.NestedFieldNoCopy(version.Object, "schema", "openAPIV3Schema", "properties", "status", "properties", "conditions")
		return declared && kube.Text(version, "name") == versionName
	})
}
