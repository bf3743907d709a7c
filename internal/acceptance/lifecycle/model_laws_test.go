package lifecycle_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
	"github.com/capt-project/terraform-provider-capt/internal/plan/planreport"
)

// This file has what the model checks of each command.

// savedPlan is a plan with the configuration that it was made from.
type savedPlan struct {
	config  modelConfig
	reports []planreport.Report
	// replaces means that the user has asked for a replacement.
	replaces bool
}

func (s *modelState) readReports() (reports []planreport.Report) {
	files, _ := filepath.Glob(filepath.Join(s.Project.Dir, "reports", "*.json"))
	for _, file := range files {
		var report planreport.Report
		text, err := os.ReadFile(file)
		s.Check(err)
		s.Check(json.Unmarshal(text, &report))
		reports = append(reports, report)
	}
	return reports
}

// shows tells whether a report has one of the actions for a name. With onlyKnown, that report must be exact.
func (p *savedPlan) shows(name string, onlyKnown bool, actions ...string) bool {
	return slices.ContainsFunc(p.reports, func(report planreport.Report) bool {
		return (report.Known || !onlyKnown) && slices.ContainsFunc(report.Changes, func(change diff.Change) bool {
			return change.Name == name && slices.Contains(actions, change.Action)
		})
	})
}

// recreatedBy returns the wanted things that a plan may make anew: a hook's object, and any for which the user has asked.
func (s *modelState) recreatedBy(plan *savedPlan) (things []thing) {
	if plan == nil {
		return nil
	}
	isAskedFor := plan.replaces || s.isTainted || s.allowsRecreate
	for _, one := range s.thingsOf(plan.config) {
		if isAskedFor && plan.shows(one.Name, false, "delete", "recreate") {
			things = append(things, one)
		}
	}
	return things
}

var helmRecord = regexp.MustCompile(`^sh\.helm\.release\.v1\.`)

// observe notes the name in each DELETE that reaches the API server. Helm's own records are in no report.
func (w *world) observe(r *http.Request) {
	if name := filepath.Base(r.URL.Path); r.Method == http.MethodDelete && !helmRecord.MatchString(name) {
		w.deleted.Store(name, true)
	}
}

// snapshot returns the identity of all that the state could ever have, and starts a new list of DELETEs.
func (s *modelState) snapshot() map[thing]string {
	s.deleted.Clear()
	identities := map[thing]string{}
	for _, one := range s.allThings() {
		identities[one] = s.identityOf(one)
	}
	return identities
}

func (s *modelState) checkNothingElseWasDeleted(plan *savedPlan, before map[thing]string) {
	for one, identity := range before {
		if one.Kind == "record" && identity != "" && s.identityOf(one) == "" {
			s.deleted.Store(one.Name, true)
		}
	}
	for name := range s.deleted.Range {
		if !plan.shows(name.(string), false, "delete", "recreate") {
			s.Fatalf("%s has deleted %s, which its plan did not show: %+v", s.name, name, plan.reports)
		}
	}
}

// checkAllWasDeleted lets an apply spare what is wanted still, and that of which it has warned.
func (s *modelState) checkAllWasDeleted(plan *savedPlan, before map[thing]string, output string) {
	wanted := s.thingsOf(plan.config)
	for one, identity := range before {
		isSpared := slices.Contains(wanted, one) || strings.Contains(strings.Join(warningsIn(output), ""), one.Name)
		if identity != "" && plan.shows(one.Name, true, "delete") && s.identityOf(one) == identity && !isSpared {
			s.Fatalf("%s has not deleted %s, which its plan showed:\n%s", s.name, one.Name, output)
		}
		if plan.shows(one.Name, false, "leave") || s.isHandedOver(plan.config, one) {
			s.excused[one] = true
		}
	}
}

// keepingAllWanted checks that work deletes nothing that a configuration of this state, or the other's, wants.
func (s *modelState) keepingAllWanted(heeded modelConfig, recreated []thing, work func()) {
	s.provideHome()
	wanted := s.thingsOf(heeded)
	for _, other := range s.states {
		if other != s {
			wanted = append(wanted, other.heldThings()...)
		}
	}
	before := map[thing]string{}
	for _, one := range wanted {
		if !slices.Contains(recreated, one) {
			before[one] = s.identityOf(one)
		}
	}
	work()
	for one, identity := range before {
		if identity != "" && s.identityOf(one) != identity {
			s.Fatalf("%s has deleted %s, which is wanted", s.name, one.Name)
		}
	}
}

// heldThings are those that the state wants, but for the shared Namespace while it may have no hold on that yet.
func (s *modelState) heldThings() []thing {
	return slices.DeleteFunc(s.thingsOf(s.wants), func(one thing) bool {
		return one.IsNamespace() && (len(s.holders[one]) != 1 || s.applied.documents[home] == "")
	})
}

func (s *modelState) checkAllExists() {
	for _, one := range s.thingsOf(s.wants) {
		if s.identityOf(one) == "" {
			s.Fatalf("%s has converged without %s", s.name, one.Name)
		}
	}
}

// noteLostTrail excuses what the manual lists as left behind: what a killed run has made, and the object of a
// replacement whose name was not known, if its create never came.
func (s *modelState) noteLostTrail(plan *savedPlan, before map[thing]string, wasKilled bool) {
	for one, identity := range before {
		isNew := s.identityOf(one) != identity || plan.shows(one.Name, false, "create", "adopt", "recreate")
		isUndecided := strings.Contains(one.Name, "-named-") && plan.shows(one.Name, false, "delete")
		if wasKilled && isNew || isUndecided || s.isHandedOver(plan.config, one) {
			s.excused[one] = true
		}
	}
	s.excused[s.objectOf(fixture.PatchKind)] = s.excused[s.objectOf(fixture.PatchKind)] || wasKilled
}

func warningsIn(output string) (warnings []string) {
	for block := range strings.SplitSeq(output, "Warning:") {
		if !fixture.DiffHeading.MatchString("Warning:" + block) {
			warnings = append(warnings, block)
		}
	}
	return warnings[min(1, len(warnings)):]
}

func (w *world) noteWarnings(output string) { w.warnings = append(w.warnings, warningsIn(output)...) }

// checkLeftovers checks that nothing is left of which nobody was told.
func (w *world) checkLeftovers() {
	warned := strings.Join(w.warnings, "")
	for _, s := range w.states {
		for _, one := range s.allThings() {
			isLeft := s.identityOf(one) != ""
			if one == s.objectOf(fixture.PatchKind) {
				patched, err := s.Cluster.Client().Get(s.Context(), one)
				s.Check(err)
				isLeft = kube.Text(patched, fixture.PatchKind.Steps()...) != ""
			}
			if isLeft && !strings.Contains(warned, one.Name) && !w.excused[one] {
				s.Errorf("%s is left without a warning", one.Name)
			}
		}
	}
}
