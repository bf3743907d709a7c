package objects_test

import (
	"fmt"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestAdoptionShowsHowItDiffersFromWhatRuns(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.InstallByHand("--set replicas=3 --set password=by-hand --set greeting=perhaps-secret")
	differences := []string{"upgrade as revision 2: 3 to change", "spec.replicas: 3 -> 1", "drops 3 of the values that revision 1 has: greeting, password, replicas", "!by-hand", "!perhaps-secret"}
	f.Release("upgrade_install = true")
	f.Plans(append(differences, "1 to add")...)
	f.Release(`values = [file("values.yaml")]`, "upgrade_install = true")
	f.Write("values.yaml", "{replicas: 3, password: by-hand, greeting: perhaps-secret}")
	f.Plans("adopts revision 1 as it is, with no new revision: no object changes", "!Warning:")

	f.Release()
	f.Write("import.tf", fixture.ImportBlock("capt_helm_release_safe.app", "NS/app"))
	f.Plans(append(differences, "1 to import", "replicas: 3")...)
	f.Settles("drops 3 of the values")
}

func TestGeneratedConfigurationIsValid(t *testing.T) {
	fixture.EveryCLI(t, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewWith(t, cli)
		f.Provider += fmt.Sprintf("\ndns = { %s }", f.RFC2136(f.BIND().Address))
		f.Blocks(fixture.AddonKind.Block("this", "hello"), `resource "capt_dns_record_set" "this" {`,
			`fqdn = "NS.`+testenv.Zone+`"`, `type = "TXT"`, `rdata = ["text"]`, "}")
		f.Settles()
		f.InstallByHand("--set replicas=3")
		_, _ = f.Try(testenv.Helm, "", "install failed "+f.Project.Dir+"/chart --set replicas=-1")
		f.Has(f.Helm("status failed"), "STATUS: failed")

		second := f.Another()
		second.WriteChart("app", fixture.Env.AppChart())
		second.Blocks(fixture.ImportBlock("capt_helm_release_safe.app", "NS/app"), fixture.ImportBlock("capt_helm_release_safe.failed", "NS/failed"),
			fixture.ImportBlock("capt_flux_addon.this", "NS/app"), fixture.ImportBlock("capt_dns_record_set.this", "NS."+testenv.Zone+"/TXT"))
		second.Succeeds("plan -generate-config-out=generated.tf", "4 to import", "adopts revision 1 as it is")
		second.Succeeds("validate", "!Warning")
		second.Succeeds("apply -target=capt_helm_release_safe.app -target=capt_flux_addon.this -target=capt_dns_record_set.this")
		f.Equal(f.Get("deployment/app", ".spec.replicas"), "3")
		f.Equal(f.Revisions(), "1:deployed")
	})
}
