package dns

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// IngressSource is capt_ingress_endpoint.
type IngressSource struct{ *shared.Services }

type ingressModel struct {
	shared.LookupModel
	Kind      types.String `tfsdk:"kind"`
	IPv4      types.List   `tfsdk:"ipv4"`
	IPv6      types.List   `tfsdk:"ipv6"`
	Hostnames types.List   `tfsdk:"hostnames"`
}

func (IngressSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "capt_ingress_endpoint"
}

func (IngressSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Description = "Waits for the outside address of a Service, Ingress or Gateway."
	resp.Schema.Attributes = shared.LookupAttributes(shared.Attributes{
		"kind":      shared.OptionalString("`Service` (default), `Ingress` or `Gateway`.", shared.OneOf("Service", "Ingress", "Gateway")),
		"namespace": shared.OptionalString("Its namespace. Default: `default`."),
		"found":     shared.ComputedBool("Whether it has an address."),
		"ipv4":      shared.ComputedStrings("Its IPv4 addresses."),
		"ipv6":      shared.ComputedStrings("Its IPv6 addresses."),
		"hostnames": shared.ComputedStrings("Its host names, such as an AWS load balancer's."),
	})
}

func (s IngressSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[ingressModel](d, req.Config)
	kind := cmp.Or(m.Kind.ValueString(), "Service")
	ref := kube.Ref{APIVersion: kube.AddressKinds[kind], Kind: kind, Namespace: cmp.Or(m.Namespace.ValueString(), "default"), Name: m.Name.ValueString()}
	var found kube.Addresses
	s.Look(d, m.LookupModel, "Ingress endpoint", func(cluster *kube.Cluster) (err error) {
		found, err = cluster.WaitForAddresses(ctx, ref, m.Optional.ValueBool(), m.Limit())
		return err
	})
	if d.OK() {
		m.Found = types.BoolValue(found.Found())
		m.IPv4 = shared.StringList(found.IPv4)
		m.IPv6 = shared.StringList(found.IPv6)
		m.Hostnames = shared.StringList(found.Hostnames)
		shared.SetState(d, &resp.State, m)
	}
}
