package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/azurefake"
)

func azureBackend() string {
	return fmt.Sprintf("azure = { subscription_id = %q, tenant_id = %q, client_id = %q, client_secret = %q, resource_manager_endpoint = %[5]q, authority_host = %[5]q }",
		azurefake.Subscription, azurefake.Tenant, azurefake.ClientID, azurefake.ClientSecret, env.AzureURL)
}

func TestDNSLifecycle(t *testing.T) {
	oneCLI(t, testenv.OpenTofu, func(t *testing.T, cli testenv.Tool) {
		f := newFixtureWith(t, cli)
		f.useDNS(f.rfc2136(f.bind().Address))
		f.record("NS.example.test", "AAAA", `rdata = ["2001:db8::1", "2001:db8::2"]`, "ttl = 0")
		f.settles()
		f.record(strings.ToUpper(f.ns)+".Example.Test.", "aaaa", `rdata = ["2001:DB8:0::2", "2001:0db8::1"]`, "ttl = 300")
		f.quiet()

		f.check(f.bind().Add(testenv.Zone, f.expand("NS.example.test. 60 AAAA 2001:db8::3")))
		f.plans(`- "2001:db8::3"`, "ttl = 60 -> 300")
		f.settles("Warning: Replaced values of NS.example.test/AAAA that this resource had not written: [2001:db8::3]")
		f.resolves("NS.example.test", "AAAA", "300 2001:db8::1, 300 2001:db8::2")

		f.record("NS.example.test", "CNAME", `rdata = ["target.example"]`)
		f.settles("0 destroyed")
		f.succeeds("state rm capt_dns_record_set.this")
		f.fails("import capt_dns_record_set.this NS.example.test/A", "has no such set")
		f.succeeds("import capt_dns_record_set.this NS.example.test/CNAME")
		f.settles("0 changed")
		f.succeeds("destroy")
		f.resolves("NS.example.test", "CNAME", "")
	})
}

func TestDNSIsBestEffort(t *testing.T) {
	f := newFixture(t)
	zone := env.AWS.Route53.AddZone(f.ns+".test", false)
	f.useDNS("route53 = {}")
	env.AWS.Route53.Deny(zone, true)
	f.record("app.NS.test", "A", `rdata = ["192.0.2.1"]`, "strict = true")
	f.fails("apply", "AccessDenied")
	f.record("app.NS.test", "A", `rdata = ["192.0.2.1"]`)
	f.succeeds("apply", "Warning: DNS record app.NS.test is pending", `status = "pending"`)
	f.plans()
	env.AWS.Route53.Deny(zone, false)
	f.settles(`status = "applied"`)
	env.AWS.Route53.Deny(zone, true)
	f.succeeds("destroy", "Warning: DNS record app.NS.test A [192.0.2.1] in zone NS.test is left behind")
}

func TestDNSServerThatIsDown(t *testing.T) {
	f := newFixture(t)
	up := f.rfc2136(f.bind().Address)
	down := f.rfc2136(testenv.FreeAddress())
	with := func(backend string, attributes ...string) {
		f.useDNS(backend)
		f.record("NS.example.test", "A", append(attributes, `rdata = ["192.0.2.1"]`)...)
	}
	with(down)
	f.succeeds("apply", "does not answer", `status = "pending"`, "!"+f.bind().KeySecret)
	with(up)
	f.settles()
	with(down)
	f.exits(0, "plan -detailed-exitcode", "not refreshed")
	with(up, "strict = true")
	f.settles()
	with(down, "strict = true")
	f.fails("plan", "does not answer")
	f.fails("destroy -refresh=false", "does not answer")
}

func TestDNSDryRun(t *testing.T) {
	f := newFixture(t)
	f.useDNS(f.rfc2136(f.bind().Address), "default_ttl = 120")
	f.record("NS.example.test", "A", `rdata = ["192.0.2.1"]`, "dry_run = true")
	f.settles(`status = "dry_run"`, "create NS.example.test A ttl 120 [192.0.2.1]")
	f.resolves("NS.example.test", "A", "")
	f.record("NS.example.test", "A", `rdata = ["192.0.2.1"]`)
	f.settles()
	f.record("other.NS.example.test", "A", `rdata = ["192.0.2.2"]`, "dry_run = true")
	f.settles("delete NS.example.test A ttl 120 [192.0.2.1]")
	f.succeeds("destroy", "is left behind")
	f.resolves("NS.example.test", "A", "120 192.0.2.1")
}

func TestDNSSharedAndEmptySets(t *testing.T) {
	f := newFixture(t)
	f.useDNS(f.rfc2136(f.bind().Address))
	f.check(f.bind().Add(testenv.Zone, f.expand(`NS.example.test. 60 TXT "their" "parts"`)))
	f.config(`resource "capt_dns_record_set" "this" {
		count       = 3
		fqdn        = "NS.example.test"
		type        = "TXT"
		rdata       = ["ours ${count.index}"]
		ttl         = 100 + count.index
		on_conflict = "merge"
	}`)
	f.settles()
	f.resolves("NS.example.test", "TXT", `60 "ours 0", 60 "ours 1", 60 "ours 2", 60 "their" "parts"`)
	f.succeeds("destroy")
	f.resolves("NS.example.test", "TXT", `60 "their" "parts"`)

	f.record("NS.example.test", "TXT", "rdata = []", `on_conflict = "fail"`)
	f.fails("apply", `holds ["theirparts"], which this resource did not write`)
	f.record("NS.example.test", "TXT", "rdata = []")
	f.settles()
	f.check(f.bind().Add(testenv.Zone, f.expand(`NS.example.test. 60 TXT "again"`)))
	f.settles()
	f.resolves("NS.example.test", "TXT", "")
}

func TestDNSZoneChoice(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.useDNS("route53 = {}", azureBackend(), f.rfc2136(f.bind().Address))
	const rdata = `rdata = ["192.0.2.1"]`
	public := env.AWS.Route53.AddZone(f.expand("NS.example.test"), false)
	f.record("app.NS.example.test", "A", rdata)
	f.settles(`zone = "NS.example.test"`)

	private := env.Azure.AddZone(f.expand("NS.example.test"), true)
	f.record("app.NS.example.test", "A", rdata, "ttl = 60")
	f.fails("apply", "fits several zones", public, private)
	f.record("app.NS.example.test", "A", rdata, fmt.Sprintf("zone_hint = %q", private))
	f.settles()
	f.equal(fmt.Sprint(env.AWS.Route53.Lookup(public, f.expand("app.NS.example.test"), "A")), "[]")
	f.record("app.NS.example.test", "A", rdata, `zone_hint = "example.test"`)
	f.settles()
	f.resolves("app.NS.example.test", "A", "300 192.0.2.1")

	f.record("app.NS.example.test", "A", rdata, `zone_hint = "other.test"`)
	f.fails("plan", "zone_hint: zone other.test does not contain")
	f.record("app.example.test", "A", rdata, fmt.Sprintf("zone_hint = %q", public))
	f.fails("apply", "no zone with id")
	f.record("example.test", "CNAME", `rdata = ["a.example"]`)
	f.fails("apply", "a CNAME cannot stand at the apex")
}

func TestDNSAlias(t *testing.T) {
	f := newFixture(t)
	zone := env.AWS.Route53.AddZone(f.ns+".test", false)
	f.useDNS("route53 = {}")
	f.record("NS.test", "A")
	f.fails("validate", "set either rdata or alias")
	f.record("NS.test", "A", `alias = { name = "LB.elb.example", zone_id = "Z35SXDOTRQ7X7K" }`)
	f.settles()
	f.equal(fmt.Sprint(env.AWS.Route53.Lookup(zone, f.ns+".test", "A")), "[alias {Z35SXDOTRQ7X7K lb.elb.example. false}]")
	f.succeeds("state rm capt_dns_record_set.this")
	f.succeeds("import capt_dns_record_set.this NS.test/A")
	f.settles("0 changed")
	f.record("NS.test", "A", `rdata = ["192.0.2.1"]`)
	f.settles("!Warning:")
}

func TestIngressExamplePointsANameAtAService(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.check(f.project.CopyCheckout(env.Root, "examples/ingress-dns"))
	f.write("terraform.tfvars", fmt.Sprintf("kubeconfig_path = %q\nserver = %q\nkey_name = %q\nkey_secret = %q\nfqdn = \"NS.example.test\"\n"+
		"service = { namespace = \"NS\", name = \"ingress\" }", f.cluster.Kubeconfig, f.bind().Address, f.bind().KeyName, f.bind().KeySecret))
	f.kubectl("create service loadbalancer ingress --tcp=80")
	f.init()
	apply := f.start("apply")
	f.patch("service/ingress --subresource=status", `{"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.7"}, {"ip": "2001:db8::7"}]}}}`)
	f.ended(apply, 0)
	f.quiet()
	f.resolves("NS.example.test", "A", "300 192.0.2.7")
	f.resolves("NS.example.test", "AAAA", "300 2001:db8::7")
	f.kubectl("delete service ingress")
	f.succeeds("destroy")
	f.resolves("NS.example.test", "A", "")
}

func TestIngressEndpointKinds(t *testing.T) {
	f := newFixture(t)
	f.installCRDs(testenv.Gateways)
	endpoint := func(kind string, attributes ...string) {
		f.config("data \"capt_ingress_endpoint\" \"this\" {\nkind = %q\nnamespace = \"NS\"\nname = \"one\"\ntimeout = 1\n%s\n}\n"+
			`output "all" { value = jsonencode([data.capt_ingress_endpoint.this.found, data.capt_ingress_endpoint.this.ipv4, data.capt_ingress_endpoint.this.hostnames]) }`,
			kind, strings.Join(attributes, "\n"))
	}
	endpoint("Ingress")
	f.fails("plan", "Ingress NS/one does not exist")
	f.kubectl("create ingress one --rule=/=web:80")
	f.fails("plan", "Ingress NS/one has no address")
	endpoint("Ingress", "optional = true")
	f.succeeds("apply", "[false,[],[]]")
	f.patch("ingress/one --subresource=status", `{"status": {"loadBalancer": {"ingress": [{"hostname": "lb.example"}]}}}`)
	f.succeeds("apply", `[true,[],[\"lb.example\"]]`)
	f.kubeApply("{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: one}}")
	f.patch("gateway/one --subresource=status", `{"status": {"addresses": [{"value": "192.0.2.1"}, {"type": "NamedAddress", "value": "pool"}]}}`)
	endpoint("Gateway")
	f.succeeds("apply", `[true,[\"192.0.2.1\"],[]]`)
}

func TestDNSRespelledWithValuesKnownOnlyAtApply(t *testing.T) {
	f := newFixture(t)
	f.useDNS(f.rfc2136(f.bind().Address))
	for generation, fqdn := range []string{"NS.example.test", "NS.Example.Test."} {
		f.write("values.tf", fmt.Sprintf("resource \"terraform_data\" \"address\" {\ninput = \"192.0.2.1\"\ntriggers_replace = %d\n}", generation))
		f.record(fqdn, "A", "rdata = [terraform_data.address.output]")
		f.settles()
	}
	// The same text is another value once the type changes.
	f.record("NS.example.test", "CNAME", `rdata = ["target.example"]`)
	f.settles()
	f.record("NS.example.test", "TXT", `rdata = ["Target.Example."]`)
	f.settles()
	f.resolves("NS.example.test", "TXT", `300 "Target.Example."`)
}

// TestDNSLookalikeIsCheckedToo has a bad set follow a good one, with values that only the plan knows.
func TestDNSLookalikeIsCheckedToo(t *testing.T) {
	f := newFixture(t)
	f.useDNS("route53 = {}")
	const good = "count = 1\nfqdn = \"NS.example.test\"\ntype = \"A\"\nrdata = [\"192.0.2.1\"]\nttl = 60\non_conflict = \"fail\"\n"
	for _, c := range []struct{ good, bad, want string }{
		{`"192.0.2.1"`, `"not an address ${count.index}"`, "rdata: "},
		{"60", "count.index - 1", "ttl value must be between"},
		{`"fail"`, `"other${count.index}"`, "on_conflict value must be one of"},
		{`"NS.example.test"`, "[null][count.index]", "Missing Configuration for Required Attribute"},
	} {
		f.config("resource \"capt_dns_record_set\" \"good\" {\n%s}\nresource \"capt_dns_record_set\" \"bad\" {\n%sdepends_on = [capt_dns_record_set.good]\n}",
			good, strings.Replace(good, c.good, c.bad, 1))
		f.succeeds("validate")
		f.fails("plan", c.want)
	}
}
