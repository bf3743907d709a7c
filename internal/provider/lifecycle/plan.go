package lifecycle

import (
	"cmp"
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// plan is a change while it is planned.
type plan[M, R any] struct {
	*Change[M, R]
	resource *Resource[M, R]
	goal     Goal
	// isNoOp means that the configuration is as state has it.
	isNoOp bool
	// claimant is "" until the plan has made its claims.
	claimant string
	// replaces is the holder of the predecessor, in the plan that shows both halves of a replacement.
	replaces string
}

func (r *Resource[M, R]) newPlan(c *Change[M, R], isNoOp bool) *plan[M, R] {
	c.isPlan = true
	return &plan[M, R]{Change: c, resource: r, goal: r.kind.Goal(c), isNoOp: isNoOp}
}

// ModifyPlan plans a create, an update, a replacement or a destroy.
func (r *Resource[M, R]) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	asked := shared.ReadPlan[M](ctx, req, resp)
	prior := r.load(asked.Decoder, asked.State, req.Private)
	switch {
	case !asked.OK():
	case asked.IsDestroy:
		r.planDestroy(prior)
	case asked.IsCreate:
		r.planCreate(asked, prior.private.Applied)
	default:
		r.planUpdate(asked, prior)
	}
}

func (r *Resource[M, R]) planDestroy(prior *Instance[M, R]) {
	// Under create_before_destroy, the attempts that failed are destroyed once their successor holds all they had.
	if !prior.Holder.Unfinished {
		prior.RefuseIfProtected()
	}
	prior.planDrop(r.kind.Holdings(prior))
	prior.fileDestroy()
}

// planCreate knows a replacement by the private state of its predecessor. That of a tainted resource gets none.
func (r *Resource[M, R]) planCreate(asked *shared.Plan[M], followsDestroy bool) {
	p := r.newPlan(r.newChange(asked.Decoder, asked.Config, asked.Planned, nil), false)
	p.FollowsDestroy = followsDestroy
	p.claim(asked.Store)
	p.planWork(asked)
	asked.Save()
}

func (r *Resource[M, R]) planUpdate(asked *shared.Plan[M], prior *Instance[M, R]) {
	asked.KeepOutputs()
	p := r.newPlan(r.newChange(asked.Decoder, asked.Config, asked.Planned, prior), asked.IsNoOp)
	consequences := p.goal.Consequences()
	if p.wasUndecided(consequences) {
		p.Report(consequences.TooLate)
		consequences.Replacing = nil
	}
	switch {
	case !p.OK():
		return
	case len(consequences.Replacing) > 0:
		p.planReplacement(asked, consequences)
		return
	}
	p.claim(asked.Store)
	if p.hasWork() {
		p.planDrops(consequences)
		p.explainOtherFiles()
		p.planWork(asked)
	}
	asked.Save()
}

// PlanUnchanged is ModifyPlan for a configuration that has not changed. It gives up unless there is nothing to do or say.
func (r *Resource[M, R]) PlanUnchanged(ctx context.Context, config tfsdk.Config, state tfsdk.State, store shared.PrivateStore) (noOp bool) {
	d := shared.NewDecoder(ctx, new(diag.Diagnostics))
	prior := r.load(d, shared.Get[M](d, state), store)
	p := r.newPlan(r.newChange(d, shared.Get[M](d, config), new(*prior.Model), prior), true)
	if p.hasWork() {
		return false
	}
	// A claim cannot be taken back, so all that may have something to say comes before it.
	p.goal.Wants()
	if len(*d.Diags) > 0 {
		return false
	}
	p.Run.DiscardNote(undecidedNote(prior.Holder))
	p.claim(store)
	return d.OK()
}

func (p *plan[M, R]) claim(store shared.PrivateStore) {
	p.Report(p.Claim(p.Decoder, store, p.Place(), p.goal.Wants(), p.IsCreate))
}

// isDue tells whether the configuration or the last refresh calls for work.
func isDue[M, R any](c *Change[M, R], goal Goal) bool { return !c.Prior.isInSync() || goal.Differs() }

// hasWork tells whether an update has anything to do in the cluster.
func (p *plan[M, R]) hasWork() bool { return isDue(p.Change, p.goal) || p.filesDiffer() }

// filesDiffer keeps the apply of an update without work from finding any in files that have changed since: the next
// plan does.
func (p *plan[M, R]) filesDiffer() bool {
	reader, readsFiles := p.goal.(FileReader)
	if !readsFiles {
		return false
	}
	if p.isNoOp {
		return reader.FilesDiffer()
	}
	note := noWorkNote(p.Prior.Holder)
	if p.Run.HasNote(note) && p.Prior.mayBeApplying() {
		return false
	}
	if reader.FilesDiffer() {
		p.Run.DiscardNote(note)
		return true
	}
	p.Run.LeaveNote(note)
	return false
}

// explainOtherFiles gives the cause of a refusal that Terraform words as a bug in the provider.
func (p *plan[M, R]) explainOtherFiles() {
	binder, binds := p.goal.(FileBinder)
	if !binds || binder.PlannedFiles() == "" {
		return
	}
	note, now := filesNote(p.Prior.Holder), []string{binder.PlannedFiles()}
	if p.Run.HasNote(note) && p.Prior.mayBeApplying() && !slices.Equal(p.Run.Note(note), now) {
		p.Warn("its files have changed since the plan was made\nTerraform refuses that plan as inconsistent, and nothing of them is applied. Plan again.")
	}
	p.Run.LeaveNote(note, now...)
}

// wasUndecided tells, in the apply, that the plan has shown as an update what may turn out to be a replacement.
func (p *plan[M, R]) wasUndecided(consequences Consequences) bool {
	note := undecidedNote(p.Prior.Holder)
	if consequences.MayReplace {
		p.Run.LeaveNote(note)
		return false
	}
	defer p.Run.DiscardNote(note)
	return p.Run.HasNote(note) && p.Prior.mayBeApplying()
}

// planReplacement shows both halves. Terraform asks for the plan of the create too, but drops its warnings.
func (p *plan[M, R]) planReplacement(asked *shared.Plan[M], consequences Consequences) {
	for _, attribute := range consequences.Replacing {
		asked.ReplaceIf(true, attribute)
	}
	p.Prior.RefuseIfProtected()
	p.showReplaced(cmp.Or(consequences.ReplacedTitle, p.Prior.subject))

	asked.ForgetOutputs()
	successor := p.resource.newPlan(p.resource.newChange(p.Decoder, p.Config, p.Model, nil), false)
	successor.FollowsDestroy = p.Prior.private.Applied
	successor.replaces = p.Prior.Holder.ID
	var deletedFirst []kube.Ref
	if p.Prior.common.Policy() != objects.PolicyAbandon && p.Prior.Place() == p.Place() {
		deletedFirst = p.Prior.Inventory.Refs
	}
	successor.show(deletedFirst)
}

func (p *plan[M, R]) planDrops(consequences Consequences) {
	if len(consequences.Drops) == 0 {
		return
	}
	p.Prior.planDrop(consequences.Drops)
	// What is out of sync may be gone or somebody else's, which only the apply can tell.
	surelyDeletes := consequences.Deletes && p.Prior.isInSync()
	if surelyDeletes && p.common.Policy() == objects.PolicyProtect {
		p.Report(objects.ProtectedError(consequences.Drops))
	}
}

// planWork makes every output unknown but those that can be promised, and prints the forecast.
func (p *plan[M, R]) planWork(asked *shared.Plan[M]) {
	if !p.outline.Detached {
		p.Report(p.checkCredentials())
	}
	asked.ForgetOutputs()
	p.common.OutOfSync, p.common.Unfinished = shared.StringList(nil), types.BoolNull()
	if !p.Inventory.Imported && !p.Prior.common.HolderID.IsNull() {
		p.common.HolderID = p.Prior.common.HolderID
	}
	p.goal.Promise()
	p.claimant = shared.ClaimantIn(p.Decoder, asked.Store)
	p.show(nil)
}
