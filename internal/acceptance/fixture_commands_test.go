package acceptance

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/capt-project/terraform-provider-capt/internal/provider"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/harness"
)

// inProcess, in the place of a CLI, has the harness run a fixture's commands.
var inProcess testenv.Tool

func (f *fixture) newProject(cli testenv.Tool) {
	var err error
	f.project, err = env.NewProject(cli, f.others...)
	f.check(err)
	f.initialised = false
	f.servedHere = cli.Binary == inProcess.Binary
	// The keys for a provider's handshake are a good part of a short command. TestResourceContracts still makes them.
	f.project.Env = append(f.project.Env, testenv.LazyGC, "TF_DISABLE_PLUGIN_TLS=1")
	f.runner = &runner{folder: f.project.Dir, home: f.project.Getenv("HOME")}
	f.attachToAWS()
	if f.servedHere {
		f.harness = &harness.Project{Dir: f.project.Dir, NewServer: serversFor(f.project, f.runner)}
	}
}

// attachToAWS has one process of hashicorp/aws serve all commands, if the fixture has that provider.
func (f *fixture) attachToAWS() {
	for _, other := range f.others {
		if other.Name == "aws" {
			resident, err := env.StartResident(f.project, other)
			f.check(err)
			f.Cleanup(resident.Stop)
		}
	}
}

// runner is a machine on which commands run.
type runner struct {
	folder, home string
	// backend is what `terraform init` records there, or "" for local state.
	backend string
}

// serversFor starts providers that see a runner's folders and a project's environment. AWS's SDK reads that of this process.
func serversFor(project *testenv.Project, on *runner) func(command string) tfprotov6.ProviderServer {
	return func(command string) tfprotov6.ProviderServer {
		return provider.NewServer(testenv.ProviderVersion, shared.Surroundings{
			Folder: on.folder, CacheFolder: on.home, Command: command, Getenv: project.Getenv,
		})
	}
}

// init installs providers and modules.
func (f *fixture) init() {
	f.Helper()
	f.initialised = true
	if f.harness == nil {
		f.check(f.project.LinkProviders())
		if f.callsModules() {
			f.succeeds("get")
		}
	}
}

func (f *fixture) callsModules() bool {
	files, _ := filepath.Glob(filepath.Join(f.project.Dir, "*.tf"))
	tests, _ := filepath.Glob(filepath.Join(f.project.Dir, "tests"))
	return len(tests) > 0 || slices.ContainsFunc(files, func(path string) bool { return strings.Contains(f.read(filepath.Base(path)), `module "`) })
}

// moveToFreshRunner goes on in another folder, with nothing that earlier commands have left but the state and saved plans.
func (f *fixture) moveToFreshRunner() {
	f.Helper()
	if f.harness == nil {
		f.check(f.project.MoveToNewRunner())
		f.succeeds("init")
		return
	}
	f.runner.folder = f.TempDir()
	f.runner.home = f.TempDir()
	if f.runner.backend != "" {
		f.check(testenv.WriteFiles(f.runner.folder, map[string]string{".terraform/terraform.tfstate": f.runner.backend}))
	}
}

// useBackend has a provider in this process take the state for a remote one.
func (f *fixture) useBackend() {
	f.runner.backend = fmt.Sprintf(`{"backend": {"type": "s3", "config": {"bucket": "states", "key": %q}}}`, f.project.Dir)
	f.moveToFreshRunner()
}

// pipeline saves a plan on one new runner, and applies it on another.
func (f *fixture) pipeline(flags string, planTexts ...string) (applied string) {
	f.Helper()
	f.moveToFreshRunner()
	f.succeeds("plan -out=saved "+flags, planTexts...)
	f.moveToFreshRunner()
	return f.succeeds("apply -parallelism=1 saved")
}

// running is a command under way.
type running struct {
	args []string
	wait func() testenv.Result
	stop context.CancelFunc
	// process is nil in the harness.
	process *os.Process
}

func (f *fixture) start(command string) *running {
	f.Helper()
	args := strings.Fields(f.expand(command))
	if args[0] == "apply" || args[0] == "destroy" {
		args = append([]string{args[0], "-auto-approve"}, args[1:]...)
	}
	ctx, stop := context.WithCancel(f.Context())
	if f.harness == nil {
		started, err := f.project.Start(ctx, args...)
		f.check(err)
		return &running{args: args, wait: started.Wait, stop: stop, process: started.Process}
	}
	ended := make(chan testenv.Result, 1)
	go func() {
		code, output := f.harness.Run(ctx, args...)
		ended <- testenv.Result{Code: code, Output: output}
	}()
	return &running{args: args, wait: sync.OnceValue(func() testenv.Result { return <-ended }), stop: stop}
}

// kill ends Terraform and its provider at once. A provider in this process lives on for a moment, so the fixture's
// proxy cuts it off.
func (f *fixture) kill(command *running) {
	if f.harness != nil {
		f.proxy.TryToFail(failAll(http.StatusForbidden))
		defer f.proxy.Mend()
		command.stop()
		f.proxy.AbortRequests()
	}
	command.stop()
	command.wait()
}

// isWrite is false for dry runs.
func isWrite(r *http.Request) bool { return r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") }

// faultWrite runs a command with a fault on its nth write through the fixture's proxy, which there must be.
func (f *fixture) faultWrite(command string, nth int64, fault int) {
	f.Helper()
	if !f.tryFaultWrite(command, nth, fault) {
		f.Fatalf("%s made fewer than %d writes, so the fault never fired", command, nth)
	}
}

// tryFaultWrite is faultWrite for a command that may make fewer writes, and then must succeed.
func (f *fixture) tryFaultWrite(command string, nth int64, fault int) (fired bool) {
	f.Helper()
	fired, result := f.runWithFault(command, nth, fault)
	if !fired && result.Code != 0 {
		f.Fatalf("%s failed without a fault:\n%s", command, result.Output)
	}
	return fired
}

func (f *fixture) runWithFault(command string, nth int64, fault int) (fired bool, result testenv.Result) {
	var writes atomic.Int64
	hasFired := f.proxy.TryToFail(func(r *http.Request) int {
		if !isWrite(r) {
			return 0
		}
		if writes.Add(1) == nth {
			return fault
		}
		return 0
	})
	defer f.proxy.Mend()
	started := f.start(command)
	ended := make(chan testenv.Result, 1)
	go func() { ended <- started.wait() }()
	select {
	case <-f.proxy.Withheld:
		f.kill(started)
	case <-ended:
	}
	return hasFired.Load(), started.wait()
}
