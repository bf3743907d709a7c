package chart

import (
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// enabled returns a copy without the subcharts that the values switch off.
func (c *Chart) enabled(values input.Values) (*helmchart.Chart, error) {
	content, err := c.Open()
	if err != nil {
		return nil, err
	}
	return content, chartutil.ProcessDependenciesWithMerge(content, values)
}

// CRDs returns the objects in the crds/ folders of the chart and of its enabled subcharts.
func (c *Chart) CRDs(values input.Values) ([]*kube.Object, error) {
	if !c.hasCRDs {
		return nil, nil
	}
	content, err := c.enabled(values)
	if err != nil {
		return nil, err
	}
	var crds []*kube.Object
	for _, file := range content.CRDObjects() {
		objects, err := kube.DecodeInput(string(file.File.Data))
		if err != nil {
			return nil, input.Invalid("chart", "%s: %w", file.Filename, err)
		}
		crds = append(crds, objects...)
	}
	return crds, nil
}

// Matches compares the chart with what a release record holds of one, which is no subchart.
func (c *Chart) Matches(recorded *helmchart.Chart, values input.Values, withDefaults bool) (bool, error) {
	wanted, err := c.enabled(values)
	if err != nil {
		return false, err
	}
	identity := func(content *helmchart.Chart) string {
		return input.Digest(content.Name(), content.Metadata.Version, content.AppVersion(), byName(content.Templates), byName(content.Files))
	}
	return identity(wanted) == identity(recorded) && (!withDefaults || SameValues(wanted.Values, recorded.Values)), nil
}

// Reuse lays values over those of the last revision, as Helm's --reuse-values does.
func Reuse(values, installed input.Values) input.Values {
	return chartutil.CoalesceTables(values, AsStored(installed))
}
