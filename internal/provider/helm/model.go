// Package helm is capt_helm_release_safe.
package helm

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/helm/release"
	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// model groups the attributes by what a change to them calls for.
type model struct {
	lifecycle.Common
	Name      types.String `tfsdk:"name"`
	Namespace types.String `tfsdk:"namespace"`
	// Status is an output too, but ignore_changes puts its prior value in the configuration.
	Status types.String `tfsdk:"status"`
	sourceModel
	valuesModel
	writeOnlyModel
	settingsModel
	accessModel
	flagsModel
	outputsModel
}

// record is a release's private state.
type record struct {
	Revision release.RevisionID `json:"revision,omitzero"`
	// FilesDigest covers the files that the post-renderer read in the last apply.
	FilesDigest string `json:"files_digest,omitempty"`
	// Hooks names the objects that hooks have created.
	Hooks []kube.Ref `json:"hooks,omitempty"`
	// LateMetadata is that of the last apply, if the configuration has kept it out of state until the next refresh.
	LateMetadata *release.Metadata `json:"late_metadata,omitempty"`
	// LateNotes is the same for the notes alone, in state of format 2.
	LateNotes *string `json:"late_notes,omitempty"`
}

// sourceModel and valuesModel are the release's content. Changing that lets an unpinned chart move on.
type sourceModel struct {
	Chart      types.String `tfsdk:"chart"`
	Repository types.String `tfsdk:"repository"`
	Version    types.String `tfsdk:"version"`
	Devel      types.Bool   `tfsdk:"devel"`
}

type valuesModel struct {
	Values          types.List    `tfsdk:"values"`
	ValuesSensitive types.List    `tfsdk:"values_sensitive"`
	ValuesObject    types.Dynamic `tfsdk:"values_object"`
	Set             types.List    `tfsdk:"set"`
	SetList         types.List    `tfsdk:"set_list"`
	SetSensitive    types.List    `tfsdk:"set_sensitive"`
}

// writeOnlyModel has the write-only attributes, whose values are only ever in the configuration.
type writeOnlyModel struct {
	SetWO      types.List   `tfsdk:"set_wo"`
	ValuesWO   types.String `tfsdk:"values_wo"`
	PasswordWO types.String `tfsdk:"repository_password_wo"`
}

// settingsModel is the rest of what calls for work in the cluster.
type settingsModel struct {
	Cluster             types.Object `tfsdk:"cluster"`
	Drift               types.Object `tfsdk:"drift"`
	HandsOff            types.Bool   `tfsdk:"hands_off"`
	Lint                types.Bool   `tfsdk:"lint"`
	SetWORevision       types.Int64  `tfsdk:"set_wo_revision"`
	ValuesWORevision    types.Int64  `tfsdk:"values_wo_revision"`
	ResetValues         types.Bool   `tfsdk:"reset_values"`
	ReuseValues         types.Bool   `tfsdk:"reuse_values"`
	PostRender          types.Object `tfsdk:"postrender"`
	Patches             types.List   `tfsdk:"patches"`
	Description         types.String `tfsdk:"description"`
	RenderSubchartNotes types.Bool   `tfsdk:"render_subchart_notes"`
	SkipCRDs            types.Bool   `tfsdk:"skip_crds"`
	UpgradeCRDs         types.Bool   `tfsdk:"upgrade_crds"`
	WaitFor             types.List   `tfsdk:"wait_for"`
	HandOver            types.List   `tfsdk:"hand_over"`
}

// accessModel has the attributes that say how a chart is reached. Rotating them gives no upgrade.
type accessModel struct {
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
}

// flagsModel has the attributes that say how work is done. Changing them calls for no work.
type flagsModel struct {
	Atomic                   types.Bool   `tfsdk:"atomic"`
	CleanupOnFail            types.Bool   `tfsdk:"cleanup_on_fail"`
	CreateNamespace          types.Bool   `tfsdk:"create_namespace"`
	DisableCRDHooks          types.Bool   `tfsdk:"disable_crd_hooks"`
	DisableOpenAPIValidation types.Bool   `tfsdk:"disable_openapi_validation"`
	DisableWebhooks          types.Bool   `tfsdk:"disable_webhooks"`
	ForceUpdate              types.Bool   `tfsdk:"force_update"`
	MaxHistory               types.Int64  `tfsdk:"max_history"`
	RecreatePods             types.Bool   `tfsdk:"recreate_pods"`
	Replace                  types.Bool   `tfsdk:"replace"`
	StrictAdoption           types.Bool   `tfsdk:"strict_adoption"`
	TakeOwnership            types.Bool   `tfsdk:"take_ownership"`
	UpgradeInstall           types.Bool   `tfsdk:"upgrade_install"`
	SkipSchemaValidation     types.Bool   `tfsdk:"skip_schema_validation"`
	Timeout                  types.Int64  `tfsdk:"timeout"`
	Timeouts                 types.Object `tfsdk:"timeouts"`
	Wait                     types.Bool   `tfsdk:"wait"`
	WaitForJobs              types.Bool   `tfsdk:"wait_for_jobs"`
}

type outputsModel struct {
	Metadata      types.Object `tfsdk:"metadata"`
	Objects       types.List   `tfsdk:"objects"`
	ChartDigest   types.String `tfsdk:"chart_digest"`
	FilesDigest   types.String `tfsdk:"files_digest"`
	Deletions     types.String `tfsdk:"planned_deletions"`
	DataDeletions types.String `tfsdk:"planned_data_deletions"`
	Manifest      types.String `tfsdk:"manifest"`
	Resources     types.Map    `tfsdk:"resources"`
}

func (m *model) name() installers.Installation {
	return installers.Installation{Namespace: m.Namespace.ValueString(), Name: m.Name.ValueString()}
}

// wants names the release, or returns nil while its name is not known. A release that is left to another tool may be
// named by others too.
func (m *model) wants() []claims.Want {
	if m.Name.IsUnknown() || m.Namespace.IsUnknown() {
		return nil
	}
	return []claims.Want{{Name: claims.NameOf(release.Ref(m.name())), Title: "it", Shared: m.HandsOff.ValueBool() || m.HandsOff.IsUnknown()}}
}

func (m *model) source() chart.Source {
	return chart.Source{
		Chart: strings.TrimSpace(m.Chart.ValueString()), Repository: strings.TrimSpace(m.Repository.ValueString()),
		Version: strings.TrimSpace(m.Version.ValueString()), Devel: m.Devel.ValueBool(),
		PlainHTTP: m.PlainHTTP.ValueBool(), Verify: m.Verify.ValueBool(), Keyring: m.Keyring.ValueString(),
		DependencyUpdate: m.DependencyUpdate.ValueBool(),
		Login: chart.Login{
			Username: m.Username.ValueString(), Password: cmp.Or(m.Password.ValueString(), m.PasswordWO.ValueString()),
			PassCredentials: m.PassCredentials.ValueBool(),
			CAFile:          m.CAFile.ValueString(), CertFile: m.CertFile.ValueString(), KeyFile: m.KeyFile.ValueString(),
		},
	}
}

func (m *model) values(d shared.Decoder) chart.Values {
	return chart.Values{
		Files: shared.Elements[[]string](d, m.Values), SensitiveFiles: shared.Elements[[]string](d, m.ValuesSensitive),
		WriteOnlyFile: m.ValuesWO.ValueString(), Object: shared.ValuesObject(d, m.ValuesObject),
		Set: shared.Elements[[]chart.Setting](d, m.Set), SetList: shared.Elements[[]chart.ListSetting](d, m.SetList),
		Sensitive: shared.Elements[[]chart.Setting](d, m.SetSensitive), WriteOnly: shared.Elements[[]chart.Setting](d, m.SetWO),
	}
}

func (m *model) postRender(d shared.Decoder) *engine.PostRender {
	return shared.Object[engine.PostRender](d, m.PostRender)
}

// spec returns the release that the model describes. intent says who holds it, and what that has.
func (m *model) spec(d shared.Decoder, intent objects.Intent) release.Spec {
	intent.Holder.Installation = m.name()
	return release.Spec{
		Holder: intent.Holder, Peers: intent.Peers, DeferredDeletions: intent.DeferredDeletions, Inventory: intent.Inventory, Policy: intent.Policy,
		HandOver: intent.HandOver, Refills: intent.Refills,
		Source: m.source(), Values: m.values(d), Drift: shared.DriftPolicy(d, m.Drift),
		WaitFor: shared.Expectations(d, m.WaitFor),
		Atomic:  m.Atomic.ValueBool(), CreateNamespace: m.CreateNamespace.ValueBool(), Replace: m.Replace.ValueBool(),
		SkipCRDs: m.SkipCRDs.ValueBool(), UpgradeCRDs: m.UpgradeCRDs.ValueBool(), Lint: m.Lint.ValueBool(),
		Options: engine.Options{
			CleanupOnFail: m.CleanupOnFail.ValueBool(), DisableHooks: m.DisableWebhooks.ValueBool(), Force: m.ForceUpdate.ValueBool(),
			RecreatePods: m.RecreatePods.ValueBool(), ReuseValues: m.ReuseValues.ValueBool() && !m.ResetValues.ValueBool(),
			SubchartNotes: m.RenderSubchartNotes.ValueBool(), TakeOwnership: m.TakeOwnership.ValueBool(),
			Wait: m.Wait.ValueBool(), WaitForJobs: m.WaitForJobs.ValueBool(), Description: m.Description.ValueString(),
			MaxHistory: int(m.MaxHistory.ValueInt64()), PostRender: m.postRender(d), Timeout: shared.Seconds(m.Timeout),
			Patches: shared.Elements[[]manifests.Overlay](d, m.Patches), SkipSchemaValidation: m.SkipSchemaValidation.ValueBool(),
		},
	}
}

// timeouts is the attribute of that name.
type timeouts struct {
	Create string `tfsdk:"create"`
	Read   string `tfsdk:"read"`
	Update string `tfsdk:"update"`
	Delete string `tfsdk:"delete"`
}

func (m *model) timeouts(d shared.Decoder) timeouts {
	return shared.OrZero(shared.Object[timeouts](d, m.Timeouts))
}

// limitOf returns an entry of `timeouts` as a duration, or zero if it is not set. The schema has checked its form.
func limitOf(entry string) time.Duration {
	limit, _ := time.ParseDuration(entry)
	return limit
}

func within(ctx context.Context, entry string) (context.Context, context.CancelFunc) {
	if limit := limitOf(entry); limit > 0 {
		return context.WithTimeout(ctx, limit)
	}
	return context.WithCancel(ctx)
}
