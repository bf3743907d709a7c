// Package planreport writes the change sets of a plan as JSON for a pipeline to check, and as Markdown for a reviewer.
package planreport

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
)

// Report is one file. Its JSON is a public format.
type Report struct {
	FormatVersion int    `json:"format_version"`
	Subject       string `json:"subject"`
	// Known is false if the apply may do more than Changes has.
	Known   bool          `json:"known"`
	Changes []diff.Change `json:"changes"`
	// Summary and Lines are the change set as text, for the Markdown file.
	Summary string   `json:"-"`
	Lines   []string `json:"-"`
}

// Folder is where one Terraform command reports. Its zero value writes nothing.
type Folder struct {
	Path    string
	Command string
}

// A file is named after its command and its resource. One command may run several processes, one for each alias.
var fileName = regexp.MustCompile(`^capt-([0-9a-f]{8})-[0-9a-f]{16}\.(json|md)$`)

func (f Folder) commandTag() string { return input.Digest(f.Command)[:8] }

// Open makes the folder, and removes the reports of all other commands.
func (f Folder) Open() error {
	if f.Path == "" {
		return nil
	}
	err := os.MkdirAll(f.Path, 0o750)
	entries, readErr := os.ReadDir(f.Path)
	for _, entry := range entries {
		match := fileName.FindStringSubmatch(entry.Name())
		if match == nil || match[1] == f.commandTag() {
			continue
		}
		if removeErr := os.Remove(filepath.Join(f.Path, entry.Name())); !errors.Is(removeErr, fs.ErrNotExist) {
			err = errors.Join(err, removeErr)
		}
	}
	return invalid(cmp.Or(err, readErr))
}

// Write replaces the report of the resource that key stands for. Each text goes through hide.
func (f Folder) Write(key string, report Report, hide func(string) string) error {
	if f.Path == "" {
		return nil
	}
	report.FormatVersion = 1
	report.Subject = hide(report.Subject)
	for i := range report.Changes {
		change := &report.Changes[i]
		change.Namespace = hide(change.Namespace)
		change.Name = hide(change.Name)
		for j, field := range change.Fields {
			change.Fields[j] = hide(field)
		}
	}
	text, err := json.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	return invalid(errors.Join(
		os.WriteFile(f.pathOf(key)+".json", append(text, '\n'), 0o600),
		os.WriteFile(f.pathOf(key)+".md", []byte(report.markdown(hide)), 0o600),
	))
}

// markdown puts all text in a code block, whose fence is longer than any in that text.
func (r Report) markdown(hide func(string) string) string {
	text := hide(strings.Join(append([]string{r.Subject + ": " + r.Summary}, r.Lines...), "\n")) + "\n"
	if !r.Known {
		text += "This list may not be exact.\n"
	}
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "diff\n" + text + fence + "\n"
}

// Remove takes back a report that was written.
func (f Folder) Remove(key string) error {
	return invalid(errors.Join(os.Remove(f.pathOf(key)+".json"), os.Remove(f.pathOf(key)+".md")))
}

func (f Folder) pathOf(key string) string {
	return filepath.Join(f.Path, fmt.Sprintf("capt-%s-%.16s", f.commandTag(), input.Digest(key)))
}

// invalid turns an error into one about plan_report. That fails the plan, since a pipeline would take a missing report
// for a resource without work.
func invalid(err error) error {
	if err == nil {
		return nil
	}
	return input.Invalid("plan_report", "%w; name a folder that can be written", err)
}
