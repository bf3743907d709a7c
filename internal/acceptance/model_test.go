package acceptance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed of TestModel")
	seeds     = flag.Uint64("seeds", 3, "how many seeds TestModel tries")
)

const stepsOfASeed = 14

// TestModel draws edits, plans, faults and kills for two states, and holds each step to what the provider promises.
func TestModel(t *testing.T) {
	t.Parallel()
	for i := range *seeds {
		seed := *firstSeed + i
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(newKindsFixture(t, inProcess), seed)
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
	pick(s.random, []func(){s.apply, s.applySaved, s.applySaved, s.moveBySavedPlan, s.applyWithFault, s.applyWithFault, s.dropPlan})()
}

func (s *modelState) edit() {
	c := &s.wants
	switch s.random.IntN(7) {
	case 0:
		c.value = fmt.Sprint("v", s.random.IntN(100))
	case 1, 2:
		c.documents[pick(s.random, []string{"one", "two", "tenant"})] = pick(s.random, []string{"x", "y", "x", "y", ""})
	case 3:
		c.documents[home] = pick(s.random, []string{"x", "y", "", ""})
	case 4:
		c.records[pick(s.random, []string{"one", "two"})] = pick(s.random, []string{"x", "y", ""})
		s.leavesNoTrail = true
	default:
		// Another label is a rename without `moved`.
		c.labels[pick(s.random, modelKinds).name] = pick(s.random, []string{"a", "z", ""})
		s.leavesNoTrail = true
	}
	s.configure()
}

func (s *modelState) apply() {
	if s.command(s.wants, "apply").Code == 0 {
		s.leavesNoTrail, s.hasPutOff = false, false
	}
}

func (s *modelState) dropPlan() { s.command(s.wants, "plan") }

func (s *modelState) applySaved() {
	planned := s.wants.clone()
	plan := s.command(planned, "plan -out=saved")
	if plan.Code != 0 {
		return
	}
	switch s.random.IntN(4) {
	case 0:
		s.planEachAlone()
	case 1:
		s.edit()
		s.dropPlan()
	default:
		// The guides name both limits: a destroy cannot be put off, and no object's deletion is put off twice.
		if strings.Contains(plan.Output, " 0 to destroy") && !s.hasPutOff {
			s.Log(s.name, "moves to a fresh runner")
			s.moveToFreshRunner()
			s.hasPutOff = true
		}
	}
	s.command(planned, "apply saved")
}

func (s *modelState) moveBySavedPlan() {
	for _, name := range []string{"one", "two"} {
		s.wants.documents[name] = map[string]string{"x": "y", "y": "x", "": "x"}[s.wants.documents[name]]
	}
	s.configure()
	if s.command(s.wants, "plan -out=saved").Code == 0 {
		s.planEachAlone()
		s.command(s.wants, "apply saved")
	}
}

// planEachAlone makes plans that see a giver without its receiver.
func (s *modelState) planEachAlone() {
	for _, address := range []string{"capt_manifests.x", "capt_manifests.y", "capt_dns_records.x"} {
		s.command(s.wants, "plan -target="+address)
	}
}

func (s *modelState) applyWithFault() {
	fault, nth := pick(s.random, []int{http.StatusInternalServerError, testenv.LoseReply, testenv.WithholdReply}), 1+s.random.Int64N(4)
	s.Log(s.name, "applies with fault", fault, "at write", nth)
	fired := false
	s.keepingAllWanted(s.wants, func() {
		var result testenv.Result
		fired, result = s.runWithFault("apply -parallelism=1", nth, fault)
		s.noteWarnings(result.Output)
	})
	// A receiver that has failed leaves its object with the giver.
	s.hasPutOff = s.hasPutOff || fired
	if fired && fault == testenv.WithholdReply && s.leavesNoTrail {
		s.converge()
	}
}

// converge allows for a deletion that is put off, and for a patch whose object comes later.
func (s *modelState) converge() {
	var last testenv.Result
	for range 3 {
		s.apply()
		last = s.command(s.wants, "plan -detailed-exitcode")
		if last.Code == 0 {
			return
		}
	}
	s.Fatalf("%s does not converge:\n%s", s.name, last.Output)
}

func (s *modelState) destroy() {
	if result := s.command(modelConfig{}, "destroy"); result.Code != 0 {
		s.Fatalf("%s is not destroyed:\n%s", s.name, result.Output)
	}
	s.wants = modelConfig{}
}

// command runs one that heeds a configuration. It may fail, but not on an inconsistency.
func (s *modelState) command(heeded modelConfig, command string) (result testenv.Result) {
	s.keepingAllWanted(heeded, func() {
		result = s.start(strings.Replace(command+" ", " ", " -parallelism=1 ", 1)).wait()
	})
	s.Log(s.name, command, "ended with", result.Code)
	s.has(result.Output, "!inconsistent")
	s.noteWarnings(result.Output)
	return result
}

// keepingAllWanted checks that work deletes nothing that a configuration of this state, or the other's, wants.
func (s *modelState) keepingAllWanted(heeded modelConfig, work func()) {
	s.provideHome()
	wanted := s.thingsOf(heeded)
	for _, other := range s.states {
		if other != s {
			wanted = append(wanted, other.thingsOf(other.wants)...)
		}
	}
	before := map[thing]string{}
	for _, one := range wanted {
		before[one] = s.identityOf(one)
	}
	work()
	for one, identity := range before {
		if identity != "" && s.identityOf(one) != identity {
			s.Fatalf("%s has deleted %s, which is wanted", s.name, one.Name)
		}
	}
}
