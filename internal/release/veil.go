package release

import (
	"cmp"
	"slices"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/chart"
	"github.com/capt-project/terraform-provider-capt/internal/diff"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/release/engine"
)

// drawVeil works out which values the diff may show. A provider is not told which inputs are sensitive, and a chart may
// encode or hash them. So each side is rendered again with them disguised: what then stays the same is public.
func (p *preview) drawVeil() error {
	veil, last := &p.report.Veil, p.history.Last()
	veil.Secrets = slices.Concat(p.Values.Secrets(), p.Before.Secrets())
	if last == nil || p.Mode == diff.Off {
		return nil
	}
	// The objects of a release whose last revision failed may have the values of any revision since the last good one.
	veil.ShowsRest = p.Mode == diff.Full && (last.Status == engine.Deployed || len(veil.Secrets) == 0)
	if p.draft.Revision != nil {
		if err := p.findUnstable(); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(p.report.Effects, func(effect objects.Effect) bool { return effect.Action == objects.Update }) {
		return nil
	}
	// What is in a chart's crds/ is not rendered.
	for _, effect := range p.report.Effects {
		if effect.Ref.IsCRD() && effect.After != nil && effect.Before != nil && !objects.IsReleases(effect.After) {
			veil.Public = veil.Public.With(diff.LeavesOf([]*kube.Object{effect.Before, effect.After}))
		}
	}
	if p.draft.Revision != nil {
		if err := p.unveil(p.draft.Revision, p.loaded); err != nil {
			return err
		}
	}
	return p.unveil(last, last.Chart(p.loaded))
}

// findUnstable renders a second time, in another second so that `now` differs too.
func (p *preview) findUnstable() error {
	if len(p.report.Effects) == 0 {
		return nil
	}
	time.Sleep(time.Until(p.drafted.Truncate(time.Second).Add(time.Second)))
	again, err := p.session.Draft(p.loaded, p.values, p.previous)
	if err != nil {
		return fault(err)
	}
	first, firstErr := p.objectsOf(p.draft.Revision)
	second, secondErr := p.objectsOf(again.Revision)
	if err := cmp.Or(firstErr, secondErr); err != nil {
		return err
	}
	p.report.Veil.Unstable = diff.LeavesOf(first).Without(diff.LeavesOf(second))
	p.report.RandomNames = kube.Without(kube.RefsOf(first), kube.RefsOf(second))
	return nil
}

// unveil adds what one revision shows and hides.
func (p *preview) unveil(revision *engine.Revision, rendered *chart.Chart) error {
	written, err := kube.Decode(revision.Manifest)
	if err != nil {
		return err
	}
	veil, contents := &p.report.Veil, secretsOf(revision, written)
	secrets := p.secretsAmong(revision.Values, contents)
	veil.Contents = slices.Concat(veil.Contents, contents, secrets)
	if p.Mode == diff.Safe {
		veil.Suspects = append(veil.Suspects, chart.Strings(revision.Values)...)
		secrets = append(secrets, chart.Strings(revision.Values)...)
	} else if len(secrets) == 0 && !rendered.MayReadCluster() {
		return nil
	}
	public := diff.LeavesOf(p.session.Sketch(engine.Sketch{
		Chart: rendered, Values: chart.Disguise(revision.Values, secrets), Number: revision.Number, Blind: p.Mode == diff.Safe,
	}))
	veil.Public, veil.Private = veil.Public.With(public), veil.Private.With(diff.LeavesOf(written).Without(public))
	return nil
}

// secretsAmong returns the values of a revision that are declared sensitive, or plainly are.
func (p *preview) secretsAmong(values input.Values, inSecrets input.Secrets) input.Secrets {
	_, now := p.Values.Cloak(values, inSecrets)
	_, before := p.Before.Cloak(values, inSecrets)
	secrets := slices.Concat(now, before)
	if p.adopts() || p.Mode != diff.Full {
		return secrets
	}
	// What a revision of ours has and neither configuration shows came from set_wo, or from an apply that failed.
	configured, _ := p.Values.Merge(nil)
	earlier, _ := p.Before.Merge(nil)
	known := slices.Concat(chart.Strings(configured), chart.Strings(earlier))
	return append(secrets, slices.DeleteFunc(chart.Strings(values), func(text string) bool { return slices.Contains(known, text) })...)
}
