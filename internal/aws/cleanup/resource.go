// Package cleanup deletes what the controllers of a deleted EKS cluster have left in AWS. The pure Choose decides, and
// Sweep lists and deletes until nothing is left.
package cleanup

import (
	"strings"
	"time"
)

// Kind is a kind of resource in AWS. The kinds are in the order of their deletion.
type Kind int

// The kinds.
const (
	Instance Kind = iota
	ClassicLoadBalancer
	LoadBalancer
	TargetGroup
	// Endpoint is only ever named.
	Endpoint
	Interface
	SecurityGroup
	Volume
	Snapshot
	LaunchTemplate
	InstanceProfile
	LogGroup
)

func (k Kind) String() string {
	return [...]string{
		"instance", "classic load balancer", "load balancer", "target group", "VPC endpoint", "network interface", "security group",
		"volume", "snapshot", "launch template", "instance profile", "log group",
	}[k]
}

// hasVPC tells whether resources of the kind belong to a VPC.
func (k Kind) hasVPC() bool { return k <= SecurityGroup }

func (k Kind) balancesLoad() bool { return k == ClassicLoadBalancer || k == LoadBalancer }

// Resource is what AWS says of one resource.
type Resource struct {
	Kind Kind
	// ID is what deletes it, and what Uses names. Name is a load balancer's as its interfaces' descriptions have it.
	ID, Name, VPC string
	Description   string
	// Path is an instance profile's.
	Path    string
	Tags    map[string]string
	Created time.Time
	// Uses names what cannot be deleted while this exists.
	Uses []string
	// TakesAlong names the volumes and interfaces that are deleted with an instance.
	TakesAlong []string
	// Peers are the groups that a security group's rules name.
	Peers []string
	// Addresses are an instance's id and IPs, and Healthy those of a load balancer's targets that answer.
	Addresses, Healthy []string
	// Attached is set for an interface or a volume that is not available, and Managed for what an AWS service manages.
	Attached, Managed bool
	// Protected means that it has deletion protection, and Going that it is being deleted.
	Protected, Going bool
}

func (t Resource) String() string {
	if t.Name == "" || strings.Contains(t.ID, t.Name) {
		return t.Kind.String() + " " + t.ID
	}
	return t.Kind.String() + " " + t.ID + " (" + t.Name + ")"
}

// key tells resources apart. A classic load balancer's id is a name, which another kind may have too.
type key struct {
	kind Kind
	id   string
}

func (t Resource) key() key { return key{t.Kind, t.ID} }
