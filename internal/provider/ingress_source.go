package provider

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	sourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/eks"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// lookupModel is what the data sources that read one object share.
type lookupModel struct {
	Name      types.String `tfsdk:"name"`
	Namespace types.String `tfsdk:"namespace"`
	Timeout   types.Int64  `tfsdk:"timeout"`
	Optional  types.Bool   `tfsdk:"optional"`
	Cluster   types.Object `tfsdk:"cluster"`
	Found     types.Bool   `tfsdk:"found"`
}

func lookupAttributes(own attributes) map[string]sourceschema.Attribute {
	own["name"] = requiredString("Name of the object.")
	own["timeout"] = schema.Int64Attribute{Optional: true, Validators: countRange, Description: "Seconds to wait. 0 looks once. Default: 300."}
	own["optional"] = optionalBool("Give `found = false` rather than an error if it is missing. A destroy reads data sources too.")
	own["cluster"] = clusterAttribute(ownCluster)
	return forSchema[sourceschema.Attribute](own)
}

const defaultLookupTimeout = 5 * time.Minute

func (m lookupModel) timeout() time.Duration {
	if m.Timeout.IsNull() {
		return defaultLookupTimeout
	}
	return max(seconds(m.Timeout), time.Nanosecond)
}

// look runs read in the cluster and tells whether there is a result. An optional object is missing with its cluster.
func (s *services) look(d decoder, m lookupModel, subject string, read func(*kube.Cluster) error) bool {
	access := object[kube.Access](d, m.Cluster)
	if !s.canConnect(access) {
		return !report(d.diags, subject, errors.New("the provider's configuration is not known yet; add depends_on for the cluster, so that this is read during apply"))
	}
	cluster, err := s.clusters.Connect(d.ctx, access)
	if err == nil {
		err = read(cluster)
	}
	if gone := new(eks.NotFoundError); m.Optional.ValueBool() && errors.As(err, &gone) {
		warn(d.diags, subject, err.Error())
		return true
	}
	return !report(d.diags, subject, err)
}

type ingressSource struct{ *services }

type ingressModel struct {
	lookupModel
	Kind      types.String `tfsdk:"kind"`
	IPv4      types.List   `tfsdk:"ipv4"`
	IPv6      types.List   `tfsdk:"ipv6"`
	Hostnames types.List   `tfsdk:"hostnames"`
}

func (ingressSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "capt_ingress_endpoint"
}

func (ingressSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Description = "Waits for the outside address of a Service, Ingress or Gateway."
	resp.Schema.Attributes = lookupAttributes(attributes{
		"kind":      optionalString("`Service` (default), `Ingress` or `Gateway`.", oneOf("Service", "Ingress", "Gateway")),
		"namespace": optionalString("Its namespace. Default: `default`."),
		"found":     computedBool("Whether it has an address."),
		"ipv4":      computedStrings("Its IPv4 addresses."),
		"ipv6":      computedStrings("Its IPv6 addresses."),
		"hostnames": computedStrings("Its host names, such as an AWS load balancer's."),
	})
}

func (s ingressSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var m ingressModel
	if !d.ok(req.Config.Get(ctx, &m)) {
		return
	}
	kind := cmp.Or(m.Kind.ValueString(), "Service")
	ref := kube.Ref{APIVersion: kube.AddressKinds[kind], Kind: kind, Namespace: cmp.Or(m.Namespace.ValueString(), "default"), Name: m.Name.ValueString()}
	var found kube.Addresses
	if s.look(d, m.lookupModel, "Ingress endpoint", func(cluster *kube.Cluster) (err error) {
		found, err = cluster.WaitForAddresses(ctx, ref, m.Optional.ValueBool(), m.timeout())
		return err
	}) {
		m.Found, m.IPv4, m.IPv6, m.Hostnames = types.BoolValue(found.Found()), stringList(found.IPv4), stringList(found.IPv6), stringList(found.Hostnames)
		d.ok(resp.State.Set(ctx, &m))
	}
}
