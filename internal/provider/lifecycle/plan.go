package lifecycle

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// plan is a change while it is planned.
type plan[M, R any] struct {
	*Change[M, R]
	resource *Resource[M, R]
	goal     Goal
	claimant string
	// replaced is the instance whose destroy comes before this create, or nil.
	replaced *Instance[M, R]
	// effects is nil unless the preview has told what the apply does.
	effects []preview.Effect
}

func (r *Resource[M, R]) newPlan(c *Change[M, R], claimant string) *plan[M, R] {
	c.isPlan = true
	return &plan[M, R]{Change: c, resource: r, goal: r.resourceType.Goal(c), claimant: claimant}
}

// ModifyPlan plans a create, an update, a replacement or a destroy.
func (r *Resource[M, R]) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	asked := shared.ReadPlan[M](ctx, req, resp)
	prior := r.load(asked.Decoder, asked.State, req.Private)
	claimant := r.services.StartPlan(asked.Decoder, asked.Store)
	switch {
	case !asked.OK():
	case asked.IsDestroy:
		r.planDestroy(prior, claimant)
	case asked.IsCreate:
		r.planCreate(asked, claimant, prior.private.Applied)
	default:
		r.planUpdate(asked, prior, claimant)
	}
}

func (r *Resource[M, R]) planDestroy(prior *Instance[M, R], claimant string) {
	r.notePlanned(prior)
	// Under create_before_destroy, the attempts that failed are destroyed once their successor holds all they had.
	if !prior.Holder.Unfinished {
		prior.RefuseIfProtected()
	}
	if prior.private.Rejected && prior.common.Policy() != objects.PolicyAbandon {
		prior.Report(prior.checkCluster())
	}
	if !prior.OK() {
		return
	}
	if prior.PlanReport.Path != "" {
		prior.writeReport(prior.Holder.ID, prior.subject, r.previewRemoval(prior), true)
	}
	prior.refuseMoves(r.leaving(prior, claimant, claims.Destroyed), nil)
}

// planCreate plans a create. followsDestroy is true for the second half of a replacement, which gets its predecessor's
// private state, unless that was tainted.
func (r *Resource[M, R]) planCreate(asked *shared.Plan[M], claimant string, followsDestroy bool) {
	p := r.newPlan(r.newChange(asked.Decoder, asked.Config, asked.Planned, nil), claimant)
	p.FollowsDestroy = followsDestroy
	before := r.memory().predecessorOf(claimant)
	successor := &shared.Successor{ClusterAddress: p.ClusterAddress(), HandOver: p.handOver, Undecided: p.countCreate(before)}
	if wants := p.goal.Wants(); wants != nil {
		successor.Wants = claims.Names(wants)
	}
	p.claim()
	p.planWork(asked)
	if binder, binds := p.goal.(InputBinder); binds {
		successor.Inputs = binder.PlannedInputs()
	}
	shared.SavePlanned(p.Decoder, asked.Store, shared.Planned{Claimant: claimant, Successor: successor})
	if !before.isShown {
		p.replace(before.Instance)
		p.show()
		p.refuseMoves(nil, p.receiver())
	}
	r.reportTainted(p)
	asked.Save()
}

// countCreate records the plan of a create. If it replaces an instance only because its name is not known yet, it
// returns what that instance's destroy must be told.
func (p *plan[M, R]) countCreate(before predecessor[M, R]) *claims.Undecided {
	replacements := &p.resource.memory().replacements
	word, endangered := replacements.PlanCreate(p.name(), before.isUndecided)
	if endangered != "" && !p.IsSet(claims.AllowRecreate) {
		p.Report(fmt.Errorf("it cannot be created in one apply with %s, whose name is not known yet; apply first with -target on what that name comes from\n"+
			"The apply could take this resource for the other's successor, and delete what the other has. To accept that, set %s=true", endangered, claims.AllowRecreate))
	}
	if !before.isUndecided {
		return nil
	}
	if before.outline.Installs || slices.ContainsFunc(before.Inventory.Refs, objects.HoldsData) {
		replacements.Guard(p.name(), before.subject)
	}
	return &word
}

// replace tells the plan of a create which instance goes before it, if it knows of any.
func (p *plan[M, R]) replace(old *Instance[M, R]) {
	if old != nil {
		p.replaced = old.within(p.Decoder)
		p.replaced.handOver = p.handOver
	}
}

func (r *Resource[M, R]) planUpdate(asked *shared.Plan[M], prior *Instance[M, R], claimant string) {
	asked.KeepOutputs()
	p := r.newPlan(r.newChange(asked.Decoder, asked.Config, asked.Planned, prior), claimant)
	p.startUpdate()
	consequences := p.goal.Consequences()
	// These are not replaced on suspicion. The apply plans again, and stops if the name has changed.
	isKept := prior.common.Policy() == objects.PolicyProtect || prior.Inventory.Imported
	isUndecided := len(consequences.Undecided) > 0 && !isKept
	switch {
	case !p.OK():
		return
	case len(consequences.Replacing) > 0, isUndecided:
		p.planReplacement(asked, consequences)
		return
	}
	p.claim()
	if p.hasWork() {
		p.checkProtection(consequences)
		p.planWork(asked)
		p.promiseDataDeletions(consequences)
		p.show()
		p.refuseMoves(p.giver(consequences), p.receiver())
	} else {
		p.checkUnrefreshed()
	}
	asked.Save()
}

// startUpdate notes that the instance is planned as an update. A -replace is first planned as one too, and its create
// then needs the prior instance.
func (p *plan[M, R]) startUpdate() {
	p.resource.notePlanned(p.Prior)
	if p.PlanReport.Path != "" {
		p.resource.memory().keepPredecessor(p.claimant, predecessor[M, R]{Instance: p.Prior})
	}
}

// PlanUnchanged is ModifyPlan for a configuration that has not changed. It gives up unless there is nothing to do or say.
func (r *Resource[M, R]) PlanUnchanged(ctx context.Context, config tfsdk.Config, state tfsdk.State, store shared.PrivateStore) (noOp bool) {
	d := shared.NewDecoder(ctx, new(diag.Diagnostics))
	prior := r.load(d, shared.Get[M](d, state), store)
	p := r.newPlan(r.newChange(d, shared.Get[M](d, config), new(*prior.Model), prior), r.services.StartPlan(d, store))
	if p.hasWork() {
		return false
	}
	// A claim cannot be taken back, so all that may have something to say comes before it.
	p.goal.Wants()
	p.startUpdate()
	p.checkUnrefreshed()
	if len(*d.Diags) > 0 {
		return false
	}
	p.claim()
	return d.OK()
}

func (p *plan[M, R]) claim() { p.Report(p.Run.Claim(p.claimant, p.ClusterAddress(), p.goal.Wants())) }

// isDue tells whether the configuration or the last refresh calls for work.
func isDue[M, R any](c *Change[M, R], goal Goal) bool { return !c.Prior.isInSync() || goal.Differs() }

// hasWork tells whether an update has anything to do in the cluster.
func (p *plan[M, R]) hasWork() bool {
	reader, readsFiles := p.goal.(FileReader)
	return isDue(p.Change, p.goal) || readsFiles && reader.FilesDiffer()
}

// checkUnrefreshed keeps a plan with -refresh=false from adding resources to a cluster that the others are not in.
func (p *plan[M, R]) checkUnrefreshed() {
	if !p.Run.HasRefreshed() && p.recordedCluster() != nil && !p.outline.Detached {
		p.Report(p.Run.CheckBesideCreates(p.ClusterAddress(), p.forLaterCall().checkCluster))
	}
}

// planReplacement shows both halves. Terraform asks for the plan of the create too, but drops its warnings.
func (p *plan[M, R]) planReplacement(asked *shared.Plan[M], consequences Consequences) {
	for _, attribute := range slices.Concat(consequences.Replacing, consequences.Undecided) {
		asked.ReplaceIf(true, attribute)
	}
	p.Prior.RefuseIfProtected()
	if !slices.Contains(consequences.Replacing, "cluster") && !p.outline.Detached {
		p.Report(p.checkCluster())
	}
	asked.ForgetOutputs()
	if !p.OK() {
		return
	}
	isUndecided := len(consequences.Replacing) == 0
	deletes := p.Prior.common.Policy() != objects.PolicyAbandon && !p.Prior.outline.Detached
	p.resource.memory().keepPredecessor(p.claimant, predecessor[M, R]{Instance: p.Prior, isShown: true, isUndecided: isUndecided && deletes})
	successor := p.resource.newPlan(p.resource.newChange(p.Decoder, p.Config, p.Model, nil), p.claimant)
	successor.FollowsDestroy = p.Prior.private.Applied
	successor.replace(p.Prior)
	successor.showReplacement(consequences.ReplacedTitle, isUndecided)
	giver := p.resource.leaving(successor.replaced, p.claimant, claims.Replaced)
	// Its apply keeps whatever any of these creates turns out to want.
	if isUndecided && giver != nil {
		giver.IsUnsure = true
	}
	successor.refuseMoves(giver, successor.receiver())
}

func (p *plan[M, R]) checkProtection(consequences Consequences) {
	drops := objects.NewHandOver(p.handOver).Without(consequences.Drops)
	// What is out of sync may be gone or somebody else's, which only the apply can tell.
	isSure := consequences.Deletes && p.Prior.isInSync() && p.knowsHandOver()
	if len(drops) > 0 && isSure && p.common.Policy() == objects.PolicyProtect {
		p.Report(objects.ProtectedError(drops))
	}
}

// planWork makes every output unknown but those that can be promised.
func (p *plan[M, R]) planWork(asked *shared.Plan[M]) {
	if !p.outline.Detached {
		p.Report(p.checkCredentials())
		p.Report(p.checkCluster())
	}
	asked.ForgetOutputs()
	p.common.OutOfSync = shared.StringList(nil)
	p.common.Unfinished = types.BoolNull()
	if !p.Inventory.Imported && !p.Prior.common.HolderID.IsNull() {
		p.common.HolderID = p.Prior.common.HolderID
	}
	if p.outline.DataDeletions != nil {
		*p.outline.DataDeletions = types.StringNull()
	}
	p.promiseCluster()
	if p.OK() {
		p.goal.Promise()
	}
}

func (p *plan[M, R]) promiseCluster() {
	switch {
	case p.outline.Detached:
		p.common.ClusterID = types.StringNull()
	case p.IsCreate:
		p.common.ClusterID = p.plannedClusterID()
		p.Report(p.Run.NoteCreateAt(p.ClusterAddress()))
	case p.recordedID != "" && p.outline.Cluster.Equal(p.Prior.outline.Cluster):
		// The apply compares the cluster with state, and needs no promise. This one only keeps the diff short.
		p.common.ClusterID = p.Prior.common.ClusterID
	}
}
