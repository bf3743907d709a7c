package helm

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/helm/release"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// goal is the release that a change aims at.
type goal struct {
	*lifecycle.Change[model, record]
	// planned is worked out once, and only for a plan.
	planned func() release.Planned
}

var (
	_ lifecycle.FileReader      = goal{}
	_ lifecycle.FailureRecorder = goal{}
	_ lifecycle.InputBinder     = goal{}
	_ lifecycle.DropFinder      = goal{}
)

func (resourceType) Goal(c *lifecycle.Change[model, record]) lifecycle.Goal {
	return goal{Change: c, planned: sync.OnceValue(goal{Change: c}.lookAhead)}
}

func (g goal) Wants() []claims.Want { return g.Model.wants() }

func (g goal) Differs() bool {
	return g.Config.Version.IsUnknown() || g.contentChanged() || !shared.Same(g.Model.settingsModel, g.Prior.Model.settingsModel)
}

// contentChanged tells whether the chart or its values differ from state. A version that is yet to be chosen counts as
// the one that runs.
func (g goal) contentChanged() bool {
	source := g.Model.sourceModel
	prior := g.Prior.Model
	if source.Version.IsUnknown() {
		source.Version = prior.Version
	}
	return !shared.Same(source, prior.sourceModel) || !shared.Same(g.Model.valuesModel, prior.valuesModel)
}

// FilesDiffer looks at a local chart and at what a post-renderer reads. It downloads nothing.
func (g goal) FilesDiffer() bool {
	if g.Model.HandsOff.ValueBool() {
		return false
	}
	digest, err := g.Model.postRender(g.Decoder).DigestFiles()
	if err != nil || digest != g.Record.FilesDigest {
		return true
	}
	applied := g.Prior.Model.ChartDigest.ValueString()
	if applied == "" {
		return false
	}
	source := g.Model.source()
	loaded, err := g.Releases.Charts.Load(g.Ctx, chart.Source{Chart: source.Chart, Repository: source.Repository, DependencyUpdate: source.DependencyUpdate})
	return err != nil || loaded.Digest != applied
}

func (g goal) Consequences() (c lifecycle.Consequences) {
	// Only a render tells which objects the chart drops.
	c.Replacing = g.ReplacedByCluster()
	c.Drops = g.objects()
	c.ReplaceIfChanged("name", g.Model.Name, g.Prior.Model.Name)
	c.ReplaceIfChanged("namespace", g.Model.Namespace, g.Prior.Model.Namespace)
	return c
}

// isManaged tells whether the resource manages the release, which it does unless hands_off is on or not known.
func (m *model) isManaged() bool { return m.HandsOff.Equal(types.BoolValue(false)) }

// Promise fills in the planned outputs: those that stay the same when the apply plans again, and those whose change
// should stop that apply.
func (g goal) Promise() {
	m := g.Model
	m.Manifest = types.StringNull()
	m.Resources = types.MapNull(types.StringType)
	if m.wants() != nil {
		m.ID = types.StringValue(m.name().String())
	}
	if shared.IsKnown(g.Ctx, m.Chart, m.Repository) && !m.source().IsLocal() {
		m.ChartDigest = types.StringNull()
	}
	if m.HandsOff.IsUnknown() {
		m.ClusterID = types.StringUnknown()
	}
	if !m.isManaged() {
		return
	}
	if g.Config.Status.IsNull() {
		m.Status = types.StringValue(release.StatusDeployed)
	}
	// A repair keeps the version that was applied. Any other may have changed by the time of the apply.
	isRepair := !g.adopts() && !g.IsCreate && !g.contentChanged()
	if g.Config.Version.IsNull() && isRepair && m.source().HasVersions() {
		m.Version = g.Prior.Model.Version
	}
	if !g.Prior.Model.Metadata.IsNull() {
		m.Objects = g.PriorObjects()
		if g.Config.Metadata.IsNull() {
			m.Metadata = m.promisedMetadata(types.StringUnknown())
		}
	}
	g.bindInputs()
}

// adopts tells whether an update takes up a release that the resource has not managed so far.
func (g goal) adopts() bool { return g.Inventory.Imported || g.Prior.Model.HandsOff.ValueBool() }

// spec is what both the preview and the apply give to package release.
func (g goal) spec() release.Spec {
	m := *g.Model
	prior := g.Prior.Model
	m.writeOnlyModel = g.Config.writeOnlyModel
	spec := m.spec(g.Decoder, g.Intent())
	spec.Inventory.Refs = g.objects()
	spec.HooksMade = g.Record.Hooks
	spec.TakeObjects = takeObjects(m.TakeOwnership.ValueBool(), g.IsCreate || prior.TakeOwnership.ValueBool())
	if g.IsCreate {
		spec.Adopt = m.UpgradeInstall.ValueBool()
		spec.KeepVersion = m.UpgradeInstall.ValueBool()
		return spec
	}
	if g.Inventory.Imported {
		// What an import found is in the provider's cluster, which may not be this resource's.
		spec.Inventory.Refs = nil
	}
	continuesAdoption := g.Take == objects.TakeOnce && g.Holder.Unfinished
	spec.Adopt = g.adopts() || g.Take == objects.TakeAll || continuesAdoption
	spec.KeepVersion = g.adopts() || !g.contentChanged()
	spec.Values = g.keepingWriteOnly(spec.Values)
	spec.Applied = g.Prior.Record.Revision
	spec.WasPostRendered = !prior.PostRender.IsNull()
	return spec
}

// keepingWriteOnly says which write-only values an update takes from the release: all whose revision is unchanged.
func (g goal) keepingWriteOnly(values chart.Values) chart.Values {
	m := g.Model
	prior := g.Prior.Model
	values.KeepWriteOnly = m.SetWORevision.Equal(prior.SetWORevision)
	values.KeepWriteOnlyFile = m.ValuesWORevision.Equal(prior.ValuesWORevision)
	// An apply with write-only values records no values at all.
	if recorded := prior.metadata(g.Decoder); recorded != nil && recorded.Values == "{}" {
		values.BesideWriteOnly = new(prior.values(g.Decoder))
	}
	lacksSettings := values.KeepWriteOnly && !m.SetWORevision.IsNull() && len(values.WriteOnly) == 0
	lacksFile := values.KeepWriteOnlyFile && !m.ValuesWORevision.IsNull() && values.WriteOnlyFile == ""
	keepsBoth := values.KeepWriteOnly && values.KeepWriteOnlyFile
	values.KeepsAbsentWriteOnly = lacksSettings || lacksFile || keepsBoth
	return values
}

// objects returns the inventory without the release itself, which it lists if it comes from an unfinished create.
func (g goal) objects() []kube.Ref {
	return kube.Without(g.Inventory.Refs, []kube.Ref{release.Ref(g.Model.name())})
}

// takeObjects lets take_ownership take an object back from another holder only when it is switched on.
func takeObjects(isOn, wasOn bool) objects.Take {
	switch {
	case !isOn:
		return objects.TakeNothing
	case !wasOn:
		return objects.TakeAll
	}
	return objects.TakeOnce
}

func (g goal) Preview() lifecycle.Preview {
	if g.Model.HandsOff.IsUnknown() {
		return lifecycle.Preview{Silent: true, Unknown: "hands_off"}
	}
	if !g.Model.isManaged() {
		return lifecycle.Preview{Silent: true}
	}
	spec := g.spec()
	if g.knowsValues() {
		invalid := spec.Values.Validate()
		g.Report(invalid)
		if invalid == nil {
			g.WarnOrFail(spec.Values.CheckSettings())
		}
	}
	question := release.Question{Mode: g.PlanDiff, Before: g.Prior.Model.values(g.Decoder), Replaces: g.FollowsDestroy}
	preview := lifecycle.Preview{Unknown: g.unknown(), StrictAdoption: g.Model.StrictAdoption.ValueBool()}
	preview.InCluster = func(ctx context.Context, cluster *kube.Cluster) (diff.Report, error) {
		return g.Releases.Preview(ctx, cluster, spec, question)
	}
	needsChart := g.IsCreate || g.contentChanged() || spec.Source.IsLocal()
	if needsChart && g.knowsChart() {
		preview.Offline = func(ctx context.Context) diff.Report { return g.Releases.CheckChart(ctx, spec, g.unknown() == "") }
	}
	return preview
}

func (g goal) knowsValues() bool {
	return shared.AllKnown(g.Ctx, g.Model.valuesModel) && shared.IsKnown(g.Ctx, g.Config.SetWO, g.Config.ValuesWO)
}

func (g goal) knowsChart() bool {
	knowsLogins := !g.AWSUnknown && !g.RegistriesUnknown && !g.Config.PasswordWO.IsUnknown()
	return knowsLogins && shared.AllKnown(g.Ctx, g.Config.sourceModel) && shared.AllKnown(g.Ctx, g.Model.accessModel)
}

// unknown names the input that is not known yet, or is "". An unknown cluster is reported by the life cycle.
func (g goal) unknown() string {
	settings := g.Model.settingsModel
	settings.Cluster = types.ObjectNull(nil)
	switch {
	case !g.knowsChart():
		return "the chart"
	case !g.knowsValues():
		return "some values"
	case g.Wants() == nil || !shared.AllKnown(g.Ctx, settings) || !shared.AllKnown(g.Ctx, g.Model.flagsModel):
		return "some attributes"
	}
	return ""
}

func (g goal) Converge(ctx context.Context, cluster *kube.Cluster) error {
	m := g.Model
	if m.HandsOff.ValueBool() {
		*g.Record = record{}
		if !g.isMetadataPinned() {
			m.Metadata = types.ObjectNull(metadataTypes)
		}
		m.setApplied(release.State{})
		return nil
	}
	ctx, cancel := within(ctx, g.timeLimit())
	defer cancel()
	spec := g.spec()
	if err := spec.Values.CheckSettings(); err != nil {
		return err
	}
	if m.StrictAdoption.ValueBool() && spec.Adopt {
		report, err := g.Releases.Preview(ctx, cluster, spec, release.Question{Mode: diff.Off})
		if err := lifecycle.CheckAdoption(report, err); err != nil {
			return err
		}
	}
	outcome, err := g.Releases.Converge(ctx, cluster, spec)
	g.Warn(outcome.Warnings...)
	if err != nil {
		g.Inventory.Refs = kube.Union(g.Inventory.Refs, outcome.Objects)
		g.Touched = outcome.Touched
		g.Record.Hooks = kube.Union(g.Record.Hooks, outcome.HooksMade)
		return err
	}
	g.Inventory.Refs = outcome.Objects
	*g.Record = record{Revision: outcome.Revision, FilesDigest: outcome.FilesDigest, Hooks: outcome.HooksMade}
	if m.FilesDigest.IsUnknown() {
		m.FilesDigest = shared.NullIfEmpty(outcome.FilesDigest)
	}
	if g.isMetadataPinned() {
		g.Record.LateMetadata = &outcome.Metadata
	} else {
		m.setMetadata(g.Decoder, outcome.Metadata)
	}
	m.setApplied(outcome.State)
	return nil
}

// isMetadataPinned tells whether Terraform insists on the planned metadata: under ignore_changes, of which only the plan
// is told, and in a generated configuration.
func (g goal) isMetadataPinned() bool {
	revision, isPlanned := g.Model.Metadata.Attributes()["revision"]
	return isPlanned && !revision.IsUnknown() || !g.Config.Metadata.IsNull()
}

func (g goal) timeLimit() string {
	if g.IsCreate {
		return g.Model.timeouts(g.Decoder).Create
	}
	return g.Model.timeouts(g.Decoder).Update
}

// RecordFailure takes back the status that the plan of a create has promised.
func (g goal) RecordFailure() {
	g.Inventory.Refs = g.objects()
	g.Model.Status = types.StringNull()
}
