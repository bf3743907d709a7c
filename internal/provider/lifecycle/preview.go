package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Preview is how a goal works out what its apply would do. All of it is told in warnings, which Terraform neither
// stores nor compares with those of the apply, so nothing that a render reads or invents can make a plan inconsistent.
type Preview struct {
	// Title heads the change set. Default: the subject.
	Title string
	// Unknown names the input that is not known yet, or is "".
	Unknown string
	// OnlySurprises is for a resource type whose plan is Terraform's own diff. It prints a change set only if that would mislead.
	OnlySurprises bool
	// Silent is for a resource type that prints no change set, and only writes its report.
	Silent bool
	// StrictAdoption makes an adoption that changes anything an error.
	StrictAdoption bool
	// Warnings are about the configuration. A command gives them once, though it plans twice.
	Warnings []string
	// Effects is the report of a resource type that has no InCluster.
	Effects []preview.Effect
	// InCluster gives the report. Its error means that it cannot be told.
	InCluster func(context.Context, *kube.Cluster) (diff.Report, error)
	// Wants returns those that only the cluster can tell. It may be nil.
	Wants func([]preview.Effect) []claims.Want
	// Offline gives the faults that show without the cluster. It may be nil.
	Offline func(context.Context) diff.Report
}

// Limits on the first answer of a cluster, and on one whole preview.
const (
	contactTime = 10 * time.Second
	previewTime = 5 * time.Minute
)

// show prints and reports what the apply would do, and what it would fail on.
func (p *plan[M, R]) show() {
	planned := p.goal.Preview()
	key := p.key()
	// Terraform plans each change again while it applies. Only strict_plan lets a preview stop that apply.
	isPrinted := p.Printed.Has(key) && !p.Run.HasRefreshed()
	if !p.OK() || isPrinted && !p.StrictPlan {
		return
	}
	if !isPrinted {
		p.Warn(planned.Warnings...)
	}
	ctx, cancel := context.WithTimeout(p.Ctx, previewTime)
	defer cancel()
	report, err := p.previewReport(ctx, planned)
	if p.Ctx.Err() != nil {
		return
	}
	if planned.Wants != nil {
		p.Report(p.Run.Claim(p.claimant, p.ClusterAddress(), planned.Wants(report.Effects)))
	}
	if err == nil && !report.Incomplete {
		p.effects = append([]preview.Effect{}, report.Effects...)
		p.Printed.Add(key)
	}
	title := cmp.Or(planned.Title, p.subject)
	report = p.withReplaced(report)
	p.writeReport(p.reportKey(key), title, report, err == nil)
	if !isPrinted {
		p.printPreview(title, key, planned, report, err)
	}
	if planned.StrictAdoption {
		p.Report(CheckAdoption(report, nil))
	}
	for _, fault := range report.AllFaults() {
		p.warnOrFail(fault, report.Provisional)
	}
}

// key returns a key for the instance that is the same in the plan and in the apply of one command. A create has no id
// yet, so it goes by what it wants.
func (p *plan[M, R]) key() string {
	switch wants := claims.Names(p.goal.Wants()); {
	case !p.IsCreate && !p.Inventory.Imported:
		return p.Prior.Holder.ID
	case len(wants) == 0 || p.ClusterAddress() == claims.Unknown:
		return p.claimant
	default:
		return p.Printed.Unique(input.Digest(p.resource.typeName, p.ClusterAddress(), wants))
	}
}

// reportKey returns the key of the plan's report. That of a -replace overwrites the report of the update which Terraform
// plans first.
func (p *plan[M, R]) reportKey(key string) string {
	if p.replaced != nil {
		return p.replaced.Holder.ID
	}
	return key
}

// withReplaced puts the destroy of a create's predecessor before the create's own effects.
func (p *plan[M, R]) withReplaced(report diff.Report) diff.Report {
	if p.replaced == nil {
		return report
	}
	removal := p.resource.previewRemoval(p.replaced)
	report.Hooks = slices.Concat(removal.Hooks, report.Hooks)
	if p.replaced.ClusterAddress() == p.ClusterAddress() {
		report.Effects = preview.AfterDestroying(removal.Effects, report.Effects)
	} else {
		report.Effects = slices.Concat(removal.Effects, report.Effects)
	}
	return report
}

func (p *plan[M, R]) printPreview(title, key string, planned Preview, report diff.Report, err error) {
	summary, lines := report.Text()
	if err != nil {
		summary = "the changes are not known yet: " + shared.Summary(err)
		lines = nil
	}
	isWorthPrinting := !planned.OnlySurprises || p.replaced == nil && report.HasSurprise()
	if isWorthPrinting && !report.Incomplete && !planned.Silent {
		p.print(title, input.Digest(key), summary, lines)
	}
	p.Warn(report.Warnings...)
}

// showReplacement prints what goes with the replaced instance, and then the change set of the create.
func (p *plan[M, R]) showReplacement(title string, isUndecided bool) {
	report := p.resource.previewRemoval(p.replaced)
	report.Headline = "replaced"
	report.Notes = []string{"what its successor names too is created again, and what somebody else holds now stays"}
	if isUndecided {
		report.Notes = []string{"if its name turns out the same, nothing is deleted"}
	}
	if len(report.Effects) > 0 && !p.goal.Preview().OnlySurprises {
		summary, lines := report.Text()
		p.print(cmp.Or(title, p.replaced.subject), input.Digest("replaced", p.replaced.Holder.ID), summary, lines)
	}
	p.show()
}

// previewReport returns the preview's report. With an error, it returns what can be told without the cluster.
func (s *Connection) previewReport(ctx context.Context, planned Preview) (diff.Report, error) {
	report, err := s.reportInCluster(ctx, planned)
	switch {
	case err == nil:
		return report, nil
	case planned.Offline == nil:
		return diff.Report{}, err
	}
	return planned.Offline(ctx), err
}

func (s *Connection) reportInCluster(ctx context.Context, planned Preview) (diff.Report, error) {
	switch {
	case planned.Unknown != "":
		return diff.Report{}, fmt.Errorf("%s will be known only at apply", planned.Unknown)
	case planned.InCluster == nil:
		return diff.Report{Effects: planned.Effects}, nil
	}
	cluster, err := s.Contact(ctx)
	if err != nil {
		return diff.Report{}, err
	}
	return planned.InCluster(ctx, cluster)
}

// print adds a change set as a warning. Its summary gets a few characters of a digest, since Terraform folds warnings
// with the same summary into one.
func (s *Connection) print(title, digest, summary string, lines []string) {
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

// warnOrFail reports what the apply would fail on. A destroy starts with the same plan, and an earlier resource may
// bring what is missing, so it is an error only where strict_plan asks for that and there is no doubt.
func (s *Connection) warnOrFail(fault error, inDoubt bool) {
	switch {
	case fault == nil:
	case s.StrictPlan && !inDoubt:
		s.Report(fault)
	default:
		s.Warn(fmt.Sprintf("%s\nAs things stand, an apply will fail on this. A destroy will not.", strings.TrimSpace(fault.Error())))
	}
}

// PreviewIntent returns the report, not yet redacted, of a goal that applies an intent.
func PreviewIntent(ctx context.Context, cluster *kube.Cluster, intent objects.Intent, followsDestroy bool) (report diff.Report, err error) {
	report.Effects, err = preview.Of(ctx, cluster, intent, preview.Options{Replaces: followsDestroy})
	if err != nil {
		return report, kube.SecretsIn(intent.Want).HideIn(err)
	}
	for _, effect := range report.Effects {
		// The create of a tainted resource cannot tell that its objects are deleted first.
		if intent.Holder.Unfinished && effect.ComesFromThisState() {
			report.Provisional = true
		}
	}
	report.Faults = []error{preview.RefusalOfLosses(report.Effects, intent.Policy)}
	if followsDestroy {
		report.Notes = []string{"with create_before_destroy, objects other than Jobs are kept and not recreated"}
	}
	for _, effect := range report.Effects {
		if effect.Imported != nil {
			effect.Imported = withoutCRDDefaults(ctx, cluster, effect.Imported)
			noteUnnamed(&report, effect, intent.Drift)
		}
	}
	return report, nil
}

// withoutCRDDefaults leaves out what a CRD has filled in. managedFields has that as the fields of whoever made the object.
func withoutCRDDefaults(ctx context.Context, cluster *kube.Cluster, live *kube.Object) *kube.Object {
	if !kube.RefOf(live).IsCustom() {
		return live
	}
	// Without the schema, defaults are named like any other field.
	defined, _ := cluster.Schema(ctx, kube.RefOf(live))
	live = live.DeepCopy()
	defined.RemoveDefaults(live.Object)
	return live
}

// noteUnnamed tells of the fields that stay in an imported or moved object. Terraform's own diff shows them as removed.
func noteUnnamed(report *diff.Report, effect preview.Effect, policy drift.Policy) {
	ignored, _ := policy.Ignored(effect.Ref)
	describe := func(withControllers bool) string {
		pointers := drift.Outside(ignored, manifests.Unnamed(effect.Wanted(), effect.Imported, withControllers))
		if len(pointers) == 0 {
			return ""
		}
		return fmt.Sprintf("%s has %s, which the configuration lacks", effect.Ref, strings.Join(pointers, ", "))
	}
	if all := describe(true); all != "" {
		report.KeepsUnnamed = true
		report.Notes = append(report.Notes, all+". That stays in the cluster; to remove it, apply once with it and then take it out.")
	}
	if authored := describe(false); authored != "" {
		report.Unnamed = append(report.Unnamed, authored)
	}
}

// StrictAdoptionAttribute is `strict_adoption`.
func StrictAdoptionAttribute() schema.Attribute {
	return shared.OptionalBool("Refuses to take over what runs if that would change it: in the plan where it can be known, and otherwise before the first write. Later changes are not affected.")
}

// CheckAdoption returns the error of strict_adoption if a report shows that an adoption would change anything.
func CheckAdoption(report diff.Report, err error) error {
	const shown = 5
	altered := report.AlteredByAdoption()
	if err != nil || len(altered) == 0 {
		return err
	}
	return fmt.Errorf("strict_adoption refuses to take over what is not as configured: %s\nMake the configuration match what runs, or switch strict_adoption off",
		strings.Join(altered[:min(len(altered), shown)], "; "))
}
