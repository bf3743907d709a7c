package lifecycle

import (
	"context"
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
	"github.com/capt-project/terraform-provider-capt/internal/plan/planreport"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// This file writes plan_report.

// writeReport writes the plan_report of the instance that key stands for.
func (s *Connection) writeReport(key, subject string, report diff.Report, isKnown bool) {
	if s.PlanReport.Path == "" {
		return
	}
	filed := planreport.Report{Subject: subject, Known: isKnown && report.IsCertain(), Changes: report.Changes()}
	filed.Summary, filed.Lines = report.WholeText()
	if !isKnown {
		filed.Summary = "the changes are not known yet"
	}
	if s.PlanDiff == diff.Off {
		filed.Lines = nil
		for i := range filed.Changes {
			filed.Changes[i].Fields = []string{}
		}
	}
	s.Report(s.PlanReport.Write(key, filed, redact.HiderIn(s.Ctx)))
}

// previewRemoval tells what the destroy of an instance does. Without the cluster, it assumes that all holdings are
// deleted.
func (r *Resource[M, R]) previewRemoval(i *Instance[M, R]) diff.Report {
	if i.common.Policy() == objects.PolicyAbandon || i.outline.Detached || i.outline.OnlyPatches {
		return diff.Report{}
	}
	ctx, cancel := context.WithTimeout(i.Ctx, previewTime)
	defer cancel()
	report, err := r.previewRemovalInCluster(ctx, i)
	if err != nil {
		return diff.Report{Effects: preview.Deleting(objects.NewHandOver(i.handOver).Without(r.resourceType.Holdings(i)))}
	}
	return report
}

func (r *Resource[M, R]) previewRemovalInCluster(ctx context.Context, i *Instance[M, R]) (report diff.Report, err error) {
	cluster, err := i.Contact(ctx)
	if err != nil {
		return report, err
	}
	if previewer, hasOwn := r.resourceType.(RemovalPreviewer[M, R]); hasOwn {
		return previewer.PreviewRemoval(ctx, cluster, i)
	}
	intent := i.Intent()
	intent.Destroys = true
	intent.Inventory.Refs = r.resourceType.Holdings(i)
	report.Effects, err = preview.Of(ctx, cluster, intent, preview.Options{})
	return report, err
}

// Terraform refreshes a tainted instance, and then plans only the create that replaces it. So each plan of a create
// reports the destroy of every instance that was refreshed and not planned, and a plan that does come takes that back.

// unplanned is an instance that was refreshed, and has not been planned so far.
type unplanned[M, R any] struct {
	*Instance[M, R]
	// removal is nil until its destroy has been reported.
	removal *diff.Report
}

func (r *Resource[M, R]) awaitPlan(i *Instance[M, R]) {
	if i.PlanReport.Path == "" || !i.private.Applied && !i.Holder.Unfinished {
		return
	}
	m := r.memory()
	m.reporting.Lock()
	defer m.reporting.Unlock()
	m.unplanned[i.Holder.ID] = &unplanned[M, R]{Instance: i}
}

func (r *Resource[M, R]) notePlanned(i *Instance[M, R]) {
	if i.PlanReport.Path == "" {
		return
	}
	m := r.memory()
	m.reporting.Lock()
	defer m.reporting.Unlock()
	if one := m.unplanned[i.Holder.ID]; one != nil && one.removal != nil {
		i.Report(i.PlanReport.Remove(i.Holder.ID))
	}
	delete(m.unplanned, i.Holder.ID)
}

func (r *Resource[M, R]) reportTainted(create *plan[M, R]) {
	if create.PlanReport.Path == "" {
		return
	}
	m := r.memory()
	m.reporting.Lock()
	defer m.reporting.Unlock()
	for _, name := range claims.Names(create.goal.Wants()) {
		m.created[name] = true
	}
	for _, effect := range create.effects {
		m.created[claims.NameOf(effect.Ref)] = m.created[claims.NameOf(effect.Ref)] || effect.IsWanted()
	}
	for holder, one := range m.unplanned {
		old := one.within(create.Decoder)
		if one.removal == nil {
			one.removal = new(r.previewRemoval(old))
		}
		isContinued := old.Holder.Unfinished && slices.ContainsFunc(claims.NamesOf(r.resourceType.Holdings(old)), func(name string) bool { return m.created[name] })
		old.writeReport(holder, old.subject, beforeCreates(*one.removal, m.created, isContinued), true)
	}
}

// beforeCreates corrects the report of a destroy for the creates that follow it. One that continues it deletes nothing
// that they want, and runs no delete hook.
func beforeCreates(removal diff.Report, created map[string]bool, isContinued bool) (corrected diff.Report) {
	if !isContinued {
		corrected.Hooks = removal.Hooks
	}
	for _, effect := range removal.Effects {
		comesBack := created[claims.NameOf(effect.Ref)]
		if comesBack && isContinued {
			continue
		}
		if comesBack && effect.Action == objects.Delete {
			effect.Action = objects.Create
			effect.Recreated = true
		}
		corrected.Effects = append(corrected.Effects, effect)
	}
	return corrected
}
