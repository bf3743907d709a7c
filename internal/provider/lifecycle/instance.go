package lifecycle

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Instance is one resource, as its resource type sees it.
type Instance[M, R any] struct {
	*Connection
	Model  *M
	Record *R
	Holder ownership.Holder
	// Inventory is what the resource has put in the cluster.
	Inventory objects.Inventory
	// Found means that a refresh has found what was imported or moved.
	Found bool

	outline     Outline
	isDestroyed bool
	// handOver has the entries of `hand_over` that count for this run.
	handOver []string
	// rerunsJobs is Intent.RerunsJobs, and successors are the creates whose Jobs a destroy has deleted under it.
	rerunsJobs func(successor string) bool
	successors []string
}

// open returns the instance that a model and a private state describe.
func (r *Resource[M, R]) open(d shared.Decoder, m *M, private *private, record *R) *Instance[M, R] {
	outline := r.resourceType.Outline(d, m)
	i := &Instance[M, R]{Connection: newConnection(r.services, d, outline, private), Model: m, Record: record, Found: private.Seen, outline: outline}
	i.Holder = ownership.Holder{
		ID: i.common.HolderID.ValueString(), Origin: i.StateName().Origin, FolderOrigin: i.StateName().FolderOrigin,
		Legacy: outline.LegacyMark, Unfinished: i.common.Unfinished.ValueBool(),
	}
	if outline.HandOver != nil {
		i.handOver = shared.Elements[[]string](d, *outline.HandOver)
	}
	if i.Holder.ID == "" {
		i.Holder.ID = ownership.DerivedID(r.typeName+" "+i.common.ID.ValueString(), i.Holder.Origin)
	}
	i.Inventory = objects.Inventory{Refs: private.inventory(outline.Objects), UIDs: private.UIDs, Imported: !private.Applied}
	if outline.Named != nil {
		i.Inventory.Refs = outline.Named
	}
	return i
}

// load opens an instance that is in state.
func (r *Resource[M, R]) load(d shared.Decoder, m *M, store shared.PrivateStore) *Instance[M, R] {
	i := r.open(d, m, shared.LoadPrivate[private](d, store), shared.LoadPrivate[R](d, store))
	// The id that an import has read is that of a holder in any state.
	if i.private.Applied || i.Holder.Unfinished {
		i.Run.NoteInState(i.Holder.ID)
	}
	return i
}

// within returns a copy of an instance that an earlier call has opened, for use in this call.
func (i *Instance[M, R]) within(d shared.Decoder) *Instance[M, R] {
	copied := *i
	copied.Connection = new(*i.Connection)
	copied.private = new(*i.private)
	copied.Decoder = d
	return &copied
}

// forLaterCall returns a copy that works in the call for another resource, when its own has ended. It reports nothing.
func (i *Instance[M, R]) forLaterCall() *Instance[M, R] {
	return i.within(shared.NewDecoder(context.WithoutCancel(i.Ctx), new(diag.Diagnostics)))
}

// name returns the instance's name as far as it is known.
func (i *Instance[M, R]) name() (name claims.Name) {
	for _, part := range i.outline.Name {
		if part.IsUnknown() {
			name = append(name, claims.AnyPart)
		} else {
			name = append(name, part.ValueString())
		}
	}
	return name
}

// Intent returns the parts of an intent that all resource types fill in alike.
func (i *Instance[M, R]) Intent() objects.Intent {
	return objects.Intent{
		Holder: i.Holder, Inventory: i.Inventory, Policy: i.common.Policy(), Destroys: i.isDestroyed, Peers: i.Run.Peers(), DeferredDeletions: &i.DeferredDeletions,
		HandOver: objects.NewHandOver(i.handOver), Refills: i.needsRefill(), RerunsJobs: i.rerunsJobs,
	}
}

// Absorb takes in the inventory and the warnings of an apply, whether or not it succeeded.
func (i *Instance[M, R]) Absorb(result objects.Result) {
	i.Inventory = result.Inventory
	i.successors = result.Changes.Successors()
	i.Warn(result.Changes.Warnings()...)
}

// isInSync tells whether the resource was applied, and the last refresh found nothing to repair.
func (i *Instance[M, R]) isInSync() bool {
	isComplete := i.private.Applied && !i.common.Unfinished.ValueBool()
	return isComplete && !i.private.Rejected && len(i.common.OutOfSync.Elements()) == 0
}

// listInventory puts the inventory in `objects`, or what the plan has promised in its place.
func (i *Instance[M, R]) listInventory(promise types.List) {
	if i.outline.Objects != nil {
		*i.outline.Objects = i.private.list(i.Inventory.Refs, promise, i.outline.Unlisted)
	}
}

func (i *Instance[M, R]) savePrivate(store shared.PrivateStore) {
	i.private.UIDs = i.Inventory.UIDs
	shared.SavePrivateWith(i.Decoder, store, i.private, i.Record)
}

// Change is a create or an update. Its own Instance is the resource as it is to be.
type Change[M, R any] struct {
	*Instance[M, R]
	// Config alone has write-only values, and tells what is left out from what is computed.
	Config *M
	// Prior is the resource as state has it. For a create, its model is all null.
	Prior    *Instance[M, R]
	IsCreate bool
	// FollowsDestroy means that this create is the second half of a replacement. Only a plan knows that.
	FollowsDestroy bool
	Take           objects.Take
	// Touched is for Converge to set if a destroy would have something to undo that is not in the inventory.
	Touched bool

	isPlan bool
}

// newChange returns the change from prior, or without one a create, to a model.
func (r *Resource[M, R]) newChange(d shared.Decoder, config, next *M, prior *Instance[M, R]) *Change[M, R] {
	c := &Change[M, R]{Config: config, Prior: prior, IsCreate: prior == nil}
	if c.IsCreate {
		c.Prior = r.open(d, new(M), &private{Applied: true}, new(R))
	}
	c.Instance = r.open(d, next, new(*c.Prior.private), new(*c.Prior.Record))
	c.Inventory = c.Prior.Inventory
	c.recordedID = c.Prior.recordedID
	// An import was found in the provider's cluster, which says nothing of the resource's own.
	isImportedToOwnCluster := c.Inventory.Imported && c.access != nil
	changesCluster := c.outline.ChangesCluster && c.ClusterAddress() != c.Prior.ClusterAddress()
	if isImportedToOwnCluster || changesCluster {
		c.ForgetCluster()
	}
	c.Take = c.private.take(c.outline.TakesOver, c.Prior.outline.TakesOver)
	switch {
	case c.IsCreate:
		c.Holder.ID = ownership.NewID()
		c.Holder.Unfinished = true
	case c.Inventory.Imported:
		// The id that an import has read is that of the holder from which it takes over.
		c.Holder.ID = ownership.NewID()
		c.Holder.Legacy = c.Prior.Holder.Legacy
	default:
		c.Holder = c.Prior.Holder
	}
	return c
}

// Intent returns the instance's intent, with what the change may take over.
func (c *Change[M, R]) Intent() objects.Intent {
	intent := c.Instance.Intent()
	intent.Take = c.Take
	return intent
}

// WarnOrFail reports what an apply cannot get past: as a warning in a plan, and as an error in the apply.
func (c *Change[M, R]) WarnOrFail(fault error) {
	if c.isPlan {
		c.warnOrFail(fault, false)
	} else {
		c.Report(fault)
	}
}

// PriorObjects is the `objects` that an update can promise without knowing what it will hold.
func (c *Change[M, R]) PriorObjects() types.List {
	prior := *c.Prior.outline.Objects
	if !c.private.isVerified() || len(prior.Elements()) == 0 {
		return shared.UnknownRefs()
	}
	return prior
}

// ReplacedByCluster returns "cluster" for the one change of it that surely means another cluster, not another way in.
func (c *Change[M, R]) ReplacedByCluster() []string {
	was := shared.OrZero(shared.OrZero(c.Prior.access).EKS)
	is := shared.OrZero(shared.OrZero(c.access).EKS)
	differs := func(a, b string) bool { return a != "" && b != "" && a != b }
	if differs(was.Name, is.Name) || differs(was.Region, is.Region) {
		return []string{"cluster"}
	}
	return nil
}
