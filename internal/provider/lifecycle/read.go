package lifecycle

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Read writes what is wrong to `out_of_sync`, and the plan empties that. This makes the diff, and says why.
func (r *Resource[M, R]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	stored := shared.Get[M](d, req.State)
	i := r.load(d, new(*stored), req.Private)
	if !d.OK() || i.Inventory.Imported && !r.describe().FindsImports {
		return
	}
	i.Run.NoteRefresh(i.Holder.ID)
	if i.private.LateObjects != nil {
		i.listInventory(shared.UnknownRefs())
	}
	if r.refresh(i) == stateGoes {
		resp.State.RemoveResource(ctx)
		return
	}
	i.savePrivate(resp.Private)
	// Encoding a state that has not changed would be a good part of an empty plan's cost.
	if !shared.Same(*stored, *i.Model) {
		shared.SetState(d, &resp.State, i.Model)
	}
}

// refresh changes the instance only if all of it could be observed.
func (r *Resource[M, R]) refresh(i *Instance[M, R]) (outcome refreshOutcome) {
	model, record, inventory := *i.Model, *i.Record, i.Inventory
	observe := func(ctx context.Context, cluster *kube.Cluster) error { return r.observe(ctx, cluster, i) }
	if i.outline.Detached {
		outcome = i.judgeRefresh(observe(i.Ctx, nil))
	} else {
		outcome = i.refresh(i.outline.RefreshTime, observe)
	}
	switch {
	case outcome != stateIsObserved:
		*i.Model, *i.Record, i.Inventory = model, record, inventory
	case !slices.Equal(inventory.Refs, i.Inventory.Refs):
		i.listInventory(shared.UnknownRefs())
	}
	return outcome
}

func (r *Resource[M, R]) observe(ctx context.Context, cluster *kube.Cluster, i *Instance[M, R]) error {
	// An unfinished create is continued or destroyed, whatever a refresh would find.
	if i.Holder.Unfinished {
		return nil
	}
	found, err := r.kind.Observe(ctx, cluster, i)
	if err != nil {
		return err
	}
	i.private.Seen = i.private.Seen || i.Inventory.Imported
	i.common.OutOfSync = shared.StringList(found.Faults)
	if len(found.Drifted) > 0 {
		i.Warn("drifted: " + strings.Join(found.Drifted, "\n"))
	}
	return nil
}
