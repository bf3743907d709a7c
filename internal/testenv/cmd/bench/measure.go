package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

var commands = map[string][]string{
	"create": {"apply", "-auto-approve"}, "empty plan": {"plan", "-detailed-exitcode"}, "destroy": {"destroy", "-auto-approve"},
}

// contest is one piece of work, as a configuration for us and one for the peer.
type contest struct {
	title      string
	ours, peer string
	provider   testenv.Provider
	files      map[string]string
	steps      []string
	rounds     int
	// requests and downloads count what reaches the API and the chart repository. Either may be nil.
	requests, downloads *atomic.Int64
}

type sample struct{ seconds, memory, requests, downloads float64 }

func (b *bench) hold(c contest) error {
	projects, err := b.prepare(c)
	if err != nil {
		return err
	}
	samples := map[string]*[2][]sample{}
	for range c.rounds {
		for _, step := range c.steps {
			samples[step] = cmp.Or(samples[step], new([2][]sample))
			for side, project := range projects {
				measured, err := b.measure(c, project, commands[step])
				if err != nil {
					return err
				}
				samples[step][side] = append(samples[step][side], measured)
			}
		}
	}
	for _, step := range slices.Compact(slices.Clone(c.steps)) {
		fmt.Printf("| %s, %s | %s | %s | %s | %s |\n", step, c.title,
			cell(*samples[step], "%.2f", true, func(s sample) float64 { return s.seconds }),
			cell(*samples[step], "%.0f", true, func(s sample) float64 { return s.memory }),
			cell(*samples[step], "%.0f", c.requests != nil, func(s sample) float64 { return s.requests }),
			cell(*samples[step], "%.0f", c.downloads != nil, func(s sample) float64 { return s.downloads }))
	}
	return nil
}

// cell gives the medians and their ratio.
func cell(sides [2][]sample, format string, counted bool, of func(sample) float64) string {
	var medians []float64
	for _, samples := range sides {
		if slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(of(a), of(b)) }); len(samples) > 0 {
			medians = append(medians, of(samples[len(samples)/2]))
		}
	}
	switch {
	case !counted:
		return ""
	case len(medians) == 1:
		return fmt.Sprintf(format, medians[0])
	}
	return fmt.Sprintf(format+" / "+format+" = %.3f×", medians[0], medians[1], medians[0]/medians[1])
}

func (b *bench) prepare(c contest) (projects []*testenv.Project, err error) {
	configs := []string{"terraform {\nrequired_providers {\ncapt = { source = \"capt-project/capt\" }\n}\n}\n" + c.ours, c.peer}
	if b.alone {
		configs = configs[:1]
	}
	for _, config := range configs {
		project, err := b.env.NewProject(testenv.Terraform, c.provider)
		if err != nil {
			return nil, err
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

func (b *bench) measure(c contest, project *testenv.Project, args []string) (measured sample, err error) {
	requests, downloads := cmp.Or(c.requests, new(atomic.Int64)), cmp.Or(c.downloads, new(atomic.Int64))
	// The cluster's controllers are still busy with the step before.
	time.Sleep(time.Second)
	requests.Store(0)
	downloads.Store(0)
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
		case result := <-ended:
			if result.Code != 0 || strings.Contains(result.Output, "is pending") {
				return measured, fmt.Errorf("%s ended with code %d:\n%s", args[0], result.Code, result.Output)
			}
			measured.seconds, measured.requests, measured.downloads = time.Since(started).Seconds(), float64(requests.Load()), float64(downloads.Load())
			return measured, nil
		}
	}
}

var highWaterMark = regexp.MustCompile(`(?s)^Name:\s+terraform-prov.*VmHWM:\s+(\d+) kB`)

// peakOfChildren returns the highest peak RSS, in MiB, among the providers that a process runs. It needs Linux.
func peakOfChildren(pid int) (peak float64) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			status, _ := os.ReadFile("/proc/" + child + "/status")
			if match := highWaterMark.FindSubmatch(status); match != nil {
				kilobytes, _ := strconv.ParseFloat(string(match[1]), 64)
				peak = max(peak, kilobytes/1024)
			}
		}
	}
	return peak
}
