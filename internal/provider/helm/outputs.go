package helm

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/chart"
	"github.com/capt-project/terraform-provider-capt/internal/diff"
	"github.com/capt-project/terraform-provider-capt/internal/input"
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
	d.Add(diags)
	m.Metadata = value
}

// setApplied fills in what the plan left unknown.
func (m *model) setApplied(d shared.Decoder, applied release.State) {
	m.ChartDigest = shared.NullIfEmpty(applied.ChartDigest)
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

// setObserved records a refresh.
func (m *model) setObserved(d shared.Decoder, live release.State) {
	m.Status = types.StringValue(live.Status)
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

// promisedMetadata keeps long notes as they are, so that Terraform does not print them.
func (m *model) promisedMetadata(prior release.Metadata) types.Object {
	unknown := types.StringUnknown()
	notes := unknown
	if strings.Count(prior.Notes, "\n") > mostNoteLines {
		notes = types.StringValue(prior.Notes)
	}
	return types.ObjectValueMust(metadataTypes, map[string]attr.Value{
		"name": m.Name, "namespace": m.Namespace, "notes": notes, "chart": unknown, "version": unknown, "app_version": unknown, "values": unknown,
		"revision": types.Int64Unknown(), "first_deployed": types.Int64Unknown(), "last_deployed": types.Int64Unknown(),
	})
}

// holdNotesBack gives what was applied the notes that were promised, and keeps the true ones for the next refresh.
func (m *model) holdNotesBack(applied *release.Metadata, r *record) {
	promised, _ := m.Metadata.Attributes()["notes"].(types.String)
	if promised.ValueString() != "" && promised.ValueString() != applied.Notes {
		r.LateNotes, applied.Notes = new(applied.Notes), promised.ValueString()
	}
}

// catchUpOnNotes undoes holdNotesBack.
func (m *model) catchUpOnNotes(d shared.Decoder, r *record) {
	if r.LateNotes != nil {
		metadata := shared.OrZero(m.metadata(d))
		metadata.Notes, r.LateNotes = *r.LateNotes, nil
		m.setMetadata(d, metadata)
	}
}

// recloak hides the secrets that another provider, or an earlier release of this one, left in `metadata.values`.
func (m *model) recloak(d shared.Decoder, seen release.Observation) {
	text, _ := m.Metadata.Attributes()["values"].(types.String)
	var values input.Values
	err := json.Unmarshal([]byte(text.ValueString()), &values)
	if err != nil || len(values) == 0 {
		return
	}
	cloaked, secrets := chart.Values{}.Cloak(values, seen.InSecrets)
	cloaked, secrets = chart.CloakKeys(cloaked, seen.SecretKeys), append(secrets, seen.SecretKeys...)
	encoded, err := release.EncodeValues(cloaked)
	if err != nil || chart.SameValues(cloaked, values) {
		return
	}
	metadata := m.metadata(d)
	metadata.Values, metadata.Notes = encoded, secrets.Hide(metadata.Notes)
	m.setMetadata(d, *metadata)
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
	text, textErr := input.ToYAML(shown)
	shared.Report(d.Diags, "", cmp.Or(err, textErr))
	seen.Metadata.Values = encoded
	m.setMetadata(d, seen.Metadata)
	if len(shown) > 0 {
		m.Values = shared.StringList([]string{string(text)})
	}
}
