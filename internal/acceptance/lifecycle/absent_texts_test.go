package lifecycle_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
)

// absentText matches a literal with which a test asserts that a text is not in an output.
var absentText = regexp.MustCompile("[\"`]!([^\"`\\\\]+)")

// assembled are the absent texts that no source has whole.
var assembled = []string{
	// Terraform's own words
	"similar warning", "Destroying...", "Success! 0 passed",
	// Secrets, as they look when encoded
	"Y29ycmVjdC1ob3Jz", "Y29ycmVjdC1ob3JzZQ", "YmF0dGVyeS1zdGFwbGU", "9.87654321", "99 97 110 97",
	// Their tests expect another text of the same form.
	"There are 76.", "data.same", "/spec/forProvider/env", "results.r1", "(post-upgrade), which",
}

// Such an assertion would pass for ever once its message is reworded. So each text must also stand in the product, or in
// a test that writes or expects it.
func TestAbsentTextsCouldAppear(t *testing.T) {
	var source strings.Builder
	var absent []string
	root := os.DirFS(fixture.Env.Root)
	for _, folder := range []string{"internal", "modules"} {
		err := fs.WalkDir(root, folder, func(path string, _ fs.DirEntry, err error) error {
			if extension := filepath.Ext(path); extension != ".go" && extension != ".tf" {
				return err
			}
			text, err := fs.ReadFile(root, path)
			for line := range strings.Lines(string(text)) {
				// Exists asks the cluster, and reads no message.
				if strings.HasPrefix(path, "internal/acceptance/") && !strings.Contains(line, ".Exists(") {
					for _, match := range absentText.FindAllStringSubmatch(line, -1) {
						absent = append(absent, match[1])
					}
				}
				source.WriteString(absentText.ReplaceAllString(line, ""))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if len(absent) == 0 {
		t.Fatal("no assertion was found")
	}
	for _, text := range absent {
		if !strings.Contains(source.String(), text) && !slices.Contains(assembled, text) {
			t.Errorf("nothing could print %q", text)
		}
	}
}
