package manifests

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// building guards kustomize's OpenAPI schema, which is global.
var building sync.Mutex

// build does what `kustomize build` does with no flags, so it runs no plugin and no Helm.
func build(folder string, remoteBases bool) ([]*kube.Object, error) {
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		return nil, input.Missing("there is no folder %q; correct the path, which is relative to the root module", folder)
	}
	building.Lock()
	defer building.Unlock()
	files := &checkedFiles{FileSystem: filesys.MakeFsOnDisk(), remoteBases: remoteBases}
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	// A relative folder could be taken for a repository.
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	built, err := krusty.MakeKustomizer(options).Run(files, absolute)
	switch {
	case files.refusal != nil:
		return nil, files.refusal
	case err != nil && (files.usesRemote || notThere.MatchString(err.Error())):
		return nil, input.Missing("%s", err)
	case err != nil:
		return nil, err
	}
	text, err := built.AsYaml()
	if err != nil {
		return nil, err
	}
	return kube.DecodeInput(string(text))
}

// notThere matches kustomize's words for a missing file, whose cause it does not pass on.
var notThere = regexp.MustCompile(`no such file or directory|cannot find the (file|path)|unable to find one of`)

// checkedFiles holds what kustomize reads to our limits, and keeps it off the network, for which it has no switch.
type checkedFiles struct {
	filesys.FileSystem
	remoteBases, usesRemote bool
	budget                  input.Budget
	bytes                   int64
	// refusal is kept here since kustomize takes some errors for a missing file.
	refusal error
}

func (c *checkedFiles) ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if c.bytes += info.Size(); c.bytes > input.MaxFilesBytes || !info.Mode().IsRegular() && !info.IsDir() {
		return nil, c.refuse(path, fmt.Errorf("it is no plain file, or the files pass the limit of %d MiB; name fewer", input.MaxFilesBytes>>20))
	}
	content, err := c.FileSystem.ReadFile(path)
	if err != nil || !utf8.Valid(content) {
		return content, err
	}
	text, isKustomization := input.Clean(string(content)), slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
	if err := cmp.Or(c.budget.Check(text), c.checkText(text, isKustomization)); err != nil {
		return nil, c.refuse(path, err)
	}
	if isKustomization || isManifest(path) || filepath.Ext(path) == ".env" {
		return []byte(text), nil
	}
	return content, nil
}

func (c *checkedFiles) refuse(path string, cause error) error {
	c.refusal = cmp.Or(c.refusal, fmt.Errorf("%s: %w", path, cause))
	return c.refusal
}

// checkText looks for remote paths in a kustomization, and in the configuration of a built-in generator or transformer.
func (c *checkedFiles) checkText(text string, isKustomization bool) error {
	if !isKustomization && !strings.Contains(text, konfig.BuiltinPluginApiVersion) {
		return nil
	}
	documents, _ := input.Documents(text) // The syntax is for kustomize to judge.
	for _, document := range documents {
		var header struct {
			APIVersion string `yaml:"apiVersion"`
		}
		if isKustomization || document.Decode(&header) != nil || header.APIVersion == konfig.BuiltinPluginApiVersion || header.APIVersion == "" {
			if err := c.checkNode("", document); err != nil {
				return err
			}
		}
	}
	return nil
}

var (
	// pathFields are those whose values kustomize loads. It ignores their case.
	pathFields = regexp.MustCompile(`(?i)^(resources|bases|components|crds|configurations|generators|transformers|validators|patchesStrategicMerge|paths?|files|envs?|targetFilePath)$`)
	remotePath = regexp.MustCompile(`(?i)^([^=\s]*=)?(git::|[a-z+]+://|[a-z][a-z0-9-]*@|github\.com[/:])`)
)

func (c *checkedFiles) checkNode(field string, node *yaml.Node) error {
	switch {
	case node.Kind == yaml.AliasNode:
		return c.checkNode(field, node.Alias)
	case node.Kind == yaml.ScalarNode && pathFields.MatchString(field) && remotePath.MatchString(node.Value):
		if c.usesRemote = true; !c.remoteBases {
			return fmt.Errorf("line %d names a remote base or file; copy it here, or set remote_bases = true to fetch it in every plan", node.Line)
		}
	case node.Kind == yaml.ScalarNode && pathFields.MatchString(field):
		// A generator or transformer may be written in place.
		return c.checkText(node.Value, false)
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode {
			if field = node.Content[i-i%2].Value; i%2 == 0 {
				continue
			}
		}
		if err := c.checkNode(field, child); err != nil {
			return err
		}
	}
	return nil
}
