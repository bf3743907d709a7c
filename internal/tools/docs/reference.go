package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// usedByModules are the resources that nobody needs to write by hand.
var usedByModules = []string{
	"cluster_guard", "cluster_settings", "compute_guard", "drain_deadline", "fargate_restart", "replacement_guard", "service_linked_role",
}

var (
	// A nested schema ends with two empty lines, or with the page.
	clusterSchema = regexp.MustCompile(`(?s)<a id="nestedatt--(\w+--)*cluster(--\w+)?"></a>\n.*?(\n\n\n+|\n\n## |\z)`)
	clusterLink   = regexp.MustCompile(`\[below for nested schema\]\(#nestedatt--(\w+--)*cluster\)`)
)

// tidyReference corrects what tfplugindocs has no setting for.
func tidyReference(docs string) error {
	for _, folder := range []string{"resources", "data-sources", "ephemeral-resources"} {
		pages, err := filepath.Glob(filepath.Join(docs, folder, "*.md"))
		if err != nil {
			return err
		}
		for _, page := range pages {
			text, err := os.ReadFile(page)
			if err != nil {
				return err
			}
			name := strings.TrimSuffix(filepath.Base(page), ".md")
			if err := os.WriteFile(page, []byte(tidyPage(name, string(text))), 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// tidyPage links to the provider's page for `cluster`, and files the modules' resources under a heading of their own.
func tidyPage(name, text string) string {
	text = clusterSchema.ReplaceAllStringFunc(text, func(section string) string {
		if strings.HasSuffix(section, "## ") {
			return "## "
		}
		return ""
	})
	text = clusterLink.ReplaceAllString(text, "[the provider's `cluster`](../index.md#nestedatt--cluster)")
	if slices.Contains(usedByModules, name) {
		text = strings.Replace(text, `subcategory: ""`, `subcategory: "Used by the modules"`, 1)
	}
	return strings.TrimSpace(text) + "\n"
}
