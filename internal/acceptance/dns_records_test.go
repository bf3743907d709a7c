package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func entry(key, label, recordType, value string) string {
	return fmt.Sprintf(`%s = { fqdn = "%s.NS.example.test", type = %q, rdata = [%s] }`, key, label, recordType, value)
}

func TestRecordsLifecycle(t *testing.T) {
	oneCLI(t, testenv.Terraform15, func(t *testing.T, cli testenv.Tool) {
		f := newFixtureWith(t, cli)
		f.useDNS(f.rfc2136(f.bind().Address))
		f.records(100, "", "dry_run = true")
		f.settles()
		f.resolves("r7.NS.example.test", "A", "")
		f.records(100, "")
		f.settles()
		f.records(100, entry("r7", "R7", "a", `"192.0.2.1"`))
		f.quiet()

		f.records(100, entry("r7", "r7", "A", `"192.0.2.7"`))
		if plan := f.plans(`+ "192.0.2.7"`, "!r8"); strings.Count(plan, "\n") > 60 {
			t.Fatal(plan)
		}
		f.settles()
		f.check(f.bind().Add(testenv.Zone, f.expand("r8.NS.example.test. 60 A 192.0.2.8")))
		f.settles(`- "192.0.2.8"`, "Replaced values of r8.NS.example.test/A")

		f.records(98, entry("renamed", "r99", "A", `"192.0.2.1"`)+", "+entry("late", "late", "TXT", "terraform_data.late.id"))
		f.write("late.tf", `resource "terraform_data" "late" {}`)
		f.settles()
		f.resolves("r98.NS.example.test", "A", "")
		f.resolves("r99.NS.example.test", "A", "300 192.0.2.1")
		f.succeeds("apply -replace=capt_dns_records.this")
		f.resolves("r99.NS.example.test", "A", "300 192.0.2.1")
		f.succeeds("destroy", "!Warning:")
		f.resolves("r99.NS.example.test", "A", "")
		f.resolves("r0.NS.example.test", "A", "")
	})
}

func TestOneBadRecordHoldsNoOtherUp(t *testing.T) {
	f := newFixture(t)
	f.useDNS(f.rfc2136(f.bind().Address))
	f.check(f.bind().Add(testenv.Zone, f.expand("taken.NS.example.test. 60 CNAME theirs.example.")))
	bad := entry("bad", "taken", "A", `"192.0.2.1"`)
	f.records(30, bad, "strict = true")
	f.fails("apply", `records["bad"]:`, "a CNAME cannot share")
	f.resolves("r29.NS.example.test", "A", "300 192.0.2.1")

	// The failed create is continued, under a configuration that has changed.
	f.records(29, bad)
	f.succeeds("apply", "taken.NS.example.test is pending")
	f.equal(f.output("status"), "pending")
	f.resolves("r29.NS.example.test", "A", "")
	f.plans("results.bad", "!results.r1")
	f.records(29, "", `deletion_policy = "protect"`)
	f.settles()
	f.records(28, "", `deletion_policy = "protect"`)
	f.fails("plan", `records["r28"]: deletion_policy`)
	f.records(28, "", `deletion_policy = "abandon"`)
	f.settles()

	f.records(28, entry("a", "a", "A", `"nonsense"`)+", "+entry("b", "r1", "A", `"192.0.2.2"`))
	f.fails("plan", `records["a"]: rdata: "nonsense" is not`, `records["r1"]: records["b"] names r1.NS.example.test/A too`)
	f.records(28, "")
	f.succeeds("apply")
	f.succeeds("destroy")
	f.resolves("r0.NS.example.test", "A", "")
	f.resolves("r28.NS.example.test", "A", "300 192.0.2.1")
}
