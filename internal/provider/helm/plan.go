package helm

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/chart"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
	"github.com/capt-project/terraform-provider-capt/internal/release"
)

func (Resource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	config := shared.Get[model](d, req.Config)
	if !d.OK() {
		return
	}
	if config.Status.ValueString() != "" {
		shared.Report(d.Diags, "", input.Invalid("status", "this is read from the cluster and cannot be set; remove it"))
	}
	if !config.Name.IsUnknown() {
		shared.Report(d.Diags, "", release.ValidateName(config.Name.ValueString()))
	}
	if !config.Chart.IsUnknown() {
		shared.Report(d.Diags, "", config.source().Validate())
	}
}

type plan = shared.Plan[model]

func (r Resource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[model](ctx, req, resp)
	prior := r.target(p.Decoder, p.State, p.Private)
	if p.IsDestroy {
		prior.PlanDestroy(p.State.refs()[:1])
		return
	}
	p.ReplaceIf(!p.Planned.Name.Equal(p.State.Name), "name")
	p.ReplaceIf(!p.Planned.Namespace.Equal(p.State.Namespace), "namespace")
	p.ReplaceIf(shared.MovesToOtherEKSCluster(p.Decoder, p.State.Cluster, p.Planned.Cluster), "cluster")
	if p.Replaces() {
		prior.RefuseIfProtected()
		return
	}
	if !p.OK() {
		return
	}
	if p.Config.Version.IsNull() {
		p.Planned.Version = p.State.Version
	}
	t := r.target(p.Decoder, p.Planned, p.Private)
	t.PlanClaim(p.Store, p.Planned.wants(), p.IsCreate)
	if r.hasWork(p) {
		r.planWork(p, t)
	} else {
		p.Planned.PlanNoWork(&p.State.Lifecycle)
		p.Planned.Status, p.Planned.outputsModel = p.State.Status, p.State.outputsModel
	}
	p.Save()
}

// PlanUnchanged is ModifyPlan for a configuration that has not changed. It gives up unless there is nothing to do.
func (r Resource) PlanUnchanged(ctx context.Context, state tfsdk.State, store shared.PrivateStore) (noOp bool) {
	d := shared.NewDecoder(ctx, new(diag.Diagnostics))
	m, private := shared.Get[model](d, state), shared.LoadPrivate(d, store)
	if !d.OK() || !m.IsInSync(private) || !r.localChartIsUnchanged(ctx, m, m) {
		return false
	}
	r.target(d, m, private).PlanClaim(store, m.wants(), false)
	return d.OK()
}

func contentChanged(planned, state *model) bool {
	source := planned.sourceModel
	if source.Version.IsUnknown() {
		source.Version = state.Version
	}
	return !shared.Same(source, state.sourceModel) || !shared.Same(planned.valuesModel, state.valuesModel)
}

func (r Resource) hasWork(p *plan) bool {
	return p.IsCreate || !p.State.IsInSync(p.Private) || p.Planned.Version.IsUnknown() || contentChanged(p.Planned, p.State) ||
		!shared.Same(p.Planned.settingsModel, p.State.settingsModel) || !r.localChartIsUnchanged(p.Ctx, p.Planned, p.State)
}

// localChartIsUnchanged is true for a chart that is not local, which an empty plan never downloads.
func (r Resource) localChartIsUnchanged(ctx context.Context, planned, state *model) bool {
	if state.ChartDigest.ValueString() == "" {
		return true
	}
	source := planned.source()
	loaded, err := r.Releases.Charts.Load(ctx, chart.Source{Chart: source.Chart, Repository: source.Repository, DependencyUpdate: source.DependencyUpdate})
	return err == nil && loaded.Digest == state.ChartDigest.ValueString()
}

// planWork makes the outputs unknown, but for those that are known anyway.
func (r Resource) planWork(p *plan, t *shared.Target) {
	id, status, version := types.StringUnknown(), types.StringUnknown(), types.StringUnknown()
	if p.Planned.wants() != nil {
		id = types.StringValue(p.Planned.name().String())
	}
	if !p.Planned.HandsOff.ValueBool() {
		t.CheckCredentials()
	}
	if p.Planned.HandsOff.Equal(types.BoolValue(false)) {
		status = types.StringValue(release.StatusDeployed)
		if chosen := r.checkChart(p, t); chosen != "" {
			version = types.StringValue(chosen)
		}
	}
	p.Planned.PlanWork(id, &p.State.Lifecycle, p.Private)
	if p.Config.Status.IsNull() {
		p.Planned.Status = status
	}
	if p.Config.Version.IsNull() {
		p.Planned.Version = version
	}
	p.Planned.outputsModel = outputsModel{
		Metadata: types.ObjectUnknown(metadataTypes), Objects: shared.UnknownRefs(), ChartDigest: types.StringUnknown(),
		Manifest: types.StringUnknown(), Resources: types.MapUnknown(types.StringType),
	}
}

// checkChart reports what is wrong with the chart and its values, and returns the version to plan if that is known.
func (r Resource) checkChart(p *plan, t *shared.Target) (version string) {
	config := p.Config
	source, values := config.source(), config.values(p.Decoder)
	valuesKnown := shared.AllKnown(p.Ctx, config.valuesModel) && shared.IsKnown(p.Ctx, config.SetWO)
	if valuesKnown && t.Report(values.Validate()) {
		return ""
	}
	t.Warn(values.Warnings()...)
	if !shared.AllKnown(p.Ctx, config.sourceModel) || !shared.AllKnown(p.Ctx, config.accessModel) || r.AWSUnknown {
		return ""
	}
	unchanged := !p.IsCreate && !contentChanged(p.Planned, p.State)
	adopts := !p.IsCreate && !p.Private.Applied || p.IsCreate && config.UpgradeInstall.ValueBool()
	// A repair or an adoption keeps the version that runs.
	keeps := source.HasVersions() && source.Version == "" && (unchanged || adopts)
	if keeps && !adopts && p.Planned.HandsOff.Equal(p.State.HandsOff) {
		version = p.State.Version.ValueString()
		source.Version = version
	}
	if unchanged && !source.IsLocal() && p.Planned.Lint.Equal(p.State.Lint) {
		return version
	}
	loaded, err := r.Releases.Charts.Load(p.Ctx, source)
	switch {
	case err != nil && p.IsCreate:
		t.Report(err)
	case err != nil:
		// A destroy starts with this same plan, and needs no chart.
		t.Warn(fmt.Sprintf("%v\nAn apply will fail on this. A destroy does not need the chart.", err))
	case config.Lint.ValueBool() && valuesKnown:
		t.Report(loaded.Lint(p.Ctx, values))
	}
	// Values that turn out unchanged at apply would keep the version that runs.
	if err != nil || keeps || !p.IsCreate && !valuesKnown {
		return version
	}
	return loaded.Version
}
