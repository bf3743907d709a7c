package helm

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/helm/release"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// New returns capt_helm_release_safe.
func New(services *shared.Services) resource.Resource {
	return lifecycle.New(services, TypeName, resourceType{})
}

type resourceType struct{}

type instance = lifecycle.Instance[model, record]

var (
	_ lifecycle.Importer[model]                 = resourceType{}
	_ lifecycle.Mover[model]                    = resourceType{}
	_ lifecycle.InputChecker[model, record]     = resourceType{}
	_ lifecycle.RemovalPreviewer[model, record] = resourceType{}
)

func (resourceType) Validate(d shared.Decoder, config *model) {
	if status := config.Status.ValueString(); status != "" && status != release.StatusDeployed {
		shared.Report(d.Diags, "", input.Invalid("status", "this is read from the cluster and cannot be set; remove it"))
	}
	if !config.Name.IsUnknown() {
		shared.Report(d.Diags, "", release.ValidateName(config.Name.ValueString()))
	}
	if config.Password.ValueString() != "" && config.PasswordWO.ValueString() != "" {
		shared.Report(d.Diags, "", input.Invalid("repository_password_wo", "repository_password is set too; keep one"))
	}
	if !config.Chart.IsUnknown() {
		shared.Report(d.Diags, "", config.source().Validate())
	}
}

func (resourceType) Outline(d shared.Decoder, m *model) lifecycle.Outline {
	return lifecycle.Outline{
		Common: &m.Common, Objects: &m.Objects, Cluster: m.Cluster,
		Subject: "Helm release " + m.name().String(), LegacyMark: release.LegacyID,
		Name: []types.String{m.Namespace, m.Name}, HandOver: &m.HandOver, DataDeletions: &m.DataDeletions,
		IsRelease: true, Installs: true, TakesObjects: m.TakeOwnership.ValueBool(),
		Detached: m.HandsOff.ValueBool(), TakesOver: m.UpgradeInstall.ValueBool(),
		RefreshTime: cmp.Or(limitOf(m.timeouts(d).Read), lifecycle.RefreshTime(shared.Seconds(m.Timeout))),
	}
}

func (resourceType) Holdings(i *instance) []kube.Ref {
	return append([]kube.Ref{release.Ref(i.Model.name())}, i.Inventory.Refs...)
}

func (resourceType) Observe(ctx context.Context, cluster *kube.Cluster, i *instance) (lifecycle.Findings, error) {
	m := i.Model
	if m.HandsOff.ValueBool() {
		return lifecycle.Findings{}, nil
	}
	expected := release.Expected{Holder: i.Holder, Drift: shared.DriftPolicy(i.Decoder, m.Drift), Revision: i.Record.Revision, Imported: i.Inventory.Imported}
	expected.Holder.Installation = m.name()
	if !m.ValuesSensitive.IsNull() {
		expected.Values = m.values(i.Decoder)
	}
	seen, err := i.Releases.Observe(ctx, cluster, expected)
	if err != nil {
		return lifecycle.Findings{}, err
	}
	if expected.Imported && !isSameRelease(seen.State, m.metadata(i.Decoder)) {
		return lifecycle.Findings{}, errors.New("the provider's cluster does not have this release")
	}
	m.catchUpOnMetadata(i.Decoder, i.Record)
	m.redactAgain(i.Decoder, seen)
	switch wasInSync := len(m.OutOfSync.Elements()) == 0 && m.Status.ValueString() == seen.Status; {
	case expected.Imported:
		observeImport(i, seen)
	case seen.TakenOver, wasInSync && len(seen.Faults) == 0:
	default:
		observeRelease(i, seen.State)
	}
	m.Deletions = types.StringNull()
	isHeld := !seen.TakenOver && seen.Status != release.StatusMissing
	return lifecycle.Findings{Faults: seen.Faults, Drifted: seen.Drifted, Held: isHeld}, nil
}

// isSameRelease tells whether the live release is the one that was imported or moved, and not a namesake in another
// cluster.
func isSameRelease(live release.State, expected *release.Metadata) bool {
	if live.Status == release.StatusMissing {
		return false
	}
	return expected == nil || expected.FirstDeployed == 0 || expected.FirstDeployed == live.Metadata.FirstDeployed
}

// observeRelease records a refresh. The inventory only grows, so that a destroy still finds what a lost record had
// listed.
func observeRelease(i *instance, live release.State) {
	i.Inventory.Refs = kube.Union(i.Inventory.Refs, live.Objects)
	i.Model.setObserved(i.Decoder, live)
}

func observeImport(i *instance, seen release.Observation) {
	m := i.Model
	if m.Chart.IsNull() {
		m.setImported(i.Decoder, seen, i.PlanDiff)
	}
	observeRelease(i, seen.State)
	m.HolderID = shared.NullIfEmpty(seen.HolderID)
	if seen.Status != release.StatusDeployed {
		// A generated configuration would ask for that status. out_of_sync has it.
		m.Status = types.StringNull()
	}
}

func (resourceType) Remove(ctx context.Context, cluster *kube.Cluster, i *instance) error {
	ctx, cancel := within(ctx, i.Model.timeouts(i.Decoder).Delete)
	defer cancel()
	warnings, err := i.Releases.Remove(ctx, cluster, removalOf(i))
	i.Warn(warnings...)
	return err
}

func (resourceType) PreviewRemoval(ctx context.Context, cluster *kube.Cluster, i *instance) (diff.Report, error) {
	return i.Releases.PreviewRemoval(ctx, cluster, removalOf(i))
}

func removalOf(i *instance) release.Spec {
	spec := i.Model.spec(i.Decoder, i.Intent())
	spec.DisableHooks = spec.DisableHooks || i.IsSet(release.SkipDeleteHooks)
	spec.HooksMade = i.Record.Hooks
	return spec
}
