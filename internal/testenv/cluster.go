package testenv

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Cluster is etcd, kube-apiserver and the controller manager. It has no nodes.
type Cluster struct {
	// URL is the API server, Token is an admin's, and Kubeconfig is the path of a file with both.
	URL, Token, Kubeconfig string
	StandIn                *StandIn
	// InstallFluxCRDs installs Flux's real CRDs, once.
	InstallFluxCRDs func() error

	env   *Env
	dir   string
	stops []func()
}

// NewCluster starts a cluster that is nobody else's.
func (e *Env) NewCluster() (*Cluster, error) {
	dir, err := os.MkdirTemp(e.Dir, "cluster-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{env: e, dir: dir, URL: "https://" + FreeAddress(), Token: rand.Text(), Kubeconfig: filepath.Join(dir, "kubeconfig")}
	c.InstallFluxCRDs = sync.OnceValue(c.installFluxCRDs)
	server := e.CA.Issue("kubernetes")
	if err := WriteFiles(dir, map[string]string{
		"server.crt": server.Certificate, "server.key": server.Key, "tokens.csv": c.Token + ",admin,admin,system:masters\n",
		"kubeconfig": c.KubeconfigFor(c.URL, c.Token), "webhook": c.KubeconfigFor(e.ServeTLS(e.AWS.TokenWebhook()).URL, "unused"),
	}); err != nil {
		return nil, err
	}
	if err := c.startServers(); err != nil {
		return nil, err
	}
	client, err := kube.NewPool(nil, nil).Connect(context.Background(), &kube.Access{KubeconfigPath: c.Kubeconfig})
	if err != nil {
		return nil, err
	}
	c.StandIn = &StandIn{cluster: client}
	ctx, stop := context.WithCancel(context.Background())
	c.stops = append(c.stops, stop)
	e.onClose(stop)
	go c.StandIn.run(ctx)
	return c, nil
}

func (c *Cluster) startServers() error {
	file := func(name string) string { return filepath.Join(c.dir, name) }
	store := "http://" + FreeAddress()
	peer := "http://" + FreeAddress()
	secure := &http.Client{Transport: c.env.CA.Transport()}
	for _, server := range []struct {
		tool  Tool
		ready func() error
		args  []string
	}{
		{etcd, answersOK(http.DefaultClient, store+"/health"), []string{
			"--data-dir=" + file("etcd"), "--unsafe-no-fsync", "--listen-client-urls=" + store, "--advertise-client-urls=" + store,
			"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer,
		}},
		{apiServer, answersOK(secure, c.URL+"/readyz"), []string{
			"--etcd-servers=" + store, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
			"--secure-port=" + portOf(strings.TrimPrefix(c.URL, "https://")), "--service-cluster-ip-range=10.96.0.0/16",
			"--tls-cert-file=" + file("server.crt"), "--tls-private-key-file=" + file("server.key"), "--client-ca-file=" + c.env.CA.File,
			"--token-auth-file=" + file("tokens.csv"), "--authorization-mode=RBAC", "--disable-admission-plugins=ServiceAccount",
			"--authentication-token-webhook-config-file=" + file("webhook"), "--authentication-token-webhook-cache-ttl=1s",
			"--service-account-issuer=" + c.URL, "--service-account-key-file=" + file("server.crt"), "--service-account-signing-key-file=" + file("server.key"),
			"--service-account-max-token-expiration=24h", // As on EKS.
			"--enable-aggregator-routing=true",           // Or it would dial the cluster IP of a webhook's Service.
		}},
		{controllerManager, func() error { return nil }, []string{
			"--kubeconfig=" + c.Kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=500",
			"--controllers=namespace,garbagecollector,deployment,replicaset,job,ttl-after-finished,clusterrole-aggregation",
		}},
	} {
		stop, err := c.env.startTool(server.tool, server.ready, []string{LazyGC}, server.args...)
		if err != nil {
			return err
		}
		c.stops = append(c.stops, stop)
	}
	return nil
}

// Client returns the admin's connection.
func (c *Cluster) Client() *kube.Cluster { return c.StandIn.cluster }

// Stop ends the cluster before its environment does.
func (c *Cluster) Stop() {
	for _, stop := range c.stops {
		stop()
	}
}

// CreateAll creates objects, many at a time.
func (c *Cluster) CreateAll(ctx context.Context, all []*kube.Object) error {
	_, err := kube.Each(ctx, all, func(ctx context.Context, object *kube.Object) (*kube.Object, error) {
		return c.StandIn.cluster.Create(ctx, kube.RefOf(object), object)
	})
	return err
}

// KubeconfigFor returns a kubeconfig for a server of this environment.
func (c *Cluster) KubeconfigFor(url, token string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: %q, certificate-authority-data: %s}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
`, url, base64.StdEncoding.EncodeToString([]byte(c.env.CA.PEM)), token)
}

// Run runs kubectl, helm or flux as the admin and returns what it prints.
func (c *Cluster) Run(tool Tool, stdin string, args ...string) (string, error) {
	path, err := tool.Path()
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	command := exec.Command(path, args...)
	command.Env = []string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + c.dir, "PATH=" + os.Getenv("PATH"), LazyGC}
	command.Stdin = strings.NewReader(stdin)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", tool.Binary, strings.Join(args, " "), err, stderr.String())
	}
	return strings.TrimSpace(string(output)), err
}
