// Package provider configures the provider and registers its resources, which are in the packages below it.
package provider

import (
	"cmp"
	"context"
	"math"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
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

	"github.com/capt-project/terraform-provider-capt/internal/aws/eks"
	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/dns/azure"
	"github.com/capt-project/terraform-provider-capt/internal/dns/rfc2136"
	"github.com/capt-project/terraform-provider-capt/internal/dns/route53"
	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/helm/release"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
	"github.com/capt-project/terraform-provider-capt/internal/plan/planreport"
	"github.com/capt-project/terraform-provider-capt/internal/provider/addon"
	"github.com/capt-project/terraform-provider-capt/internal/provider/aws"
	dnsprovider "github.com/capt-project/terraform-provider-capt/internal/provider/dns"
	"github.com/capt-project/terraform-provider-capt/internal/provider/fastpath"
	"github.com/capt-project/terraform-provider-capt/internal/provider/helm"
	"github.com/capt-project/terraform-provider-capt/internal/provider/kubeconfig"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lookup"
	"github.com/capt-project/terraform-provider-capt/internal/provider/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/provider/object"
	"github.com/capt-project/terraform-provider-capt/internal/provider/patch"
	"github.com/capt-project/terraform-provider-capt/internal/provider/redacted"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
	"github.com/capt-project/terraform-provider-capt/internal/provider/workspace"
)

// Serve runs the provider until Terraform stops it.
func Serve(version string, debug bool) error {
	var options []tf6server.ServeOpt
	if debug {
		options = append(options, tf6server.WithManagedDebug())
	}
	server := NewServer(version, shared.OfThisProcess())
	return tf6server.Serve("registry.terraform.io/capt-project/capt", func() tfprotov6.ProviderServer { return server }, options...)
}

// NewServer returns the provider as one process of it would serve it.
func NewServer(version string, surroundings shared.Surroundings) tfprotov6.ProviderServer {
	return redacted.New(withFastPaths(newFramework(version, surroundings)))
}

func newFramework(version string, surroundings shared.Surroundings) (tfprotov6.ProviderServer, *shared.Services) {
	services := &shared.Services{Surroundings: surroundings}
	return providerserver.NewProtocol6(&captProvider{version: version, Services: services})(), services
}

func withFastPaths(framework tfprotov6.ProviderServer, services *shared.Services) tfprotov6.ProviderServer {
	return phaseWatcher{fastpath.New(framework, resources(services)), services}
}

// resources lists all resource types.
func resources(s *shared.Services) []resource.Resource {
	return []resource.Resource{
		helm.New(s), manifests.New(s), object.New(s), patch.New(s), addon.New(s), kubeconfig.New(s),
		dnsprovider.Resource{Services: s}, dnsprovider.Records{Services: s},
		aws.LinkedRole{Services: s}, aws.Cleanup{Services: s}, aws.Settings{Services: s}, aws.Drain{Services: s}, aws.FargateRestart{Services: s},
		aws.ReplacementGuard{Services: s}, aws.ClusterGuard{Services: s}, aws.ComputeGuard{Services: s},
	}
}

type captProvider struct {
	version string
	*shared.Services
}

type providerModel struct {
	Owner         types.String `tfsdk:"owner"`
	AcceptCluster types.List   `tfsdk:"accept_cluster"`
	PlanDiff      types.String `tfsdk:"plan_diff"`
	PlanReport    types.String `tfsdk:"plan_report"`
	StrictPlan    types.Bool   `tfsdk:"strict_plan"`
	Cluster       types.Object `tfsdk:"cluster"`
	Registries    types.List   `tfsdk:"registries"`
	AWS           types.Object `tfsdk:"aws"`
	DNS           types.Object `tfsdk:"dns"`
}

type dnsSettings struct {
	DefaultTTL uint32            `tfsdk:"default_ttl"`
	RFC2136    *rfc2136.Settings `tfsdk:"rfc2136"`
	Route53    *struct{}         `tfsdk:"route53"`
	Azure      *azure.Settings   `tfsdk:"azure"`
}

func (p *captProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "capt"
	resp.Version = p.version
}

func (p *captProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema.Description = "Helm releases, manifests, Flux add-ons, kubeconfigs and DNS records for clusters that are run unattended."
	resp.Schema.Attributes = shared.ForSchema[providerschema.Attribute](shared.Attributes{
		"cluster": shared.ClusterAttribute("The default cluster of every resource. Falls back to `KUBE_CONFIG_PATH` or `KUBE_CONFIG_PATHS` with `KUBE_CTX`, and to nothing else."),
		"accept_cluster": shared.OptionalStrings("The ids, as a refusal prints them, of clusters that take the place of those in state. " +
			"`CAPT_ACCEPT_CLUSTER` adds more, joined by commas."),
		"owner": shared.OptionalString("Names this state in the marks on its objects. Default: the workspace's name with a digest of where the backend stores the state, "+
			"or for local state of the working folder. No two states may share it.", stringvalidator.LengthAtLeast(1)),
		"plan_diff": shared.OptionalString("What a plan shows of a change in the cluster. `safe` (default): objects, fields, and contents that cannot have come from "+
			"the strings in your values or `yaml`. `full`: all contents but Secrets and what is declared sensitive. `off`: nothing.",
			shared.OneOf(string(diff.Safe), string(diff.Full), string(diff.Off))),
		"plan_report": shared.OptionalString("A folder in which each plan writes, as JSON and as Markdown, the change set of every resource that has work. " +
			"The reports of earlier commands are removed. Default: `CAPT_PLAN_REPORT`."),
		"strict_plan": shared.OptionalBool("Makes what the apply would fail on an error of the plan, and not a warning. " +
			"It is for reviewed pipelines: it can also stop a destroy, which starts with a plan. Default: `false`."),
		"aws": shared.OptionalObject("Access to AWS. What is left out comes from the AWS SDK's own chain.", shared.Attributes{
			"region":                   shared.OptionalString("Default region."),
			"profile":                  shared.OptionalString("Profile in the shared configuration."),
			"role_arn":                 shared.OptionalString("Role to assume."),
			"external_id":              shared.OptionalString("External id for each role that is assumed."),
			"session_name":             shared.OptionalString("Name of the roles' sessions. Default: one of the SDK's making."),
			"shared_credentials_files": shared.OptionalStrings("Credentials files to read."),
		}),
		"registries": shared.OptionalObjects("Logins to OCI registries and chart repositories, for every chart that has none of its own. They may be ephemeral, and are never in state.", shared.Attributes{
			"url":      shared.RequiredString("Such as `oci://ghcr.io` or `https://charts.example.com`. Of several for one host, the one with the longest matching path is used."),
			"username": shared.RequiredString("User name."),
			"password": schema.StringAttribute{Required: true, Sensitive: true, Description: "Password or token."},
		}),
		"dns": shared.OptionalObject("DNS back ends. Any number can be set.", dnsAttributes()),
	})
}

func dnsAttributes() shared.Attributes {
	return shared.Attributes{
		"default_ttl": schema.Int64Attribute{
			Optional: true, Description: "TTL of record sets that set none. Default: 300.",
			Validators: []validator.Int64{int64validator.Between(0, math.MaxInt32)},
		},
		"route53": shared.OptionalObject("Route 53's public and private zones, reached with `aws`. Write `route53 = {}`.", shared.Attributes{}),
		"rfc2136": shared.OptionalObject("A server that accepts dynamic updates, such as BIND.", shared.Attributes{
			"server":        shared.RequiredString("The primary server, as `host` or `host:port`."),
			"key_name":      shared.OptionalString("Name of the TSIG key."),
			"key_algorithm": shared.OptionalString("Algorithm of the key. Default: `hmac-sha256`."),
			"key_secret":    shared.SensitiveString("The key, in base64."),
		}),
		"azure": shared.OptionalObject("Azure's public and private zones. Without `client_secret` the Azure SDK's own chain logs in.", shared.Attributes{
			"subscription_id":           shared.RequiredString("Subscription that holds the zones."),
			"resource_group":            shared.OptionalString("Resource group to look in. Default: the whole subscription."),
			"tenant_id":                 shared.OptionalString("Tenant to log in to."),
			"client_id":                 shared.OptionalString("Service principal that `client_secret` belongs to."),
			"client_secret":             shared.SensitiveString("The service principal's secret."),
			"resource_manager_endpoint": shared.OptionalString("Resource Manager URL of a cloud other than the public one."),
			"authority_host":            shared.OptionalString("Login URL of a cloud other than the public one."),
		}),
	}
}

func (p *captProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var config providerModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	p.Run = claims.NewRun()
	p.Memories.Clear()
	p.Printed = &planreport.Printed{Root: p.CacheFolder, Command: p.Command}
	p.StateName = sync.OnceValue(func() shared.StateName { return p.NameState(config.Owner.ValueString()) })
	p.AcceptedClusters = acceptedClusters(shared.Elements[[]string](d, config.AcceptCluster), p.Getenv("CAPT_ACCEPT_CLUSTER"))
	p.PlanDiff = cmp.Or(diff.Mode(config.PlanDiff.ValueString()), diff.Safe)
	p.StrictPlan = config.StrictPlan.ValueBool()
	p.PlanReport = planreport.Folder{Path: cmp.Or(config.PlanReport.ValueString(), p.Getenv("CAPT_PLAN_REPORT")), Command: p.Command}
	shared.Report(d.Diags, "", p.PlanReport.Open())
	p.AWS = eks.New(shared.OrZero(shared.Object[eks.Settings](d, config.AWS)))
	p.AWSUnknown = !shared.IsKnown(ctx, config.AWS)
	fallback := shared.Object[kube.Access](d, config.Cluster)
	if config.Cluster.IsNull() {
		fallback = kube.AccessFromEnvironment(p.Getenv)
	}
	p.Clusters = kube.NewPool(p.AWS, fallback)
	p.Clusters.TrustsSecrets = p.IsSet(kube.TrustSecrets)
	p.ClusterUnknown = !shared.IsKnown(ctx, config.Cluster) || p.AWSUnknown && shared.OrZero(fallback).EKS != nil
	registries := chart.Registries(shared.Elements[[]chart.Registry](d, config.Registries))
	p.RegistriesUnknown = !shared.IsKnown(ctx, config.Registries)
	if !p.RegistriesUnknown {
		shared.Report(d.Diags, "", registries.Validate())
	}
	p.Releases = &release.Manager{Charts: chart.NewLoader(registries, p.AWS.RegistryLogin, chart.Cache{Root: p.CacheFolder, Command: p.Command})}

	settings := shared.OrZero(shared.Object[dnsSettings](d, config.DNS))
	p.DNSUnknown = !shared.IsKnown(ctx, config.DNS) || p.AWSUnknown && settings.Route53 != nil
	drivers, err := p.dnsDrivers(settings)
	p.DNS = dns.NewManager(drivers, settings.DefaultTTL)
	if !p.DNSUnknown {
		shared.Report(&resp.Diagnostics, "", err)
	}
}

func acceptedClusters(configured []string, joinedByCommas string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(configured, ",")+","+joinedByCommas, ",", " "))
}

func (p *captProvider) dnsDrivers(settings dnsSettings) (drivers map[string]dns.Driver, err error) {
	drivers = map[string]dns.Driver{}
	if settings.Route53 != nil {
		drivers["route53"] = route53.New(p.AWS.GlobalConfig)
	}
	if settings.RFC2136 != nil {
		drivers["rfc2136"], err = rfc2136.New(*settings.RFC2136)
		if err != nil {
			return nil, err
		}
	}
	if settings.Azure != nil {
		drivers["azure"], err = azure.New(*settings.Azure)
	}
	return drivers, err
}

func (p *captProvider) Resources(context.Context) []func() resource.Resource {
	return constructors(resources(p.Services)...)
}

func (p *captProvider) DataSources(context.Context) []func() datasource.DataSource {
	return constructors[datasource.DataSource](
		dnsprovider.IngressSource{Services: p.Services}, workspace.StatusSource{Services: p.Services}, workspace.MigrationSource{},
		lookup.Object{Services: p.Services}, lookup.Objects{Services: p.Services}, helm.Template{Services: p.Services},
	)
}

func (p *captProvider) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return constructors[ephemeral.EphemeralResource](kubeconfig.Ephemeral{Services: p.Services}, lookup.EphemeralObject{Services: p.Services})
}

// constructors serves values that hold nothing but the shared services.
func constructors[T any](values ...T) []func() T {
	all := make([]func() T, len(values))
	for i, value := range values {
		all[i] = func() T { return value }
	}
	return all
}
