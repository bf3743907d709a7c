// Package chart finds, downloads and loads Helm charts, and merges their values.
package chart

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/action"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/downloader"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/memo"
)

// Limits on packed charts and on indexes.
const (
	maxArchiveBytes = 32 << 20
	maxIndexBytes   = 256 << 20
)

// RegistryLogin returns a login for a registry that needs none configured, or empty strings.
type RegistryLogin func(ctx context.Context, host string) (username, password string, err error)

// Loader loads charts, each once per run.
type Loader struct {
	registries    Registries
	registryLogin RegistryLogin
	loaded        memo.Map[Source, *Chart]
	indexes       memo.Map[indexKey, []byte]
	cache         Cache
}

// NewLoader returns a loader that has loaded nothing yet.
func NewLoader(registries Registries, registryLogin RegistryLogin, cache Cache) *Loader {
	return &Loader{registries: registries, registryLogin: registryLogin, cache: cache}
}

// Chart is a loaded chart.
type Chart struct {
	Name, Version string
	// Digest covers the content of the chart and its subcharts, and not how they were packed.
	Digest       string
	files        []*loader.BufferedFile
	dependencies []*helmchart.Dependency
	hasCRDs      bool
	// HasSubcharts is true if the chart has any, enabled or not.
	HasSubcharts bool
}

// Open returns a copy for Helm, which changes the charts it is given.
func (c *Chart) Open() (*helmchart.Chart, error) {
	files := make([]*loader.BufferedFile, len(c.files))
	for i, file := range c.files {
		files[i] = &loader.BufferedFile{Name: file.Name, Data: file.Data}
	}
	return loader.LoadFiles(files)
}

// Load returns the chart that source names.
func (l *Loader) Load(ctx context.Context, source Source) (*Chart, error) {
	if err := source.Validate(); err != nil {
		return nil, err
	}
	loaded, err := l.loaded.Get(ctx, source, func() (*Chart, error) {
		load := l.loadRemote
		if source.IsLocal() {
			load = l.loadLocal
		}
		content, err := load(ctx, source)
		if err != nil {
			return nil, err
		}
		return newChart(source, content)
	})
	return loaded, append(l.registries.passwords(), source.Password).HideIn(err)
}

func newChart(source Source, content *helmchart.Chart) (*Chart, error) {
	if err := checkAPIVersion(content); err != nil {
		return nil, err
	}
	if content.Metadata.Type == "library" {
		return nil, input.Invalid("chart", "%s is a library chart, which cannot be installed; use a chart that depends on it", content.Name())
	}
	if err := action.CheckDependencies(content, content.Metadata.Dependencies); err != nil {
		return nil, input.Invalid("chart", "%w; run `helm dependency update` or set dependency_update = true", err)
	}
	version := content.Metadata.Version
	isChosenByVersion := source.HasVersions() && !source.isPinnedByURL()
	if source.Version != "" && !isChosenByVersion && !source.Allows(version) {
		return nil, input.Invalid("version", "the chart's version is %s, not %s; correct or remove `version`", version, source.Version)
	}
	loaded := &Chart{
		Name: content.Name(), Version: version, Digest: treeDigest(content), HasSubcharts: len(content.Dependencies()) > 0,
		dependencies: content.Metadata.Dependencies, hasCRDs: len(content.CRDObjects()) > 0,
	}
	for _, file := range content.Raw {
		loaded.files = append(loaded.files, &loader.BufferedFile{Name: file.Name, Data: file.Data})
	}
	return loaded, nil
}

func checkAPIVersion(content *helmchart.Chart) error {
	if content.Metadata.APIVersion == "v3" {
		return input.Invalid("chart", "%s has apiVersion: v3, which only Helm 4 reads; use a version of it with apiVersion: v2", content.Name())
	}
	for _, subchart := range content.Dependencies() {
		if err := checkAPIVersion(subchart); err != nil {
			return err
		}
	}
	return nil
}

func treeDigest(content *helmchart.Chart) string {
	var subcharts []string
	for _, subchart := range content.Dependencies() {
		subcharts = append(subcharts, treeDigest(subchart))
	}
	slices.Sort(subcharts)
	return input.Digest(content.Metadata, content.Values, content.Schema, byName(content.Templates), byName(content.Files), subcharts)
}

// byName returns the content of files by their names, with uniform line ends so that a checkout on Windows is no change.
func byName(files []*helmchart.File) map[string][]byte {
	contents := make(map[string][]byte, len(files))
	for _, file := range files {
		contents[file.Name] = bytes.ReplaceAll(file.Data, []byte("\r\n"), []byte("\n"))
	}
	return contents
}

func (l *Loader) loadLocal(ctx context.Context, source Source) (*helmchart.Chart, error) {
	path := source.path()
	info, err := os.Stat(path)
	if err != nil {
		return nil, input.Invalid("chart", "there is no chart at %s; correct the path, or give `repository` as a URL "+
			"(names from `helm repo add` are not used)", path)
	}
	if source.Verify {
		if err := verify(path, source.Keyring); err != nil {
			return nil, err
		}
	}
	load := loadArchiveFile
	if info.IsDir() {
		load = loadFolder
	}
	content, err := load(path)
	mayUpdate := err == nil && info.IsDir() && source.DependencyUpdate
	if mayUpdate && action.CheckDependencies(content, content.Metadata.Dependencies) != nil {
		if err := l.updateDependencies(ctx, path, source, content.Metadata.Dependencies); err != nil {
			return nil, fmt.Errorf("updating the dependencies of %s: %w", path, err)
		}
		if content.Lock == nil {
			// In a chart of apiVersion v1 it counts as content, and its time would differ on every runner.
			_ = os.Remove(filepath.Join(path, "requirements.lock"))
		}
		content, err = load(path)
	}
	if err != nil {
		return nil, input.Invalid("chart", "%s is not a usable chart: %w", path, err)
	}
	return content, nil
}

// download is a chart archive, with its provenance file if that was asked for.
type download struct {
	FileName, Version   string
	Archive, Provenance []byte
}

func (l *Loader) loadRemote(ctx context.Context, source Source) (*helmchart.Chart, error) {
	fetched, err := l.cache.once(source, func() (download, error) {
		if source.kind() == ociRegistry {
			return l.pull(ctx, source)
		}
		return l.fetch(ctx, source)
	})
	if err != nil {
		return nil, err
	}
	if source.Verify {
		if err := fetched.verify(source.Keyring); err != nil {
			return nil, err
		}
	}
	content, err := loadArchive(fetched.Archive)
	if err != nil {
		return nil, input.Invalid("chart", "%s is not a usable chart: %w", fetched.FileName, err)
	}
	return content, nil
}

func (d download) verify(keyring string) error {
	return inScratchFolder(func(folder string) error {
		path := filepath.Join(folder, filepath.Base(d.FileName))
		if err := errors.Join(os.WriteFile(path, d.Archive, 0o600), os.WriteFile(path+".prov", d.Provenance, 0o600)); err != nil {
			return err
		}
		return verify(path, keyring)
	})
}

func verify(archive, keyring string) error {
	if keyring == "" {
		keyring = os.ExpandEnv("$HOME/.gnupg/pubring.gpg")
	}
	if _, err := downloader.VerifyChart(archive, keyring); err != nil {
		return input.Invalid("verify", "the chart's signature does not hold: %w; check `keyring`", err)
	}
	return nil
}

// Lint runs `helm lint` with the values.
func (c *Chart) Lint(ctx context.Context, values Values, skipSchema bool) error {
	merged, err := values.Merge(nil)
	if err != nil {
		return err
	}
	// These are the names under which Helm's linter renders.
	if err := c.Try(ctx, Trial{Values: merged, Release: chartutil.ReleaseOptions{Name: "test-release"}}); err != nil {
		return err
	}
	content, err := c.Open()
	if err != nil {
		return err
	}
	return inScratchFolder(func(folder string) error {
		if err := chartutil.SaveDir(content, folder); err != nil {
			return err
		}
		var faults []string
		linter := action.NewLint()
		linter.SkipSchemaValidation = skipSchema
		for _, fault := range linter.Run([]string{filepath.Join(folder, content.Name())}, merged).Errors {
			faults = append(faults, fault.Error())
		}
		if len(faults) > 0 {
			return values.Secrets().HideIn(input.Invalid("lint", "malformed chart or values: %s", strings.Join(faults, "\n")))
		}
		return nil
	})
}

func inScratchFolder(work func(folder string) error) error {
	folder, err := os.MkdirTemp("", "capt-chart-")
	if err != nil {
		return err
	}
	return errors.Join(work(folder), os.RemoveAll(folder))
}
