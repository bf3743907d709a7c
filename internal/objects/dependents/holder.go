package dependents

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/installers"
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
	// installation has made the object. It counts only if it is ours, which the object does not tell.
	installation installers.Installation
}

func (s Search) holderInfoOf(object *kube.Object) holderInfo {
	if isCopy(object) {
		return holderInfo{}
	}
	if marks := ownership.MarksOn(object); len(marks) > 0 {
		isOwn := s.Holder.Is(marks[0].ID) || slices.Contains(s.Inherited, marks[0].ID)
		return holderInfo{isOwn: isOwn, holder: marks[0].String(), origin: marks[0].Origin}
	}
	recorded := installers.RecordedIn(object)
	installation := cmp.Or(recorded, installers.Of(object))
	switch {
	case s.Holder.IsInstallation() && installation == s.Holder.Installation:
		return holderInfo{isOwn: true}
	case !recorded.IsZero():
		return holderInfo{holder: recorded.Title()}
	case len(ledger.On(object)) > 0:
		return holderInfo{holder: "which a capt_patch has changed"}
	}
	return holderInfo{installation: installation}
}

// isCopy tells an object whose marks a controller has passed down, as from a Deployment to its ReplicaSet, from one
// that we wrote and a controller has adopted.
func isCopy(object *kube.Object) bool {
	isOurs := func(entry metav1.ManagedFieldsEntry) bool {
		return strings.HasPrefix(entry.Manager, kube.FieldManager) || entry.Manager == installers.FieldManager
	}
	return metav1.GetControllerOf(object) != nil && !slices.ContainsFunc(object.GetManagedFields(), isOurs)
}
