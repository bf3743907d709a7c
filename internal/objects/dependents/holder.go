package dependents

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ledger"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// holderInfo is what an object's own metadata says of who wants it.
type holderInfo struct {
	isOwn bool
	// holder names another resource of ours that holds the object, or some of its fields.
	holder string
	// origin names that resource's state, if its mark does.
	origin string
	// release has made the object. It counts only if it is ours, which the object does not tell.
	release ownership.ReleaseName
}

func (s Search) holderInfoOf(object *kube.Object) holderInfo {
	if isCopy(object) {
		return holderInfo{}
	}
	if marks := ownership.MarksOn(object); len(marks) > 0 {
		isOwn := s.Holder.Is(marks[0].ID) || slices.Contains(s.Inherited, marks[0].ID)
		return holderInfo{isOwn: isOwn, holder: marks[0].String(), origin: marks[0].Origin}
	}
	recorded := recordedIn(object)
	release := cmp.Or(recorded, ownership.ReleaseOf(object))
	switch {
	case s.Holder.IsRelease() && release == s.Holder.Release:
		return holderInfo{isOwn: true}
	case recorded != ownership.ReleaseName{}:
		return holderInfo{holder: "Helm release " + recorded.String()}
	case len(ledger.On(object)) > 0:
		return holderInfo{holder: "which a capt_patch has changed"}
	}
	return holderInfo{release: release}
}

// isCopy tells an object whose marks a controller has passed down, as from a Deployment to its ReplicaSet, from one
// that we wrote and a controller has adopted.
func isCopy(object *kube.Object) bool {
	isOurs := func(entry metav1.ManagedFieldsEntry) bool {
		return strings.HasPrefix(entry.Manager, kube.FieldManager) || entry.Manager == ownership.HelmFieldManager
	}
	return metav1.GetControllerOf(object) != nil && !slices.ContainsFunc(object.GetManagedFields(), isOurs)
}

// recordedIn returns the release of ours whose current record an object is, or the zero value.
func recordedIn(object *kube.Object) ownership.ReleaseName {
	labels := object.GetLabels()
	isOurRecord := kube.IsSecret(object) && labels["owner"] == "helm" && labels[ownership.FingerprintLabel] != ""
	if !isOurRecord || labels["status"] == "uninstalled" || labels["status"] == "superseded" {
		return ownership.ReleaseName{}
	}
	return ownership.ReleaseName{Namespace: object.GetNamespace(), Name: labels["name"]}
}
