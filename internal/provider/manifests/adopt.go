package manifests

import (
	"cmp"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Import puts the objects in the inventory, which lets the first apply adopt them. Only that knows the cluster.
func (resourceType) Import(id string, m *model) error {
	refs, err := manifests.ParseImportID(id)
	m.ID = types.StringValue(input.Digest(refs)[:16])
	m.Objects = shared.RefList(refs)
	return err
}

// Move is Import for the object of another provider's resource.
func (resourceType) Move(d shared.Decoder, sourceType string, state json.RawMessage, blank tfsdk.State) (*model, error) {
	if !manifests.HasDocuments(sourceType) {
		return nil, nil
	}
	var old manifests.PeerState
	stateErr := json.Unmarshal(state, &old)
	documents, refs, documentsErr := old.Documents()
	id, idErr := manifests.NewID(documents)
	if err := cmp.Or(stateErr, documentsErr, idErr); err != nil {
		return nil, err
	}
	m := shared.WithDefaults[model](d, blank)
	m.ID = types.StringValue(id)
	m.Objects = shared.RefList(refs)
	// kubectl_manifest hides its YAML, and this resource would show it in the plan.
	if old.Body != "" && len(kube.SecretsIn(documents)) == 0 {
		m.YAML = types.StringValue(old.Body)
	}
	return m, nil
}
