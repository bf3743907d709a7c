package objects

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/dryrun"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// estimate returns the object as its write should leave it, and the dry run of that write, if there is any use in one.
func (f *previewer) estimate(ctx context.Context, effect *Effect) (*kube.Object, dryrun.Request, error) {
	live := f.snapshot.live(effect.Ref)
	if effect.Action == Create {
		live = nil
	}
	// Helm overwrites what is ignored too, unless it patches a custom resource.
	patchesEdits := f.Revises && effect.Ref.IsCustom() && !f.Force
	ignoring := f.ignoring
	if f.Revises && !patchesEdits {
		ignoring = drift.Policy{}
	}
	next, err := f.draftOf(ctx, f.cluster, effect.Change, live, ignoring)
	next.options.DryRun, next.options.Strict = true, !f.Holder.IsRelease()
	switch {
	case err != nil:
		return nil, nil, err
	case live != nil:
		leavesDrift := !f.ignoring.Corrects() || !f.ignoring.Watches(effect.Ref)
		return f.estimateUpdate(effect, next, live, patchesEdits && leavesDrift)
	case effect.Recreated, f.Holder.IsRelease():
		// The server validates an object before it finds that one of its name exists.
		return next.target, f.inserting(next), nil
	}
	return next.target, f.applying(next), nil
}

func (f *previewer) estimateUpdate(effect *Effect, next draft, live *kube.Object, onlyEdits bool) (*kube.Object, dryrun.Request, error) {
	earlier := drift.Stated(cmp.Or(f.earlier[effect.Ref.Identity()], effect.want))
	estimate, err := drift.Merged(earlier, next.target, next.cleared, onlyEdits)
	switch {
	case err != nil && f.Revises:
		effect.Fault = fmt.Errorf("Helm cannot patch %s: %w", effect.Ref, err) //nolint:staticcheck // Helm is a name.
		return live, nil, nil
	case err != nil, f.isOneApply(next, live):
		return cmp.Or(estimate, live), f.applying(next), nil
	case f.Force:
		estimate = replaced(next.target, live)
	}
	patch, err := drift.MergePatch(live, estimate)
	if patch == nil {
		return estimate, nil, err
	}
	return estimate, func(ctx context.Context) (*kube.Object, error) {
		return f.cluster.Patch(ctx, effect.Ref, patch, next.options)
	}, nil
}

// isOneApply is false where server-side apply alone would not clear an obstacle, or remove a field that others own too.
func (f *previewer) isOneApply(next draft, live *kube.Object) bool {
	if f.Revises || !reflect.DeepEqual(next.cleared, live) {
		return false
	}
	return f.Before == nil || !ownership.FieldOwnersOf(live, next.options.Manager).IsShared()
}

func (f *previewer) applying(next draft) dryrun.Request {
	return func(ctx context.Context) (*kube.Object, error) {
		return f.cluster.Write(ctx, next.target, next.options)
	}
}

func (f *previewer) inserting(next draft) dryrun.Request {
	return func(ctx context.Context) (*kube.Object, error) {
		return f.cluster.Insert(ctx, next.target, next.options)
	}
}

// replaced returns target as it stands after it has replaced the content of live.
func replaced(target, live *kube.Object) *kube.Object {
	result := target.DeepCopy()
	kube.OnlyIfUnchanged(result, live)
	result.SetCreationTimestamp(live.GetCreationTimestamp())
	result.SetManagedFields(live.GetManagedFields())
	return result
}
