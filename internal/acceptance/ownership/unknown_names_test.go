package ownership_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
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
	fixture.EveryCLI(t, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewWith(t, cli)
		namespaces := func(attributes ...string) string {
			return namespaceObject("this", "terraform_data.late.output[count.index]", append(attributes, "count = 3")...)
		}
		f.Blocks(lateNames(1, "NS-a", "NS-b", "NS-c"), namespaces())
		f.Succeeds("apply")
		uids := f.UID("namespace/NS-a") + f.UID("namespace/NS-c")
		f.Blocks(lateNames(2, "NS-a", "NS-b", "NS-c"), namespaces("lifecycle { prevent_destroy = true }"))
		f.Fails("plan", "prevent_destroy")
		f.Blocks(lateNames(2, "NS-a", "NS-new", "NS-c"), namespaces())
		f.Pipeline("", "capt_object.this[1] must be replaced")
		f.Equal(f.UID("namespace/NS-a")+f.UID("namespace/NS-c"), uids)
		f.Exists("!namespace/NS-b", "namespace/NS-new")
		f.Quiet()
	})
}

func TestEveryKindOutlastsAnUnknownName(t *testing.T) {
	fixture.EachKind(t, []fixture.Kind{fixture.ReleaseKind, fixture.ObjectKind, fixture.AddonKind}, fixture.InProcess, func(f *fixture.Fixture, k fixture.Kind) {
		configure := func(round int, name string, attributes ...string) {
			f.Blocks(lateNames(round, name), strings.Replace(k.Block("this", "hello", attributes...), `name = "app"`, "name = terraform_data.late.output[0]", 1))
		}
		f.UseBackend()
		configure(1, "app")
		f.Succeeds("apply")
		uid := f.UID(k.Object)
		for round, attribute := range []string{"", fixture.CreateBeforeDestroy, fixture.Protect, fixture.Protect} {
			configure(round+2, "app", attribute)
			f.Pipeline("")
			f.Equal(f.UID(k.Object), uid)
			f.Quiet()
		}
		configure(9, "other", fixture.Protect)
		f.Fails("apply", `deletion_policy is "protect"`)
		configure(10, "app")
		f.Succeeds("apply -target=terraform_data.late")
		f.Succeeds("apply")
		f.Equal(f.UID(k.Object), uid)
		configure(11, "other")
		f.Pipeline("", "must be replaced")
		f.Quiet()
		f.Has(f.Kubectl("get --ignore-not-found "+k.Object, "-o=jsonpath={.metadata.uid}"), "!"+uid)
		f.Succeeds("destroy")
		f.IsEmpty()
	})
}

func TestNewResourceIsNotTakenForASuccessor(t *testing.T) {
	f := fixture.New(t)
	undecided := namespaceObject("m", "terraform_data.late.output[0]")
	f.Blocks(lateNames(1, "NS-own"), undecided)
	f.Succeeds("apply")
	uid := f.UID("namespace/NS-own")
	// With one worker the harness goes by the alphabet.
	f.Blocks(lateNames(2, "NS-own"), undecided, namespaceObject("z", `"NS-new"`, "depends_on = [terraform_data.late]"))
	f.Fails("plan -parallelism=1", "it cannot be created in one apply with Namespace NS-own")
	f.Blocks(lateNames(2, "NS-own"), undecided, namespaceObject("a", `"NS-new"`, "depends_on = [terraform_data.late]"))
	f.Succeeds("apply -parallelism=1")
	f.Equal(f.UID("namespace/NS-own"), uid)
}
