package addon

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/flux/addon"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// New returns capt_flux_addon.
func New(services *shared.Services) resource.Resource {
	return lifecycle.New(services, typeName, resourceType{})
}

type resourceType struct{}

type instance = lifecycle.Instance[model, record]

var _ lifecycle.Importer[model] = resourceType{}

// Validate checks nothing: the plan does, since only it knows the variables.
func (resourceType) Validate(shared.Decoder, *model) {}

func (resourceType) Outline(_ shared.Decoder, m *model) lifecycle.Outline {
	return lifecycle.Outline{
		Common: &m.Common, Objects: &m.Objects, Cluster: m.Cluster,
		Subject: "Flux add-on " + m.id(), LegacyMark: "addon/" + m.id(),
		Name: []types.String{m.Namespace, m.Name}, TakesObjects: m.TakeOwnership.ValueBool(), Installs: true,
		TakesOver: m.TakeOwnership.ValueBool(), RefreshTime: lifecycle.RefreshTime(shared.Seconds(m.Timeout)),
	}
}

func (resourceType) Holdings(i *instance) []kube.Ref { return i.Inventory.Refs }

// Import only names the add-on. The refresh that follows fills the state in.
func (resourceType) Import(id string, m *model) (err error) {
	m.ID = types.StringValue(id)
	m.Namespace, m.Name, err = shared.ParseNamespacedID(id)
	return err
}

// deliveryOf returns the add-on in a cluster. It has no deletion policy, since that is about the add-on, and not about a
// source or Secret that it no longer needs.
func deliveryOf(i *instance, cluster *kube.Cluster) addon.Delivery {
	delivery := addon.Delivery{Spec: i.Model.spec(i.Decoder), Intent: i.Intent(), Cluster: cluster, Clusters: i.Clusters}
	delivery.Intent.Policy = objects.PolicyDelete
	delivery.Intent.Timeout = delivery.Timeout
	delivery.Form = i.Record.Form
	return delivery
}

func canReadVariables(i *instance) bool {
	sources := shared.Elements[[]addon.VariableSource](i.Decoder, i.Model.VariablesFrom)
	return !slices.ContainsFunc(sources, func(from addon.VariableSource) bool { return from.Cluster != nil && !i.CanConnect(from.Cluster) })
}

func (resourceType) Observe(ctx context.Context, cluster *kube.Cluster, i *instance) (found lifecycle.Findings, err error) {
	if i.Inventory.Imported {
		return found, discover(ctx, cluster, i)
	}
	delivery := deliveryOf(i, cluster)
	wanted, variables, err := delivery.Objects(ctx)
	switch {
	case !canReadVariables(i):
		wanted = nil
	case input.IsInvalid(err):
		// A destroy starts with this refresh, and needs no variables. The plan warns.
		wanted = nil
		found.Faults = []string{shared.Summary(err)}
	case err != nil:
		return found, err
	default:
		delivery.Intent.Want = wanted
		checked, err := objects.Check(ctx, cluster, delivery.Intent)
		if err != nil {
			return found, err
		}
		i.Inventory = checked.Inventory
		found.Faults = checked.Changes.Faults()
		found.Held = checked.FindsHeld(i.Holder)
	}
	// The inventory may also have what a run that died has left.
	status, err := addon.Observe(ctx, cluster, kube.Union(kube.RefsOf(wanted), i.Inventory.Refs))
	if !status.Undecided || i.Model.Ready.IsNull() {
		status.Message = variables.Secrets().Hide(status.Message)
		i.Model.setStatus(status)
	}
	return found, err
}

// discover fills in the state of an import.
func discover(ctx context.Context, cluster *kube.Cluster, i *instance) error {
	m := i.Model
	found, err := addon.Discover(ctx, cluster, m.Namespace.ValueString(), m.Name.ValueString())
	if err != nil {
		return err
	}
	if len(found.Refs) == 0 {
		return errors.New("the provider's cluster has no HelmRelease or Kustomization of this name")
	}
	m.describe(i.Decoder, found.Spec)
	i.WarnOfLeftOut(found.LeftOut)
	i.Inventory.Refs = found.Refs
	m.HolderID = shared.NullIfEmpty(found.HolderID)
	status, err := addon.Observe(ctx, cluster, found.Refs)
	m.setStatus(status)
	return err
}

func (resourceType) Remove(ctx context.Context, cluster *kube.Cluster, i *instance) error {
	intent := i.Intent()
	intent.Timeout = shared.Seconds(i.Model.Timeout)
	result, err := addon.Remove(ctx, cluster, intent)
	i.Absorb(result)
	return err
}
