// Package release installs, observes and removes Helm releases. It reaches Helm only through package engine.
package release

import (
	"context"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/memo"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/objects/readiness"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
)

// Spec is a release as its user wants it.
type Spec struct {
	engine.Options
	// Holder.Installation names the release.
	Holder            ownership.Holder
	Peers             objects.Peers
	DeferredDeletions *objects.DeferredDeletions
	Source            chart.Source
	Values            chart.Values
	Drift             drift.Policy
	Policy            objects.Policy
	HandOver          objects.HandOver
	// Refills is objects.Intent.Refills.
	Refills bool
	// WaitFor is waited for once the release is deployed, since a hook may be what brings it about.
	WaitFor readiness.Expectations
	// Inventory is what earlier applies put in the cluster.
	Inventory objects.Inventory
	// HooksMade names what hooks have created, which a short history may no longer show.
	HooksMade []kube.Ref

	Atomic, CreateNamespace, Lint, SkipCRDs, UpgradeCRDs bool
	// Adopt takes over a release of this name that is somebody else's, and Replace a failed one that has no mark.
	Adopt, Replace bool
	// TakeObjects says which objects of others the release takes over.
	TakeObjects objects.Take
	// Applied is the revision that the last successful apply left.
	Applied RevisionID
	// KeepVersion prefers the installed version to a newer one that Source allows too.
	KeepVersion bool
	// WasPostRendered means that the resource that is being moved from had a post-renderer.
	WasPostRendered bool
}

// Ref names a release as if it were an object, for telling which resources want it.
func Ref(name installers.Installation) kube.Ref {
	return kube.Ref{APIVersion: "helm.sh/v3", Kind: diff.ReleaseKind, Namespace: name.Namespace, Name: name.Name}
}

// ValidateName checks a release's name.
func ValidateName(name string) error {
	if !engine.IsValidName(name) {
		return input.Invalid("name", "%q is not a release name; use at most 53 lower-case letters, digits, '-' and '.', with a letter or digit at each end", name)
	}
	return nil
}

// Manager serves every release of one run.
type Manager struct {
	Charts *chart.Loader

	// turns keeps the destroy and the create of a renamed resource from working on the release at once.
	turns memo.Locks[string]
}

func (m *Manager) takeTurn(ctx context.Context, cluster *kube.Cluster, name installers.Installation) (unlock func(), err error) {
	return m.turns.Lock(ctx, cluster.Host()+" "+name.String())
}
