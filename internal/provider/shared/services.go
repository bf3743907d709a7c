// Package shared is what the resources have in common: services, schema helpers, models, private state and diagnostics.
package shared

import (
	"errors"
	"sync"

	"github.com/capt-project/terraform-provider-capt/internal/aws/eks"
	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/helm/release"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
	"github.com/capt-project/terraform-provider-capt/internal/plan/planreport"
)

// Services is what all resources use. Configure fills it in, and does no I/O.
type Services struct {
	Surroundings
	AWS               *eks.AWS
	Clusters          *kube.Pool
	Releases          *release.Manager
	DNS               *dns.Manager
	Run               *claims.Run
	DeferredDeletions objects.DeferredDeletions
	// Memories has, by the name of each resource type, what the life cycle keeps of its instances during this run.
	Memories sync.Map
	// StateName is what marks call this state.
	StateName func() StateName
	// AcceptedClusters are the ids of clusters that take the place of those in state.
	AcceptedClusters []string
	// Parts of the configuration that depend on resources not yet created.
	AWSUnknown, ClusterUnknown, DNSUnknown, RegistriesUnknown bool

	PlanDiff   diff.Mode
	StrictPlan bool
	PlanReport planreport.Folder
	Printed    *planreport.Printed
}

// CanConnect is false while the provider's configuration that the connection needs is not known.
func (s *Services) CanConnect(access *kube.Access) bool {
	if access == nil || access.Secret != nil {
		return !s.ClusterUnknown
	}
	return access.EKS == nil || !s.AWSUnknown
}

// RefuseMove reports that one resource deletes what another wants. If that deletion is not sure, it does not fail the
// plan.
func (s *Services) RefuseMove(d Decoder, explanation string, isUnsure bool) {
	switch {
	case s.IsSet(claims.AllowRecreate):
	case isUnsure:
		Warn(d.Diags, "", explanation)
	default:
		Report(d.Diags, "", errors.New(explanation))
	}
}
