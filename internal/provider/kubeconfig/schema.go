// Package kubeconfig is the resource and the ephemeral resource capt_kubeconfig.
package kubeconfig

import (
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kubeconfig"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

const typeName = "capt_kubeconfig"

// issuedModel is what the resource and the ephemeral resource share.
type issuedModel struct {
	ClusterName   types.String `tfsdk:"cluster_name"`
	Endpoint      types.String `tfsdk:"endpoint"`
	CACertificate types.String `tfsdk:"ca_certificate"`
	Auth          types.Object `tfsdk:"auth"`
	Kubeconfig    types.String `tfsdk:"kubeconfig"`
	IssuedAt      types.String `tfsdk:"issued_at"`
	ExpiresAt     types.String `tfsdk:"expires_at"`
}

func issuedAttributes() shared.Attributes {
	const lookedUp = " Looked up for `auth.eks` and `auth.service_account` if left out."
	return shared.Attributes{
		"cluster_name":   shared.RequiredString("Name of the cluster."),
		"endpoint":       schema.StringAttribute{Optional: true, Computed: true, Description: "URL of the API server." + lookedUp},
		"ca_certificate": schema.StringAttribute{Optional: true, Computed: true, Description: "Its CA, as PEM or base64 of PEM." + lookedUp},
		"auth": schema.SingleNestedAttribute{Required: true, Description: "The credential. Set one kind.", Attributes: shared.Attributes{
			"eks": shared.OptionalObject("The AWS identity of the provider.", shared.Attributes{
				"region":   shared.OptionalString("Region of the cluster. Default: the provider's."),
				"role_arn": shared.OptionalString("Role to assume."),
				"mode":     shared.OptionalString("`token` (default) holds a token of 14 minutes. `exec` has the reader run the AWS CLI.", shared.OneOf("token", "exec")),
			}),
			"token":              shared.SensitiveString("A bearer token."),
			"client_certificate": shared.OptionalString("A client certificate, as PEM or base64 of PEM."),
			"client_key":         shared.SensitiveString("Key of `client_certificate`."),
			"exec":               shared.ExecAttribute(),
			"service_account": shared.OptionalObject("A token for an existing service account.", shared.Attributes{
				"name":      shared.RequiredString("Name of the service account."),
				"namespace": shared.OptionalString("Its namespace. Default: `default`."),
				"ttl":       shared.OptionalString("Life to ask for, at least `10m`. Default: `24h`, the most that EKS grants."),
				"cluster":   shared.ClusterAttribute("The cluster to ask. Default: the provider's."),
			}),
		}},
		"kubeconfig": schema.StringAttribute{Computed: true, Sensitive: true, Description: "The kubeconfig."},
		"issued_at":  shared.ComputedString("When it was made, in RFC 3339."),
		"expires_at": shared.ComputedString("When its credential ends, in RFC 3339. Null if that is not known."),
	}
}

func (m *issuedModel) request(d shared.Decoder) kubeconfig.Request {
	return kubeconfig.Request{
		ClusterName: m.ClusterName.ValueString(), Auth: shared.OrZero(shared.Object[kubeconfig.Auth](d, m.Auth)),
		Server: kubeconfig.Server{Endpoint: m.Endpoint.ValueString(), CA: m.CACertificate.ValueString()},
	}
}

func (m *issuedModel) issued() kubeconfig.Issued {
	issued := kubeconfig.Issued{Text: m.Kubeconfig.ValueString(), Server: kubeconfig.Server{Endpoint: m.Endpoint.ValueString(), CA: m.CACertificate.ValueString()}}
	// Null gives the zero time.
	issued.IssuedAt, _ = time.Parse(time.RFC3339, m.IssuedAt.ValueString())
	issued.ExpiresAt, _ = time.Parse(time.RFC3339, m.ExpiresAt.ValueString())
	return issued
}

func (m *issuedModel) subject() string { return "Kubeconfig of " + m.ClusterName.ValueString() }

// issue makes a new kubeconfig.
func (m *issuedModel) issue(d shared.Decoder, s *shared.Services) error {
	issued, err := issuer(s).Issue(d.Ctx, m.request(d))
	if err != nil {
		return err
	}
	if m.Endpoint.IsNull() || m.Endpoint.IsUnknown() {
		m.Endpoint = types.StringValue(issued.Endpoint)
	}
	if m.CACertificate.IsNull() || m.CACertificate.IsUnknown() {
		m.CACertificate = shared.NullIfEmpty(issued.CA)
	}
	m.Kubeconfig = types.StringValue(issued.Text)
	m.IssuedAt = timestamp(issued.IssuedAt)
	m.ExpiresAt = timestamp(issued.ExpiresAt)
	return nil
}

func timestamp(moment time.Time) types.String {
	if moment.IsZero() {
		return types.StringNull()
	}
	return types.StringValue(moment.UTC().Format(time.RFC3339))
}

func issuer(s *shared.Services) kubeconfig.Issuer {
	return kubeconfig.Issuer{AWS: s.AWS, Clusters: s.Clusters}
}

func (resourceType) Describe() lifecycle.Description {
	return lifecycle.Description{
		About:   "A kubeconfig that renews itself, and optionally a Secret that holds it.",
		AboutID: "The cluster's name.",
		Attributes: []shared.Attributes{issuedAttributes(), {
			"renew_before": shared.OptionalString("Plan a renewal once the credential is this close to its end. Default: two thirds of its life.", shared.IsDuration{}),
			"secret": shared.OptionalObject("Store it in a Secret, by default in Cluster API's form.", shared.Attributes{
				"namespace":      shared.OptionalString("Namespace of the Secret. Default: `default`."),
				"name":           shared.OptionalString("Its name. Default: `<cluster_name>-kubeconfig`."),
				"key":            shared.OptionalString("Its key. Default: `value`."),
				"labels":         shared.OptionalMap("Labels besides `cluster.x-k8s.io/cluster-name`."),
				"annotations":    shared.OptionalMap("Annotations."),
				"take_ownership": shared.OptionalBool("Overwrite a Secret that somebody else made. It takes once: only switching it on takes back a Secret that was lost."),
				"cluster":        shared.ClusterAttribute("The cluster that holds the Secret. Default: the provider's."),
			}),
		}},
	}
}
