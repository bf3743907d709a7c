package input

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// Limits on the files that one attribute names.
const (
	MaxFilesBytes = 100 << 20
	maxFiles      = 10_000
)

// File is a file that a user has named.
type File struct {
	Path, Text string
	// Patterns are all that lead to it.
	Patterns []string
}

// ErrMissing is in the error for an input that is not there, or cannot be read. A destroy must not need it, and an earlier resource may bring it.
var ErrMissing = errors.New("an input is missing")

type missingError string

func (e missingError) Error() string        { return string(e) }
func (e missingError) Is(target error) bool { return target == ErrMissing }

// Missing returns an error that is ErrMissing and has only this text.
func Missing(format string, args ...any) error { return missingError(fmt.Sprintf(format, args...)) }

// ReadFiles returns the files that paths, globs and folders name, each once, with their texts cleaned. Of a folder's
// files it reads those that count.
func ReadFiles(attribute string, patterns []string, counts func(path string) bool) ([]*File, error) {
	reader := fileReader{counts: counts, byPath: map[string]*File{}}
	for i, pattern := range patterns {
		reader.pattern = pattern
		if err := reader.readPattern(); err != nil {
			return nil, Invalid(fmt.Sprintf("%s[%d]", attribute, i), "%w", err)
		}
	}
	return reader.files, nil
}

// DigestFiles returns a digest of the files' names and texts. The folders that they are in do not count.
func DigestFiles(files []*File) string {
	var parts [][]byte
	for _, file := range files {
		// As bytes, since JSON would make all that is not UTF-8 alike.
		parts = append(parts, []byte(filepath.Base(file.Path)), []byte(file.Text))
	}
	return Digest(parts)
}

type fileReader struct {
	counts func(path string) bool
	// pattern is the one that is being read.
	pattern string
	files   []*File
	byPath  map[string]*File
	bytes   int64
	folders int
}

func (r *fileReader) readPattern() error {
	// A name may have a glob's characters.
	if _, err := os.Lstat(r.pattern); !errors.Is(err, fs.ErrNotExist) {
		return r.read(filepath.Clean(r.pattern), true)
	}
	matches, err := doublestar.FilepathGlob(r.pattern)
	if err != nil || len(matches) == 0 {
		return Missing("no file matches %q; correct the path, which is relative to the root module", r.pattern)
	}
	slices.Sort(matches)
	for _, match := range matches {
		if err := r.read(match, true); err != nil {
			return err
		}
	}
	return nil
}

func (r *fileReader) read(path string, isNamed bool) error {
	info, err := os.Stat(path)
	isWanted := isNamed || r.counts(path)
	// A dangling link without an extension may have led to a folder.
	mayBeWanted := isWanted || filepath.Ext(path) == ""
	switch {
	case err != nil && mayBeWanted:
		return Missing("%s; if it is a link, correct or remove it", err)
	case err != nil:
		return nil
	case r.bytes+info.Size() > MaxFilesBytes || len(r.files)+r.folders >= maxFiles:
		return fmt.Errorf("the files pass the limit of %d MiB or of %d files; name fewer", MaxFilesBytes>>20, maxFiles)
	case info.IsDir():
		return r.readFolder(path)
	case !isWanted:
		return nil
	case !info.Mode().IsRegular():
		return Missing("%s is neither a file nor a folder; leave it out", path)
	}
	return r.readFile(path)
}

func (r *fileReader) readFolder(path string) error {
	r.folders++
	entries, err := os.ReadDir(path)
	if err != nil {
		return Missing("%s", err)
	}
	for _, entry := range entries {
		if err := r.read(filepath.Join(path, entry.Name()), false); err != nil {
			return err
		}
	}
	return nil
}

func (r *fileReader) readFile(path string) error {
	if known := r.byPath[path]; known != nil {
		known.Patterns = append(known.Patterns, r.pattern)
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return Missing("%s", err)
	}
	r.bytes += int64(len(content))
	r.byPath[path] = &File{Path: path, Text: Clean(string(content)), Patterns: []string{r.pattern}}
	r.files = append(r.files, r.byPath[path])
	return nil
}
