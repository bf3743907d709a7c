// Package provider holds the schemas, and translates between Terraform and the feature packages.
package provider

import (
	"context"
	"math"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	providerschema "github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/dns/azure"
	"github.com/capt-project/terraform-provider-capt/internal/dns/rfc2136"
	"github.com/capt-project/terraform-provider-capt/internal/dns/route53"
	"github.com/capt-project/terraform-provider-capt/internal/eks"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/release"
)

// Serve runs the provider until Terraform stops it.
func Serve(version string, debug bool) error {
	shared := &services{}
	server := &shortcuts{
		ProviderServer: providerserver.NewProtocol6(&captProvider{version: version, services: shared})(),
		settlers:       map[string]settler{helmType: helmResource{shared}, dnsType: dnsResource{shared}},
	}
	var options []tf6server.ServeOpt
	if debug {
		options = append(options, tf6server.WithManagedDebug())
	}
	return tf6server.Serve("registry.terraform.io/capt-project/capt", func() tfprotov6.ProviderServer { return server }, options...)
}

// services is what all resources share. Configure fills it in, and does no I/O.
type services struct {
	aws      *eks.AWS
	clusters *kube.Pool
	charts   *release.Charts
	releases release.Observer
	dns      *dns.Manager
	// Parts of the configuration that depend on resources not yet created.
	awsUnknown, clusterUnknown, dnsUnknown bool
}

type captProvider struct {
	version string
	*services
}

type providerModel struct {
	Cluster types.Object `tfsdk:"cluster"`
	AWS     types.Object `tfsdk:"aws"`
	DNS     types.Object `tfsdk:"dns"`
}

type dnsSettings struct {
	DefaultTTL uint32            `tfsdk:"default_ttl"`
	RFC2136    *rfc2136.Settings `tfsdk:"rfc2136"`
	Route53    *struct{}         `tfsdk:"route53"`
	Azure      *azure.Settings   `tfsdk:"azure"`
}

func (p *captProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "capt", p.version
}

func (p *captProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema.Description = "Helm releases, manifests, Flux add-ons, kubeconfigs and DNS records for clusters that are run unattended."
	resp.Schema.Attributes = forSchema[providerschema.Attribute](attributes{
		"cluster": clusterAttribute("The default cluster of every resource. Falls back to `KUBE_CONFIG_PATH` and `KUBE_CTX`, and to nothing else."),
		"aws": optionalObject("Access to AWS. What is left out comes from the AWS SDK's own chain.", attributes{
			"region":                   optionalString("Default region."),
			"profile":                  optionalString("Profile in the shared configuration."),
			"role_arn":                 optionalString("Role to assume."),
			"shared_credentials_files": optionalStrings("Credentials files to read."),
		}),
		"dns": optionalObject("DNS back ends. Any number can be set.", dnsAttributes()),
	})
}

func dnsAttributes() attributes {
	return attributes{
		"default_ttl": schema.Int64Attribute{
			Optional: true, Description: "TTL of record sets that set none. Default: 300.",
			Validators: []validator.Int64{int64validator.Between(0, math.MaxInt32)},
		},
		"route53": optionalObject("Route 53's public and private zones, reached with `aws`. Write `route53 = {}`.", attributes{}),
		"rfc2136": optionalObject("A server that accepts dynamic updates, such as BIND.", attributes{
			"server":        requiredString("The primary server, as `host` or `host:port`."),
			"key_name":      optionalString("Name of the TSIG key."),
			"key_algorithm": optionalString("Algorithm of the key. Default: `hmac-sha256`."),
			"key_secret":    sensitiveString("The key, in base64."),
		}),
		"azure": optionalObject("Azure's public and private zones. Without `client_secret` the Azure SDK's own chain logs in.", attributes{
			"subscription_id":           requiredString("Subscription that holds the zones."),
			"resource_group":            optionalString("Resource group to look in. Default: the whole subscription."),
			"tenant_id":                 optionalString("Tenant to log in to."),
			"client_id":                 optionalString("Service principal that `client_secret` belongs to."),
			"client_secret":             sensitiveString("The service principal's secret."),
			"resource_manager_endpoint": optionalString("Resource Manager URL of a cloud other than the public one."),
			"authority_host":            optionalString("Login URL of a cloud other than the public one."),
		}),
	}
}

func (p *captProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var config providerModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); resp.Diagnostics.HasError() {
		return
	}
	d := decoder{ctx, &resp.Diagnostics}
	p.aws, p.awsUnknown = eks.New(orZero(object[eks.Settings](d, config.AWS))), !isKnown(ctx, config.AWS)
	fallback := object[kube.Access](d, config.Cluster)
	if config.Cluster.IsNull() {
		fallback = kube.AccessFromEnvironment()
	}
	p.clusters = kube.NewPool(p.aws, fallback)
	p.clusterUnknown = !isKnown(ctx, config.Cluster) || p.awsUnknown && orZero(fallback).EKS != nil
	p.charts = release.NewCharts(p.aws.RegistryLogin)

	settings := orZero(object[dnsSettings](d, config.DNS))
	p.dnsUnknown = !isKnown(ctx, config.DNS) || p.awsUnknown && settings.Route53 != nil
	drivers, err := p.dnsDrivers(settings)
	if p.dns = dns.NewManager(drivers, settings.DefaultTTL); !p.dnsUnknown {
		report(&resp.Diagnostics, "", err)
	}
}

func (p *captProvider) dnsDrivers(settings dnsSettings) (drivers map[string]dns.Driver, err error) {
	drivers = map[string]dns.Driver{}
	if settings.Route53 != nil {
		drivers["route53"] = route53.New(p.aws.GlobalConfig)
	}
	if settings.RFC2136 != nil {
		if drivers["rfc2136"], err = rfc2136.New(*settings.RFC2136); err != nil {
			return nil, err
		}
	}
	if settings.Azure != nil {
		drivers["azure"], err = azure.New(*settings.Azure)
	}
	return drivers, err
}

func (p *captProvider) Resources(context.Context) []func() resource.Resource {
	return constructors[resource.Resource](
		helmResource{p.services}, manifestsResource{p.services}, addonResource{p.services}, kubeconfigResource{p.services},
		dnsResource{p.services}, linkedRoleResource{p.services}, guardResource{},
	)
}

func (p *captProvider) DataSources(context.Context) []func() datasource.DataSource {
	return constructors[datasource.DataSource](ingressSource{p.services}, workspaceSource{p.services}, migrationSource{})
}

func (p *captProvider) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return constructors[ephemeral.EphemeralResource](kubeconfigEphemeral{p.services})
}

// constructors serves values that hold nothing but the shared services.
func constructors[T any](values ...T) []func() T {
	all := make([]func() T, len(values))
	for i, value := range values {
		all[i] = func() T { return value }
	}
	return all
}
