package addon

import (
	"cmp"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/flux/addon"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

type model struct {
	lifecycle.Common
	specModel
	variablesModel
	Cluster       types.Object `tfsdk:"cluster"`
	Wait          types.Bool   `tfsdk:"wait"`
	TakeOwnership types.Bool   `tfsdk:"take_ownership"`
	outputsModel
}

// record is an add-on's private state.
type record struct {
	Form addon.Form `json:"addon,omitzero"`
}

type specModel struct {
	Name             types.String  `tfsdk:"name"`
	Namespace        types.String  `tfsdk:"namespace"`
	TargetNamespace  types.String  `tfsdk:"target_namespace"`
	ReleaseName      types.String  `tfsdk:"release_name"`
	StorageNamespace types.String  `tfsdk:"storage_namespace"`
	Requires         types.List    `tfsdk:"requires"`
	Interval         types.String  `tfsdk:"interval"`
	Timeout          types.Int64   `tfsdk:"timeout"`
	Drift            types.Object  `tfsdk:"drift"`
	Suspend          types.Bool    `tfsdk:"suspend"`
	UpgradeCRDs      types.Bool    `tfsdk:"upgrade_crds"`
	ResourceSet      types.Object  `tfsdk:"resource_set"`
	Chart            types.Object  `tfsdk:"chart"`
	Kustomization    types.Object  `tfsdk:"kustomization"`
	Values           types.List    `tfsdk:"values"`
	ValuesObject     types.Dynamic `tfsdk:"values_object"`
}

type variablesModel struct {
	Variables          types.Map  `tfsdk:"variables"`
	SensitiveVariables types.Map  `tfsdk:"sensitive_variables"`
	VariablesFrom      types.List `tfsdk:"variables_from"`
}

type outputsModel struct {
	Ready           types.Bool   `tfsdk:"ready"`
	Message         types.String `tfsdk:"message"`
	AppliedRevision types.String `tfsdk:"applied_revision"`
	Objects         types.List   `tfsdk:"objects"`
}

// chartModel and kustomizationModel tell null and unknown from empty, which the feature's own types do not.
type chartModel struct {
	Repository types.String `tfsdk:"repository"`
	Name       types.String `tfsdk:"name"`
	Version    types.String `tfsdk:"version"`
	SecretRef  types.String `tfsdk:"secret_ref"`
	Provider   types.String `tfsdk:"provider"`
}

type kustomizationModel struct {
	URL       types.String `tfsdk:"url"`
	Ref       types.String `tfsdk:"ref"`
	Path      types.String `tfsdk:"path"`
	SecretRef types.String `tfsdk:"secret_ref"`
	Provider  types.String `tfsdk:"provider"`
}

func (m *model) id() string { return m.Namespace.ValueString() + "/" + m.Name.ValueString() }

func (m *model) spec(d shared.Decoder) addon.Spec {
	name := m.Name.ValueString()
	target := *cmp.Or(m.TargetNamespace.ValueStringPointer(), &name)
	return addon.Spec{
		Name: name, Namespace: m.Namespace.ValueString(), TargetNamespace: target,
		ReleaseName: cmp.Or(m.ReleaseName.ValueString(), name), StorageNamespace: cmp.Or(m.StorageNamespace.ValueString(), target),
		KeepsCRDs: m.UpgradeCRDs.Equal(types.BoolValue(false)),
		Interval:  m.Interval.ValueString(), Suspend: m.Suspend.ValueBool(), Requires: shared.Elements[[]string](d, m.Requires),
		Chart: shared.Object[addon.Chart](d, m.Chart), Kustomization: shared.Object[addon.Kustomization](d, m.Kustomization),
		Timeout: shared.Seconds(m.Timeout), Drift: shared.Object[drift.Policy](d, m.Drift),
		ResourceSet: shared.Object[addon.ResourceSet](d, m.ResourceSet),
		Values:      shared.Elements[[]string](d, m.Values), ValuesObject: shared.ValuesObject(d, m.ValuesObject),
		Variables: shared.Elements[map[string]string](d, m.Variables), SensitiveVariables: shared.Elements[map[string]string](d, m.SensitiveVariables),
		VariablesFrom: shared.Elements[[]addon.VariableSource](d, m.VariablesFrom),
	}
}

// wants names the add-on's objects, or returns nil while those are not known. A plan and its apply get the same answer.
func (m *model) wants(d shared.Decoder) []claims.Want {
	if !shared.IsKnown(d.Ctx, m.Name, m.Namespace, m.ResourceSet) || m.Chart.IsUnknown() || m.Kustomization.IsUnknown() {
		return nil
	}
	// The URL decides the kind of the source.
	if kustomization := shared.Object[kustomizationModel](d, m.Kustomization); kustomization != nil && kustomization.URL.IsUnknown() {
		return nil
	}
	certain, possible := m.spec(d).Refs(!m.SensitiveVariables.IsNull() || !m.VariablesFrom.IsNull())
	wants := claims.WantsOf(certain)
	for _, ref := range possible {
		wants = append(wants, claims.Want{Name: claims.NameOf(ref), Shared: true})
	}
	return wants
}

func (m *model) setStatus(status addon.Status) {
	m.Ready = types.BoolValue(status.Ready)
	m.Message = types.StringValue(status.Message)
	m.AppliedRevision = types.StringValue(status.Revision)
}

// describe writes an imported add-on as a user would, with defaults left out.
func (m *model) describe(d shared.Decoder, spec addon.Spec) {
	unless := func(fallback, value string) types.String {
		if value == fallback {
			return types.StringNull()
		}
		return types.StringValue(value)
	}
	m.TargetNamespace = unless(spec.Name, spec.TargetNamespace)
	m.ReleaseName = unless(spec.Name, spec.ReleaseName)
	m.StorageNamespace = unless(spec.TargetNamespace, spec.StorageNamespace)
	m.Interval = types.StringValue(cmp.Or(spec.Interval, defaultFluxInterval))
	m.Suspend = types.BoolValue(spec.Suspend)
	var requires, values, source diag.Diagnostics
	m.Requires, requires = types.ListValueFrom(d.Ctx, types.StringType, spec.Requires)
	m.Values, values = types.ListValueFrom(d.Ctx, types.StringType, spec.Values)
	text := shared.NullIfEmpty
	if c := spec.Chart; c != nil {
		m.Chart, source = types.ObjectValueFrom(d.Ctx, m.Chart.AttributeTypes(d.Ctx),
			chartModel{text(c.Repository), text(c.Name), text(c.Version), text(c.SecretRef), text(c.Provider)})
	} else if k := spec.Kustomization; k != nil {
		m.Kustomization, source = types.ObjectValueFrom(d.Ctx, m.Kustomization.AttributeTypes(d.Ctx),
			kustomizationModel{text(k.URL), text(k.Ref), text(k.Path), text(k.SecretRef), text(k.Provider)})
	}
	d.Add(slices.Concat(requires, values, source))
	if spec.Timeout >= time.Second {
		m.Timeout = types.Int64Value(int64(spec.Timeout.Seconds()))
	}
	if spec.Drift != nil {
		m.Drift = shared.DriftValue(d, *spec.Drift)
	}
}
