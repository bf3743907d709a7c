package patch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/dryrun"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ledger"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

var errMissing = errors.New("the object does not exist")

// Apply waits for the object, unless nothing is wanted of it, and writes the fields.
func (p Patch) Apply(ctx context.Context, cluster *kube.Cluster) (Result, error) {
	result := Result{Ledger: p.Ledger}
	err := kube.Poll(ctx, p.Timeout, func(ctx context.Context) (pending string, _ error) {
		err := kube.WhileContended(func() error { return p.attempt(ctx, cluster, &result) })
		isMissing := errors.Is(err, errMissing) || apierrors.IsNotFound(err)
		switch {
		case isMissing && len(p.settings()) > 0:
			return result.Ref.String() + " does not exist, and a patch never creates it; check the name, or raise timeout", nil
		case isMissing || err == nil:
			return "", nil
		}
		return "", kube.Final(err)
	})
	return result, err
}

func (p Patch) attempt(ctx context.Context, cluster *kube.Cluster, result *Result) error {
	ref, live, err := p.read(ctx, cluster)
	result.Ref = ref
	if live == nil {
		return cmp.Or(err, errMissing)
	}
	p.awaitSchema(ctx, cluster, ref)
	// After a conflict, the ledger may be that of a write that has succeeded.
	p.Ledger = result.Ledger
	p, err = p.learn(ctx, cluster, live)
	if err != nil {
		return err
	}
	d := p.decide(live)
	objects.ChangeSet{d.Change}.Log(ctx)
	if err := d.refusal(); err != nil {
		return err
	}
	if err := p.write(ctx, cluster, live, d, result); err != nil {
		return kube.SecretsIn([]*kube.Object{live, d.next}).HideIn(fmt.Errorf("patching %s: %w", ref, err))
	}
	return nil
}

// schemaTime is how long the schema of a new CRD gets to appear. Without it, a list that has keys could be replaced.
const schemaTime = 10 * time.Second

func (p Patch) awaitSchema(ctx context.Context, cluster *kube.Cluster, ref kube.Ref) {
	if !ref.IsCustom() || !hasLists(p.Want.Object) {
		return
	}
	// Some API servers publish none, and any other fault comes again when the schema is used.
	_ = kube.Poll(ctx, schemaTime, func(ctx context.Context) (string, error) {
		_, err := cluster.Schema(ctx, ref)
		if errors.Is(err, kube.ErrNoSchema) {
			return err.Error(), nil
		}
		return "", nil
	})
}

func (p Patch) write(ctx context.Context, cluster *kube.Cluster, live *kube.Object, d decision, result *Result) error {
	backup := objects.PatchBackup{Cluster: cluster, Of: live}
	err := backup.Put(ctx, d.withheld)
	if errors.Is(err, objects.ErrNoBackup) && d.Action == objects.Update {
		result.Warnings = append(result.Warnings, fmt.Sprintf("only this resource's state has the former values of %s, since %s", d.Ref, err))
	}
	if err != nil && !errors.Is(err, objects.ErrNoBackup) {
		return err
	}
	d, written, err := p.sendOrRetreat(ctx, cluster, live, d, false)
	// Even if the write was refused, a destroy has the backup to empty.
	mayHaveWritten := dryrun.Judge(err) == dryrun.Unchecked || len(d.withheld) > 0
	result.Sent = result.Sent || err == nil || mayHaveWritten
	if err != nil {
		if mayHaveWritten && len(p.Ledger.Entries) == 0 {
			result.Ledger = d.ledger
		}
		return err
	}
	result.Ledger = d.ledger
	result.Warnings = append(result.Warnings, d.warnings...)
	if err := backup.Drop(ctx, d.spent); err != nil && !errors.Is(err, objects.ErrNoBackup) {
		return err
	}
	return p.followUp(ctx, cluster, written, d, result)
}

func send(ctx context.Context, cluster *kube.Cluster, live, next *kube.Object, dryRun bool) (*kube.Object, error) {
	patch, err := drift.MergePatch(live, next)
	if patch == nil {
		return live, err
	}
	return cluster.PatchIfUnchangedAs(ctx, live, patch, kube.WriteOptions{Manager: ownership.PatchFieldManager, Strict: true, DryRun: dryRun})
}

// sendOrRetreat sends a decision. If the server refuses what that restores, it restores as much as the server takes.
func (p Patch) sendOrRetreat(ctx context.Context, cluster *kube.Cluster, live *kube.Object, d decision, dryRun bool) (decision, *kube.Object, error) {
	written, refusal := send(ctx, cluster, live, d.next, dryRun)
	if !apierrors.IsInvalid(refusal) || len(d.dropped) == 0 {
		return d, written, refusal
	}
	if isIrreversible(refusal, live, d.dropped) {
		return d, nil, fmt.Errorf("%w\nIf this patch cannot be undone, apply deletion_policy = \"abandon\", which leaves its fields as they are", refusal)
	}
	// Any answer but yes or no, such as a conflict, leaves the search without meaning.
	var interruption error
	giving, found := leastRetreat(d.dropped, func(giving retreat) bool {
		p.retreat = giving
		_, err := send(ctx, cluster, live, p.decide(live).next, true)
		if !apierrors.IsInvalid(err) {
			interruption = cmp.Or(interruption, err)
		}
		return err == nil
	})
	if !found || interruption != nil {
		return d, nil, cmp.Or(interruption, refusal)
	}
	p.retreat = giving
	d = p.decide(live)
	written, err := send(ctx, cluster, live, d.next, dryRun)
	return d, written, err
}

// isIrreversible tells whether the server will never let the patch be undone, as opposed to the owner having since built
// on it.
func isIrreversible(refusal error, live *kube.Object, dropped []ledger.Entry) bool {
	weFrozeIt := slices.ContainsFunc(dropped, func(e ledger.Entry) bool { return e.Path.String() == "/immutable" })
	if live.Object["immutable"] == true {
		return weFrozeIt
	}
	return objects.IsAboutImmutability(refusal) || apierrors.HasStatusCause(refusal, metav1.CauseTypeForbidden)
}

// leastRetreat finds the fewest dropped entries that must stay in place for the server to accept the removal of the
// rest.
func leastRetreat(dropped []ledger.Entry, accepts func(retreat) bool) (giving retreat, found bool) {
	if accepts(retreat{removesMade: true}) {
		return retreat{removesMade: true}, true
	}
	for _, e := range dropped {
		giving.leaves = append(giving.leaves, groupOf(e))
	}
	giving.leaves = slices.Compact(slices.Sorted(slices.Values(giving.leaves)))
	if !accepts(giving) {
		return giving, false
	}
	// One group may be free to go only after another, as a volume after its sidecar.
	for _, group := range slices.Repeat(giving.leaves, 2) {
		fewer := retreat{leaves: slices.DeleteFunc(slices.Clone(giving.leaves), func(left string) bool { return left == group })}
		if len(fewer.leaves) < len(giving.leaves) && accepts(fewer) {
			giving = fewer
		}
	}
	return giving, true
}

// followUp corrects the ledger for values that the server keeps in another form, and gives restored fields back to
// their managers, whose next apply could otherwise neither change nor drop them.
func (p Patch) followUp(ctx context.Context, cluster *kube.Cluster, written *kube.Object, d decision, result *Result) error {
	patch := kube.Fields{}
	for i, e := range result.Ledger.Entries {
		if slices.Contains(d.changed, e.Path.String()) && !e.IsIntact(written) {
			result.Ledger.Entries[i].Stored = ledger.DigestOf(e.Path.ValueIn(written), written)
			patch = kube.AnnotationPatch(nil, map[string]string{ownership.LedgerPrefix + p.Holder.ID: result.Ledger.Annotation(written, ledger.Withheld{})})
		}
	}
	entries, err := ownership.HandBack(written, func(field fieldpath.Path) string { return formerOwner(field, d.dropped, ledger.On(written)) })
	if entries != nil {
		patch = input.Merge(patch, ownership.ManagedFieldsPatch(entries))
	}
	if err != nil || len(patch) == 0 {
		return err
	}
	_, err = cluster.PatchIfUnchangedAs(ctx, written, patch, kube.WriteOptions{Manager: ownership.PatchFieldManager})
	return err
}

// formerOwner returns the field manager that a restored field goes back to. It is "" for a field that was not restored,
// or that a patch still has.
func formerOwner(field fieldpath.Path, dropped []ledger.Entry, remaining map[string]ledger.Ledger) string {
	meets := func(e ledger.Entry) bool { return e.Path.Meets(field) }
	for _, one := range remaining {
		if slices.ContainsFunc(one.Entries, meets) {
			return ""
		}
	}
	for _, e := range dropped {
		if e.Owner != "" && meets(e) {
			return e.Owner
		}
	}
	return ""
}
