package objects

import (
	"context"
	"errors"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ledger"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// Draft is the write of one object, worked out without being made. A preview and its apply start from the same.
type Draft struct {
	// Target is what is sent.
	Target *kube.Object
	// Cleared is the live object as it must be first. It is nil if there is none.
	Cleared *kube.Object
	Options kube.WriteOptions
	// withheld must be in the object's backup first.
	withheld ledger.Withheld
}

// DraftOf works out the write of one object. It keeps the fields of live that a patch or an autoscaler has set, and
// those that ignoring names.
func (d *Decider) DraftOf(ctx context.Context, cluster Cluster, change Change, live *kube.Object, ignoring drift.Policy) (Draft, error) {
	change.want = d.WriteOnly.FilledIn(change.want, live)
	made := Draft{Target: ignoring.Target(change.want, live, d.baselineOf(change.Ref, live, ignoring)), Options: d.Holder.WriteOptions(change.Ref, change.mark)}
	if live == nil {
		return made, nil
	}
	d.keepWhatOthersSet(made.Target, live)
	err := d.keepAutoscaled(ctx, cluster, made.Target, live)
	earlier := d.earlier[change.Ref.Identity()]
	made.Cleared = drift.WithoutObstacles(made.Target, earlier, live)
	if !d.HasInstaller() {
		made.Cleared = fitForServerSideApply(ctx, cluster, made)
	}
	if change.adopts {
		made.Cleared = ownership.WithEarlierFieldsKept(made.Cleared, made.Options.Manager)
	}
	owner := ledger.Owner{Manager: made.Options.Manager, Wants: drift.Stated(change.want)}
	if earlier != nil {
		owner.Earlier = drift.Stated(earlier)
	}
	made.withheld = owner.Tell(made.Target, live)
	return made, err
}

// fitForServerSideApply returns the live object without what earlier writes have left and an apply would fail on.
func fitForServerSideApply(ctx context.Context, cluster Cluster, next Draft) *kube.Object {
	ref := kube.RefOf(next.Target)
	if ref.IsCRD() {
		return ownership.WithoutDroppedConversion(next.Target, next.Cleared)
	}
	if !ref.IsCustom() {
		return next.Cleared
	}
	emptied := ownership.FieldOwnersOf(next.Cleared, next.Options.Manager).WithMapsEmptied(next.Target, next.Cleared)
	return ownership.WithManagersAtVersion(emptied, func(apiVersion string) bool {
		isServed, err := cluster.Serves(ctx, kube.Ref{APIVersion: apiVersion, Kind: ref.Kind})
		return err == nil && !isServed
	})
}

// baselineOf returns what the last apply had in an object's ignored fields. It is nil for an object that is only being
// moved, imported or adopted.
func (d *Decider) baselineOf(ref kube.Ref, live *kube.Object, policy drift.Policy) drift.Baseline {
	if !d.wasApplied(ref) {
		return nil
	}
	if earlier := d.earlier[ref.Identity()]; earlier != nil {
		// State has no write-only values, and only a new revision edits them.
		unchanged := WriteOnly{Values: d.WriteOnly.Values}
		return policy.Baseline(unchanged.FilledIn(earlier, live))
	}
	if recorded := d.Baselines[digestKey(ref)]; recorded != nil {
		return recorded
	}
	return drift.Baseline{}
}

// keepWhatOthersSet leaves patched fields, and defaults that an earlier owner spelled out, as they are in live.
func (in Intent) keepWhatOthersSet(target, live *kube.Object) {
	ledger.KeepPatched(target, live)
	if !in.HasInstaller() {
		drift.KeepSpelledDefaults(target, live)
	}
}

func (e *execution) write(ctx context.Context, change Change) error {
	identity := change.Ref.Identity()
	if live := e.latest[identity]; live != nil && change.Action == Create {
		if err := e.waitGone(ctx, []*kube.Object{live}); err != nil {
			return err
		}
		e.latest[identity] = nil
	}
	next, err := e.DraftOf(ctx, e.cluster, change, e.latest[identity], e.Drift)
	if err != nil {
		return err
	}
	if err := e.prepareFor(ctx, next); err != nil {
		return err
	}
	if !e.HasInstaller() {
		kube.Annotate(next.Target, e.annotationsFor(change))
		if err := e.freeDroppedFields(ctx, next.Target, next.Options); err != nil {
			return err
		}
	}
	kube.OnlyIfUnchanged(next.Target, e.latest[identity])
	e.attempted = append(e.attempted, change.Ref)
	if err := e.writeWhenServed(ctx, next.Target, next.Options); err != nil {
		return err
	}
	if e.first == nil {
		e.first = &change.Ref
	}
	// Our hold is on before the others' come off, so that the Namespace is never without one.
	if len(change.unmark) > 0 {
		return e.patch(ctx, change.Ref, kube.AnnotationPatch(change.unmark, nil))
	}
	return nil
}

// prepareFor makes the writes that must come before a draft's own.
func (e *execution) prepareFor(ctx context.Context, next Draft) error {
	ref := kube.RefOf(next.Target)
	live := e.latest[ref.Identity()]
	if live == nil {
		return nil
	}
	// The patch that could have no backup has warned of that.
	err := PatchBackup{Cluster: e.cluster, Of: live}.Put(ctx, next.withheld)
	if err != nil && !errors.Is(err, ErrNoBackup) {
		return err
	}
	patch, err := drift.MergePatch(live, next.Cleared)
	if patch == nil {
		return err
	}
	return e.patch(ctx, ref, patch)
}

func (e *execution) annotationsFor(change Change) map[string]string {
	annotations := map[string]string{}
	switch {
	case !e.Holder.Unfinished:
	case e.isOneWrite():
	case e.first == nil || *e.first == change.Ref:
		annotations[ownership.UnfinishedPrefix+e.Holder.ID] = ownership.Encode(ownership.UnfinishedCreate{
			Origin: e.Holder.Origin, StaleAt: time.Now().Add(StaleAfter(e.Timeout)).UTC().Truncate(time.Second), Continues: e.inheritedIDs(),
		})
	default:
		change.mark.First = e.first
	}
	maps.Copy(annotations, change.mark.Annotations(change.Ref))
	return annotations
}

// isOneWrite tells whether a create has ended once its only object is written, and so need not be marked as unfinished.
func (e *execution) isOneWrite() bool {
	createsOneObject := len(e.changes) == 1 && e.changes[0].Action == Create
	return e.WaitsForNothing && createsOneObject && len(e.inheritedIDs()) == 0
}

// freeDroppedFields lets the write of target remove the fields that we no longer name, whoever else has set them.
func (e *execution) freeDroppedFields(ctx context.Context, target *kube.Object, options kube.WriteOptions) error {
	ref := kube.RefOf(target)
	live := e.latest[ref.Identity()]
	if live == nil {
		return nil
	}
	entries, err := ownership.FieldOwnersOf(live, options.Manager).WithoutCoOwners(target)
	if entries == nil {
		return err
	}
	return e.patch(ctx, ref, ownership.ManagedFieldsPatch(entries))
}

func (e *execution) writeWhenServed(ctx context.Context, target *kube.Object, options kube.WriteOptions) error {
	ref := kube.RefOf(target)
	return kube.Poll(ctx, e.Timeout, func(ctx context.Context) (string, error) {
		written, err := e.cluster.Write(ctx, target, options)
		lacksKind := kube.IsUnserved(err) || apierrors.IsNotFound(err) && !lacksNamespace(err)
		switch {
		case err == nil:
			e.latest[ref.Identity()] = written
			return "", nil
		case lacksKind && e.defined.Has(ref):
			return "its CRD is not served yet", nil
		case kube.IsUnserved(err):
			return "", e.cluster.ExplainUnserved(ctx, ref, err)
		}
		// The server answers a misspelt field with a 500, which waiting does not mend.
		return "", kube.Final(err)
	})
}

func lacksNamespace(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) && status.Status().Details != nil && status.Status().Details.Kind == "namespaces"
}
