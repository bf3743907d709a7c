package chart

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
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

// Check makes the checks that Helm makes before it renders. kubeVersion is "" if it is not known.
func (c *Chart) Check(values input.Values, kubeVersion string, skipSchema bool) error {
	content, err := c.enabled(values)
	if err != nil {
		return err
	}
	if required := content.Metadata.KubeVersion; required != "" && kubeVersion != "" && !chartutil.IsCompatibleRange(required, kubeVersion) {
		return fmt.Errorf("chart requires kubeVersion: %s which is incompatible with Kubernetes %s", required, kubeVersion)
	}
	_, err = chartutil.ToRenderValuesWithSchemaValidation(content, values, chartutil.ReleaseOptions{}, nil, skipSchema)
	return err
}

// MayReadCluster tells whether the chart's own templates could depend on the cluster.
func (c *Chart) MayReadCluster() bool { return c.mayMention("lookup") || c.mayMention("Capabilities") }

// MayReadCapabilities tells whether a render could depend on what the cluster serves. Through `tpl`, a value could.
func (c *Chart) MayReadCapabilities() bool {
	return c.mayMention("Capabilities") || c.mayMention("tpl")
}

// mayMention tells whether the chart's files contain a word. A packed subchart is assumed to.
func (c *Chart) mayMention(word string) bool {
	return slices.ContainsFunc(c.files, func(file *loader.BufferedFile) bool {
		return packedSubchart.MatchString(file.Name) || bytes.Contains(file.Data, []byte(word))
	})
}

// WithDefaults returns the chart with other defaults, as --reuse-values makes it.
func (c *Chart) WithDefaults(defaults input.Values) *Chart {
	changed := *c
	changed.files = slices.DeleteFunc(slices.Clone(c.files), func(file *loader.BufferedFile) bool { return file.Name == chartutil.ValuesfileName })
	changed.files = append(changed.files, jsonFile(chartutil.ValuesfileName, defaults))
	return &changed
}

// FromRecord returns a chart that can only be rendered. A record has no subcharts, so those of a later version,
// if one is given, stand in for them.
func FromRecord(recorded *helmchart.Chart, later *Chart) *Chart {
	metadata := *recorded.Metadata
	restored := new(Chart)
	for _, file := range slices.Concat(recorded.Templates, recorded.Files) {
		restored.files = append(restored.files, &loader.BufferedFile{Name: file.Name, Data: file.Data})
	}
	if later != nil {
		metadata.Dependencies = later.dependencies
		for _, file := range later.files {
			if strings.HasPrefix(file.Name, chartutil.ChartsDir+"/") {
				restored.files = append(restored.files, file)
			}
		}
	}
	restored.files = append(restored.files, jsonFile(chartutil.ChartfileName, &metadata))
	return restored.WithDefaults(recorded.Values)
}

func jsonFile[Content input.Values | *helmchart.Metadata](name string, content Content) *loader.BufferedFile {
	encoded, _ := json.Marshal(content) // It was read from a record's JSON.
	return &loader.BufferedFile{Name: name, Data: encoded}
}
