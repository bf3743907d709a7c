package cluster_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// withoutLogin serves what another server has, and fails the test if it is sent a login.
func withoutLogin(f *fixture.Fixture, server *testenv.ChartServer) string {
	return fixture.Env.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			f.Errorf("%s was sent a login", r.URL)
		}
		server.ServeHTTP(w, r)
	})).URL
}

func TestIndexThatPointsToARegistry(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	registry := fixture.Env.NewChartServer()
	repository := fixture.Env.NewChartServer()
	f.Publish(registry, "1.0.0")
	chart := strings.Replace(withoutLogin(f, registry), "http://", "oci://", 1) + "/charts/app:1.0.0"
	repository.Put("index.yaml", []byte("apiVersion: v1\nentries: {app: [{version: 1.0.0, urls: ['"+chart+"']}]}"))
	repository.RequirePassword("pass")
	release := func(source string) {
		f.Blocks(`resource "capt_helm_release_safe" "app" {`, `name = "app"`, `namespace = "NS"`, source, "}")
	}
	release(fmt.Sprintf("chart = %q\nversion = \"2.0.0\"", chart))
	f.WarnsThenFails("the chart's version is 1.0.0, not 2.0.0")
	release(fmt.Sprintf("chart = \"app\"\nrepository = %q\nrepository_username = \"me\"\nrepository_password = \"pass\"", repository.URL))
	f.Settles()
}

func TestDependenciesGetOnlyTheirOwnLogin(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	private := fixture.Env.NewChartServer()
	public := fixture.Env.NewChartServer()
	f.Check(private.Publish(testenv.Chart{"Chart.yaml": "apiVersion: v2\nname: private\nversion: 1.0.0"}))
	f.Check(public.Publish(testenv.Chart{"Chart.yaml": "apiVersion: v2\nname: public\nversion: 1.0.0"}))
	private.RequirePassword("pass")
	f.WriteChart("chart", fixture.OnlyTemplate(fixture.ConfigMapNamed("app")).With("values.schema.json", `{"required": ["never"]}`, "Chart.yaml", fmt.Sprintf(
		"apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: [{name: private, version: 1.0.0, repository: %q}, {name: public, version: 1.0.0, repository: %q}]",
		private.URL, withoutLogin(f, public))))
	f.Release("dependency_update = true")
	f.Fails("apply", "401 Unauthorized", "repository_username")
	login := fmt.Sprintf("dependency_update = true\nrepository = %q\nrepository_username = \"me\"\nrepository_password = \"pass\"", private.URL)
	f.Release(login)
	f.WarnsThenFails("missing property 'never'")
	f.Release(login, "skip_schema_validation = true")
	f.Settles()
}

func TestMergedKubeconfigsWithOIDC(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	part := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	token := part("{}") + "." + part(fmt.Sprintf(`{"exp": %d}`, time.Now().Add(time.Hour).Unix())) + "." + part("signature")
	front := fixture.Env.ServeTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		f.Cluster.Forward(w, r)
	}))
	f.Write("users", fmt.Sprintf("users: [{name: test, user: {auth-provider: {name: oidc, config: {client-id: a, idp-issuer-url: %q, id-token: %s}}}}]", front.URL, token))
	f.Write("clusters", f.Cluster.KubeconfigFor(front.URL, "overruled"))
	f.Provider = `cluster = { config_paths = ["users", "missing", "clusters"] }`
	f.Blocks(fixture.ManifestsKind.Block("this", "hello"))
	f.Settles()
	f.Provider = ""
	f.AddEnv("KUBE_CONFIG_PATHS=users:clusters")
	f.Blocks(fixture.ManifestsKind.Block("this", "hello"))
	f.Succeeds("destroy")
	f.Exists("!configmap/app")
}

func TestChangeOfEtcdsLeaderUndoesNothing(t *testing.T) {
	f := fixture.NewKindsFixture(t, fixture.InProcess)
	proxy := f.UseProxy()
	proxy.Saying = "rpc error: code = Unknown desc = etcdserver: leader changed"
	var writes atomic.Int64
	proxy.Fail(t, func(r *http.Request) int {
		if r.Method != http.MethodGet && writes.Add(1)%2 == 1 {
			return http.StatusInternalServerError
		}
		return 0
	})
	f.Blocks(fixture.ReleaseKind.Block("this", "hello", "atomic = true"))
	f.Settles()
	f.Equal(f.Revisions(), "1:deployed")
}

func TestPointerAndServiceBindingRecords(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.UseDNS(f.RFC2136(f.BIND().Address))
	f.Record("7."+testenv.ReverseZone, "PTR", `rdata = ["host.example.test"]`)
	f.Settles()
	f.Resolves("7."+testenv.ReverseZone, "PTR", "300 host.example.test.")
	f.Record("NS.example.test", "HTTPS", `rdata = ["1 . port=8443 alpn=h2"]`)
	f.Settles()
	f.Resolves("NS.example.test", "HTTPS", `300 1 . alpn="h2" port="8443"`)
	f.Resolves("7."+testenv.ReverseZone, "PTR", "")
}
