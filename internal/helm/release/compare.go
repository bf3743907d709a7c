package release

import (
	"errors"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
)

// digestInputs covers all that shapes a revision, but for the values, which the record holds itself. A pinned chart is
// not downloaded for it. Changing what goes in gives every release one more revision at its next update.
func (op *operation) digestInputs() (string, error) {
	identity := []string{op.Source.Repository, op.Source.Chart, strings.TrimPrefix(op.Source.Version, "v")}
	if !op.Source.HasVersions() || !op.Source.IsExact() {
		loaded, err := op.charts.Load(op.ctx, op.Source)
		if err != nil {
			return "", err
		}
		identity[2] = strings.TrimPrefix(loaded.Version, "v")
		if op.Source.IsLocal() {
			identity = []string{loaded.Digest}
		}
	}
	var err error
	op.filesDigest, err = op.PostRender.DigestFiles()
	if op.filesDigest != "" {
		identity = append(identity, op.filesDigest)
	}
	if len(op.Patches) > 0 {
		identity = append(identity, input.Digest(op.Patches))
	}
	return input.Digest(identity, op.PostRender, op.Description, op.SubchartNotes, op.SkipCRDs, op.UpgradeCRDs), err
}

// difference says how a deployed revision is not what is wanted, or is "".
func (op *operation) difference(revision *engine.Revision, inputs string) (string, error) {
	values, err := op.Values.Merge(keptValues(op.history, op.Applied))
	if err != nil {
		return "", err
	}
	if op.ReuseValues {
		values = chart.Reuse(values, revision.Values)
	}
	switch recorded := revision.Labels[fingerprintLabel]; {
	case !chart.SameValues(values, revision.Values):
		return "the values differ", nil
	case recorded == "":
		return op.differenceOfAdopted(revision, values)
	case recorded != fingerprint(inputs, revision):
		return "the chart or its settings differ, or somebody else made the revision", nil
	case holderOf(op.history).id == LegacyID && op.PostRender != nil:
		// State format 0 gave an adopted revision its fingerprint without looking at the post-renderer.
		return op.differenceInRendering(revision, values)
	}
	return "", nil
}

// differenceOfAdopted compares a revision that somebody else made.
func (op *operation) differenceOfAdopted(revision *engine.Revision, values input.Values) (string, error) {
	loaded, err := op.charts.Load(op.ctx, op.Source)
	if err != nil {
		return "", err
	}
	sameChart, err := revision.IsOf(loaded, values, op.Source.IsLocal() && !op.ReuseValues)
	switch {
	case err != nil || !sameChart:
		return "the chart differs", err
	case op.Description != "" && op.Description != revision.Description:
		return "the description differs", nil
	case op.PostRender != nil, len(op.Patches) > 0, op.WasPostRendered, op.Source.IsLocal() && loaded.HasSubcharts:
		return op.differenceInRendering(revision, values)
	}
	return "", nil
}

// differenceInRendering compares a revision with a fresh render. That finds what a record does not hold: the
// post-renderer and the subcharts.
func (op *operation) differenceInRendering(revision *engine.Revision, values input.Values) (string, error) {
	loaded, err := op.charts.Load(op.ctx, op.Source)
	if err != nil {
		return "", err
	}
	installed, upgraded, err := op.session.DryRun(loaded, values, revision)
	if err != nil {
		return "", err
	}
	recorded, recordedErr := op.objectsOf(revision)
	first, firstErr := op.objectsOf(installed)
	second, secondErr := op.objectsOf(upgraded)
	if err := errors.Join(recordedErr, firstErr, secondErr); err != nil || drift.IsRenderedBy(recorded, first, second) {
		return "", err
	}
	return "the chart renders other objects than the revision has", nil
}
