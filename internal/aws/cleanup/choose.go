package cleanup

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Scope identifies the cluster whose leftovers are looked for.
type Scope struct {
	Cluster, Region, VPC string
	DeleteVolumes        bool
	// KeepTag is the key of the tag that protects a resource.
	KeepTag string
	// GoneAt is when EKS first said that the cluster is gone.
	GoneAt time.Time
	// LogGroupCreated is the age of the log group that the living cluster last had, or zero.
	LogGroupCreated time.Time
}

// Verdict is what becomes of a resource.
type Verdict int

const (
	// Keep is for what stays, and is named.
	Keep Verdict = iota
	// Delete is the only verdict that touches anything.
	Delete
	// Await is for what goes by itself.
	Await
)

// Choice is a verdict on one resource. Reason says why it is kept.
type Choice struct {
	Resource
	Verdict Verdict
	Reason  string
	// InUse means that something which uses it has yet to go.
	InUse bool
}

// Listing is what is known of the account.
type Listing struct {
	Things []Resource
	// Unseen has the kinds that may not be listed.
	Unseen map[Kind]bool
	// refused has the reason for which AWS would not delete a resource.
	refused map[key]string
	// deletedBalancers has the names of those that this sweep has deleted.
	deletedBalancers map[string]bool
	// endedAddresses are those of the instances that this sweep has ended, which a load balancer may still take for healthy.
	endedAddresses []string
}

// Choose returns the verdicts in the order of deletion. What is not the cluster's leftovers has none, unless it is
// worth naming or goes with some leftovers. It does no I/O.
func Choose(scope Scope, listing Listing) (choices []Choice) {
	resources := slices.SortedStableFunc(slices.Values(listing.Things), func(a, b Resource) int { return cmp.Compare(a.Kind, b.Kind) })
	c := chooser{Scope: scope, Listing: listing, users: map[string][]Resource{}, goes: map[key]bool{}, balancers: map[string]Resource{}, groups: map[string]bool{}}
	for _, t := range resources {
		for _, id := range t.Uses {
			c.users[id] = append(c.users[id], t)
		}
		if scope.hasKeepTag(t) {
			c.keptPeers = append(c.keptPeers, t.Peers...)
		}
		if t.Kind.balancesLoad() {
			c.balancers[t.Name] = t
		}
		if t.Kind == SecurityGroup && scope.isLeftover(t) {
			c.groups[t.ID] = true
		}
	}
	// A resource's users are of earlier kinds, so their verdicts are there when it comes up.
	for _, t := range resources {
		choice, concernsUs := c.choose(t)
		if !concernsUs {
			continue
		}
		choices = append(choices, choice)
		c.goes[t.key()] = choice.Verdict != Keep
		if choice.Verdict != Keep {
			c.endedAddresses = slices.Concat(c.endedAddresses, t.Addresses)
		}
	}
	return choices
}

type chooser struct {
	Scope
	Listing
	users     map[string][]Resource
	goes      map[key]bool
	balancers map[string]Resource
	// groups has the ids of the security groups that are leftovers.
	groups map[string]bool
	// keptPeers are the groups that cannot go without an edit of one that has the keep tag.
	keptPeers []string
}

func (s Scope) hasKeepTag(t Resource) bool {
	_, has := t.Tags[s.KeepTag]
	return has
}

func (c chooser) choose(t Resource) (_ Choice, concernsUs bool) {
	if !c.isLeftover(t) {
		if c.goesWithItsBalancer(t) || c.goesWithItsInstance(t) {
			return Choice{Resource: t, Verdict: Await}, true
		}
		reason := c.reasonToName(t)
		return Choice{Resource: t, Verdict: Keep, Reason: reason}, reason != ""
	}
	if reason := c.reasonToKeep(t); reason != "" {
		return Choice{Resource: t, Verdict: Keep, Reason: reason}, true
	}
	if t.Going || t.Attached {
		return Choice{Resource: t, Verdict: Await}, true
	}
	return Choice{Resource: t, Verdict: Delete, InUse: len(c.users[t.ID]) > 0}, true
}

func (c chooser) reasonToKeep(t Resource) string {
	users := c.users[t.ID]
	staying := slices.IndexFunc(users, func(user Resource) bool { return !c.goes[user.key()] })
	isStorage := t.Kind == Volume || t.Kind == Snapshot
	isElsewhere := func(target string) bool { return !slices.Contains(c.endedAddresses, target) }
	switch {
	case c.hasKeepTag(t):
		return "it has the tag " + c.KeepTag
	case slices.Contains(c.keptPeers, t.ID):
		return "a rule of a group with the tag " + c.KeepTag + " names it"
	case isStorage && backedUpBy(t) != "":
		return backedUpBy(t) + " made it"
	case slices.ContainsFunc(t.Healthy, isElsewhere):
		return "it has healthy targets, so it serves pods of another cluster"
	case c.refused[t.key()] != "":
		return c.refused[t.key()]
	case t.Protected:
		return "it has deletion protection"
	case t.Managed && !t.Going:
		return "an AWS service manages it"
	case isStorage && !c.DeleteVolumes:
		return "delete_volumes is not set"
	case staying >= 0:
		return users[staying].String() + " uses it"
	case t.Kind == Instance && c.holdsKept(t):
		return "a volume or an interface with the tag " + c.KeepTag + " would go with it"
	case t.Attached && len(users) == 0:
		return "it is attached"
	case t.Kind == SecurityGroup && c.Unseen[Interface], t.Kind == TargetGroup && c.Unseen[LoadBalancer], t.Kind == InstanceProfile && c.Unseen[Instance]:
		return "what uses it could not be listed"
	}
	return ""
}

func (c chooser) goesWithItsBalancer(t Resource) bool {
	name, ok := strings.CutPrefix(t.Description, "ELB ")
	if !ok || t.Kind != Interface || t.VPC != c.VPC {
		return false
	}
	if balancer, exists := c.balancers[name]; exists {
		return c.goes[balancer.key()]
	}
	// An earlier run may have deleted the load balancer.
	hasOurGroup := slices.ContainsFunc(t.Uses, func(id string) bool { return c.groups[id] })
	seesAllBalancers := !c.Unseen[ClassicLoadBalancer] && !c.Unseen[LoadBalancer]
	return c.deletedBalancers[name] || hasOurGroup && seesAllBalancers
}

func (c chooser) goesWithItsInstance(t Resource) bool {
	return t.Kind == Interface && slices.ContainsFunc(c.users[t.ID], func(user Resource) bool { return user.Kind == Instance && c.goes[user.key()] })
}

func (c chooser) holdsKept(instance Resource) bool {
	return slices.ContainsFunc(c.Things, func(t Resource) bool { return c.hasKeepTag(t) && slices.Contains(instance.TakesAlong, t.ID) })
}
