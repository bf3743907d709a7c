//go:build e2e

package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const isolated = "CAPT_E2E_ISOLATED"

// Some controllers listen on all addresses, whatever their flags say. So the suite runs itself again in namespaces of
// its own, with only loopback, and with a /run that can hold a pod's service account.
func init() {
	var err error
	if os.Getenv(isolated) != "" {
		err = errors.Join(raiseLoopback(), unix.Mount("tmpfs", "/run", "tmpfs", 0, ""))
	} else {
		err = installTools()
		if err == nil {
			err = runIsolated()
		}
		if err == nil {
			os.Exit(0)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		os.Exit(1)
	}
}

// installTools does all that needs the network.
func installTools() error {
	outside, err := testenv.New()
	if err != nil {
		return err
	}
	defer outside.Close()
	_, clusterErr := outside.Cluster()
	_, err = outside.NewProject(testenv.Terraform, testenv.AWSProvider5)
	for _, tool := range []testenv.Tool{testenv.Terraform, testenv.Terraform15, testenv.Kubectl, testenv.Helm, testenv.Flux} {
		_, toolErr := tool.Path()
		err = errors.Join(err, toolErr)
	}
	return errors.Join(clusterErr, err, outside.StartMoto())
}

func runIsolated() error {
	command := exec.Command("/proc/self/exe", os.Args[1:]...)
	command.Env = append(os.Environ(), isolated+"=1", "GOFLAGS=-buildvcs=false")
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNET | unix.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	return command.Run()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, _ := unix.NewIfreq("lo") // The name is short enough.
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

func startController(f *fixture.Fixture, name, healthFlag string, env []string, args ...string) *testenv.Controller {
	f.Helper()
	controller, err := f.Cluster.StartController(name, healthFlag, env, args...)
	f.Check(err)
	f.Cleanup(func() {
		controller.Stop()
		if f.Failed() {
			f.Logf("%s:\n%s", name, controller.Log())
		}
	})
	return controller
}

// patiently waits for controllers, and shows the objects of some kinds if it gives up.
func patiently(f *fixture.Fixture, what, kinds string, holds func() bool) {
	f.Helper()
	started := time.Now()
	for ; !holds(); time.Sleep(time.Second) {
		if time.Since(started) > 8*time.Minute {
			f.Fatalf("gave up waiting for %s:\n%s", what, f.Kubectl("get --all-namespaces "+kinds,
				`-o=jsonpath={range .items[*]}{.kind} {.metadata.name} {.metadata.finalizers} {.status.conditions}{"\n"}{end}`))
		}
	}
	if testing.Verbose() {
		fmt.Printf("%s: %s after %.0fs\n", f.Name(), what, time.Since(started).Seconds())
	}
}

// peek is get for an object that may not exist yet.
func peek(f *fixture.Fixture, object, path string) string {
	value, _ := f.Try(testenv.Kubectl, "", "get "+object, "-o=jsonpath={"+path+"}")
	return value
}
