package addon

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

func TestChangesThatReinstall(t *testing.T) {
	d := shared.NewDecoder(t.Context(), new(diag.Diagnostics))
	chartTypes := map[string]attr.Type{}
	for _, name := range []string{"repository", "name", "version", "secret_ref", "provider"} {
		chartTypes[name] = types.StringType
	}
	chart := func(content chartModel) types.Object {
		value, diags := types.ObjectValueFrom(d.Ctx, chartTypes, content)
		d.Add(diags)
		return value
	}
	text := types.StringValue
	unknown := types.StringUnknown()
	before := model{specModel: specModel{Name: text("app"), Chart: chart(chartModel{Name: text("podinfo")})}}
	for _, c := range []struct {
		change    func(*model)
		attribute string
		decided   bool
	}{
		{func(m *model) {
			m.ReleaseName = text("app")
			m.TargetNamespace = text("app")
			m.StorageNamespace = text("")
		}, "", true},
		{func(m *model) {
			m.Chart = chart(chartModel{Name: text("podinfo"), Repository: unknown, Version: text("2.0.0")})
		}, "", true},
		{func(m *model) { m.ReleaseName = text("other") }, "release_name", true},
		{func(m *model) { m.TargetNamespace = text("other") }, "target_namespace", true},
		{func(m *model) { m.Chart = chart(chartModel{Name: text("other")}) }, "chart", true},
		{func(m *model) { m.Chart = types.ObjectNull(chartTypes) }, "chart", true},
		{func(m *model) { m.Chart = types.ObjectUnknown(chartTypes) }, "", false},
		{func(m *model) { m.TargetNamespace = unknown }, "", false},
		{func(m *model) {
			m.ReleaseName = unknown
			m.StorageNamespace = text("other")
		}, "storage_namespace", true},
	} {
		after := before
		c.change(&after)
		if attribute, decided := after.installation(d).differenceFrom(before.installation(d)); attribute != c.attribute || decided != c.decided || !d.OK() {
			t.Errorf("%+v gave %q, %t", after.specModel, attribute, decided)
		}
	}
}
