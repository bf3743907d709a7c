package helm_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/awsfake"
)

func TestHelmRemoteCharts(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"http", "oci"} {
		t.Run(kind, func(t *testing.T) {
			f := fixture.New(t)
			server := fixture.Env.NewChartServer()
			f.Publish(server, "1.0.0", "1.1.0+build", "2.0.0", "3.0.0-rc.1")
			source := fmt.Sprintf("chart = \"app\"\nrepository = %q\nrepository_username = \"me\"\n", map[string]string{"http": server.URL, "oci": server.OCI}[kind])
			server.RequirePassword("first-password")
			f.Remote("%s", source)
			f.WarnsThenFails(map[string]string{"http": "401", "oci": "password"}[kind])
			source += "repository_password = \"first-password\"\n"
			f.Remote(`%sversion = "9.9.9"`, source)
			f.WarnsThenFails("version: ", "9.9.9")
			for _, step := range [][2]string{{"", "2.0.0"}, {"devel = true", "3.0.0-rc.1"}, {`version = "~1"`, "1.1.0+build"}, {`version = "1.0.0"`, "1.0.0"}} {
				f.Remote("%s%s", source, step[0])
				f.Succeeds("apply", `version = "`+step[1]+`"`)
			}
			requests := server.Requests.Load()
			server.RequirePassword("second-password")
			f.Quiet()
			f.Remote(`%sversion = "1.0.0"`, strings.Replace(source, "first", "second", 1))
			f.Kubectl("delete configmap/app")
			f.Settles()
			f.Has(f.Revisions(), "4:deployed")
			f.Succeeds("destroy")
			f.Equal(fmt.Sprint(server.Requests.Load()-requests), "0")
		})
	}
}

func TestHelmUnpinnedChartMovesOnlyWithItsValues(t *testing.T) {
	f := fixture.New(t)
	server := fixture.Env.NewChartServer()
	f.Publish(server, "1.0.0")
	f.Remote("chart = \"app\"\nrepository = %q", server.URL)
	f.Succeeds("apply")
	f.Equal(fmt.Sprint(server.Requests.Load()), "2")
	f.Publish(server, "1.1.0")
	f.Quiet()
	f.Kubectl("delete secret -l owner=helm")
	f.Settles(`version = "1.0.0"`)
	f.Remote("chart = \"app\"\nrepository = %q\nvalues = [\"greeting: hi\"]", server.URL)
	f.Settles("chart app 1.0.0 -> app 1.1.0")
	f.Equal(f.OutputValue("version"), "1.1.0")
	f.Remote(`chart = "%s/app-1.0.0.tgz"`, server.URL)
	f.Settles()
	f.Equal(f.OutputValue("version"), "1.0.0")
	f.Equal(f.Get("configmap/app", ".data.greeting"), "hello")
}

// TestHelmLogsInToECR sends every HTTPS connection to a registry on loopback.
func TestHelmLogsInToECR(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	server := fixture.Env.NewChartServer()
	f.Publish(server, "1.0.0")
	server.RequirePassword(awsfake.RegistryPassword)
	registry := fixture.Env.ServeTLS(server).Listener.Addr().String()
	f.AddEnv("HTTPS_PROXY=" + fixture.TunnelTo(registry, new(atomic.Int64)))
	for _, host := range []string{"123456789012.dkr.ecr.eu-west-1.amazonaws.com", "public.ecr.aws"} {
		f.Remote("chart = \"oci://%s/charts/app\"\nversion = \"1.0.0\"", host)
		f.Settles()
	}
	f.Has(f.Revisions(), "2:deployed")
}

func TestHelmIgnoresTheUsersHelmSetup(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	server := fixture.Env.NewChartServer()
	f.Publish(server, "1.0.0")
	f.Write("broken", "{not valid")
	broken := f.Project.Dir + "/broken"
	f.AddEnv("HELM_DRIVER=configmap", "HELM_REPOSITORY_CONFIG="+broken, "HELM_REGISTRY_CONFIG="+broken, "HELM_REPOSITORY_CACHE="+broken,
		"HELM_KUBEAPISERVER=https://127.0.0.1:1", "DOCKER_CONFIG="+broken, "HOME=")
	// A folder with the chart's name must not win over the repository, as it does in Helm.
	f.WriteChart("app", fixture.OnlyTemplate(""))
	f.Remote("chart = \"app\"\nrepository = %q", server.OCI)
	f.Settles()
	f.Exists("deployment/app", "secret/sh.helm.release.v1.app.v1")
	f.Remote("chart = \"app\"\nrepository = \"bitnami\"")
	f.Fails("apply", "names from `helm repo add` are not used")
}

func TestHelmDependencies(t *testing.T) {
	f := fixture.New(t)
	server := fixture.Env.NewChartServer()
	f.Publish(server, "1.0.0")
	f.Write("chart/Chart.yaml", fmt.Sprintf("apiVersion: v2\nname: umbrella\nversion: 1.0.0\ndependencies: [{name: app, version: 1.0.0, repository: %q}]", server.URL))
	f.Release()
	f.WarnsThenFails("missing in charts/ directory: app", "dependency_update = true")
	f.Release("dependency_update = true")
	f.Settles()
	f.Exists("deployment/app")
	// A Workspace fetches its module anew on every pass.
	f.Check(errors.Join(os.RemoveAll(f.Project.Dir+"/chart/charts"), os.Remove(f.Project.Dir+"/chart/Chart.lock")))
	f.Quiet()
}

func TestHelmVerifiesProvenance(t *testing.T) {
	f := fixture.New(t)
	key, err := fixture.Env.NewSigningKey()
	f.Check(err)
	f.WriteChart("chart", fixture.Env.AppChart())
	f.Helm("package --sign --key", key.Name, "--keyring", key.SecretRing, "--destination", f.Project.Dir, f.Project.Dir+"/chart")
	server := fixture.Env.NewChartServer()
	server.Put("app-1.0.0.tgz", []byte(f.Read("app-1.0.0.tgz")))
	server.Put("app-1.0.0.tgz.prov", []byte(f.Read("app-1.0.0.tgz.prov")))
	f.Remote("chart = \"%s/app-1.0.0.tgz\"\nverify = true\nkeyring = %q", server.URL, key.PublicRing)
	f.Succeeds("plan")
	f.Publish(server, "1.0.0")
	f.WarnsThenFails("verify: the chart's signature does not hold: sha256 sum does not match")
}

func TestHelmRefusesOversizedDownloads(t *testing.T) {
	f := fixture.New(t)
	server := fixture.Env.NewChartServer()
	server.Put("huge.tgz", make([]byte, 33<<20))
	f.Remote(`chart = "%s/huge.tgz"`, server.URL)
	f.WarnsThenFails("huge.tgz is larger than the limit of 32 MiB")
}

func TestHelmUnpinnedChartWithValuesKnownOnlyAtApply(t *testing.T) {
	f := fixture.New(t)
	server := fixture.Env.NewChartServer()
	for generation, version := range []string{"1.0.0", "1.1.0"} {
		f.Publish(server, version)
		f.Write("values.tf", fmt.Sprintf("resource \"terraform_data\" \"values\" {\ninput = \"greeting: hi\"\ntriggers_replace = %d\n}", generation))
		f.Remote("chart = \"app\"\nrepository = %q\nvalues = [terraform_data.values.output]", server.URL)
		f.Settles()
	}
	f.Equal(f.OutputValue("version"), "1.0.0")
}
