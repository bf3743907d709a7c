package shared

import (
	"errors"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/objects"
)

// Lifecycle is the attributes of every resource that writes to a cluster.
type Lifecycle struct {
	ID             types.String `tfsdk:"id"`
	DeletionPolicy types.String `tfsdk:"deletion_policy"`
	Forget         types.Bool   `tfsdk:"forget_if_unreachable"`
	OutOfSync      types.List   `tfsdk:"out_of_sync"`
	// These two are attributes because the Delete of a tainted resource does not get its private state.
	HolderID   types.String `tfsdk:"holder_id"`
	Unfinished types.Bool   `tfsdk:"unfinished"`
}

// WithLifecycle returns the groups' attributes and those of Lifecycle.
func WithLifecycle(id string, groups ...Attributes) Attributes {
	all := Attributes{
		"id": ComputedString(id),
		"deletion_policy": StringOr(string(objects.PolicyDelete), "What a destroy does: `delete`, `abandon` (forget it and leave it running) or `protect` (refuse). "+
			"A destroy uses the value that was last applied.", IsDeletionPolicy),
		"forget_if_unreachable": BoolOr(false, "Makes a cluster that does not answer a warning: a refresh keeps the state, and a destroy drops it. "+
			"`CAPT_FORGET_IF_UNREACHABLE=true` does the same."),
		"out_of_sync": ComputedStrings("What the last refresh found wrong and the next apply repairs. It names objects and fields, never values."),
		"holder_id":   ComputedString("The id by which the marks in the cluster name this resource. It is new with every create."),
		"unfinished":  ComputedBool("True after a create that failed, until an apply has completed it. Otherwise null."),
	}
	for _, group := range groups {
		maps.Copy(all, group)
	}
	return all
}

// IsDeletionPolicy checks a `deletion_policy`.
var IsDeletionPolicy = OneOf(string(objects.PolicyDelete), string(objects.PolicyAbandon), string(objects.PolicyProtect))

// ErrProtected refuses a destroy.
var ErrProtected = errors.New(`deletion_policy is "protect", so it cannot be destroyed or replaced; apply deletion_policy = "delete" or "abandon" first`)

// Policy returns the deletion policy.
func (l *Lifecycle) Policy() objects.Policy { return objects.Policy(l.DeletionPolicy.ValueString()) }

// IsInSync tells whether the resource was applied, and the last refresh found nothing to repair.
func (l *Lifecycle) IsInSync(private *Private) bool {
	return private.Applied && !private.Rejected && !l.Unfinished.ValueBool() && len(l.OutOfSync.Elements()) == 0
}

// PlanNoWork keeps the computed attributes as they are.
func (l *Lifecycle) PlanNoWork(prior *Lifecycle) {
	l.ID, l.OutOfSync, l.HolderID, l.Unfinished = prior.ID, prior.OutOfSync, prior.HolderID, prior.Unfinished
}

// PlanWork plans the computed attributes for an apply that has work in the cluster. prior is empty for a create.
func (l *Lifecycle) PlanWork(id types.String, prior *Lifecycle, private *Private) {
	l.ID, l.OutOfSync, l.HolderID, l.Unfinished = id, StringList(nil), prior.HolderID, types.BoolNull()
	if prior.HolderID.IsNull() || !private.Applied {
		l.HolderID = types.StringUnknown()
	}
}

// KeepAfterFailure takes into the prior state what a failed update has changed all the same. A resource whose apply
// can never succeed must still be able to change how it is destroyed.
func (l *Lifecycle) KeepAfterFailure(planned *Lifecycle) {
	l.DeletionPolicy, l.Forget, l.HolderID = planned.DeletionPolicy, planned.Forget, planned.HolderID
}
