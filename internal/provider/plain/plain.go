// Package plain is what capt_manifests and capt_object have in common: both apply objects just as the user writes them.
package plain

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
	"github.com/capt-project/terraform-provider-capt/internal/objects/readiness"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Handling has the attributes that say how work is done. Changing them calls for no work.
type Handling struct {
	Wait               types.Bool  `tfsdk:"wait"`
	Timeout            types.Int64 `tfsdk:"timeout"`
	TakeOwnership      types.Bool  `tfsdk:"take_ownership"`
	StrictAdoption     types.Bool  `tfsdk:"strict_adoption"`
	RecreateImmutable  types.Bool  `tfsdk:"recreate_immutable"`
	Foreground         types.Bool  `tfsdk:"foreground_deletion"`
	ForgetsTerminating types.Bool  `tfsdk:"forget_if_terminating"`
}

// Attributes returns the schema of Handling, and of `cluster` and `drift`.
func Attributes() shared.Attributes {
	return shared.Attributes{
		"cluster":         shared.ClusterAttribute(shared.OwnCluster),
		"drift":           shared.DriftAttribute(shared.AboutDrift),
		"wait":            shared.BoolOr(true, "Wait until the objects are ready. Either way a destroy waits until they are gone."),
		"timeout":         shared.CountOr(300, "Seconds to wait."),
		"take_ownership":  shared.BoolOr(false, "Adopt objects that already exist. It takes once: only switching it on takes back an object that was lost."),
		"strict_adoption": lifecycle.StrictAdoptionAttribute(),
		"recreate_immutable": shared.OptionalBool("Delete and create an object whose change the server refuses as immutable. " +
			"Never a Namespace, CRD, volume or claim, nor a StatefulSet whose claims would go with it. Default: `false`."),
		"foreground_deletion":   shared.BoolOr(false, "When deleting an object, also wait for those that it owns, such as a NodePool's nodes."),
		"forget_if_terminating": shared.OptionalBool("Makes a deleted object that a finalizer still holds after `timeout` a warning. It then leaves the state."),
	}
}

// Tune adds the settings to an intent.
func (h Handling) Tune(intent objects.Intent) objects.Intent {
	intent.IsPlain = true
	intent.RecreateImmutable = h.RecreateImmutable.ValueBool()
	intent.Timeout = shared.Seconds(h.Timeout)
	intent.Removal = objects.Removal{Foreground: h.Foreground.ValueBool(), ForgetsTerminating: h.ForgetsTerminating.ValueBool()}
	return intent
}

// Work is one apply.
type Work struct {
	Handling
	Intent  objects.Intent
	WaitFor readiness.Expectations
	// Preview is asked only for strict_adoption.
	Preview func(context.Context, *kube.Cluster) (diff.Report, error)
	// Absorb gets each result, also before an error.
	Absorb func(objects.Result)
}

// Do writes the objects, waits for them, and records that a create has ended.
func (w Work) Do(ctx context.Context, cluster *kube.Cluster) (objects.Result, error) {
	mayAdopt := w.Intent.Take != objects.TakeNothing || w.Intent.Inventory.Imported
	if w.StrictAdoption.ValueBool() && mayAdopt {
		if err := lifecycle.CheckAdoption(w.Preview(ctx, cluster)); err != nil {
			return objects.Result{}, err
		}
	}
	w.Intent.Await = func(ctx context.Context, applied objects.Result) error { return w.await(ctx, cluster, applied) }
	result, err := objects.Apply(ctx, cluster, w.Intent)
	w.Absorb(result)
	objects.NoteFailedJobs(ctx, cluster, w.Intent.Holder, result.Present, err)
	switch {
	case err != nil && w.Intent.Holder.Unfinished && len(result.Inventory.Refs) > 0:
		return result, fmt.Errorf("%w\nWhat was applied stays in the cluster, and the next apply continues it", err)
	case err != nil:
		return result, err
	}
	return result, objects.Finish(ctx, cluster, w.Intent.Holder, result)
}

func (w Work) await(ctx context.Context, cluster *kube.Cluster, applied objects.Result) error {
	if w.Wait.ValueBool() {
		if err := readiness.Wait(ctx, cluster, applied, w.Intent.Timeout); err != nil {
			return err
		}
	}
	return w.WaitFor.Await(ctx, cluster, applied.Present, w.Intent.Timeout)
}

// ClusterWide claims the objects that have turned out to have no namespace, whichever their documents name.
func ClusterWide(effects []preview.Effect) (wants []claims.Want) {
	for _, effect := range effects {
		if effect.IsWanted() && effect.Ref.Namespace == "" && effect.Action != objects.Defer {
			wants = append(wants, claims.WantOf(effect.Ref))
		}
	}
	return wants
}
