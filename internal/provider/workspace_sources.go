package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	sourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/workspace"
)

type workspaceSource struct{ *services }

type workspaceModel struct {
	lookupModel
	Wait              types.Bool        `tfsdk:"wait"`
	Ready             types.Bool        `tfsdk:"ready"`
	Synced            types.Bool        `tfsdk:"synced"`
	State             types.String      `tfsdk:"state"`
	Message           types.String      `tfsdk:"message"`
	AtProvider        *atProviderModel  `tfsdk:"at_provider"`
	ConnectionDetails map[string]string `tfsdk:"connection_details"`
}

type atProviderModel struct {
	Checksum types.String  `tfsdk:"checksum"`
	Outputs  types.Dynamic `tfsdk:"outputs"`
}

func (workspaceSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "capt_workspace_status"
}

func (workspaceSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Description = "The status and outputs of a provider-terraform Workspace."
	resp.Schema.Attributes = lookupAttributes(attributes{
		"namespace": optionalString("Selects a namespaced Workspace of `tf.m.upbound.io`. Default: a cluster-scoped one of `tf.upbound.io`."),
		"wait":      optionalBool("Wait until it is both ready and synced."),
		"found":     computedBool("Whether it exists."),
		"ready":     computedBool("Its Ready condition, which stays true after a later failure."),
		"synced":    computedBool("Whether its last pass succeeded. One that is ready and not synced is failing."),
		"state":     computedString("Reason of the Ready condition: `Creating`, `Available` or `Deleting`."),
		"message":   computedString("The Terraform error of its last pass, decoded."),
		"at_provider": schema.SingleNestedAttribute{Computed: true, Description: "Its `status.atProvider`.", Attributes: attributes{
			"checksum": computedString("Checksum of its working folder. It is not a revision."),
			"outputs":  schema.DynamicAttribute{Computed: true, Description: "Its outputs that are not sensitive, with their types."},
		}},
		"connection_details": schema.MapAttribute{
			Computed: true, Sensitive: true, ElementType: types.StringType, Description: "Its connection Secret: all outputs, as text.",
		},
	})
}

func (s workspaceSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var m workspaceModel
	if !d.ok(req.Config.Get(ctx, &m)) {
		return
	}
	var status workspace.Status
	if !s.look(d, m.lookupModel, "Workspace status", func(cluster *kube.Cluster) (err error) {
		status, err = workspace.Read(ctx, cluster, workspace.Query{
			Namespace: m.Namespace.ValueString(), Name: m.Name.ValueString(), Wait: m.Wait.ValueBool(), Optional: m.Optional.ValueBool(), Timeout: m.timeout(),
		})
		return err
	}) {
		return
	}
	m.Found, m.Ready, m.Synced = types.BoolValue(status.Found), types.BoolValue(status.Ready), types.BoolValue(status.Synced)
	m.State, m.Message = types.StringValue(status.State), types.StringValue(status.Message)
	m.AtProvider = &atProviderModel{Checksum: types.StringValue(status.Checksum), Outputs: types.DynamicValue(terraformValue(ctx, status.Outputs))}
	m.ConnectionDetails = map[string]string{}
	maps.Copy(m.ConnectionDetails, status.ConnectionDetails)
	d.ok(resp.State.Set(ctx, &m))
}

type migrationSource struct{}

type migrationModel struct {
	YAML     string   `tfsdk:"yaml"`
	Migrated string   `tfsdk:"migrated_yaml"`
	Notes    []string `tfsdk:"notes"`
}

func (migrationSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "capt_workspace_migration"
}

func (migrationSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Description = "Rewrites `tf.crossplane.io` Workspaces, ProviderConfigs and RBAC rules for `tf.upbound.io`. It reaches no cluster."
	resp.Schema.Attributes = forSchema[sourceschema.Attribute](attributes{
		"yaml":          requiredString("The objects, as `kubectl get -o yaml` prints them or as they are in Git."),
		"migrated_yaml": computedString("The rewritten objects. Workspaces only observe and orphan at first. Other documents keep their text."),
		"notes":         computedStrings("What needs a person."),
	})
}

func (migrationSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	m := migrationModel{YAML: textOf(fieldsOf(req.Config.Raw)["yaml"])}
	var err error
	if m.Migrated, m.Notes, err = workspace.Migrate(m.YAML); !report(&resp.Diagnostics, "", err) {
		resp.Diagnostics.Append(resp.State.Set(ctx, &m)...)
	}
}
