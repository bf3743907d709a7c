package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"

	"github.com/Masterminds/semver/v3"
)

// Tool is a program that tests need.
type Tool struct {
	Binary string
	// Packages are conda-forge's; the first is pinned.
	Packages []string
	// Accepts is the range of versions that may come from PATH, and VersionArgs prints the version.
	Accepts     string
	VersionArgs string
}

// The tools. Each comes from PATH if its version fits, and otherwise from conda-forge.
var (
	Terraform         = Tool{"terraform", []string{"terraform=1.15.5"}, ">= 1.11", "version"}
	Terraform15       = Tool{"terraform", []string{"terraform=1.5.7"}, "~1.5.5", "version"}
	OpenTofu          = Tool{"tofu", []string{"opentofu=1.11.5"}, ">= 1.11", "version"}
	Kubectl           = Tool{"kubectl", []string{"kubernetes-client=1.34.3"}, ">= 1.33", "version --client"}
	Helm              = Tool{"helm", []string{"kubernetes-helm=3.19.0"}, "^3.17", "version"}
	Helm4             = Tool{"helm", []string{"kubernetes-helm=4.1.3"}, "^4", "version"}
	Flux              = Tool{"flux", []string{"flux=2.8.8"}, ">= 2.7", "--version"}
	TFLint            = Tool{"tflint", []string{"tflint=0.62.1"}, "~0.62", "--version"}
	GolangCILint      = Tool{"golangci-lint", []string{"golangci-lint=2.12.2"}, "~2.12", "version"}
	GoReleaser        = Tool{"goreleaser", []string{"goreleaser=2.11.2"}, "^2.11", "--version"}
	JQ                = Tool{"jq", []string{"jq=1.7.1"}, ">= 1.6", "--version"}
	GPG               = Tool{"gpg", []string{"gnupg=2.4.5"}, ">= 2.2", "--version"}
	etcd              = Tool{"etcd", []string{"etcd=3.4.16"}, ">= 3.4.16", "--version"}
	apiServer         = Tool{"kube-apiserver", []string{"kubernetes-server=1.34.3"}, ">= 1.32", "--version"}
	controllerManager = Tool{"kube-controller-manager", apiServer.Packages, ">= 1.32", "--version"}
	// moto_server cannot print its version; it can show that its server's dependencies are there.
	moto = Tool{"moto_server", []string{"moto=5.1.22", "flask", "flask-cors"}, "", "--help"}
)

// Provider is another Terraform provider, which always comes from conda-forge.
type Provider struct{ Name, Version string }

// The providers that tests run beside ours.
var (
	AWSProvider        = Provider{"aws", "6.46.0"}
	AWSProvider5       = Provider{"aws", "5.100.0"}
	HelmProvider       = Provider{"helm", "3.1.2"}
	HelmProvider2      = Provider{"helm", "2.17.0"}
	KubernetesProvider = Provider{"kubernetes", "3.1.0"}
	DNSProvider        = Provider{"dns", "3.5.0"}
	// KubectlProvider is alekc/kubectl, which conda-forge files under hashicorp.
	KubectlProvider = Provider{"kubectl", "2.1.3"}
)

var (
	found         sync.Map
	versionNumber = regexp.MustCompile(`\d+\.\d+\.\d+`)
)

// Path returns the tool's path, and installs it if need be. CAPT_PINNED_TOOLS=1 ignores PATH.
func (t Tool) Path() (string, error) {
	key := t.Binary + t.Packages[0]
	if path, ok := found.Load(key); ok {
		return path.(string), nil
	}
	path, ok := t.onPath()
	if !ok {
		prefix, err := condaInstall(t.Packages...)
		if err != nil {
			return "", fmt.Errorf("%s %s is not on PATH, and %w", t.Binary, t.Accepts, err)
		}
		path = filepath.Join(prefix, "bin", t.Binary)
	}
	found.Store(key, path)
	return path, nil
}

func (t Tool) onPath() (string, bool) {
	path, err := exec.LookPath(t.Binary)
	if err != nil || os.Getenv("CAPT_PINNED_TOOLS") != "" {
		return "", false
	}
	command := exec.Command(path, strings.Fields(t.VersionArgs)...)
	command.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1", "TFLINT_DISABLE_VERSION_CHECK=1")
	output, err := command.Output()
	if err != nil || t.Accepts == "" {
		return path, err == nil
	}
	version, err := semver.NewVersion(string(versionNumber.Find(output)))
	accepted, rangeErr := semver.NewConstraint(t.Accepts)
	return path, err == nil && rangeErr == nil && accepted.Check(version)
}

// folder returns the folder that holds the provider's binary.
func (p Provider) folder() (string, error) {
	prefix, err := condaInstall("terraform-provider-" + p.Name + "=" + p.Version)
	if err != nil {
		return "", fmt.Errorf("hashicorp/%s %s is needed, and %w", p.Name, p.Version, err)
	}
	return filepath.Join(prefix, "plugins", "registry.terraform.io", "hashicorp", p.Name, p.Version, platform), nil
}

// cached returns a folder of the tool cache, after running install on it unless that has succeeded before.
func cached(name string, install func(folder string) error) (string, error) {
	root := os.Getenv("CAPT_TOOLS")
	if root == "" {
		userCache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("there is no folder to install into; set CAPT_TOOLS: %w", err)
		}
		root = filepath.Join(userCache, "terraform-provider-capt", "tools")
	}
	folder := filepath.Join(root, name)
	done := filepath.Join(folder, ".installed")
	if exists(done) {
		return folder, nil
	}
	unlock, err := lockFolder(root)
	if err != nil {
		return "", err
	}
	defer unlock()
	if exists(done) {
		return folder, nil
	}
	fmt.Fprintf(os.Stderr, "installing %s into %s\n", name, root)
	if err := os.RemoveAll(folder); err != nil {
		return "", err
	}
	if err := install(folder); err != nil {
		return "", err
	}
	return folder, os.WriteFile(done, nil, 0o644)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// lockFolder makes a folder, and waits for its turn there. The tests of several packages run at once.
func lockFolder(path string) (unlock func(), err error) {
	if err := os.MkdirAll(path, 0o755); err != nil {
		return nil, err
	}
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return func() { _ = folder.Close() }, nil
}

func condaInstall(packages ...string) (string, error) {
	return cached(strings.ReplaceAll(packages[0], "=", "-"), func(prefix string) error {
		for _, installer := range []string{"micromamba", "mamba", "conda"} {
			if _, err := exec.LookPath(installer); err == nil {
				return run(exec.Command(installer, append([]string{"create", "-q", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge"}, packages...)...))
			}
		}
		return fmt.Errorf("neither micromamba, mamba nor conda is there to install %s from conda-forge; "+
			"install one of them (https://mamba.readthedocs.io)", strings.Join(packages, " "))
	})
}

// named returns BIND's server and the environment it needs. conda-forge has none, so without one on PATH the
// distribution's packages are unpacked into the cache, which needs no root and starts no service.
func named() (path string, env []string, err error) {
	for _, name := range []string{"named", "/usr/sbin/named"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil, nil
		}
	}
	root, err := cached("bind9", unpackBIND)
	if err != nil {
		return "", nil, fmt.Errorf("BIND's named is not on PATH; install it (apt-get install bind9, or brew install bind): %w", err)
	}
	libraries, _ := filepath.Glob(filepath.Join(root, "*", "lib", "*-linux-*"))
	more, _ := filepath.Glob(filepath.Join(root, "lib", "*-linux-*"))
	return filepath.Join(root, "usr", "sbin", "named"), []string{"LD_LIBRARY_PATH=" + strings.Join(append(libraries, more...), ":")}, nil
}

func unpackBIND(root string) error {
	apt := filepath.Join(root, "apt")
	if err := errors.Join(os.MkdirAll(filepath.Join(apt, "lists", "partial"), 0o755), os.MkdirAll(filepath.Join(apt, "archives", "partial"), 0o755)); err != nil {
		return err
	}
	private := []string{"-qq", "-o", "Dir::State::lists=" + apt + "/lists", "-o", "Dir::Cache=" + apt, "-o", "Debug::NoLocking=1"}
	for _, step := range [][]string{{"update"}, {"install", "-y", "--download-only", "--no-install-recommends", "bind9"}} {
		if err := run(exec.Command("apt-get", append(private, step...)...)); err != nil {
			return err
		}
	}
	packages, _ := filepath.Glob(filepath.Join(apt, "archives", "*.deb"))
	for _, file := range packages {
		if err := run(exec.Command("dpkg-deb", "-x", file, root)); err != nil {
			return err
		}
	}
	return os.RemoveAll(apt)
}

func run(command *exec.Cmd) error {
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s failed: %w\n%s", strings.Join(command.Args, " "), err, output)
	}
	return nil
}
