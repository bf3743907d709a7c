package dns

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
	"github.com/capt-project/terraform-provider-capt/internal/plan/planreport"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

var signs = map[string]string{"create": "+", "change": "~", "delete": "-"}

// report writes the plan_report of a resource that has work. It names sets: Terraform's own diff has their values.
func (r Resource) report(d shared.Decoder, in intent, drops []dns.Drop) {
	if r.PlanReport.Path == "" || in.request.DryRun || len(in.due)+len(drops) == 0 {
		return
	}
	actions := map[dns.Key]string{}
	for _, key := range in.due {
		actions[key] = "create"
		if slices.ContainsFunc(in.held, func(holding dns.Holding) bool { return holding.Key == key }) {
			actions[key] = "change"
		}
		if set, isKnown := in.wanted[key]; isKnown && !set.Exists() {
			actions[key] = "delete"
		}
	}
	isKnown := true
	for _, drop := range drops {
		isKnown = isKnown && (drop.KeepsSet || !drop.IsUnsure)
		if !drop.KeepsSet && !drop.IsUnsure {
			actions[drop.Key] = "delete"
		}
	}
	changes := []diff.Change{}
	for key, action := range actions {
		changes = append(changes, diff.Change{Action: action, APIVersion: "dns", Kind: key.Type, Name: key.Name, Fields: []string{}})
	}
	slices.SortFunc(changes, func(a, b diff.Change) int { return strings.Compare(a.Name+a.Kind, b.Name+b.Kind) })
	report := planreport.Report{Subject: in.subject, Known: isKnown, Changes: changes}
	report.Summary = "record sets"
	for _, change := range changes {
		report.Lines = append(report.Lines, fmt.Sprintf("%s %s %s/%s", signs[change.Action], change.Action, change.Name, change.Kind))
	}
	shared.Report(d.Diags, in.subject, r.PlanReport.Write(input.Digest(report), report, redact.HiderIn(d.Ctx)))
}
