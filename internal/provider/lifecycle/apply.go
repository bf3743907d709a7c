package lifecycle

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Create keeps state after a failure too, if a destroy would have anything to find. The replacement that its taint
// calls for then continues the create.
func (r *Resource[M, R]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	c := r.newChange(d, shared.Get[M](d, req.Config), shared.Get[M](d, req.Plan), nil)
	goal := r.resourceType.Goal(c)

	continues := r.continuePredecessor(c, goal)
	promise := shared.OrZero(c.outline.Objects)
	r.converge(c, goal)
	if d.OK() {
		r.offerToRerunJobs(c, goal)
	} else {
		promise = shared.UnknownRefs()
		c.private.Wanted = claims.Names(goal.Wants())
	}
	c.listInventory(promise)
	c.savePrivate(resp.Private)
	hasLeftSomething := continues || c.Touched || len(c.Inventory.Refs) > 0
	if d.OK() || hasLeftSomething {
		shared.SetState(d, &resp.State, c.Model)
	}
}

// Update applies a change. After a failure it keeps the prior state, with the holder and the objects as they are now.
func (r *Resource[M, R]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	prior := r.load(d, shared.Get[M](d, req.State), req.Private)
	c := r.newChange(d, shared.Get[M](d, req.Config), shared.Get[M](d, req.Plan), prior)
	goal := r.resourceType.Goal(c)

	// Work that files call for shows only in the outputs that the plan has left unknown.
	if !isDue(c, goal) && req.Plan.Raw.IsFullyKnown() {
		shared.SetState(d, &resp.State, c.Model)
		return
	}
	// A resource whose apply can never succeed must still be able to change how it is destroyed.
	prior.common.DeletionPolicy = c.common.DeletionPolicy
	prior.common.Forget = c.common.Forget
	promise := shared.OrZero(c.outline.Objects)
	r.converge(c, goal)

	kept := c.Model
	if d.OK() {
		c.listInventory(promise)
	} else {
		kept = c.fallBack()
	}
	c.savePrivate(resp.Private)
	shared.SetState(d, &resp.State, kept)
}

// converge runs a create or an update, and reports its error.
func (r *Resource[M, R]) converge(c *Change[M, R], goal Goal) {
	wants := goal.Wants()
	c.common.HolderID = types.StringValue(c.Holder.ID)
	if c.Holder.Unfinished {
		c.common.Unfinished = types.BoolValue(true)
	}
	c.Run.StartApplying(c.Holder.ID, wants)
	// Its objects may still carry its legacy mark. That of a release is the same for all releases, and so names none.
	if !c.IsCreate && strings.Contains(c.Holder.Legacy, "/") {
		c.Run.StartApplying(c.Holder.Legacy, wants)
	}

	if c.OK() {
		c.Report(c.reach(goal))
	}
	if c.OK() {
		c.common.Unfinished = types.BoolNull()
		c.private.TakeWasOff = false
		c.private.Wanted = nil
	} else if recorder, records := goal.(FailureRecorder); records {
		recorder.RecordFailure()
	}
	c.DeferredDeletions.Retry(c.Ctx)
}

// reach connects to the resource's cluster, if it has one, and has the goal converge there.
func (c *Change[M, R]) reach(goal Goal) error {
	if c.outline.Detached {
		err := goal.Converge(c.Ctx, nil)
		if err == nil {
			*c.private = private{Applied: true}
			c.Inventory = objects.Inventory{}
		}
		return err
	}
	if c.Prior.access != nil {
		// The resource leaves a `cluster` of its own, so where it was last seen says nothing of the provider's.
		return c.applyAt(nil, goal.Converge)
	}
	return c.Apply(goal.Converge)
}

// fallBack returns the prior model with the holder and the objects of a failed update.
func (c *Change[M, R]) fallBack() *M {
	c.Prior.common.HolderID = c.common.HolderID
	if listed := c.Prior.outline.Objects; listed != nil {
		*listed = c.private.list(c.Inventory.Refs, shared.UnknownRefs(), c.Prior.outline.Unlisted)
	}
	return c.Prior.Model
}
