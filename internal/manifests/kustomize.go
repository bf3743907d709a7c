package manifests

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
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
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// building guards kustomize's OpenAPI schema, which is global.
var building sync.Mutex

// build does what `kustomize build` does with no flags, so it runs no plugin and no Helm.
func (s Source) build() (read Documents, err error) {
	folder := s.Kustomization
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		return read, input.Missing("there is no folder %q; correct the path, which is relative to the root module", folder)
	}
	// A relative folder could be taken for a repository.
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return read, err
	}
	files := &checkedFiles{FileSystem: filesys.MakeFsOnDisk(), remoteBases: s.RemoteBases, texts: map[string]string{}}
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	if s.LoadsAnywhere {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	text, err := kustomize(files, absolute, options)
	switch {
	case files.refusal != nil:
		return read, files.refusal
	case err != nil && strings.Contains(err.Error(), "is not in or below"):
		return read, fmt.Errorf("%s\nTo allow that, set kustomize = { load_restrictor = \"none\" }", withoutContent(err.Error(), files.texts))
	case err != nil && (files.usesRemote || notThere.MatchString(err.Error())):
		return read, input.Missing("%s", withoutContent(err.Error(), files.texts))
	case err != nil:
		return read, errors.New(withoutContent(err.Error(), files.texts))
	}
	read.Objects, err = s.decode("kustomization", string(text), slices.Collect(maps.Values(files.texts))...)
	whole := part{path: folder, gives: len(read.Objects) > 0, attribute: "kustomization", toMeanIt: `set yaml = "" in its place`}
	read.parts = append(files.parts(folder, absolute), whole)
	return read, err
}

func kustomize(files filesys.FileSystem, folder string, options *krusty.Options) ([]byte, error) {
	building.Lock()
	defer building.Unlock()
	built, err := krusty.MakeKustomizer(options).Run(files, folder)
	if err != nil {
		return nil, err
	}
	return built.AsYaml()
}

// parts returns the files that kustomize has read, with names relative to folder so that they are the same on every
// runner.
func (c *checkedFiles) parts(folder, absolute string) (parts []part) {
	root, _, _ := c.CleanedAbs(absolute) // It has just been read.
	for _, path := range slices.Sorted(maps.Keys(c.texts)) {
		relative, pathErr := filepath.Rel(root.String(), path)
		objects, textErr := kube.Decode(c.texts[path])
		if pathErr == nil && textErr == nil {
			parts = append(parts, part{
				path: filepath.Join(folder, relative), gives: len(objects) > 0, isInner: true, attribute: "kustomization", toMeanIt: "take it out of its kustomization",
			})
		}
	}
	return parts
}

// notThere matches kustomize's words for a file that cannot be read, whose cause it does not pass on.
var notThere = regexp.MustCompile(`no such file or directory|cannot find the (file|path)|unable to find one of|too many (levels of symbolic )?links|permission denied`)

// checkedFiles holds what kustomize reads to our limits, and keeps it off the network, for which it has no switch.
type checkedFiles struct {
	filesys.FileSystem
	remoteBases, usesRemote bool
	budget                  input.Budget
	bytes                   int64
	// texts has what was read, by path.
	texts map[string]string
	// refusal is kept here since kustomize takes some errors for a missing file.
	refusal error
}

func (c *checkedFiles) ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	c.bytes += info.Size()
	if c.bytes > input.MaxFilesBytes || !info.Mode().IsRegular() && !info.IsDir() {
		return nil, c.refuse(path, fmt.Errorf("it is no plain file, or the files pass the limit of %d MiB; name fewer", input.MaxFilesBytes>>20))
	}
	content, err := c.FileSystem.ReadFile(path)
	if err != nil || !utf8.Valid(content) {
		return content, err
	}
	text := input.Clean(string(content))
	isKustomization := slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
	c.texts[path] = text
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
		if isKustomization || mayConfigureKustomize(document) {
			if err := c.checkNode("", document); err != nil {
				return err
			}
		}
	}
	return nil
}

// mayConfigureKustomize tells whether a document may be the settings of one of kustomize's plugins, and so name files.
func mayConfigureKustomize(document *yaml.Node) bool {
	var header struct {
		APIVersion string `yaml:"apiVersion"`
	}
	err := document.Decode(&header)
	return err != nil || header.APIVersion == konfig.BuiltinPluginApiVersion || header.APIVersion == ""
}

var (
	// pathFields are those whose values kustomize loads. It ignores their case.
	pathFields = regexp.MustCompile(`(?i)^(resources|bases|components|crds|configurations|generators|transformers|validators|patchesStrategicMerge|paths?|files|envs?|targetFilePath)$`)
	remotePath = regexp.MustCompile(`(?i)^([^=\s]*=)?(git::|[a-z+]+://|[a-z][a-z0-9-]*@|github\.com[/:])`)
)

func (c *checkedFiles) checkNode(field string, node *yaml.Node) error {
	isLiteral := node.Kind == yaml.ScalarNode && field == "literals" && node.Tag != "!!null"
	switch {
	case node.Kind == yaml.AliasNode:
		return c.checkNode(field, node.Alias)
	case node.Kind == yaml.ScalarNode && pathFields.MatchString(field) && remotePath.MatchString(node.Value):
		c.usesRemote = true
		if !c.remoteBases {
			return fmt.Errorf("line %d names a remote base or file; copy it here, or set remote_bases = true to fetch it in every plan", node.Line)
		}
	case isLiteral && strings.Index(node.Value, "=") < 1:
		// kustomize would quote all literals.
		return fmt.Errorf("line %d has a literal that is not of the form key=value; write it so", node.Line)
	case node.Kind == yaml.ScalarNode && pathFields.MatchString(field):
		// A generator or transformer may be written in place.
		return c.checkText(node.Value, false)
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode {
			field = node.Content[i-i%2].Value
			if i%2 == 0 {
				continue
			}
		}
		if err := c.checkNode(field, child); err != nil {
			return err
		}
	}
	return nil
}
