package lifecycle

import (
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Common is the attributes that every resource type has.
type Common struct {
	ID             types.String `tfsdk:"id"`
	DeletionPolicy types.String `tfsdk:"deletion_policy"`
	Forget         types.Bool   `tfsdk:"forget_if_unreachable"`
	OutOfSync      types.List   `tfsdk:"out_of_sync"`
	// These are attributes because the Delete of a tainted resource does not get its private state.
	ClusterID  types.String `tfsdk:"cluster_id"`
	HolderID   types.String `tfsdk:"holder_id"`
	Unfinished types.Bool   `tfsdk:"unfinished"`
}

// WithCommon returns the groups' attributes and those of Common.
func WithCommon(aboutID string, groups ...shared.Attributes) shared.Attributes {
	all := shared.Attributes{
		"id": shared.ComputedString(aboutID),
		"deletion_policy": shared.StringOr(string(objects.PolicyDelete), "What a destroy does: `delete`, `abandon` (forget it and leave it running) or `protect` (refuse). "+
			"A destroy uses the value that was last applied.", shared.IsDeletionPolicy),
		"forget_if_unreachable": shared.BoolOr(false, "Makes a cluster that does not answer a warning: a refresh keeps the state, and a destroy drops it. "+
			"`CAPT_FORGET_IF_UNREACHABLE=true` does the same."),
		"out_of_sync": shared.ComputedStrings("What the last refresh found wrong and the next apply repairs. It names objects and fields, never values."),
		"cluster_id":  shared.ComputedString("The cluster that the resource is in: its account, region and name in EKS, or else the UID of its `kube-system`."),
		"holder_id":   shared.ComputedString("The id by which the marks in the cluster name this resource. It is new with every create."),
		"unfinished":  shared.ComputedBool("True after a create that failed, until an apply has completed it. Otherwise null."),
	}
	for _, group := range groups {
		maps.Copy(all, group)
	}
	return all
}

// Policy returns the deletion policy.
func (c *Common) Policy() objects.Policy { return objects.Policy(c.DeletionPolicy.ValueString()) }
