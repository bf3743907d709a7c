package helm

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"sigs.k8s.io/yaml"

	"github.com/capt-project/terraform-provider-capt/internal/chart"
	"github.com/capt-project/terraform-provider-capt/internal/diff"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
	"github.com/capt-project/terraform-provider-capt/internal/release"
)

var metadataTypes = map[string]attr.Type{
	"name": types.StringType, "namespace": types.StringType, "revision": types.Int64Type,
	"chart": types.StringType, "version": types.StringType, "app_version": types.StringType,
	"first_deployed": types.Int64Type, "last_deployed": types.Int64Type, "notes": types.StringType, "values": types.StringType,
}

func (m *model) setMetadata(d shared.Decoder, metadata release.Metadata) {
	value, diags := types.ObjectValueFrom(d.Ctx, metadataTypes, metadata)
	if d.OK(diags) {
		m.Metadata = value
	}
}

// setApplied fills in what the plan left unknown.
func (m *model) setApplied(d shared.Decoder, applied release.State) {
	m.Objects, m.ChartDigest = shared.RefList(applied.Objects), shared.NullIfEmpty(applied.ChartDigest)
	m.Manifest, m.Resources = types.StringNull(), types.MapNull(types.StringType)
	m.Metadata = types.ObjectNull(metadataTypes)
	if !m.HandsOff.ValueBool() {
		m.setMetadata(d, applied.Metadata)
	}
	if m.Version.IsUnknown() {
		m.Version = shared.NullIfEmpty(applied.Metadata.Version)
	}
	// Under ignore_changes the planned status is the old one and must stay. The next refresh corrects it.
	if m.Status.IsUnknown() {
		m.Status = shared.NullIfEmpty(applied.Status)
	}
}

// setObserved records a refresh. The inventory only grows, so that a destroy finds what a lost record listed.
func (m *model) setObserved(d shared.Decoder, live release.State) {
	m.Status, m.Objects = types.StringValue(live.Status), shared.RefList(kube.Union(shared.RefsIn(m.Objects), live.Objects))
	if live.Status == release.StatusMissing {
		return
	}
	if known := m.metadata(d); known != nil {
		live.Metadata.Values, live.Metadata.Notes = known.Values, known.Notes
	}
	m.setMetadata(d, live.Metadata)
	if m.Version.IsNull() {
		m.Version = types.StringValue(live.Metadata.Version)
	}
	if m.Chart.IsNull() {
		m.Chart = types.StringValue(live.Metadata.Chart)
	}
}

func (m *model) metadata(d shared.Decoder) *release.Metadata {
	return shared.Object[release.Metadata](d, m.Metadata)
}

// mostNoteLines is how many lines of a chart's notes a plan prints for an output that becomes unknown.
const mostNoteLines = 8

// planOutputs keeps as much known as rests on the configuration and the state alone, and so is the same when the apply
// plans again.
func planOutputs(p *plan) outputsModel {
	m, unknown := p.Planned, types.StringUnknown()
	outputs := outputsModel{
		Metadata: types.ObjectUnknown(metadataTypes), Objects: shared.UnknownRefs(), ChartDigest: unknown,
		Manifest: types.StringNull(), Resources: types.MapNull(types.StringType),
	}
	if shared.IsKnown(p.Ctx, m.Chart, m.Repository) && !m.source().IsLocal() {
		outputs.ChartDigest = types.StringNull()
	}
	prior := p.State.metadata(p.Decoder)
	if prior == nil || !m.HandsOff.Equal(types.BoolValue(false)) {
		return outputs
	}
	notes := unknown
	if strings.Count(prior.Notes, "\n") > mostNoteLines {
		notes = types.StringValue(prior.Notes)
	}
	outputs.Objects = shared.PlanObjects(p.State.Objects, p.Private)
	outputs.Metadata = types.ObjectValueMust(metadataTypes, map[string]attr.Value{
		"name": m.Name, "namespace": m.Namespace, "notes": notes, "chart": unknown, "version": unknown, "app_version": unknown, "values": unknown,
		"revision": types.Int64Unknown(), "first_deployed": types.Int64Unknown(), "last_deployed": types.Int64Unknown(),
	})
	return outputs
}

// holdBack gives the outputs of an update the values that were planned, and keeps the true ones for the next refresh.
func (m *model) holdBack(d shared.Decoder, planned outputsModel, private *shared.Private) {
	private.HoldBack(&m.Objects, planned.Objects)
	notes, _ := planned.Metadata.Attributes()["notes"].(types.String)
	if metadata := m.metadata(d); notes.ValueString() != "" && metadata.Notes != notes.ValueString() {
		private.LateNotes, metadata.Notes = new(metadata.Notes), notes.ValueString()
		m.setMetadata(d, *metadata)
	}
}

// catchUp undoes holdBack.
func (m *model) catchUp(d shared.Decoder, private *shared.Private) (changed bool) {
	changed = private.CatchUp(&m.Objects) || private.LateNotes != nil
	if private.LateNotes != nil {
		metadata := shared.OrZero(m.metadata(d))
		metadata.Notes, private.LateNotes = *private.LateNotes, nil
		m.setMetadata(d, metadata)
	}
	return changed
}

// recloak hides the secrets that another provider, or an earlier release of this one, left in `metadata.values`.
func (m *model) recloak(d shared.Decoder, inSecrets input.Secrets) (changed bool) {
	text, _ := m.Metadata.Attributes()["values"].(types.String)
	var values input.Values
	if json.Unmarshal([]byte(text.ValueString()), &values) != nil || len(values) == 0 {
		return false
	}
	cloaked, secrets := chart.Values{}.Cloak(values, inSecrets)
	encoded, err := release.EncodeValues(cloaked)
	if err != nil || chart.SameValues(cloaked, values) {
		return false
	}
	metadata := m.metadata(d)
	metadata.Values, metadata.Notes = encoded, secrets.Hide(metadata.Notes)
	m.setMetadata(d, *metadata)
	return true
}

// setImported gives an import the values that run, as far as a plan may show them: an import is not told which of
// them the configuration declares sensitive.
func (m *model) setImported(d shared.Decoder, seen release.Observation, mode diff.Mode) {
	cloaked, _ := chart.Values{}.Cloak(seen.Values, seen.InSecrets)
	if mode != diff.Full {
		cloaked = chart.CloakAll(cloaked)
	}
	encoded, err := release.EncodeValues(cloaked)
	shown := chart.WithoutCloaked(cloaked)
	text, textErr := yaml.Marshal(shown)
	if shared.Report(d.Diags, "", cmp.Or(err, textErr)) {
		return
	}
	seen.Metadata.Values = encoded
	m.setMetadata(d, seen.Metadata)
	if len(shown) > 0 {
		m.Values = shared.StringList([]string{string(text)})
	}
}
