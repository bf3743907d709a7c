// Command bench runs the same work through terraform with this provider and with its peers, in turns,
// and prints a Markdown table. It needs Linux.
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
	ctx context.Context
	env *testenv.Env
	// rounds is how often a step is run. Steps that take the peer minutes are run once.
	rounds int
	// plans is how many empty plans a round has. A plan is short, and its time varies most.
	plans int
	// alone leaves the peers out.
	alone bool
	// commit is the one whose build takes the place of the Helm peer, or "".
	commit string
}

type scenario struct {
	name string
	size int
	run  func(b bench, size int) ([]row, error)
}

var scenarios = []scenario{
	{"folder", 50, bench.fromFolder},
	{"drift", 50, bench.withPeersDriftDetection},
	{"repository", 50, bench.fromRepository},
	{"namespaces", 50, bench.inOwnNamespaces},
	{"delay", 50, bench.farAway},
	{"delay-floor", 50, bench.echoFarAway},
	{"crowd", 20000, bench.inACrowd},
	{"manifests", 1000, bench.againstKubectl},
	{"unlisted", 1000, bench.unlisted},
	{"objects", 200, bench.againstTypedResources},
	{"objects-floor", 200, bench.echoAgainstTypedResources},
	{"manifests-floor", 1000, bench.idleInventory},
	{"bind", 200, singly.onBIND},
	{"bind-floor", 200, idleSingly.onBIND},
	{"records", 1000, together.onBIND},
	{"records-floor", 1000, idleTogether.onBIND},
	{"map-floor", 1000, idleAsMap.onBIND},
	{"records53", 1000, bench.togetherOnRoute53},
	{"route53", 200, bench.onRoute53},
}

func main() {
	quick := flag.Bool("quick", false, "a tenth of the size, one round")
	tenfold := flag.Bool("tenfold", false, "compare ten times the size with the usual size, without the peers")
	alone := flag.Bool("alone", false, "without the peers")
	against := flag.String("against", "", "compare releases with a build of this commit, in the peer's place")
	rounds := flag.Int("rounds", 3, "take the median of this many runs")
	names := ""
	for _, s := range scenarios {
		names += " " + s.name
	}
	only := flag.String("only", "", "run the scenarios that match:"+names)
	flag.Parse()
	chosen := ".*"
	heading := "ours / peer"
	measure := bench.atUsualSize
	if *quick {
		measure = bench.atATenth
	} else if *tenfold {
		chosen = "namespaces|manifests|unlisted|manifests-floor|records|map-floor|records53"
		heading = "tenfold / usual"
		measure = bench.growth
	} else if *against != "" {
		chosen = "folder"
		heading = "ours / " + *against
	}
	b := bench{rounds: max(*rounds, 1), plans: 3, alone: *alone || *tenfold, commit: *against}
	if err := b.run(cmp.Or(*only, chosen), heading, measure); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b bench) run(only, heading string, measure func(bench, scenario) ([]row, error)) error {
	chosen, err := regexp.Compile("^(" + only + ")$")
	if err != nil {
		return err
	}
	var stop func()
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b.env, err = testenv.New()
	if err != nil {
		return err
	}
	defer b.env.Close()
	printHeading(heading)
	for _, s := range scenarios {
		if !chosen.MatchString(s.name) {
			continue
		}
		rows, err := measure(b, s)
		if err != nil {
			return err
		}
		for _, r := range rows {
			fmt.Println(r)
		}
	}
	return nil
}

func (b bench) atUsualSize(s scenario) ([]row, error) { return s.run(b, s.size) }

func (b bench) atATenth(s scenario) ([]row, error) {
	b.rounds = 1
	return s.run(b, s.size/10)
}

// growth puts our figures at the usual size in the peer's place.
func (b bench) growth(s scenario) ([]row, error) {
	usual, err := s.run(b, s.size)
	if err != nil {
		return nil, err
	}
	b.rounds = 1
	b.plans = 1
	rows, err := s.run(b, 10*s.size)
	for i := range rows {
		rows[i].sides[1] = usual[i].sides[0]
	}
	return rows, err
}
