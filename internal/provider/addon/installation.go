package addon

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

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
		i.kind = unknown
		i.chartName = unknown
		i.releaseName = unknown
		i.storageNamespace = unknown
	case !m.Chart.IsNull():
		i.kind = types.StringValue("chart")
		i.chartName = shared.Object[chartModel](d, m.Chart).Name
		i.releaseName = or(m.ReleaseName, m.Name)
		i.storageNamespace = or(m.StorageNamespace, i.targetNamespace)
	}
	return i
}

// differenceFrom names an attribute that is known to differ. If there is none, isDecided tells whether all are known.
func (i installation) differenceFrom(before installation) (attribute string, isDecided bool) {
	isDecided = true
	for _, pair := range []struct {
		attribute     string
		before, after types.String
	}{
		{"chart", before.kind, i.kind}, {"chart", before.chartName, i.chartName}, {"target_namespace", before.targetNamespace, i.targetNamespace},
		{"release_name", before.releaseName, i.releaseName}, {"storage_namespace", before.storageNamespace, i.storageNamespace},
	} {
		if pair.after.IsUnknown() {
			isDecided = false
		} else if !pair.after.Equal(pair.before) {
			return pair.attribute, true
		}
	}
	return "", isDecided
}

// unknownInputs names those attributes of an installation that are not known yet.
func (m *model) unknownInputs(ctx context.Context) []string {
	return kube.Chosen(map[string]bool{
		"chart": !shared.IsKnown(ctx, m.Chart), "target_namespace": m.TargetNamespace.IsUnknown(),
		"release_name": m.ReleaseName.IsUnknown(), "storage_namespace": m.StorageNamespace.IsUnknown(),
	})
}
