package claims

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// notes are small files that one process leaves for the next. An apply plans each change again and so overwrites them:
// a note is therefore read before this process first touches it, and only that version is ever returned.
// A note that cannot be written is a missing one, and those who need it then delete nothing.
type notes struct {
	folder string
	found  map[string]note
}

type note struct {
	names  []string
	exists bool
}

func newNotes(folder string) *notes { return &notes{folder: folder, found: map[string]note{}} }

func (n *notes) path(name string) string { return filepath.Join(n.folder, input.Digest(name)) }

func (n *notes) read(name string) (names []string, exists bool) {
	found, known := n.found[name]
	if !known {
		content, err := os.ReadFile(n.path(name))
		found.exists = err == nil && json.Unmarshal(content, &found.names) == nil
		n.found[name] = found
	}
	return found.names, found.exists
}

func (n *notes) write(name string, names []string) {
	n.read(name)
	content, err := json.Marshal(names)
	if err != nil || os.MkdirAll(n.folder, 0o700) != nil || os.WriteFile(n.path(name), content, 0o600) != nil {
		n.remove(name)
	}
}

func (n *notes) remove(name string) {
	n.read(name)
	_ = os.Remove(n.path(name))
}
