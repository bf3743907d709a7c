package testenv

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/go-containerregistry/pkg/registry"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"
	"sigs.k8s.io/yaml"
)

// Chart is a chart's files by their paths.
type Chart map[string]string

// ReadChart reads a chart's folder.
func ReadChart(folder string) (Chart, error) {
	chart := Chart{}
	files := os.DirFS(folder)
	return chart, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, path)
		chart[path] = string(content)
		return err
	})
}

// With returns a copy with more files, given as pairs of path and content.
func (c Chart) With(pairs ...string) Chart {
	more := maps.Clone(c)
	for pair := range slices.Chunk(pairs, 2) {
		more[pair[0]] = pair[1]
	}
	return more
}

type chartMetadata struct {
	APIVersion string   `json:"apiVersion"`
	Name       string   `json:"name"`
	Version    string   `json:"version"`
	URLs       []string `json:"urls,omitempty"`
}

// Pack returns the chart as an archive of the folder name.
func (c Chart) Pack(name string) []byte {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	for _, path := range slices.Sorted(maps.Keys(c)) {
		// Writes to memory do not fail.
		_ = archive.WriteHeader(&tar.Header{Name: name + "/" + path, Mode: 0o644, Size: int64(len(c[path]))})
		_, _ = io.WriteString(archive, c[path])
	}
	_, _ = archive.Close(), compressed.Close()
	return packed.Bytes()
}

// ChartServer is an HTTP chart repository and an OCI registry with the same charts.
type ChartServer struct {
	// URL is the repository, and OCI is the registry's path for charts.
	URL, OCI string
	Requests atomic.Int64

	registry http.Handler
	// uploads reaches the registry without the password and the count.
	uploads string

	mu       sync.Mutex
	entries  map[string][]chartMetadata
	files    map[string][]byte
	padding  string
	password string
}

// NewChartServer starts a server that is nobody else's.
func (e *Env) NewChartServer() *ChartServer {
	s := &ChartServer{registry: registry.New(registry.Logger(log.New(io.Discard, "", 0))), entries: map[string][]chartMetadata{}, files: map[string][]byte{}}
	s.URL = e.Serve(s).URL
	s.uploads = strings.TrimPrefix(e.Serve(s.registry).URL, "http://")
	s.OCI = strings.Replace(s.URL, "http://", "oci://", 1) + "/charts"
	return s
}

// RequirePassword makes the server demand a password, under any user name.
func (s *ChartServer) RequirePassword(password string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.password = password
}

// PadIndex appends the lines of other charts to the index.
func (s *ChartServer) PadIndex(lines string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.padding = lines
}

// Put serves a file.
func (s *ChartServer) Put(name string, content []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files["/"+name] = content
}

// Publish adds a chart to the repository and to the registry.
func (s *ChartServer) Publish(chart Chart) error {
	var metadata chartMetadata
	if err := yaml.Unmarshal([]byte(chart["Chart.yaml"]), &metadata); err != nil {
		return err
	}
	archive := chart.Pack(metadata.Name)
	metadata.URLs = []string{fmt.Sprintf("%s-%s.tgz", metadata.Name, metadata.Version)}
	s.Put(metadata.URLs[0], archive)
	s.mu.Lock()
	s.entries[metadata.Name] = append(s.entries[metadata.Name], metadata)
	s.mu.Unlock()

	ctx := context.Background()
	repository, err := remote.NewRepository(s.uploads + "/charts/" + metadata.Name)
	if err != nil {
		return err
	}
	repository.PlainHTTP = true
	config, configErr := oras.PushBytes(ctx, repository, "application/vnd.cncf.helm.config.v1+json", must(yaml.YAMLToJSON([]byte(chart["Chart.yaml"]))))
	layer, layerErr := oras.PushBytes(ctx, repository, "application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)
	manifest, err := oras.PackManifest(ctx, repository, oras.PackManifestVersion1_0, "", oras.PackManifestOptions{ConfigDescriptor: &config, Layers: []ocispec.Descriptor{layer}})
	return errors.Join(configErr, layerErr, err, repository.Tag(ctx, manifest, strings.ReplaceAll(metadata.Version, "+", "_")))
}

func (s *ChartServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Requests.Add(1)
	s.mu.Lock()
	content := s.files[r.URL.Path]
	wanted := s.password
	if content == nil && r.URL.Path == "/index.yaml" {
		content = fmt.Appendf(nil, "apiVersion: v1\n%s%s", must(yaml.Marshal(map[string]map[string][]chartMetadata{"entries": s.entries})), s.padding)
	}
	s.mu.Unlock()
	switch _, password, _ := r.BasicAuth(); {
	case wanted != "" && password != wanted:
		w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
		w.WriteHeader(http.StatusUnauthorized)
	case strings.HasPrefix(r.URL.Path, "/v2"):
		s.registry.ServeHTTP(w, r)
	case content == nil:
		http.NotFound(w, r)
	default:
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		_, _ = w.Write(content)
	}
}

// AppChart returns the chart of six objects that tests and benchmarks install.
func (e *Env) AppChart() Chart {
	return must(ReadChart(filepath.Join(e.Root, "internal", "testenv", "testdata", "app")))
}

// KarpenterChart returns the chart that stands in for Karpenter's.
func (e *Env) KarpenterChart() Chart {
	pools, _ := NodePools.YAML()
	classes, _ := NodeClasses.YAML()
	return must(ReadChart(filepath.Join(e.Root, "internal", "testenv", "testdata", "karpenter"))).With("crds/pools.yaml", pools, "crds/classes.yaml", classes)
}
