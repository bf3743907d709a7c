package acceptance

import (
	"os"
	"path/filepath"
	"testing"
)

func namespaceLabelled(label string) string {
	return "{apiVersion: v1, kind: Namespace, metadata: {name: NS, labels: {" + label + ": set}}}"
}

func TestNamespaceGoesWithItsLastHolder(t *testing.T) {
	f := newFixture(t)
	f.kubectl("delete namespace NS")
	a := manifestsBlock("a", namespaceLabelled("a"), configMapNamed("a"))
	b := manifestsBlock("b", namespaceLabelled("b"), configMapNamed("b"))
	f.blocks(a, b)
	f.settles()
	f.equal(f.get("namespace/NS", ".metadata.labels.a}{.metadata.labels.b"), "setset")
	second := f.another()
	second.blocks(manifestsBlock("c", namespaceLabelled("c"), configMapNamed("c"), createBeforeDestroy))
	second.succeeds("apply")
	second.succeeds("apply -replace=capt_manifests.c")

	f.blocks(b)
	f.settles("Namespace NS is no longer wanted, and stays for another resource")
	f.exists("!configmap/a", "configmap/b")
	// A lost state leaves a hold that nobody would drop.
	f.check(os.Remove(filepath.Join(second.project.Dir, "terraform.tfstate")))
	second.settles()
	second.succeeds("destroy")
	f.exists("configmap/b", "!configmap/c")

	f.blocks(a, b)
	f.settles()
	f.succeeds("destroy")
	f.exists("!namespace/NS")
}

func TestNamespaceAndCRDStayWithWantedContent(t *testing.T) {
	f := newFixture(t)
	f.kubectl("delete namespace NS")
	f.manifests([]string{namespaceLabelled("a"), widgetCRD, widget})
	f.succeeds("apply")
	f.manifests([]string{widget})
	f.settles("Namespace NS is no longer wanted, and stays because Widget NS/one would go with it", "widgets.NS.example.test is no longer wanted, and stays")
	f.exists("widgets.NS.example.test/one")
}

const merge = `on_conflict = "merge"`

func newDNSFixture(t *testing.T) *fixture {
	f := newFixture(t)
	f.useDNS(f.rfc2136(f.bind().Address))
	return f
}

func TestDNSMergeOwnsOnlyWhatItAdds(t *testing.T) {
	f := newDNSFixture(t)
	f.check(f.bind().Add("example.test", f.expand(`NS.example.test. 60 TXT "theirs"`)))
	f.blocks(f.txt("this", `["theirs", "ours"]`, merge))
	f.settles()
	f.succeeds("destroy")
	f.resolves("NS.example.test", "TXT", `60 "theirs"`)

	f.blocks(f.txt("this", `["ours"]`, merge))
	f.succeeds("import capt_dns_record_set.this NS.example.test/TXT")
	f.settles()
	f.resolves("NS.example.test", "TXT", `60 "ours", 60 "theirs"`)
}

func TestDNSReplacement(t *testing.T) {
	t.Parallel()
	for name, attributes := range map[string][]string{"destroy first": nil, "destroy first, merged": {merge}, "create first": {createBeforeDestroy}} {
		t.Run(name, func(t *testing.T) {
			f := newDNSFixture(t)
			f.blocks(f.txt("this", `["ours"]`, attributes...))
			f.succeeds("apply")
			f.has(f.pipeline("-replace=capt_dns_record_set.this"), "!Warning")
			f.quiet()
			f.succeeds("destroy")
			f.resolves("NS.example.test", "TXT", "")
		})
	}
	t.Run("create first, merged", func(t *testing.T) {
		f := newDNSFixture(t)
		f.blocks(f.txt("this", `["ours"]`, merge, createBeforeDestroy))
		f.succeeds("apply")
		f.succeeds("apply -replace=capt_dns_record_set.this", "whose destroy will leave it")
		f.quiet()
	})
}

func TestDNSTwoResourcesForOneSet(t *testing.T) {
	f := newDNSFixture(t)
	f.blocks(f.txt("a", `["one"]`), f.txt("b", `["two"]`))
	f.fails("plan", "is also named by another resource of this configuration")
	f.blocks(f.txt("a", `["one"]`), f.txt("b", `["one"]`))
	f.settles()
	f.blocks(f.txt("b", `["one"]`))
	f.fails("plan", "would delete DNS record NS.example.test/TXT, which another wants", `deletion_policy = "abandon"`)
	f.blocks(f.txt("a", `["one"]`, abandon), f.txt("b", `["one"]`))
	f.succeeds("apply")
	f.blocks(f.txt("b", `["one"]`))
	f.settles()
	f.succeeds("destroy")
	f.resolves("NS.example.test", "TXT", "")
}

func TestDNSDeletionPolicies(t *testing.T) {
	f := newDNSFixture(t)
	const rdata, protect, abandon = `rdata = ["192.0.2.1"]`, `deletion_policy = "protect"`, `deletion_policy = "abandon"`
	f.record("NS.example.test", "A", rdata, protect)
	f.succeeds("apply")
	f.fails("destroy", `deletion_policy is "protect"`)
	f.fails("apply -replace=capt_dns_record_set.this", `deletion_policy is "protect"`)
	f.record("other.NS.example.test", "A", rdata, protect)
	f.fails("plan", "this change would delete NS.example.test A [192.0.2.1]")
	f.record("NS.example.test", "A", "rdata = []", protect)
	f.fails("plan", "this change would delete")
	f.record("other.NS.example.test", "A", rdata, abandon)
	f.settles()
	f.succeeds("destroy")
	f.resolves("NS.example.test", "A", "300 192.0.2.1")
	f.resolves("other.NS.example.test", "A", "300 192.0.2.1")
}
