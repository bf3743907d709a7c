package acceptance

import (
	"strings"
	"sync"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// The builds of the commits that define the earlier state formats.
var (
	formatZero = sync.OnceValues(func() (string, error) { return env.BuildCommit("e37f094") })
	formatOne  = sync.OnceValues(func() (string, error) { return env.BuildCommit("2f49ecb") })
	formatTwo  = sync.OnceValues(func() (string, error) { return env.BuildCommit("0c36974") })
)

// everything has each resource type under one label. The drift setting calls for an update that changes no content.
func (f *fixture) everything(label string, attributes ...string) {
	f.Helper()
	drift := ""
	if label != "this" || len(attributes) > 0 {
		drift = `drift = { ignore = [{ kind = "Unused" }] }`
	}
	more := strings.Join(attributes, "\n")
	f.blocks(releaseKind.block(label, "hello", drift, more), addonKind.block(label, "hello", more), kubeconfigKind.block(label, "hello", more),
		manifestsBlock(label, "{apiVersion: v1, kind: Namespace, metadata: {name: NS-own}}", configMapNamed("one"), "wait = true\n"+drift+"\n"+more),
		f.txt(label, `["ours"]`, more),
		`resource "capt_replacement_guard" "this" { watch = { a = "b" } }`, `resource "capt_service_linked_role" "this" { aws_service_name = "spot.amazonaws.com" }`)
}

func TestStateOfFormatZero(t *testing.T) { testOldState(t, formatZero) }

func TestStateOfFormatOne(t *testing.T) { testOldState(t, formatOne) }

func TestStateOfFormatTwo(t *testing.T) { testOldState(t, formatTwo) }

func testOldState(t *testing.T, writer func() (string, error)) {
	t.Parallel()
	replaceAll := "apply -replace=capt_manifests.this -replace=capt_dns_record_set.this"
	for _, k := range []kind{releaseKind, addonKind, kubeconfigKind} {
		replaceAll += " -replace=" + k.resourceType + ".this"
	}
	steps := map[string]func(*fixture){
		"update": func(f *fixture) {
			f.everything("this", "# changed")
			f.succeeds("apply", "0 added, 2 changed, 0 destroyed")
		},
		"replacement": func(f *fixture) { f.everything("this", createBeforeDestroy); f.succeeds(replaceAll, "5 destroyed") },
		"rename": func(f *fixture) {
			f.everything("renamed")
			f.fails("plan", "Helm release NS/app, which another wants", "Secret NS/app-kubeconfig, which", "Namespace NS-own", "DNS record NS.example.test/TXT, which")
			f.everything("this")
		},
	}
	// Each step is once the first to meet the old state.
	for name, order := range map[string][]string{
		"update": {"update", "replacement"}, "replacement": {"replacement"}, "rename": {"rename"}, "destroy": {},
	} {
		t.Run(name, func(t *testing.T) {
			f := newKindsFixture(t, testenv.Terraform15)
			f.check(env.StartMoto())
			f.provider += "\ndns = { " + f.rfc2136(f.bind().Address) + " }"
			f.useProvider(writer)
			f.everything("this")
			f.succeeds("apply")
			uids := func() string {
				return f.get("configmap/app configmap/one helmrelease/app secret/app-kubeconfig namespace/NS-own", ".items[*].metadata.uid")
			}
			before := uids()
			f.useProvider(env.Provider)
			f.quiet()
			f.exits(0, "plan -detailed-exitcode -refresh=false")
			for _, step := range order {
				steps[step](f)
				f.quiet()
				f.equal(uids()+f.revisions(), before+"1:deployed")
			}
			f.succeeds("destroy", "!Warning:")
			f.isEmpty()
			f.exists("!namespace/NS-own")
			f.resolves("NS.example.test", "TXT", "")
		})
	}
}

// TestWhatOnlyFormatOneHas covers the resources and the private state that format 0 lacks.
func TestWhatOnlyFormatOneHas(t *testing.T) {
	f := newPatchFixture(t, testenv.Terraform15)
	f.provider += "\ndns = { " + f.rfc2136(f.bind().Address) + " }"
	f.useProvider(formatOne)
	f.write("patch.tf", dataPatch("this", "a: ours, c: new"))
	f.write("files.tf", "resource \"capt_manifests\" \"this\" {\nnamespace = \"NS\"\nfiles = [\"all.yaml\"]\n}")
	f.records(2, "")
	// The update leaves its list of objects in private state.
	for _, text := range []string{manyConfigMaps(0, 2, "first"), manyConfigMaps(1, 3, "first")} {
		f.write("all.yaml", text)
		f.succeeds("apply")
	}
	f.useProvider(env.Provider)
	f.quiet()
	f.exits(0, "plan -detailed-exitcode -refresh=false")
	f.succeeds("destroy -refresh=false", "!Warning:")
	f.isUnpatched()
	f.exists("!configmap/c0", "!configmap/c1", "!configmap/c2")
	f.resolves("r1.NS.example.test", "A", "")
}

func TestNewMarkOverridesOneOfFormatZero(t *testing.T) {
	eachKind(t, kindsOfFormatZero, testenv.Terraform15, func(f *fixture, k kind) {
		second := f.secondState()
		for _, state := range []*fixture{f, second} {
			state.useProvider(formatZero)
			state.blocks(k.block("this", "hello"))
			state.succeeds("apply")
			state.useProvider(env.Provider)
		}
		second.blocks(k.block("this", "changed"))
		second.settles()
		f.fails("apply", anotherHolder)
		f.succeeds("destroy")
		f.shows(k, "changed")
	})
}

func TestWhatFormatZeroAdoptedIsMended(t *testing.T) {
	f := newKindsFixture(t, testenv.Terraform15)
	f.useProvider(formatZero)
	before, after := f.adoptedObjects()
	f.helm("install app --set greeting=RAW", f.project.Dir+"/chart")
	apply := func(documents []string, drift string) {
		f.blocks(manifestsBlock("this", append(documents, "take_ownership = true")...),
			releaseKind.block("this", "RAW", take, drift, `postrender = { binary_path = "sed", args = ["s/RAW/rendered/"] }`))
		f.settles()
	}
	apply(before, "")
	f.useProvider(env.Provider)
	apply(after, `drift = { mode = "correct" }`)
	f.adoptedFieldsAreGone()
	f.shows(releaseKind, "rendered")
}

func TestDocumentOfFormatZeroMoves(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15)
	f.useProvider(formatZero)
	const first = "depends_on = [capt_manifests.b]"
	f.blocks(manifestsBlock("a", configMapNamed("a"), configMapNamed("moving"), first), manifestsBlock("b", configMapNamed("b")))
	f.succeeds("apply")
	uid := f.uid("configmap/moving")
	f.useProvider(env.Provider)
	// A mark that names no state is taken only from a giver that has been applied since.
	const handOver = `hand_over = ["ConfigMap/NS/moving"]`
	f.blocks(manifestsBlock("a", configMapNamed("a"), configMapNamed("moving"), first, handOver), manifestsBlock("b", configMapNamed("b")))
	f.settles()
	f.blocks(manifestsBlock("a", configMapNamed("a"), first, handOver), manifestsBlock("b", configMapNamed("b"), configMapNamed("moving")))
	f.settles()
	f.equal(f.uid("configmap/moving"), uid)
}
