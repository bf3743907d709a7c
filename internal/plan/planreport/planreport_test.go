package planreport

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
)

func filesIn(t *testing.T, folder string) (texts []string) {
	t.Helper()
	files, err := input.ReadFiles("plan_report", []string{folder}, func(string) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		texts = append(texts, file.Text)
	}
	return texts
}

func TestReportHidesSecretsAndStaysInItsCodeBlock(t *testing.T) {
	folder := Folder{Path: t.TempDir(), Command: "plan"}
	report := Report{Subject: "app", Summary: "1 to change", Lines: []string{"``` hush"}, Changes: []diff.Change{{Name: "hush", Fields: []string{"/hush"}}}}
	if err := folder.Write("app", report, strings.NewReplacer("hush", "hidden").Replace); err != nil {
		t.Fatal(err)
	}
	texts := filesIn(t, folder.Path)
	var read Report
	if err := json.Unmarshal([]byte(texts[0]), &read); err != nil || read.Changes[0].Name != "hidden" || read.Changes[0].Fields[0] != "/hidden" {
		t.Error(texts[0], err)
	}
	if want := "````diff\napp: 1 to change\n``` hidden\nThis list may not be exact.\n````\n"; texts[1] != want {
		t.Error(texts[1])
	}
	if err := folder.Remove("app"); err != nil || len(filesIn(t, folder.Path)) > 0 {
		t.Error("the report was not taken back", err)
	}
}

func TestOpenRemovesOnlyTheReportsOfOtherCommands(t *testing.T) {
	for command, want := range map[string]int{"first": 3, "second": 1} {
		path := t.TempDir()
		err := errors.Join(
			os.WriteFile(filepath.Join(path, "capt-notes.md"), nil, 0o600),
			Folder{Path: path, Command: "first"}.Write("app", Report{}, strings.Clone),
			Folder{Path: path, Command: command}.Open(),
		)
		if got := len(filesIn(t, path)); err != nil || got != want {
			t.Errorf("%s: %d files, %v", command, got, err)
		}
	}
}

func TestChangeSetIsPrintedOnceForEachCommand(t *testing.T) {
	root := t.TempDir()
	plan := &Printed{Root: root, Command: "apply"}
	plan.Add(plan.Unique("app"))
	apply := &Printed{Root: root, Command: "apply"}
	later := &Printed{Root: root, Command: "later"}
	got := []bool{apply.Has(apply.Unique("app")), apply.Has(apply.Unique("app")), later.Has(later.Unique("app"))}
	if !slices.Equal(got, []bool{true, false, false}) {
		t.Fatalf("the same resource, its look-alike and a later command gave %v", got)
	}
}
