package acceptance

import (
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	// A provider in this process starts this program again for its trial renders.
	if len(os.Args) > 1 && os.Args[1] == chart.TrialCommand {
		chart.ServeTrials(os.Stdin, os.Stdout)
		return
	}
	log.SetOutput(io.Discard)
	klog.SetLogger(logr.Discard())
	var err error
	env, err = testenv.New()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	// Without TF_ACC, terraform-plugin-testing would skip. A provider that a CLI attaches to would log here.
	for _, entry := range append(env.AWSEnvironment(), "TF_ACC=1", "TF_LOG_SDK=off", "TF_LOG_SDK_FRAMEWORK=off", "TF_LOG_PROVIDER_CAPT=off") {
		name, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(name, value)
	}
	code := m.Run()
	env.Close()
	os.Exit(code)
}
