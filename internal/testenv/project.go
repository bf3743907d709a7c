package testenv

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/capt-project/terraform-provider-capt/internal/testenv/awsfake"
)

// ProviderVersion is the version under which the checkout's build is installed.
const ProviderVersion = "0.2.0"

// Region is where the emulated clusters are.
const Region = "ap-northeast-1"

// Project is a folder in which a real terraform or tofu runs the provider's real binary.
type Project struct {
	Dir string
	// CLI is terraform or tofu.
	CLI Tool
	// Env is the whole environment of its commands. Nothing of the user's is in it but PATH.
	Env []string

	// Mirror is the folder from which it installs providers.
	Mirror string
	// checkout is Dir, or the folder above it that has the modules too.
	checkout string
	// attachment is the variable that leads its commands to a Resident, or "".
	attachment string
}

// NewProject returns an empty project that can install this provider and the others, and nothing from the network.
func (e *Env) NewProject(cli Tool, others ...Provider) (*Project, error) {
	base, err := os.MkdirTemp(e.Dir, "project-")
	if err != nil {
		return nil, err
	}
	p := &Project{Dir: filepath.Join(base, "root"), CLI: cli, Env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(base, "home"), "TF_CLI_CONFIG_FILE=" + filepath.Join(base, "terraformrc"),
		"CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1", "TF_INPUT=0", "TF_CLI_ARGS=-no-color", "SSL_CERT_FILE=" + e.CA.File,
	}}
	p.Env = append(p.Env, e.AWSEnvironment()...)
	mirror := filepath.Join(base, "mirror")
	p.Mirror = mirror
	p.checkout = p.Dir
	ours, err := e.Provider()
	err = errors.Join(err, addToMirror(mirror, "capt-project/capt", ProviderVersion, ours))
	for _, other := range others {
		folder, installErr := other.folder()
		err = errors.Join(err, installErr, addToMirror(mirror, "hashicorp/"+other.Name, other.Version, folder))
	}
	return p, errors.Join(err, os.MkdirAll(p.Dir, 0o755), WriteFiles(base, map[string]string{
		"terraformrc": fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror), "home/.keep": "",
	}))
}

// AWSEnvironment returns the variables that lead AWS's SDKs to the emulator.
func (e *Env) AWSEnvironment() []string {
	return []string{
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=" + e.AWSURL, "AWS_REGION=" + Region,
		"AWS_ACCESS_KEY_ID=" + awsfake.AccessKey, "AWS_SECRET_ACCESS_KEY=" + awsfake.SecretKey,
	}
}

// Getenv returns a variable of the project's environment.
func (p *Project) Getenv(name string) string {
	for _, entry := range slices.Backward(p.Env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// Registry is the one under whose name the project's CLI looks for providers.
func (p *Project) Registry() string {
	if p.CLI.Binary == OpenTofu.Binary {
		return "registry.opentofu.org"
	}
	return "registry.terraform.io"
}

// LinkProviders does what `init` does for providers, and writes a lock file without hashes. With them, each command
// would read every provider whole, and hashicorp/aws has over a gigabyte. Modules still need `get`.
func (p *Project) LinkProviders() error {
	installed := filepath.Join(p.Dir, ".terraform", "providers")
	err := errors.Join(os.RemoveAll(installed), os.MkdirAll(filepath.Dir(installed), 0o755), os.Symlink(p.Mirror, installed))
	var lock strings.Builder
	for _, folder := range must(fs.Glob(os.DirFS(p.Mirror), p.Registry()+"/*/*/*")) {
		fmt.Fprintf(&lock, "provider %q {\n  version = %q\n}\n", path.Dir(folder), path.Base(folder))
	}
	return errors.Join(err, WriteFiles(p.Dir, map[string]string{lockFile: lock.String()}))
}

const lockFile = ".terraform.lock.hcl"

var lockedHashes = regexp.MustCompile(`hashes = \[[^\]]*\]`)

// ForgetHashes takes those out of the lock file that a real `init` has written, for the reason of LinkProviders.
func (p *Project) ForgetHashes() error {
	lock, err := os.ReadFile(filepath.Join(p.Dir, lockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(err, WriteFiles(p.Dir, map[string]string{lockFile: lockedHashes.ReplaceAllString(string(lock), "")}))
}

// UseProvider swaps this provider's binary for the one in folder. The project must be initialised again.
func (p *Project) UseProvider(folder string) error {
	stale, err := filepath.Glob(filepath.Join(p.Mirror, "*", "capt-project"))
	for _, path := range append(stale, filepath.Join(p.Dir, lockFile), filepath.Join(p.Dir, ".terraform", "providers")) {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return errors.Join(err, addToMirror(p.Mirror, "capt-project/capt", ProviderVersion, folder))
}

func addToMirror(mirror, source, version, folder string) (err error) {
	for _, registry := range []string{"registry.terraform.io", "registry.opentofu.org"} {
		parent := filepath.Join(mirror, registry, source, version)
		err = errors.Join(err, os.MkdirAll(parent, 0o755), os.Symlink(folder, filepath.Join(parent, platform)))
	}
	return err
}

// CopyCheckout copies the modules and examples into the project, and makes one of those folders its working folder.
func (p *Project) CopyCheckout(root, workIn string) (err error) {
	for _, folder := range []string{"modules", "examples"} {
		err = errors.Join(err, os.CopyFS(filepath.Join(p.Dir, folder), SourceFiles(filepath.Join(root, folder))))
	}
	p.Dir = filepath.Join(p.Dir, workIn)
	return errors.Join(err, os.MkdirAll(p.Dir, 0o755))
}

// SourceFiles returns a folder without what running Terraform in it leaves there.
func SourceFiles(folder string) fs.FS { return withoutWorkingFiles{os.DirFS(folder)} }

type withoutWorkingFiles struct{ fs.FS }

func (w withoutWorkingFiles) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.FS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return strings.HasPrefix(entry.Name(), ".terraform") || strings.Contains(entry.Name(), ".tfstate")
	}), err
}

// Result is how a command ended.
type Result struct {
	Code int
	// Output is stdout and stderr together.
	Output string
}

// Unwrap puts Terraform's output on one line, since it breaks lines and aligns values as it sees fit.
func Unwrap(output string) string { return strings.Join(strings.Fields(output), " ") }

// Command is a command under way.
type Command struct {
	*exec.Cmd
	// Wait waits for its end.
	Wait func() Result
}

// Start starts a command. When ctx ends, the command and its providers are killed.
func (p *Project) Start(ctx context.Context, args ...string) (*Command, error) {
	path, err := p.CLI.Path()
	if err != nil {
		return nil, err
	}
	var output bytes.Buffer
	command := exec.CommandContext(ctx, path, args...)
	command.Dir = p.Dir
	command.Env = p.Env
	command.Stdout = &output
	command.Stderr = &output
	if p.attachment != "" {
		command.Env = append(slices.Clone(p.Env), p.attachment)
	}
	command.Cancel = func() error { killGroup(command); return nil }
	isolate(command)
	return &Command{Cmd: command, Wait: sync.OnceValue(func() Result {
		_ = command.Wait() // The exit code says it all.
		return Result{Code: command.ProcessState.ExitCode(), Output: output.String()}
	})}, command.Start()
}

// Run runs a command that must succeed, and returns its output.
func (p *Project) Run(ctx context.Context, args ...string) (string, error) {
	command, err := p.Start(ctx, args...)
	if err != nil {
		return "", err
	}
	result := command.Wait()
	if result.Code != 0 {
		err = fmt.Errorf("%s %s ended with code %d:\n%s", p.CLI.Binary, strings.Join(args, " "), result.Code, result.Output)
	}
	return result.Output, cmp.Or(ctx.Err(), err)
}

// TaggedRepository returns a Git repository that holds the checkout's files, under the tag of ProviderVersion.
func (e *Env) TaggedRepository() (string, error) {
	folder, err := os.MkdirTemp(e.Dir, "repository-")
	if err != nil {
		return "", err
	}
	git := []string{"--git-dir=" + filepath.Join(folder, ".git"), "-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false"}
	for _, args := range [][]string{
		{"init", "--quiet", folder},
		slices.Concat(git, []string{"-C", e.Root, "--work-tree=.", "add", "--all"}),
		slices.Concat(git, []string{"commit", "--quiet", "--message=Release"}),
		slices.Concat(git, []string{"tag", "v" + ProviderVersion}),
		{"-C", folder, "reset", "--quiet", "--hard"},
	} {
		if err := run(exec.Command("git", args...)); err != nil {
			return "", err
		}
	}
	return folder, nil
}
