package dns_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/azurefake"
)

func azureBackend() string {
	return fmt.Sprintf("azure = { subscription_id = %q, tenant_id = %q, client_id = %q, client_secret = %q, resource_manager_endpoint = %[5]q, authority_host = %[5]q }",
		azurefake.Subscription, azurefake.Tenant, azurefake.ClientID, azurefake.ClientSecret, fixture.Env.AzureURL)
}

func TestDNSLifecycle(t *testing.T) {
	fixture.OneCLI(t, testenv.OpenTofu, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewWith(t, cli)
		f.UseDNS(f.RFC2136(f.BIND().Address))
		f.Record("NS.example.test", "AAAA", `rdata = ["2001:db8::1", "2001:db8::2"]`, "ttl = 0")
		f.Settles()
		f.Record(strings.ToUpper(f.NS)+".Example.Test.", "aaaa", `rdata = ["2001:DB8:0::2", "2001:0db8::1"]`, "ttl = 300")
		f.Quiet()

		f.Check(f.BIND().Add(testenv.Zone, f.Expand("NS.example.test. 60 AAAA 2001:db8::3")))
		f.Plans(`- "2001:db8::3"`, "ttl = 60 -> 300")
		f.Settles("Warning: Replaced values of NS.example.test/AAAA that this resource had not written: [2001:db8::3]")
		f.Resolves("NS.example.test", "AAAA", "300 2001:db8::1, 300 2001:db8::2")

		f.Record("NS.example.test", "CNAME", `rdata = ["target.example"]`)
		f.Settles("0 destroyed")
		f.Succeeds("state rm capt_dns_record_set.this")
		f.Fails("import capt_dns_record_set.this NS.example.test/A", "has no such set")
		f.Succeeds("import capt_dns_record_set.this NS.example.test/CNAME")
		f.Settles("0 changed")
		f.Succeeds("destroy")
		f.Resolves("NS.example.test", "CNAME", "")
	})
}

func TestDNSIsBestEffort(t *testing.T) {
	f := fixture.New(t)
	zone := fixture.Env.AWS.Route53.AddZone(f.NS+".test", false)
	f.UseDNS("route53 = {}")
	fixture.Env.AWS.Route53.Deny(zone, true)
	f.Record("app.NS.test", "A", `rdata = ["192.0.2.1"]`, "strict = true")
	f.Fails("apply", "AccessDenied")
	f.Record("app.NS.test", "A", `rdata = ["192.0.2.1"]`)
	f.Succeeds("apply", "Warning: DNS record app.NS.test is pending", `status = "pending"`)
	f.Plans()
	fixture.Env.AWS.Route53.Deny(zone, false)
	f.Settles(`status = "applied"`)
	fixture.Env.AWS.Route53.Deny(zone, true)
	f.Succeeds("destroy", "Warning: DNS record app.NS.test A [192.0.2.1] in zone NS.test is left behind")
}

func TestDNSServerThatIsDown(t *testing.T) {
	f := fixture.New(t)
	up := f.RFC2136(f.BIND().Address)
	down := f.RFC2136(testenv.FreeAddress())
	with := func(backend string, attributes ...string) {
		f.UseDNS(backend)
		f.Record("NS.example.test", "A", append(attributes, `rdata = ["192.0.2.1"]`)...)
	}
	with(down)
	f.Succeeds("apply", "does not answer", `status = "pending"`, "!"+f.BIND().KeySecret)
	with(up)
	f.Settles()
	with(down)
	f.Exits(0, "plan -detailed-exitcode", "not refreshed")
	with(up, "strict = true")
	f.Settles()
	with(down, "strict = true")
	f.Fails("plan", "does not answer")
	f.Fails("destroy -refresh=false", "does not answer")
}

func TestDNSDryRun(t *testing.T) {
	f := fixture.New(t)
	f.UseDNS(f.RFC2136(f.BIND().Address), "default_ttl = 120")
	f.Record("NS.example.test", "A", `rdata = ["192.0.2.1"]`, "dry_run = true")
	f.Settles(`status = "dry_run"`, "create NS.example.test A ttl 120 [192.0.2.1]")
	f.Resolves("NS.example.test", "A", "")
	f.Record("NS.example.test", "A", `rdata = ["192.0.2.1"]`)
	f.Settles()
	f.Record("other.NS.example.test", "A", `rdata = ["192.0.2.2"]`, "dry_run = true")
	f.Settles("delete NS.example.test A ttl 120 [192.0.2.1]")
	f.Succeeds("destroy", "is left behind")
	f.Resolves("NS.example.test", "A", "120 192.0.2.1")
}

func TestDNSSharedAndEmptySets(t *testing.T) {
	f := fixture.New(t)
	f.UseDNS(f.RFC2136(f.BIND().Address))
	f.Check(f.BIND().Add(testenv.Zone, f.Expand(`NS.example.test. 60 TXT "their" "parts"`)))
	f.Config(`resource "capt_dns_record_set" "this" {
		count       = 3
		fqdn        = "NS.example.test"
		type        = "TXT"
		rdata       = ["ours ${count.index}"]
		ttl         = 100 + count.index
		on_conflict = "merge"
	}`)
	f.Settles()
	f.Resolves("NS.example.test", "TXT", `60 "ours 0", 60 "ours 1", 60 "ours 2", 60 "their" "parts"`)
	f.Succeeds("destroy")
	f.Resolves("NS.example.test", "TXT", `60 "their" "parts"`)

	f.Record("NS.example.test", "TXT", "rdata = []", `on_conflict = "fail"`)
	f.Fails("apply", `holds ["theirparts"], which this resource did not write`)
	f.Record("NS.example.test", "TXT", "rdata = []")
	f.Settles()
	f.Check(f.BIND().Add(testenv.Zone, f.Expand(`NS.example.test. 60 TXT "again"`)))
	f.Settles()
	f.Resolves("NS.example.test", "TXT", "")
}

func TestDNSZoneChoice(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.UseDNS("route53 = {}", azureBackend(), f.RFC2136(f.BIND().Address))
	const rdata = `rdata = ["192.0.2.1"]`
	public := fixture.Env.AWS.Route53.AddZone(f.Expand("NS.example.test"), false)
	f.Record("app.NS.example.test", "A", rdata)
	f.Settles(`zone = "NS.example.test"`)

	private := fixture.Env.Azure.AddZone(f.Expand("NS.example.test"), true)
	f.Record("app.NS.example.test", "A", rdata, "ttl = 60")
	f.Fails("apply", "fits several zones", public, private)
	f.Record("app.NS.example.test", "A", rdata, fmt.Sprintf("zone_hint = %q", private))
	f.Settles()
	f.Equal(fmt.Sprint(fixture.Env.AWS.Route53.Lookup(public, f.Expand("app.NS.example.test"), "A")), "[]")
	f.Record("app.NS.example.test", "A", rdata, `zone_hint = "example.test"`)
	f.Settles()
	f.Resolves("app.NS.example.test", "A", "300 192.0.2.1")

	f.Record("app.NS.example.test", "A", rdata, `zone_hint = "other.test"`)
	f.Fails("plan", "zone_hint: zone other.test does not contain")
	f.Record("app.example.test", "A", rdata, fmt.Sprintf("zone_hint = %q", public))
	f.Fails("apply", "no zone with id")
	f.Record("example.test", "CNAME", `rdata = ["a.example"]`)
	f.Fails("apply", "a CNAME cannot stand at the apex")
}

func TestDNSAlias(t *testing.T) {
	f := fixture.New(t)
	zone := fixture.Env.AWS.Route53.AddZone(f.NS+".test", false)
	f.UseDNS("route53 = {}")
	f.Record("NS.test", "A")
	f.Fails("validate", "set either rdata or alias")
	f.Record("NS.test", "A", `alias = { name = "LB.elb.example", zone_id = "Z35SXDOTRQ7X7K" }`)
	f.Settles()
	f.Equal(fmt.Sprint(fixture.Env.AWS.Route53.Lookup(zone, f.NS+".test", "A")), "[alias {Z35SXDOTRQ7X7K lb.elb.example. false}]")
	f.Succeeds("state rm capt_dns_record_set.this")
	f.Succeeds("import capt_dns_record_set.this NS.test/A")
	f.Settles("0 changed")
	f.Record("NS.test", "A", `rdata = ["192.0.2.1"]`)
	f.Settles("!Warning:")
}

func TestIngressExamplePointsANameAtAService(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.Check(f.Project.CopyCheckout(fixture.Env.Root, "examples/ingress-dns"))
	f.Write("terraform.tfvars", fmt.Sprintf("kubeconfig_path = %q\nserver = %q\nkey_name = %q\nkey_secret = %q\nfqdn = \"NS.example.test\"\n"+
		"service = { namespace = \"NS\", name = \"ingress\" }", f.Cluster.Kubeconfig, f.BIND().Address, f.BIND().KeyName, f.BIND().KeySecret))
	f.Kubectl("create service loadbalancer ingress --tcp=80")
	f.Init()
	apply := f.Start("apply")
	f.Patch("service/ingress --subresource=status", `{"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.7"}, {"ip": "2001:db8::7"}]}}}`)
	f.Ended(apply, 0)
	f.Quiet()
	f.Resolves("NS.example.test", "A", "300 192.0.2.7")
	f.Resolves("NS.example.test", "AAAA", "300 2001:db8::7")
	f.Kubectl("delete service ingress")
	f.Succeeds("destroy")
	f.Resolves("NS.example.test", "A", "")
}

func TestIngressEndpointKinds(t *testing.T) {
	f := fixture.New(t)
	f.InstallCRDs(testenv.Gateways)
	endpoint := func(kind string, attributes ...string) {
		f.Config("data \"capt_ingress_endpoint\" \"this\" {\nkind = %q\nnamespace = \"NS\"\nname = \"one\"\ntimeout = 1\n%s\n}\n"+
			`output "all" { value = jsonencode([data.capt_ingress_endpoint.this.found, data.capt_ingress_endpoint.this.ipv4, data.capt_ingress_endpoint.this.hostnames]) }`,
			kind, strings.Join(attributes, "\n"))
	}
	endpoint("Ingress")
	f.Fails("plan", "Ingress NS/one does not exist")
	f.Kubectl("create ingress one --rule=/=web:80")
	f.Fails("plan", "Ingress NS/one has no address")
	endpoint("Ingress", "optional = true")
	f.Succeeds("apply", "[false,[],[]]")
	f.Patch("ingress/one --subresource=status", `{"status": {"loadBalancer": {"ingress": [{"hostname": "lb.example"}]}}}`)
	f.Succeeds("apply", `[true,[],[\"lb.example\"]]`)
	f.KubeApply("{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: one}}")
	f.Patch("gateway/one --subresource=status", `{"status": {"addresses": [{"value": "192.0.2.1"}, {"type": "NamedAddress", "value": "pool"}]}}`)
	endpoint("Gateway")
	f.Succeeds("apply", `[true,[\"192.0.2.1\"],[]]`)
}

func TestDNSRespelledWithValuesKnownOnlyAtApply(t *testing.T) {
	f := fixture.New(t)
	f.UseDNS(f.RFC2136(f.BIND().Address))
	for generation, fqdn := range []string{"NS.example.test", "NS.Example.Test."} {
		f.Write("values.tf", fmt.Sprintf("resource \"terraform_data\" \"address\" {\ninput = \"192.0.2.1\"\ntriggers_replace = %d\n}", generation))
		f.Record(fqdn, "A", "rdata = [terraform_data.address.output]")
		f.Settles()
	}
	// The same text is another value once the type changes.
	f.Record("NS.example.test", "CNAME", `rdata = ["target.example"]`)
	f.Settles()
	f.Record("NS.example.test", "TXT", `rdata = ["Target.Example."]`)
	f.Settles()
	f.Resolves("NS.example.test", "TXT", `300 "Target.Example."`)
}

// TestDNSLookalikeIsCheckedToo has a bad set follow a good one, with values that only the plan knows.
func TestDNSLookalikeIsCheckedToo(t *testing.T) {
	f := fixture.New(t)
	f.UseDNS("route53 = {}")
	const good = "count = 1\nfqdn = \"NS.example.test\"\ntype = \"A\"\nrdata = [\"192.0.2.1\"]\nttl = 60\non_conflict = \"fail\"\n"
	for _, c := range []struct{ good, bad, want string }{
		{`"192.0.2.1"`, `"not an address ${count.index}"`, "rdata: "},
		{"60", "count.index - 1", "ttl value must be between"},
		{`"fail"`, `"other${count.index}"`, "on_conflict value must be one of"},
		{`"NS.example.test"`, "[null][count.index]", "Missing Configuration for Required Attribute"},
	} {
		f.Config("resource \"capt_dns_record_set\" \"good\" {\n%s}\nresource \"capt_dns_record_set\" \"bad\" {\n%sdepends_on = [capt_dns_record_set.good]\n}",
			good, strings.Replace(good, c.good, c.bad, 1))
		f.Succeeds("validate")
		f.Fails("plan", c.want)
	}
}
