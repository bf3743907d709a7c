package release

import (
	"cmp"
	"slices"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// decideRedaction works out which values the diff may show. A provider is not told which inputs are sensitive, and a chart may
// encode or hash them. So each side is rendered again with them disguised: what then stays the same is public.
func (f *previewer) decideRedaction() error {
	redaction := &f.report.Redaction
	last := f.history.Last()
	redaction.Secrets = slices.Concat(f.Values.Secrets(), f.Before.Secrets())
	if last == nil || f.Mode == diff.Off {
		return nil
	}
	// The objects of a release whose last revision failed may have the values of any revision since the last good one.
	redaction.ShowsRest = f.Mode == diff.Full && (last.Status == engine.Deployed || len(redaction.Secrets) == 0)
	if f.draft.Revision != nil {
		if err := f.findUnstable(); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(f.report.Effects, func(effect preview.Effect) bool { return effect.Action == objects.Update }) {
		return nil
	}
	// What is in a chart's crds/ is not rendered.
	for _, effect := range f.report.Effects {
		exists := effect.Before != nil && effect.After != nil
		if exists && effect.Ref.IsCRD() && !installers.IsMarked(effect.After) {
			redaction.Public = redaction.Public.With(diff.LeavesOf([]*kube.Object{effect.Before, effect.After}))
		}
	}
	if f.draft.Revision != nil {
		if err := f.addShownValues(f.draft.Revision, f.loaded); err != nil {
			return err
		}
	}
	return f.addShownValues(last, last.Chart(f.loaded))
}

// findUnstable finds the values that differ on every render. It renders again in another second, so that `now` differs
// too.
func (f *previewer) findUnstable() error {
	if len(f.report.Effects) == 0 {
		return nil
	}
	time.Sleep(time.Until(f.drafted.Truncate(time.Second).Add(time.Second)))
	again, err := f.session.Draft(f.loaded, f.values, f.previous)
	if err != nil {
		return fault(err)
	}
	first, firstErr := f.objectsOf(f.draft.Revision)
	second, secondErr := f.objectsOf(again.Revision)
	if err := cmp.Or(firstErr, secondErr); err != nil {
		return err
	}
	f.report.Redaction.Unstable = diff.LeavesOf(first).Without(diff.LeavesOf(second))
	f.report.RandomNames = kube.Without(kube.RefsOf(first), kube.RefsOf(second))
	return nil
}

// addShownValues adds to the redaction the values of one revision that may be shown, and those that may not.
func (f *previewer) addShownValues(revision *engine.Revision, rendered *chart.Chart) error {
	written, err := kube.Decode(revision.Manifest)
	if err != nil {
		return err
	}
	redaction := &f.report.Redaction
	contents := secretsOf(revision, written)
	secrets := f.secretsAmong(revision.Values, contents)
	redaction.Contents = slices.Concat(redaction.Contents, contents, secrets)
	if len(secrets)+len(f.secretKeys()) > 0 {
		redaction.OfSecrets = redaction.OfSecrets.With(diff.LeavesOf(written).Without(f.sketchWithout(secrets, revision, rendered)))
	}
	if f.Mode == diff.Safe {
		redaction.Suspects = append(redaction.Suspects, chart.Strings(revision.Values)...)
		secrets = append(secrets, chart.Strings(revision.Values)...)
	} else if len(secrets)+len(f.secretKeys()) == 0 && !rendered.MayReadCluster() {
		return nil
	}
	public := f.sketchWithout(secrets, revision, rendered)
	redaction.Public = redaction.Public.With(public)
	redaction.Private = redaction.Private.With(diff.LeavesOf(written).Without(public))
	return nil
}

// sketchWithout returns the values that a revision's objects have whatever the secrets are.
func (f *previewer) sketchWithout(secrets redact.Secrets, revision *engine.Revision, rendered *chart.Chart) diff.Leaves {
	values := chart.DisguiseKeys(chart.Disguise(revision.Values, secrets), f.secretKeys())
	return diff.LeavesOf(f.session.Sketch(engine.Sketch{Chart: rendered, Values: values, Number: revision.Number, Blind: f.Mode == diff.Safe}))
}

// secretsAmong returns the values of a revision that are declared sensitive, or plainly are.
func (f *previewer) secretsAmong(values input.Values, inSecrets redact.Secrets) redact.Secrets {
	_, now := f.Values.Redact(values, inSecrets)
	_, before := f.Before.Redact(values, inSecrets)
	secrets := slices.Concat(now, before)
	if f.adopts() || f.Mode != diff.Full {
		return secrets
	}
	// What a revision of ours has and neither configuration shows came from set_wo, or from an apply that failed.
	configured, _ := f.Values.Merge(nil)
	earlier, _ := f.Before.Merge(nil)
	known := slices.Concat(chart.Strings(configured), chart.Strings(earlier))
	return append(secrets, slices.DeleteFunc(chart.Strings(values), func(text string) bool { return slices.Contains(known, text) })...)
}

// secretKeys returns the keys of `values_sensitive` that are secrets themselves, in the configuration and in state.
func (f *previewer) secretKeys() redact.Secrets {
	return slices.Concat(f.redactor(f.Values).SecretKeys(), f.redactor(f.Before).SecretKeys())
}
