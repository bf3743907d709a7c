package provider

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

type fields = map[string]tftypes.Value

// fieldsOf returns the attributes of an object, or none if it is null or unknown.
func fieldsOf(value tftypes.Value) (all fields) {
	if value.Type() != nil && value.IsKnown() && !value.IsNull() {
		_ = value.As(&all) // Anything else has no attributes.
	}
	return all
}

// textOf returns a string, or "" if it is null or unknown.
func textOf(value tftypes.Value) (text string) {
	if value.Type() != nil && value.IsKnown() {
		_ = value.As(&text)
	}
	return text
}

// planRules sorts the attributes of a resource that writes to a cluster.
type planRules struct {
	// identity attributes cannot change in place.
	identity []string
	// inert attributes need nothing done in the cluster when they change.
	inert []string
	// outputs are unknown while there is work to do, unless the configuration sets them.
	outputs []string
}

// planner edits a plan attribute by attribute. It works on raw values, as the empty plan is the hot path.
type planner struct {
	planRules
	decoder
	resp                *resource.ModifyPlanResponse
	config, state, plan fields
	memory              *memory
}

// startPlan returns nil if the plan is a destroy, which it checks against the deletion policy.
func startPlan(d decoder, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse, rules planRules) *planner {
	p := &planner{
		planRules: rules, decoder: d, resp: resp, memory: recall(d, req.Private),
		config: fieldsOf(req.Config.Raw), state: fieldsOf(req.State.Raw), plan: maps.Clone(fieldsOf(req.Plan.Raw)),
	}
	if p.plan != nil && p.state != nil {
		for _, name := range rules.identity {
			if p.changed(name) {
				resp.RequiresReplace.Append(path.Root(name))
			}
		}
		if p.movesToOtherEKSCluster() {
			resp.RequiresReplace.Append(path.Root("cluster"))
		}
	}
	if (p.plan == nil || len(resp.RequiresReplace) > 0) && textOf(p.state["deletion_policy"]) == policyProtect {
		report(d.diags, textOf(p.state["id"]), errProtected)
	}
	if p.plan == nil || len(resp.RequiresReplace) > 0 || !d.ok() {
		return nil
	}
	return p
}

// movesToOtherEKSCluster is the one change of `cluster` that surely means another cluster, not another way in.
func (p *planner) movesToOtherEKSCluster() bool {
	before, after := fieldsOf(fieldsOf(p.state["cluster"])["eks"]), fieldsOf(fieldsOf(p.plan["cluster"])["eks"])
	return slices.ContainsFunc([]string{"name", "region"}, func(name string) bool {
		was, is := textOf(before[name]), textOf(after[name])
		return was != "" && is != "" && was != is
	})
}

func (p *planner) isCreate() bool { return p.state == nil }

func (p *planner) isComputed(name string) bool {
	return name == "id" || name == "out_of_sync" || slices.Contains(p.outputs, name) && p.config[name].IsNull()
}

func (p *planner) changed(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return p.isCreate() || !p.isComputed(name) && !p.plan[name].Equal(p.state[name])
	})
}

// known tells whether the configuration gives every part of the attributes.
func (p *planner) known(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !p.config[name].IsFullyKnown() })
}

// isInSync tells whether the resource was applied, and the last refresh found nothing to repair.
func isInSync(state fields, remembered *memory) bool {
	var faults []tftypes.Value
	return remembered.Applied && !remembered.Rejected && state["out_of_sync"].As(&faults) == nil && len(faults) == 0
}

// hasWork tells whether the configuration or the last refresh calls for work in the cluster.
func (p *planner) hasWork() bool {
	if p.isCreate() || !isInSync(p.state, p.memory) {
		return true
	}
	for name := range p.plan {
		if name != "deletion_policy" && name != "forget_if_unreachable" && !slices.Contains(p.inert, name) && p.changed(name) {
			return true
		}
	}
	return false
}

// finish plans the outputs: unknown if there is work, else as they are. settled gives those that are known anyway.
func (p *planner) finish(work bool, settled map[string]string) {
	for name, planned := range p.plan {
		switch value, isSettled := settled[name]; {
		case !p.isComputed(name):
		case !work:
			p.plan[name] = p.state[name]
		case isSettled:
			p.plan[name] = tftypes.NewValue(tftypes.String, value)
		case name == "id" && !p.isCreate() && !slices.Contains(p.outputs, name):
			p.plan[name] = p.state[name]
		case name == "out_of_sync":
			p.plan[name] = tftypes.NewValue(planned.Type(), []tftypes.Value{})
		default:
			p.plan[name] = tftypes.NewValue(planned.Type(), tftypes.UnknownValue)
		}
	}
	p.resp.Plan.Raw = tftypes.NewValue(p.resp.Plan.Raw.Type(), p.plan)
}

// savePlan ends an update that has no work in the cluster, and tells whether it was one.
func savePlan(req resource.UpdateRequest, resp *resource.UpdateResponse) (saved bool) {
	if saved = req.Plan.Raw.IsFullyKnown(); saved {
		resp.State.Raw = req.Plan.Raw
	}
	return saved
}

// flagOf returns a bool, or false if it is null or unknown.
func flagOf(value tftypes.Value) (flag bool) {
	if value.Type() != nil && value.IsKnown() {
		_ = value.As(&flag)
	}
	return flag
}
