// Package aws is the resources that the AWS modules need.
package aws

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// LinkedRole is capt_service_linked_role.
type LinkedRole struct{ *shared.Services }

type linkedRoleModel struct {
	Service types.String `tfsdk:"aws_service_name"`
	ARN     types.String `tfsdk:"arn"`
}

func (LinkedRole) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "capt_service_linked_role"
}

func (LinkedRole) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "Makes sure that the AWS account has a service-linked role. All clusters of an account share it, " +
		"so it may exist already and is never deleted."
	resp.Schema.Attributes = shared.Attributes{
		"aws_service_name": shared.RequiredString("The service, such as `spot.amazonaws.com`."),
		"arn":              shared.ComputedString("ARN of the role."),
	}
}

func (r LinkedRole) ensure(d shared.Decoder, plan tfsdk.Plan, state *tfsdk.State) {
	m := shared.Get[linkedRoleModel](d, plan)
	arn, err := r.AWS.EnsureServiceLinkedRole(d.Ctx, m.Service.ValueString())
	shared.Report(d.Diags, "Service-linked role", err)
	if d.OK() {
		m.ARN = types.StringValue(arn)
		shared.SetState(d, state, m)
	}
}

func (r LinkedRole) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.ensure(shared.NewDecoder(ctx, &resp.Diagnostics), req.Plan, &resp.State)
}

func (r LinkedRole) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	r.ensure(shared.NewDecoder(ctx, &resp.Diagnostics), req.Plan, &resp.State)
}

func (r LinkedRole) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if r.AWSUnknown {
		return
	}
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	arn, err := r.AWS.FindServiceLinkedRole(ctx, shared.Get[linkedRoleModel](d, req.State).Service.ValueString())
	shared.Report(d.Diags, "Service-linked role", err)
	if d.OK() && arn == "" {
		resp.State.RemoveResource(ctx)
	}
}

func (LinkedRole) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
