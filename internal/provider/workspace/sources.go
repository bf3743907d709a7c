// Package workspace is the data sources for provider-terraform's Workspaces.
package workspace

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	sourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
	"github.com/capt-project/terraform-provider-capt/internal/workspace"
)

// StatusSource is capt_workspace_status.
type StatusSource struct{ *shared.Services }

type workspaceModel struct {
	shared.LookupModel
	Engine            types.String `tfsdk:"engine"`
	Wait              types.Bool   `tfsdk:"wait"`
	Ready             types.Bool   `tfsdk:"ready"`
	Synced            types.Bool   `tfsdk:"synced"`
	State             types.String `tfsdk:"state"`
	Message           types.String `tfsdk:"message"`
	AtProvider        types.Object `tfsdk:"at_provider"`
	ConnectionDetails types.Map    `tfsdk:"connection_details"`
}

func (StatusSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "capt_workspace_status"
}

func (StatusSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Description = "The status and outputs of a Workspace of provider-terraform or provider-opentofu."
	resp.Schema.Attributes = shared.LookupAttributes(shared.Attributes{
		"namespace": shared.OptionalString("Selects a namespaced Workspace, such as one of `tf.m.upbound.io`. Default: a cluster-scoped one."),
		"engine":    shared.OptionalString("`terraform` or `opentofu`. Default: the first of the two whose provider has such a Workspace.", shared.OneOf("terraform", "opentofu")),
		"wait":      shared.OptionalBool("Wait until it is both ready and synced."),
		"found":     shared.ComputedBool("Whether it exists."),
		"ready":     shared.ComputedBool("Its Ready condition, which stays true after a later failure."),
		"synced":    shared.ComputedBool("Whether its last pass succeeded. One that is ready and not synced is failing."),
		"state":     shared.ComputedString("Reason of the Ready condition: `Creating`, `Available` or `Deleting`."),
		"message":   shared.ComputedString("The Terraform error of its last pass, decoded."),
		"at_provider": schema.SingleNestedAttribute{Computed: true, Description: "Its `status.atProvider`.", Attributes: shared.Attributes{
			"checksum": shared.ComputedString("Checksum of its working folder. It is not a revision."),
			"outputs":  schema.DynamicAttribute{Computed: true, Description: "Its outputs that are not sensitive, with their types."},
		}},
		"connection_details": schema.MapAttribute{
			Computed: true, Sensitive: true, ElementType: types.StringType, Description: "Its connection Secret: all outputs, as text.",
		},
	})
}

func (s StatusSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[workspaceModel](d, req.Config)
	var status workspace.Status
	s.Look(d, m.LookupModel, "Workspace status", func(cluster *kube.Cluster) (err error) {
		status, err = workspace.Read(ctx, cluster, workspace.Query{
			Namespace: m.Namespace.ValueString(), Name: m.Name.ValueString(), Engine: m.Engine.ValueString(),
			Wait: m.Wait.ValueBool(), Optional: m.Optional.ValueBool(), Timeout: m.Limit(),
		})
		return err
	})
	if !d.OK() {
		return
	}
	m.Found = types.BoolValue(status.Found)
	m.Ready = types.BoolValue(status.Ready)
	m.Synced = types.BoolValue(status.Synced)
	m.State = types.StringValue(status.State)
	m.Message = types.StringValue(status.Message)
	outputs := types.DynamicValue(shared.TerraformValue(ctx, status.Outputs))
	m.AtProvider = types.ObjectValueMust(m.AtProvider.AttributeTypes(ctx), map[string]attr.Value{"checksum": types.StringValue(status.Checksum), "outputs": outputs})
	m.ConnectionDetails = shared.StringMap(status.ConnectionDetails)
	shared.SetState(d, &resp.State, m)
}

// MigrationSource is capt_workspace_migration.
type MigrationSource struct{}

type migrationModel struct {
	YAML     types.String `tfsdk:"yaml"`
	Migrated types.String `tfsdk:"migrated_yaml"`
	Notes    types.List   `tfsdk:"notes"`
}

func (MigrationSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "capt_workspace_migration"
}

func (MigrationSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Description = "Rewrites `tf.crossplane.io` Workspaces, ProviderConfigs and RBAC rules for `tf.upbound.io`. It reaches no cluster."
	resp.Schema.Attributes = shared.ForSchema[sourceschema.Attribute](shared.Attributes{
		"yaml":          shared.RequiredString("The objects, as `kubectl get -o yaml` prints them or as they are in Git."),
		"migrated_yaml": shared.ComputedString("The rewritten objects. Workspaces only observe and orphan at first. Other documents keep their text."),
		"notes":         shared.ComputedStrings("What needs a person."),
	})
}

func (MigrationSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[migrationModel](d, req.Config)
	migrated, notes, err := workspace.Migrate(m.YAML.ValueString())
	shared.Report(d.Diags, "", err)
	if d.OK() {
		m.Migrated = types.StringValue(migrated)
		m.Notes = shared.StringList(notes)
		shared.SetState(d, &resp.State, m)
	}
}
