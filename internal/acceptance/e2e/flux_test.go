//go:build e2e

package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func startFlux(f *fixture.Fixture) {
	f.Cluster.StandIn.FluxIsReal.Store(true)
	f.Check(f.Cluster.InstallControllerCRDs("source-controller", "helm-controller", "kustomize-controller"))
	storage := testenv.FreeAddress()
	startController(f, "source-controller", "--health-addr", nil, "--metrics-addr=0", "--storage-path="+f.TempDir(), "--storage-addr="+storage, "--storage-adv-addr="+storage)
	for _, name := range []string{"helm-controller", "kustomize-controller"} {
		startController(f, name, "--health-addr", nil, "--metrics-addr=0", "--requeue-dependency=1s")
	}
}

func newRealFluxFixture(t *testing.T) *fixture.Fixture {
	f := fixture.NewWith(t, testenv.Terraform)
	f.UseOwnCluster()
	startFlux(f)
	return f
}

func fromChart(repository, version, login string) string {
	return fmt.Sprintf("chart = { repository = %q, name = \"app\", version = %q, secret_ref = %q }\ntarget_namespace = \"NS\"", repository, version, login)
}

func overTLS(server *testenv.ChartServer) string {
	return strings.Replace(fixture.Env.ServeTLS(server).URL, "https", "oci", 1) + "/charts"
}

func TestE2ECharts(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ login, source string }{
		"http": {"basic", "helmrepository/app"}, "oci": {"docker", "ocirepository/app"}, "oci with a password": {"basic", "helmrepository/app"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newRealFluxFixture(t)
			server := fixture.Env.NewChartServer()
			f.Publish(server, "1.0.0", "1.1.0")
			server.RequirePassword("correct-horse")
			repository := server.URL
			if name != "http" {
				repository = overTLS(server)
			}
			f.Kubectl("create secret generic basic --from-literal=username=u --from-literal=password=correct-horse")
			f.Kubectl("create secret docker-registry docker --docker-username=u --docker-password=correct-horse --docker-server=" + strings.Split(repository, "/")[2])
			secret := func(content string) string {
				return `values = ["password: $${password}"]` + "\nsensitive_variables = { password = \"" + content + "\" }\ndrift = {}"
			}
			f.Addon(fromChart(repository, "1.0.0", c.login), secret("first"), "timeout = 600")
			f.Settles(`status = "true 1.0.0"`)
			f.Exists(c.source)
			f.Equal(f.Get("helmrelease/app", ".spec.timeout"), "10m0s")
			uid := f.UID("deployment/app")

			f.Addon(fromChart(repository, testenv.MissingVersion, c.login), secret("first"), "timeout = 10")
			f.Fails("apply", "9.9.9")
			f.Addon(fromChart(strings.Replace(repository, "127.0.0.1", "localhost", 1)+"/moved", "1.0.0", c.login), secret("first"), "timeout = 10")
			f.Fails("apply", "moved")
			f.Addon(fromChart(repository, "1.x", c.login), secret("second"))
			f.Settles(`status = "true 1.1.0"`)
			f.Addon(fromChart(repository, "1.x", c.login), secret("third"))
			f.Succeeds("apply")
			f.Equal(f.SecretKey("app", "password")+f.UID("deployment/app"), "third"+uid)

			f.Patch("configmap/app", `{"data": {"greeting": "edited"}}`)
			f.RunTool(testenv.Flux, "", "reconcile helmrelease app")
			f.Equal(f.Get("configmap/app", ".data.greeting"), "hello")
			f.Succeeds("destroy")
			f.Exists("!deployments", "!helmreleases,helmcharts,helmrepositories,ocirepositories", "!secrets -l owner=helm")
		})
	}
}

func TestE2EAdoptionFailureSuspendAndRequires(t *testing.T) {
	f := newRealFluxFixture(t)
	server := fixture.Env.NewChartServer()
	f.Publish(server, "1.0.0")
	f.InstallByHand("--set greeting=by-hand")
	uid := f.UID("deployment/app")
	chart := fromChart(server.OCI, "1.0.0", "")
	f.Addon(chart, `requires = ["base"]`, "timeout = 5")
	f.Fails("apply", "base")
	f.Shows(fixture.ReleaseKind, "by-hand")
	f.Write("base.tf", fmt.Sprintf("resource \"capt_flux_addon\" \"base\" {\nname = \"base\"\nnamespace = \"NS\"\n%s\n}", chart))
	f.Addon(chart, `requires = ["base"]`)
	f.Settles()
	f.Shows(fixture.ReleaseKind, "hello")

	f.Addon(chart, `values = ["replicas: -1"]`)
	f.Fails("apply", "has stalled", "must be greater than or equal to 0")
	f.Addon(chart, `values = ["greeting: mended"]`)
	f.Settles()
	f.Addon(chart, `values = ["greeting: suspended"]`, "suspend = true")
	f.Settles()
	f.Shows(fixture.ReleaseKind, "mended")
	f.Equal(f.UID("deployment/app"), uid)
	f.Succeeds("destroy")
	f.Exists("!deployments")
}

const greetingFile = `{apiVersion: v1, kind: ConfigMap, metadata: {name: app, finalizers: [example.test/cloud]}, data: {greeting: "${word} %s"}}`

// serveGit serves a repository with a tag for each version, behind a password.
func serveGit(f *fixture.Fixture, versions ...string) (url string) {
	folder := f.TempDir()
	program, err := exec.LookPath("git")
	f.Check(err)
	git := func(command string) {
		f.Check(exec.Command(program, append([]string{"-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.test"}, strings.Fields(command)...)...).Run())
	}
	git("init --initial-branch=main")
	for _, version := range versions {
		f.Check(testenv.WriteFiles(folder, map[string]string{"deploy/app.yaml": fmt.Sprintf(greetingFile, version)}))
		git("add --all")
		git("commit --message=" + version)
		git("tag " + version)
	}
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(folder), "GIT_HTTP_EXPORT_ALL=1"}}
	return fixture.Env.ServeTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "correct-horse" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	})).URL + "/" + filepath.Base(folder)
}

func pushArtifacts(f *fixture.Fixture, versions ...string) (url string) {
	url = fixture.Env.NewChartServer().OCI + "/artifact"
	folder := f.TempDir()
	for _, version := range versions {
		f.Check(testenv.WriteFiles(folder, map[string]string{"deploy/app.yaml": fmt.Sprintf(greetingFile, version)}))
		f.RunTool(testenv.Flux, "", "push artifact --source=test --revision=test --path="+folder, url+":"+version)
	}
	return url
}

func TestE2EKustomizations(t *testing.T) {
	t.Parallel()
	for name, publish := range map[string]func(*fixture.Fixture, ...string) string{"git": serveGit, "oci": pushArtifacts} {
		t.Run(name, func(t *testing.T) {
			f := newRealFluxFixture(t)
			url := publish(f, "v1.0.0", "v2.0.0")
			login := map[string]string{"git": "login"}[name]
			f.Kubectl("create secret generic login --from-literal=username=u --from-literal=password=correct-horse")
			at := func(ref string) {
				f.Addon(fmt.Sprintf(`kustomization = { url = %q, ref = %q, path = "./deploy", secret_ref = %q }`, url, ref, login),
					`target_namespace = "NS"`, `sensitive_variables = { word = "hello" }`, "timeout = 10")
			}
			at("v1.0.0")
			f.Settles()
			at("v9.9.9")
			f.Fails("apply", "is not ready", "v9.9.9")
			f.Shows(fixture.ReleaseKind, "hello v1.0.0")
			at("v2.0.0")
			f.Succeeds("apply", `status = "true v2.0.0@`)
			f.Shows(fixture.ReleaseKind, "hello v2.0.0")

			f.Fails("destroy", "is held by finalizer")
			f.Kubectl("wait --for=delete kustomization/app")
			f.Fails("destroy", "ConfigMap NS/app is held by finalizer example.test/cloud")
			f.Patch("configmap/app", fixture.NoFinalizers)
			f.Succeeds("destroy")
			f.Exists("!kustomizations,gitrepositories,ocirepositories")
		})
	}
}

func TestE2EKarpenterIsHandedToFlux(t *testing.T) {
	f, registry := fixture.NewEKSFixture(t, testenv.Terraform15, testenv.AWSProvider5)
	startFlux(f)
	f.Kubectl("create namespace flux-system")
	uids := func() string {
		return f.Get("--namespace=karpenter deployment/karpenter nodepool/default ec2nodeclass/default", ".items[*].metadata.uid")
	}
	f.ControlPlane(registry)
	f.Succeeds("apply")
	before := uids()
	f.ControlPlane(registry, `karpenter_install = "flux"`, "flux = { install = false }")
	f.Settles("0 destroyed")
	f.Equal(uids(), before)
	f.Has(f.Helm("history karpenter --namespace=karpenter"), "Upgrade complete")
	f.Succeeds("destroy")
	f.Exists("!nodepools", "!--namespace=karpenter deployments")
}
