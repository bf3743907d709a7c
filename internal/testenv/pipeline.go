package testenv

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// NewStateServer starts a server for Terraform's http backend, and returns its URL. Each path below it is one state.
func (e *Env) NewStateServer() string {
	var states sync.Map
	return e.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			state, _ := io.ReadAll(r.Body)
			states.Store(r.URL.Path, state)
		} else if state, exists := states.Load(r.URL.Path); exists {
			_, _ = w.Write(state.([]byte))
		} else {
			w.WriteHeader(http.StatusNotFound)
		}
	})).URL
}

// MoveToNewRunner gives the project a new checkout at another path, and a new home. Of what Terraform has written, only
// the lock file, saved plans and local state come along. The project must be initialised again.
func (p *Project) MoveToNewRunner() error {
	runner, err := os.MkdirTemp(filepath.Dir(p.Mirror), "runner-")
	if err != nil {
		return err
	}
	checkout := filepath.Join(runner, "root")
	err = os.CopyFS(checkout, SourceFiles(p.checkout))
	below, _ := filepath.Rel(p.checkout, p.Dir) // Dir is in the checkout.
	for _, name := range []string{lockFile, "terraform.tfstate"} {
		if content, readErr := os.ReadFile(filepath.Join(p.Dir, name)); readErr == nil {
			err = errors.Join(err, os.WriteFile(filepath.Join(checkout, below, name), content, 0o600))
		}
	}
	p.checkout = checkout
	p.Dir = filepath.Join(checkout, below)
	p.Env = append(slices.Clone(p.Env), "HOME="+runner)
	return err
}
