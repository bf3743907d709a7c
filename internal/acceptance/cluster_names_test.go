package acceptance

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func (f *fixture) objectIn(cluster string, args ...any) {
	f.blocks(objectKind.block("this", "hello", "cluster = {\n"+fmt.Sprintf(cluster, args...)+"\n}"))
}

// tunnelTo serves a proxy that leads every connection to one address, and counts them.
func tunnelTo(address string, connections *atomic.Int64) (url string) {
	return env.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		connections.Add(1)
		upstream, err := net.Dial("tcp", address)
		client, _, hijackErr := http.NewResponseController(w).Hijack()
		if err != nil || hijackErr != nil {
			return
		}
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(upstream, client); upstream.Close() }()
		_, _ = io.Copy(client, upstream)
	})).URL
}

func TestOldNamesInClusterAreHonouredOrRefused(t *testing.T) {
	f := newFixture(t)
	path := f.cluster.Kubeconfig
	for attributes, text := range map[string]string{
		`config_context = "other"`:                 `has no context "other"`,
		`kubeconfig_path = "other"`:                "cluster.config_path: this is another name for kubeconfig_path",
		`username = "admin"`:                       "use `token`",
		`config_context_cluster = "other"`:         "`context`",
		"load_config_file = false":                 "cluster.load_config_file",
		`proxy_url = "me:` + canary + `@proxy:80"`: "cluster.proxy_url: this is not a proxy's URL",
		`tls_server_name = "other.invalid"`:        "not other.invalid",
	} {
		f.objectIn("config_path = %q\n%s", path, attributes)
		f.tells(1, "apply", text)
	}
	f.objectIn("host = %q\ntoken = %q", f.cluster.URL, f.cluster.Token)
	f.fails("apply", "certificate")
	for _, trust := range []string{fmt.Sprintf("cluster_ca_certificate = %q", env.CA.PEM), "insecure = true"} {
		f.objectIn("host = %q\ntoken = %q\n%s", f.cluster.URL, f.cluster.Token, trust)
		f.settles()
	}
	var connections atomic.Int64
	f.objectIn("config_path = %q\ninsecure = true\nproxy_url = %q", path, tunnelTo(strings.TrimPrefix(f.cluster.URL, "https://"), &connections))
	f.settles()
	if connections.Load() == 0 {
		t.Fatal("nothing went through the proxy")
	}
}

func TestPluginIsFoundFromTheWorkingFolder(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15)
	f.write("token.sh", fmt.Sprintf(`#!/bin/sh
		echo '{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": {"token": %q}}'`, f.cluster.Token))
	f.check(os.Chmod(filepath.Join(f.project.Dir, "token.sh"), 0o700))
	f.provider = fmt.Sprintf(`cluster = { host = %q, cluster_ca_certificate = %q, exec = { command = "./token.sh" } }`, f.cluster.URL, env.CA.PEM)
	f.blocks(objectKind.block("this", "hello"))
	f.succeeds("apply")
	f.shows(objectKind, "hello")
}
