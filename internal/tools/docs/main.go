// Command docs generates docs/ from the provider's schema, examples/ and templates/, and the modules' pages and
// the ends of their READMEs from their examples, variables and outputs.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if anything is out of date")
	flag.Parse()
	if err := run(*check); err != nil {
		fmt.Fprintln(os.Stderr, "docs:", err)
		os.Exit(1)
	}
}

func run(check bool) error {
	env, err := testenv.New()
	if err != nil {
		return err
	}
	defer env.Close()
	// Checking generates into a copy, and compares.
	target := env.Root
	if check {
		target = filepath.Join(env.Dir, "copy")
		for _, folder := range []string{"examples", "templates", "modules"} {
			err = errors.Join(err, os.CopyFS(filepath.Join(target, folder), testenv.SourceFiles(filepath.Join(env.Root, folder))))
		}
	}
	err = errors.Join(err, registryDocs(env, target), moduleDocs(target), checkLinks(os.DirFS(filepath.Join(target, "docs"))))
	if err != nil || !check {
		return err
	}
	for _, folder := range []string{"docs", "modules"} {
		if difference, err := exec.Command("diff", "-r", "-x", ".terraform*", filepath.Join(env.Root, folder), filepath.Join(target, folder)).CombinedOutput(); err != nil {
			return fmt.Errorf("%s is out of date; run `make docs`\n%s", folder, difference)
		}
	}
	return nil
}

// registryDocs takes the schema itself: left to do that, tfplugindocs would download a Terraform.
func registryDocs(env *testenv.Env, target string) error {
	project, err := env.NewProject(testenv.Terraform)
	if err != nil {
		return err
	}
	if err := testenv.WriteFiles(project.Dir, map[string]string{"main.tf": "terraform {\nrequired_providers {\ncapt = { source = \"capt-project/capt\" }\n}\n}"}); err != nil {
		return err
	}
	_, initErr := project.Run(context.Background(), "init")
	schema, err := project.Run(context.Background(), "providers", "schema", "-json")
	schema = strings.Replace(schema, `"registry.terraform.io/capt-project/capt"`, `"capt"`, 1)
	if err := errors.Join(initErr, err, testenv.WriteFiles(env.Dir, map[string]string{"schema.json": schema})); err != nil {
		return err
	}
	var output bytes.Buffer
	generate := exec.Command("go", "tool", "tfplugindocs", "generate", "--provider-name=capt", "--provider-dir="+target,
		"--providers-schema="+filepath.Join(env.Dir, "schema.json"))
	generate.Dir = env.Root
	generate.Stdout = &output
	generate.Stderr = &output
	if err := generate.Run(); err != nil {
		return fmt.Errorf("tfplugindocs: %w\n%s", err, &output)
	}
	return tidyReference(filepath.Join(target, "docs"))
}
