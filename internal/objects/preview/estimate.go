package preview

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/dryrun"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// estimate returns the object as its write should leave it, and the dry run of that write, if there is any use in one.
func (f *previewer) estimate(ctx context.Context, effect *Effect) (*kube.Object, dryrun.Request, error) {
	live := f.snapshot.Live(effect.Ref)
	if effect.Action == objects.Create {
		live = nil
	}
	// An installer overwrites what is ignored too, unless it patches a custom resource.
	patchesEdits := f.InstallerWritesAll && effect.Ref.IsCustom() && !f.Force
	ignoring := f.ignoring
	if f.InstallerWritesAll && !patchesEdits {
		ignoring = drift.Policy{}
	}
	next, err := f.DraftOf(ctx, f.cluster, effect.Change, live, ignoring)
	next.Options.DryRun = true
	next.Options.Strict = !f.HasInstaller()
	switch {
	case err != nil:
		return nil, nil, err
	case live != nil:
		leavesDrift := !f.ignoring.Corrects() || !f.ignoring.Watches(effect.Ref)
		return f.estimateUpdate(effect, next, live, patchesEdits && leavesDrift)
	case effect.Recreated, f.HasInstaller():
		// The server validates an object before it finds that one of its name exists.
		return next.Target, f.inserting(next), nil
	}
	return next.Target, f.applying(next), nil
}

func (f *previewer) estimateUpdate(effect *Effect, next objects.Draft, live *kube.Object, onlyEdits bool) (*kube.Object, dryrun.Request, error) {
	earlier := drift.Stated(cmp.Or(f.Earlier(effect.Ref), effect.Wanted()))
	estimate, err := drift.Merged(earlier, next.Target, next.Cleared, onlyEdits)
	switch {
	case err != nil && f.InstallerWritesAll:
		effect.Fault = fmt.Errorf("%s cannot patch %s: %w", f.Installer.Name(), effect.Ref, err)
		return live, nil, nil
	case err != nil, f.isOneApply(next, live):
		return cmp.Or(estimate, live), f.applying(next), nil
	case f.Force:
		estimate = replaced(next.Target, live)
	}
	patch, err := drift.MergePatch(live, estimate)
	if patch == nil {
		return estimate, nil, err
	}
	return estimate, func(ctx context.Context) (*kube.Object, error) {
		return f.cluster.Patch(ctx, effect.Ref, patch, next.Options)
	}, nil
}

// isOneApply tells whether one server-side apply makes the whole write. It does not if a field is in the way, or if
// others also own a field that must go.
func (f *previewer) isOneApply(next objects.Draft, live *kube.Object) bool {
	if f.InstallerWritesAll || !reflect.DeepEqual(next.Cleared, live) {
		return false
	}
	return f.Before == nil || !ownership.FieldOwnersOf(live, next.Options.Manager).IsShared()
}

func (f *previewer) applying(next objects.Draft) dryrun.Request {
	return func(ctx context.Context) (*kube.Object, error) {
		return f.cluster.Write(ctx, next.Target, next.Options)
	}
}

func (f *previewer) inserting(next objects.Draft) dryrun.Request {
	return func(ctx context.Context) (*kube.Object, error) {
		return f.cluster.Insert(ctx, next.Target, next.Options)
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
