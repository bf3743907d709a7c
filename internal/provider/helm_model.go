package provider

import (
	"context"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/release"
)

type helmModel struct {
	lifecycleModel
	Name      types.String `tfsdk:"name"`
	Namespace types.String `tfsdk:"namespace"`
	Cluster   types.Object `tfsdk:"cluster"`
	Drift     types.Object `tfsdk:"drift"`
	HandsOff  types.Bool   `tfsdk:"hands_off"`
	Timeouts  types.Object `tfsdk:"timeouts"`

	Chart            types.String `tfsdk:"chart"`
	Repository       types.String `tfsdk:"repository"`
	Version          types.String `tfsdk:"version"`
	Devel            types.Bool   `tfsdk:"devel"`
	Username         types.String `tfsdk:"repository_username"`
	Password         types.String `tfsdk:"repository_password"`
	CAFile           types.String `tfsdk:"repository_ca_file"`
	CertFile         types.String `tfsdk:"repository_cert_file"`
	KeyFile          types.String `tfsdk:"repository_key_file"`
	PassCredentials  types.Bool   `tfsdk:"pass_credentials"`
	PlainHTTP        types.Bool   `tfsdk:"plain_http"`
	Verify           types.Bool   `tfsdk:"verify"`
	Keyring          types.String `tfsdk:"keyring"`
	DependencyUpdate types.Bool   `tfsdk:"dependency_update"`
	Lint             types.Bool   `tfsdk:"lint"`

	Values        types.List    `tfsdk:"values"`
	ValuesObject  types.Dynamic `tfsdk:"values_object"`
	Set           types.List    `tfsdk:"set"`
	SetList       types.List    `tfsdk:"set_list"`
	SetSensitive  types.List    `tfsdk:"set_sensitive"`
	SetWO         types.List    `tfsdk:"set_wo"`
	SetWORevision types.Int64   `tfsdk:"set_wo_revision"`
	ResetValues   types.Bool    `tfsdk:"reset_values"`
	ReuseValues   types.Bool    `tfsdk:"reuse_values"`
	PostRender    types.Object  `tfsdk:"postrender"`

	Atomic                   types.Bool   `tfsdk:"atomic"`
	CleanupOnFail            types.Bool   `tfsdk:"cleanup_on_fail"`
	CreateNamespace          types.Bool   `tfsdk:"create_namespace"`
	Description              types.String `tfsdk:"description"`
	DisableCRDHooks          types.Bool   `tfsdk:"disable_crd_hooks"`
	DisableOpenAPIValidation types.Bool   `tfsdk:"disable_openapi_validation"`
	DisableWebhooks          types.Bool   `tfsdk:"disable_webhooks"`
	ForceUpdate              types.Bool   `tfsdk:"force_update"`
	MaxHistory               types.Int64  `tfsdk:"max_history"`
	RecreatePods             types.Bool   `tfsdk:"recreate_pods"`
	RenderSubchartNotes      types.Bool   `tfsdk:"render_subchart_notes"`
	Replace                  types.Bool   `tfsdk:"replace"`
	SkipCRDs                 types.Bool   `tfsdk:"skip_crds"`
	UpgradeCRDs              types.Bool   `tfsdk:"upgrade_crds"`
	TakeOwnership            types.Bool   `tfsdk:"take_ownership"`
	UpgradeInstall           types.Bool   `tfsdk:"upgrade_install"`
	Timeout                  types.Int64  `tfsdk:"timeout"`
	Wait                     types.Bool   `tfsdk:"wait"`
	WaitForJobs              types.Bool   `tfsdk:"wait_for_jobs"`

	Status      types.String `tfsdk:"status"`
	Metadata    types.Object `tfsdk:"metadata"`
	Objects     types.List   `tfsdk:"objects"`
	ChartDigest types.String `tfsdk:"chart_digest"`
	Manifest    types.String `tfsdk:"manifest"`
	Resources   types.Map    `tfsdk:"resources"`
}

func (m *helmModel) id() release.ID {
	return release.ID{Namespace: m.Namespace.ValueString(), Name: m.Name.ValueString()}
}

func (m *helmModel) source() release.Source {
	return release.Source{
		Chart: strings.TrimSpace(m.Chart.ValueString()), Repository: strings.TrimSpace(m.Repository.ValueString()),
		Version: strings.TrimSpace(m.Version.ValueString()), Devel: m.Devel.ValueBool(),
		PlainHTTP: m.PlainHTTP.ValueBool(), Verify: m.Verify.ValueBool(), Keyring: m.Keyring.ValueString(),
		DependencyUpdate: m.DependencyUpdate.ValueBool(),
		Login: release.Login{
			Username: m.Username.ValueString(), Password: m.Password.ValueString(), PassCredentials: m.PassCredentials.ValueBool(),
			CAFile: m.CAFile.ValueString(), CertFile: m.CertFile.ValueString(), KeyFile: m.KeyFile.ValueString(),
		},
	}
}

func (m *helmModel) values(d decoder) release.Values {
	return release.Values{
		Files: elements[[]string](d, m.Values), Object: valuesObject(d, m.ValuesObject),
		Set: elements[[]release.Setting](d, m.Set), SetList: elements[[]release.ListSetting](d, m.SetList),
		Sensitive: elements[[]release.Setting](d, m.SetSensitive), WriteOnly: elements[[]release.Setting](d, m.SetWO),
	}
}

func (m *helmModel) spec(d decoder) release.Spec {
	return release.Spec{
		ID: m.id(), Source: m.source(), Values: m.values(d), Drift: orZero(object[kube.DriftPolicy](d, m.Drift)),
		Adopt: m.UpgradeInstall.ValueBool(), Inventory: refsIn(m.Objects),
		Options: release.Options{
			Atomic: m.Atomic.ValueBool(), CleanupOnFail: m.CleanupOnFail.ValueBool(), CreateNamespace: m.CreateNamespace.ValueBool(),
			DisableHooks: m.DisableWebhooks.ValueBool(), Force: m.ForceUpdate.ValueBool(), RecreatePods: m.RecreatePods.ValueBool(),
			Replace: m.Replace.ValueBool(), ReuseValues: m.ReuseValues.ValueBool() && !m.ResetValues.ValueBool(),
			SkipCRDs: m.SkipCRDs.ValueBool(), UpgradeCRDs: m.UpgradeCRDs.ValueBool(), SubchartNotes: m.RenderSubchartNotes.ValueBool(),
			TakeOwnership: m.TakeOwnership.ValueBool(), Wait: m.Wait.ValueBool(), WaitForJobs: m.WaitForJobs.ValueBool(),
			Description: m.Description.ValueString(), MaxHistory: int(m.MaxHistory.ValueInt64()),
			PostRender: object[release.PostRender](d, m.PostRender), Timeout: seconds(m.Timeout),
		},
	}
}

// limit returns an entry of `timeouts`, or zero.
func (m *helmModel) limit(operation string) time.Duration {
	text, _ := m.Timeouts.Attributes()[operation].(types.String)
	limit, _ := time.ParseDuration(text.ValueString())
	return limit
}

func (m *helmModel) within(ctx context.Context, operation string) (context.Context, context.CancelFunc) {
	if limit := m.limit(operation); limit > 0 {
		return context.WithTimeout(ctx, limit)
	}
	return context.WithCancel(ctx)
}

var helmMetadataTypes = helmMetadataAttribute().GetType().(types.ObjectType).AttrTypes

func (m *helmModel) setMetadata(d decoder, metadata release.Metadata) {
	value, diags := types.ObjectValueFrom(d.ctx, helmMetadataTypes, metadata)
	if d.ok(diags) {
		m.Metadata = value
	}
}

// setApplied fills in what the plan left unknown.
func (m *helmModel) setApplied(d decoder, applied release.State) {
	m.ID, m.OutOfSync = types.StringValue(m.id().String()), stringList(nil)
	m.Objects, m.ChartDigest = refList(applied.Objects), nullIfEmpty(applied.ChartDigest)
	m.Manifest, m.Resources = types.StringNull(), types.MapNull(types.StringType)
	if m.setMetadata(d, applied.Metadata); m.HandsOff.ValueBool() {
		m.Metadata = types.ObjectNull(helmMetadataTypes)
	}
	if m.Version.IsUnknown() {
		m.Version = nullIfEmpty(applied.Metadata.Version)
	}
	// Under ignore_changes the planned status is the old one and must stay. The next refresh corrects it.
	if m.Status.IsUnknown() {
		m.Status = nullIfEmpty(applied.Status)
	}
}

// setObserved records a refresh. The inventory only grows, so that a destroy finds what a lost record listed.
func (m *helmModel) setObserved(d decoder, live release.State) {
	m.Status, m.Objects = types.StringValue(live.Status), refList(kube.Union(refsIn(m.Objects), live.Objects))
	if live.Status == release.StatusMissing {
		return
	}
	if known := object[release.Metadata](d, m.Metadata); known != nil {
		live.Metadata.Values, live.Metadata.Notes = known.Values, known.Notes
	}
	if m.setMetadata(d, live.Metadata); m.Version.IsNull() {
		m.Version = types.StringValue(live.Metadata.Version)
	}
	if m.Chart.IsNull() {
		m.Chart = types.StringValue(live.Metadata.Chart)
	}
}
