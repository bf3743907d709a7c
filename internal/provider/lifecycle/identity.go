package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/aws/eks"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// This file keeps a resource in the cluster that its state belongs to.

// otherClusterError refuses a cluster that is neither the one in state, nor has taken its place.
type otherClusterError struct{ recorded, found kube.Identity }

func (e otherClusterError) Error() string {
	return fmt.Sprintf("the state belongs to cluster %s, but the configuration now leads to cluster %s\n"+
		"Nothing was changed. Point `cluster`, or the kubeconfig's current context, at the first again. "+
		"If the second takes its place, set accept_cluster = [%[3]q] on the provider, or CAPT_ACCEPT_CLUSTER=%[3]s: "+
		"it is then filled, and all that is in the first stays there.", e.recorded, e.found, e.found.ShownID())
}

func isOtherCluster(err error) bool {
	_, isOther := errors.AsType[otherClusterError](err)
	return isOther
}

// foundCluster is the cluster that a connection's `cluster` has led to.
type foundCluster struct {
	kube.Identity
	// isNew means that it takes the place of the one in state.
	isNew bool
}

// recordedCluster returns the cluster that state belongs to. It is nil for a create, and for state that is older than
// cluster_id.
func (s *Connection) recordedCluster() *kube.Identity {
	if s.private.Cluster != nil || s.recordedID == "" {
		return s.private.Cluster
	}
	return new(kube.IdentityOf(s.recordedID))
}

// identify learns which cluster the connection leads to, and refuses any that the state does not belong to.
func (s *Connection) identify(ctx context.Context) error {
	found, err := s.Clusters.Identify(ctx, s.access)
	if err != nil {
		return err
	}
	recorded := s.recordedCluster()
	switch {
	case recorded == nil:
		s.seen = &foundCluster{Identity: found}
	case found.IsSame(*recorded):
		// A role that may not read it must not make the state forget it.
		found.UID = cmp.Or(found.UID, recorded.UID)
		s.seen = &foundCluster{Identity: found}
	case found.IsAmong(s.AcceptedClusters), s.Clusters.IsRebuilt(ctx, s.access, found, *recorded, s.private.Location):
		s.seen = &foundCluster{Identity: found, isNew: true}
	default:
		return otherClusterError{recorded: *recorded, found: found}
	}
	return nil
}

// expectedLocation returns where EKS must have the cluster, or nil if the user has accepted another one.
func (s *Connection) expectedLocation(ctx context.Context, seenAt *eks.Location) *eks.Location {
	if seenAt == nil || len(s.AcceptedClusters) == 0 {
		return seenAt
	}
	found, err := s.Clusters.Identify(ctx, s.access)
	if err == nil && found.IsAmong(s.AcceptedClusters) {
		return nil
	}
	return seenAt
}

// needsRefill tells whether the cluster has taken the place of the one that the resource has filled.
func (s *Connection) needsRefill() bool {
	return s.private.NeedsRefill || s.seen != nil && s.seen.isNew
}

// recordCluster puts the cluster that was identified in state. A cluster_id that a plan has promised stays.
func (s *Connection) recordCluster() {
	if s.seen == nil {
		return
	}
	s.private.Cluster = &s.seen.Identity
	if s.common.ClusterID.IsUnknown() {
		s.common.ClusterID = types.StringValue(s.seen.ID())
	}
}

// recordRefreshedCluster puts the cluster in state during a refresh. State that names none yet learns only a cluster
// that has its objects.
func (s *Connection) recordRefreshedCluster(holdsAny bool) {
	if s.seen == nil || s.recordedCluster() == nil && !holdsAny {
		return
	}
	if s.seen.isNew {
		s.private.Location = s.Clusters.Locate(s.Ctx, s.access)
	}
	s.private.NeedsRefill = s.private.NeedsRefill || s.seen.isNew && !holdsAny
	s.private.Cluster = &s.seen.Identity
	s.common.ClusterID = types.StringValue(s.seen.ID())
}

// checkCluster refuses, in a plan, a cluster that the state does not belong to. A plan needs no cluster, so one that
// does not answer is no error.
func (s *Connection) checkCluster() error {
	if !s.isKnown() {
		return nil
	}
	ctx, cancel := context.WithTimeout(s.Ctx, contactTime)
	defer cancel()
	if _, err := s.Clusters.Contact(ctx, s.access, contactTime); err != nil {
		return nil
	}
	if err := s.identify(ctx); isOtherCluster(err) {
		return err
	}
	return nil
}

// plannedClusterID binds a create to the cluster that its plan has seen. It is unknown where the role of the apply may
// learn more than that of the plan, and where the configuration itself has the address.
func (s *Connection) plannedClusterID() types.String {
	switch {
	case s.seen == nil:
	case s.seen.EKSLocation != "", s.seen.UID != "" && s.seen.EKSName == "":
		return types.StringValue(s.seen.ID())
	}
	return types.StringUnknown()
}
