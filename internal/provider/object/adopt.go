package object

import (
	"context"
	"encoding/json"
	"errors"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

var (
	_ lifecycle.Importer[model] = resourceType{}
	_ lifecycle.Mover[model]    = resourceType{}
)

// Import only names the object. The refresh that follows fills the state in.
func (resourceType) Import(id string, m *model) error {
	refs, err := manifests.ParseImportID(id)
	if err != nil {
		return err
	}
	if len(refs) > 1 {
		return errors.New("this id names several objects; import each by itself, or all into a capt_manifests")
	}
	m.setName(refs[0])
	return nil
}

func (m *model) setName(ref kube.Ref) {
	m.ID = types.StringValue(manifests.ImportID(ref))
	m.nameModel = nameOf(ref)
}

// Move takes only the object's name from the old state. Its content may have been sensitive there, and the plan would
// print it.
func (resourceType) Move(d shared.Decoder, sourceType string, state json.RawMessage, blank tfsdk.State) (*model, error) {
	if err := manifests.CheckWhole(sourceType); err != nil {
		return nil, err
	}
	var old manifests.PeerState
	if err := json.Unmarshal(state, &old); err != nil {
		return nil, err
	}
	ref, uid, err := old.Sole(sourceType)
	if err != nil {
		return nil, err
	}
	m := shared.WithDefaults[model](d, blank)
	m.setName(ref)
	m.UID = types.StringValue(uid)
	if old.DataWORevision > 0 {
		m.WORevision = types.Int64Value(old.DataWORevision)
	}
	return m, nil
}

// observeImport looks for what was imported or moved. Only an import has no UID, and gets the object's content.
func observeImport(ctx context.Context, cluster *kube.Cluster, i *instance) error {
	m := i.Model
	placed := kube.NewObject(m.ref(), nil)
	if err := cluster.Place(ctx, "default", placed); err != nil {
		return err
	}
	live, err := cluster.Get(ctx, kube.RefOf(placed))
	if err != nil {
		return err
	}
	if live == nil || m.UID.ValueString() != "" && m.UID.ValueString() != string(live.GetUID()) {
		return errors.New("the provider's cluster does not have this object")
	}
	if m.UID.IsNull() {
		authored := manifests.Authored(live)
		i.WarnOfLeftOut(manifests.WithoutSecrets(authored, live))
		m.setContent(ctx, authored)
	}
	m.setName(kube.RefOf(placed))
	m.UID = types.StringValue(string(live.GetUID()))
	return nil
}

func (m *model) setContent(ctx context.Context, authored *kube.Object) {
	if labels := authored.GetLabels(); len(labels) > 0 {
		m.Labels = shared.StringMap(labels)
	}
	if annotations := authored.GetAnnotations(); len(annotations) > 0 {
		m.Annotations = shared.StringMap(annotations)
	}
	body := maps.Clone(authored.Object)
	for _, field := range []string{"apiVersion", "kind", "metadata"} {
		delete(body, field)
	}
	if len(body) > 0 {
		m.Body = types.DynamicValue(shared.TerraformValue(ctx, body))
	}
}
