package main

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTroubleshootingQuotesMessagesThatExist(t *testing.T) {
	root := os.DirFS("../../..")
	var source strings.Builder
	err := fs.WalkDir(root, "internal", func(path string, _ fs.DirEntry, err error) error {
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(root, path)
		source.Write(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	page, err := fs.ReadFile(root, "templates/guides/troubleshooting.md")
	firstCells := regexp.MustCompile("(?m)^\\| `(.*?)` \\|").FindAllStringSubmatch(string(page), -1)
	if len(firstCells) == 0 {
		t.Fatal("the page quotes no message:", err)
	}
	for _, cell := range firstCells {
		for message := range strings.SplitSeq(cell[1], "`, `") {
			if !strings.Contains(source.String(), message) {
				t.Errorf("no message says %q", message)
			}
		}
	}
}
