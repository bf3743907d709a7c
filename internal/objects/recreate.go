package objects

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// The server gives an immutable field the same code as any other fault.
var immutability = regexp.MustCompile(`immutable|cannot change roleRef|may not change|may not be changed|updates to .* are forbidden`)

func isAboutImmutability(err error) bool {
	return apierrors.IsInvalid(err) && immutability.MatchString(err.Error())
}

// reasonNotToRecreate says why recreate_immutable does not apply to an object, or is "".
func (in Intent) reasonNotToRecreate(live *kube.Object) string {
	own, held := in.Holder.markOn(live)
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
	return isFoundation(ref) || IsClaim(ref) || ref.APIVersion == "v1" && ref.Kind == "PersistentVolume"
}

// recreate answers the refusal of a change as immutable. It deletes only what the server would accept again.
func (e *execution) recreate(ctx context.Context, change Change, refusal error) error {
	identity := change.Ref.Identity()
	live := e.latest[identity]
	if reason := e.reasonNotToRecreate(live); reason != "" {
		return fmt.Errorf("%w\n%s", refusal, reason)
	}
	// The server validates an object before it finds that one of its name exists.
	if _, err := e.cluster.Insert(ctx, stated(change.want), kube.WriteOptions{Manager: kube.FieldManager, Strict: true, DryRun: true}); err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("%w\nIt is not recreated, since its successor would be refused: %w", refusal, err)
	}
	LogDecision(ctx, change.Ref.String(), "recreate", "has an immutable field that differs")
	if _, err := e.cluster.Delete(ctx, live, e.Removal.Foreground); err != nil {
		return err
	}
	change.Action, change.mark.Adopted = Create, false
	if err := e.write(ctx, change); err != nil {
		return err
	}
	journals := map[string]string{}
	for key, value := range live.GetAnnotations() {
		if strings.HasPrefix(key, journalPrefix) {
			journals[key] = value
		}
	}
	if len(journals) == 0 {
		return nil
	}
	return e.amend(ctx, change.Ref, annotationPatch(nil, journals))
}
