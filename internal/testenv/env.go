// Package testenv starts the servers that tests, the demo and the benchmarks run against. All listen on loopback.
// Only the clouds, kubelets and Flux's controllers are stood in for.
package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/testenv/awsfake"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/azurefake"
)

const platform = runtime.GOOS + "_" + runtime.GOARCH

// Env starts each server when it is first asked for, and stops them all on Close.
type Env struct {
	// Dir is a scratch folder, and Root is the checkout.
	Dir, Root string
	CA        *Authority
	// AWS serves Route 53 and checks EKS tokens at once. Its other services need StartMoto.
	AWS   *awsfake.Front
	Azure *azurefake.Server
	// AWSURL and AzureURL are where those two listen.
	AWSURL, AzureURL string
	Charts           *ChartServer

	Cluster   func() (*Cluster, error)
	BIND      func() (*BIND, error)
	StartMoto func() error
	// Provider returns the folder of the provider's binary, built from the checkout.
	Provider func() (string, error)

	mu       sync.Mutex
	cleanups []func()
}

// New starts the in-process servers.
func New() (*Env, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return nil, fmt.Errorf("finding the checkout: %w", err)
	}
	e := &Env{Root: filepath.Dir(string(module)), AWS: awsfake.New(), Azure: azurefake.New()}
	e.Dir, err = os.MkdirTemp("", "capt-")
	if err != nil {
		return nil, err
	}
	e.onClose(func() { _ = os.RemoveAll(e.Dir) })
	e.CA, err = newAuthority(e.Dir)
	if err != nil {
		return nil, err
	}
	e.AWSURL = e.Serve(e.AWS).URL
	e.AzureURL = e.ServeTLS(e.Azure).URL
	e.Charts = e.NewChartServer()
	e.Cluster = sync.OnceValues(func() (*Cluster, error) {
		cluster, err := e.NewCluster()
		if err == nil {
			e.AWS.SetEndpoint("", cluster.URL, e.CA.PEM)
		}
		return cluster, err
	})
	e.BIND = sync.OnceValues(e.NewBIND)
	e.StartMoto = sync.OnceValue(e.startMoto)
	e.Provider = sync.OnceValues(e.buildProvider)
	return e, nil
}

func (e *Env) onClose(cleanup func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.cleanups = append(e.cleanups, cleanup)
}

// Close stops every server and deletes the scratch folder.
func (e *Env) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, cleanup := range slices.Backward(e.cleanups) {
		cleanup()
	}
	e.cleanups = nil
}

// Serve serves handler until Close.
func (e *Env) Serve(handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	e.onClose(func() { server.CloseClientConnections(); server.Close() })
	return server
}

// ServeTLS serves handler under a certificate of the environment's CA.
func (e *Env) ServeTLS(handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.TLS = e.CA.serverConfig()
	server.EnableHTTP2 = true
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	e.onClose(func() { server.CloseClientConnections(); server.Close() })
	return server
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

// LazyGC has a Go program spend memory in place of processor time, which is what tests are short of.
const LazyGC = "GOGC=400"

const startTimeout = 2 * time.Minute

// start runs a server until ready succeeds. A failure shows the end of the server's log.
func (e *Env) start(command *exec.Cmd, ready func() error) (stop func(), err error) {
	name := filepath.Base(command.Path)
	logFile, err := os.CreateTemp(e.Dir, name+"-*.log")
	if err != nil {
		return nil, err
	}
	defer logFile.Close()
	command.Stdout = logFile
	command.Stderr = logFile
	isolate(command)
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	running, exited := context.WithCancel(context.Background())
	go func() { _ = command.Wait(); exited() }()
	stop = sync.OnceFunc(func() { killGroup(command); <-running.Done() })
	e.onClose(stop)
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(100 * time.Millisecond) {
		err = ready()
		if err == nil {
			return stop, nil
		}
		if running.Err() != nil || time.Now().After(deadline) {
			output, _ := os.ReadFile(logFile.Name())
			return nil, fmt.Errorf("%s did not come up: %w\n%s", name, err, output[max(0, len(output)-3000):])
		}
	}
}

// startTool is start for a tool.
func (e *Env) startTool(tool Tool, ready func() error, env []string, args ...string) (stop func(), err error) {
	path, err := tool.Path()
	if err != nil {
		return nil, err
	}
	command := exec.Command(path, args...)
	command.Env = append(os.Environ(), env...)
	return e.start(command, ready)
}

func answersOK(client *http.Client, url string) func() error {
	return func() error {
		response, err := client.Get(url)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
		return nil
	}
}

func (e *Env) startMoto() error {
	address := FreeAddress()
	_, err := e.startTool(moto, answersOK(http.DefaultClient, "http://"+address+"/moto-api/"),
		[]string{"MOTO_IAM_LOAD_MANAGED_POLICIES=true", "MOTO_EC2_LOAD_DEFAULT_AMIS=false", "AWS_EC2_METADATA_DISABLED=true"}, "-H", "127.0.0.1", "-p", portOf(address))
	e.AWS.SetMoto(address)
	return err
}

func (e *Env) buildProvider() (string, error) { return build(e.Root, filepath.Join(e.Dir, "provider")) }

// BuildEcho builds the provider that does no work, and returns the folder of its binary.
func (e *Env) BuildEcho() (string, error) {
	return build(filepath.Join(e.Root, "internal", "testenv", "harness", "echo"), filepath.Join(e.Dir, "echo"))
}

// BuildCommit builds the provider as it was at a commit of the checkout, and returns the folder of its binary. That is
// kept with the tools, since the tests of several packages need it.
func (e *Env) BuildCommit(commit string) (string, error) {
	output, err := exec.Command("git", "-C", e.Root, "rev-parse", "--verify", commit+"^{commit}").Output()
	if err != nil {
		return "", fmt.Errorf("the checkout needs its history back to %s; run `git fetch --unshallow`: %w", commit, err)
	}
	hash := strings.TrimSpace(string(output))
	return cached("provider-"+hash, func(folder string) error {
		source := filepath.Join(e.Dir, "source-"+hash)
		archive := source + ".tar"
		err := errors.Join(
			run(exec.Command("git", "-C", e.Root, "archive", "--output="+archive, hash)),
			os.MkdirAll(source, 0o755),
			run(exec.Command("tar", "-xf", archive, "-C", source)),
		)
		if err == nil {
			_, err = build(source, folder)
		}
		return err
	})
}

func build(source, folder string) (string, error) {
	command := exec.Command("go", "build", "-ldflags=-s -w", "-o", filepath.Join(folder, "terraform-provider-capt_v"+ProviderVersion), ".")
	command.Dir = source
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	return folder, run(command)
}

// WriteFiles writes files, by their paths relative to folder.
func WriteFiles(folder string, files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return err
		}
	}
	return nil
}
