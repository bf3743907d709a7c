package lifecycle_test

import (
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// everything has each resource type under one label. The drift setting calls for an update that changes no content.
func everything(f *fixture.Fixture, label string, attributes ...string) {
	f.Helper()
	drift := ""
	if label != "this" || len(attributes) > 0 {
		drift = `drift = { ignore = [{ kind = "Unused" }] }`
	}
	more := strings.Join(attributes, "\n")
	f.Blocks(fixture.ReleaseKind.Block(label, "hello", drift, more), fixture.AddonKind.Block(label, "hello", more), fixture.KubeconfigKind.Block(label, "hello", more),
		fixture.ManifestsBlock(label, "{apiVersion: v1, kind: Namespace, metadata: {name: NS-own}}", fixture.ConfigMapNamed("one"), "wait = true\n"+drift+"\n"+more),
		f.TXT(label, `["ours"]`, more),
		`resource "capt_replacement_guard" "this" { watch = { a = "b" } }`, `resource "capt_service_linked_role" "this" { aws_service_name = "spot.amazonaws.com" }`)
}

func TestStateOfFormatZero(t *testing.T) { testOldState(t, fixture.FormatZero) }

func TestStateOfFormatOne(t *testing.T) { testOldState(t, fixture.FormatOne) }

func TestStateOfFormatTwo(t *testing.T) { testOldState(t, fixture.FormatTwo) }

func testOldState(t *testing.T, writer func() (string, error)) {
	t.Parallel()
	replaceAll := "apply -replace=capt_manifests.this -replace=capt_dns_record_set.this"
	for _, k := range []fixture.Kind{fixture.ReleaseKind, fixture.AddonKind, fixture.KubeconfigKind} {
		replaceAll += " -replace=" + k.ResourceType + ".this"
	}
	steps := map[string]func(*fixture.Fixture){
		"update": func(f *fixture.Fixture) {
			everything(f, "this", "# changed")
			f.Succeeds("apply", "0 added, 2 changed, 0 destroyed")
		},
		"replacement": func(f *fixture.Fixture) {
			everything(f, "this", fixture.CreateBeforeDestroy)
			f.Succeeds(replaceAll, "5 destroyed")
		},
		"rename": func(f *fixture.Fixture) {
			everything(f, "renamed")
			f.Fails("plan", "Helm release NS/app, which another wants", "Secret NS/app-kubeconfig, which", "Namespace NS-own", "DNS record NS.example.test/TXT, which")
			everything(f, "this")
		},
	}
	// Each step is once the first to meet the old state.
	for name, order := range map[string][]string{
		"update": {"update", "replacement"}, "replacement": {"replacement"}, "rename": {"rename"}, "destroy": {},
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture.NewKindsFixture(t, testenv.Terraform15)
			f.Check(fixture.Env.StartMoto())
			f.Provider += "\ndns = { " + f.RFC2136(f.BIND().Address) + " }"
			f.UseProvider(writer)
			everything(f, "this")
			f.Succeeds("apply")
			uids := func() string {
				return f.Get("configmap/app configmap/one helmrelease/app secret/app-kubeconfig namespace/NS-own", ".items[*].metadata.uid")
			}
			before := uids()
			f.UseProvider(fixture.Env.Provider)
			f.Quiet()
			f.Exits(0, "plan -detailed-exitcode -refresh=false")
			for _, step := range order {
				steps[step](f)
				f.Quiet()
				f.Equal(uids()+f.Revisions(), before+"1:deployed")
			}
			f.Succeeds("destroy", "!Warning:")
			f.IsEmpty()
			f.Exists("!namespace/NS-own")
			f.Resolves("NS.example.test", "TXT", "")
		})
	}
}

// TestWhatOnlyFormatOneHas covers the resources and the private state that format 0 lacks.
func TestWhatOnlyFormatOneHas(t *testing.T) {
	f := fixture.NewPatchFixture(t, testenv.Terraform15)
	f.Provider += "\ndns = { " + f.RFC2136(f.BIND().Address) + " }"
	f.UseProvider(fixture.FormatOne)
	f.Write("patch.tf", fixture.DataPatch("this", "a: ours, c: new"))
	f.Write("files.tf", "resource \"capt_manifests\" \"this\" {\nnamespace = \"NS\"\nfiles = [\"all.yaml\"]\n}")
	f.Records(2, "")
	// The update leaves its list of objects in private state.
	for _, text := range []string{fixture.ManyConfigMaps(0, 2, "first"), fixture.ManyConfigMaps(1, 3, "first")} {
		f.Write("all.yaml", text)
		f.Succeeds("apply")
	}
	f.UseProvider(fixture.Env.Provider)
	f.Quiet()
	f.Exits(0, "plan -detailed-exitcode -refresh=false")
	f.Succeeds("destroy -refresh=false", "!Warning:")
	f.IsUnpatched()
	f.Exists("!configmap/c0", "!configmap/c1", "!configmap/c2")
	f.Resolves("r1.NS.example.test", "A", "")
}

func TestNewMarkOverridesOneOfFormatZero(t *testing.T) {
	fixture.EachKind(t, fixture.KindsOfFormatZero, testenv.Terraform15, func(f *fixture.Fixture, k fixture.Kind) {
		second := f.SecondState()
		for _, state := range []*fixture.Fixture{f, second} {
			state.UseProvider(fixture.FormatZero)
			state.Blocks(k.Block("this", "hello"))
			state.Succeeds("apply")
			state.UseProvider(fixture.Env.Provider)
		}
		second.Blocks(k.Block("this", "changed"))
		second.Settles()
		f.Fails("apply", fixture.AnotherHolder)
		f.Succeeds("destroy")
		f.Shows(k, "changed")
	})
}

func TestWhatFormatZeroAdoptedIsMended(t *testing.T) {
	f := fixture.NewKindsFixture(t, testenv.Terraform15)
	f.UseProvider(fixture.FormatZero)
	before, after := f.AdoptedObjects()
	f.Helm("install app --set greeting=RAW", f.Project.Dir+"/chart")
	apply := func(documents []string, drift string) {
		f.Blocks(fixture.ManifestsBlock("this", append(documents, "take_ownership = true")...),
			fixture.ReleaseKind.Block("this", "RAW", fixture.Take, drift, `postrender = { binary_path = "sed", args = ["s/RAW/rendered/"] }`))
		f.Settles()
	}
	apply(before, "")
	f.UseProvider(fixture.Env.Provider)
	apply(after, `drift = { mode = "correct" }`)
	f.AdoptedFieldsAreGone()
	f.Shows(fixture.ReleaseKind, "rendered")
}

func TestDocumentOfFormatZeroMoves(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	f.UseProvider(fixture.FormatZero)
	const first = "depends_on = [capt_manifests.b]"
	f.Blocks(fixture.ManifestsBlock("a", fixture.ConfigMapNamed("a"), fixture.ConfigMapNamed("moving"), first), fixture.ManifestsBlock("b", fixture.ConfigMapNamed("b")))
	f.Succeeds("apply")
	uid := f.UID("configmap/moving")
	f.UseProvider(fixture.Env.Provider)
	// A mark that names no state is taken only from a giver that has been applied since.
	const handOver = `hand_over = ["ConfigMap/NS/moving"]`
	f.Blocks(fixture.ManifestsBlock("a", fixture.ConfigMapNamed("a"), fixture.ConfigMapNamed("moving"), first, handOver), fixture.ManifestsBlock("b", fixture.ConfigMapNamed("b")))
	f.Settles()
	f.Blocks(fixture.ManifestsBlock("a", fixture.ConfigMapNamed("a"), first, handOver), fixture.ManifestsBlock("b", fixture.ConfigMapNamed("b"), fixture.ConfigMapNamed("moving")))
	f.Settles()
	f.Equal(f.UID("configmap/moving"), uid)
}
