package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// lateNames makes names that are unknown in the plan after each new round.
func lateNames(round int, names ...string) string {
	return fmt.Sprintf("resource \"terraform_data\" \"late\" {\ninput = [\"%s\"]\ntriggers_replace = %d\n}", strings.Join(names, `", "`), round)
}

func namespaceObject(label, name string, attributes ...string) string {
	return fmt.Sprintf("resource \"capt_object\" %q {\napi_version = \"v1\"\nkind = \"Namespace\"\nname = %s\n%s\n}", label, name, strings.Join(attributes, "\n"))
}

func TestUnknownNamePlansAReplacement(t *testing.T) {
	everyCLI(t, func(t *testing.T, cli testenv.Tool) {
		f := newFixtureWith(t, cli)
		namespaces := func(attributes ...string) string {
			return namespaceObject("this", "terraform_data.late.output[count.index]", append(attributes, "count = 3")...)
		}
		f.blocks(lateNames(1, "NS-a", "NS-b", "NS-c"), namespaces())
		f.succeeds("apply")
		uids := f.uid("namespace/NS-a") + f.uid("namespace/NS-c")
		f.blocks(lateNames(2, "NS-a", "NS-b", "NS-c"), namespaces("lifecycle { prevent_destroy = true }"))
		f.fails("plan", "prevent_destroy")
		f.blocks(lateNames(2, "NS-a", "NS-new", "NS-c"), namespaces())
		f.pipeline("", "capt_object.this[1] must be replaced")
		f.equal(f.uid("namespace/NS-a")+f.uid("namespace/NS-c"), uids)
		f.exists("!namespace/NS-b", "namespace/NS-new")
		f.quiet()
	})
}

func TestEveryKindOutlastsAnUnknownName(t *testing.T) {
	eachKind(t, []kind{releaseKind, objectKind, addonKind}, inProcess, func(f *fixture, k kind) {
		configure := func(round int, name string, attributes ...string) {
			f.blocks(lateNames(round, name), strings.Replace(k.block("this", "hello", attributes...), `name = "app"`, "name = terraform_data.late.output[0]", 1))
		}
		f.useBackend()
		configure(1, "app")
		f.succeeds("apply")
		uid := f.uid(k.object)
		for round, attribute := range []string{"", createBeforeDestroy, protect, protect} {
			configure(round+2, "app", attribute)
			f.pipeline("")
			f.equal(f.uid(k.object), uid)
			f.quiet()
		}
		configure(9, "other", protect)
		f.fails("apply", `deletion_policy is "protect"`)
		configure(10, "app")
		f.succeeds("apply -target=terraform_data.late")
		f.succeeds("apply")
		f.equal(f.uid(k.object), uid)
		configure(11, "other")
		f.pipeline("", "must be replaced")
		f.quiet()
		f.has(f.kubectl("get --ignore-not-found "+k.object, "-o=jsonpath={.metadata.uid}"), "!"+uid)
		f.succeeds("destroy")
		f.isEmpty()
	})
}

func TestNewResourceIsNotTakenForASuccessor(t *testing.T) {
	f := newFixture(t)
	undecided := namespaceObject("m", "terraform_data.late.output[0]")
	f.blocks(lateNames(1, "NS-own"), undecided)
	f.succeeds("apply")
	uid := f.uid("namespace/NS-own")
	// With one worker the harness goes by the alphabet.
	f.blocks(lateNames(2, "NS-own"), undecided, namespaceObject("z", `"NS-new"`, "depends_on = [terraform_data.late]"))
	f.fails("plan -parallelism=1", "it cannot be created in one apply with Namespace NS-own")
	f.blocks(lateNames(2, "NS-own"), undecided, namespaceObject("a", `"NS-new"`, "depends_on = [terraform_data.late]"))
	f.succeeds("apply -parallelism=1")
	f.equal(f.uid("namespace/NS-own"), uid)
}
