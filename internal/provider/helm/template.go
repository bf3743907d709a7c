package helm

import (
	"cmp"
	"context"
	"maps"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	sourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/helm/release"
	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// Template is capt_helm_template.
type Template struct{ *shared.Services }

type templateModel struct {
	sourceModel
	valuesModel
	accessModel
	unusedModel
	ID                   types.String `tfsdk:"id"`
	Name                 types.String `tfsdk:"name"`
	Namespace            types.String `tfsdk:"namespace"`
	SetWO                types.List   `tfsdk:"set_wo"`
	APIVersions          types.List   `tfsdk:"api_versions"`
	ShowOnly             types.List   `tfsdk:"show_only"`
	KubeVersion          types.String `tfsdk:"kube_version"`
	IncludeCRDs          types.Bool   `tfsdk:"include_crds"`
	IsUpgrade            types.Bool   `tfsdk:"is_upgrade"`
	SkipTests            types.Bool   `tfsdk:"skip_tests"`
	DisableWebhooks      types.Bool   `tfsdk:"disable_webhooks"`
	RenderSubchartNotes  types.Bool   `tfsdk:"render_subchart_notes"`
	Validate             types.Bool   `tfsdk:"validate"`
	PostRender           types.Object `tfsdk:"postrender"`
	Cluster              types.Object `tfsdk:"cluster"`
	Timeout              types.Int64  `tfsdk:"timeout"`
	Timeouts             types.Object `tfsdk:"timeouts"`
	Manifest             types.String `tfsdk:"manifest"`
	Manifests            types.Map    `tfsdk:"manifests"`
	CRDs                 types.List   `tfsdk:"crds"`
	Notes                types.String `tfsdk:"notes"`
	ManifestSensitive    types.String `tfsdk:"manifest_sensitive"`
	ManifestsSensitive   types.Map    `tfsdk:"manifests_sensitive"`
	NotesSensitive       types.String `tfsdk:"notes_sensitive"`
	SkipSchemaValidation types.Bool   `tfsdk:"skip_schema_validation"`
}

// unusedModel is what the peer accepts, and what changes no render.
type unusedModel struct {
	Atomic                   types.Bool   `tfsdk:"atomic"`
	CreateNamespace          types.Bool   `tfsdk:"create_namespace"`
	DisableOpenAPIValidation types.Bool   `tfsdk:"disable_openapi_validation"`
	Replace                  types.Bool   `tfsdk:"replace"`
	ResetValues              types.Bool   `tfsdk:"reset_values"`
	ReuseValues              types.Bool   `tfsdk:"reuse_values"`
	SkipCRDs                 types.Bool   `tfsdk:"skip_crds"`
	Wait                     types.Bool   `tfsdk:"wait"`
	Description              types.String `tfsdk:"description"`
}

func (Template) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "capt_helm_template"
}

func (Template) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	const noEffect = "Has no effect, as in hashicorp/helm."
	all := chartAttributes()
	maps.Copy(all, valueAttributes())
	delete(all, "lint")
	delete(all, "set_wo_revision")
	for name, attribute := range all {
		// A data source has no defaults.
		if flag, isFlag := attribute.(schema.BoolAttribute); isFlag {
			all[name] = shared.OptionalBool(flag.Description)
		}
	}
	for _, name := range []string{"atomic", "create_namespace", "disable_openapi_validation", "replace", "reset_values", "reuse_values", "skip_crds", "wait"} {
		all[name] = shared.OptionalBool(noEffect)
	}
	maps.Copy(all, templateAttributes())
	all["description"] = shared.OptionalString(noEffect)
	all["set_wo"] = all["set_sensitive"]
	resp.Schema.Description = "Renders a chart as `helm template` does, with no cluster. It takes the attributes of hashicorp/helm's `helm_template`. " +
		"What it renders is in state. Pass secrets in `set_sensitive` or `values_sensitive`, and read the `…_sensitive` outputs."
	resp.Schema.Attributes = shared.ForSchema[sourceschema.Attribute](all)
}

func templateAttributes() shared.Attributes {
	const nullIfSecret = " It is null if it would hold something that is declared sensitive."
	return shared.Attributes{
		"id":                    shared.ComputedString("The name."),
		"name":                  shared.RequiredString("Name of the release."),
		"namespace":             schema.StringAttribute{Optional: true, Computed: true, Description: "Namespace of the release. Default: `HELM_NAMESPACE`, else `default`."},
		"version":               schema.StringAttribute{Optional: true, Computed: true, Description: "A version or a range. Default: the newest."},
		"api_versions":          shared.OptionalStrings("More for `.Capabilities.APIVersions`."),
		"kube_version":          shared.OptionalString("For `.Capabilities.KubeVersion`. Default: Helm's own."),
		"show_only":             shared.OptionalStrings("Keep only the output of these templates, such as `templates/*.yaml`."),
		"include_crds":          shared.OptionalBool("Put the chart's `crds/` in the output."),
		"is_upgrade":            shared.OptionalBool("Set `.Release.IsUpgrade` in place of `.Release.IsInstall`."),
		"skip_tests":            shared.OptionalBool("Leave the chart's tests out."),
		"disable_webhooks":      shared.OptionalBool("Leave the chart's hooks out."),
		"render_subchart_notes": shared.OptionalBool("Include the notes of subcharts."),
		"validate":              shared.OptionalBool("Take `.Capabilities` from the cluster, and check that it serves the objects' kinds."),
		"cluster":               shared.ClusterAttribute("The cluster for `validate`. It replaces the provider's whole."),
		"timeout":               schema.Int64Attribute{Optional: true, Description: "Seconds that the render may take, from 10 to 120. Default: 120."},
		"timeouts":              shared.OptionalObject("A limit on the whole operation.", shared.Attributes{"read": shared.OptionalString("Such as `2m`.", shared.IsDuration{})}),
		"manifest":              shared.ComputedString("All documents, in Helm's order." + nullIfSecret),
		"manifest_sensitive":    schema.StringAttribute{Computed: true, Sensitive: true, Description: "`manifest`, and never null."},
		"manifests_sensitive":   schema.MapAttribute{Computed: true, Sensitive: true, ElementType: types.StringType, Description: "`manifests`, and never null."},
		"notes_sensitive":       schema.StringAttribute{Computed: true, Sensitive: true, Description: "`notes`, and never null."},
		"manifests":             schema.MapAttribute{Computed: true, ElementType: types.StringType, Description: "The documents by their templates' paths." + nullIfSecret},
		"crds":                  shared.ComputedStrings("The files in the chart's `crds/`."),
		"notes":                 shared.ComputedString("The chart's notes." + nullIfSecret),
	}
}

func (s Template) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[templateModel](d, req.Config)
	limit, _ := m.Timeouts.Attributes()["read"].(types.String)
	ctx, cancel := within(ctx, limit.ValueString())
	defer cancel()
	m.ID = m.Name
	m.Namespace = types.StringValue(cmp.Or(m.Namespace.ValueString(), os.Getenv("HELM_NAMESPACE"), "default"))
	asRelease := &model{sourceModel: m.sourceModel, valuesModel: m.valuesModel, accessModel: m.accessModel, writeOnlyModel: writeOnlyModel{SetWO: m.SetWO}}
	values := asRelease.values(d)
	subject := "Helm template " + m.Name.ValueString()
	render := func(cluster *kube.Cluster) error {
		return values.Secrets().HideIn(s.render(shared.NewDecoder(ctx, d.Diags), m, cluster, asRelease.source(), values))
	}
	if m.Validate.ValueBool() {
		s.Look(d, shared.LookupModel{Cluster: m.Cluster}, subject, render)
	} else {
		shared.Report(d.Diags, subject, render(nil))
	}
	if d.OK() {
		shared.SetState(d, &resp.State, m)
	}
}

func (s Template) render(d shared.Decoder, m *templateModel, cluster *kube.Cluster, source chart.Source, values chart.Values) error {
	merged, err := values.Merge(nil)
	if err := cmp.Or(release.ValidateName(m.Name.ValueString()), err, values.CheckSettings()); err != nil {
		return err
	}
	loaded, err := s.Releases.Charts.Load(d.Ctx, source)
	if err != nil {
		return err
	}
	session := engine.NewSession(d.Ctx, cluster, installers.Installation{Namespace: m.Namespace.ValueString(), Name: m.Name.ValueString()}, engine.Options{
		DisableHooks: m.DisableWebhooks.ValueBool(), SubchartNotes: m.RenderSubchartNotes.ValueBool(),
		PostRender: shared.Object[engine.PostRender](d, m.PostRender), Timeout: shared.Seconds(m.Timeout),
		SkipSchemaValidation: m.SkipSchemaValidation.ValueBool(),
	}, nil, values.Secrets())
	options := engine.TemplateOptions{
		APIVersions: shared.Elements[[]string](d, m.APIVersions), ShowOnly: shared.Elements[[]string](d, m.ShowOnly), KubeVersion: m.KubeVersion.ValueString(),
		IncludeCRDs: m.IncludeCRDs.ValueBool(), IsUpgrade: m.IsUpgrade.ValueBool(), SkipTests: m.SkipTests.ValueBool(),
	}
	redactor := values.Redactor(merged, nil, []*chart.Chart{loaded}, m.Namespace.ValueString(), m.Name.ValueString())
	rendered, err := session.Template(loaded, merged, options)
	if err != nil {
		return redact.Reword(err, redactor.InMessage)
	}
	disguised := rendered
	if others := redactor.WithDeclaredDisguised(); others != nil {
		session.SkipSchemaValidation = true
		// After a failure nothing is known to be free of the secrets.
		disguised, _ = session.Template(loaded, others, options)
	}
	if m.Version.IsNull() {
		m.Version = types.StringValue(loaded.Version)
	}
	m.setOutputs(rendered, disguised)
	return nil
}

// setOutputs fills in a plain output only if it is the same when the chart is rendered with its secrets disguised.
func (m *templateModel) setOutputs(rendered, disguised engine.Rendered) {
	m.CRDs = shared.StringList(rendered.CRDs)
	m.ManifestSensitive = types.StringValue(rendered.Manifest)
	m.ManifestsSensitive = shared.StringMap(rendered.Manifests)
	m.NotesSensitive = types.StringValue(rendered.Notes)
	if rendered.Manifest == disguised.Manifest {
		m.Manifest = m.ManifestSensitive
		m.Manifests = m.ManifestsSensitive
	}
	if rendered.Notes == disguised.Notes {
		m.Notes = m.NotesSensitive
	}
}
