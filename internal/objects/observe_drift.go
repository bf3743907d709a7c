package objects

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/dryrun"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// maxComparisons bounds how often an object that others keep writing to is read and compared.
const maxComparisons = 5

// compare returns the object with its drift. What somebody writes between our read and our dry run looks like drift,
// so such an object is read again.
func (o *observer) compare(ctx context.Context, want, live *kube.Object) (*kube.Object, []string, error) {
	for attempt := 1; o.isComparable(want, live); attempt++ {
		paths, overtaken, err := o.driftOf(ctx, want, live)
		if len(paths) == 0 || !overtaken || attempt == maxComparisons {
			return live, paths, err
		}
		live, err = o.cluster.Get(ctx, kube.RefOf(want))
		if err != nil {
			return nil, nil, err
		}
	}
	return live, nil, nil
}

func (o *observer) isComparable(want, live *kube.Object) bool {
	// Fields of two API versions cannot be compared.
	if live == nil || live.GetAPIVersion() != want.GetAPIVersion() {
		return false
	}
	// Such an object is written or left whatever it holds.
	if o.Holder.Unfinished || o.Holder.Rival(live) != "" {
		return false
	}
	return o.Drift.Watches(kube.RefOf(want))
}

// driftOf returns the paths at which live is not as wanted, and whether the server has a later version by now.
func (o *observer) driftOf(ctx context.Context, want, live *kube.Object) (paths []string, overtaken bool, err error) {
	ref := kube.RefOf(want)
	target := o.Drift.Target(o.WriteOnly.FilledIn(want, live), live, nil)
	o.keepWhatOthersSet(target, live)
	if _, stated := replicasOf(target); stated {
		if err := o.keepAutoscaled(ctx, o.cluster, target, live); err != nil {
			return nil, false, err
		}
	}
	ignored, _ := o.Drift.Ignored(ref)
	paths = drift.Outside(ignored, drift.Unmet("", target.Object, live.Object))
	if len(paths) > 0 {
		paths = drift.Outside(ignored, drift.Unmet("", drift.InStoredForm(target).Object, live.Object))
	}
	if (len(paths) > 0 || o.Holder.SharesFields(live)) && !o.noDryRuns.Load() {
		repaired, err := o.dryRunRepair(ctx, target, live)
		if err != nil {
			return nil, false, fmt.Errorf("comparing %s: %w", ref, err)
		}
		if repaired != nil {
			for i, pointer := range ignored {
				ignored[i] = drift.PointerInLive(pointer, target.Object, live.Object)
			}
			paths = drift.Outside(ignored, drift.Differences("", WithoutMarks(repaired).Object, WithoutMarks(live).Object))
			overtaken = !dryrun.StartedFrom(repaired, live)
		}
	}
	return paths, overtaken, nil
}

// dryRunRepair returns what a repair would give, or nil where the server will not say. The local comparison then stands:
// a plan and a destroy must not depend on a webhook.
func (o *observer) dryRunRepair(ctx context.Context, target, live *kube.Object) (*kube.Object, error) {
	limited, cancel := context.WithTimeout(ctx, dryrun.Timeout)
	defer cancel()
	options := o.Holder.WriteOptionsOn(live)
	options.DryRun = true
	repaired, err := o.cluster.Write(limited, target, options)
	var answer apierrors.APIStatus
	switch {
	case err == nil:
		return repaired, nil
	case ctx.Err() == nil && limited.Err() != nil, strings.Contains(err.Error(), "failed calling webhook"):
		o.noDryRuns.Store(true)
		return nil, nil
	case errors.As(err, &answer) && !apierrors.IsUnauthorized(err):
		return nil, nil
	}
	return nil, err
}

// cleansItselfUp tells whether object is a Job that the cluster deletes when it ends.
func cleansItselfUp(object *kube.Object) bool {
	spec, _ := object.Object["spec"].(kube.Fields)
	return object.GetKind() == "Job" && spec["ttlSecondsAfterFinished"] != nil
}

// WithoutMarks returns a copy of an object with only what an author states.
func WithoutMarks(object *kube.Object) *kube.Object {
	object = drift.Stated(object)
	ownership.RemoveMarks(object)
	return object
}
