package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type linkedRoleResource struct{ *services }

type linkedRoleModel struct {
	Service types.String `tfsdk:"aws_service_name"`
	ARN     types.String `tfsdk:"arn"`
}

func (linkedRoleResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "capt_service_linked_role"
}

func (linkedRoleResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "Makes sure that the AWS account has a service-linked role. All clusters of an account share it, " +
		"so it may exist already and is never deleted."
	resp.Schema.Attributes = attributes{
		"aws_service_name": requiredString("The service, such as `spot.amazonaws.com`."),
		"arn":              computedString("ARN of the role."),
	}
}

func (r linkedRoleResource) ensure(d decoder, plan tfsdk.Plan, state *tfsdk.State) {
	service := textOf(fieldsOf(plan.Raw)["aws_service_name"])
	if arn, err := r.aws.EnsureServiceLinkedRole(d.ctx, service); !report(d.diags, "Service-linked role", err) {
		d.ok(state.Set(d.ctx, linkedRoleModel{Service: types.StringValue(service), ARN: types.StringValue(arn)}))
	}
}

func (r linkedRoleResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.ensure(decoder{ctx, &resp.Diagnostics}, req.Plan, &resp.State)
}

func (r linkedRoleResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	r.ensure(decoder{ctx, &resp.Diagnostics}, req.Plan, &resp.State)
}

func (r linkedRoleResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if r.awsUnknown {
		return
	}
	arn, err := r.aws.FindServiceLinkedRole(ctx, textOf(fieldsOf(req.State.Raw)["aws_service_name"]))
	if !report(&resp.Diagnostics, "Service-linked role", err) && arn == "" {
		resp.State.RemoveResource(ctx)
	}
}

func (linkedRoleResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
