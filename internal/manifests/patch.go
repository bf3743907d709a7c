package manifests

import (
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/patch"
)

// ParsePatch returns the one document of a capt_patch.
func ParsePatch(text string) (*kube.Object, error) {
	read, err := Source{YAML: text}.Read()
	if err != nil {
		return nil, err
	}
	if len(read.Objects) != 1 {
		return nil, input.Invalid("yaml", "it has %d objects, and a patch changes one; use a capt_patch for each", len(read.Objects))
	}
	want := read.Objects[0]
	plain, _ := want.Object["stringData"].(kube.Fields)
	kube.FoldStringData(want)
	for key, value := range plain {
		if data, folded := want.Object["data"].(kube.Fields); folded && value == nil {
			data[key] = nil
		}
	}
	if err := (patch.Patch{Want: want}).Validate(); err != nil {
		return nil, input.Invalid("yaml", "%w", err)
	}
	return want, nil
}
