package dns_test

import (
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestRecordsLifecycle(t *testing.T) {
	fixture.OneCLI(t, testenv.Terraform15, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewWith(t, cli)
		f.UseDNS(f.RFC2136(f.BIND().Address))
		f.Records(100, "", "dry_run = true")
		f.Settles()
		f.Resolves("r7.NS.example.test", "A", "")
		f.Records(100, "")
		f.Settles()
		f.Records(100, fixture.Entry("r7", "R7", "a", `"192.0.2.1"`))
		f.Quiet()

		f.Records(100, fixture.Entry("r7", "r7", "A", `"192.0.2.7"`))
		if plan := f.Plans(`+ "192.0.2.7"`, "!r8"); strings.Count(plan, "\n") > 60 {
			t.Fatal(plan)
		}
		f.Settles()
		f.Check(f.BIND().Add(testenv.Zone, f.Expand("r8.NS.example.test. 60 A 192.0.2.8")))
		f.Settles(`- "192.0.2.8"`, "Replaced values of r8.NS.example.test/A")

		f.Records(98, fixture.Entry("renamed", "r99", "A", `"192.0.2.1"`)+", "+fixture.Entry("late", "late", "TXT", "terraform_data.late.id"))
		f.Write("late.tf", `resource "terraform_data" "late" {}`)
		f.Settles()
		f.Resolves("r98.NS.example.test", "A", "")
		f.Resolves("r99.NS.example.test", "A", "300 192.0.2.1")
		f.Succeeds("apply -replace=capt_dns_records.this")
		f.Resolves("r99.NS.example.test", "A", "300 192.0.2.1")
		f.Succeeds("destroy", "!Warning:")
		f.Resolves("r99.NS.example.test", "A", "")
		f.Resolves("r0.NS.example.test", "A", "")
	})
}

func TestOneBadRecordHoldsNoOtherUp(t *testing.T) {
	f := fixture.New(t)
	f.UseDNS(f.RFC2136(f.BIND().Address))
	f.Check(f.BIND().Add(testenv.Zone, f.Expand("taken.NS.example.test. 60 CNAME theirs.example.")))
	bad := fixture.Entry("bad", "taken", "A", `"192.0.2.1"`)
	f.Records(30, bad, "strict = true")
	f.Fails("apply", `records["bad"]:`, "a CNAME cannot share")
	f.Resolves("r29.NS.example.test", "A", "300 192.0.2.1")

	// The failed create is continued, under a configuration that has changed.
	f.Records(29, bad)
	f.Succeeds("apply", "taken.NS.example.test is pending")
	f.Equal(f.OutputValue("status"), "pending")
	f.Resolves("r29.NS.example.test", "A", "")
	f.Plans("results.bad", "!results.r1")
	f.Records(29, "", `deletion_policy = "protect"`)
	f.Settles()
	f.Records(28, "", `deletion_policy = "protect"`)
	f.Fails("plan", `records["r28"]: deletion_policy`)
	f.Records(28, "", `deletion_policy = "abandon"`)
	f.Settles()

	f.Records(28, fixture.Entry("a", "a", "A", `"nonsense"`)+", "+fixture.Entry("b", "r1", "A", `"192.0.2.2"`))
	f.Fails("plan", `records["a"]: rdata: "nonsense" is not`, `records["r1"]: records["b"] names r1.NS.example.test/A too`)
	f.Records(28, "")
	f.Succeeds("apply")
	f.Succeeds("destroy")
	f.Resolves("r0.NS.example.test", "A", "")
	f.Resolves("r28.NS.example.test", "A", "300 192.0.2.1")
}
