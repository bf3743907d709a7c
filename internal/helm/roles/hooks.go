package roles

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/dryrun"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
)

// Hooks deals with the objects of a release's hooks, of which Helm keeps no track.
type Hooks struct {
	Cluster    objects.Cluster
	Holder     ownership.Holder
	OtherRoles OtherRoles
	// Templates names the objects of the revision for which the hooks run.
	Templates []kube.Ref
	// Shared has the objects that were somebody else's when a hook's policy deleted them. Delete adds to it.
	Shared  map[kube.Ref]bool
	Timeout time.Duration
}

// isMadeByRelease tells whether the release's hook has made an object, and no other of that name was there before.
func (h Hooks) isMadeByRelease(live *kube.Object) bool {
	hasMark := kube.Annotation(live, hookKey) == h.Holder.Installation.String() || h.Holder.Holds(live)
	return hasMark && kube.Annotation(live, sharedHookKey) == ""
}

// gate returns the gate for hooks' objects. It counts the release's own objects as dependents too, since the release
// still wants them.
func (h Hooks) gate() objects.Gate {
	return objects.NewGate(h.Cluster)
}

// comesFromAnotherRole tells whether a hook's object exists as a former template, or from crds/. It is then updated in
// place. A Job or a Pod must be new in order to run.
func (h Hooks) comesFromAnotherRole(live *kube.Object) bool {
	ref := kube.RefOf(live)
	if ref.IsJob() || ref.Kind == "Pod" || h.Holder.Rival(live) != "" {
		return false
	}
	wasTemplate := h.Holder.Holds(live) && !kube.SetOf(h.Templates).Has(ref)
	return wasTemplate || wasInCRDs(live) || h.OtherRoles.hadInCRDs(live)
}

// Delete carries out a hook's delete policy. It refuses an object that somebody else holds, and returns the objects that
// stay.
func (h Hooks) Delete(ctx context.Context, refs []kube.Ref) (left objects.ChangeSet, err error) {
	for _, ref := range refs {
		var result objects.DeleteResult
		err := kube.WhileContended(func() error {
			live, err := h.Cluster.Get(ctx, ref)
			if live == nil {
				return err
			}
			if rival := h.Holder.Rival(live); rival != "" {
				return objects.Held("%s is a hook of the chart, but belongs to %s; rename one of them", ref, rival)
			}
			h.Shared[ref.Identity()] = !h.isMadeByRelease(live)
			result.Change = objects.Change{Ref: ref}.Is(objects.Keep, "has only become a hook")
			if !h.comesFromAnotherRole(live) {
				result, err = h.gate().Delete(ctx, objects.Change{Ref: ref}.Is(objects.Delete, "is a hook whose policy asks for that"), live)
			}
			objects.ChangeSet{result.Change}.Log(ctx)
			return err
		})
		if err != nil {
			return left, err
		}
		if result.Action == objects.Disown || result.Action == objects.Keep {
			left = append(left, result.Change)
		}
	}
	return left, nil
}

// Prepare marks a hook's object before Helm creates it. One that comes from another role it writes itself.
func (h Hooks) Prepare(ctx context.Context, hook *kube.Object) (isWritten bool, err error) {
	kube.Annotate(hook, map[string]string{hookKey: h.Holder.Installation.String()})
	ref := kube.RefOf(hook)
	if h.Shared[ref.Identity()] {
		kube.Annotate(hook, map[string]string{sharedHookKey: "true"})
	}
	if ref.Name == "" || ref.IsJob() {
		return false, nil
	}
	err = kube.WhileContended(func() error {
		live, err := h.Cluster.Get(ctx, ref)
		isWritten = live != nil && h.comesFromAnotherRole(live)
		if !isWritten {
			return err
		}
		target := drift.Stated(hook)
		if h.OtherRoles.hadInCRDs(live) {
			kube.Annotate(target, map[string]string{crdsKey: h.Holder.Installation.String()})
		}
		kube.OnlyIfUnchanged(target, live)
		written, err := h.Cluster.Write(ctx, target, h.Holder.WriteOptionsOn(live))
		if err != nil {
			return err
		}
		_, err = h.Cluster.PatchIfUnchanged(ctx, written, kube.AnnotationPatch([]string{installers.ReleaseNameKey, installers.ReleaseNamespaceKey}, nil))
		return err
	})
	return isWritten, err
}

// reasonToStay says why a hook's object outlives its release, or is "".
func (h Hooks) reasonToStay(live *kube.Object) string {
	ref := kube.RefOf(live)
	switch rival := h.Holder.Rival(live); {
	case rival != "":
		return "it belongs to " + rival
	case kube.Annotation(live, sharedHookKey) != "":
		return "it was there before this release's hook ran"
	case !h.isMadeByRelease(live):
		return "there is no record that this release made it"
	case installers.IsKept(live):
		return "it has " + installers.ResourcePolicyKey + ": keep"
	case objects.HoldsData(ref), wasInCRDs(live), ref.APIVersion == "v1" && (ref.Kind == "Secret" || ref.Kind == "ConfigMap"):
		return "it may hold data"
	}
	return ""
}

// Remove deletes what the hooks of an uninstalled release have created, and describes what stays. It does not wait for
// custom resources, whose controller may be gone.
func (h Hooks) Remove(ctx context.Context, refs []kube.Ref) (left []string, err error) {
	var deleted []kube.Ref
	for _, ref := range refs {
		err := kube.WhileContended(func() error {
			live, err := h.Cluster.Get(ctx, ref)
			if live == nil {
				return err
			}
			if reason := h.reasonToStay(live); reason != "" {
				left = append(left, fmt.Sprintf("%s: %s", ref, reason))
				return nil
			}
			result, err := h.gate().Delete(ctx, objects.Change{Ref: ref}.Is(objects.Delete, "was made by a hook of the release"), live)
			objects.ChangeSet{result.Change}.Log(ctx)
			if err == nil && !result.Gone && !ref.IsCustom() {
				deleted = append(deleted, ref)
			}
			return err
		})
		// A runner need not have rights on what only a chart's tests make.
		if apierrors.IsForbidden(err) {
			left = append(left, fmt.Sprintf("%s: %v", ref, err))
		} else if err != nil {
			return left, fmt.Errorf("removing %s, which a hook made: %w", ref, err)
		}
	}
	return left, objects.WaitUntilTerminated(ctx, h.Cluster, deleted, h.Timeout)
}

// PreviewHook tells whether the server would refuse to create a hook's object.
func PreviewHook(ctx context.Context, cluster objects.Cluster, hook *kube.Object) (fault error) {
	effect := preview.Effect{Change: objects.Change{Ref: kube.RefOf(hook)}}
	effect.Learn(dryrun.Ask(ctx, func(ctx context.Context) (*kube.Object, error) {
		return cluster.Insert(ctx, hook, kube.WriteOptions{Manager: installers.FieldManager, DryRun: true})
	}))
	return effect.Fault
}

// PreviewRemoval tells what Remove would delete.
func (h Hooks) PreviewRemoval(ctx context.Context, refs []kube.Ref) ([]preview.Effect, error) {
	var deleted []kube.Ref
	for _, ref := range refs {
		live, err := h.Cluster.Get(ctx, ref)
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		if live != nil && h.reasonToStay(live) == "" {
			deleted = append(deleted, ref)
		}
	}
	return preview.Deleting(deleted), nil
}

// HookPolicy is when Helm deletes a hook's object.
type HookPolicy struct{ Before, After bool }

// PreviewRun tells what running a hook does to the object of its name that exists. It returns nil if that stays. To
// run a Job or a Pod is always to make it anew, which is no effect of its own.
func (h Hooks) PreviewRun(ctx context.Context, ref kube.Ref, deletes HookPolicy) (*preview.Effect, error) {
	if ref.Name == "" || ref.IsJob() || ref.Kind == "Pod" {
		return nil, nil
	}
	live, err := h.Cluster.Get(ctx, ref)
	if live == nil || h.Holder.Rival(live) != "" {
		return nil, err
	}
	result, err := h.gate().Judge(ctx, objects.Change{Ref: ref}.Is(objects.Delete, "is a hook whose policy asks for that"), live)
	switch effect := (&preview.Effect{Change: result.Change}); {
	case err != nil || result.Action != objects.Delete:
		return nil, err
	case deletes.After:
		return effect, nil
	case deletes.Before && !h.comesFromAnotherRole(live):
		effect.Action = objects.Create
		effect.Recreated = true
		effect.RecreatedInPlace = true
		return effect, nil
	}
	return nil, nil
}
