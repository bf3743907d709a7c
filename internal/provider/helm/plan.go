package helm

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/chart"
	"github.com/capt-project/terraform-provider-capt/internal/diff"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
	"github.com/capt-project/terraform-provider-capt/internal/release"
)

func (Resource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	config := shared.Get[model](d, req.Config)
	if !d.OK() {
		return
	}
	if status := config.Status.ValueString(); status != "" && status != release.StatusDeployed {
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
		r.planReplacement(p, prior)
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
	if hasWork(p) || prior.PlanFiles(p.IsNoOp, func() bool { return r.filesChanged(p.Decoder, p.Planned, p.State, p.Private) }) {
		r.planWork(p, t)
	} else {
		p.Planned.PlanNoWork(&p.State.Lifecycle)
		p.Planned.Status, p.Planned.outputsModel = p.State.Status, p.State.outputsModel
	}
	p.Save()
}

func (r Resource) planReplacement(p *plan, prior *shared.Target) {
	prior.RefuseIfProtected()
	next := p.Successor()
	t := r.target(p.Decoder, next.Planned, p.Private)
	if !p.State.HandsOff.ValueBool() {
		prior.ShowReplacement(t, prior.Subject, p.State.wants(), p.Private.Inventory(p.State.Objects))
	}
	if p.Planned.HandsOff.Equal(types.BoolValue(false)) {
		r.preview(next, t)
	}
}

// PlanUnchanged is ModifyPlan for a configuration that has not changed. It gives up unless there is nothing to do.
func (r Resource) PlanUnchanged(ctx context.Context, state tfsdk.State, store shared.PrivateStore) (noOp bool) {
	d := shared.NewDecoder(ctx, new(diag.Diagnostics))
	m, private := shared.Get[model](d, state), shared.LoadPrivate(d, store)
	if !d.OK() || !m.IsInSync(private) || r.filesChanged(d, m, m, private) {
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

// hasWork rests on the configuration and the state alone.
func hasWork(p *plan) bool {
	return p.IsCreate || !p.State.IsInSync(p.Private) || p.Planned.Version.IsUnknown() || contentChanged(p.Planned, p.State) ||
		!shared.Same(p.Planned.settingsModel, p.State.settingsModel)
}

// filesChanged looks at a local chart and at what a post-renderer reads. An empty plan downloads nothing.
func (r Resource) filesChanged(d shared.Decoder, planned, state *model, private *shared.Private) bool {
	if digest, err := planned.postRender(d).DigestFiles(); !planned.HandsOff.ValueBool() && (err != nil || digest != private.FilesDigest) {
		return true
	}
	if state.ChartDigest.ValueString() == "" {
		return false
	}
	source := planned.source()
	loaded, err := r.Releases.Charts.Load(d.Ctx, chart.Source{Chart: source.Chart, Repository: source.Repository, DependencyUpdate: source.DependencyUpdate})
	return err != nil || loaded.Digest != state.ChartDigest.ValueString()
}

func (r Resource) planWork(p *plan, t *shared.Target) {
	m := p.Planned
	id, status, version := types.StringUnknown(), types.StringUnknown(), types.StringUnknown()
	if m.wants() != nil {
		id = types.StringValue(m.name().String())
	}
	if !m.HandsOff.ValueBool() {
		t.CheckCredentials()
	}
	if m.HandsOff.Equal(types.BoolValue(false)) {
		status = types.StringValue(release.StatusDeployed)
	}
	// A repair keeps the version that was applied. Any other may have changed by the time of the apply.
	if p.Private.Applied && !p.IsCreate && !contentChanged(m, p.State) && m.source().HasVersions() && m.HandsOff.Equal(p.State.HandsOff) && !status.IsUnknown() {
		version = p.State.Version
	}
	if p.Config.Status.IsNull() {
		m.Status = status
	}
	if p.Config.Version.IsNull() {
		m.Version = version
	}
	if !status.IsUnknown() {
		r.preview(p, t)
	}
	m.PlanWork(id, &p.State.Lifecycle, p.Private)
	m.outputsModel = planOutputs(p)
}

func (r Resource) preview(p *plan, t *shared.Target) {
	m := *p.Planned
	m.SetWO = p.Config.SetWO
	values := m.values(p.Decoder)
	valuesKnown := shared.AllKnown(p.Ctx, m.valuesModel) && shared.IsKnown(p.Ctx, m.SetWO)
	if valuesKnown && t.Report(values.Validate()) {
		return
	}
	t.Warn(values.Warnings()...)

	spec := m.specToCreate(t, nil)
	if !p.IsCreate {
		spec = m.specToUpdate(t, p.State)
	}
	spec.Holder = t.PlannedHolder(&p.State.Lifecycle, p.IsCreate)
	spec.Holder.Release = m.name()
	question := release.Question{Mode: r.PlanDiff, Before: p.State.values(p.Decoder), Replaces: p.IsReplacement()}
	preview := shared.Preview{Subject: t.Subject, Wants: m.wants(), StrictAdoption: m.StrictAdoption.ValueBool()}
	preview.InCluster = func(ctx context.Context, cluster *kube.Cluster) (diff.Report, error) {
		return r.Releases.Preview(ctx, cluster, spec, question)
	}
	chartKnown := shared.AllKnown(p.Ctx, p.Config.sourceModel) && shared.AllKnown(p.Ctx, m.accessModel) && !r.AWSUnknown && !r.RegistriesUnknown
	settings := m.settingsModel
	settings.Cluster = types.ObjectNull(nil)
	switch {
	case !chartKnown:
		preview.Unknown = "the chart"
	case !valuesKnown:
		preview.Unknown = "some values"
	case m.wants() == nil || !shared.AllKnown(p.Ctx, settings) || !shared.AllKnown(p.Ctx, m.flagsModel):
		preview.Unknown = "some attributes"
	}
	// A repair needs no chart.
	if chartKnown && (p.IsCreate || contentChanged(&m, p.State) || spec.Source.IsLocal()) {
		preview.Offline = func(ctx context.Context) diff.Report { return r.Releases.CheckChart(ctx, spec, preview.Unknown == "") }
	}
	t.Show(preview)
}
