package objects

import (
	"context"
	"fmt"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/hold"
)

// The server gives an immutable field the same code as any other fault.
var immutability = regexp.MustCompile(`immutable|cannot change roleRef|may not change|may not be changed|updates to .* are forbidden`)

// IsAboutImmutability tells whether the server has refused a change to a field that cannot change.
func IsAboutImmutability(err error) bool {
	return apierrors.IsInvalid(err) && immutability.MatchString(err.Error())
}

// reasonNotToRecreate says why recreate_immutable does not apply to an object, or is "".
func (in Intent) reasonNotToRecreate(live *kube.Object) string {
	own, held := in.Holder.MarkOn(live)
	switch {
	case HoldsData(kube.RefOf(live)), kube.Text(live, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete":
		return "It is not recreated, since data would go with it."
	case in.Policy == PolicyProtect:
		return `It is not recreated, since deletion_policy is "protect".`
	case !held || in.Holder.Unfinished && own.Adopted:
		return "It is not recreated, since it is only being adopted. Adopt it as it is first."
	}
	return ""
}

// HoldsData tells whether deleting an object loses more than its text.
func HoldsData(ref kube.Ref) bool {
	return ref.IsFoundation() || ref.IsVolumeClaim() || ref.APIVersion == "v1" && ref.Kind == "PersistentVolume"
}

// decideRefused answers the server's refusal of a write, for a forecast and an apply alike. It returns nil if the
// object is to be deleted and created, which it is only if the server would accept it again.
func (d *decider) decideRefused(ctx context.Context, cluster Cluster, change Change, live *kube.Object, refusal error) error {
	if !d.RecreateImmutable || change.Action != Update || !IsAboutImmutability(refusal) {
		return refusal
	}
	if reason := d.reasonNotToRecreate(live); reason != "" {
		return fmt.Errorf("%w\n%s", refusal, reason)
	}
	// The server validates an object before it finds that one of its name exists.
	_, err := cluster.Insert(ctx, drift.Stated(d.WriteOnly.filledIn(change.want, live)), kube.WriteOptions{Manager: kube.FieldManager, Strict: true, DryRun: true})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("%w\nIt is not recreated, since its successor would be refused: %w", refusal, err)
	}
	return nil
}

func (e *execution) writeOrRecreate(ctx context.Context, change Change) error {
	refusal := e.write(ctx, change)
	if refusal == nil {
		return nil
	}
	live := e.latest[change.Ref.Identity()]
	if err := e.decideRefused(ctx, e.cluster, change, live, refusal); err != nil {
		return err
	}
	return e.recreate(ctx, change, live)
}

func (e *execution) recreate(ctx context.Context, change Change, live *kube.Object) error {
	const reason = "has an immutable field that differs"
	LogDecision(ctx, change.Ref.String(), "recreate", reason)
	if _, err := e.gate(e.cluster).delete(ctx, change.Is(Delete, reason), live); err != nil {
		return err
	}
	change.Action, change.mark.Adopted = Create, false
	change.want = e.WriteOnly.filledIn(change.want, live)
	if err := e.write(ctx, change); err != nil {
		return err
	}
	// The trail to other objects must not end with this one.
	journals := map[string]string{}
	for id, journal := range hold.JournalsOn(live) {
		journals[hold.JournalPrefix+id] = hold.Encode(journal)
	}
	if len(journals) == 0 {
		return nil
	}
	return e.amend(ctx, change.Ref, kube.AnnotationPatch(nil, journals))
}
