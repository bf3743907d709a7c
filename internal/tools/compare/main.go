// Command compare takes each chart of a folder through the same steps with this provider and with hashicorp/helm, and
// lists the differences between the two clusters that the manual does not call intended.
//
// An entry of the folder is a chart, or a folder with the charts old and new and perhaps a values.yaml.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func main() {
	showPlans := flag.Bool("plans", false, "print our plan of each upgrade")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: make compare CHARTS=folder")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := compareFolder(ctx, flag.Arg(0), *showPlans, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}

func compareFolder(ctx context.Context, folder string, showPlans bool, out io.Writer) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	env, err := testenv.New()
	if err != nil {
		return err
	}
	defer env.Close()
	manual, err := os.ReadFile(filepath.Join(env.Root, manualPage))
	if err != nil {
		return err
	}
	var failures []error
	for _, entry := range entries {
		c := comparison{env: env, intended: readIntended(string(manual)), out: out, showPlans: showPlans}
		if err := c.run(ctx, filepath.Join(folder, entry.Name())); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", entry.Name(), err))
		}
	}
	return errors.Join(failures...)
}
