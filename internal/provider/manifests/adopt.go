package manifests

import (
	"cmp"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"sigs.k8s.io/yaml"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Import puts the objects in the inventory, which lets the first apply adopt them. Only that knows the cluster.
func (kind) Import(id string, m *model) error {
	refs, err := manifests.ParseImportID(id)
	m.ID, m.Objects = types.StringValue(input.Digest(refs)[:16]), shared.RefList(refs)
	return err
}

// movedState is what matters of a kubectl_manifest or a kubernetes_manifest.
type movedState struct {
	Body      string `json:"yaml_body"`
	Namespace string `json:"namespace"`
	Manifest  struct {
		Value json.RawMessage `json:"value"`
	} `json:"manifest"`
	// Object is all that an imported kubernetes_manifest has.
	Object struct {
		Value json.RawMessage `json:"value"`
	} `json:"object"`
}

func (s movedState) text() (string, error) {
	value := s.Manifest.Value
	if len(value) == 0 {
		value = s.Object.Value
	}
	if len(value) == 0 {
		return s.Body, nil
	}
	text, err := yaml.JSONToYAML(value)
	return string(text), err
}

// Move is Import for the object of another provider's resource.
func (kind) Move(d shared.Decoder, sourceType string, state json.RawMessage, blank tfsdk.State) (*model, error) {
	if sourceType != "kubectl_manifest" && sourceType != "kubernetes_manifest" {
		return nil, nil
	}
	var old movedState
	stateErr := json.Unmarshal(state, &old)
	text, textErr := old.text()
	read, documentsErr := manifests.Source{YAML: text}.Read()
	documents := read.Objects
	id, idErr := manifests.NewID(documents)
	if err := cmp.Or(stateErr, textErr, documentsErr, idErr); err != nil {
		return nil, err
	}
	refs := kube.RefsOf(documents)
	for i := range refs {
		refs[i].Namespace = cmp.Or(old.Namespace, refs[i].Namespace)
	}
	m := shared.WithDefaults[model](d, blank)
	m.ID, m.Objects = types.StringValue(id), shared.RefList(refs)
	// kubectl_manifest hides its YAML, and this resource would show it in the plan.
	if old.Body != "" && len(kube.SecretsIn(documents)) == 0 {
		m.YAML = types.StringValue(old.Body)
	}
	return m, nil
}
