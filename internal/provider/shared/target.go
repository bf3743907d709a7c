package shared

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
)

// Target is one resource in its cluster. This file has the rules for a cluster that is unknown, gone, silent or
// refusing, and holding.go those for who holds what.
type Target struct {
	*Services
	Decoder
	*Lifecycle
	// Type is the resource's type, and Subject starts each of its diagnostics.
	Type, Subject string
	// Access is nil for the provider's cluster.
	Access *kube.Access
	// AccessUnknown means that a plan does not know all of the resource's `cluster`.
	AccessUnknown bool
	Private       *Private
	// Legacy is the mark that state format 0 gives the resource.
	Legacy string
	// hadOwnCluster means that the resource had a `cluster` before this update.
	hadOwnCluster bool
	// goes names what the destroy of the resource's predecessor deletes.
	goes []kube.Ref
}

// NewTarget returns a target that still needs its type, subject and legacy mark.
func (s *Services) NewTarget(d Decoder, lifecycle *Lifecycle, cluster types.Object, private *Private) *Target {
	return &Target{
		Services: s, Decoder: d, Lifecycle: lifecycle, Private: private,
		Access: Object[kube.Access](d, cluster), AccessUnknown: !cluster.IsNull() && !IsKnown(d.Ctx, cluster),
	}
}

// Work is something to do in a cluster.
type Work func(context.Context, *kube.Cluster) error

// Warn adds warnings about the resource.
func (t *Target) Warn(messages ...string) { Warn(t.Diags, t.Subject, messages...) }

// Report adds err, if there is one, and tells whether there was.
func (t *Target) Report(err error) (failed bool) { return Report(t.Diags, t.Subject, err) }

func (t *Target) forgets(err error) bool {
	return kube.IsUnreachable(err) && t.Ctx.Err() == nil && (t.Forget.ValueBool() || t.IsSet("CAPT_FORGET_IF_UNREACHABLE"))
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

// Refresh runs observe and tells whether it did and succeeded. If not, the state stays as it is, unless the cluster is gone.
func (t *Target) Refresh(resp *resource.ReadResponse, limit time.Duration, observe Work) (observed bool) {
	t.Run.NoteRefresh(t.Holder().ID)
	if !t.CanConnect(t.Access) {
		return false
	}
	ctx, cancel := context.WithTimeout(t.Ctx, limit)
	defer cancel()
	err := t.Clusters.Revisit(ctx, t.Access, t.Private.Location, func(cluster *kube.Cluster) error {
		// An unfinished create is continued or destroyed, whatever a refresh would find.
		if t.Unfinished.ValueBool() {
			return nil
		}
		return observe(ctx, cluster)
	})
	t.Private.Rejected = kube.IsUnauthorized(err) && t.Access.HoldsCredentials()
	switch {
	case err == nil:
	case !t.Private.Applied && errors.Is(err, kube.ErrNoCluster):
	case !t.Private.Applied:
		// The provider's cluster may not even be this resource's.
		t.Warn(fmt.Sprintf("not verified yet: %v\nThe next apply looks for it in the resource's own `cluster`.", err))
	case errors.Is(err, kube.ErrClusterGone):
		t.Warn(fmt.Sprintf("%s no longer exists, so this is gone with it", t.Private.Location))
		resp.State.RemoveResource(t.Ctx)
		return false
	case t.Private.Rejected:
		// An error here would keep new credentials from ever being applied. The plan tries those.
		t.Warn("not refreshed: the cluster rejects the credentials in state (401 Unauthorized)")
	case t.forgets(err):
		t.Warn(fmt.Sprintf("not refreshed, as forget_if_unreachable allows: %v", err))
	default:
		t.Report(err)
	}
	t.Private.Save(t.Decoder, resp.Private)
	return err == nil && !t.Unfinished.ValueBool()
}

// WarnOfDrift reports drift that is not to be corrected.
func (t *Target) WarnOfDrift(drifted []string) {
	if len(drifted) > 0 {
		t.Warn("drifted: " + strings.Join(drifted, "\n"))
	}
}

// CheckCredentials raises in the plan the rejection that a refresh had to pass over, unless they have been replaced.
func (t *Target) CheckCredentials() {
	if !t.Private.Rejected || t.AccessUnknown || !t.CanConnect(t.Access) {
		return
	}
	cluster, err := t.Clusters.Connect(t.Ctx, t.Access)
	if err == nil {
		_, err = cluster.Discover(t.Ctx, time.Now())
	}
	if kube.IsUnauthorized(err) {
		err = fmt.Errorf("the cluster rejects the credentials (401 Unauthorized); renew those in `cluster`\n%w", err)
	}
	t.Report(err)
}

// Apply runs change, saves the private state, and tells whether change succeeded.
func (t *Target) Apply(store PrivateStore, change Work) (applied bool) {
	defer t.Private.Save(t.Decoder, store)
	if !t.OK() {
		return false
	}
	seenAt := t.Private.Location
	// A change of the resource's own `cluster` was in the plan. The provider's may have changed unseen.
	if t.Access != nil || t.hadOwnCluster {
		seenAt = nil
	}
	reached := false
	err := t.Clusters.Revisit(t.Ctx, t.Access, seenAt, func(cluster *kube.Cluster) error {
		reached = true
		return change(t.Ctx, cluster)
	})
	if reached && (err == nil || t.Unfinished.ValueBool()) {
		t.Private.Location = cmp.Or(t.Clusters.Locate(t.Ctx, t.Access), t.Private.Location)
	}
	if t.Report(err) {
		return false
	}
	t.Succeed()
	return true
}

// Succeed records that an apply has done its work.
func (t *Target) Succeed() {
	t.Private.Applied, t.Private.Rejected, t.Private.TakeWasOff = true, false, false
	t.Unfinished = types.BoolNull()
	t.discardNotes()
}

// Discard runs work unless the resource is abandoned. Any error keeps the state. work must heed protect: -replace and
// taints get past the check in the plan, and where a successor has taken everything over, nothing is deleted.
func (t *Target) Discard(work Work) {
	var err error
	switch {
	case t.Policy() == objects.PolicyAbandon || !t.OK():
		return
	case !t.Private.Applied && !t.Private.Seen:
		err = errors.New("it was imported or moved and has not been found in any cluster yet; apply once, or run `terraform state rm`")
	default:
		err = t.Clusters.Revisit(t.Ctx, t.Access, t.Private.Location, func(cluster *kube.Cluster) error { return work(t.Ctx, cluster) })
	}
	switch {
	case errors.Is(err, kube.ErrClusterGone):
	case t.forgets(err) && t.Policy() != objects.PolicyProtect:
		t.Warn(fmt.Sprintf("forgotten and not deleted, as forget_if_unreachable allows: %v", err))
	case kube.IsUnauthorized(err) && t.Access.HoldsCredentials():
		t.Report(fmt.Errorf("%w\nA destroy uses the credentials in state. Apply once with valid ones, then destroy", err))
	default:
		t.Report(err)
	}
}
