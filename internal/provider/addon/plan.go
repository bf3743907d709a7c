package addon

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/addon"
	"github.com/capt-project/terraform-provider-capt/internal/diff"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

func (r Resource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[model](ctx, req, resp)
	prior, t := r.target(p.Decoder, p.State, p.Private), r.target(p.Decoder, p.Planned, p.Private)
	if p.IsDestroy {
		prior.PlanDestroy(p.Private.Inventory(p.State.Objects))
		return
	}
	p.ReplaceIf(!p.Planned.Name.Equal(p.State.Name), "name")
	p.ReplaceIf(!p.Planned.Namespace.Equal(p.State.Namespace), "namespace")
	// A ClusterResourceSet's selector and strategy are immutable.
	p.ReplaceIf(!p.Planned.ResourceSet.Equal(p.State.ResourceSet), "resource_set")
	p.ReplaceIf(shared.MovesToOtherEKSCluster(p.Decoder, p.State.Cluster, p.Planned.Cluster), "cluster")
	if !p.IsCreate && !p.Replaces() {
		planReinstall(p, prior)
	}
	if p.Replaces() {
		prior.RefuseIfProtected()
		prior.ShowReplacement(t, prior.Subject, p.State.wants(p.Decoder), p.Private.Inventory(p.State.Objects))
		preview(p.Successor(), t)
		return
	}
	t.PlanClaim(p.Store, p.Planned.wants(p.Decoder), p.IsCreate)
	unchanged := shared.Same(p.Planned.specModel, p.State.specModel) && shared.Same(p.Planned.variablesModel, p.State.variablesModel) &&
		p.Planned.Cluster.Equal(p.State.Cluster)
	if !p.IsCreate && unchanged && p.State.IsInSync(p.Private) {
		p.Planned.PlanNoWork(&p.State.Lifecycle)
		p.Planned.outputsModel = p.State.outputsModel
	} else {
		planWork(p, t)
	}
	p.Save()
}

func planWork(p *shared.Plan[model], t *shared.Target) {
	m := p.Planned
	t.CheckCredentials()
	// A variable's value may be unknown: its name is all that the check needs.
	if shared.AllKnown(p.Ctx, m.specModel) && !m.Variables.IsUnknown() && !m.SensitiveVariables.IsUnknown() && !m.VariablesFrom.IsUnknown() {
		t.Report(m.spec(p.Decoder).Validate())
	}
	t.Warn(input.IgnoredDocuments("values", shared.Elements[[]string](p.Decoder, m.Values))...)
	preview(p, t)
	id := types.StringUnknown()
	if shared.IsKnown(p.Ctx, m.Name, m.Namespace) {
		id = types.StringValue(m.id())
	}
	m.PlanWork(id, &p.State.Lifecycle, p.Private)
	m.outputsModel = outputsModel{Ready: types.BoolUnknown(), Message: types.StringUnknown(), AppliedRevision: types.StringUnknown(), Objects: shared.UnknownRefs()}
	if !p.IsCreate {
		m.Objects = shared.PlanObjects(p.State.Objects, p.Private)
	}
}

func preview(p *shared.Plan[model], t *shared.Target) {
	m := *p.Planned
	m.Objects = shared.RefList(nil)
	var take objects.Take
	if p.IsCreate {
		take = t.Take(m.TakeOwnership.ValueBool(), false)
	} else {
		take = m.continueFrom(t, p.State)
	}
	preview := shared.Preview{Subject: t.Subject, Wants: m.wants(p.Decoder)}
	if !shared.AllKnown(p.Ctx, m.specModel) || !shared.AllKnown(p.Ctx, m.variablesModel) || m.TakeOwnership.IsUnknown() || !m.canReadVariables(t) {
		preview.Unknown = "some attributes"
	}
	preview.InCluster = func(ctx context.Context, cluster *kube.Cluster) (diff.Report, error) {
		delivery := m.delivery(t, cluster)
		delivery.Intent.Holder, delivery.Intent.Take = t.PlannedHolder(&p.State.Lifecycle, p.IsCreate), take
		var err error
		if delivery.Form, err = delivery.NextForm(ctx, p.IsCreate || !p.Private.Applied); err != nil {
			return diff.Report{}, err
		}
		wanted, variables, err := delivery.Objects(ctx)
		switch {
		// Cluster API's CRDs may be installed by the same apply.
		case errors.Is(err, addon.ErrNoResourceSets), err != nil && !input.IsInvalid(err):
			return diff.Report{}, err
		case err != nil:
			return diff.Report{Faults: []error{err}, Incomplete: true}, nil
		}
		delivery.Intent.Want = wanted
		report, err := shared.Foresee(ctx, cluster, delivery.Intent, p.IsReplacement())
		report.Veil = addon.Veil(report.Effects, variables, t.PlanDiff)
		return report, variables.Secrets().HideIn(err)
	}
	t.Show(preview)
}

// planReinstall plans a replacement where Flux would uninstall, so that protect and prevent_destroy see it. Where the
// plan cannot tell, it stays an update, and leaves a note for the apply to refuse.
func planReinstall(p *shared.Plan[model], prior *shared.Target) {
	if !describesLiveObjects(p.Planned, p.Private) {
		return
	}
	before, after := p.State.installation(p.Decoder), p.Planned.installation(p.Decoder)
	attribute, decided := after.differenceFrom(before)
	id := prior.Holder().ID
	note := "undecided " + id
	switch {
	case attribute == "" && !decided:
		prior.Run.LeaveNote(note)
		return
	case attribute == "":
	case prior.Run.HasNote(note) && !prior.Run.WasRefreshed(id):
		prior.Report(reinstallError(attribute))
	case p.State.Policy() == objects.PolicyAbandon && before.kind.Equal(after.kind):
		prior.Report(input.Invalid(attribute, `changing it makes Flux uninstall the add-on, which deletion_policy = "abandon" is to leave running; `+
			`change name too, or apply deletion_policy = "delete" first`))
	default:
		p.ReplaceIf(true, attribute)
	}
	prior.Run.DiscardNote(note)
}

func reinstallError(attribute string) error {
	return input.Invalid(attribute, "it turned out to change, which makes Flux uninstall the add-on; nothing was changed, and the next plan shows a replacement")
}

// describesLiveObjects is false for an import that has not been found, or was looked for in another cluster.
func describesLiveObjects(planned *model, private *shared.Private) bool {
	return private.Applied || private.Seen && planned.Cluster.IsNull()
}

// installation is the effective values that Flux cannot change without uninstalling. Any may be unknown.
type installation struct {
	kind, chartName, releaseName, targetNamespace, storageNamespace types.String
}

func (m *model) installation(d shared.Decoder) installation {
	or := func(value, fallback types.String) types.String {
		if value.IsNull() || value.Equal(types.StringValue("")) {
			return fallback
		}
		return value
	}
	i := installation{kind: types.StringValue("kustomization"), targetNamespace: m.TargetNamespace}
	if m.TargetNamespace.IsNull() {
		i.targetNamespace = m.Name
	}
	switch {
	case m.Chart.IsUnknown():
		unknown := types.StringUnknown()
		i.kind, i.chartName, i.releaseName, i.storageNamespace = unknown, unknown, unknown, unknown
	case !m.Chart.IsNull():
		i.kind, i.chartName = types.StringValue("chart"), shared.Object[chartModel](d, m.Chart).Name
		i.releaseName, i.storageNamespace = or(m.ReleaseName, m.Name), or(m.StorageNamespace, i.targetNamespace)
	}
	return i
}

// differenceFrom names an attribute that is known to differ. If there is none, decided tells whether all are known.
func (i installation) differenceFrom(before installation) (attribute string, decided bool) {
	decided = true
	for _, pair := range []struct {
		attribute     string
		before, after types.String
	}{
		{"chart", before.kind, i.kind}, {"chart", before.chartName, i.chartName}, {"target_namespace", before.targetNamespace, i.targetNamespace},
		{"release_name", before.releaseName, i.releaseName}, {"storage_namespace", before.storageNamespace, i.storageNamespace},
	} {
		if pair.after.IsUnknown() {
			decided = false
		} else if !pair.after.Equal(pair.before) {
			return pair.attribute, true
		}
	}
	return "", decided
}
