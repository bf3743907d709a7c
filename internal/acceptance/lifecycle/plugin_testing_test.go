package lifecycle_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/terraform"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const everyResource = `provider "capt" {
	%s
	dns = { route53 = {} }
}
resource "capt_helm_release_safe" "this" {
	name       = "app"
	namespace  = "NS"
	repository = %q
	chart      = "app"
	set        = [{ name = "greeting", value = %[3]q }]
}
resource "capt_flux_addon" "this" {
	name      = "addon"
	namespace = "NS"
	values    = ["greeting: %[3]s\n"]
	%[4]s
}
resource "capt_dns_record_set" "this" {
	fqdn  = "app.contracts.test"
	type  = "TXT"
	rdata = [%[3]q]
}
resource "capt_kubeconfig" "this" {
	cluster_name = "app"
	endpoint     = "https://%[3]s.example"
	auth         = { token = "a" }
	secret       = { namespace = "NS" }
}`

// TestResourceContracts has HashiCorp's own harness check create, update, empty plans, import and destroy.
// It takes its environment from this process, so it does not run in parallel.
func TestResourceContracts(t *testing.T) {
	f := &fixture.Fixture{T: t, NS: "contracts"}
	project, err := fixture.Env.NewProject(testenv.Terraform)
	f.Check(err)
	cluster, err := fixture.Env.Cluster()
	f.Check(err)
	cli, err := testenv.Terraform.Path()
	f.Check(errors.Join(err, cluster.InstallFluxCRDs(), fixture.Env.Charts.Publish(fixture.Env.AppChart())))
	f.Use(cluster)
	for _, entry := range append(project.Env, "TF_ACC_TERRAFORM_PATH="+cli, "TF_CLI_ARGS=") {
		if name, value, _ := strings.Cut(entry, "="); name != "HOME" {
			t.Setenv(name, value)
		}
	}
	zone := fixture.Env.AWS.Route53.AddZone("contracts.test", false)
	config := func(greeting string) string {
		return f.Expand(fmt.Sprintf(everyResource, f.Provider, fixture.Env.Charts.URL, greeting, fixture.Podinfo))
	}
	imported := func(name string, ignore ...string) resource.TestStep {
		return resource.TestStep{ResourceName: name + ".this", ImportState: true, ImportStateVerify: true, ImportStateVerifyIgnore: ignore}
	}
	resource.Test(t, resource.TestCase{
		ExternalProviders: map[string]resource.ExternalProvider{"capt": {Source: "capt-project/capt"}},
		Steps: []resource.TestStep{
			{Config: config("hello"), Check: resource.TestCheckResourceAttr("capt_helm_release_safe.this", "objects.#", "6")},
			{Config: config("again"), Check: resource.ComposeTestCheckFunc(
				resource.TestCheckResourceAttr("capt_helm_release_safe.this", "metadata.values", `{"greeting":"again"}`),
				resource.TestCheckResourceAttr("capt_flux_addon.this", "ready", "true"),
				resource.TestCheckResourceAttr("capt_dns_record_set.this", "changes.0", `update app.contracts.test TXT ttl 300 ["hello"] -> ttl 300 ["again"]`),
			)},
			imported("capt_helm_release_safe", "repository", "set", "metadata.values"),
			imported("capt_flux_addon"),
			imported("capt_dns_record_set", "changes"),
		},
		CheckDestroy: func(*terraform.State) error {
			f.Exists("!secrets", "!helmreleases", "!deployments")
			f.Equal(fmt.Sprint(fixture.Env.AWS.Route53.Lookup(zone, "app.contracts.test", "TXT")), "[]")
			return nil
		},
	})
}
