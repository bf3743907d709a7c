package edits

import (
	"maps"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/aws/fargate"
)

// Terraform deletes a node group or a Fargate profile before it creates the next. create_before_destroy would spread
// to the cluster, whose successor has the same name and so could never be created. Hence these rules.

// Profile is a Fargate profile. Its ARN is Unknown if the plan creates or replaces it.
type Profile struct {
	ARN       string             `tfsdk:"arn"`
	Subnets   []string           `tfsdk:"subnet_ids"`
	Selectors []fargate.Selector `tfsdk:"selectors"`
}

// Group is what of a node group cannot change in place. Its ARN is Unknown if the plan creates or replaces it.
type Group struct {
	ARN            string   `tfsdk:"arn"`
	InstanceTypes  []string `tfsdk:"instance_types"`
	AMIType        string   `tfsdk:"ami_type"`
	CapacityType   string   `tfsdk:"capacity_type"`
	Subnets        []string `tfsdk:"subnet_ids"`
	Role           string   `tfsdk:"role_arn"`
	RunsSystemPods bool     `tfsdk:"runs_system_pods"`
}

// Compute is where a cluster's pods run, apart from Karpenter's nodes, which need Karpenter to run elsewhere.
type Compute struct {
	Profiles     map[string]Profile
	Groups       map[string]Group
	HasAutoNodes bool
	// SystemNamespaces must have somewhere to run at all times.
	SystemNamespaces []string
}

// ComputeChange refuses an edit that would remove a Fargate profile or a node group before its pods have another place
// to run.
func ComputeChange(running, wanted Compute, allowed []string) (refusals []string) {
	c := change{running: running, wanted: wanted}
	for _, name := range slices.Sorted(maps.Keys(running.Groups)) {
		cause := c.groupTrouble(name)
		if cause != "" {
			refusals = append(refusals, unlessAllowed("node_groups."+name, allowed,
				"This plan deletes node group %s before its pods have anywhere to go: %s. "+
					"First keep it as it is, add a group under another name, and apply. Then remove it.", name, cause)...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(running.Profiles)) {
		homeless := c.leftHomelessBy(name)
		if len(homeless) > 0 {
			refusals = append(refusals, unlessAllowed("fargate_profiles."+name, allowed,
				"This plan deletes Fargate profile %s, and the pods of %s would have nowhere to run meanwhile. "+
					"First add to fargate_profiles one under another name, with the same selectors and subnet_ids of its own "+
					"(or a node group, to leave Fargate), and apply. Then make this edit.", name, strings.Join(homeless, " and "))...)
		}
	}
	return refusals
}

type change struct{ running, wanted Compute }

// groupTrouble says why a running group may not go, or gives "". One that is replaced unchanged is tainted, which is no edit.
func (c change) groupTrouble(name string) string {
	group := c.running.Groups[name]
	next, isWanted := c.wanted.Groups[name]
	if isWanted {
		edited := group.differencesFrom(next)
		if next.ARN != Unknown || len(edited) == 0 {
			return ""
		}
		return "EKS cannot change its " + strings.Join(edited, " or ")
	}
	for _, other := range slices.Sorted(maps.Keys(c.wanted.Groups)) {
		if c.wanted.Groups[other].ARN == Unknown {
			return "group " + other + " is only being created"
		}
	}
	for _, namespace := range c.wanted.SystemNamespaces {
		if group.RunsSystemPods && !c.keepsNodes() && !c.keepsProfileFor(fargate.Selector{Namespace: namespace}) {
			return "nothing else runs the pods of " + namespace
		}
	}
	return ""
}

func (g Group) differencesFrom(other Group) (inputs []string) {
	for input, isSame := range map[string]bool{
		"instance_types": slices.Equal(g.InstanceTypes, other.InstanceTypes),
		"ami_type":       g.AMIType == other.AMIType,
		"capacity_type":  g.CapacityType == other.CapacityType,
		"subnet_ids":     SameSet(g.Subnets, other.Subnets),
		"role":           g.Role == other.Role,
	} {
		if !isSame {
			inputs = append(inputs, input)
		}
	}
	return setOf(inputs)
}

// leftHomelessBy returns the namespaces whose pods are still wanted, and have no place while a running profile goes.
func (c change) leftHomelessBy(name string) (namespaces []string) {
	profile := c.running.Profiles[name]
	next, isWanted := c.wanted.Profiles[name]
	if isWanted && (next.ARN != Unknown || profile.isLike(next)) {
		return nil
	}
	for _, selector := range profile.Selectors {
		if c.wantsProfileFor(selector) && !c.keepsProfileFor(selector) {
			namespaces = append(namespaces, selector.Namespace)
		}
		for _, namespace := range c.wanted.SystemNamespaces {
			isServed := selector.Overlaps(fargate.Selector{Namespace: namespace})
			if isServed && !c.keepsNodes() && !c.keepsProfileFor(fargate.Selector{Namespace: namespace, Labels: selector.Labels}) {
				namespaces = append(namespaces, namespace)
			}
		}
	}
	return setOf(namespaces)
}

func (p Profile) isLike(other Profile) bool {
	return SameSet(p.Subnets, other.Subnets) && p.hasSelectorsOf(other) && other.hasSelectorsOf(p)
}

func (p Profile) hasSelectorsOf(other Profile) bool {
	for _, selector := range other.Selectors {
		if !slices.ContainsFunc(p.Selectors, selector.Equal) {
			return false
		}
	}
	return true
}

// wantsProfileFor tells whether some of a selector's pods will be on Fargate once a profile has been created.
func (c change) wantsProfileFor(selector fargate.Selector) bool {
	mayOverlap := func(other fargate.Selector) bool { return other.Namespace == Unknown || selector.Overlaps(other) }
	for _, profile := range c.wanted.Profiles {
		if profile.ARN == Unknown && slices.ContainsFunc(profile.Selectors, mayOverlap) {
			return true
		}
	}
	return false
}

// keepsProfileFor tells whether a profile that the plan leaves alone takes all of a selector's pods.
func (c change) keepsProfileFor(selector fargate.Selector) bool {
	covers := func(other fargate.Selector) bool { return other.Takes(selector.Namespace, selector.Labels) }
	for _, profile := range c.wanted.Profiles {
		if profile.ARN != Unknown && slices.ContainsFunc(profile.Selectors, covers) {
			return true
		}
	}
	return false
}

// keepsNodes tells whether the plan leaves nodes alone that take system pods.
func (c change) keepsNodes() bool {
	for _, group := range c.wanted.Groups {
		if group.ARN != Unknown && group.RunsSystemPods {
			return true
		}
	}
	return c.running.HasAutoNodes && c.wanted.HasAutoNodes
}
