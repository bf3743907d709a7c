package objects

import (
	"maps"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// orRefusedForMetadata refuses to write a shared Namespace if another of its holders gives a label or an annotation
// another value. Each would otherwise undo the other's write at every apply.
func (d *Decider) orRefusedForMetadata(change Change, live *kube.Object) Change {
	sections := []struct {
		field, noun      string
		wanted, existing map[string]string
	}{
		{"labels", "label", change.want.GetLabels(), live.GetLabels()},
		{"annotations", "annotation", change.want.GetAnnotations(), live.GetAnnotations()},
	}
	for _, section := range sections {
		for _, key := range slices.Sorted(maps.Keys(section.wanted)) {
			if section.wanted[key] == section.existing[key] {
				continue
			}
			if other := d.otherSetterOf(fieldpath.MakePathOrDie("metadata", section.field, key), change, live); other != "" {
				return change.Is(Foreign, "gets another value for %s %q from %s; give both the same value, or set it in only one", section.noun, key, other)
			}
		}
	}
	return change
}

// otherSetterOf names another holder that states a field of a Namespace, or returns "". A holder may change a value
// that it has stated too, so that all can move on to a new one.
func (d *Decider) otherSetterOf(field fieldpath.Path, change Change, live *kube.Object) string {
	managers := map[string]bool{}
	for _, entry := range ownership.Managers(live, field.Equals) {
		managers[entry.Manager] = true
	}
	ignored, _ := d.Drift.Ignored(change.Ref)
	pointer := drift.Pointer("/metadata/"+*field[1].FieldName, *field[2].FieldName)
	if managers[d.Holder.WriteOptions(change.Ref, change.mark).Manager] || len(drift.Outside(ignored, []string{pointer})) == 0 {
		return ""
	}
	own, _ := d.Holder.MarkOn(live)
	isRepair := own.Covers(change.mark.Digest)
	for _, other := range ownership.MarksOn(live) {
		isSuperseded := slices.Contains(change.unmark, other.Keys(change.Ref)[0])
		// The plan has compared an edit with all that this state wants, which may not have been written yet.
		isCheckedByPlan := d.isOfSameState(other) && !isRepair
		if managers[ownership.Holder{ID: other.ID}.WriteOptions(change.Ref, other).Manager] && !isSuperseded && !isCheckedByPlan {
			return "another resource (" + other.String() + ")"
		}
	}
	return ownership.InstallationAmong(managers, live)
}
