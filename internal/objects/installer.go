package objects

import (
	"context"
	"fmt"
	"reflect"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// Installer is a tool, such as Helm, that writes a resource's objects and has marks of its own for them. Its records
// list those objects, so they need neither our marks nor a journal.
type Installer interface {
	// Selector is a label selector that all objects of the tool match.
	Selector() string
	// MarkKeys returns the annotations that tie an object to this installation.
	MarkKeys() []string
	// HasMarked tells whether an object has those annotations, whoever may have taken it since.
	HasMarked(live *kube.Object) bool
	// Accepts tells whether the tool would write to an existing object that is new to the installation.
	Accepts(live *kube.Object) bool
	// Name is what messages call the tool.
	Name() string
	// ReasonToKeep says why the tool never deletes an object, or returns "".
	ReasonToKeep(live *kube.Object) string
	// MayGoWithContainer tells whether such an object may still go along with its Namespace or CRD.
	MayGoWithContainer(live *kube.Object) bool
	// CopyMarks gives want those marks of live that the tool's write would take off.
	CopyMarks(want, live *kube.Object)
}

// HasInstaller tells whether another tool writes the intent's objects.
func (in Intent) HasInstaller() bool { return in.Installer != nil }

// PrepareForInstaller gets the existing objects ready for the installer's writes: it takes over those that it may, clears
// fields that are in the way, and changes the wanted objects to keep what an autoscaler manages. It returns the objects
// that the installer must not write.
func PrepareForInstaller(ctx context.Context, cluster Cluster, in Intent) (left ChangeSet, err error) {
	in.Drift = drift.Policy{Mode: drift.Off}
	in.Stay = kube.Without(in.Inventory.Refs, kube.RefsOf(in.Want))
	snapshot, err := Observe(ctx, cluster, in)
	if err != nil {
		return nil, err
	}
	e := newExecution(cluster, in, snapshot)
	e.changes.With(Update, Leave).Log(ctx)
	if err := e.changes.Refusal(in.Policy); err != nil {
		return nil, err
	}
	for i := range e.changes {
		if err := e.whileValid(ctx, i, e.prepareForInstaller); err != nil {
			return nil, fmt.Errorf("preparing %s: %w", e.changes[i].Ref, err)
		}
	}
	return e.changes.With(Leave), nil
}

func (e *execution) prepareForInstaller(ctx context.Context, change *Change) error {
	if change.reruns {
		return e.makeWayForRerun(ctx, *change)
	}
	if change.Action == Update {
		var adopted map[string]string
		if e.Holder.Unfinished {
			adopted = map[string]string{ownership.AdoptedKey: "true"}
		}
		if err := e.patch(ctx, change.Ref, kube.AnnotationPatch(change.unmark, adopted)); err != nil {
			return err
		}
	}
	live := e.latest[change.Ref.Identity()]
	if change.Action == Leave || live == nil {
		return nil
	}
	next, err := e.DraftOf(ctx, e.cluster, *change, live, drift.Policy{})
	if err != nil {
		return err
	}
	if err := e.prepareFor(ctx, next); err != nil {
		return err
	}
	// An object that needs no adjustment keeps its nulls and status, as the installer would send them.
	if !reflect.DeepEqual(next.Target, drift.Stated(change.want)) {
		change.want.Object = next.Target.Object
	}
	e.Installer.CopyMarks(change.want, live)
	return nil
}
