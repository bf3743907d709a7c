// Package shared is what the resources have in common: schema helpers, conversions, private state, and the rules for a
// resource that lives in a cluster.
package shared

import (
	"sync"

	"github.com/capt-project/terraform-provider-capt/internal/claims"
	"github.com/capt-project/terraform-provider-capt/internal/diff"
	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/eks"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/memo"
	"github.com/capt-project/terraform-provider-capt/internal/release"
)

// Services is what all resources use. Configure fills it in, and does no I/O.
type Services struct {
	Surroundings
	AWS      *eks.AWS
	Clusters *kube.Pool
	Releases *release.Manager
	DNS      *dns.Manager
	Run      *claims.Run
	// Origin names this state in marks.
	Origin func() string
	// Parts of the configuration that depend on resources not yet created.
	AWSUnknown, ClusterUnknown, DNSUnknown, RegistriesUnknown bool

	PlanDiff   diff.Mode
	StrictPlan bool
	// OnDisk has the objects of files and kustomizations, by a digest of their source, as this process first read them.
	OnDisk   memo.Map[string, []*kube.Object]
	contacts memo.Map[string, contact]
	// shown holds the names of the previews that this process has made.
	shown sync.Map
}

// CanConnect is false while the provider's configuration that the connection needs is not known.
func (s *Services) CanConnect(access *kube.Access) bool {
	if access == nil || access.Secret != nil {
		return !s.ClusterUnknown
	}
	return access.EKS == nil || !s.AWSUnknown
}
