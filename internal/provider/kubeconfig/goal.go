package kubeconfig

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// goal is a new kubeconfig, and the Secret that holds it.
type goal struct {
	*lifecycle.Change[model, record]
}

var _ lifecycle.FailureRecorder = goal{}

func (resourceType) Goal(c *lifecycle.Change[model, record]) lifecycle.Goal { return goal{c} }

func (g goal) Wants() []claims.Want {
	if !g.Model.knowsSecret(g.Decoder) {
		return nil
	}
	return append([]claims.Want{}, claims.WantsOf(g.Model.refs(g.Decoder))...)
}

// Differs is true for any change. One that kept the credential could meet a renewal that fell due between a saved plan
// and its apply, and Terraform would refuse that as inconsistent.
func (g goal) Differs() bool {
	m := g.Model
	prior := g.Prior.Model
	settingsOf := func(m *model) []attr.Value {
		return []attr.Value{m.ClusterName, m.Auth, m.Secret, m.RenewBefore, m.DeletionPolicy, m.Forget}
	}
	switch {
	case !slices.EqualFunc(settingsOf(m), settingsOf(prior), attr.Value.Equal),
		serverChanged(g.Config.Endpoint, prior.Endpoint, g.Record.EndpointLookedUp),
		serverChanged(g.Config.CACertificate, prior.CACertificate, g.Record.CALookedUp):
		return true
	}
	return prior.request(g.Decoder).Auth.Renewable() && prior.issued().Due(m.renewBefore(), time.Now())
}

// serverChanged compares an attribute that is looked up if it is not configured.
func serverChanged(configured, before types.String, wasLookedUp bool) bool {
	if configured.IsNull() {
		return !wasLookedUp
	}
	return wasLookedUp || !configured.Equal(before)
}

// renewBefore returns `renew_before`, or nil for the default.
func (m *model) renewBefore() *time.Duration {
	margin, err := time.ParseDuration(m.RenewBefore.ValueString())
	if err != nil {
		return nil
	}
	return &margin
}

func (g goal) Consequences() lifecycle.Consequences {
	return lifecycle.Consequences{Drops: kube.Without(secretsOf(g.Prior), g.Model.refs(g.Decoder)), Deletes: g.Model.knowsSecret(g.Decoder)}
}

func (g goal) Promise() { g.Model.ID = g.Model.ClusterName }

// Preview prints no change set, since all of it would be a secret.
func (g goal) Preview() lifecycle.Preview {
	if secret := g.Model.secret(g.Decoder); secret != nil {
		g.Warn(secret.Warnings(g.Model.ClusterName.ValueString(), g.Model.request(g.Decoder).Auth)...)
	}
	planned := lifecycle.Preview{Silent: true}
	earlier := secretsOf(g.Prior)
	switch {
	case g.IsCreate, g.Model.Policy() == objects.PolicyAbandon:
	case !g.Model.knowsSecret(g.Decoder) && len(earlier) > 0:
		planned.Unknown = "secret"
	default:
		planned.Effects = preview.Deleting(kube.Without(earlier, g.Model.refs(g.Decoder)))
		// Under another address, a Secret of the same name may be in another cluster.
		if g.ClusterAddress() != g.Prior.ClusterAddress() && len(planned.Effects) < len(earlier) {
			planned.Unknown = "the cluster of secret"
		}
	}
	return planned
}

func (g goal) Converge(ctx context.Context, cluster *kube.Cluster) error {
	if err := g.Model.issue(g.Decoder, g.Services); err != nil {
		return err
	}
	// Under another address the earlier Secret may be in another cluster, or be the very same.
	staysPut := cluster != nil && g.ClusterAddress() == g.Prior.ClusterAddress()
	g.Record.Secrets = nil
	if staysPut || g.IsCreate {
		g.Inventory.Refs = kube.Union(g.Inventory.Refs, secretsOf(g.Prior))
	}
	if cluster != nil {
		if err := g.store(ctx, cluster); err != nil {
			return err
		}
	}
	if !staysPut && len(secretsOf(g.Prior)) > 0 {
		if err := g.removeEarlier(cluster != nil); err != nil {
			return err
		}
	}
	g.Record.EndpointLookedUp = g.Config.Endpoint.IsNull()
	g.Record.CALookedUp = g.Config.CACertificate.IsNull()
	return nil
}

func (g goal) store(ctx context.Context, cluster *kube.Cluster) error {
	g.Record.Secrets = g.Inventory.Refs
	intent, err := wantSecret(ctx, cluster, g.Instance, g.Intent())
	if err != nil {
		return err
	}
	result, err := objects.Apply(ctx, cluster, intent)
	g.Absorb(result)
	g.Record.Secrets = result.Inventory.Refs
	if err != nil {
		return err
	}
	return objects.Finish(ctx, cluster, intent.Holder, result)
}

// removeEarlier deletes the Secrets that the resource had under another address, or before it had none.
func (g goal) removeEarlier(hasSecret bool) error {
	var spare []string
	if hasSecret {
		spare = g.Inventory.UIDs
	}
	remove := func(ctx context.Context, cluster *kube.Cluster) error {
		return removeSecrets(ctx, cluster, g.Prior, spare)
	}
	if !slices.Equal(secretsOf(g.Prior), g.Model.refs(g.Decoder)) {
		return g.Prior.Discard(remove)
	}
	// Only the address has changed. It mostly does because the old one has stopped working, which must not fail the apply.
	if g.Model.Policy() != objects.PolicyDelete {
		return nil
	}
	ctx, cancel := context.WithTimeout(g.Ctx, lifecycle.ShortestRefresh)
	defer cancel()
	cluster, err := g.Prior.Connect(ctx)
	if err == nil {
		err = remove(ctx, cluster)
	}
	if err != nil {
		g.Warn(fmt.Sprintf("if its earlier `cluster` is another one, %s is left there: %v", kube.Names(secretsOf(g.Prior)), err))
	}
	return nil
}

// RecordFailure calls for another apply whatever the configuration then is, and keeps the way to a first Secret.
func (g goal) RecordFailure() {
	prior := g.Prior.Model
	prior.OutOfSync = shared.StringList([]string{"the last apply failed"})
	if prior.Secret.IsNull() && len(g.Record.Secrets) > 0 {
		prior.Secret = g.Model.Secret
	}
}
