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

// oncePerCommand shares a download between the plan and the apply of one Terraform command, which run the provider
// as two processes with one parent. No other command sees it. Without a cache folder each process downloads.
func oncePerCommand(source Source, fetch func() (download, error)) (download, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return fetch()
	}
	folder := filepath.Join(root, "terraform-provider-capt", "charts")
	dropExpired(folder)
	var fetched download
	if stored, err := os.ReadFile(cachePath(folder, source)); err == nil && gob.NewDecoder(bytes.NewReader(stored)).Decode(&fetched) == nil {
		return fetched, nil
	}
	if fetched, err = fetch(); err != nil {
		return fetched, err
	}
	// The apply asks for the version that the plan chose.
	chosen := source
	chosen.Version = fetched.Version
	var encoded bytes.Buffer
	if gob.NewEncoder(&encoded).Encode(fetched) == nil && os.MkdirAll(folder, 0o700) == nil {
		// A failed or partial write only costs another download.
		_ = os.WriteFile(cachePath(folder, source), encoded.Bytes(), 0o600)
		_ = os.WriteFile(cachePath(folder, chosen), encoded.Bytes(), 0o600)
	}
	return fetched, nil
}

func cachePath(folder string, source Source) string {
	return filepath.Join(folder, input.Digest(os.Getppid(), source))
}

func dropExpired(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheLife {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}
