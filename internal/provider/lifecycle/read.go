package lifecycle

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Read refreshes a resource. It writes what is wrong to `out_of_sync`, which the plan then empties. That makes the diff,
// and says why.
func (r *Resource[M, R]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	done, isDone := ctx.Value(readingKey{}).(*reading[M, R])
	if !isDone {
		done = r.read(ctx, req.State, req.Private)
	}
	if done.outcome == stateGoes {
		resp.State.RemoveResource(ctx)
	}
	done.keepPrivate(resp.Private)
	if done.hasChanged() {
		shared.SetState(done.Decoder, &resp.State, done.Model)
	}
	resp.Diagnostics.Append(*done.Diags...)
}

// ReadAhead is Read for the fast path. If there is anything to change or say, it hands that on, so that the cluster is
// asked only once.
func (r *Resource[M, R]) ReadAhead(ctx context.Context, state tfsdk.State, store shared.PrivateStore) (forRead context.Context, unchanged bool) {
	done := r.read(ctx, state, store)
	done.keepPrivate(store)
	unchanged = done.outcome != stateGoes && !done.hasChanged() && len(*done.Diags) == 0
	return context.WithValue(ctx, readingKey{}, done), unchanged
}

// reading is a refresh that has not been saved yet.
type reading[M, R any] struct {
	*Instance[M, R]
	stored  *M
	outcome refreshOutcome
	// isSkipped means that there was nothing to refresh.
	isSkipped bool
}

type readingKey struct{}

func (r *Resource[M, R]) read(ctx context.Context, state tfsdk.State, store shared.PrivateStore) *reading[M, R] {
	d := shared.NewDecoder(ctx, new(diag.Diagnostics))
	stored := shared.Get[M](d, state)
	i := r.load(d, new(*stored), store)
	if !d.OK() || i.Inventory.Imported && !r.describe().FindsImports {
		return &reading[M, R]{Instance: i, isSkipped: true}
	}
	if i.Holder.Unfinished {
		names := slices.Concat(i.private.Wanted, claims.NamesOf(r.resourceType.Holdings(i)))
		i.Run.NoteFailedCreate(claims.FailedCreate{Type: r.typeName, HolderID: i.Holder.ID, Names: names})
	}
	if i.private.LateObjects != nil {
		i.listInventory(shared.UnknownRefs())
	}
	outcome := r.refresh(i)
	if outcome != stateGoes {
		r.awaitPlan(i)
	}
	return &reading[M, R]{Instance: i, stored: stored, outcome: outcome}
}

func (r *reading[M, R]) isKept() bool { return !r.isSkipped && r.outcome != stateGoes }

func (r *reading[M, R]) hasChanged() bool { return r.isKept() && !shared.Same(*r.stored, *r.Model) }

func (r *reading[M, R]) keepPrivate(store shared.PrivateStore) {
	if r.isKept() {
		r.savePrivate(store)
	}
}

// refresh observes the instance in its cluster. It changes the instance only if all of it could be observed.
func (r *Resource[M, R]) refresh(i *Instance[M, R]) (outcome refreshOutcome) {
	model := *i.Model
	record := *i.Record
	inventory := i.Inventory
	observe := func(ctx context.Context, cluster *kube.Cluster) error { return r.observe(ctx, cluster, i) }
	if i.outline.Detached {
		outcome = i.judgeRefresh(observe(i.Ctx, nil))
	} else {
		outcome = i.refresh(i.outline.RefreshTime, observe)
	}
	switch {
	case outcome != stateIsObserved:
		*i.Model = model
		*i.Record = record
		i.Inventory = inventory
	case !slices.Equal(inventory.Refs, i.Inventory.Refs):
		i.listInventory(shared.UnknownRefs())
	}
	return outcome
}

func (r *Resource[M, R]) observe(ctx context.Context, cluster *kube.Cluster, i *Instance[M, R]) error {
	// An unfinished create is continued or destroyed, whatever a refresh would find.
	if i.Holder.Unfinished {
		i.recordRefreshedCluster(false)
		return nil
	}
	found, err := r.resourceType.Observe(ctx, cluster, i)
	if err != nil {
		return err
	}
	i.private.Seen = i.private.Seen || i.Inventory.Imported
	i.recordRefreshedCluster(found.Held || i.Inventory.Imported)
	if i.private.NeedsRefill {
		found.Faults = append([]string{"the cluster is a new one"}, found.Faults...)
	}
	i.common.OutOfSync = shared.StringList(found.Faults)
	if i.outline.DataDeletions != nil {
		*i.outline.DataDeletions = types.StringNull()
	}
	if len(found.Drifted) > 0 {
		i.Warn("drifted: " + strings.Join(found.Drifted, "\n"))
	}
	return nil
}
