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
	// InFolder means that only its folder was named.
	InFolder bool
}

// ErrMissing is in the error for an input that is not there. A destroy must not need it, and an earlier resource may bring it.
var ErrMissing = errors.New("an input is missing")

type missingError string

func (e missingError) Error() string        { return string(e) }
func (e missingError) Is(target error) bool { return target == ErrMissing }

// Missing returns an error that is ErrMissing and has only this text.
func Missing(format string, args ...any) error { return missingError(fmt.Sprintf(format, args...)) }

// ReadFiles returns the files that paths, globs and folders name, each once, with their texts cleaned.
func ReadFiles(attribute string, patterns []string) ([]File, error) {
	reader := fileReader{seen: map[string]bool{}}
	for i, pattern := range patterns {
		if err := reader.readPattern(pattern); err != nil {
			return nil, Invalid(fmt.Sprintf("%s[%d]", attribute, i), "%w", err)
		}
	}
	return reader.files, nil
}

// DigestFiles covers the files' names and texts, and not the folders that they are in.
func DigestFiles(files []File) string {
	var parts [][]byte
	for _, file := range files {
		// As bytes, since JSON would make all that is not UTF-8 alike.
		parts = append(parts, []byte(filepath.Base(file.Path)), []byte(file.Text))
	}
	return Digest(parts)
}

type fileReader struct {
	files []File
	seen  map[string]bool
	bytes int64
}

func (r *fileReader) readPattern(pattern string) error {
	// A name may have a glob's characters.
	if _, err := os.Stat(pattern); !errors.Is(err, fs.ErrNotExist) {
		return r.read(filepath.Clean(pattern), false)
	}
	matches, err := doublestar.FilepathGlob(pattern)
	slices.Sort(matches)
	if len(matches) == 0 {
		return Missing("no file matches %q; correct the path, which is relative to the root module", pattern)
	}
	for i := 0; i < len(matches) && err == nil; i++ {
		err = r.read(matches[i], false)
	}
	return err
}

func (r *fileReader) read(path string, inFolder bool) error {
	info, err := os.Stat(path)
	if err != nil || r.seen[path] {
		return err
	}
	r.seen[path] = true
	r.bytes += info.Size()
	switch {
	case r.bytes > MaxFilesBytes || len(r.seen) > maxFiles:
		return fmt.Errorf("the files pass the limit of %d MiB or of %d files; name fewer", MaxFilesBytes>>20, maxFiles)
	case info.IsDir():
		entries, err := os.ReadDir(path)
		for i := 0; i < len(entries) && err == nil; i++ {
			err = r.read(filepath.Join(path, entries[i].Name()), true)
		}
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a folder; leave it out", path)
	}
	content, err := os.ReadFile(path)
	r.files = append(r.files, File{Path: path, Text: Clean(string(content)), InFolder: inFolder})
	return err
}
