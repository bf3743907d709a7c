package lifecycle_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed of TestModel")
	seeds     = flag.Uint64("seeds", 3, "how many seeds TestModel tries")
)

const stepsOfASeed = 14

// TestModel draws edits, runners, clusters, faults and kills for two states, and holds each step to what the provider promises.
func TestModel(t *testing.T) {
	t.Parallel()
	for i := range *seeds {
		seed := *firstSeed + i
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(fixture.NewKindsFixture(t, fixture.InProcess), seed)
			w.addRunnersAndSecondCluster(seed)
			for _, s := range w.states {
				s.converge()
			}
			for range stepsOfASeed {
				pick(w.random, w.states).step()
			}
			for _, s := range w.states {
				s.converge()
			}
			for _, s := range w.states {
				s.destroy()
			}
			w.checkLeftovers()
		})
	}
}

func pick[T any](random *rand.Rand, among []T) T { return among[random.IntN(len(among))] }

func (s *modelState) step() {
	for range 1 + s.random.IntN(2) {
		s.edit()
	}
	pick(s.random, []func(){s.apply, s.applySaved, s.applySaved, s.replace, s.applyWithFault, s.applyWithFault, s.dropPlan, s.applyElsewhere})()
}

func (s *modelState) edit() {
	c := &s.wants
	switch s.random.IntN(11) {
	case 0:
		c.value = fmt.Sprint("v", s.random.IntN(100))
	case 1, 2:
		c.documents[pick(s.random, []string{"one", "two", "tenant"})] = pick(s.random, []string{"x", "y", "x", "y", ""})
	case 3:
		c.documents[home] = pick(s.random, []string{"x", "y", "", ""})
	case 4:
		c.records[pick(s.random, []string{"one", "two"})] = pick(s.random, []string{"x", "y", ""})
	case 5:
		c.list = pick(s.random, [][]string{{"a", "b", "c"}, {"b", "c"}, {"a", "c"}, {"a"}, {"a", "d"}})
	case 6:
		c.chartHas = pick(s.random, []string{"hook", "hook", "template", "nothing"})
	case 7:
		c.lateName = pick(s.random, []string{c.lateName, "early", "late"})
		c.lateness = c.lateness + 1
	case 8:
		c.createsFirst = !c.createsFirst
	default:
		// Another label is a rename without `moved`.
		c.labels[pick(s.random, modelKinds).Name] = pick(s.random, []string{"a", "z", ""})
	}
	s.configure()
}

var handOverLine = regexp.MustCompile(`hand_over = (\[[^\]]*\])`)

// plan saves one, and takes a way out of each refusal of a move. It returns nil if the plan fails for another reason.
func (s *modelState) plan(flags string) *savedPlan {
	s.allowRecreate(false)
	for range 6 {
		result := s.command(s.wants, nil, "plan -out=saved "+flags)
		if result.Code == 0 {
			return &savedPlan{config: s.wants.clone(), reports: s.readReports()}
		}
		if !strings.Contains(result.Output, "which another wants") {
			return nil
		}
		if !s.hasMovedAnything() {
			s.Fatalf("%s is refused a move that it has not made:\n%s", s.name, result.Output)
		}
		s.takeWayOut(result.Output)
	}
	s.Fatalf("%s finds no way out", s.name)
	return nil
}

func (s *modelState) takeWayOut(refusal string) {
	lines := handOverLine.FindAllStringSubmatch(refusal, -1)
	renamed := slices.IndexFunc(modelKinds, func(k fixture.Kind) bool { return s.renamedFrom(k) != "" })
	switch {
	case len(lines) > 0:
		for _, line := range lines {
			s.wants.handOver = append(s.wants.handOver, strings.Split(strings.Trim(line[1], "[]"), ", ")...)
		}
		s.configure()
	case renamed >= 0 && s.random.IntN(3) > 0:
		k := modelKinds[renamed]
		s.Succeeds(fmt.Sprintf("state mv %s %s.%s", s.renamedFrom(k), k.ResourceType, s.wants.labels[k.Name]))
	default:
		s.allowRecreate(true)
	}
}

// applyPlan holds an apply to its plan.
func (s *modelState) applyPlan(plan *savedPlan, command string) {
	before := s.snapshot()
	result := s.command(plan.config, s.recreatedBy(plan), command)
	s.checkNothingElseWasDeleted(plan, before)
	if result.Code != 0 {
		return
	}
	s.checkAllWasDeleted(plan, before, result.Output)
	s.forgetMoves(plan.config)
}

func (s *modelState) apply() {
	// The command plans again, and must come to the same.
	if plan := s.plan(""); plan != nil {
		s.applyPlan(plan, "apply")
	}
}

func (s *modelState) dropPlan() { s.command(s.wants, nil, "plan") }

func (s *modelState) applySaved() {
	plan := s.plan("")
	if plan == nil {
		return
	}
	switch s.random.IntN(4) {
	case 0:
		// These plans see a giver without its receiver.
		for _, address := range []string{"capt_manifests.x", "capt_manifests.y", "capt_dns_records.x"} {
			s.command(s.wants, nil, "plan -target="+address)
		}
	case 1:
		s.edit()
		s.dropPlan()
	}
	s.applyPlan(plan, "apply saved")
}

func (s *modelState) replace() {
	k := pick(s.random, append(slices.Clone(modelKinds), fixture.ManifestsKind))
	address := k.ResourceType + "." + cmp.Or(s.wants.labels[k.Name], "x")
	flags := "-replace=" + address
	if s.random.IntN(2) == 0 && s.Start("taint "+address).Wait().Code == 0 {
		s.isTainted = true
		flags = ""
	}
	if plan := s.plan(flags); plan != nil {
		plan.replaces = true
		s.applyPlan(plan, "apply saved")
	}
}

func (s *modelState) applyWithFault() {
	plan := s.plan("")
	if plan == nil {
		return
	}
	fault := pick(s.random, []int{http.StatusInternalServerError, testenv.LoseReply, testenv.WithholdReply})
	nth := 1 + s.random.Int64N(4)
	s.Log(s.name, "applies with fault", fault, "at write", nth)
	before := s.snapshot()
	fired := false
	result := testenv.Result{}
	s.keepingAllWanted(plan.config, s.recreatedBy(plan), func() { fired, result = s.RunWithFault("apply -parallelism=1 saved", nth, fault) })
	s.noteWarnings(result.Output)
	s.checkNothingElseWasDeleted(plan, before)
	if result.Code != 0 {
		s.noteLostTrail(plan, before, fired && fault == testenv.WithholdReply)
	}
}

// applyElsewhere switches the kubeconfig's context before a plan, before its apply, or before a destroy.
func (s *modelState) applyElsewhere() {
	command := pick(s.random, []string{"apply", "apply -refresh=false", "destroy", "destroy -refresh=false", "apply saved", "apply saved"})
	var plan *savedPlan
	if command == "apply saved" {
		plan = s.plan("")
		if plan == nil {
			return
		}
	}
	// Without a refresh a destroy would reach DNS, which is in no cluster.
	if command == "destroy -refresh=false" {
		command += " -target=capt_manifests.x"
	}
	s.useContext("other")
	defer s.useContext("test")
	var result testenv.Result
	s.keepingAllWanted(s.wants, s.recreatedBy(plan), func() { result = s.Start(command).Wait() })
	s.Log(s.name, command, "in the other cluster ended with", result.Code)
	if s.writesElsewhere.Load() > 0 || result.Code == 0 && !strings.HasPrefix(command, "apply ") {
		s.Fatalf("%s has worked in the wrong cluster:\n%s", s.name, result.Output)
	}
}

// converge allows for a patch whose object comes later, and for a Namespace that waited for its dependent.
func (s *modelState) converge() {
	var last testenv.Result
	for range 3 {
		s.apply()
		last = s.command(s.wants, nil, "plan -detailed-exitcode")
		if last.Code == 0 {
			s.checkAllExists()
			return
		}
	}
	s.Fatalf("%s does not converge:\n%s", s.name, last.Output)
}

func (s *modelState) destroy() {
	plan := s.plan("-destroy")
	if plan == nil {
		s.Fatalf("the destroy of %s cannot be planned", s.name)
	}
	plan.config = modelConfig{}
	s.wants = modelConfig{}
	s.applyPlan(plan, "apply saved")
	s.Equal(s.Succeeds("state list"), "")
}

// command runs one that heeds a configuration, on any runner. It may fail, but not on an inconsistency.
func (s *modelState) command(heeded modelConfig, recreated []thing, command string) (result testenv.Result) {
	s.chooseRunner()
	s.keepingAllWanted(heeded, recreated, func() {
		result = s.Start(strings.Replace(command+" ", " ", " -parallelism=1 ", 1)).Wait()
	})
	s.Log(s.name, command, "ended with", result.Code, errorLines.FindAllString(result.Output, -1))
	s.Has(result.Output, "!inconsistent")
	s.noteWarnings(result.Output)
	return result
}

var errorLines = regexp.MustCompile(`Error: .*`)
