package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const oneChange = "plan of one changed value"

var commands = map[string][]string{
	"create": {"apply", "-auto-approve"}, "empty plan": {"plan", "-detailed-exitcode"}, "destroy": {"destroy", "-auto-approve"},
	oneChange: {"plan", "-var=greeting=changed"},
}

// contest is one piece of work, as a configuration for us and one for the peer.
type contest struct {
	title      string
	ours, peer string
	provider   testenv.Provider
	files      map[string]string
	steps      []string
	// peerCommit is the commit of our provider that the peer's configuration runs, or "".
	peerCommit string
	// echoes puts the provider that does no work in our place, after the first realSteps. That shows the floor.
	echoes    bool
	realSteps int
	// kubectl has the peer's arguments for each step that it has, if it is not a provider.
	kubectl map[string][]string
	// requests, bytes and downloads count what passes to and from the API, and to the chart repository. Any may be nil.
	requests, bytes, downloads *atomic.Int64
}

type sample struct{ seconds, providerCPU, terraformCPU, memory, requests, kilobytes, downloads float64 }

// hold runs the contest's steps, each for one side and then for the other, and returns a row for each kind of step.
func (b bench) hold(c contest) (rows []row, err error) {
	projects, err := b.prepare(c)
	if err != nil {
		return nil, err
	}
	for i, step := range c.steps {
		if c.echoes && i == c.realSteps {
			if err := b.useEcho(projects[0]); err != nil {
				return nil, err
			}
			rows = nil
		}
		title := step + ", " + c.title
		at := slices.IndexFunc(rows, func(r row) bool { return r.title == title })
		if at < 0 {
			at = len(rows)
			rows = append(rows, row{title: title})
		}
		for side, project := range projects {
			args := commands[step]
			if side == 1 && c.kubectl != nil {
				project.CLI = testenv.Kubectl
				args = c.kubectl[step]
				if args == nil {
					continue
				}
			}
			measured, err := b.measure(c, project, args)
			if err != nil {
				return nil, err
			}
			rows[at].sides[side] = append(rows[at].sides[side], measured)
		}
	}
	return rows, nil
}

const requiresUs = "terraform {\nrequired_providers {\ncapt = { source = \"capt-project/capt\" }\n}\n}\n"

func (b bench) prepare(c contest) (projects []*testenv.Project, err error) {
	configs := []string{requiresUs + c.ours, c.peer}
	if b.alone {
		configs = configs[:1]
	}
	for side, config := range configs {
		project, err := b.env.NewProject(testenv.Terraform, c.provider)
		if err != nil {
			return nil, err
		}
		if side == 1 && c.peerCommit != "" {
			if err := b.useCommit(project, c.peerCommit); err != nil {
				return nil, err
			}
		}
		if err := cmp.Or(testenv.WriteFiles(project.Dir, c.files), testenv.WriteFiles(project.Dir, map[string]string{"main.tf": config})); err != nil {
			return nil, err
		}
		if _, err := project.Run(b.ctx, "init"); err != nil {
			return nil, err
		}
		projects = append(projects, project)
	}
	return projects, nil
}

func (b bench) useCommit(project *testenv.Project, commit string) error {
	folder, err := b.env.BuildCommit(commit)
	if err != nil {
		return err
	}
	return project.UseProvider(folder)
}

func (b bench) useEcho(project *testenv.Project) error {
	folder, err := b.env.BuildEcho()
	if err != nil {
		return err
	}
	if err := project.UseProvider(folder); err != nil {
		return err
	}
	_, err = project.Run(b.ctx, "init")
	return err
}

func (b bench) measure(c contest, project *testenv.Project, args []string) (measured sample, err error) {
	// The cluster's controllers are still busy with the step before.
	time.Sleep(time.Second)
	requests := countFromNow(c.requests)
	bytes := countFromNow(c.bytes)
	downloads := countFromNow(c.downloads)
	started := time.Now()
	command, err := project.Start(b.ctx, args...)
	if err != nil {
		return measured, err
	}
	ended := make(chan testenv.Result)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case <-time.After(25 * time.Millisecond):
			measured.memory = max(measured.memory, peakOfChildren(command.Process.Pid))
			measured.terraformCPU = max(measured.terraformCPU, ownCPU(command.Process.Pid))
		case result := <-ended:
			if result.Code != 0 || strings.Contains(result.Output, "is pending") {
				return measured, fmt.Errorf("%s ended with code %d:\n%s", args[0], result.Code, result.Output)
			}
			measured.seconds = time.Since(started).Seconds()
			measured.requests = requests()
			measured.downloads = downloads()
			measured.kilobytes = bytes()
			if c.bytes != nil {
				measured.kilobytes /= 1024
			}
			// These times include those of Terraform's children.
			measured.providerCPU = (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds() - measured.terraformCPU
			return measured, nil
		}
	}
}

func countFromNow(counter *atomic.Int64) func() float64 {
	if counter == nil {
		return func() float64 { return notCounted }
	}
	before := counter.Load()
	return func() float64 { return float64(counter.Load() - before) }
}
