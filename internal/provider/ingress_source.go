package provider

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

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
