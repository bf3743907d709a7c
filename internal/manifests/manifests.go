// Package manifests reads the YAML of capt_manifests.
package manifests

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Parse returns the objects in text, each of which must have a name of its own.
func Parse(text string) ([]*kube.Object, error) {
	objects, err := kube.DecodeInput(text)
	if err != nil {
		return nil, input.Invalid("yaml", "%w", err)
	}
	seen := map[kube.Ref]bool{}
	for _, object := range objects {
		ref := kube.RefOf(object)
		if ref.Name == "" {
			return nil, input.Invalid("yaml", "a %s has only a generateName, so it could not be found again; give it a name", ref.Kind)
		}
		identity := ref.Identity()
		if identity.Namespace = cmp.Or(identity.Namespace, "default"); seen[identity] {
			return nil, input.Invalid("yaml", "%s is defined twice; keep one", ref)
		}
		seen[identity] = true
	}
	return objects, nil
}

// ParseApplied returns the objects of a text that was applied. One that Parse refuses is read as it was then, so that
// the corrected configuration can be planned.
func ParseApplied(text string) []*kube.Object {
	objects, err := Parse(text)
	if err != nil {
		objects, _ = kube.Decode(input.Clean(text)) // It has accepted the text before.
	}
	return objects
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
