package manifests

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/memo"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// New returns capt_manifests.
func New(services *shared.Services) resource.Resource {
	return lifecycle.New(services, TypeName, resourceType{onDisk: new(memo.Map[string, manifests.Documents])})
}

type resourceType struct {
	// onDisk has the objects of files and kustomizations, by a digest of their source.
	onDisk *memo.Map[string, manifests.Documents]
}

type instance = lifecycle.Instance[model, record]

var (
	_ lifecycle.Importer[model]             = resourceType{}
	_ lifecycle.Mover[model]                = resourceType{}
	_ lifecycle.InputChecker[model, record] = resourceType{}
)

func legacyMark(id string) string { return "manifests/" + id }

func (resourceType) Outline(_ shared.Decoder, m *model) lifecycle.Outline {
	return lifecycle.Outline{
		Common: &m.Common, Objects: &m.Objects, Unlisted: m.isUnlisted(), Cluster: m.Cluster,
		HandOver: &m.HandOver, DataDeletions: &m.DataDeletions, TakesObjects: m.TakeOwnership.ValueBool(),
		Subject: "Manifests", LegacyMark: legacyMark(m.ID.ValueString()),
		TakesOver: m.TakeOwnership.ValueBool(), RefreshTime: lifecycle.RefreshTime(shared.Seconds(m.Timeout)),
	}
}

func (m *model) isUnlisted() bool { return m.ListObjects.Equal(types.BoolValue(false)) }

func (resourceType) Holdings(i *instance) []kube.Ref { return i.Inventory.Refs }

// tune adds the model's settings to an intent.
func (m *model) tune(d shared.Decoder, intent objects.Intent) objects.Intent {
	intent.Drift = shared.DriftPolicy(d, m.Drift)
	intent.DeferUnserved = m.DeferUnserved.ValueBool()
	return m.Tune(intent)
}

func (k resourceType) Observe(ctx context.Context, cluster *kube.Cluster, i *instance) (lifecycle.Findings, error) {
	intent := i.Model.tune(i.Decoder, i.Intent())
	intent.Want = k.applied(i)
	if intent.Want == nil {
		// Such files call for work anyway, so all that is left to learn is whether this cluster has the objects.
		held, err := objects.HoldsAny(ctx, cluster, i.Holder, i.Inventory.Refs)
		return lifecycle.Findings{Faults: shared.Elements[[]string](i.Decoder, i.Model.OutOfSync), Held: held}, err
	}
	checked, err := objects.Check(ctx, cluster, intent)
	i.Inventory = checked.Inventory
	return lifecycle.Findings{Faults: checked.Changes.Faults(), Drifted: checked.Changes.Drifted(), Held: checked.FindsHeld(i.Holder)}, err
}

func (resourceType) Remove(ctx context.Context, cluster *kube.Cluster, i *instance) error {
	result, err := objects.Apply(ctx, cluster, i.Model.tune(i.Decoder, i.Intent()))
	i.Absorb(result)
	return err
}
