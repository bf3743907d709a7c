package aws

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/aws/eks"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Settings is capt_cluster_settings.
type Settings struct{ *shared.Services }

type settingsModel struct {
	Cluster            types.String `tfsdk:"cluster_name"`
	Region             types.String `tfsdk:"region"`
	DeletionProtection types.Bool   `tfsdk:"deletion_protection"`
	ZonalShift         types.Bool   `tfsdk:"zonal_shift"`
	AutoMode           types.Object `tfsdk:"auto_mode"`
}

func (m *settingsModel) cluster() eks.Cluster {
	return eks.Cluster{Name: m.Cluster.ValueString(), Region: m.Region.ValueString()}
}

func (m *settingsModel) subject() string { return "Settings of cluster " + m.Cluster.ValueString() }

func (m *settingsModel) setsAny() bool {
	return !m.DeletionProtection.IsNull() || !m.ZonalShift.IsNull() || !m.AutoMode.IsNull()
}

func (Settings) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "capt_cluster_settings"
}

func (Settings) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "Settings of an EKS cluster that hashicorp/aws 5.95 lacks, or cannot change safely. One that is not set is left alone, " +
		"one that is removed is switched off, and a destroy changes nothing."
	resp.Schema.Attributes = shared.Attributes{
		"cluster_name":        shared.RequiredString("Name of the cluster.", isClusterName),
		"region":              shared.OptionalString("Its region. Default: the provider's."),
		"deletion_protection": shared.OptionalBool("EKS's deletion protection. While it is on, the plan of a destroy fails, before anything in the cluster goes."),
		"zonal_shift": shared.OptionalBool("Lets Application Recovery Controller shift traffic away from an impaired zone. " +
			"Put `zonal_shift_config` in the cluster's `ignore_changes`."),
		"auto_mode": shared.OptionalObject("Switches Auto Mode on. Put the cluster's three blocks for it in its `ignore_changes`.", shared.Attributes{
			"node_pools":    schema.SetAttribute{Required: true, ElementType: types.StringType, Description: "The built-in pools to have: `general-purpose`, `system`."},
			"node_role_arn": shared.RequiredString("Role of their nodes. Without a built-in pool it gets the access entry that EKS would otherwise make."),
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

// converge updates the cluster's settings. It leaves alone a setting that neither the model nor the prior one has.
func (r Settings) converge(d shared.Decoder, m, prior *settingsModel) error {
	if !m.setsAny() && !prior.setsAny() {
		return nil
	}
	live, err := r.AWS.ReadSwitches(d.Ctx, m.cluster())
	if err != nil {
		return err
	}
	mode := shared.Object[eks.AutoMode](d, m.AutoMode)
	setsMode := mode != nil || !prior.AutoMode.IsNull()
	if setsMode && !mode.Equal(live.AutoMode) {
		if err := r.AWS.SetAutoMode(d.Ctx, m.cluster(), mode); err != nil {
			return err
		}
	}
	if mode != nil && len(mode.NodePools) == 0 {
		if err := r.AWS.AdmitAutoNodes(d.Ctx, m.cluster(), mode.NodeRoleARN); err != nil {
			return err
		}
	}
	if mustFlip(m.ZonalShift, prior.ZonalShift, live.ZonalShift) {
		if err := r.AWS.SetZonalShift(d.Ctx, m.cluster(), m.ZonalShift.ValueBool()); err != nil {
			return err
		}
	}
	if mustFlip(m.DeletionProtection, prior.DeletionProtection, live.DeletionProtection) {
		return r.AWS.SetDeletionProtection(d.Ctx, m.cluster(), m.DeletionProtection.ValueBool())
	}
	return nil
}

func mustFlip(wanted, prior types.Bool, live bool) bool {
	isManaged := !wanted.IsNull() || !prior.IsNull()
	return isManaged && wanted.ValueBool() != live
}

func (r Settings) apply(d shared.Decoder, plan tfsdk.Plan, prior *settingsModel, state *tfsdk.State) {
	m := shared.Get[settingsModel](d, plan)
	shared.Report(d.Diags, m.subject(), r.converge(d, m, prior))
	if d.OK() {
		shared.SetState(d, state, m)
	}
}

func (r Settings) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.apply(shared.NewDecoder(ctx, &resp.Diagnostics), req.Plan, new(settingsModel), &resp.State)
}

func (r Settings) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	r.apply(d, req.Plan, shared.Get[settingsModel](d, req.State), &resp.State)
}

func (r Settings) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[settingsModel](d, req.State)
	if !m.setsAny() || r.AWSUnknown {
		return
	}
	live, err := r.AWS.ReadSwitches(ctx, m.cluster())
	if err != nil {
		shared.Report(d.Diags, m.subject(), err)
		return
	}
	if !m.DeletionProtection.IsNull() {
		m.DeletionProtection = types.BoolValue(live.DeletionProtection)
	}
	if !m.ZonalShift.IsNull() {
		m.ZonalShift = types.BoolValue(live.ZonalShift)
	}
	if !m.AutoMode.IsNull() {
		m.AutoMode = r.observedAutoMode(d, m, live.AutoMode)
	}
	shared.SetState(d, &resp.State, m)
}

// observedAutoMode returns the live Auto Mode settings. Their role is left out if nodes with that role could not join.
func (r Settings) observedAutoMode(d shared.Decoder, m *settingsModel, live *eks.AutoMode) types.Object {
	mode := shared.Object[eks.AutoMode](d, m.AutoMode)
	switch {
	case !mode.Equal(live):
		mode = live
	case len(mode.NodePools) == 0 && mode.NodeRoleARN != "":
		admits, err := r.AWS.AdmitsAutoNodes(d.Ctx, m.cluster(), mode.NodeRoleARN)
		shared.Report(d.Diags, m.subject(), err)
		if !admits {
			mode.NodeRoleARN = ""
		}
	}
	value, diags := types.ObjectValueFrom(d.Ctx, m.AutoMode.AttributeTypes(d.Ctx), mode)
	d.Add(diags)
	return value
}

func (Settings) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
