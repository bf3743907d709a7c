package aws

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/eks"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Settings is capt_cluster_settings. A module that named these on aws_eks_cluster would not load with the older
// versions of hashicorp/aws.
type Settings struct{ *shared.Services }

type settingsModel struct {
	Cluster            types.String `tfsdk:"cluster_name"`
	Region             types.String `tfsdk:"region"`
	DeletionProtection types.Bool   `tfsdk:"deletion_protection"`
	AutoMode           types.Object `tfsdk:"auto_mode"`
}

func (m *settingsModel) cluster() eks.Cluster {
	return eks.Cluster{Name: m.Cluster.ValueString(), Region: m.Region.ValueString()}
}

func (m *settingsModel) subject() string { return "Settings of cluster " + m.Cluster.ValueString() }

func (m *settingsModel) setsAny() bool { return !m.DeletionProtection.IsNull() || !m.AutoMode.IsNull() }

func (Settings) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "capt_cluster_settings"
}

func (Settings) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "Settings of an EKS cluster that older versions of hashicorp/aws lack. One that is not set is left alone, " +
		"one that is removed is switched off, and a destroy changes nothing."
	resp.Schema.Attributes = shared.Attributes{
		"cluster_name":        shared.RequiredString("Name of the cluster.", isClusterName),
		"region":              shared.OptionalString("Its region. Default: the provider's."),
		"deletion_protection": shared.OptionalBool("EKS's deletion protection. While it is on, the plan of a destroy fails, before anything in the cluster goes."),
		"auto_mode": shared.OptionalObject("Switches Auto Mode on. hashicorp/aws from 5.79 to 6.14 would switch it off again.", shared.Attributes{
			"node_pools":    schema.SetAttribute{Required: true, ElementType: types.StringType, Description: "The built-in pools to have: `general-purpose`, `system`."},
			"node_role_arn": shared.RequiredString("Role of their nodes."),
		}),
	}
}

var errDeletionProtection = errors.New("deletion_protection is on, so the cluster cannot be destroyed; apply deletion_protection = false first")

func (Settings) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[settingsModel](ctx, req, resp)
	// The name is unknown when the cluster is replaced.
	if p.State.DeletionProtection.ValueBool() && !p.Planned.Cluster.Equal(p.State.Cluster) {
		shared.Report(p.Diags, p.State.subject(), errDeletionProtection)
	}
}

func (r Settings) converge(d shared.Decoder, m, prior *settingsModel) (done bool) {
	if !m.setsAny() && !prior.setsAny() {
		return true
	}
	live, err := r.AWS.ReadSwitches(d.Ctx, m.cluster())
	mode, protect := shared.Object[eks.AutoMode](d, m.AutoMode), m.DeletionProtection.ValueBool()
	if err == nil && (mode != nil || !prior.AutoMode.IsNull()) && !mode.Equal(live.AutoMode) {
		err = r.AWS.SetAutoMode(d.Ctx, m.cluster(), mode)
	}
	if err == nil && (!m.DeletionProtection.IsNull() || !prior.DeletionProtection.IsNull()) && protect != live.DeletionProtection {
		err = r.AWS.SetDeletionProtection(d.Ctx, m.cluster(), protect)
	}
	return !shared.Report(d.Diags, m.subject(), err)
}

func (r Settings) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	if r.converge(d, shared.Get[settingsModel](d, req.Plan), new(settingsModel)) {
		resp.State.Raw = req.Plan.Raw
	}
}

func (r Settings) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	if r.converge(d, shared.Get[settingsModel](d, req.Plan), shared.Get[settingsModel](d, req.State)) {
		resp.State.Raw = req.Plan.Raw
	}
}

func (r Settings) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[settingsModel](d, req.State)
	if !m.setsAny() || r.AWSUnknown {
		return
	}
	live, err := r.AWS.ReadSwitches(ctx, m.cluster())
	if shared.Report(d.Diags, m.subject(), err) {
		return
	}
	if !m.DeletionProtection.IsNull() {
		m.DeletionProtection = types.BoolValue(live.DeletionProtection)
	}
	if mode := shared.Object[eks.AutoMode](d, m.AutoMode); mode != nil && !mode.Equal(live.AutoMode) {
		value, diags := types.ObjectValueFrom(ctx, m.AutoMode.AttributeTypes(ctx), live.AutoMode)
		m.AutoMode = value
		d.OK(diags)
	}
	d.OK(resp.State.Set(ctx, m))
}

func (Settings) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
