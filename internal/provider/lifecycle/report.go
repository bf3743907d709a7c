package lifecycle

import (
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/diff"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/planreport"
	"github.com/capt-project/terraform-provider-capt/internal/veil"
)

// This file writes plan_report.

// file reports a create or an update. That of a replacement also has what goes with its predecessor.
func (p *plan[M, R]) file(note, subject string, report diff.Report, isKnown bool, deletedFirst []kube.Ref) {
	var named []kube.Ref
	for _, effect := range report.Effects {
		named = append(named, effect.Ref)
	}
	report.Effects = slices.Concat(diff.OfDeleting(kube.Without(deletedFirst, named)).Effects, report.Effects)
	key := p.Prior.Holder.ID
	if p.replaces != "" {
		key = p.replaces
	} else if p.IsCreate {
		// Creates that do not know what they name, or where, can have the same note.
		key = note
		if !isKnown {
			key += p.claimant
		}
	}
	p.fileAs(key, subject, report, isKnown)
}

// fileWithoutForecast serves a kind that cannot tell what it changes, but knows whether it gives anything up.
func (p *plan[M, R]) fileWithoutForecast(note string) {
	mayDelete := !p.IsCreate && !p.outline.Detached && len(p.goal.Consequences().Drops) > 0
	p.file(note, p.subject, diff.Report{}, !mayDelete, nil)
}

// fileDestroy takes the place of what the ordinary plan before a destroy has reported.
func (i *Instance[M, R]) fileDestroy() {
	var deleted []kube.Ref
	if i.common.Policy() != objects.PolicyAbandon && !i.outline.Detached {
		deleted = i.Inventory.Refs
	}
	i.fileAs(i.Holder.ID, i.subject, diff.OfDeleting(deleted), true)
}

func (s *Site) fileAs(key, subject string, report diff.Report, isKnown bool) {
	if s.PlanReport.Path == "" {
		return
	}
	changes := report.Changes()
	if s.PlanDiff == diff.Off {
		for i := range changes {
			changes[i].Fields = []string{}
		}
	}
	s.Report(s.PlanReport.Write(key, planreport.Report{Subject: subject, Known: isKnown, Changes: changes}, veil.HiderIn(s.Ctx)))
}
