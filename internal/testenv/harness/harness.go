// Package harness plays Terraform's part against a provider's server in the same process, so that a step of a test costs
// milliseconds. It takes Terraform's own HCL and command lines, serves each phase of a command with a fresh server,
// and fails on the inconsistencies on which Terraform does.
//
// It knows one provider and terraform_data, and no modules, variables or locals. What it prints of values is its own
// format; diagnostics and the closing counts are worded as Terraform's.
package harness

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// Project is a folder with *.tf files and a state. The provider does not run in it, so paths start with ${path.cwd}.
type Project struct {
	Dir string
	// NewServer stands for the start of the provider's process, by the command that has this id.
	NewServer func(command string) tfprotov6.ProviderServer
	// Order, if it is set, chooses among the steps that may come next. With -parallelism=1 a run is then repeatable.
	Order *mathrand.Rand

	savedPlans map[string]*plan
}

// The exit codes.
const (
	Success = 0
	Failure = 1
	// HasChanges is that of `plan -detailed-exitcode`.
	HasChanges = 2
)

// Run runs a command line. The end of ctx is a kill: what the provider answers after it is lost.
func (p *Project) Run(ctx context.Context, args ...string) (code int, output string) {
	c := &command{Project: p, ctx: ctx, id: rand.Text()}
	c.report(c.run(args))
	if c.failed {
		c.code = Failure
	}
	return c.code, c.text.String()
}

// command is one run of a command line.
type command struct {
	*Project
	options
	printer
	ctx   context.Context
	id    string
	code  int
	state *state
}

type options struct {
	destroy, refresh, refreshOnly, detailedExitCode bool
	out                                             string
	parallelism                                     int
	targets, replace                                []string
}

func (o *options) parse(args []string) (rest []string, err error) {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Bool("auto-approve", true, "")
	flags.Bool("raw", true, "")
	flags.BoolVar(&o.destroy, "destroy", false, "")
	flags.BoolVar(&o.refresh, "refresh", true, "")
	flags.BoolVar(&o.refreshOnly, "refresh-only", false, "")
	flags.BoolVar(&o.detailedExitCode, "detailed-exitcode", false, "")
	flags.StringVar(&o.out, "out", "", "")
	flags.IntVar(&o.parallelism, "parallelism", 10, "")
	for name, list := range map[string]*[]string{"target": &o.targets, "replace": &o.replace} {
		flags.Func(name, "", func(address string) error {
			*list = append(*list, address)
			return nil
		})
	}
	err = flags.Parse(args)
	return flags.Args(), err
}

func (c *command) run(args []string) error {
	rest, err := c.parse(args[1:])
	if err != nil {
		return err
	}
	c.state, err = loadState(c.Dir)
	if err != nil {
		return err
	}
	switch verb := args[0]; verb {
	case "validate":
		return c.withConfig(c.validate)
	case "plan":
		return c.withConfig(c.planOnly)
	case "apply", "destroy":
		c.destroy = c.destroy || verb == "destroy"
		if len(rest) > 0 {
			return c.applySaved(rest[0])
		}
		return c.withConfig(c.planAndApply)
	case "import":
		return c.withConfig(func(config *config) { c.importOne(config, rest[0], rest[1]) })
	case "taint", "untaint":
		return c.editState(rest[0], func(o *object) { o.Tainted = verb == "taint" })
	case "output":
		c.print("%s", c.state.Outputs[rest[0]].raw())
		return nil
	case "state":
		return c.stateCommand(rest[0], rest[1:])
	}
	return fmt.Errorf("the harness has no command %q; use a real CLI for it", args[0])
}

func (c *command) withConfig(work func(*config)) error {
	config, err := loadConfig(c.Dir)
	if err == nil {
		work(config)
	}
	return err
}

func (c *command) planOnly(config *config) {
	made := c.plan(config)
	if c.failed {
		return
	}
	if c.detailedExitCode && made.hasChanges() {
		c.code = HasChanges
	}
	if c.savedPlans == nil {
		c.savedPlans = map[string]*plan{}
	}
	c.savedPlans[c.out] = made
}

func (c *command) planAndApply(config *config) {
	made := c.plan(config)
	if !c.failed {
		c.apply(made)
	}
}

// ErrStalePlan is what is said of a saved plan whose state has changed since.
var ErrStalePlan = errors.New("the saved plan is stale")

func (c *command) applySaved(name string) error {
	saved := c.savedPlans[name]
	if saved == nil || saved.state.Serial != c.state.Serial {
		return ErrStalePlan
	}
	c.apply(saved)
	return nil
}

func (c *command) editState(address string, edit func(*object)) error {
	found := c.state.current(address)
	if found == nil {
		return fmt.Errorf("the state has no %s", address)
	}
	edit(found)
	return c.state.save(c.Dir)
}

func (c *command) stateCommand(verb string, addresses []string) error {
	switch verb {
	case "rm":
		return c.editState(addresses[0], c.state.remove)
	case "mv":
		for _, o := range c.state.Objects {
			if o.Resource == addresses[0] {
				o.Resource = addresses[1]
			}
		}
		return c.state.save(c.Dir)
	case "list":
		var lines []string
		for _, o := range c.state.Objects {
			lines = append(lines, o.address()+"\n")
		}
		slices.Sort(lines)
		c.print("%s", strings.Join(lines, ""))
		return nil
	}
	return fmt.Errorf("the harness has no command \"state %s\"; use a real CLI for it", verb)
}
