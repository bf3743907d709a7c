package lifecycle

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/aws/eks"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// private is the life cycle's part of a resource's private state, in which a resource type's record stands beside it. It is
// part of the state format: add fields, and never change one.
type private struct {
	// Applied is false after an import or a move, whose state lacks the resource's own `cluster`.
	Applied bool `json:"applied,omitempty"`
	// Seen means that a refresh has found what was imported or moved.
	Seen bool `json:"seen,omitempty"`
	// Rejected means that the last refresh was skipped because the `cluster` in state had outdated credentials, or led elsewhere.
	Rejected bool `json:"rejected,omitempty"`
	// Location is where the EKS cluster was last seen.
	Location *eks.Location `json:"home,omitempty"`
	// Cluster is the one that the resource is in.
	Cluster *kube.Identity `json:"cluster,omitempty"`
	// NeedsRefill means that this cluster has taken the place of another, and has nothing of the resource yet.
	NeedsRefill bool `json:"needs_refill,omitempty"`
	// Wanted names all that a create wanted, if it failed.
	Wanted []string `json:"wanted,omitempty"`
	// UIDs are those of the inventory's objects.
	UIDs []string `json:"uids,omitzero"`
	// TakeWasOff means that the flag for taking over was off in an update that failed, and so is not in state.
	TakeWasOff bool `json:"take_was_off,omitempty"`
	// LateObjects is the inventory, if `objects` is null or the plan of the last apply had promised another.
	LateObjects []kube.Ref `json:"late_objects,omitzero"`
}

// isVerified tells whether the resource is known to be in a cluster. It is false for an import or a move that has not
// been found yet.
func (p *private) isVerified() bool { return p.Applied || p.Seen }

// take says what a flag such as take_ownership allows. It takes once: only switching it on takes back what was lost.
func (p *private) take(isOn, wasOn bool) objects.Take {
	wasOff := !wasOn || p.TakeWasOff
	p.TakeWasOff = wasOff || !isOn
	switch {
	case !isOn:
		return objects.TakeNothing
	case wasOff:
		return objects.TakeAll
	}
	return objects.TakeOnce
}

// Terraform prints every element of a list that a plan makes unknown, as if it were deleted. So an update plans
// `objects` as known, and its apply must return just that. What the apply found waits in private state for the next
// refresh, and is what the resource itself goes by.

// inventory returns the objects that a resource has, given its `objects`.
func (p *private) inventory(attribute *types.List) []kube.Ref {
	if attribute == nil || p.LateObjects != nil {
		return p.LateObjects
	}
	return shared.RefsIn(*attribute)
}

// list returns the `objects` for an inventory. That is what was promised, if anything was.
func (p *private) list(inventory []kube.Ref, promise types.List, isUnlisted bool) types.List {
	if isUnlisted {
		p.LateObjects = append([]kube.Ref{}, inventory...)
		return shared.NullRefs()
	}
	p.LateObjects = nil
	if promise.IsUnknown() {
		return shared.RefList(inventory)
	}
	promised := shared.RefsIn(promise)
	for i, item := range promise.Elements() {
		namespace := item.(types.Object).Attributes()["namespace"]
		if namespace.IsUnknown() && i < len(inventory) {
			promised[i].Namespace = inventory[i].Namespace
		}
	}
	if !slices.Equal(inventory, promised) {
		p.LateObjects = append([]kube.Ref{}, inventory...)
	}
	return shared.RefList(promised)
}
