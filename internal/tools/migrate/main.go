// Command migrate is capt-migrate. It rewrites a Terraform module from the kubernetes, helm and kubectl providers to capt.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"

	"github.com/capt-project/terraform-provider-capt/internal/migrate"
)

const (
	exitError = 1
	exitLeft  = 3
)

func main() {
	flags := flag.NewFlagSet("capt-migrate", flag.ContinueOnError)
	write := flags.Bool("write", false, "rewrite the module in FOLDER, and those that it calls by a local path")
	flags.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: capt-migrate [-write] [FOLDER]\nWithout -write it prints a diff and changes nothing.")
	}
	if flags.Parse(os.Args[1:]) != nil {
		os.Exit(exitError)
	}
	if flags.NArg() > 1 {
		flags.Usage()
		os.Exit(exitError)
	}
	result, err := migrate.Convert(cmp.Or(flags.Arg(0), "."))
	if err == nil && *write {
		err = result.Write()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "capt-migrate:", err)
		os.Exit(exitError)
	}
	if !*write {
		fmt.Print(result.Diff())
	}
	fmt.Print(result.Summary())
	if len(result.Left) > 0 {
		os.Exit(exitLeft)
	}
}
