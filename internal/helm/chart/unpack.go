package chart

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/ignore"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Limits on a chart with all its subcharts. Helm's own hold for one archive at a time, and not for a folder or for YAML.
const (
	maxUnpackedBytes = 100 << 20
	maxArchiveDepth  = 20
)

// entryBytes is what a file or folder takes in an archive besides its content.
const entryBytes = 512

var (
	// parsedOnLoad matches the files that Helm's loader reads as YAML, and packedSubchart those that it unpacks.
	parsedOnLoad   = regexp.MustCompile(`^(charts/[^/_.][^/]*/)*(Chart\.(yaml|lock)|values\.yaml|requirements\.(yaml|lock))$`)
	packedSubchart = regexp.MustCompile(`^(charts/[^/_.][^/]*/)*charts/[^/_.][^/]*\.tgz$`)
)

func loadArchive(archive []byte) (*helmchart.Chart, error) {
	files, err := new(chartBudget).unpack(archive, 0)
	if err != nil {
		return nil, err
	}
	return loader.LoadFiles(files)
}

func loadArchiveFile(name string) (*helmchart.Chart, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	archive, err := readWithin(file, 0, maxArchiveBytes, "the archive")
	if err != nil {
		return nil, err
	}
	return loadArchive(archive)
}

func loadFolder(root string) (*helmchart.Chart, error) {
	rules, err := ignore.ParseFile(filepath.Join(root, ignore.HelmIgnore))
	if errors.Is(err, fs.ErrNotExist) {
		rules = ignore.Empty()
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
	}
	rules.AddDefaults()
	folder := &folderReader{root: root, rules: rules}
	if err := folder.walk(""); err != nil {
		return nil, err
	}
	if err := folder.inspect(folder.files, 0); err != nil {
		return nil, err
	}
	return loader.LoadFiles(folder.files)
}

// chartBudget counts what one chart has used of the limits, before Helm parses any of it.
type chartBudget struct {
	bytes int64
	yaml  input.Budget
}

func (b *chartBudget) spend(size int64) error {
	b.bytes += size
	if b.bytes > maxUnpackedBytes {
		return fmt.Errorf("unpacked and with its subcharts it is larger than the limit of %d MiB; leave files out with .helmignore", maxUnpackedBytes>>20)
	}
	return nil
}

func (b *chartBudget) unpack(archive []byte, depth int) ([]*loader.BufferedFile, error) {
	if depth > maxArchiveDepth {
		return nil, fmt.Errorf("its archives are nested deeper than the limit of %d levels; flatten its dependencies", maxArchiveDepth)
	}
	stream, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, errors.New("it is not a gzipped archive; give a chart's folder, or what `helm package` makes of it")
	}
	size, _ := io.Copy(io.Discard, io.LimitReader(stream, maxUnpackedBytes-b.bytes+1)) // Helm reports a damaged archive.
	if err := b.spend(size); err != nil {
		return nil, err
	}
	files, err := loader.LoadArchiveFiles(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	return files, b.inspect(files, depth)
}

func (b *chartBudget) inspect(files []*loader.BufferedFile, depth int) (err error) {
	for _, file := range files {
		if parsedOnLoad.MatchString(file.Name) {
			err = b.yaml.Check(string(file.Data))
		} else if packedSubchart.MatchString(file.Name) {
			_, err = b.unpack(file.Data, depth+1)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	return nil
}

// folderReader collects the files that Helm's own loader would, links followed.
type folderReader struct {
	chartBudget
	root  string
	rules *ignore.Rules
	files []*loader.BufferedFile
}

func (r *folderReader) walk(folder string) error {
	entries, err := os.ReadDir(filepath.Join(r.root, folder))
	for i := 0; i < len(entries) && err == nil; i++ {
		err = r.visit(path.Join(folder, entries[i].Name()))
	}
	return err
}

func (r *folderReader) visit(name string) error {
	info, err := os.Stat(filepath.Join(r.root, name))
	switch {
	case err != nil || r.rules.Ignore(name, info):
		return err
	case info.IsDir():
		if err := r.spend(entryBytes); err != nil {
			return err
		}
		return r.walk(name)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a folder; leave it out with .helmignore", name)
	case info.Size() > loader.MaxDecompressedFileSize:
		return fmt.Errorf("%s is larger than the maximum file size of %d MiB; leave it out with .helmignore", name, loader.MaxDecompressedFileSize>>20)
	}
	data, err := os.ReadFile(filepath.Join(r.root, name))
	r.files = append(r.files, &loader.BufferedFile{Name: name, Data: bytes.TrimPrefix(data, []byte("\ufeff"))})
	return cmp.Or(err, r.spend(entryBytes+info.Size()))
}
