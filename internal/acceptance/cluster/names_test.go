package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func objectIn(f *fixture.Fixture, cluster string, args ...any) {
	f.Blocks(fixture.ObjectKind.Block("this", "hello", "cluster = {\n"+fmt.Sprintf(cluster, args...)+"\n}"))
}

func TestOldNamesInClusterAreHonouredOrRefused(t *testing.T) {
	f := fixture.New(t)
	path := f.Cluster.Kubeconfig
	for attributes, text := range map[string]string{
		`config_context = "other"`:                         `has no context "other"`,
		`kubeconfig_path = "other"`:                        "cluster.config_path: this is another name for kubeconfig_path",
		`username = "admin"`:                               "use `token`",
		`config_context_cluster = "other"`:                 "`context`",
		"load_config_file = false":                         "cluster.load_config_file",
		`proxy_url = "me:` + fixture.Canary + `@proxy:80"`: "cluster.proxy_url: this is not a proxy's URL",
		`tls_server_name = "other.invalid"`:                "not other.invalid",
	} {
		objectIn(f, "config_path = %q\n%s", path, attributes)
		f.Tells(1, "apply", text)
	}
	objectIn(f, "host = %q\ntoken = %q", f.Cluster.URL, f.Cluster.Token)
	f.Fails("apply", "certificate")
	for _, trust := range []string{fmt.Sprintf("cluster_ca_certificate = %q", fixture.Env.CA.PEM), "insecure = true"} {
		objectIn(f, "host = %q\ntoken = %q\n%s", f.Cluster.URL, f.Cluster.Token, trust)
		f.Settles()
	}
	var connections atomic.Int64
	objectIn(f, "config_path = %q\ninsecure = true\nproxy_url = %q", path, fixture.TunnelTo(strings.TrimPrefix(f.Cluster.URL, "https://"), &connections))
	f.Settles()
	if connections.Load() == 0 {
		t.Fatal("nothing went through the proxy")
	}
}

func TestPluginIsFoundFromTheWorkingFolder(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	f.Write("token.sh", fmt.Sprintf(`#!/bin/sh
		echo '{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": {"token": %q}}'`, f.Cluster.Token))
	f.Check(os.Chmod(filepath.Join(f.Project.Dir, "token.sh"), 0o700))
	f.Provider = fmt.Sprintf(`cluster = { host = %q, cluster_ca_certificate = %q, exec = { command = "./token.sh" } }`, f.Cluster.URL, fixture.Env.CA.PEM)
	f.Blocks(fixture.ObjectKind.Block("this", "hello"))
	f.Succeeds("apply")
	f.Shows(fixture.ObjectKind, "hello")
}
