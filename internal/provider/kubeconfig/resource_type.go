package kubeconfig

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// New returns the resource capt_kubeconfig.
func New(services *shared.Services) resource.Resource {
	return lifecycle.New(services, typeName, resourceType{})
}

type resourceType struct{}

type instance = lifecycle.Instance[model, record]

// secretTimeout bounds the wait for a Secret's finalizers.
const secretTimeout = 2 * time.Minute

func (resourceType) Validate(d shared.Decoder, config *model) {
	switch request := config.request(d); {
	case shared.IsKnown(d.Ctx, config.ClusterName, config.Endpoint, config.Auth):
		shared.Report(d.Diags, "", request.Validate())
	case shared.IsKnown(d.Ctx, config.Auth):
		shared.Report(d.Diags, "", cmp.Or(request.Server.Validate(), request.Auth.Validate()))
	default:
		shared.Report(d.Diags, "", request.Server.Validate())
	}
}

func (resourceType) Outline(d shared.Decoder, m *model) lifecycle.Outline {
	parts := m.secretParts(d)
	if m.Secret.IsUnknown() {
		parts.Cluster = types.ObjectUnknown(nil)
	}
	return lifecycle.Outline{
		Common: &m.Common, Cluster: parts.Cluster, Subject: m.subject(), LegacyMark: "kubeconfig/" + m.ClusterName.ValueString(),
		ChangesCluster: true, TakesObjects: parts.TakeOwnership.ValueBool(),
		Detached: m.Secret.IsNull(), TakesOver: parts.TakeOwnership.ValueBool(), RefreshTime: secretTimeout,
	}
}

func (resourceType) Holdings(i *instance) []kube.Ref { return secretsOf(i) }

// secretsOf names the instance's Secret, and those that a failed update may have written.
func secretsOf(i *instance) []kube.Ref { return kube.Union(i.Model.refs(i.Decoder), i.Record.Secrets) }

// wantSecret completes an intent with the Secret that holds the instance's kubeconfig.
func wantSecret(ctx context.Context, cluster *kube.Cluster, i *instance, intent objects.Intent) (objects.Intent, error) {
	m := i.Model
	live, err := cluster.Get(ctx, m.refs(i.Decoder)[0])
	intent.Want = []*kube.Object{m.secret(i.Decoder).Object(m.ClusterName.ValueString(), m.Kubeconfig.ValueString(), live)}
	intent.Timeout = secretTimeout
	return intent, err
}

func (resourceType) Observe(ctx context.Context, cluster *kube.Cluster, i *instance) (found lifecycle.Findings, err error) {
	found.Faults = outdated(i)
	if cluster == nil {
		return found, nil
	}
	intent, err := wantSecret(ctx, cluster, i, i.Intent())
	if err != nil {
		return found, err
	}
	intent.Inventory.Refs = secretsOf(i)
	checked, err := objects.Check(ctx, cluster, intent)
	found.Faults = append(found.Faults, checked.Changes.Faults()...)
	found.Held = checked.FindsHeld(i.Holder)
	return found, err
}

// outdated says why the kubeconfig no longer works, if it does not.
func outdated(i *instance) []string {
	request := i.Model.request(i.Decoder)
	account := request.Auth.ServiceAccount
	if account != nil && !i.CanConnect(account.Cluster) {
		return nil
	}
	if request.Auth.EKS != nil && i.AWSUnknown {
		return nil
	}
	if i.Record.EndpointLookedUp {
		request.Endpoint = ""
	}
	if i.Record.CALookedUp {
		request.CA = ""
	}
	ctx, cancel := context.WithTimeout(i.Ctx, lifecycle.ShortestRefresh)
	defer cancel()
	reasons, err := issuer(i.Services).Outdated(ctx, request, i.Model.issued())
	if err != nil {
		// The cluster may be deleted before its kubeconfig, whose destroy starts with this refresh.
		i.Warn(fmt.Sprintf("not checked against its cluster: %v", err))
	}
	return reasons
}

func (resourceType) Remove(ctx context.Context, cluster *kube.Cluster, i *instance) error {
	return removeSecrets(ctx, cluster, i, nil)
}

// removeSecrets deletes the instance's Secrets, but for those whose UIDs are in spare.
func removeSecrets(ctx context.Context, cluster *kube.Cluster, i *instance, spare []string) error {
	intent := i.Intent()
	intent.Inventory.Refs = secretsOf(i)
	intent.Timeout = secretTimeout
	for _, ref := range intent.Inventory.Refs {
		live, err := cluster.Get(ctx, ref)
		if err != nil {
			return err
		}
		if live != nil && slices.Contains(spare, string(live.GetUID())) {
			intent.Stay = append(intent.Stay, ref)
		}
	}
	result, err := objects.Apply(ctx, cluster, intent)
	i.Warn(result.Changes.Warnings()...)
	return err
}
