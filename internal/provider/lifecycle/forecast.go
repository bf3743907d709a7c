package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/capt-project/terraform-provider-capt/internal/claims"
	"github.com/capt-project/terraform-provider-capt/internal/diff"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Forecast is how a goal works out what its apply would do. All of it is told in warnings, which Terraform neither
// stores nor compares with those of the apply, so nothing that a render reads or invents can make a plan inconsistent.
// Its zero value shows nothing.
type Forecast struct {
	// Title heads the change set. Default: the subject.
	Title string
	// Unknown names the input that is not known yet, or is "".
	Unknown string
	// OnlySurprises is for a kind whose plan is Terraform's own diff. It prints a change set only if that would mislead.
	OnlySurprises bool
	// StrictAdoption makes an adoption that changes anything an error.
	StrictAdoption bool
	// Warnings are about the configuration. A command gives them once, though it plans twice.
	Warnings []string
	// InCluster gives the report. Its error means that it cannot be told.
	InCluster func(context.Context, *kube.Cluster) (diff.Report, error)
	// Wants returns those that only the cluster can tell. It may be nil.
	Wants func([]objects.Effect) []claims.Want
	// Offline gives the faults that show without the cluster. It may be nil.
	Offline func(context.Context) diff.Report
}

// Limits on the first answer of a cluster, and on one whole forecast.
const (
	contactTime  = 10 * time.Second
	forecastTime = 5 * time.Minute
)

// show prints the change set, and what the apply would fail on. deletedFirst goes with the resource's predecessor.
// Terraform plans each change again while it applies: if the same command has printed it already, that costs nothing.
func (p *plan[M, R]) show(deletedFirst []kube.Ref) {
	forecast := p.goal.Forecast()
	note := forecastNote(p.resource.typeName, p.Place(), p.goal.Wants())
	if !p.OK() || p.Run.WasLeftByThisCommand(note) {
		return
	}
	p.Warn(forecast.Warnings...)
	if forecast.InCluster == nil {
		p.fileWithoutForecast(note)
		return
	}
	ctx, cancel := context.WithTimeout(p.Ctx, forecastTime)
	defer cancel()
	report, err := p.report(ctx, forecast)
	if p.Ctx.Err() != nil {
		return
	}
	if forecast.Wants != nil && p.claimant != "" {
		p.Report(p.Run.Claim(p.claimant, p.Place(), forecast.Wants(report.Effects)))
	}
	objects.AfterDeleting(deletedFirst, report.Effects)
	p.file(note, cmp.Or(forecast.Title, p.subject), report, err == nil && !report.Incomplete, deletedFirst)
	summary, lines := report.Text()
	if err == nil {
		p.Run.LeaveNote(note, report.ChartVersion)
	} else {
		p.Run.DiscardNote(note)
		summary, lines = "the changes are not known yet: "+shared.Summary(err), nil
	}
	isWorthPrinting := !forecast.OnlySurprises || report.HasSurprise()
	if isWorthPrinting && !report.Incomplete {
		p.print(cmp.Or(forecast.Title, p.subject), note, summary, lines)
	}
	p.Warn(report.Warnings...)
	if forecast.StrictAdoption {
		p.Report(CheckAdoption(report, nil))
	}
	for _, fault := range report.AllFaults() {
		p.foretell(fault, report.Provisional)
	}
}

// showReplaced prints what goes with a resource that is replaced.
func (p *plan[M, R]) showReplaced(title string) {
	prior := p.Prior
	deletes := prior.common.Policy() != objects.PolicyAbandon && len(prior.Inventory.Refs) > 0
	if !deletes || !p.OK() || prior.mayBeApplying() {
		return
	}
	if p.goal.Forecast().OnlySurprises {
		return
	}
	report := diff.OfDeleting(prior.Inventory.Refs)
	report.Headline, report.Notes = "replaced", []string{"what its successor names too is created again, and what somebody else holds now stays"}
	summary, lines := report.Text()
	p.print(title, input.Digest(prior.Holder.ID), summary, lines)
}

// report gives the forecast's report, or with an error what can be told without the cluster.
func (s *Site) report(ctx context.Context, forecast Forecast) (diff.Report, error) {
	report, err := s.reportInCluster(ctx, forecast)
	switch {
	case err == nil:
		return report, nil
	case forecast.Offline == nil:
		return diff.Report{}, err
	}
	return forecast.Offline(ctx), err
}

func (s *Site) reportInCluster(ctx context.Context, forecast Forecast) (diff.Report, error) {
	switch {
	case forecast.Unknown != "":
		return diff.Report{}, fmt.Errorf("%s will be known only at apply", forecast.Unknown)
	case !s.isKnown():
		return diff.Report{}, errors.New("the cluster will be known only at apply")
	}
	cluster, err := s.Clusters.Contact(ctx, s.access, contactTime)
	if err != nil {
		return diff.Report{}, err
	}
	return forecast.InCluster(ctx, cluster)
}

// print adds a few characters of a digest to the summary, since Terraform folds warnings that have the same into one.
func (s *Site) print(title, digest, summary string, lines []string) {
	if s.PlanDiff == diff.Off {
		return
	}
	// Terraform wraps lines that are not indented.
	indented := make([]string, len(lines))
	for i, line := range lines {
		indented[i] = "  " + line
	}
	s.Diags.AddWarning(fmt.Sprintf("%s: %s [%.6s]", title, summary, digest), strings.Join(indented, "\n"))
}

// foretell reports what the apply would fail on. A destroy starts with the same plan, and an earlier resource may
// bring what is missing, so it is an error only where strict_plan asks for that and there is no doubt.
func (s *Site) foretell(fault error, inDoubt bool) {
	switch {
	case fault == nil:
	case s.StrictPlan && !inDoubt:
		s.Report(fault)
	default:
		s.Warn(fmt.Sprintf("%s\nAs things stand, an apply will fail on this. A destroy will not.", strings.TrimSpace(fault.Error())))
	}
}

// ForecastIntent returns the report, still without a veil, of a goal that applies an intent.
func ForecastIntent(ctx context.Context, cluster *kube.Cluster, intent objects.Intent, followsDestroy bool) (report diff.Report, err error) {
	report.Effects, err = objects.Forecast(ctx, cluster, intent, objects.Circumstances{Replaces: followsDestroy})
	if err != nil {
		return report, kube.SecretsIn(intent.Want).HideIn(err)
	}
	for _, effect := range report.Effects {
		// The create of a tainted resource cannot tell that its objects are deleted first.
		if intent.Holder.Unfinished && effect.ComesFromThisState() {
			report.Provisional = true
		}
	}
	report.Faults = []error{objects.RefusalOfLosses(report.Effects, intent.Policy)}
	if followsDestroy {
		report.Notes = []string{"with create_before_destroy, objects are kept and not recreated"}
	}
	return report, nil
}

// StrictAdoptionAttribute is `strict_adoption`.
func StrictAdoptionAttribute() schema.Attribute {
	return shared.OptionalBool("Refuses to take over what runs if that would change it: in the plan where it can be known, and otherwise before the first write. Later changes are not affected.")
}

// CheckAdoption is what strict_adoption makes of a forecast.
func CheckAdoption(report diff.Report, err error) error {
	const shown = 5
	altered := report.AlteredByAdoption()
	if err != nil || len(altered) == 0 {
		return err
	}
	return fmt.Errorf("strict_adoption refuses to take over what is not as configured: %s\nMake the configuration match what runs, or switch strict_adoption off",
		strings.Join(altered[:min(len(altered), shown)], "; "))
}
