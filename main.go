// Command terraform-provider-capt is the Terraform provider capt-project/capt.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/provider"
	_ "github.com/capt-project/terraform-provider-capt/internal/provider/startup" // Acts in its init.
)

// version is replaced in release builds.
var version = "0.2.0"

func main() {
	// Helm and client-go log values and objects, and Terraform copies a provider's stderr to its own log.
	log.SetOutput(io.Discard)
	klog.SetLogger(logr.Discard())
	attach := flag.Bool("debug", false, "wait for a debugger and print how Terraform attaches")
	flag.Parse()
	if err := run(flag.Arg(0), *attach); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(command string, attach bool) error {
	if command == chart.TrialCommand {
		// Ctrl-C reaches the whole process group, and is the parent's to act on.
		signal.Ignore(os.Interrupt)
		chart.ServeTrials(os.Stdin, os.Stdout)
		return nil
	}
	return provider.Serve(version, attach)
}
