package claims

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// notes are small files that one process leaves for the next. An apply plans each change again and so overwrites them:
// a note is therefore read before this process first touches it, and only that version is ever returned.
// A note that cannot be written is a missing one, and those who need it then delete nothing.
type notes struct {
	folder string
	// command is the Terraform command that this process serves.
	command string
	// found has nil for a note that was not there.
	found map[string]*note
	// left names the notes that this process has written.
	left map[string]bool
}

type note struct {
	// Command is the one that left the note.
	Command string
	Lines   []string
	// Earlier has the lines of the commands before it, in a note that is added to.
	Earlier []string
}

func newNotes(folder, command string) *notes {
	return &notes{folder: folder, command: command, found: map[string]*note{}, left: map[string]bool{}}
}

func (n *notes) path(name string) string { return filepath.Join(n.folder, input.Digest(name)) }

// read returns nil if no earlier process has left the note.
func (n *notes) read(name string) *note {
	if found, known := n.found[name]; known {
		return found
	}
	found := new(note)
	content, _ := os.ReadFile(n.path(name))
	if err := json.Unmarshal(content, found); err != nil {
		found = nil
	}
	n.found[name] = found
	return found
}

func (n *notes) write(name string, written note) {
	n.read(name)
	written.Command, n.left[name] = n.command, true
	content, _ := json.Marshal(written) // It has only strings.
	_ = os.MkdirAll(n.folder, 0o700)
	if err := os.WriteFile(n.path(name), content, 0o600); err != nil {
		n.remove(name)
	}
}

// add keeps what other commands have said: any of them may have saved a plan. What this one has said is replaced.
func (n *notes) add(name string, lines []string) {
	found := cmp.Or(n.read(name), new(note))
	earlier := found.Earlier
	if found.Command != n.command {
		earlier = slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier, found.Lines))))
	}
	n.write(name, note{Lines: lines, Earlier: earlier})
}

func (n *notes) remove(name string) {
	n.read(name)
	_ = os.Remove(n.path(name))
}

// HasNote tells whether an earlier process left a note under a name, as each PlanDrop does under its giver's.
func (r *Run) HasNote(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.notes.read(name) != nil
}

// WasLeftByThisCommand tells whether this process or the one of its plan has left a note.
func (r *Run) WasLeftByThisCommand(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	found := r.notes.read(name)
	return r.notes.left[name] || found != nil && found.Command == r.notes.command
}

// Note returns the lines of a note that an earlier process left.
func (r *Run) Note(name string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if found := r.notes.read(name); found != nil {
		return found.Lines
	}
	return nil
}

// LeaveNote leaves a note for the next process.
func (r *Run) LeaveNote(name string, lines ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.notes.write(name, note{Lines: lines})
}

// DiscardNote removes a note that has served. This process still knows it.
func (r *Run) DiscardNote(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.notes.remove(name)
}
