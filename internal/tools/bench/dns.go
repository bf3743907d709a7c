package main

import (
	"fmt"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// layout is how a configuration names count sets in a zone.
type layout struct {
	title  string
	blocks func(count int, zone string) string
}

func allSets(count int, zone string) string {
	// range is limited to 1,024 values.
	return fmt.Sprintf(`{ for pair in setproduct(range(%d), range(10)) : "r${pair[0]}-${pair[1]}" => { fqdn = "ours${pair[0]}-${pair[1]}.%s", type = "A", rdata = ["192.0.2.1"] } }`, count/10, zone)
}

var (
	singly = layout{"record sets", func(count int, zone string) string {
		return fmt.Sprintf("resource \"capt_dns_record_set\" \"this\" {\ncount = %d\nfqdn = \"ours${count.index}.%s\"\ntype = \"A\"\nrdata = [\"192.0.2.1\"]\n}", count, zone)
	}}
	together = layout{"sets in a capt_dns_records", func(count int, zone string) string {
		return "resource \"capt_dns_records\" \"this\" { records = " + allSets(count, zone) + " }"
	}}
	// These two show the floor: resources of this provider that do nothing, with fewer attributes than the real ones.
	idleSingly = layout{"resources that do nothing, against record sets", func(count int, zone string) string {
		return fmt.Sprintf("resource \"capt_replacement_guard\" \"this\" {\ncount = %d\nwatch = { fqdn = \"ours${count.index}.%s\" }\n}", count, zone)
	}}
	idleTogether = layout{"sets in Terraform's own terraform_data, against record sets", func(count int, zone string) string {
		return "resource \"terraform_data\" \"this\" { input = " + allSets(count, zone) + " }"
	}}
	// This one adds the conversion that Terraform makes for any attribute that is a map of objects.
	idleAsMap = layout{"sets as a map in terraform_data, against record sets", func(count int, zone string) string {
		return "resource \"terraform_data\" \"this\" { input = tomap(" + allSets(count, zone) + ") }"
	}}
)

func (l layout) config(backend string, count int, zone string) string {
	return fmt.Sprintf("provider \"capt\" { dns = { %s } }\n%s\n", backend, l.blocks(count, zone))
}

func (l layout) onBIND(b bench, count int) ([]row, error) {
	bind, err := b.env.BIND()
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("key_name = %q\nkey_secret = %q\nkey_algorithm = \"hmac-sha256\"", bind.KeyName, bind.KeySecret)
	host, port, _ := strings.Cut(bind.Address, ":")
	return b.hold(contest{
		title: fmt.Sprintf("%d %s on BIND", count, l.title), steps: b.repeatedCycle(), provider: testenv.DNSProvider,
		ours: l.config(fmt.Sprintf("rfc2136 = {\nserver = %q\n%s\n}", bind.Address, key), count, testenv.Zone),
		peer: fmt.Sprintf("provider \"dns\" {\nupdate {\nserver = %q\nport = %s\n%s\n}\n}\nresource \"dns_a_record_set\" \"this\" {\ncount = %d\n"+
			"zone = \"%s.\"\nname = \"peer${count.index}\"\naddresses = [\"192.0.2.1\"]\n}\n", host, port, key, count, testenv.Zone),
	})
}

// togetherOnRoute53 has no peer: the one that it would have waits for each change to spread.
func (b bench) togetherOnRoute53(count int) ([]row, error) {
	fake := b.env.AWS.Route53
	zone := fmt.Sprintf("together%d.test", count)
	fake.AddZone(zone, false)
	b.alone = true
	return b.hold(contest{
		title: fmt.Sprintf("%d %s on Route 53", count, together.title), steps: b.repeatedCycle(), provider: testenv.DNSProvider, requests: &fake.Requests,
		ours: together.config("route53 = {}", count, zone),
	})
}

func (b bench) onRoute53(count int) ([]row, error) {
	fake := b.env.AWS.Route53
	zone := fmt.Sprintf("ours%d.test", count)
	fake.AddZone(zone, false)
	return b.hold(contest{
		title: fmt.Sprintf("%d record sets on Route 53", count), steps: b.repeatedPlan(), provider: testenv.AWSProvider, requests: &fake.Requests,
		ours: singly.config("route53 = {}", count, zone),
		peer: fmt.Sprintf("provider \"aws\" {\nskip_credentials_validation = true\nskip_requesting_account_id = true\n}\n"+
			"resource \"aws_route53_record\" \"this\" {\ncount = %d\nzone_id = %q\nname = \"peer${count.index}\"\ntype = \"A\"\nttl = 300\nrecords = [\"192.0.2.1\"]\n}\n",
			count, fake.AddZone("peer.test", false)),
	})
}
