package manifests

import (
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
)

// ParsePatch returns the one document of a capt_patch.
func ParsePatch(text string) (*kube.Object, error) {
	documents, err := Source{YAML: text}.Objects()
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, input.Invalid("yaml", "it has %d objects, and a patch changes one; use a capt_patch for each", len(documents))
	}
	patch := documents[0]
	plain, _ := patch.Object["stringData"].(kube.Fields)
	kube.FoldStringData(patch)
	for key, value := range plain {
		if data, folded := patch.Object["data"].(kube.Fields); folded && value == nil {
			data[key] = nil
		}
	}
	if err := (objects.Patch{Want: patch}).Validate(); err != nil {
		return nil, input.Invalid("yaml", "%w", err)
	}
	return patch, nil
}
