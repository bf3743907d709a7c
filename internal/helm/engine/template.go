package engine

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chartutil"
	kubefake "helm.sh/helm/v3/pkg/kube/fake"
	helm "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// TemplateOptions are the flags of `helm template` that a Session's Options lack.
type TemplateOptions struct {
	APIVersions, ShowOnly             []string
	KubeVersion                       string
	IncludeCRDs, IsUpgrade, SkipTests bool
}

// Rendered is what `helm template` prints, whole and by template.
type Rendered struct {
	Manifest, Notes string
	Manifests       map[string]string
	CRDs            []string
}

// Template renders a chart. With a cluster, it takes that one's capabilities and checks that it serves the objects' kinds.
func (s *Session) Template(loaded *chart.Chart, values input.Values, options TemplateOptions) (Rendered, error) {
	_, trial, err := s.trial(loaded, values, nil)
	if err != nil {
		return Rendered{}, err
	}
	trial.Cluster = nil
	trial.Release.IsInstall = !options.IsUpgrade
	trial.Release.IsUpgrade = options.IsUpgrade
	trial.Capabilities, err = options.over(trial.Capabilities)
	if err != nil {
		return Rendered{}, err
	}
	content, openErr := loaded.Open()
	post, postErr := s.postRenderer(false)
	if err := cmp.Or(openErr, postErr, loaded.Try(s.client.ctx, trial)); err != nil {
		return Rendered{}, err
	}
	// Helm's own client-only mode would put its default capabilities in the place of these.
	install := action.NewInstall(&action.Configuration{
		Capabilities: trial.Capabilities, KubeClient: &kubefake.PrintingKubeClient{Out: io.Discard}, Releases: storage.Init(driver.NewMemory()), Log: s.client.log,
	})
	install.ReleaseName = s.name.Name
	install.Namespace = s.name.Namespace
	install.DryRun = true
	install.Replace = true
	install.SkipCRDs = true
	install.IncludeCRDs = options.IncludeCRDs
	install.IsUpgrade = options.IsUpgrade
	install.SubNotes = s.SubchartNotes
	install.PostRenderer = post
	install.SkipSchemaValidation = s.SkipSchemaValidation
	record, err := install.Run(content, values)
	if err == nil && s.client.cluster != nil {
		_, err = s.client.Build(strings.NewReader(record.Manifest), true)
	}
	if err != nil {
		return Rendered{}, err
	}
	rendered, err := options.arrange(s.documentsOf(record, options.SkipTests))
	rendered.Notes = record.Info.Notes
	for _, crd := range record.Chart.CRDObjects() {
		rendered.CRDs = append(rendered.CRDs, string(crd.File.Data))
	}
	return rendered, err
}

func (o TemplateOptions) over(base *chartutil.Capabilities) (*chartutil.Capabilities, error) {
	all := base.Copy()
	all.APIVersions = slices.Concat(all.APIVersions, o.APIVersions)
	if o.KubeVersion == "" {
		return all, nil
	}
	version, err := chartutil.ParseKubeVersion(o.KubeVersion)
	if err != nil {
		return nil, input.Invalid("kube_version", "%q is not a version; write it as 1.35 or v1.35.0", o.KubeVersion)
	}
	all.KubeVersion = *version
	return all, nil
}

// documentsOf returns the manifest's documents and then the hooks, in Helm's order.
func (s *Session) documentsOf(record *helm.Release, skipTests bool) (documents []string) {
	text := strings.TrimSpace(record.Manifest) + "\n"
	for _, hook := range record.Hooks {
		if !s.DisableHooks && (!skipTests || !slices.Contains(hook.Events, helm.HookTest)) {
			text += fmt.Sprintf("---\n# Source: %s\n%s\n", hook.Path, hook.Manifest)
		}
	}
	split := releaseutil.SplitManifests(text)
	for i := range len(split) {
		documents = append(documents, split[fmt.Sprint("manifest-", i)])
	}
	return documents
}

var sourceComment = regexp.MustCompile(`# Source: [^/]+/(.+)`)

func (o TemplateOptions) arrange(documents []string) (Rendered, error) {
	rendered := Rendered{Manifests: map[string]string{}}
	shown := slices.DeleteFunc(slices.Clone(o.ShowOnly), func(pattern string) bool { return pattern == "" })
	var whole strings.Builder
	name := ""
	for _, document := range documents {
		// Helm names a file of crds/ once, however many documents it has.
		if source := sourceComment.FindStringSubmatch(document); source != nil {
			name = source[1]
		} else if !strings.Contains("/"+name, "/crds/") {
			name = ""
		}
		if len(shown) == 0 || slices.ContainsFunc(shown, func(pattern string) bool { return matches(pattern, name) }) {
			rendered.Manifests[name] += "---\n" + document + "\n"
			whole.WriteString("---\n" + document + "\n")
		}
	}
	rendered.Manifest = whole.String()
	names := slices.Collect(maps.Keys(rendered.Manifests))
	for _, pattern := range shown {
		if !slices.ContainsFunc(names, func(name string) bool { return matches(pattern, name) }) {
			return rendered, input.Invalid("show_only", "no template %q gives any output; write it as templates/name.yaml", pattern)
		}
	}
	return rendered, nil
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, `\`, "/"), name) // A bad pattern matches nothing.
	return matched
}
