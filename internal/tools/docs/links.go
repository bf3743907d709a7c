package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

var link = regexp.MustCompile(`\]\(([^)#\s]+)[^)]*\)`)

// checkLinks fails for each link that the Terraform Registry could not follow. It shows docs/ without the repository.
func checkLinks(docs fs.FS) (broken error) {
	err := fs.WalkDir(docs, ".", func(page string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(docs, page)
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			target := match[1]
			found, statErr := fs.Stat(docs, path.Join(path.Dir(page), target))
			isPage := statErr == nil && !found.IsDir()
			if !isPage && !strings.HasPrefix(target, "https://") {
				broken = errors.Join(broken, fmt.Errorf("docs/%s links to %s, which is no page of docs/", page, target))
			}
		}
		return err
	})
	return errors.Join(broken, err)
}
