package planreport

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// printedLife is how long a plan's change sets count as printed, for the apply of the same command.
const printedLife = time.Hour

// Printed keeps one Terraform command from working a change set out twice: it plans each change again while it applies,
// in another process. Its empty files only save time and noise. No write depends on them.
type Printed struct {
	// Root is the user's cache folder. Without one, nothing is remembered.
	Root    string
	Command string

	mu   sync.Mutex
	uses map[string]int
	tidy sync.Once
}

func (p *Printed) folder() string { return filepath.Join(p.Root, "terraform-provider-capt", "printed") }

func (p *Printed) path(key string) string {
	return filepath.Join(p.folder(), input.Digest(p.Command, key))
}

// Unique returns a key that this process has not returned before, for resources that look alike.
func (p *Printed) Unique(key string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.uses == nil {
		p.uses = map[string]int{}
	}
	p.uses[key]++
	return fmt.Sprint(key, " ", p.uses[key])
}

// Has tells whether this command has printed the change set that a key stands for.
func (p *Printed) Has(key string) bool {
	if p.Root == "" {
		return false
	}
	_, err := os.Stat(p.path(key))
	return err == nil
}

// Add records that a change set was printed. It ignores errors, which cost only a second print.
func (p *Printed) Add(key string) {
	if p.Root == "" {
		return
	}
	p.tidy.Do(p.dropExpired)
	_ = os.MkdirAll(p.folder(), 0o700)
	_ = os.WriteFile(p.path(key), nil, 0o600)
}

func (p *Printed) dropExpired() {
	entries, _ := os.ReadDir(p.folder())
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > printedLife {
			_ = os.Remove(filepath.Join(p.folder(), entry.Name()))
		}
	}
}
