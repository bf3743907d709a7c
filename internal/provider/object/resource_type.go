package object

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// New returns the resource capt_object.
func New(services *shared.Services) resource.Resource {
	return lifecycle.New(services, "capt_object", resourceType{})
}

type resourceType struct{}

type instance = lifecycle.Instance[model, record]

func (resourceType) Outline(_ shared.Decoder, m *model) lifecycle.Outline {
	outline := lifecycle.Outline{
		Common: &m.Common, Cluster: m.Cluster, Subject: strings.TrimSpace(m.ref().String()),
		Name: []types.String{m.Kind, m.Namespace, m.Name}, TakesObjects: m.TakeOwnership.ValueBool(),
		TakesOver: m.TakeOwnership.ValueBool(), RefreshTime: lifecycle.RefreshTime(shared.Seconds(m.Timeout)),
	}
	// Unlike the attributes, the id has the namespace as the cluster has it.
	if held, has := manifests.RefOfID(m.ID.ValueString()); has {
		outline.Named = []kube.Ref{held}
	}
	return outline
}

func (resourceType) Holdings(i *instance) []kube.Ref { return i.Inventory.Refs }

func (m *model) tune(d shared.Decoder, intent objects.Intent) objects.Intent {
	intent.Drift = shared.DriftPolicy(d, m.Drift)
	intent.ConvertsTypes = true
	return m.Tune(intent)
}

// applied returns the document of the last apply.
func (m *model) applied(d shared.Decoder) []*kube.Object {
	return []*kube.Object{m.document(d, shared.Elements[[]string](d, m.WOKeys))}
}

func (resourceType) Observe(ctx context.Context, cluster *kube.Cluster, i *instance) (lifecycle.Findings, error) {
	if i.Inventory.Imported {
		return lifecycle.Findings{}, observeImport(ctx, cluster, i)
	}
	m := i.Model
	intent := m.tune(i.Decoder, i.Intent())
	intent.Want = m.applied(i.Decoder)
	intent.WriteOnly.Values = map[string]string{}
	for _, key := range shared.Elements[[]string](i.Decoder, m.WOKeys) {
		intent.WriteOnly.Values[key] = ""
	}
	checked, err := objects.Check(ctx, cluster, intent)
	if err != nil {
		return lifecycle.Findings{}, err
	}
	live := checked.Live(checked.Changes[0].Ref)
	if live != nil && i.Holder.Holds(live) {
		m.UID = types.StringValue(string(live.GetUID()))
		// While the object is between two states, what depends on it keeps its values.
		if shared.Expectations(i.Decoder, m.WaitFor).UnmetBy(live) == "" {
			m.Exported = m.exportedBy(live)
		}
	}
	return lifecycle.Findings{Faults: checked.Changes.Faults(), Drifted: checked.Changes.Drifted(), Held: checked.FindsHeld(i.Holder)}, nil
}

func (resourceType) Remove(ctx context.Context, cluster *kube.Cluster, i *instance) error {
	result, err := objects.Apply(ctx, cluster, i.Model.tune(i.Decoder, i.Intent()))
	i.Absorb(result)
	return err
}
