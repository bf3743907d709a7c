// Package patch sets some fields of an object that somebody else owns, and restores them.
package patch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/dryrun"
	"github.com/capt-project/terraform-provider-capt/internal/objects/hold"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ledger"
)

// Patch is the intent to own some fields of an object, and never the object. What it has set and no longer wants is
// restored, so a patch that only names the object is a destroy.
type Patch struct {
	Holder hold.Holder
	Want   *kube.Object
	// Ledger is the copy in state.
	Ledger  ledger.Ledger
	Policy  objects.Policy
	Drift   drift.Policy
	Peers   objects.Peers
	Timeout time.Duration
}

// Result is valid after an error too.
type Result struct {
	Ref    kube.Ref
	Ledger ledger.Ledger
	// Sent means that a write may have reached the object.
	Sent bool
	// Faults are what an apply has to do, and Drifted what it is to let be.
	Faults, Drifted, Warnings []string
}

// settings leaves out what only names the object.
func (p Patch) settings() []ledger.Setting {
	return slices.DeleteFunc(ledger.SettingsIn(nil, p.Want.Object), func(s ledger.Setting) bool {
		return slices.Contains([]string{"/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"}, s.Path.String())
	})
}

// Validate refuses what no patch can or may set.
func (p Patch) Validate() error {
	for _, s := range p.settings() {
		switch path := s.Path.String(); {
		case s.Path[0].Field == "status":
			return errors.New("status is for controllers to write; remove it")
		case strings.HasPrefix(path, "/metadata/annotations/capt.terraform~1"), s.Path[0].Field == "metadata" && len(s.Path) < 3 && path != "/metadata/finalizers":
			return fmt.Errorf("%s cannot be patched; remove it, and name labels and annotations one by one", path)
		}
	}
	return nil
}

// fieldRef names a field as if it were an object, for telling which resources want it.
func (p Patch) fieldRef(path ledger.Path) kube.Ref {
	ref := kube.RefOf(p.Want)
	ref.Namespace, ref.Name = cmp.Or(ref.Namespace, "default"), ref.Name+" "+path.String()
	return ref
}

// Fields names each field that is wanted.
func (p Patch) Fields() []kube.Ref {
	refs := []kube.Ref{}
	for _, s := range p.settings() {
		refs = append(refs, p.fieldRef(s.Path))
	}
	return refs
}

// Undoing returns the patch that restores all that p has set.
func (p Patch) Undoing() Patch {
	p.Want = kube.NewObject(kube.RefOf(p.Want), nil)
	return p
}

// read returns nil if the object does not exist.
func (p Patch) read(ctx context.Context, cluster *kube.Cluster) (ref kube.Ref, live *kube.Object, err error) {
	named := kube.NewObject(kube.RefOf(p.Want), nil)
	if err := cluster.Place(ctx, "default", named); err != nil {
		return ref, nil, err
	}
	live, err = cluster.Get(ctx, kube.RefOf(named))
	return kube.RefOf(named), live, err
}

func (d decision) refusal() error {
	if d.protects {
		return errors.New(`deletion_policy is "protect", and this change would restore a field; undo it, or apply another deletion_policy first`)
	}
	return objects.ChangeSet{d.Change}.Refusal(objects.PolicyDelete)
}

// Check tells what Apply would do, and writes nothing.
func (p Patch) Check(ctx context.Context, cluster *kube.Cluster) (result Result, err error) {
	ref, live, err := p.read(ctx, cluster)
	var faults []string
	switch {
	case err != nil || !p.Drift.Watches(ref):
		return result, err
	case live == nil:
		faults = []string{ref.String() + " is missing"}
	default:
		d := p.decide(live)
		if len(d.drifted) > 0 {
			result.Drifted = []string{ref.String() + " " + drift.Describe(d.drifted)}
		}
		if d.Action != objects.Keep {
			faults = []string{d.String()}
		}
	}
	if replaced := live == nil || string(live.GetUID()) != p.Ledger.UID; replaced && !p.Drift.Corrects() {
		result.Drifted, faults = faults, nil
	}
	result.Faults = faults
	return result, nil
}

// Forecast has the server try the write. It returns no effect while the object does not exist.
func (p Patch) Forecast(ctx context.Context, cluster *kube.Cluster) (effects []objects.Effect, warnings []string, err error) {
	_, live, err := p.read(ctx, cluster)
	if live == nil {
		return nil, nil, err
	}
	d := p.decide(live)
	effect := objects.Edit(live, cmp.Or(d.next, live))
	effect.Fault = d.refusal()
	if effect.Fault == nil && d.Action == objects.Update {
		effect.Learn(dryrun.Ask(ctx, func(ctx context.Context) (*kube.Object, error) { return sendPatch(ctx, cluster, live, d.next, true) }))
	}
	return []objects.Effect{effect}, d.warnings, nil
}

func sendPatch(ctx context.Context, cluster *kube.Cluster, live, next *kube.Object, dryRun bool) (*kube.Object, error) {
	patch, err := drift.MergePatch(live, next)
	if patch == nil {
		return live, err
	}
	return cluster.AmendAs(ctx, live, patch, kube.WriteOptions{Manager: hold.PatchFieldManager, Strict: true, DryRun: dryRun})
}

// Apply waits for the object, unless nothing is wanted of it, and writes the fields.
func (p Patch) Apply(ctx context.Context, cluster *kube.Cluster) (Result, error) {
	result := Result{Ledger: p.Ledger}
	err := kube.Poll(ctx, p.Timeout, func(ctx context.Context) (pending string, _ error) {
		err := kube.WhileContended(func() (err error) {
			var live *kube.Object
			result.Ref, live, err = p.read(ctx, cluster)
			if live != nil {
				return p.write(ctx, cluster, live, &result)
			}
			return cmp.Or[error](err, errMissing)
		})
		missing := errors.Is(err, errMissing) || apierrors.IsNotFound(err)
		switch {
		case missing && len(p.settings()) > 0:
			return result.Ref.String() + " does not exist, and a patch never creates it; check the name, or raise timeout", nil
		case missing || err == nil:
			return "", nil
		}
		return "", kube.Final(err)
	})
	return result, err
}

var errMissing = errors.New("the object does not exist")

func (p Patch) write(ctx context.Context, cluster *kube.Cluster, live *kube.Object, result *Result) error {
	// After a conflict, the ledger may be that of a write that has succeeded.
	p.Ledger = result.Ledger
	d := p.decide(live)
	objects.ChangeSet{d.Change}.Log(ctx)
	if err := d.refusal(); err != nil {
		return err
	}
	written, err := sendPatch(ctx, cluster, live, d.next, false)
	verdict := dryrun.Judge(err)
	mayHaveArrived := verdict == dryrun.Accepted || verdict == dryrun.Unchecked
	result.Sent = result.Sent || mayHaveArrived
	switch {
	case err == nil:
		result.Ledger, result.Warnings = d.ledger, append(result.Warnings, d.warnings...)
		err = p.noteStored(ctx, cluster, written, d, result)
	case mayHaveArrived && len(p.Ledger.Entries) == 0:
		result.Ledger = d.ledger
	}
	if err != nil {
		return kube.SecretsIn([]*kube.Object{live, d.next}).HideIn(fmt.Errorf("patching %s: %w", d.Ref, err))
	}
	return nil
}

// noteStored corrects the ledger for values that the server keeps in another form.
func (p Patch) noteStored(ctx context.Context, cluster *kube.Cluster, written *kube.Object, d decision, result *Result) error {
	corrected := false
	for i, e := range result.Ledger.Entries {
		if slices.Contains(d.changed, e.Path.String()) && !e.IsIntact(written) {
			result.Ledger.Entries[i].Stored = ledger.DigestOf(e.Path.ValueIn(written), written)
			corrected = true
		}
	}
	if !corrected {
		return nil
	}
	note := map[string]string{hold.LedgerPrefix + p.Holder.ID: result.Ledger.Annotation(written)}
	_, err := cluster.AmendAs(ctx, written, kube.AnnotationPatch(nil, note), kube.WriteOptions{Manager: hold.PatchFieldManager})
	return err
}
