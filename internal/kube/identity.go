package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/aws/eks"
	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Identity tells one cluster from another. Any field may be empty. Its JSON is part of the state format.
type Identity struct {
	// UID is that of the Namespace kube-system, which not every role may read.
	UID string `json:"uid,omitempty"`
	// CA is a digest of the server's certificate authority.
	CA      string `json:"ca,omitempty"`
	Server  string `json:"server,omitempty"`
	Context string `json:"context,omitempty"`
	// EKSName is that of `cluster.eks`, and EKSLocation where EKS has found it if no `host` was given.
	EKSName     string `json:"eks_name,omitempty"`
	EKSLocation string `json:"eks_location,omitempty"`
	// Secret names the one that holds the kubeconfig.
	Secret string `json:"secret,omitempty"`
}

const (
	caPrefix  = "ca-"
	eksPrefix = "eks/"
)

// ID is the one string that stands for the cluster. That of an EKS cluster outlasts a rebuild.
func (i Identity) ID() string { return cmp.Or(i.EKSLocation, i.UID, i.CA, i.Server) }

// IdentityOf returns as much of an identity as its ID has.
func IdentityOf(id string) Identity {
	switch {
	case strings.HasPrefix(id, eksPrefix):
		return Identity{EKSLocation: id}
	case strings.HasPrefix(id, caPrefix):
		return Identity{CA: id}
	case strings.Contains(id, "://"):
		return Identity{Server: id}
	}
	return Identity{UID: id}
}

// IsAmong tells whether any of the ids names this cluster.
func (i Identity) IsAmong(ids []string) bool {
	return slices.ContainsFunc([]string{i.EKSLocation, i.UID, i.CA, i.Server}, func(own string) bool {
		return own != "" && slices.Contains(ids, own)
	})
}

// ShownID is the id that a message gives. Unlike ID, it is new when a cluster is rebuilt.
func (i Identity) ShownID() string { return cmp.Or(i.UID, i.ID()) }

func (i Identity) String() string {
	switch {
	case i.Server == "":
		return i.ShownID()
	case i.Context == "":
		return fmt.Sprintf("%s (%s)", i.ShownID(), i.Server)
	}
	return fmt.Sprintf("%s (%s, context %s)", i.ShownID(), i.Server, i.Context)
}

// IsSame compares the best evidence that both identities have.
func (i Identity) IsSame(other Identity) bool {
	for _, pair := range [][2]string{{i.UID, other.UID}, {i.CA, other.CA}, {i.EKSLocation, other.EKSLocation}, {i.Server, other.Server}} {
		if pair[0] != "" && pair[1] != "" {
			return pair[0] == pair[1]
		}
	}
	return true
}

// takesPlaceOf tells whether this is another cluster under the very name that the earlier one had.
func (i Identity) takesPlaceOf(earlier Identity) bool {
	switch {
	case i.EKSLocation != "" && earlier.EKSLocation != "":
		return i.EKSLocation == earlier.EKSLocation
	case i.EKSName != "" && i.EKSName == earlier.EKSName:
		return true
	case i.Context != earlier.Context:
		return false
	}
	// `aws eks update-kubeconfig` names a context by the cluster's ARN.
	isEKSContext := strings.HasPrefix(i.Context, "arn:") && strings.Contains(i.Context, ":eks:")
	return isEKSContext || i.Server == earlier.Server
}

// Identify asks a cluster who it is, once a run.
func (p *Pool) Identify(ctx context.Context, access *Access) (Identity, error) {
	cluster, err := p.Connect(ctx, access)
	if err != nil {
		return Identity{}, err
	}
	return p.identities.Get(ctx, cluster, func() (Identity, error) {
		identity, err := cluster.identity(ctx)
		way := cmp.Or(access, p.fallback)
		if way.Secret != nil {
			identity.Secret = SecretRef(cmp.Or(way.Secret.Namespace, "default"), way.Secret.Name).String()
		}
		if way.EKS != nil {
			identity.EKSName = way.EKS.Name
		}
		if way.EKS != nil && way.Host == "" {
			identity.EKSLocation = idOfLocation(p.Locate(ctx, way))
		}
		return identity, err
	})
}

func idOfLocation(location *eks.Location) string {
	if location == nil {
		return ""
	}
	return eksPrefix + location.Account + "/" + location.Region + "/" + location.Name
}

func (c *Cluster) identity(ctx context.Context) (Identity, error) {
	server, authority, err := c.Endpoint()
	if err != nil {
		return Identity{}, err
	}
	identity := Identity{Server: strings.TrimSuffix(server, "/"), Context: c.contextName}
	if len(authority) > 0 {
		identity.CA = caPrefix + input.Digest(strings.Fields(string(authority)))[:16]
	}
	// The path is known, so this needs no discovery.
	system, err := sendForObject(ctx, c.client.Get().AbsPath("/api/v1/namespaces/kube-system"))
	switch {
	case err == nil:
		identity.UID = string(system.GetUID())
	case !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err):
		return Identity{}, fmt.Errorf("reading Namespace kube-system: %w", err)
	}
	return identity, nil
}

// IsRebuilt tells whether the cluster that access now leads to has taken the place of an earlier one. seenAt is where
// EKS had that, or nil.
func (p *Pool) IsRebuilt(ctx context.Context, access *Access, now, earlier Identity, seenAt *eks.Location) bool {
	way := cmp.Or(access, p.fallback)
	switch {
	case now.takesPlaceOf(earlier):
		// Two accounts or regions may each have a cluster of one name.
		location := p.Locate(ctx, way)
		isElsewhere := location != nil && seenAt != nil && *location != *seenAt
		return !isElsewhere || p.isDeleted(ctx, way, *seenAt)
	case seenAt != nil:
		return p.isDeleted(ctx, way, *seenAt)
	}
	// Cluster API keeps the Secret's name, and a new control plane has a new address.
	hasSameSecret := now.Secret != "" && now.Secret == earlier.Secret && now.Context == earlier.Context
	return hasSameSecret && refusesConnections(ctx, earlier.Server)
}

func (p *Pool) isDeleted(ctx context.Context, access *Access, seenAt eks.Location) bool {
	former := eks.Cluster{Name: seenAt.Name, Region: seenAt.Region}
	if access.EKS != nil {
		former.RoleARN = access.EKS.RoleARN
	}
	ctx, cancel := context.WithTimeout(ctx, locateTimeout)
	defer cancel()
	found, err := p.aws.DescribeAfresh(ctx, former)
	return errors.Is(judgePresence(seenAt, found, err), ErrClusterGone)
}

// refusesConnections tells whether a server surely is not there: its name is unknown, or nothing listens at its address.
func refusesConnections(ctx context.Context, server string) bool {
	address, err := url.Parse(server)
	if err != nil {
		return false
	}
	dialer := net.Dialer{Timeout: locateTimeout}
	connection, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "443")))
	if err == nil {
		_ = connection.Close()
		return false
	}
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	return isLookup && lookup.IsNotFound || errors.Is(err, syscall.ECONNREFUSED)
}
