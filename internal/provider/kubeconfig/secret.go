package kubeconfig

import (
	"context"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/claims"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/kubeconfig"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// secretTimeout bounds the wait for a Secret's finalizers.
const secretTimeout = 2 * time.Minute

// secretModel is the parts of `secret` that name it, which a plan may not know.
type secretModel struct {
	Namespace     types.String `tfsdk:"namespace"`
	Name          types.String `tfsdk:"name"`
	Key           types.String `tfsdk:"key"`
	Labels        types.Map    `tfsdk:"labels"`
	Annotations   types.Map    `tfsdk:"annotations"`
	TakeOwnership types.Bool   `tfsdk:"take_ownership"`
	Cluster       types.Object `tfsdk:"cluster"`
}

// stored is a kubeconfig's Secret in its cluster.
type stored struct {
	*shared.Target
	// secret is nil if the kubeconfig has none, or the plan does not know.
	secret      *kubeconfig.Secret
	clusterName string
	// nameUnknown means that the plan does not know which Secret it is.
	nameUnknown bool
}

func (r Resource) stored(d shared.Decoder, m *model, private *shared.Private) stored {
	parts := shared.OrZero(shared.Object[secretModel](d, m.Secret))
	s := stored{
		Target: r.NewTarget(d, &m.Lifecycle, parts.Cluster, private), secret: shared.Object[kubeconfig.Secret](d, m.Secret), clusterName: m.ClusterName.ValueString(),
		nameUnknown: m.Secret.IsUnknown() || !m.Secret.IsNull() && !shared.IsKnown(d.Ctx, m.ClusterName, parts.Namespace, parts.Name),
	}
	s.Type, s.Subject, s.Legacy = typeName, m.subject(), "kubeconfig/"+s.clusterName
	s.AccessUnknown = s.AccessUnknown || m.Secret.IsUnknown()
	return s
}

// refs names the Secret, if there is one.
func (s stored) refs() []kube.Ref {
	if s.secret == nil {
		return nil
	}
	return []kube.Ref{s.secret.Ref(s.clusterName)}
}

// inventory also has the Secrets that a failed update may have written.
func (s stored) inventory() []kube.Ref { return kube.Union(s.refs(), s.Private.Secrets) }

func (s stored) wants() []claims.Want {
	if s.nameUnknown {
		return nil
	}
	return append([]claims.Want{}, claims.WantsOf(s.refs())...)
}

func (s stored) takes() bool { return s.secret != nil && s.secret.TakeOwnership }

// intent wants the Secret to hold text.
func (s stored) intent(ctx context.Context, cluster *kube.Cluster, inventory []kube.Ref, text string) (objects.Intent, error) {
	intent := s.Intent(inventory)
	live, err := cluster.Get(ctx, s.refs()[0])
	intent.Timeout, intent.Want = secretTimeout, []*kube.Object{s.secret.Object(s.clusterName, text, live)}
	return intent, err
}

// removal returns the work that deletes the Secrets, but for those with the given UIDs.
func (s stored) removal(refs []kube.Ref, spare []string) shared.Work {
	return func(ctx context.Context, cluster *kube.Cluster) error {
		intent := s.Intent(refs)
		intent.Timeout, intent.Policy = secretTimeout, s.Policy()
		for _, ref := range refs {
			live, err := cluster.Get(ctx, ref)
			if err != nil {
				return err
			}
			if live != nil && slices.Contains(spare, string(live.GetUID())) {
				intent.Stay = append(intent.Stay, ref)
			}
		}
		result, err := objects.Apply(ctx, cluster, intent)
		s.Warn(result.Changes.Warnings()...)
		return err
	}
}
