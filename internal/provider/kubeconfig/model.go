package kubeconfig

import (
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/kubeconfig"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

type model struct {
	lifecycle.Common
	issuedModel
	RenewBefore types.String `tfsdk:"renew_before"`
	Secret      types.Object `tfsdk:"secret"`
}

// record is a kubeconfig's private state.
type record struct {
	// Secrets is the inventory, for which it has no attribute.
	Secrets []kube.Ref `json:"secrets,omitempty"`
	// The endpoint and the CA may have been looked up. A refresh cannot tell, since it gets no configuration.
	EndpointLookedUp bool `json:"endpoint_looked_up,omitempty"`
	CALookedUp       bool `json:"ca_looked_up,omitempty"`
}

// secretModel is `secret` with the difference between null and unknown, which a plan needs.
type secretModel struct {
	Namespace     types.String `tfsdk:"namespace"`
	Name          types.String `tfsdk:"name"`
	Key           types.String `tfsdk:"key"`
	Labels        types.Map    `tfsdk:"labels"`
	Annotations   types.Map    `tfsdk:"annotations"`
	TakeOwnership types.Bool   `tfsdk:"take_ownership"`
	Cluster       types.Object `tfsdk:"cluster"`
}

func (m *model) secretParts(d shared.Decoder) secretModel {
	return shared.OrZero(shared.Object[secretModel](d, m.Secret))
}

// secret returns the Secret that holds the kubeconfig. It is nil if there is none, or the plan does not know.
func (m *model) secret(d shared.Decoder) *kubeconfig.Secret {
	return shared.Object[kubeconfig.Secret](d, m.Secret)
}

// knowsSecret tells whether it is known which Secret the kubeconfig has, if any.
func (m *model) knowsSecret(d shared.Decoder) bool {
	parts := m.secretParts(d)
	return m.Secret.IsNull() || !m.Secret.IsUnknown() && shared.IsKnown(d.Ctx, m.ClusterName, parts.Namespace, parts.Name)
}

// refs names the Secret, if there is one.
func (m *model) refs(d shared.Decoder) []kube.Ref {
	secret := m.secret(d)
	if secret == nil {
		return nil
	}
	return []kube.Ref{secret.Ref(m.ClusterName.ValueString())}
}
