package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/helm/roles"
	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// guard answers Helm's questions with the decisions of package objects.
type guard struct {
	Spec
	ctx     context.Context
	cluster *kube.Cluster
	// history is as it was when the operation was decided on, and mark is what its revisions carry.
	history engine.History
	mark    mark
	// inputs is what the next revision is made from. It is empty for a rollback, which keeps its fingerprint.
	inputs string
	// deploying tells whether that revision is an install or an upgrade.
	deploying action
	// restoring names the objects of the revision that is rolled back to. Helm leaves out those whose version is
	// no longer served, and would take them for unwanted.
	restoring []kube.Ref

	// admitted is the last revision that Helm was allowed to record.
	admitted *engine.Revision
	// crds names what is in the crds/ of the chart that is deployed.
	crds []kube.Ref
	// sharedHooks is roles.Hooks.Shared.
	sharedHooks map[kube.Ref]bool
	// roles is nil until the history has been read for it.
	roles *roles.OtherRoles
	// uninstalled names what an uninstall has dealt with. It is nil until that has got past its hooks.
	uninstalled []kube.Ref
	warnings    []string
}

// objectsOf returns a revision's objects as Helm wrote them.
func objectsOf(ctx context.Context, cluster *kube.Cluster, name installers.Installation, revision *engine.Revision) ([]*kube.Object, error) {
	all, err := kube.Decode(revision.Manifest)
	if err != nil {
		return nil, fmt.Errorf("the manifest of revision %d: %w", revision.Number, err)
	}
	all = slices.DeleteFunc(all, func(object *kube.Object) bool { return object.GetName() == "" })
	for _, object := range all {
		name.Mark(object)
	}
	return all, cluster.Place(ctx, name.Namespace, all...)
}

func (g *guard) objectsOf(revision *engine.Revision) ([]*kube.Object, error) {
	return objectsOf(g.ctx, g.cluster, g.Holder.Installation, revision)
}

// mayExist names every object of the inventory, of the last deployed revision and of those since, but for those that
// their manifests say to keep.
func (g *guard) mayExist() (refs []kube.Ref, err error) {
	var kept []kube.Ref
	for _, revision := range slices.Backward(g.history) {
		all, err := g.objectsOf(revision)
		if err != nil {
			return nil, err
		}
		refs = kube.Union(refs, kube.RefsOf(all))
		kept = append(kept, kube.RefsOf(slices.DeleteFunc(all, func(object *kube.Object) bool { return !installers.IsKept(object) }))...)
		if revision.Status == engine.Deployed {
			break
		}
	}
	return kube.Union(g.Inventory.Refs, kube.Without(refs, kept)), nil
}

func (g *guard) Admit(next *engine.Revision) (map[string]string, error) {
	// Helm reads the history again, and would build on a revision that another holder has just made.
	previous := cmp.Or(g.admitted, g.history.Last(), new(engine.Revision))
	if next.Number > previous.Number+1 {
		return nil, fmt.Errorf("somebody else made revision %d just now; run again", next.Number-1)
	}
	labels := g.mark.labels(next.Number)
	if g.inputs != "" {
		labels[fingerprintLabel] = fingerprint(g.inputs, next)
		if err := cmp.Or(g.checkProtection(next), g.checkHookProtection(next, g.deploying)); err != nil {
			return nil, err
		}
	}
	g.admitted = next
	return labels, nil
}

// checkProtection refuses a revision of a protected release that would cost data.
func (g *guard) checkProtection(next *engine.Revision) error {
	if g.Policy != objects.PolicyProtect {
		return nil
	}
	earlier, err := g.mayExist()
	if err != nil {
		return err
	}
	wanted, err := g.objectsOf(next)
	if err != nil {
		return err
	}
	intent := g.pruning(slices.DeleteFunc(earlier, func(ref kube.Ref) bool { return !objects.HoldsData(ref) }), kube.RefsOf(wanted), next)
	intent.Policy = objects.PolicyProtect
	snapshot, err := objects.Observe(g.ctx, g.cluster, intent)
	if err != nil {
		return err
	}
	return objects.Decide(intent, snapshot).Refusal(intent.Policy)
}

// checkHookProtection refuses a revision of a protected release whose hooks would cost data.
func (g *guard) checkHookProtection(next *engine.Revision, how action) error {
	if g.Policy != objects.PolicyProtect {
		return nil
	}
	effects, err := g.hookEffects(next, string(how))
	var lost []kube.Ref
	for _, effect := range effects {
		if objects.HoldsData(effect.Ref) {
			lost = append(lost, effect.Ref)
		}
	}
	if err != nil || len(lost) == 0 {
		return err
	}
	return objects.ProtectedError(lost)
}

// overwriting returns the intent behind Helm's writes of target.
func (g *guard) overwriting(target []*kube.Object) (objects.Intent, error) {
	intent := roles.Installer{Holder: g.Holder}.Intent()
	intent.Inventory.Refs = g.Inventory.Refs
	intent.Take = g.TakeObjects
	intent.Policy = g.Policy
	intent.Timeout = g.Timeout
	// The inventory also has the objects of failed revisions, which may never have been taken.
	if good := g.history.LastGood(); good != nil {
		applied, err := g.objectsOf(good)
		if err != nil {
			return intent, err
		}
		intent.Inventory.Refs = kube.RefsOf(applied)
		intent.Before = applied
	}
	intent.Want = slices.DeleteFunc(slices.Clone(target), func(object *kube.Object) bool { return object.GetName() == "" })
	return intent, nil
}

func (g *guard) Clear(target []*kube.Object) (left []kube.Ref, err error) {
	intent, err := g.overwriting(target)
	if err != nil {
		return nil, err
	}
	changes, err := objects.PrepareForInstaller(g.ctx, g.cluster, intent)
	g.warnings = append(g.warnings, changes.Warnings()...)
	return changes.Refs(), err
}

// pruning returns the intent to remove what next has in no role.
func (g *guard) pruning(earlier, target []kube.Ref, next *engine.Revision) objects.Intent {
	name := g.Holder.Installation
	// The release's records go with its namespace.
	record := kube.SecretRef(name.Namespace, "sh.helm.release.v1."+name.Name)
	intent := g.dropping(earlier)
	intent.Stay = slices.Concat(target, g.restoring, g.crds, g.hooksOf(next), []kube.Ref{record})
	intent.Removal.NoWait = true
	return intent
}

// dropping returns an intent that has some objects and wants none of them.
func (g *guard) dropping(refs []kube.Ref) objects.Intent {
	intent := g.installer().Intent()
	intent.Inventory.Refs = named(refs)
	intent.Peers = g.Peers
	intent.DeferredDeletions = g.DeferredDeletions
	intent.HandOver = g.HandOver
	return intent
}

// named returns the objects that have a name, and not only a generateName.
func named(refs []kube.Ref) []kube.Ref {
	return slices.DeleteFunc(slices.Clone(refs), func(ref kube.Ref) bool { return ref.Name == "" })
}

// Prune deletes the objects that a new revision no longer has. Helm calls it before its wait, so what old pods may still
// use is left until after that, except in a rollback.
func (g *guard) Prune(earlier, target []kube.Ref) error {
	if isRollback := g.inputs == ""; g.Wait && !isRollback {
		earlier = slices.DeleteFunc(slices.Clone(earlier), objects.IsUsedByPods)
	}
	_, err := g.apply(g.pruning(earlier, target, g.admitted))
	return err
}

func (g *guard) Uninstall(refs []kube.Ref) error {
	g.uninstalled = append([]kube.Ref{}, refs...)
	intent := g.removing(refs)
	var err error
	intent.Removal.Along, err = g.removeCustomHooks(refs)
	if err != nil {
		return err
	}
	_, err = g.apply(intent)
	return err
}

// removing returns the intent of an uninstall.
func (g *guard) removing(refs []kube.Ref) objects.Intent {
	intent := g.dropping(refs)
	intent.Destroys = true
	intent.Timeout = g.Timeout
	return intent
}

func (g *guard) apply(intent objects.Intent) (objects.ChangeSet, error) {
	result, err := objects.Apply(g.ctx, g.cluster, intent)
	if len(intent.Want) == 0 {
		g.warnings = append(g.warnings, result.Changes.Warnings()...)
	}
	return result.Changes, err
}

// keeping returns the intent to keep a revision's objects as they were written.
func keeping(holder ownership.Holder, written []*kube.Object, policy drift.Policy) objects.Intent {
	holder.Unfinished = false
	intent := roles.Installer{Holder: holder}.Intent()
	intent.Want = written
	intent.Before = written
	intent.Inventory.Refs = kube.RefsOf(written)
	intent.Drift = policy
	return intent
}
