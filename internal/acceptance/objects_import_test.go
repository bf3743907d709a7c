package acceptance

import (
	"fmt"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func importBlock(address, id string) string {
	return fmt.Sprintf("import {\nto = %s\nid = %q\n}\n", address, id)
}

func TestAdoptionShowsHowItDiffersFromWhatRuns(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.installByHand("--set replicas=3 --set password=by-hand --set greeting=perhaps-secret")
	differences := []string{"upgrade as revision 2: 3 to change", "spec.replicas: 3 -> 1", "drops 3 of the values that revision 1 has: greeting, password, replicas", "!by-hand", "!perhaps-secret"}
	f.release("upgrade_install = true")
	f.plans(append(differences, "1 to add")...)
	f.release(`values = [file("values.yaml")]`, "upgrade_install = true")
	f.write("values.yaml", "{replicas: 3, password: by-hand, greeting: perhaps-secret}")
	f.plans("adopts revision 1 as it is, with no new revision: no object changes", "!Warning:")

	f.release()
	f.write("import.tf", importBlock("capt_helm_release_safe.app", "NS/app"))
	f.plans(append(differences, "1 to import", "replicas: 3")...)
	f.settles("drops 3 of the values")
}

func TestGeneratedConfigurationIsValid(t *testing.T) {
	everyCLI(t, func(t *testing.T, cli testenv.Tool) {
		f := newFluxFixture(t, cli)
		f.provider += fmt.Sprintf("\ndns = { %s }", f.rfc2136(f.bind().Address))
		f.blocks(addonKind.block("this", "hello"), `resource "capt_dns_record_set" "this" {`,
			`fqdn = "NS.`+testenv.Zone+`"`, `type = "TXT"`, `rdata = ["text"]`, "}")
		f.settles()
		f.installByHand("--set replicas=3")
		_, _ = f.try(testenv.Helm, "", "install failed "+f.project.Dir+"/chart --set replicas=-1")
		f.has(f.helm("status failed"), "STATUS: failed")

		second := f.another()
		second.writeChart("app", env.AppChart())
		second.blocks(importBlock("capt_helm_release_safe.app", "NS/app"), importBlock("capt_helm_release_safe.failed", "NS/failed"),
			importBlock("capt_flux_addon.this", "NS/app"), importBlock("capt_dns_record_set.this", "NS."+testenv.Zone+"/TXT"))
		second.succeeds("plan -generate-config-out=generated.tf", "4 to import", "adopts revision 1 as it is")
		second.succeeds("validate", "!Warning")
		second.succeeds("apply -target=capt_helm_release_safe.app -target=capt_flux_addon.this -target=capt_dns_record_set.this")
		f.equal(f.get("deployment/app", ".spec.replicas"), "3")
		f.equal(f.revisions(), "1:deployed")
	})
}
