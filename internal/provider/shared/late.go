package shared

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Terraform prints every element of a list that a plan makes unknown, as if it were deleted. So an update plans
// `objects` as known, and its apply must return just that. What the apply found waits in private state for the next
// refresh, and is what the resource itself goes by.

// PlanObjects returns the `objects` to plan for an update.
func PlanObjects(prior types.List, private *Private) types.List {
	if !private.Applied && !private.Seen || len(prior.Elements()) == 0 {
		return UnknownRefs()
	}
	return prior
}

// Inventory returns the objects that a resource has, given its `objects`.
func (p *Private) Inventory(attribute types.List) []kube.Ref {
	if p.LateObjects != nil {
		return p.LateObjects
	}
	return RefsIn(attribute)
}

// CatchUp puts the objects that a resource has in its `objects`.
func (p *Private) CatchUp(attribute *types.List) (changed bool) {
	if changed = p.LateObjects != nil; changed {
		*attribute, p.LateObjects = RefList(p.LateObjects), nil
	}
	return changed
}

// HoldBack gives `objects` the value that was planned, and keeps the true one for later.
func (p *Private) HoldBack(attribute *types.List, planned types.List) {
	if planned.IsUnknown() {
		return
	}
	found, promised := RefsIn(*attribute), RefsIn(planned)
	for i, item := range planned.Elements() {
		if i < len(found) && item.(types.Object).Attributes()["namespace"].IsUnknown() {
			promised[i].Namespace = found[i].Namespace
		}
	}
	if *attribute = RefList(promised); !slices.Equal(found, promised) {
		p.LateObjects = append([]kube.Ref{}, found...)
	}
}
