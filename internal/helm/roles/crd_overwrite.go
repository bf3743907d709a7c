package roles

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// reasonNotToOverwrite says why a chart's crds/ must leave a live CRD as it is, or returns "". Helm never updates such
// a CRD, so others rely on upgrading it themselves.
func reasonNotToOverwrite(release installers.Installation, want, live *kube.Object) string {
	if rival := (ownership.Holder{Installation: release}).Rival(live); rival != "" {
		return "it belongs to " + rival
	}
	isMarkedOurs := kube.Annotation(live, crdsKey) == release.String() || installers.Of(live) == release
	if isMarkedOurs && otherThanHelm(ownership.Managers(live, isInVersions)) == "" {
		return ""
	}
	writers := ownership.Managers(live, isInDefinition)
	if len(writers) == 0 {
		return "it does not say who has written it"
	}
	if writer := otherThanHelm(writers); writer != "" {
		return writer + " has written it"
	}
	if lost := firstLoss(want, live); lost != "" {
		return "the chart's has no " + lost
	}
	return ""
}

func isInVersions(path fieldpath.Path) bool {
	return strings.HasPrefix(path.String(), ".spec.versions")
}

// isInDefinition tells whether a path is part of a CRD's spec, other than the conversion webhook, which controllers fill
// in.
func isInDefinition(path fieldpath.Path) bool {
	return strings.HasPrefix(path.String(), ".spec.") && !strings.HasPrefix(path.String(), ".spec.conversion")
}

// otherThanHelm returns the first field manager that is neither Helm nor this provider, or "".
func otherThanHelm(entries []metav1.ManagedFieldsEntry) string {
	for _, entry := range entries {
		if !installers.IsFieldManager(entry.Manager) && entry.Manager != kube.FieldManager {
			return entry.Manager
		}
	}
	return ""
}

// firstLoss names a version or a field that the live CRD has and the wanted one lacks, or returns "".
func firstLoss(want, live *kube.Object) string {
	wanted := kube.FieldsByVersion(want)
	existing := kube.FieldsByVersion(live)
	for _, version := range slices.Sorted(maps.Keys(existing)) {
		fields, isServed := wanted[version]
		if !isServed {
			return "version " + version
		}
		if lost := existing[version].NotIn(fields); len(lost) > 0 {
			return fmt.Sprintf("field %s in version %s", lost[0], version)
		}
	}
	return ""
}
