package manifests

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Overlay is an entry of a kustomization's `patches`. Its JSON is also part of a release's fingerprint.
type Overlay struct {
	Patch string `tfsdk:"patch" json:"patch"`
	// Target is nil if the patch names its object itself.
	Target *OverlayTarget `tfsdk:"target" json:"target,omitempty"`
}

// OverlayTarget selects objects. Names are regular expressions, as in kustomize.
type OverlayTarget struct {
	Group         string `tfsdk:"group" json:"group,omitempty"`
	Version       string `tfsdk:"version" json:"version,omitempty"`
	Kind          string `tfsdk:"kind" json:"kind,omitempty"`
	Name          string `tfsdk:"name" json:"name,omitempty"`
	Namespace     string `tfsdk:"namespace" json:"namespace,omitempty"`
	LabelSelector string `tfsdk:"label_selector" json:"labelSelector,omitempty"`
}

// Overlaid returns a rendered manifest with the patches laid over it in turn, and the indexes of those that changed nothing.
func Overlaid(manifest string, overlays []Overlay) (patched string, idle []int, err error) {
	objects, err := kube.Decode(manifest)
	if err != nil {
		return "", nil, err
	}
	for i, overlay := range overlays {
		before := input.Digest(objects)
		objects, err = overlay.over(objects)
		if err != nil {
			return "", nil, input.Invalid(fmt.Sprintf("patches[%d]", i), "%w", err)
		}
		if input.Digest(objects) == before {
			idle = append(idle, i)
		}
	}
	patched, err = kube.Encode(objects)
	return patched, idle, err
}

func (o Overlay) over(objects []*kube.Object) ([]*kube.Object, error) {
	if err := o.normalise(); err != nil || len(objects) == 0 {
		return objects, err
	}
	// Helm reads YAML 1.1 and kustomize 1.2. What is encoded afresh means the same to both.
	rendered, renderedErr := kube.Encode(objects)
	kustomization, kustomizationErr := json.Marshal(struct {
		Resources []string  `json:"resources"`
		Patches   []Overlay `json:"patches"`
	}{[]string{"rendered.yaml"}, []Overlay{o}})
	files := filesys.MakeFsInMemory()
	err := errors.Join(renderedErr, kustomizationErr, files.WriteFile("/rendered.yaml", []byte(rendered)), files.WriteFile("/kustomization.yaml", kustomization))
	if err != nil {
		return nil, err
	}
	text, err := kustomize(files, "/", krusty.MakeDefaultOptions())
	if err != nil {
		return nil, errors.New(withoutContent(err.Error(), map[string]string{"patch": o.Patch, "rendered.yaml": rendered}))
	}
	return kube.Decode(string(text))
}

// normalise checks a patch against our limits. If it has a target, kustomize ignores the patch's own kind and name, and
// yet demands them.
func (o *Overlay) normalise() error {
	documents, err := input.Documents(input.Clean(o.Patch))
	documents = slices.DeleteFunc(documents, input.IsEmpty)
	if err != nil || len(documents) == 0 {
		return cmp.Or(err, errors.New("the patch is empty; write a strategic merge patch, or a list of JSON patch operations"))
	}
	o.Patch = input.Clean(o.Patch)
	fields, err := input.ParseValues(o.Patch)
	// A JSON patch is a list, and so no values.
	if err != nil || o.Target == nil || len(documents) > 1 {
		return nil
	}
	named := kube.Fields{"apiVersion": "v1", "kind": "Any", "metadata": kube.Fields{"name": "any"}}
	encoded, err := input.ToYAML(input.Merge(named, fields))
	o.Patch = string(encoded)
	return err
}
