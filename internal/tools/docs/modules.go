package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const marker = "<!-- `make docs` writes what follows. -->\n"

func moduleDocs(root string) error {
	readmes, _ := filepath.Glob(filepath.Join(root, "modules", "*", "README.md"))
	for _, readme := range readmes {
		if err := documentModule(root, filepath.Base(filepath.Dir(readme))); err != nil {
			return err
		}
	}
	return nil
}

// documentModule writes the tables of a module's README, and its page in docs/, which is all that the registry shows.
func documentModule(root, name string) error {
	folder := filepath.Join(root, "modules", name)
	readme, readErr := os.ReadFile(filepath.Join(folder, "README.md"))
	example, exampleErr := os.ReadFile(filepath.Join(root, "examples", "modules", name, "main.tf"))
	inputs, inputsErr := inputRows(folder)
	outputs, outputsErr := rows(filepath.Join(folder, "outputs.tf"))
	if err := cmp.Or(readErr, exampleErr, inputsErr, outputsErr); err != nil {
		return err
	}
	written, _, _ := strings.Cut(string(readme), marker)
	generated := fmt.Sprintf("\n## Example\n\n```terraform\n%s```\n\n## Inputs\n\nTypes are in the module's `variables*.tf`.\n\n"+
		"| name | default | meaning |\n|---|---|---|\n%s\n## Outputs\n\n| name | meaning |\n|---|---|\n%s", withPublishedSources(string(example)), inputs, outputs)
	page := fmt.Sprintf("---\npage_title: \"Module %s\"\nsubcategory: \"Modules\"\n---\n\n%s%s", name, withLinksWithinDocs(written), generated[1:])
	return errors.Join(
		os.WriteFile(filepath.Join(folder, "README.md"), []byte(written+marker+generated), 0o644),
		os.WriteFile(filepath.Join(root, "docs", "guides", "module-"+name+".md"), []byte(page), 0o644),
	)
}

var (
	localSource = regexp.MustCompile(`"(?:\.\./)+modules/([a-z-]+)"`)
	moduleLink  = regexp.MustCompile(`\]\(\.\./([a-z-]+)\)`)
)

func withPublishedSources(example string) string {
	return localSource.ReplaceAllString(example, `"git::https://github.com/capt-project/terraform-provider-capt.git//modules/$1?ref=v`+testenv.ProviderVersion+`"`)
}

func withLinksWithinDocs(text string) string {
	return strings.ReplaceAll(moduleLink.ReplaceAllString(text, "](module-$1.md)"), "](../../docs/guides/", "](")
}

func inputRows(folder string) (table string, err error) {
	files, _ := filepath.Glob(filepath.Join(folder, "variables*.tf"))
	for _, file := range files {
		more, err := rows(file)
		if err != nil {
			return "", err
		}
		table += more
	}
	return table, nil
}

func rows(path string) (string, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	file, diags := hclsyntax.ParseConfig(source, path, hcl.InitialPos)
	if diags.HasErrors() {
		return "", diags
	}
	var table strings.Builder
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		description := block.Body.Attributes["description"]
		if description == nil {
			return "", fmt.Errorf("%s: %s has no description", path, block.Labels[0])
		}
		meaning, _ := description.Expr.Value(nil)
		cells := []string{"`" + block.Labels[0] + "`"}
		if block.Type == "variable" {
			cells = append(cells, defaultOf(block, source))
		}
		fmt.Fprintf(&table, "| %s | %s |\n", strings.Join(cells, " | "), meaning.AsString())
	}
	return table.String(), nil
}

func defaultOf(variable *hclsyntax.Block, source []byte) string {
	attribute := variable.Body.Attributes["default"]
	if attribute == nil {
		return "required"
	}
	if text := string(attribute.Expr.Range().SliceBytes(source)); !strings.Contains(text, "\n") {
		return "`" + text + "`"
	}
	return "see its block"
}
