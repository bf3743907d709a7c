package acceptance

import (
	"fmt"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func (f *fixture) bind() *testenv.BIND {
	bind, err := env.BIND()
	f.check(err)
	return bind
}

func (f *fixture) rfc2136(server string) string {
	return fmt.Sprintf("rfc2136 = { server = %q, key_name = %q, key_secret = %q }", server, f.bind().KeyName, f.bind().KeySecret)
}

func (f *fixture) useDNS(backends ...string) {
	f.provider = "dns = { " + strings.Join(backends, ", ") + " }"
}

// record configures one record set and outputs what it says of itself.
func (f *fixture) record(fqdn, recordType string, attributes ...string) {
	f.Helper()
	f.config(`resource "capt_dns_record_set" "this" {
		fqdn = %q
		type = %q
		%s
	}
	output "status" { value = capt_dns_record_set.this.status }
	output "zone" { value = capt_dns_record_set.this.zone }
	output "changes" { value = join("; ", capt_dns_record_set.this.changes) }`, fqdn, recordType, strings.Join(attributes, "\n"))
}

func (f *fixture) resolves(name, recordType, want string) {
	f.Helper()
	answers, err := f.bind().Lookup(f.expand(name), recordType)
	f.check(err)
	f.equal(strings.Join(answers, ", "), want)
}

// records configures count sets of addresses, and then more entries of the map.
func (f *fixture) records(count int, more string, attributes ...string) {
	f.Helper()
	f.config(`resource "capt_dns_records" "this" {
		records = merge({ for i in range(%d) : "r${i}" => { fqdn = "r${i}.NS.example.test", type = "A", rdata = ["192.0.2.1"] } }, { %s })
		%s
	}
	output "status" { value = capt_dns_records.this.status }`, count, more, strings.Join(attributes, "\n"))
}
