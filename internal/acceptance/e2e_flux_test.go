//go:build e2e

package acceptance

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func (f *fixture) startFlux() {
	f.cluster.StandIn.FluxIsReal.Store(true)
	f.check(f.cluster.InstallControllerCRDs("source-controller", "helm-controller", "kustomize-controller"))
	storage := testenv.FreeAddress()
	f.startController("source-controller", "--health-addr", nil, "--metrics-addr=0", "--storage-path="+f.TempDir(), "--storage-addr="+storage, "--storage-adv-addr="+storage)
	for _, name := range []string{"helm-controller", "kustomize-controller"} {
		f.startController(name, "--health-addr", nil, "--metrics-addr=0", "--requeue-dependency=1s")
	}
}

func newRealFluxFixture(t *testing.T) *fixture {
	f := newFixtureWith(t, testenv.Terraform)
	f.useOwnCluster()
	f.startFlux()
	return f
}

func fromChart(repository, version, login string) string {
	return fmt.Sprintf("chart = { repository = %q, name = \"app\", version = %q, secret_ref = %q }\ntarget_namespace = \"NS\"", repository, version, login)
}

func overTLS(server *testenv.ChartServer) string {
	return strings.Replace(env.ServeTLS(server).URL, "https", "oci", 1) + "/charts"
}

func TestE2ECharts(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ login, source string }{
		"http": {"basic", "helmrepository/app"}, "oci": {"docker", "ocirepository/app"}, "oci with a password": {"basic", "helmrepository/app"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newRealFluxFixture(t)
			server := env.NewChartServer()
			f.publish(server, "1.0.0", "1.1.0")
			server.RequirePassword("correct-horse")
			repository := server.URL
			if name != "http" {
				repository = overTLS(server)
			}
			f.kubectl("create secret generic basic --from-literal=username=u --from-literal=password=correct-horse")
			f.kubectl("create secret docker-registry docker --docker-username=u --docker-password=correct-horse --docker-server=" + strings.Split(repository, "/")[2])
			secret := func(content string) string {
				return `values = ["password: $${password}"]` + "\nsensitive_variables = { password = \"" + content + "\" }\ndrift = {}"
			}
			f.addon(fromChart(repository, "1.0.0", c.login), secret("first"), "timeout = 600")
			f.settles(`status = "true 1.0.0"`)
			f.exists(c.source)
			f.equal(f.get("helmrelease/app", ".spec.timeout"), "10m0s")
			uid := f.uid("deployment/app")

			f.addon(fromChart(repository, testenv.MissingVersion, c.login), secret("first"), "timeout = 10")
			f.fails("apply", "9.9.9")
			f.addon(fromChart(strings.Replace(repository, "127.0.0.1", "localhost", 1)+"/moved", "1.0.0", c.login), secret("first"), "timeout = 10")
			f.fails("apply", "moved")
			f.addon(fromChart(repository, "1.x", c.login), secret("second"))
			f.settles(`status = "true 1.1.0"`)
			f.addon(fromChart(repository, "1.x", c.login), secret("third"))
			f.succeeds("apply")
			f.equal(f.secretKey("app", "password")+f.uid("deployment/app"), "third"+uid)

			f.patch("configmap/app", `{"data": {"greeting": "edited"}}`)
			f.run(testenv.Flux, "", "reconcile helmrelease app")
			f.equal(f.get("configmap/app", ".data.greeting"), "hello")
			f.succeeds("destroy")
			f.exists("!deployments", "!helmreleases,helmcharts,helmrepositories,ocirepositories", "!secrets -l owner=helm")
		})
	}
}

func TestE2EAdoptionFailureSuspendAndRequires(t *testing.T) {
	f := newRealFluxFixture(t)
	server := env.NewChartServer()
	f.publish(server, "1.0.0")
	f.installByHand("--set greeting=by-hand")
	uid := f.uid("deployment/app")
	chart := fromChart(server.OCI, "1.0.0", "")
	f.addon(chart, `requires = ["base"]`, "timeout = 5")
	f.fails("apply", "base")
	f.shows(releaseKind, "by-hand")
	f.write("base.tf", fmt.Sprintf("resource \"capt_flux_addon\" \"base\" {\nname = \"base\"\nnamespace = \"NS\"\n%s\n}", chart))
	f.addon(chart, `requires = ["base"]`)
	f.settles()
	f.shows(releaseKind, "hello")

	f.addon(chart, `values = ["replicas: -1"]`)
	f.fails("apply", "has stalled", "must be greater than or equal to 0")
	f.addon(chart, `values = ["greeting: mended"]`)
	f.settles()
	f.addon(chart, `values = ["greeting: suspended"]`, "suspend = true")
	f.settles()
	f.shows(releaseKind, "mended")
	f.equal(f.uid("deployment/app"), uid)
	f.succeeds("destroy")
	f.exists("!deployments")
}

const greetingFile = `{apiVersion: v1, kind: ConfigMap, metadata: {name: app, finalizers: [example.test/cloud]}, data: {greeting: "${word} %s"}}`

// serveGit serves a repository with a tag for each version, behind a password.
func (f *fixture) serveGit(versions ...string) (url string) {
	folder := f.TempDir()
	program, err := exec.LookPath("git")
	f.check(err)
	git := func(command string) {
		f.check(exec.Command(program, append([]string{"-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.test"}, strings.Fields(command)...)...).Run())
	}
	git("init --initial-branch=main")
	for _, version := range versions {
		f.check(testenv.WriteFiles(folder, map[string]string{"deploy/app.yaml": fmt.Sprintf(greetingFile, version)}))
		git("add --all")
		git("commit --message=" + version)
		git("tag " + version)
	}
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(folder), "GIT_HTTP_EXPORT_ALL=1"}}
	return env.ServeTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "correct-horse" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	})).URL + "/" + filepath.Base(folder)
}

func (f *fixture) pushArtifacts(versions ...string) (url string) {
	url = env.NewChartServer().OCI + "/artifact"
	folder := f.TempDir()
	for _, version := range versions {
		f.check(testenv.WriteFiles(folder, map[string]string{"deploy/app.yaml": fmt.Sprintf(greetingFile, version)}))
		f.run(testenv.Flux, "", "push artifact --source=test --revision=test --path="+folder, url+":"+version)
	}
	return url
}

func TestE2EKustomizations(t *testing.T) {
	t.Parallel()
	for name, publish := range map[string]func(*fixture, ...string) string{"git": (*fixture).serveGit, "oci": (*fixture).pushArtifacts} {
		t.Run(name, func(t *testing.T) {
			f := newRealFluxFixture(t)
			url := publish(f, "v1.0.0", "v2.0.0")
			login := map[string]string{"git": "login"}[name]
			f.kubectl("create secret generic login --from-literal=username=u --from-literal=password=correct-horse")
			at := func(ref string) {
				f.addon(fmt.Sprintf(`kustomization = { url = %q, ref = %q, path = "./deploy", secret_ref = %q }`, url, ref, login),
					`target_namespace = "NS"`, `sensitive_variables = { word = "hello" }`, "timeout = 10")
			}
			at("v1.0.0")
			f.settles()
			at("v9.9.9")
			f.fails("apply", "is not ready", "v9.9.9")
			f.shows(releaseKind, "hello v1.0.0")
			at("v2.0.0")
			f.succeeds("apply", `status = "true v2.0.0@`)
			f.shows(releaseKind, "hello v2.0.0")

			f.fails("destroy", "is held by finalizer")
			f.kubectl("wait --for=delete kustomization/app")
			f.fails("destroy", "ConfigMap NS/app is held by finalizer example.test/cloud")
			f.patch("configmap/app", noFinalizers)
			f.succeeds("destroy")
			f.exists("!kustomizations,gitrepositories,ocirepositories")
		})
	}
}

func TestE2EKarpenterIsHandedToFlux(t *testing.T) {
	f, registry := newEKSFixture(t, testenv.Terraform15, testenv.AWSProvider5)
	f.startFlux()
	f.kubectl("create namespace flux-system")
	uids := func() string {
		return f.get("--namespace=karpenter deployment/karpenter nodepool/default ec2nodeclass/default", ".items[*].metadata.uid")
	}
	f.controlPlane(registry)
	f.succeeds("apply")
	before := uids()
	f.controlPlane(registry, `karpenter_install = "flux"`, "flux = { install = false }")
	f.settles("0 destroyed")
	f.equal(uids(), before)
	f.has(f.helm("history karpenter --namespace=karpenter"), "Upgrade complete")
	f.succeeds("destroy")
	f.exists("!nodepools", "!--namespace=karpenter deployments")
}
