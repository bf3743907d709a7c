package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const marker = "<!-- `make docs` writes what follows. -->\n"

func moduleTables(root string) error {
	readmes, _ := filepath.Glob(filepath.Join(root, "modules", "*", "README.md"))
	for _, readme := range readmes {
		folder := filepath.Dir(readme)
		text, readErr := os.ReadFile(readme)
		inputs, inputsErr := inputRows(folder)
		outputs, outputsErr := rows(filepath.Join(folder, "outputs.tf"))
		if err := cmp.Or(readErr, inputsErr, outputsErr); err != nil {
			return err
		}
		written, _, _ := strings.Cut(string(text), marker)
		generated := fmt.Sprintf("\n## Inputs\n\nTypes are in `variables*.tf`. [An example](../../examples/modules/%s/main.tf) shows them in use.\n\n"+
			"| name | default | meaning |\n|---|---|---|\n%s\n## Outputs\n\n| name | meaning |\n|---|---|\n%s", filepath.Base(folder), inputs, outputs)
		if err := os.WriteFile(readme, []byte(written+marker+generated), 0o644); err != nil {
			return err
		}
	}
	return nil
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
