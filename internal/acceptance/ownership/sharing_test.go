package ownership_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
)

func namespaceLabelled(label string) string {
	return "{apiVersion: v1, kind: Namespace, metadata: {name: NS, labels: {" + label + ": set}}}"
}

func TestNamespaceGoesWithItsLastHolder(t *testing.T) {
	f := fixture.New(t)
	f.Kubectl("delete namespace NS")
	a := fixture.ManifestsBlock("a", namespaceLabelled("a"), fixture.ConfigMapNamed("a"))
	b := fixture.ManifestsBlock("b", namespaceLabelled("b"), fixture.ConfigMapNamed("b"))
	f.Blocks(a, b)
	f.Settles()
	f.Equal(f.Get("namespace/NS", ".metadata.labels.a}{.metadata.labels.b"), "setset")
	second := f.Another()
	second.Blocks(fixture.ManifestsBlock("c", namespaceLabelled("c"), fixture.ConfigMapNamed("c"), fixture.CreateBeforeDestroy))
	second.Succeeds("apply")
	second.Succeeds("apply -replace=capt_manifests.c")

	f.Blocks(b)
	f.Settles("Namespace NS is no longer wanted, and stays for another resource")
	f.Exists("!configmap/a", "configmap/b")
	// A lost state leaves a hold that nobody would drop.
	f.Check(os.Remove(filepath.Join(second.Project.Dir, "terraform.tfstate")))
	second.Settles()
	second.Succeeds("destroy")
	f.Exists("configmap/b", "!configmap/c")

	f.Blocks(a, b)
	f.Settles()
	f.Succeeds("destroy")
	f.Exists("!namespace/NS")
}

func TestNamespaceAndCRDStayWithWantedContent(t *testing.T) {
	f := fixture.New(t)
	f.Kubectl("delete namespace NS")
	f.Manifests([]string{namespaceLabelled("a"), fixture.WidgetCRD, fixture.Widget})
	f.Succeeds("apply")
	f.Manifests([]string{fixture.Widget})
	f.Settles("Namespace NS is no longer wanted, and stays because Widget NS/one would go with it", "widgets.NS.example.test is no longer wanted, and stays")
	f.Exists("widgets.NS.example.test/one")
}

func TestDNSMergeOwnsOnlyWhatItAdds(t *testing.T) {
	f := fixture.NewDNSFixture(t)
	f.Check(f.BIND().Add("example.test", f.Expand(`NS.example.test. 60 TXT "theirs"`)))
	f.Blocks(f.TXT("this", `["theirs", "ours"]`, fixture.Merge))
	f.Settles()
	f.Succeeds("destroy")
	f.Resolves("NS.example.test", "TXT", `60 "theirs"`)

	f.Blocks(f.TXT("this", `["ours"]`, fixture.Merge))
	f.Succeeds("import capt_dns_record_set.this NS.example.test/TXT")
	f.Settles()
	f.Resolves("NS.example.test", "TXT", `60 "ours", 60 "theirs"`)
}

func TestDNSReplacement(t *testing.T) {
	t.Parallel()
	for name, attributes := range map[string][]string{"destroy first": nil, "destroy first, merged": {fixture.Merge}, "create first": {fixture.CreateBeforeDestroy}} {
		t.Run(name, func(t *testing.T) {
			f := fixture.NewDNSFixture(t)
			f.Blocks(f.TXT("this", `["ours"]`, attributes...))
			f.Succeeds("apply")
			f.Has(f.Pipeline("-replace=capt_dns_record_set.this"), "!Warning")
			f.Quiet()
			f.Succeeds("destroy")
			f.Resolves("NS.example.test", "TXT", "")
		})
	}
	t.Run("create first, merged", func(t *testing.T) {
		f := fixture.NewDNSFixture(t)
		f.Blocks(f.TXT("this", `["ours"]`, fixture.Merge, fixture.CreateBeforeDestroy))
		f.Succeeds("apply")
		f.Succeeds("apply -replace=capt_dns_record_set.this", "whose destroy will leave it")
		f.Quiet()
	})
}

func TestDNSTwoResourcesForOneSet(t *testing.T) {
	f := fixture.NewDNSFixture(t)
	f.Blocks(f.TXT("a", `["one"]`), f.TXT("b", `["two"]`))
	f.Fails("plan", "is also named by another resource of this configuration")
	f.Blocks(f.TXT("a", `["one"]`), f.TXT("b", `["one"]`))
	f.Settles()
	f.Blocks(f.TXT("b", `["one"]`))
	f.Fails("plan", "would delete DNS record NS.example.test/TXT, which another wants", `deletion_policy = "abandon"`)
	f.Blocks(f.TXT("a", `["one"]`, fixture.Abandon), f.TXT("b", `["one"]`))
	f.Succeeds("apply")
	f.Blocks(f.TXT("b", `["one"]`))
	f.Settles()
	f.Succeeds("destroy")
	f.Resolves("NS.example.test", "TXT", "")
}

func TestDNSDeletionPolicies(t *testing.T) {
	f := fixture.NewDNSFixture(t)
	const rdata, protect, abandon = `rdata = ["192.0.2.1"]`, `deletion_policy = "protect"`, `deletion_policy = "abandon"`
	f.Record("NS.example.test", "A", rdata, protect)
	f.Succeeds("apply")
	f.Fails("destroy", `deletion_policy is "protect"`)
	f.Fails("apply -replace=capt_dns_record_set.this", `deletion_policy is "protect"`)
	f.Record("other.NS.example.test", "A", rdata, protect)
	f.Fails("plan", "this change would delete NS.example.test A [192.0.2.1]")
	f.Record("NS.example.test", "A", "rdata = []", protect)
	f.Fails("plan", "this change would delete")
	f.Record("other.NS.example.test", "A", rdata, abandon)
	f.Settles()
	f.Succeeds("destroy")
	f.Resolves("NS.example.test", "A", "300 192.0.2.1")
	f.Resolves("other.NS.example.test", "A", "300 192.0.2.1")
}
