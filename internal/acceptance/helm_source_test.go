package acceptance

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/awsfake"
)

func TestHelmRemoteCharts(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"http", "oci"} {
		t.Run(kind, func(t *testing.T) {
			f := newFixture(t)
			server := env.NewChartServer()
			f.publish(server, "1.0.0", "1.1.0+build", "2.0.0", "3.0.0-rc.1")
			source := fmt.Sprintf("chart = \"app\"\nrepository = %q\nrepository_username = \"me\"\n", map[string]string{"http": server.URL, "oci": server.OCI}[kind])
			server.RequirePassword("first-password")
			f.remote("%s", source)
			f.warnsThenFails(map[string]string{"http": "401", "oci": "password"}[kind])
			source += "repository_password = \"first-password\"\n"
			f.remote(`%sversion = "9.9.9"`, source)
			f.warnsThenFails("version: ", "9.9.9")
			for _, step := range [][2]string{{"", "2.0.0"}, {"devel = true", "3.0.0-rc.1"}, {`version = "~1"`, "1.1.0+build"}, {`version = "1.0.0"`, "1.0.0"}} {
				f.remote("%s%s", source, step[0])
				f.succeeds("apply", `version = "`+step[1]+`"`)
			}
			requests := server.Requests.Load()
			server.RequirePassword("second-password")
			f.quiet()
			f.remote(`%sversion = "1.0.0"`, strings.Replace(source, "first", "second", 1))
			f.kubectl("delete configmap/app")
			f.settles()
			f.has(f.revisions(), "4:deployed")
			f.succeeds("destroy")
			f.equal(fmt.Sprint(server.Requests.Load()-requests), "0")
		})
	}
}

func TestHelmUnpinnedChartMovesOnlyWithItsValues(t *testing.T) {
	f := newFixture(t)
	server := env.NewChartServer()
	f.publish(server, "1.0.0")
	f.remote("chart = \"app\"\nrepository = %q", server.URL)
	f.succeeds("apply")
	f.equal(fmt.Sprint(server.Requests.Load()), "2")
	f.publish(server, "1.1.0")
	f.quiet()
	f.kubectl("delete secret -l owner=helm")
	f.settles(`version = "1.0.0"`)
	f.remote("chart = \"app\"\nrepository = %q\nvalues = [\"greeting: hi\"]", server.URL)
	f.settles("chart app 1.0.0 -> app 1.1.0")
	f.equal(f.output("version"), "1.1.0")
	f.remote(`chart = "%s/app-1.0.0.tgz"`, server.URL)
	f.settles()
	f.equal(f.output("version"), "1.0.0")
	f.equal(f.get("configmap/app", ".data.greeting"), "hello")
}

// TestHelmLogsInToECR sends every HTTPS connection to a registry on loopback.
func TestHelmLogsInToECR(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	server := env.NewChartServer()
	f.publish(server, "1.0.0")
	server.RequirePassword(awsfake.RegistryPassword)
	registry := env.ServeTLS(server).Listener.Addr().String()
	f.setenv("HTTPS_PROXY=" + tunnelTo(registry, new(atomic.Int64)))
	for _, host := range []string{"123456789012.dkr.ecr.eu-west-1.amazonaws.com", "public.ecr.aws"} {
		f.remote("chart = \"oci://%s/charts/app\"\nversion = \"1.0.0\"", host)
		f.settles()
	}
	f.has(f.revisions(), "2:deployed")
}

func TestHelmIgnoresTheUsersHelmSetup(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	server := env.NewChartServer()
	f.publish(server, "1.0.0")
	f.write("broken", "{not valid")
	broken := f.project.Dir + "/broken"
	f.setenv("HELM_DRIVER=configmap", "HELM_REPOSITORY_CONFIG="+broken, "HELM_REGISTRY_CONFIG="+broken, "HELM_REPOSITORY_CACHE="+broken,
		"HELM_KUBEAPISERVER=https://127.0.0.1:1", "DOCKER_CONFIG="+broken, "HOME=")
	// A folder with the chart's name must not win over the repository, as it does in Helm.
	f.writeChart("app", onlyTemplate(""))
	f.remote("chart = \"app\"\nrepository = %q", server.OCI)
	f.settles()
	f.exists("deployment/app", "secret/sh.helm.release.v1.app.v1")
	f.remote("chart = \"app\"\nrepository = \"bitnami\"")
	f.fails("apply", "names from `helm repo add` are not used")
}

func TestHelmDependencies(t *testing.T) {
	f := newFixture(t)
	server := env.NewChartServer()
	f.publish(server, "1.0.0")
	f.write("chart/Chart.yaml", fmt.Sprintf("apiVersion: v2\nname: umbrella\nversion: 1.0.0\ndependencies: [{name: app, version: 1.0.0, repository: %q}]", server.URL))
	f.release()
	f.warnsThenFails("missing in charts/ directory: app", "dependency_update = true")
	f.release("dependency_update = true")
	f.settles()
	f.exists("deployment/app")
	// A Workspace fetches its module anew on every pass.
	f.check(errors.Join(os.RemoveAll(f.project.Dir+"/chart/charts"), os.Remove(f.project.Dir+"/chart/Chart.lock")))
	f.quiet()
}

func TestHelmVerifiesProvenance(t *testing.T) {
	f := newFixture(t)
	key, err := env.NewSigningKey()
	f.check(err)
	f.writeChart("chart", env.AppChart())
	f.helm("package --sign --key", key.Name, "--keyring", key.SecretRing, "--destination", f.project.Dir, f.project.Dir+"/chart")
	server := env.NewChartServer()
	server.Put("app-1.0.0.tgz", []byte(f.read("app-1.0.0.tgz")))
	server.Put("app-1.0.0.tgz.prov", []byte(f.read("app-1.0.0.tgz.prov")))
	f.remote("chart = \"%s/app-1.0.0.tgz\"\nverify = true\nkeyring = %q", server.URL, key.PublicRing)
	f.succeeds("plan")
	f.publish(server, "1.0.0")
	f.warnsThenFails("verify: the chart's signature does not hold: sha256 sum does not match")
}

func TestHelmRefusesOversizedDownloads(t *testing.T) {
	f := newFixture(t)
	server := env.NewChartServer()
	server.Put("huge.tgz", make([]byte, 33<<20))
	f.remote(`chart = "%s/huge.tgz"`, server.URL)
	f.warnsThenFails("huge.tgz is larger than the limit of 32 MiB")
}

func TestHelmUnpinnedChartWithValuesKnownOnlyAtApply(t *testing.T) {
	f := newFixture(t)
	server := env.NewChartServer()
	for generation, version := range []string{"1.0.0", "1.1.0"} {
		f.publish(server, version)
		f.write("values.tf", fmt.Sprintf("resource \"terraform_data\" \"values\" {\ninput = \"greeting: hi\"\ntriggers_replace = %d\n}", generation))
		f.remote("chart = \"app\"\nrepository = %q\nvalues = [terraform_data.values.output]", server.URL)
		f.settles()
	}
	f.equal(f.output("version"), "1.0.0")
}
