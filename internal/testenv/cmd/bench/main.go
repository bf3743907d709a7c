// Command bench runs the same work through terraform with this provider and with its peers, in turns,
// and prints a Markdown table.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

type bench struct {
	ctx    context.Context
	env    *testenv.Env
	rounds int
	// alone leaves the peers out.
	alone bool
}

func main() {
	quick := flag.Bool("quick", false, "a tenth of the size, once")
	tenfold := flag.Bool("tenfold", false, "ten times the size, once, without the peers")
	alone := flag.Bool("alone", false, "without the peers")
	only := flag.String("only", "", "run the scenarios that match: folder, drift, repository, repository10, bind, route53")
	flag.Parse()
	b := &bench{rounds: 3, alone: *alone || *tenfold}
	releases, sets := 50, 200
	if *quick {
		releases, sets, b.rounds = 5, 20, 1
	} else if *tenfold {
		releases, sets, b.rounds = 500, 2000, 1
	}
	if err := b.run(*only, releases, sets); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(only string, releases, sets int) error {
	chosen, err := regexp.Compile("^(" + cmp.Or(only, ".*") + ")$")
	if err != nil {
		return err
	}
	var stop func()
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if b.env, err = testenv.New(); err != nil {
		return err
	}
	defer b.env.Close()
	fmt.Println("| work | seconds, ours / peer | peak MiB | requests | repository requests |\n|---|---|---|---|---|")
	for _, scenario := range []struct {
		name string
		run  func() error
	}{
		{"folder", func() error { return b.fromFolder(releases) }},
		{"drift", func() error { return b.withPeersDriftDetection(releases) }},
		{"repository", func() error { return b.fromRepository(releases) }},
		{"repository10", func() error { return b.fromRepository(releases / 5) }},
		{"bind", func() error { return b.onBIND(sets) }},
		{"route53", func() error { return b.onRoute53(sets) }},
	} {
		if chosen.MatchString(scenario.name) {
			if err := scenario.run(); err != nil {
				return err
			}
		}
	}
	return nil
}
