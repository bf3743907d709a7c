package acceptance

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// withoutLogin serves what another server has, and fails the test if it is sent a login.
func (f *fixture) withoutLogin(server *testenv.ChartServer) string {
	return env.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			f.Errorf("%s was sent a login", r.URL)
		}
		server.ServeHTTP(w, r)
	})).URL
}

func TestIndexThatPointsToARegistry(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	registry := env.NewChartServer()
	repository := env.NewChartServer()
	f.publish(registry, "1.0.0")
	chart := strings.Replace(f.withoutLogin(registry), "http://", "oci://", 1) + "/charts/app:1.0.0"
	repository.Put("index.yaml", []byte("apiVersion: v1\nentries: {app: [{version: 1.0.0, urls: ['"+chart+"']}]}"))
	repository.RequirePassword("pass")
	release := func(source string) {
		f.blocks(`resource "capt_helm_release_safe" "app" {`, `name = "app"`, `namespace = "NS"`, source, "}")
	}
	release(fmt.Sprintf("chart = %q\nversion = \"2.0.0\"", chart))
	f.warnsThenFails("the chart's version is 1.0.0, not 2.0.0")
	release(fmt.Sprintf("chart = \"app\"\nrepository = %q\nrepository_username = \"me\"\nrepository_password = \"pass\"", repository.URL))
	f.settles()
}

func TestDependenciesGetOnlyTheirOwnLogin(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	private := env.NewChartServer()
	public := env.NewChartServer()
	f.check(private.Publish(testenv.Chart{"Chart.yaml": "apiVersion: v2\nname: private\nversion: 1.0.0"}))
	f.check(public.Publish(testenv.Chart{"Chart.yaml": "apiVersion: v2\nname: public\nversion: 1.0.0"}))
	private.RequirePassword("pass")
	f.writeChart("chart", onlyTemplate(configMapNamed("app")).With("values.schema.json", `{"required": ["never"]}`, "Chart.yaml", fmt.Sprintf(
		"apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: [{name: private, version: 1.0.0, repository: %q}, {name: public, version: 1.0.0, repository: %q}]",
		private.URL, f.withoutLogin(public))))
	f.release("dependency_update = true")
	f.fails("apply", "401 Unauthorized", "repository_username")
	login := fmt.Sprintf("dependency_update = true\nrepository = %q\nrepository_username = \"me\"\nrepository_password = \"pass\"", private.URL)
	f.release(login)
	f.warnsThenFails("missing property 'never'")
	f.release(login, "skip_schema_validation = true")
	f.settles()
}

func TestMergedKubeconfigsWithOIDC(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	part := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	token := part("{}") + "." + part(fmt.Sprintf(`{"exp": %d}`, time.Now().Add(time.Hour).Unix())) + "." + part("signature")
	front := env.ServeTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		f.cluster.Forward(w, r)
	}))
	f.write("users", fmt.Sprintf("users: [{name: test, user: {auth-provider: {name: oidc, config: {client-id: a, idp-issuer-url: %q, id-token: %s}}}}]", front.URL, token))
	f.write("clusters", f.cluster.KubeconfigFor(front.URL, "overruled"))
	f.provider = `cluster = { config_paths = ["users", "missing", "clusters"] }`
	f.blocks(manifestsKind.block("this", "hello"))
	f.settles()
	f.provider = ""
	f.setenv("KUBE_CONFIG_PATHS=users:clusters")
	f.blocks(manifestsKind.block("this", "hello"))
	f.succeeds("destroy")
	f.exists("!configmap/app")
}

func TestChangeOfEtcdsLeaderUndoesNothing(t *testing.T) {
	f := newKindsFixture(t, inProcess)
	proxy := f.useProxy()
	proxy.Saying = "rpc error: code = Unknown desc = etcdserver: leader changed"
	var writes atomic.Int64
	proxy.Fail(t, func(r *http.Request) int {
		if r.Method != http.MethodGet && writes.Add(1)%2 == 1 {
			return http.StatusInternalServerError
		}
		return 0
	})
	f.blocks(releaseKind.block("this", "hello", "atomic = true"))
	f.settles()
	f.equal(f.revisions(), "1:deployed")
}

func TestPointerAndServiceBindingRecords(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.useDNS(f.rfc2136(f.bind().Address))
	f.record("7."+testenv.ReverseZone, "PTR", `rdata = ["host.example.test"]`)
	f.settles()
	f.resolves("7."+testenv.ReverseZone, "PTR", "300 host.example.test.")
	f.record("NS.example.test", "HTTPS", `rdata = ["1 . port=8443 alpn=h2"]`)
	f.settles()
	f.resolves("NS.example.test", "HTTPS", `300 1 . alpn="h2" port="8443"`)
	f.resolves("7."+testenv.ReverseZone, "PTR", "")
}
