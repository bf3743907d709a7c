package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/aws/eks"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Connection is one resource's way into its cluster. It has the rules for a cluster that is unknown, gone, silent or
// refusing.
type Connection struct {
	*shared.Services
	shared.Decoder
	common  *Common
	subject string
	// access is nil for the provider's cluster.
	access *kube.Access
	// accessUnknown means that a plan does not know all of the resource's `cluster`.
	accessUnknown bool
	private       *private
	// recordedID is the cluster_id in state, or "".
	recordedID string
	// seen is nil until the cluster has been identified.
	seen *foundCluster
}

func newConnection(services *shared.Services, d shared.Decoder, outline Outline, private *private) *Connection {
	return &Connection{
		Services: services, Decoder: d, common: outline.Common, subject: outline.Subject, private: private,
		access:        shared.Object[kube.Access](d, outline.Cluster),
		recordedID:    outline.Common.ClusterID.ValueString(),
		accessUnknown: !outline.Cluster.IsNull() && !shared.IsKnown(d.Ctx, outline.Cluster),
	}
}

// OpenConnection returns a connection for a resource that works in a cluster but holds nothing there, and so is no
// ResourceType.
func OpenConnection(services *shared.Services, d shared.Decoder, outline Outline, store shared.PrivateStore) *Connection {
	return newConnection(services, d, outline, shared.LoadPrivate[private](d, store))
}

// Save writes the private state of a connection that OpenConnection gave.
func (s *Connection) Save(store shared.PrivateStore) { shared.SavePrivate(s.Decoder, store, s.private) }

// WasApplied tells whether an apply has succeeded. It is false for an import, and in the Delete of a tainted resource.
func (s *Connection) WasApplied() bool { return s.private.Applied }

// Work is something to do in a cluster.
type Work func(context.Context, *kube.Cluster) error

// Warn adds warnings about the resource.
func (s *Connection) Warn(messages ...string) { shared.Warn(s.Diags, s.subject, messages...) }

// WarnOfLeftOut names the fields that an import has kept out of state.
func (s *Connection) WarnOfLeftOut(paths []string) {
	if len(paths) > 0 {
		s.Warn("the import leaves out what may be secret: " + strings.Join(paths, ", ") + "\nThat stays in the cluster. To manage it, add it to the configuration.")
	}
}

// Report adds an error about the resource, if there is one.
func (s *Connection) Report(err error) { shared.Report(s.Diags, s.subject, err) }

// ClusterAddress tells the resource's cluster from others. It is claims.Unknown while the plan does not know the
// cluster.
func (s *Connection) ClusterAddress() string {
	if !s.isKnown() {
		return claims.Unknown
	}
	return s.Clusters.Address(s.access)
}

func (s *Connection) clusterKey() claims.ClusterKey {
	address := claims.ClusterKey{Address: s.ClusterAddress()}
	if s.seen != nil {
		address.ClusterID = s.seen.ShownID()
	} else if recorded := s.recordedCluster(); recorded != nil {
		address.ClusterID = recorded.ShownID()
	}
	return address
}

// Contact returns the cluster for a plan, or an error if that is not known yet or does not answer soon.
func (s *Connection) Contact(ctx context.Context) (*kube.Cluster, error) {
	if !s.isKnown() {
		return nil, errors.New("the cluster will be known only at apply")
	}
	return s.Clusters.Contact(ctx, s.access, contactTime)
}

func (s *Connection) isKnown() bool { return !s.accessUnknown && s.CanConnect(s.access) }

// Connect returns the cluster without asking whether it is still the one of the last apply.
func (s *Connection) Connect(ctx context.Context) (*kube.Cluster, error) {
	return s.Clusters.Connect(ctx, s.access)
}

func (s *Connection) revisit(ctx context.Context, seenAt *eks.Location, work Work) error {
	return s.Clusters.Revisit(ctx, s.access, s.expectedLocation(ctx, seenAt), func(cluster *kube.Cluster) error {
		if err := s.identify(ctx); err != nil {
			return err
		}
		return work(ctx, cluster)
	})
}

func (s *Connection) forgets(err error) bool {
	mayForget := s.common.Forget.ValueBool() || s.IsSet("CAPT_FORGET_IF_UNREACHABLE")
	return mayForget && kube.IsUnreachable(err) && s.Ctx.Err() == nil
}

// rejectsState tells whether the cluster has refused credentials that are in state, and so may just be outdated.
func (s *Connection) rejectsState(err error) bool {
	return kube.IsUnauthorized(err) && s.access.HoldsCredentials()
}

// Bounds on a refresh, which otherwise gets the resource's timeout.
const (
	ShortestRefresh = 30 * time.Second
	longestRefresh  = 5 * time.Minute
)

// RefreshTime returns how long a resource with this timeout may take to refresh.
func RefreshTime(timeout time.Duration) time.Duration {
	return min(max(timeout, ShortestRefresh), longestRefresh)
}

// refreshOutcome says what becomes of the state in a refresh.
type refreshOutcome int

const (
	stateStays refreshOutcome = iota
	stateIsObserved
	stateGoes
)

func (s *Connection) refresh(limit time.Duration, observe Work) refreshOutcome {
	if !s.CanConnect(s.access) {
		return stateStays
	}
	ctx, cancel := context.WithTimeout(s.Ctx, limit)
	defer cancel()
	return s.judgeRefresh(s.revisit(ctx, s.private.Location, observe))
}

func (s *Connection) judgeRefresh(err error) refreshOutcome {
	// An error would keep a corrected `cluster` from ever being applied. The plan tries that.
	mayBeCorrected := errors.Is(err, kube.ErrUntrusted) || isOtherCluster(err) && s.access != nil
	s.private.Rejected = s.rejectsState(err) || mayBeCorrected
	switch {
	case err == nil:
		return stateIsObserved
	case mayBeCorrected:
		s.Warn("not refreshed: " + shared.Summary(err))
	case isOtherCluster(err):
		s.Report(err)
	case !s.private.Applied && errors.Is(err, kube.ErrNoCluster):
	case !s.private.Applied:
		// The provider's cluster may not even be this resource's.
		s.Warn(fmt.Sprintf("not verified yet: %v\nThe next apply looks for it in the resource's own `cluster`.", err))
	case errors.Is(err, kube.ErrClusterGone):
		s.Warn(fmt.Sprintf("%s no longer exists, so this is gone with it", s.private.Location))
		return stateGoes
	case s.private.Rejected:
		s.Warn("not refreshed: the cluster rejects the credentials in state (401 Unauthorized)")
	case s.forgets(err):
		s.Warn(fmt.Sprintf("not refreshed, as forget_if_unreachable allows: %v", err))
	default:
		s.Report(err)
	}
	return stateStays
}

// checkCredentials fails the plan if the refresh was skipped for rejected credentials, and the configuration has no
// better ones.
func (s *Connection) checkCredentials() error {
	if !s.private.Rejected || !s.isKnown() {
		return nil
	}
	err := s.probe(s.Ctx)
	if kube.IsUnauthorized(err) {
		return fmt.Errorf("the cluster rejects the credentials (401 Unauthorized); renew those in `cluster`\n%w", err)
	}
	return err
}

// Apply runs work, and records where the cluster is and that work has succeeded.
func (s *Connection) Apply(work Work) error {
	seenAt := s.private.Location
	// A change of the resource's own `cluster` was in the plan. The provider's may have changed unseen.
	if s.access != nil {
		seenAt = nil
	}
	return s.applyAt(seenAt, work)
}

// ForgetCluster lets the next apply take any cluster.
func (s *Connection) ForgetCluster() {
	s.private.Cluster = nil
	s.recordedID = ""
}

func (s *Connection) applyAt(seenAt *eks.Location, work Work) error {
	reached := false
	err := s.revisit(s.Ctx, seenAt, func(ctx context.Context, cluster *kube.Cluster) error {
		reached = true
		return work(ctx, cluster)
	})
	// The state of a failed update keeps its earlier cluster, and that of a failed create has no other.
	isInState := err == nil || s.common.Unfinished.ValueBool()
	if reached && isInState {
		s.private.Location = cmp.Or(s.Clusters.Locate(s.Ctx, s.access), s.private.Location)
		s.recordCluster()
	}
	if err == nil {
		s.private.Applied = true
		s.private.Rejected = false
		s.private.NeedsRefill = false
	}
	return err
}

// RefuseIfProtected refuses a destroy or a replacement.
func (s *Connection) RefuseIfProtected() {
	if s.common.Policy() == objects.PolicyProtect {
		s.Report(shared.ErrProtected)
	}
}

var errUnverified = errors.New("it was imported or moved and has not been found in any cluster yet; apply once, or run `terraform state rm`")

// Discard runs work that deletes, unless the resource is abandoned or its cluster is gone.
func (s *Connection) Discard(work Work) error {
	switch {
	case s.common.Policy() == objects.PolicyAbandon:
		return nil
	case !s.private.isVerified():
		return errUnverified
	}
	var err error
	for range discardAttempts {
		err = s.revisit(s.Ctx, s.private.Location, work)
		if !s.forgets(err) || !s.answersAgain() {
			return s.judgeDiscard(err)
		}
	}
	// A cluster that answers is not forgotten.
	return err
}

// One broken connection does not make a cluster unreachable.
const (
	discardAttempts  = 3
	pauseBeforeProbe = 300 * time.Millisecond
)

func (s *Connection) answersAgain() bool {
	time.Sleep(pauseBeforeProbe)
	ctx, cancel := context.WithTimeout(s.Ctx, contactTime)
	defer cancel()
	return !kube.IsUnreachable(s.probe(ctx))
}

// probe makes a request that no cache answers, to learn whether the cluster does.
func (s *Connection) probe(ctx context.Context) error {
	cluster, err := s.Connect(ctx)
	if err != nil {
		return err
	}
	_, err = cluster.Discover(ctx, time.Now())
	return err
}

func (s *Connection) judgeDiscard(err error) error {
	switch {
	case errors.Is(err, kube.ErrClusterGone):
		return nil
	case s.forgets(err) && s.common.Policy() != objects.PolicyProtect:
		s.Warn(fmt.Sprintf("forgotten and not deleted, as forget_if_unreachable allows: %v", err))
		return nil
	case s.rejectsState(err):
		return fmt.Errorf("%w\nA destroy uses the credentials in state. Apply once with valid ones, then destroy", err)
	}
	return err
}
