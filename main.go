// Command terraform-provider-capt is the Terraform provider capt-project/capt.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"runtime/debug"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/capt-project/terraform-provider-capt/internal/provider"
)

// version is replaced in release builds.
var version = "0.2.0"

func main() {
	attach := flag.Bool("debug", false, "wait for a debugger and print how Terraform attaches")
	flag.Parse()
	// Helm and client-go log values and objects, and Terraform copies a provider's stderr to its own log.
	log.SetOutput(io.Discard)
	klog.SetLogger(logr.Discard())
	tune()
	if err := provider.Serve(version, *attach); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// gcPercent trades some memory for time: a run is short, and its live heap is small.
const gcPercent = 300

// tune drops costs that would dominate an empty plan.
func tune() {
	// Unasked, the SDK writes several trace lines for each attribute, which Terraform parses and throws away.
	if os.Getenv("TF_LOG")+os.Getenv("TF_LOG_PROVIDER")+os.Getenv("TF_LOG_SDK") == "" {
		_ = os.Setenv("TF_LOG_SDK", "off")
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}
