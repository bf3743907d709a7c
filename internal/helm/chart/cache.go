package chart

import (
	"bytes"
	"encoding/gob"
	"os"
	"path/filepath"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// cacheLife is how long a download waits on disk for the apply that follows its plan.
const cacheLife = 10 * time.Minute

// Cache shares a download between the plan and the apply of one Terraform command, which run the provider as two
// processes. No other command sees it. Without a root each process downloads.
type Cache struct {
	// Root is the user's cache folder.
	Root    string
	Command string
}

func (c Cache) once(source Source, fetch func() (download, error)) (download, error) {
	if c.Root == "" {
		return fetch()
	}
	c.dropExpired()
	stored, err := c.load(source)
	if err == nil {
		return stored, nil
	}
	fetched, err := fetch()
	if err != nil {
		return fetched, err
	}
	c.store(fetched, source)
	return fetched, nil
}

func (c Cache) folder() string { return filepath.Join(c.Root, "terraform-provider-capt", "charts") }

func (c Cache) path(source Source) string {
	// An ephemeral password is another in the apply, and a file's name must not be a way to guess it.
	source.Password = ""
	return filepath.Join(c.folder(), input.Digest(c.Command, source))
}

func (c Cache) load(source Source) (stored download, err error) {
	content, err := os.ReadFile(c.path(source))
	if err != nil {
		return stored, err
	}
	err = gob.NewDecoder(bytes.NewReader(content)).Decode(&stored)
	return stored, err
}

// store saves a download. It ignores errors, since a failed or partial write only costs another download.
func (c Cache) store(fetched download, source Source) {
	var encoded bytes.Buffer
	_ = gob.NewEncoder(&encoded).Encode(fetched)
	_ = os.MkdirAll(c.folder(), 0o700)
	_ = os.WriteFile(c.path(source), encoded.Bytes(), 0o600)
}

func (c Cache) dropExpired() {
	entries, _ := os.ReadDir(c.folder())
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > cacheLife {
			_ = os.Remove(filepath.Join(c.folder(), entry.Name()))
		}
	}
}
