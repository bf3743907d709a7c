package patch

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	fieldpatch "github.com/capt-project/terraform-provider-capt/internal/objects/patch"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// goal is the fields that a change aims at.
type goal struct {
	*lifecycle.Change[model, record]
}

func (resourceType) Goal(c *lifecycle.Change[model, record]) lifecycle.Goal { return goal{c} }

func (g goal) patch() fieldpatch.Patch { return patchOf(g.Instance) }

func (g goal) Wants() []claims.Want {
	if g.Model.YAML.IsUnknown() || g.Model.MergeLists.IsUnknown() {
		return nil
	}
	patch := g.patch()
	wants := []claims.Want{}
	mayShare := patch.SharedFields()
	for _, field := range patch.Fields() {
		wants = append(wants, claims.Want{Name: claims.NameOf(field), Title: field.String(), Shared: slices.Contains(mayShare, field)})
	}
	return wants
}

func (g goal) Differs() bool { return !shared.Same(g.Model.contentModel, g.Prior.Model.contentModel) }

func (g goal) Consequences() lifecycle.Consequences {
	return lifecycle.Consequences{Replacing: g.ReplacedByCluster(), Drops: kube.Without(patchOf(g.Prior).Fields(), g.patch().Fields())}
}

func (g goal) Promise() {
	if !g.Model.YAML.IsUnknown() {
		g.Model.ID = types.StringValue(kube.RefOf(g.patch().Want).String())
	}
}

// steps is what both the preview and the apply go through. A patch that now names another object restores the
// earlier one first.
func (g goal) steps() []fieldpatch.Patch {
	patch := g.patch()
	undoing := undoingOf(g.Instance)
	if isSameObject(patch.Want, undoing.Want) {
		return []fieldpatch.Patch{patch}
	}
	return []fieldpatch.Patch{undoing, patch}
}

// isSameObject tells whether two patches are for one object. Either may leave out a namespace that the other has.
func isSameObject(a, b *kube.Object) bool {
	names := func(a, b *kube.Object) bool {
		return len(objects.Dropped([]kube.Ref{kube.RefOf(a)}, []*kube.Object{b})) == 0
	}
	return names(a, b) || names(b, a)
}

func (g goal) Preview() lifecycle.Preview {
	if g.Model.YAML.IsUnknown() {
		return lifecycle.Preview{Unknown: "yaml", InCluster: g.preview}
	}
	return lifecycle.Preview{Title: "Patch of " + kube.RefOf(g.patch().Want).String(), InCluster: g.preview}
}

func (g goal) preview(ctx context.Context, cluster *kube.Cluster) (report diff.Report, err error) {
	report.Redaction = diff.Redaction{ShowsRest: g.PlanDiff == diff.Full, ShowsNames: true}
	for i, step := range slices.Backward(g.steps()) {
		effects, notes, err := step.Preview(ctx, cluster)
		if err != nil {
			return report, err
		}
		if len(effects) == 0 && i == len(g.steps())-1 {
			report.Headline = "waits for the object, which does not exist yet"
		}
		report.Effects = append(report.Effects, effects...)
		report.Notes = append(report.Notes, notes...)
	}
	return report, nil
}

func (g goal) Converge(ctx context.Context, cluster *kube.Cluster) (err error) {
	var result fieldpatch.Result
	for _, step := range g.steps() {
		result, err = send(ctx, cluster, g.Instance, step)
		g.Touched = g.Touched || result.Sent
		if err != nil {
			return err
		}
	}
	patch := g.patch()
	err = shared.Expectations(g.Decoder, g.Model.WaitFor).Await(ctx, cluster, []kube.Ref{result.Ref}, patch.Timeout)
	if err != nil || !patch.Holder.Unfinished {
		return err
	}
	// A create notes on the object that it has finished.
	patch.Holder.Unfinished = false
	_, err = send(ctx, cluster, g.Instance, patch)
	return err
}
