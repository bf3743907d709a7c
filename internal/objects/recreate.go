package objects

import (
	"context"
	"fmt"
	"reflect"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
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
	isVolume := ref.APIVersion == "v1" && ref.Kind == "PersistentVolume"
	return ref.IsNamespaceOrCRD() || ref.IsVolumeClaim() || isVolume
}

// DecideRefused answers the server's refusal of a write, for a preview and an apply alike. It returns nil if the
// object is to be deleted and created, which it is only if the server would accept it again.
func (d *Decider) DecideRefused(ctx context.Context, cluster Cluster, change Change, live *kube.Object, refusal error) error {
	mayRecreate := d.RecreateImmutable || d.IsPlain
	if !mayRecreate || change.Action != Update || !IsAboutImmutability(refusal) {
		return refusal
	}
	reason := d.reasonNotToRecreate(live)
	switch {
	case reason != "" && !d.RecreateImmutable:
		return fmt.Errorf("%w\nUndo the change: recreate_immutable would not help. %s", refusal, reason)
	case reason != "":
		return fmt.Errorf("%w\n%s", refusal, reason)
	case !d.RecreateImmutable:
		return fmt.Errorf("%w\nTo have it deleted and created again, set recreate_immutable = true", refusal)
	}
	// The server validates an object before it finds that one of its name exists.
	_, err := cluster.Insert(ctx, drift.Stated(d.WriteOnly.FilledIn(change.want, live)), kube.WriteOptions{Manager: kube.FieldManager, Strict: true, DryRun: true})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("%w\nIt is not recreated, since its successor would be refused: %w", refusal, err)
	}
	return nil
}

func (e *execution) writeOrRecreate(ctx context.Context, change Change) error {
	if change.reruns {
		return e.recreate(ctx, change, e.latest[change.Ref.Identity()], change.Reason)
	}
	refusal := e.write(ctx, change)
	if refusal == nil {
		return nil
	}
	live := e.latest[change.Ref.Identity()]
	if err := e.DecideRefused(ctx, e.cluster, change, live, refusal); err != nil {
		return err
	}
	return e.recreate(ctx, change, live, "has an immutable field that differs")
}

// adoptsPodsOf tells whether a new StatefulSet takes over the running pods of the one that it replaces.
func adoptsPodsOf(successor, live *kube.Object) bool {
	selectorOf := func(set *kube.Object) any {
		spec, _ := set.Object["spec"].(kube.Fields)
		return spec["selector"]
	}
	isStatefulSet := live.GetAPIVersion() == "apps/v1" && live.GetKind() == "StatefulSet"
	hasSameService := kube.Text(successor, "spec", "serviceName") == kube.Text(live, "spec", "serviceName")
	return isStatefulSet && hasSameService && reflect.DeepEqual(selectorOf(successor), selectorOf(live))
}

func (e *execution) recreate(ctx context.Context, change Change, live *kube.Object, reason string) error {
	LogDecision(ctx, change.Ref.String(), "recreate", reason)
	gate := e.Gate(e.cluster)
	if adoptsPodsOf(change.want, live) {
		gate.propagation = metav1.DeletePropagationOrphan
	}
	if _, err := gate.Delete(ctx, change.Is(Delete, "%s", reason), live); err != nil {
		return err
	}
	change.Action = Create
	change.mark.Adopted = false
	change.want = e.WriteOnly.FilledIn(change.want, live)
	if err := e.write(ctx, change); err != nil {
		return err
	}
	// The trail to other objects must not end with this one.
	journals := map[string]string{}
	for id, journal := range ownership.JournalsOn(live) {
		journals[ownership.JournalPrefix+id] = ownership.Encode(journal)
	}
	if len(journals) == 0 {
		return nil
	}
	return e.patch(ctx, change.Ref, kube.AnnotationPatch(nil, journals))
}
