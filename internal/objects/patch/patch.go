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

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/dryrun"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ledger"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
)

// Patch is the intent to own some fields of an object, and never the object. What it has set and no longer wants is
// restored, so a patch that only names the object is a destroy.
type Patch struct {
	Holder ownership.Holder
	Want   *kube.Object
	// MergeLists adds to a list whose items have no keys, in place of replacing it.
	MergeLists bool
	// Ledger is the copy in state.
	Ledger  ledger.Ledger
	Policy  objects.Policy
	Drift   drift.Policy
	Peers   objects.Peers
	Timeout time.Duration

	// These are learned from the cluster.
	schema   kube.Schema
	backedUp ledger.Withheld
	retreat  retreat
}

// Result is the outcome of applying a patch. It is valid after an error too.
type Result struct {
	Ref    kube.Ref
	Ledger ledger.Ledger
	// Sent means that a write may have reached the object.
	Sent bool
	// Faults are what an apply has to do, and Drifted what it is to let be.
	Faults, Drifted, Warnings []string
}

// settings returns the fields that the patch sets, as far as that can be told without the cluster.
func (p Patch) settings() []setting { return p.settingsOf(nil, ledger.Ledger{}) }

// Validate refuses what no patch can or may set.
func (p Patch) Validate() error {
	for _, s := range p.settings() {
		isWholeField := s.path[0].Field == "metadata" && len(s.path) < 3 && s.path.Last().Field != "finalizers"
		switch {
		case s.path[0].Field == "status":
			return errors.New("status is for controllers to write; remove it")
		case isWholeField, strings.HasPrefix(s.pointer, "/metadata/annotations/capt.terraform~1"):
			return fmt.Errorf("%s cannot be patched; remove it, and name labels and annotations one by one", s.path)
		}
	}
	return checkDirectives("", p.Want.Object, false)
}

// fieldRef names a field as if it were an object, for telling which resources want it.
func (p Patch) fieldRef(path ledger.Path) kube.Ref {
	ref := kube.RefOf(p.Want)
	ref.Namespace = cmp.Or(ref.Namespace, "default")
	ref.Name = ref.Name + " " + path.String()
	return ref
}

// Fields names each field that is wanted.
func (p Patch) Fields() []kube.Ref {
	refs := []kube.Ref{}
	for _, s := range p.settings() {
		if !s.ensures {
			refs = append(refs, p.fieldRef(s.path))
		}
	}
	return refs
}

// SharedFields are those of Fields that other patches may name too: lists of which only the cluster can tell that they merge.
func (p Patch) SharedFields() (refs []kube.Ref) {
	for _, s := range p.settings() {
		items, isList := s.value.([]any)
		if isList && (len(items) == 0 || kube.RefOf(p.Want).IsCustom()) {
			refs = append(refs, p.fieldRef(s.path))
		}
	}
	return refs
}

// Undoing returns the patch that restores all that p has set.
func (p Patch) Undoing() Patch {
	p.Want = kube.NewObject(kube.RefOf(p.Want), nil)
	return p
}

// read returns the patched object, or nil if it does not exist.
func (p Patch) read(ctx context.Context, cluster *kube.Cluster) (ref kube.Ref, live *kube.Object, err error) {
	named := kube.NewObject(kube.RefOf(p.Want), nil)
	if err := cluster.Place(ctx, "default", named); err != nil {
		return ref, nil, err
	}
	live, err = cluster.Get(ctx, kube.RefOf(named))
	return kube.RefOf(named), live, err
}

// learn returns the patch with what it must read from the cluster before it can decide about an object.
func (p Patch) learn(ctx context.Context, cluster *kube.Cluster, live *kube.Object) (_ Patch, err error) {
	if hasLists(p.Want.Object) {
		p.schema, err = cluster.Schema(ctx, kube.RefOf(live))
	}
	if err != nil && !errors.Is(err, kube.ErrNoSchema) {
		return p, err
	}
	if p.mayHaveBackup(live) {
		p.backedUp, err = objects.PatchBackup{Cluster: cluster, Of: live}.Read(ctx)
		return p, err
	}
	return p, nil
}

func (p Patch) mayHaveBackup(live *kube.Object) bool {
	withheld := ledger.Withheld{}
	p.Ledger.Annotation(live, withheld)
	for _, one := range ledger.On(live) {
		if slices.ContainsFunc(one.Entries, func(e ledger.Entry) bool { return e.Before == "" }) {
			return true
		}
	}
	return len(withheld) > 0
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
	if err != nil || !p.Drift.Watches(ref) {
		return result, err
	}
	if live == nil {
		result.Faults = []string{ref.String() + " is missing"}
	} else {
		result, err = p.check(ctx, cluster, live)
	}
	isReplaced := live == nil || string(live.GetUID()) != p.Ledger.UID
	if isReplaced && !p.Drift.Corrects() {
		result.Drifted = result.Faults
		result.Faults = nil
	}
	return result, err
}

func (p Patch) check(ctx context.Context, cluster *kube.Cluster, live *kube.Object) (result Result, err error) {
	p, err = p.learn(ctx, cluster, live)
	if err != nil {
		return result, err
	}
	d := p.decide(live)
	if len(d.drifted) > 0 {
		result.Drifted = []string{d.Ref.String() + " " + drift.Describe(d.drifted)}
	}
	// A ledger that is only in an older form waits for the next write.
	_, isOnObject := ledger.On(live)[p.Holder.ID]
	if d.Action != objects.Keep && (d.Action != objects.UpdateMark || !isOnObject) {
		result.Faults = []string{d.String()}
	}
	return result, nil
}

// Preview has the server try the write. It returns no effect while the object does not exist.
func (p Patch) Preview(ctx context.Context, cluster *kube.Cluster) (effects []preview.Effect, notes []string, err error) {
	_, live, err := p.read(ctx, cluster)
	if live == nil {
		return nil, nil, err
	}
	p, err = p.learn(ctx, cluster, live)
	if err != nil {
		return nil, nil, err
	}
	d := p.decide(live)
	effect := preview.Edit(live, cmp.Or(d.next, live))
	effect.Fault = d.refusal()
	if effect.Fault == nil && d.Action == objects.Update {
		effect.Learn(dryrun.Ask(ctx, func(ctx context.Context) (tried *kube.Object, err error) {
			d, tried, err = p.sendOrRetreat(ctx, cluster, live, d, true)
			return tried, err
		}))
	}
	return []preview.Effect{effect}, slices.Concat(d.notes, d.warnings), nil
}
