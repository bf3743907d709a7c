package lifecycle

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Create keeps state after a failure too, if a destroy would have anything to find. The replacement that its taint
// calls for then continues the create.
func (r *Resource[M, R]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	c := r.newChange(d, shared.Get[M](d, req.Config), shared.Get[M](d, req.Plan), nil)
	goal := r.kind.Goal(c)

	unfinished, continues := c.Run.TakeOver(r.typeName, c.Place(), goal.Wants())
	if continues {
		c.Holder.ID, c.Inventory.Refs = unfinished.Holder, unfinished.Holdings
	}
	promise := shared.OrZero(c.outline.Objects)
	r.converge(c, goal)

	if !d.OK() {
		promise = shared.UnknownRefs()
	}
	c.listInventory(promise)
	c.savePrivate(resp.Private)
	hasLeftSomething := continues || c.Touched || len(c.Inventory.Refs) > 0
	if d.OK() || hasLeftSomething {
		shared.SetState(d, &resp.State, c.Model)
	}
}

// Update keeps the prior state after a failure, with what has changed all the same.
func (r *Resource[M, R]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	prior := r.load(d, shared.Get[M](d, req.State), req.Private)
	c := r.newChange(d, shared.Get[M](d, req.Config), shared.Get[M](d, req.Plan), prior)
	goal := r.kind.Goal(c)

	c.Run.DiscardNote(noWorkNote(prior.Holder))
	c.Run.DiscardNote(filesNote(prior.Holder))
	// Work that files call for shows only in the outputs that the plan has left unknown.
	if !isDue(c, goal) && req.Plan.Raw.IsFullyKnown() {
		shared.SetState(d, &resp.State, c.Model)
		return
	}
	// A resource whose apply can never succeed must still be able to change how it is destroyed.
	prior.common.DeletionPolicy, prior.common.Forget = c.common.DeletionPolicy, c.common.Forget
	c.unplanned = len(goal.Consequences().Drops) > 0 && !c.Run.HasNote(prior.Holder.ID)
	if c.unplanned {
		// The plan that Terraform has just made again knew of no other resource, and must not pass for the first.
		c.endOffers()
	}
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
	if !c.IsCreate {
		for _, giver := range giverNames(c.Holder) {
			c.Run.StartApplying(giver, wants)
		}
	}
	c.ShownVersion = c.takeShownVersion(forecastNote(r.typeName, c.Place(), wants))

	if c.OK() {
		c.Report(c.reach(goal))
	}
	if c.OK() {
		c.common.Unfinished, c.private.TakeWasOff = types.BoolNull(), false
		c.endOffers()
	} else if recorder, records := goal.(FailureRecorder); records {
		recorder.RecordFailure()
	}
	c.Waitlist.Retry(c.Ctx)
}

func (c *Change[M, R]) takeShownVersion(note string) string {
	defer c.Run.DiscardNote(note)
	return strings.Join(c.Run.Note(note), "")
}

// reach has the goal converge in the resource's cluster, if it has one.
func (c *Change[M, R]) reach(goal Goal) error {
	if c.outline.Detached {
		err := goal.Converge(c.Ctx, nil)
		if err == nil {
			*c.private, c.Inventory = private{Applied: true}, objects.Inventory{}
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
