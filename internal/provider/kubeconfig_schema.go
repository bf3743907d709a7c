package provider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	ephemeralschema "github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kubeconfig"
)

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

func issuedAttributes() attributes {
	const lookedUp = " Looked up for `auth.eks` and `auth.service_account` if left out."
	return attributes{
		"cluster_name":   requiredString("Name of the cluster."),
		"endpoint":       schema.StringAttribute{Optional: true, Computed: true, Description: "URL of the API server." + lookedUp},
		"ca_certificate": schema.StringAttribute{Optional: true, Computed: true, Description: "Its CA, as PEM or base64 of PEM." + lookedUp},
		"auth": schema.SingleNestedAttribute{Required: true, Description: "The credential. Set one kind.", Attributes: attributes{
			"eks": optionalObject("The AWS identity of the provider.", attributes{
				"region":   optionalString("Region of the cluster. Default: the provider's."),
				"role_arn": optionalString("Role to assume."),
				"mode":     optionalString("`token` (default) holds a token of 14 minutes. `exec` has the reader run the AWS CLI.", oneOf("token", "exec")),
			}),
			"token":              sensitiveString("A bearer token."),
			"client_certificate": optionalString("A client certificate, as PEM or base64 of PEM."),
			"client_key":         sensitiveString("Key of `client_certificate`."),
			"exec":               execAttribute(),
			"service_account": optionalObject("A token for an existing service account.", attributes{
				"name":      requiredString("Name of the service account."),
				"namespace": optionalString("Its namespace. Default: `default`."),
				"ttl":       optionalString("Life to ask for, at least `10m`. Default: `24h`, the most that EKS grants."),
				"cluster":   clusterAttribute("The cluster to ask. Default: the provider's."),
			}),
		}},
		"kubeconfig": schema.StringAttribute{Computed: true, Sensitive: true, Description: "The kubeconfig."},
		"issued_at":  computedString("When it was made, in RFC 3339."),
		"expires_at": computedString("When its credential ends, in RFC 3339. Null if that is not known."),
	}
}

func (m *issuedModel) request(d decoder) kubeconfig.Request {
	return kubeconfig.Request{
		ClusterName: m.ClusterName.ValueString(), Auth: orZero(object[kubeconfig.Auth](d, m.Auth)),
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

// issue makes a new kubeconfig and tells whether that succeeded.
func (m *issuedModel) issue(d decoder, s *services) bool {
	issued, err := s.issuer().Issue(d.ctx, m.request(d))
	if report(d.diags, m.subject(), err) {
		return false
	}
	if m.Endpoint.IsNull() || m.Endpoint.IsUnknown() {
		m.Endpoint = types.StringValue(issued.Endpoint)
	}
	if m.CACertificate.IsNull() || m.CACertificate.IsUnknown() {
		m.CACertificate = nullIfEmpty(issued.CA)
	}
	m.Kubeconfig, m.IssuedAt, m.ExpiresAt = types.StringValue(issued.Text), timestamp(issued.IssuedAt), timestamp(issued.ExpiresAt)
	return true
}

func timestamp(moment time.Time) types.String {
	if moment.IsZero() {
		return types.StringNull()
	}
	return types.StringValue(moment.UTC().Format(time.RFC3339))
}

func (s *services) issuer() kubeconfig.Issuer {
	return kubeconfig.Issuer{AWS: s.aws, Clusters: s.clusters}
}

func (kubeconfigResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "capt_kubeconfig"
}

func (kubeconfigResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "A kubeconfig that renews itself, and optionally a Secret that holds it."
	resp.Schema.Attributes = withLifecycle("The cluster's name.", issuedAttributes(), attributes{
		"renew_before": optionalString("Plan a renewal once the credential is this close to its end. Default: two thirds of its life.", isDuration{}),
		"secret": optionalObject("Store it in a Secret, by default in Cluster API's form.", attributes{
			"namespace":      optionalString("Namespace of the Secret. Default: `default`."),
			"name":           optionalString("Its name. Default: `<cluster_name>-kubeconfig`."),
			"key":            optionalString("Its key. Default: `value`."),
			"labels":         optionalMap("Labels besides `cluster.x-k8s.io/cluster-name`."),
			"annotations":    optionalMap("Annotations."),
			"take_ownership": optionalBool("Overwrite a Secret that somebody else made."),
			"cluster":        clusterAttribute("The cluster that holds the Secret. Default: the provider's."),
		}),
	})
}

type kubeconfigEphemeral struct{ *services }

func (kubeconfigEphemeral) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = "capt_kubeconfig"
}

func (kubeconfigEphemeral) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema.Description = "A fresh kubeconfig for each run, which reaches neither plan nor state. Needs Terraform 1.10."
	resp.Schema.Attributes = forSchema[ephemeralschema.Attribute](issuedAttributes())
}

func (e kubeconfigEphemeral) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	if config := new(issuedModel); d.ok(req.Config.Get(ctx, config)) && config.issue(d, e.services) {
		d.ok(resp.Result.Set(ctx, config))
	}
}
