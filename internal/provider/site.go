package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// site is one resource in its cluster. It holds the rules, shared by all such resources, for a cluster that is
// unknown, gone, silent or refusing.
type site struct {
	*services
	decoder
	lifecycleModel
	// subject starts each diagnostic.
	subject string
	// access is nil for the provider's cluster.
	access *kube.Access
	memory *memory
}

// canConnect is false while the provider's configuration that the connection needs is not known.
func (s *services) canConnect(access *kube.Access) bool {
	if access == nil || access.Secret != nil {
		return !s.clusterUnknown
	}
	return access.EKS == nil || !s.awsUnknown
}

func (s site) forgets(err error) bool {
	fromEnvironment, _ := strconv.ParseBool(os.Getenv("CAPT_FORGET_IF_UNREACHABLE"))
	return kube.IsUnreachable(err) && s.ctx.Err() == nil && (s.Forget.ValueBool() || fromEnvironment)
}

// Bounds on a refresh, which otherwise gets the resource's timeout.
const (
	shortestRefresh = 30 * time.Second
	longestRefresh  = 5 * time.Minute
)

func refreshTime(timeout time.Duration) time.Duration {
	return min(max(timeout, shortestRefresh), longestRefresh)
}

type work func(context.Context, *kube.Cluster) error

// refresh runs observe and tells whether it succeeded. If not, the state stays as it is, unless the cluster is gone.
func (s site) refresh(resp *resource.ReadResponse, limit time.Duration, observe work) (observed bool) {
	if !s.canConnect(s.access) {
		return false
	}
	ctx, cancel := context.WithTimeout(s.ctx, limit)
	defer cancel()
	err := s.clusters.Revisit(ctx, s.access, s.memory.Home, func(cluster *kube.Cluster) error { return observe(ctx, cluster) })
	s.memory.Rejected = kube.IsUnauthorized(err) && s.access.HoldsCredentials()
	switch {
	case err == nil:
	case !s.memory.Applied && errors.Is(err, kube.ErrNoCluster):
	case !s.memory.Applied:
		// The provider's cluster may not even be this resource's.
		warn(s.diags, s.subject, fmt.Sprintf("not verified yet: %v\nThe next apply looks for it in the resource's own `cluster`.", err))
	case errors.Is(err, kube.ErrClusterGone):
		warn(s.diags, s.subject, fmt.Sprintf("%s no longer exists, so this is gone with it", s.memory.Home))
		resp.State.RemoveResource(s.ctx)
		return false
	case s.memory.Rejected:
		// An error here would keep new credentials from ever being applied. The plan tries those.
		warn(s.diags, s.subject, "not refreshed: the cluster rejects the credentials in state (401 Unauthorized)")
	case s.forgets(err):
		warn(s.diags, s.subject, fmt.Sprintf("not refreshed, as forget_if_unreachable allows: %v", err))
	default:
		report(s.diags, s.subject, err)
	}
	s.memory.save(s.decoder, resp.Private)
	return err == nil
}

// reportDrift returns the drift that is to be corrected, and warns of the rest.
func (s site) reportDrift(policy kube.DriftPolicy, drift []string) []string {
	if policy.Corrects() || len(drift) == 0 {
		return drift
	}
	warn(s.diags, s.subject, "drifted: "+strings.Join(drift, "\n"))
	return nil
}

// checkCredentials raises in the plan the rejection that a refresh had to pass over, unless they have been replaced.
func (s site) checkCredentials() {
	if !s.memory.Rejected || !s.canConnect(s.access) {
		return
	}
	cluster, err := s.clusters.Connect(s.ctx, s.access)
	if err == nil {
		_, err = cluster.Discover(s.ctx, time.Now())
	}
	if kube.IsUnauthorized(err) {
		err = fmt.Errorf("the cluster rejects the credentials (401 Unauthorized); renew those in `cluster`\n%w", err)
	}
	report(s.diags, s.subject, err)
}

// apply runs change and tells whether it succeeded.
func (s site) apply(private privateState, change work) (applied bool) {
	if !s.ok() {
		return false
	}
	cluster, err := s.clusters.Connect(s.ctx, s.access)
	if err == nil {
		err = change(s.ctx, cluster)
	}
	if report(s.diags, s.subject, err) {
		return false
	}
	s.memory.Applied, s.memory.Rejected = true, false
	s.memory.Home = cmp.Or(s.clusters.Locate(s.ctx, s.access), s.memory.Home)
	s.memory.save(s.decoder, private)
	return true
}

var errProtected = errors.New(`deletion_policy is "protect", so it cannot be destroyed or replaced; apply deletion_policy = "delete" or "abandon" first`)

// destroy runs remove if the deletion policy allows. Any error keeps the state.
func (s site) destroy(remove work) {
	var err error
	switch policy := s.DeletionPolicy.ValueString(); {
	case policy == policyAbandon || !s.ok():
		return
	case policy == policyProtect:
		// -replace and taints get past the check in the plan.
		err = errProtected
	case !s.memory.Applied && !s.memory.Seen:
		err = errors.New("it was imported or moved and has not been found in any cluster yet; apply once, or run `terraform state rm`")
	default:
		err = s.clusters.Revisit(s.ctx, s.access, s.memory.Home, func(cluster *kube.Cluster) error { return remove(s.ctx, cluster) })
	}
	switch {
	case errors.Is(err, kube.ErrClusterGone):
	case s.forgets(err):
		warn(s.diags, s.subject, fmt.Sprintf("forgotten and not deleted, as forget_if_unreachable allows: %v", err))
	case kube.IsUnauthorized(err) && s.access.HoldsCredentials():
		report(s.diags, s.subject, fmt.Errorf("%w\nA destroy uses the credentials in state. Apply once with valid ones, then destroy", err))
	default:
		report(s.diags, s.subject, err)
	}
}
