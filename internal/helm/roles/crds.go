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

// CRDs is the content of a chart's crds/. Those objects have no holder, and a mark that keeps any release from deleting them.
type CRDs struct {
	Release installers.Installation
	Objects []*kube.Object
	// Update also writes those that exist.
	Update bool
	// Skip installs none, and only marks those that were templates.
	Skip    bool
	Timeout time.Duration
}

func (c CRDs) decide(crd, live *kube.Object) objects.Change {
	change := objects.ChangeFor(crd)
	leavesExisting := c.Skip || !c.Update
	switch {
	case live == nil && c.Skip:
		return change.Is(objects.Keep, "is skipped")
	case live == nil:
		return change.Is(objects.Create, "does not exist")
	case leavesExisting && installers.Of(live) == c.Release && !wasInCRDs(live):
		return change.Is(objects.UpdateMark, "has moved from the chart's templates to its crds/")
	case leavesExisting:
		return change.Is(objects.Keep, "exists")
	}
	reason := reasonNotToOverwrite(c.Release, crd, live)
	if reason == "" {
		return change.Is(objects.Update, "is in the chart's crds/")
	}
	isAlike := len(drift.Unmet("", drift.Stated(crd).Object["spec"], live.Object["spec"])) == 0 && firstLoss(crd, live) == ""
	if isAlike && (ownership.Holder{Installation: c.Release}).Rival(live) == "" {
		return change.Is(objects.Keep, "is as the chart has it")
	}
	return change.Is(objects.Leave, "of the chart's crds/ is left as it is, since %s", reason).WithWarning()
}

// Apply writes the CRDs that nothing else manages, and waits until they are served.
func (c CRDs) Apply(ctx context.Context, cluster *kube.Cluster) (changes objects.ChangeSet, err error) {
	if err := cluster.Place(ctx, "default", c.Objects...); err != nil {
		return nil, err
	}
	for _, crd := range c.Objects {
		var change objects.Change
		err := kube.WhileContended(func() (err error) {
			change, err = c.applyOne(ctx, cluster, crd)
			return err
		})
		if err != nil {
			return changes, fmt.Errorf("applying %s: %w", kube.RefOf(crd), err)
		}
		changes = append(changes, change)
	}
	changes.Log(ctx)
	if c.Skip {
		return changes, nil
	}
	return changes, cluster.WaitFor(ctx, changes.Refs(), c.Timeout, func(ctx context.Context, ref kube.Ref) (bool, error) {
		return isServed(ctx, cluster, ref)
	})
}

func (c CRDs) applyOne(ctx context.Context, cluster *kube.Cluster, crd *kube.Object) (objects.Change, error) {
	live, err := cluster.Get(ctx, kube.RefOf(crd))
	change := c.decide(crd, live)
	switch {
	case c.Skip && apierrors.IsForbidden(err):
		// A runner that may not read a CRD has not installed it either.
		return change, nil
	case err != nil:
	case change.Action == objects.UpdateMark:
		_, err = cluster.PatchIfUnchanged(ctx, live, kube.AnnotationPatch(nil, c.mark()))
	case change.Writes():
		_, err = c.write(ctx, cluster, crd, live, false)
	}
	return change, err
}

func (c CRDs) mark() map[string]string {
	return map[string]string{crdsKey: c.Release.String()}
}

// Preview tells what Apply would do.
func (c CRDs) Preview(ctx context.Context, cluster *kube.Cluster) (effects []preview.Effect, err error) {
	if c.Skip {
		return nil, nil
	}
	if err := cluster.Place(ctx, "default", c.Objects...); err != nil {
		return nil, err
	}
	for _, crd := range c.Objects {
		live, err := cluster.Get(ctx, kube.RefOf(crd))
		if err != nil {
			return nil, err
		}
		effect := preview.Effect{Change: c.decide(crd, live)}
		if live != nil {
			effect.Before = preview.ForDiff(live)
			effect.After = preview.ForDiff(live)
		}
		if effect.Writes() {
			effect.Learn(dryrun.Ask(ctx, func(ctx context.Context) (*kube.Object, error) { return c.write(ctx, cluster, crd, live, true) }))
		}
		effects = append(effects, effect)
	}
	return effects, nil
}

func (c CRDs) write(ctx context.Context, cluster objects.Cluster, crd, live *kube.Object, dryRun bool) (*kube.Object, error) {
	target := drift.Stated(crd)
	if live != nil {
		drift.KeepControllerFields(target, live, nil)
		patch, err := drift.MergePatch(live, ownership.WithoutDroppedConversion(target, live))
		if patch != nil && !dryRun {
			live, err = cluster.PatchIfUnchanged(ctx, live, patch)
		}
		if err != nil {
			return nil, err
		}
	}
	kube.Annotate(target, c.mark())
	kube.OnlyIfUnchanged(target, live)
	// Being lenient accepts unknown fields, as Helm does.
	return cluster.Write(ctx, target, kube.WriteOptions{Manager: kube.FieldManager, Lenient: true, DryRun: dryRun})
}

// isServed tells whether a CRD is established and shows in discovery, which follows a moment later.
func isServed(ctx context.Context, cluster objects.Cluster, ref kube.Ref) (bool, error) {
	crd, err := cluster.Get(ctx, ref)
	if crd == nil || !ref.IsCRD() {
		return crd != nil, err
	}
	kind := kube.KindDefinedBy(crd)
	for _, version := range kube.Items(crd, "spec", "versions") {
		if version.Object["served"] != true {
			continue
		}
		served, err := cluster.Serves(ctx, kube.Ref{APIVersion: kind.Group + "/" + kube.Text(version, "name"), Kind: kind.Kind})
		if !served {
			return false, err
		}
	}
	return kube.ConditionOf(crd, "Established").Holds(), nil
}
