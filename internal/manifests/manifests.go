// Package manifests reads the objects of capt_manifests and capt_patch.
package manifests

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/flux/variables"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Source is where a capt_manifests has its objects from: a text, files or a kustomization.
type Source struct {
	YAML          string
	Files         []string
	Kustomization string
	RemoteBases   bool
	// LoadsAnywhere lets a kustomization name files outside its folder.
	LoadsAnywhere bool `json:",omitempty"`
	// Variables is nil if ${name} is to stay as it is.
	Variables variables.Set `json:",omitzero"`
	// Namespace is for the objects that name none.
	Namespace string
}

// IsOnDisk tells whether the objects are read from files.
func (s Source) IsOnDisk() bool { return s.Files != nil || s.Kustomization != "" }

// Documents is what a source gave.
type Documents struct {
	// Objects is empty, and not nil, if there are none.
	Objects []*kube.Object
	parts   []part
}

// Read returns the objects, each of which must have a name of its own. The error is input.ErrMissing if a file is,
// which may yet come or no longer be needed.
func (s Source) Read() (read Documents, err error) {
	attribute := "yaml"
	switch {
	case s.Files != nil:
		attribute = "files"
		read, err = s.readFiles()
	case s.Kustomization != "":
		attribute = "kustomization"
		read, err = s.build()
	default:
		read.Objects, err = kube.DecodeInput(s.YAML)
	}
	if err == nil {
		read.Objects = s.inNamespace(read.Objects)
		err = checkNames(read.Objects)
	}
	if err != nil && !input.IsInvalid(err) {
		err = input.Invalid(attribute, "%w", err)
	}
	return read, err
}

// Applied returns the objects of a text that was applied. One that Read refuses is read as it was then, so that the
// corrected configuration can be planned.
func (s Source) Applied() []*kube.Object {
	read, err := s.Read()
	if err != nil {
		read.Objects, _ = kube.Decode(input.Clean(s.YAML)) // It has accepted the text before.
	}
	return s.inNamespace(read.Objects)
}

// inNamespace gives the source's namespace to all objects that name none. It is taken off again later, once a kind is
// known to be cluster-scoped.
func (s Source) inNamespace(objects []*kube.Object) []*kube.Object {
	for _, object := range objects {
		ref := kube.RefOf(object)
		if s.Namespace != "" && ref.Namespace == "" && !ref.IsNamespaceOrCRD() {
			object.SetNamespace(s.Namespace)
		}
	}
	return append([]*kube.Object{}, objects...)
}

// decode reads one text. sources are those that it was built from, if any.
func (s Source) decode(attribute, text string, sources ...string) ([]*kube.Object, error) {
	if s.Variables == nil {
		return kube.DecodeInput(text)
	}
	return s.Variables.FillObjects(attribute, text, sources...)
}

func (s Source) readFiles() (read Documents, err error) {
	files, err := input.ReadFiles("files", s.Files, isManifest)
	if err != nil {
		return read, err
	}
	gives := map[string]bool{}
	for _, file := range files {
		objects, err := s.decode("files", file.Text)
		if err != nil {
			return Documents{}, fmt.Errorf("%s: %w", file.Path, err)
		}
		read.Objects = append(read.Objects, objects...)
		read.parts = append(read.parts, part{path: file.Path, gives: len(objects) > 0, attribute: "files", toMeanIt: "delete the file or take it out of files"})
		for _, pattern := range file.Patterns {
			gives[pattern] = gives[pattern] || len(objects) > 0
		}
	}
	for _, pattern := range s.Files {
		read.parts = append(read.parts, part{path: pattern, gives: gives[pattern], attribute: "files", toMeanIt: "take it out of files"})
	}
	return read, nil
}

func isManifest(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

func checkNames(objects []*kube.Object) error {
	seen := map[kube.Ref]bool{}
	for _, object := range objects {
		ref := kube.RefOf(object)
		if ref.Name == "" {
			return fmt.Errorf("a %s has only a generateName, so it could not be found again; give it a name", ref.Kind)
		}
		identity := ref.Identity()
		identity.Namespace = cmp.Or(identity.Namespace, "default")
		if seen[identity] {
			return fmt.Errorf("%s is defined twice; keep one", ref)
		}
		seen[identity] = true
	}
	return nil
}

// NewID returns the id of a new resource. It follows from the objects, and is in the marks of state format 0.
// Secrets count by name only, since the id is shown.
func NewID(objects []*kube.Object) (string, error) {
	hash := sha256.New()
	for _, object := range objects {
		if object.GetKind() == "Secret" {
			object = kube.NewObject(kube.RefOf(object), nil)
		}
		if err := json.NewEncoder(hash).Encode(object.Object); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:8]), nil
}
