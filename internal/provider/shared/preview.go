package shared

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/claims"
	"github.com/capt-project/terraform-provider-capt/internal/diff"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
)

// Preview is how one resource works out what its apply would do. All of it is told in warnings, which Terraform neither
// stores nor compares with those of the apply, so nothing that a render reads or invents can make a plan inconsistent.
type Preview struct {
	// Subject starts the diff, and Wants tell the resource from others.
	Subject string
	Wants   []claims.Want
	// Unknown names the input that is not known yet, or is "".
	Unknown string
	// StrictAdoption makes an adoption that changes anything an error.
	StrictAdoption bool
	// InCluster gives the report. Its error means that it cannot be told.
	InCluster func(context.Context, *kube.Cluster) (diff.Report, error)
	// Offline gives the faults that show without the cluster. It may be nil.
	Offline func(context.Context) diff.Report
}

// Limits on the first answer of a cluster, and on one whole preview.
const (
	contactTime = 10 * time.Second
	previewTime = 5 * time.Minute
)

// Show prints the change set, and what the apply would fail on. Terraform plans each change again while it applies:
// if the same command has printed it already, that costs nothing and prints nothing.
func (t *Target) Show(preview Preview) {
	if !t.OK() {
		return
	}
	name, command := t.previewNote(preview.Wants), t.Command
	_, shownHere := t.shown.Load(name)
	if note := t.Run.Note(name); shownHere || len(note) > 0 && note[0] == command {
		return
	}
	ctx, cancel := context.WithTimeout(t.Ctx, previewTime)
	defer cancel()
	report, err := t.foresee(ctx, preview)
	objects.AfterDeleting(t.goes, report.Effects)
	switch {
	case t.Ctx.Err() != nil:
		return
	case err == nil:
		t.Run.LeaveNote(name, command, report.ChartVersion)
		t.shown.Store(name, true)
	default:
		t.Run.DiscardNote(name)
	}
	summary, lines := report.Text()
	if err != nil {
		summary, lines = "the changes are not known yet: "+Summary(err), nil
	}
	if t.PlanDiff != diff.Off && !report.Incomplete {
		t.print(preview, summary, lines)
	}
	t.Warn(report.Warnings...)
	if preview.StrictAdoption {
		t.Report(CheckAdoption(report, nil))
	}
	for _, fault := range report.AllFaults() {
		t.Foretell(fault, report.Provisional)
	}
}

// ShowReplacement prints what goes with a resource that is replaced, and tells its successor.
func (t *Target) ShowReplacement(successor *Target, subject string, wants []claims.Want, inventory []kube.Ref) {
	if t.Policy() == objects.PolicyAbandon {
		return
	}
	if successor.Place() == t.Place() {
		successor.goes = inventory
	}
	report := diff.Report{Headline: "replaced", Notes: []string{"what its successor names too is created again, and what somebody else holds now stays"}}
	for _, ref := range inventory {
		report.Effects = append(report.Effects, objects.Effect{Change: objects.Change{Ref: ref, Action: objects.Delete}})
	}
	if summary, lines := report.Text(); t.OK() && t.PlanDiff != diff.Off && t.Run.WasRefreshed(t.Holder().ID) {
		t.print(Preview{Subject: subject, Wants: wants}, summary, lines)
	}
}

// Foresee returns the report, still without a veil, of a resource that applies an intent.
func Foresee(ctx context.Context, cluster *kube.Cluster, intent objects.Intent, replaces bool) (report diff.Report, err error) {
	if report.Effects, err = objects.Foresee(ctx, cluster, intent, objects.Foresight{Replaces: replaces}); err != nil {
		return report, kube.SecretsIn(intent.Want).HideIn(err)
	}
	var deletions objects.ChangeSet
	for _, effect := range report.Effects {
		if effect.Action == objects.Delete {
			deletions = append(deletions, effect.Change)
		}
		// The create of a tainted resource cannot tell that its objects are deleted first.
		report.Provisional = report.Provisional || intent.Holder.Unfinished && effect.ComesFromThisState()
	}
	report.Faults = []error{deletions.Refusal(intent.Policy)}
	if replaces {
		report.Notes = []string{"with create_before_destroy, objects are kept and not recreated"}
	}
	return report, nil
}

func (t *Target) foresee(ctx context.Context, preview Preview) (report diff.Report, err error) {
	var cluster *kube.Cluster
	switch {
	case preview.Unknown != "":
		err = fmt.Errorf("%s will be known only at apply", preview.Unknown)
	case t.Place() == claims.Unknown:
		err = errors.New("the cluster will be known only at apply")
	default:
		cluster, err = t.contact(ctx)
	}
	if err == nil {
		if report, err = preview.InCluster(ctx, cluster); err == nil {
			return report, nil
		}
	}
	if preview.Offline == nil {
		return diff.Report{}, err
	}
	return preview.Offline(ctx), err
}

type contact struct {
	cluster *kube.Cluster
	err     error
}

// contact asks each cluster once, so that one that does not exist yet costs a plan one short wait.
func (t *Target) contact(ctx context.Context) (*kube.Cluster, error) {
	key, _ := json.Marshal(t.Access) // It has only strings.
	made, err := t.contacts.Get(ctx, string(key), func() (made contact, _ error) {
		ctx, cancel := context.WithTimeout(ctx, contactTime)
		defer cancel()
		if made.cluster, made.err = t.Clusters.Connect(ctx, t.Access); made.err == nil {
			_, made.err = made.cluster.Discover(ctx, time.Time{})
		}
		return made, nil
	})
	return made.cluster, cmp.Or(err, made.err)
}

func (t *Target) print(preview Preview, summary string, lines []string) {
	// Terraform folds warnings that have the same summary into one, and wraps lines that are not indented.
	tag := t.previewNote(preview.Wants)[:6]
	detail := ""
	for _, line := range lines {
		detail += "  " + line + "\n"
	}
	t.Diags.AddWarning(fmt.Sprintf("%s: %s [%s]", preview.Subject, summary, tag), strings.TrimSuffix(detail, "\n"))
}

// Foretell reports what the apply would fail on. A destroy starts with the same plan, and an earlier resource may
// bring what is missing, so it is an error only where strict_plan asks for that and there is no doubt.
func (t *Target) Foretell(fault error, inDoubt bool) {
	switch {
	case fault == nil:
	case t.StrictPlan && !inDoubt:
		t.Report(fault)
	default:
		t.Warn(fmt.Sprintf("%s\nAs things stand, an apply will fail on this. A destroy will not.", strings.TrimSpace(fault.Error())))
	}
}

func (t *Target) previewNote(wants []claims.Want) string {
	return input.Digest("preview", t.Type, t.Place(), claims.Names(wants))
}

// TakePreview ends the note that Show left, and returns the chart version that the plan showed, or "".
func (t *Target) TakePreview(wants []claims.Want) (chartVersion string) {
	name := t.previewNote(wants)
	defer t.Run.DiscardNote(name)
	if note := t.Run.Note(name); len(note) > 1 {
		return note[1]
	}
	return ""
}
