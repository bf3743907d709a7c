package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// inEitherOrder gives a test two labels. With one worker, the harness applies them by the alphabet.
func inEitherOrder(t *testing.T, test func(t *testing.T, giver, receiver string)) {
	t.Parallel()
	t.Run("giver first", func(t *testing.T) { test(t, "a", "z") })
	t.Run("receiver first", func(t *testing.T) { test(t, "z", "a") })
}

func TestDocumentMovesOnlyWhenHandedOver(t *testing.T) {
	inEitherOrder(t, func(t *testing.T, giver, receiver string) {
		f := newFixture(t)
		f.useBackend()
		moving := []string{ownNamespace, dependentNamed("moving")}
		f.blocks(manifestsBlock(giver, append(moving, configMapNamed("dropped"))...))
		f.succeeds("apply")
		uids := f.uid("namespace/NS-own") + f.uid("--namespace=NS-own configmap/moving")

		const line = `hand_over = ["ConfigMap/NS-own/moving", "Namespace/NS-own"]`
		f.blocks(manifestsBlock(giver), manifestsBlock(receiver, moving...))
		f.fails("plan -parallelism=1", line)
		f.fails("plan -refresh=false", line)
		f.blocks(manifestsBlock(giver, line), manifestsBlock(receiver, moving...))
		f.has(f.pipeline("", "= leave Namespace NS-own is handed over", "- delete ConfigMap NS/dropped"), "!Warning:")
		f.equal(f.uid("namespace/NS-own")+f.uid("--namespace=NS-own configmap/moving"), uids)
		f.exists("!configmap/dropped")
		f.quiet()
		f.succeeds("destroy")
		f.exists("!namespace/NS-own")
	})
}

func TestObjectMovesBetweenAChartAndManifests(t *testing.T) {
	t.Parallel()
	const line, adopts = `hand_over = ["ConfigMap/NS/moving"]`, "take_ownership = true"
	for name, order := range map[string][2]string{
		"chart first": {"", "depends_on = [capt_helm_release_safe.this]"}, "manifests first": {"depends_on = [capt_manifests.this]", "wait = true"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			configure := func(inChart bool, ofChart, ofManifests string) {
				templates := greetingConfigMap
				documents := []string{order[1], ofManifests}
				if inChart {
					templates += "---\n" + configMapNamed("moving")
				} else {
					documents = append(documents, configMapNamed("moving"))
				}
				f.writeChart("chart", onlyTemplate(templates))
				f.blocks(releaseKind.block("this", "hello", order[0], ofChart), manifestsBlock("this", documents...))
			}
			configure(true, "", "")
			f.succeeds("apply")
			uid := f.uid("configmap/moving")
			configure(false, "", "")
			f.fails("plan", line, adopts)
			configure(false, line, adopts)
			f.settles()
			configure(true, "", "")
			f.fails("plan", line, adopts)
			configure(true, adopts, line)
			f.settles()
			f.equal(f.uid("configmap/moving"), uid)
			f.succeeds("destroy")
			f.exists("!configmap/moving")
		})
	}
}

func TestShiftedListIsRefused(t *testing.T) {
	f := newFixture(t)
	for _, body := range []string{
		`"capt_manifests" "this" { yaml = "{apiVersion: v1, kind: Namespace, metadata: {name: NAME}}"`,
		`"capt_object" "this" { api_version = "v1"` + "\nkind = \"Namespace\"\nname = \"NAME\"",
	} {
		list := func(names ...string) {
			name := fmt.Sprintf(`NS-${["%s"][count.index]}`, strings.Join(names, `", "`))
			f.blocks(fmt.Sprintf("resource %s\ncount = %d\n}", strings.NewReplacer("NAME", name, "\" { ", "\" {\n").Replace(body), len(names)))
		}
		list("a", "b", "c")
		f.succeeds("apply")
		list("b", "c")
		f.fails("plan", "would delete Namespace NS-b, which another wants", "use for_each")
		list("a", "b")
		f.settles()
		f.succeeds("destroy")
	}
}

func TestGiverWithUnknownInputRefusesNothing(t *testing.T) {
	f := newFixture(t)
	late := func(document string, others ...string) {
		f.blocks(fmt.Sprintf(`resource "terraform_data" "late" { input = %q }`, document), manifestsBlock("z", append(others, "depends_on = [capt_manifests.a]")...),
			"resource \"capt_manifests\" \"a\" { yaml = terraform_data.late.output }")
	}
	late(configMapNamed("moving"))
	f.succeeds("apply")
	late(configMapNamed("other"), configMapNamed("moving"))
	f.settles("Warning: another resource wants ConfigMap NS/moving", `hand_over = ["ConfigMap/NS/moving"]`)
	f.exists("configmap/moving")
}

func TestReplacementThatFailedIsNoMove(t *testing.T) {
	everyKind(t, func(f *fixture, k kind) {
		f.useProxy()
		f.useBackend()
		f.blocks(k.block("this", "first", createBeforeDestroy, k.shortTimeout))
		f.succeeds("apply")
		uid := f.uid(k.object)
		f.blocks(k.block("this", "second", createBeforeDestroy, k.shortTimeout))
		for range 2 {
			f.faultWrite("apply -replace="+k.resourceType+".this", 1, http.StatusInternalServerError)
		}
		f.pipeline("")
		f.quiet()
		f.equal(f.uid(k.object), uid)
	})
}

func recordsBlock(label, entries string, attributes ...string) string {
	return fmt.Sprintf("resource \"capt_dns_records\" %q {\nrecords = { %s }\n%s\n}", label, entries, strings.Join(attributes, "\n"))
}

func TestDNSNameMovesOnlyWhenHandedOver(t *testing.T) {
	const line = `hand_over = ["www.NS.example.test/A"]`
	inEitherOrder(t, func(t *testing.T, giver, receiver string) {
		t.Parallel()
		for name, c := range map[string]struct{ recordType, value, answer string }{
			"the same": {"A", `"192.0.2.1"`, "300 192.0.2.1"}, "another address": {"A", `"192.0.2.2"`, "300 192.0.2.2"}, "a CNAME": {"CNAME", `"front.example."`, "300 front.example."},
		} {
			t.Run(name, func(t *testing.T) {
				f := newDNSFixture(t)
				f.blocks(recordsBlock(giver, entry("www", "www", "A", `"192.0.2.1"`)), recordsBlock(receiver, ""))
				f.settles()
				receiving := recordsBlock(receiver, entry("www", "www", c.recordType, c.value), `on_conflict = "replace"`)
				f.blocks(recordsBlock(giver, ""), receiving)
				f.fails("plan -parallelism=1", line)
				f.blocks(recordsBlock(giver, "", line), receiving)
				f.has(f.pipeline(""), "!delete")
				f.resolves("www.NS.example.test", c.recordType, c.answer)
				// A CNAME that came first was pending until its giver swapped the two.
				f.settles()
				f.succeeds("destroy")
				f.resolves("www.NS.example.test", c.recordType, "")
			})
		}
	})
}

func TestMergedValueIsHandedOverWithItsOwnership(t *testing.T) {
	f := newDNSFixture(t)
	f.blocks(f.txt("a", `["one", "two"]`, merge), f.txt("z", `["three"]`, merge))
	f.succeeds("apply")
	f.blocks(f.txt("a", `["one"]`, merge), f.txt("z", `["two", "three"]`, merge))
	f.fails("plan", `hand_over = ["NS.example.test/TXT"]`)
	f.blocks(f.txt("a", `["one"]`, merge, `hand_over = ["NS.Example.test./txt"]`), f.txt("z", `["two", "three"]`, merge))
	f.pipeline("")
	f.succeeds("destroy -target=capt_dns_record_set.z")
	f.resolves("NS.example.test", "TXT", `300 "one"`)
}

func TestDeletionsThatWerePutOffAreMade(t *testing.T) {
	t.Parallel()
	for name, writer := range map[string]func() (string, error){"format 1": formatOne, "format 2": formatTwo} {
		t.Run(name, func(t *testing.T) {
			f := newFixtureWith(t, testenv.Terraform15)
			f.provider += "\ndns = { " + f.rfc2136(f.bind().Address) + " }"
			f.useProvider(writer)
			f.blocks(manifestsBlock("a", configMapNamed("a"), configMapNamed("moving"), configMapNamed("dropped")), f.txt("this", `["old"]`, merge))
			f.succeeds("apply")
			uid := f.uid("configmap/moving")
			f.blocks(manifestsBlock("a", configMapNamed("a")), manifestsBlock("b", configMapNamed("moving"), "depends_on = [capt_manifests.a]"), f.txt("this", `["new"]`, merge))
			f.succeeds("plan -out=saved")
			f.check(os.RemoveAll(filepath.Join(f.project.Dir, ".terraform", "capt")))
			f.succeeds("apply saved")
			f.exists("configmap/dropped")
			f.useProvider(env.Provider)
			f.settles()
			f.exists("!configmap/dropped")
			f.equal(f.uid("configmap/moving"), uid)
			f.resolves("NS.example.test", "TXT", `300 "new"`)
		})
	}
}
