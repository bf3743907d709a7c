package ownership_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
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
		f := fixture.New(t)
		f.UseBackend()
		moving := []string{fixture.OwnNamespace, dependentNamed("moving")}
		f.Blocks(fixture.ManifestsBlock(giver, append(moving, fixture.ConfigMapNamed("dropped"))...))
		f.Succeeds("apply")
		uids := f.UID("namespace/NS-own") + f.UID("--namespace=NS-own configmap/moving")

		const line = `hand_over = ["ConfigMap/NS-own/moving", "Namespace/NS-own"]`
		f.Blocks(fixture.ManifestsBlock(giver), fixture.ManifestsBlock(receiver, moving...))
		f.Fails("plan -parallelism=1", line)
		f.Fails("plan -refresh=false", line)
		f.Blocks(fixture.ManifestsBlock(giver, line), fixture.ManifestsBlock(receiver, moving...))
		f.Has(f.Pipeline("", "= leave Namespace NS-own is handed over", "- delete ConfigMap NS/dropped"), "!Warning:")
		f.Equal(f.UID("namespace/NS-own")+f.UID("--namespace=NS-own configmap/moving"), uids)
		f.Exists("!configmap/dropped")
		f.Quiet()
		f.Succeeds("destroy")
		f.Exists("!namespace/NS-own")
	})
}

func TestObjectMovesBetweenAChartAndManifests(t *testing.T) {
	t.Parallel()
	const line, adopts = `hand_over = ["ConfigMap/NS/moving"]`, "take_ownership = true"
	for name, order := range map[string][2]string{
		"chart first": {"", "depends_on = [capt_helm_release_safe.this]"}, "manifests first": {"depends_on = [capt_manifests.this]", "wait = true"},
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture.New(t)
			configure := func(inChart bool, ofChart, ofManifests string) {
				templates := fixture.GreetingConfigMap
				documents := []string{order[1], ofManifests}
				if inChart {
					templates += "---\n" + fixture.ConfigMapNamed("moving")
				} else {
					documents = append(documents, fixture.ConfigMapNamed("moving"))
				}
				f.WriteChart("chart", fixture.OnlyTemplate(templates))
				f.Blocks(fixture.ReleaseKind.Block("this", "hello", order[0], ofChart), fixture.ManifestsBlock("this", documents...))
			}
			configure(true, "", "")
			f.Succeeds("apply")
			uid := f.UID("configmap/moving")
			configure(false, "", "")
			f.Fails("plan", line, adopts)
			configure(false, line, adopts)
			f.Settles()
			configure(true, "", "")
			f.Fails("plan", line, adopts)
			configure(true, adopts, line)
			f.Settles()
			f.Equal(f.UID("configmap/moving"), uid)
			f.Succeeds("destroy")
			f.Exists("!configmap/moving")
		})
	}
}

func TestShiftedListIsRefused(t *testing.T) {
	f := fixture.New(t)
	for _, body := range []string{
		`"capt_manifests" "this" { yaml = "{apiVersion: v1, kind: Namespace, metadata: {name: NAME}}"`,
		`"capt_object" "this" { api_version = "v1"` + "\nkind = \"Namespace\"\nname = \"NAME\"",
	} {
		list := func(names ...string) {
			name := fmt.Sprintf(`NS-${["%s"][count.index]}`, strings.Join(names, `", "`))
			f.Blocks(fmt.Sprintf("resource %s\ncount = %d\n}", strings.NewReplacer("NAME", name, "\" { ", "\" {\n").Replace(body), len(names)))
		}
		list("a", "b", "c")
		f.Succeeds("apply")
		list("b", "c")
		f.Fails("plan", "would delete Namespace NS-b, which another wants", "use for_each")
		list("a", "b")
		f.Settles()
		f.Succeeds("destroy")
	}
}

func TestGiverWithUnknownInputRefusesNothing(t *testing.T) {
	f := fixture.New(t)
	late := func(document string, others ...string) {
		f.Blocks(fmt.Sprintf(`resource "terraform_data" "late" { input = %q }`, document), fixture.ManifestsBlock("z", append(others, "depends_on = [capt_manifests.a]")...),
			"resource \"capt_manifests\" \"a\" { yaml = terraform_data.late.output }")
	}
	late(fixture.ConfigMapNamed("moving"))
	f.Succeeds("apply")
	late(fixture.ConfigMapNamed("other"), fixture.ConfigMapNamed("moving"))
	f.Settles("Warning: another resource wants ConfigMap NS/moving", `hand_over = ["ConfigMap/NS/moving"]`)
	f.Exists("configmap/moving")
}

func TestReplacementThatFailedIsNoMove(t *testing.T) {
	fixture.EveryKind(t, func(f *fixture.Fixture, k fixture.Kind) {
		f.UseProxy()
		f.UseBackend()
		f.Blocks(k.Block("this", "first", fixture.CreateBeforeDestroy, k.ShortTimeout))
		f.Succeeds("apply")
		uid := f.UID(k.Object)
		f.Blocks(k.Block("this", "second", fixture.CreateBeforeDestroy, k.ShortTimeout))
		for range 2 {
			f.FaultWrite("apply -replace="+k.ResourceType+".this", 1, http.StatusInternalServerError)
		}
		f.Pipeline("")
		f.Quiet()
		f.Equal(f.UID(k.Object), uid)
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
				f := fixture.NewDNSFixture(t)
				f.Blocks(recordsBlock(giver, fixture.Entry("www", "www", "A", `"192.0.2.1"`)), recordsBlock(receiver, ""))
				f.Settles()
				receiving := recordsBlock(receiver, fixture.Entry("www", "www", c.recordType, c.value), `on_conflict = "replace"`)
				f.Blocks(recordsBlock(giver, ""), receiving)
				f.Fails("plan -parallelism=1", line)
				f.Blocks(recordsBlock(giver, "", line), receiving)
				f.Has(f.Pipeline(""), "!delete")
				f.Resolves("www.NS.example.test", c.recordType, c.answer)
				// A CNAME that came first was pending until its giver swapped the two.
				f.Settles()
				f.Succeeds("destroy")
				f.Resolves("www.NS.example.test", c.recordType, "")
			})
		}
	})
}

func TestMergedValueIsHandedOverWithItsOwnership(t *testing.T) {
	f := fixture.NewDNSFixture(t)
	f.Blocks(f.TXT("a", `["one", "two"]`, fixture.Merge), f.TXT("z", `["three"]`, fixture.Merge))
	f.Succeeds("apply")
	f.Blocks(f.TXT("a", `["one"]`, fixture.Merge), f.TXT("z", `["two", "three"]`, fixture.Merge))
	f.Fails("plan", `hand_over = ["NS.example.test/TXT"]`)
	f.Blocks(f.TXT("a", `["one"]`, fixture.Merge, `hand_over = ["NS.Example.test./txt"]`), f.TXT("z", `["two", "three"]`, fixture.Merge))
	f.Pipeline("")
	f.Succeeds("destroy -target=capt_dns_record_set.z")
	f.Resolves("NS.example.test", "TXT", `300 "one"`)
}

func TestDeletionsThatWerePutOffAreMade(t *testing.T) {
	t.Parallel()
	for name, writer := range map[string]func() (string, error){"format 1": fixture.FormatOne, "format 2": fixture.FormatTwo} {
		t.Run(name, func(t *testing.T) {
			f := fixture.NewWith(t, testenv.Terraform15)
			f.Provider += "\ndns = { " + f.RFC2136(f.BIND().Address) + " }"
			f.UseProvider(writer)
			f.Blocks(fixture.ManifestsBlock("a", fixture.ConfigMapNamed("a"), fixture.ConfigMapNamed("moving"), fixture.ConfigMapNamed("dropped")), f.TXT("this", `["old"]`, fixture.Merge))
			f.Succeeds("apply")
			uid := f.UID("configmap/moving")
			f.Blocks(fixture.ManifestsBlock("a", fixture.ConfigMapNamed("a")), fixture.ManifestsBlock("b", fixture.ConfigMapNamed("moving"), "depends_on = [capt_manifests.a]"), f.TXT("this", `["new"]`, fixture.Merge))
			f.Succeeds("plan -out=saved")
			f.Check(os.RemoveAll(filepath.Join(f.Project.Dir, ".terraform", "capt")))
			f.Succeeds("apply saved")
			f.Exists("configmap/dropped")
			f.UseProvider(fixture.Env.Provider)
			f.Settles()
			f.Exists("!configmap/dropped")
			f.Equal(f.UID("configmap/moving"), uid)
			f.Resolves("NS.example.test", "TXT", `300 "new"`)
		})
	}
}
