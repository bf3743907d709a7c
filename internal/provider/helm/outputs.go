package helm

import (
	"cmp"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/helm/release"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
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
func (m *model) setApplied(applied release.State) {
	m.ChartDigest = shared.NullIfEmpty(applied.ChartDigest)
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
		live.Metadata.Values = known.Values
		live.Metadata.Notes = known.Notes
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

// promisedMetadata has what an apply cannot change, and the version if that is known.
func (m *model) promisedMetadata(version types.String) types.Object {
	unknown := types.StringUnknown()
	return types.ObjectValueMust(metadataTypes, map[string]attr.Value{
		"name": m.Name, "namespace": m.Namespace, "notes": unknown, "chart": unknown, "version": version, "app_version": unknown, "values": unknown,
		"revision": types.Int64Unknown(), "first_deployed": types.Int64Unknown(), "last_deployed": types.Int64Unknown(),
	})
}

// catchUpOnMetadata updates `metadata` in state with what the last apply could not put there, because the plan had fixed
// it.
func (m *model) catchUpOnMetadata(d shared.Decoder, r *record) {
	if r.LateNotes != nil {
		r.LateMetadata = new(shared.OrZero(m.metadata(d)))
		r.LateMetadata.Notes = *r.LateNotes
	}
	if r.LateMetadata != nil {
		m.setMetadata(d, *r.LateMetadata)
	}
	r.LateMetadata = nil
	r.LateNotes = nil
}

// redactAgain hides the secrets that another provider, or an earlier release of this one, left in `metadata.values`.
func (m *model) redactAgain(d shared.Decoder, seen release.Observation) {
	text, _ := m.Metadata.Attributes()["values"].(types.String)
	var values input.Values
	err := json.Unmarshal([]byte(text.ValueString()), &values)
	if err != nil || len(values) == 0 {
		return
	}
	redacted, secrets := chart.Values{}.Redact(values, seen.InSecrets)
	redacted = chart.RedactKeys(redacted, seen.SecretKeys)
	secrets = append(secrets, seen.SecretKeys...)
	encoded, err := release.EncodeValues(redacted)
	if err != nil || chart.SameValues(redacted, values) {
		return
	}
	metadata := m.metadata(d)
	metadata.Values = encoded
	metadata.Notes = secrets.Hide(metadata.Notes)
	m.setMetadata(d, *metadata)
}

// setImported gives an import the values that run, as far as a plan may show them: an import is not told which of
// them the configuration declares sensitive.
func (m *model) setImported(d shared.Decoder, seen release.Observation, mode diff.Mode) {
	redacted, _ := chart.Values{}.Redact(seen.Values, seen.InSecrets)
	if mode != diff.Full {
		redacted = chart.RedactAll(redacted)
	}
	encoded, err := release.EncodeValues(redacted)
	shown := chart.WithoutRedacted(redacted)
	text, textErr := input.ToYAML(shown)
	shared.Report(d.Diags, "", cmp.Or(err, textErr))
	seen.Metadata.Values = encoded
	m.setMetadata(d, seen.Metadata)
	if len(shown) > 0 {
		m.Values = shared.StringList([]string{string(text)})
	}
}
