package release

import (
	"cmp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/helm/roles"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
)

// This file is the guard's part for what a chart has outside its templates: hooks and crds/.

// placed returns the names of objects with the namespaces that they have in the cluster. An object whose scope cannot be
// learned keeps the namespace that it states.
func (g *guard) placed(all []*kube.Object) (refs []kube.Ref) {
	for _, ref := range named(kube.RefsOf(all)) {
		name := kube.NewObject(ref, nil)
		_ = g.cluster.Place(g.ctx, g.Holder.Installation.Namespace, name) // The next request meets the same fault.
		refs = append(refs, kube.RefOf(name))
	}
	return refs
}

func (g *guard) hooksOf(revision *engine.Revision) []kube.Ref {
	var all []*kube.Object
	for _, hook := range revision.Hooks() {
		all = append(all, hook.Object)
	}
	return g.placed(all)
}

// otherRoles returns what the release's history has had as hooks and in crds/. CRDs are large, so it reads those of each
// version of the chart only once.
func (g *guard) otherRoles() roles.OtherRoles {
	if g.roles != nil {
		return *g.roles
	}
	g.roles = new(roles.OtherRoles)
	isRead := map[string]bool{}
	for _, revision := range g.history {
		g.roles.Hooks = kube.Union(g.roles.Hooks, g.hooksOf(revision))
		if !isRead[revision.ChartVersion] {
			g.roles.CRDs = kube.Union(g.roles.CRDs, g.placed(revision.CRDs()))
		}
		isRead[revision.ChartVersion] = true
	}
	return *g.roles
}

func (g *guard) Rendered(target []*kube.Object) error {
	if len(g.history) == 0 {
		return nil
	}
	last, err := g.objectsOf(g.history.Last())
	if err != nil {
		return err
	}
	other := g.otherRoles()
	earlier := slices.Concat(other.Hooks, other.CRDs, g.HooksMade)
	arrivals := slices.DeleteFunc(kube.Without(g.placed(target), kube.RefsOf(last)), func(ref kube.Ref) bool {
		// Only its mark shows that a CRD was in the crds/ of a subchart.
		return !ref.IsCRD() && len(kube.Without([]kube.Ref{ref}, earlier)) > 0
	})
	return roles.TakeAsTemplates(g.ctx, g.cluster, g.installer(), arrivals)
}

func (g *guard) installer() roles.Installer {
	return roles.Installer{Holder: g.Holder, OtherRoles: g.otherRoles()}
}

func (g *guard) hooks() (roles.Hooks, error) {
	hooks := roles.Hooks{Cluster: g.cluster, Holder: g.Holder, OtherRoles: g.otherRoles(), Shared: g.sharedHooks, Timeout: g.Timeout}
	current := cmp.Or(g.admitted, g.history.Last())
	if current == nil {
		return hooks, nil
	}
	templates, err := g.objectsOf(current)
	hooks.Templates = kube.RefsOf(templates)
	return hooks, err
}

func (g *guard) PrepareHook(hook *kube.Object) (isWritten bool, err error) {
	hooks, err := g.hooks()
	if err != nil {
		return false, err
	}
	return hooks.Prepare(g.ctx, hook)
}

func (g *guard) HookCreated(ref kube.Ref) { g.HooksMade = kube.Union(g.HooksMade, []kube.Ref{ref}) }

func (g *guard) DeleteHooks(refs []kube.Ref) (left []kube.Ref, err error) {
	hooks, err := g.hooks()
	if err != nil {
		return nil, err
	}
	kept, err := hooks.Delete(g.ctx, named(refs))
	g.warnings = append(g.warnings, kept.Warnings()...)
	if err == nil {
		g.HooksMade = kube.Without(g.HooksMade, kube.Without(refs, kept.Refs()))
	}
	return kept.Refs(), err
}

// removeCustomHooks deletes the custom resources that hooks have made, while their controller still runs, and returns them.
func (g *guard) removeCustomHooks(templates []kube.Ref) ([]kube.Ref, error) {
	hooks, err := g.hooks()
	if err != nil {
		return nil, err
	}
	made := kube.Without(kube.Union(g.HooksMade, hooks.OtherRoles.Hooks), templates)
	custom := slices.DeleteFunc(made, func(ref kube.Ref) bool { return !ref.IsCustom() })
	removable, err := hooks.PreviewRemoval(g.ctx, custom)
	if err != nil {
		return nil, err
	}
	// removeHooks tells of those that stay.
	_, err = hooks.Remove(g.ctx, preview.DeletedBy(removable))
	return preview.DeletedBy(removable), err
}

// removeHooks deletes the objects that hooks have made. It comes last in an uninstall, after the delete hooks have run.
func (g *guard) removeHooks(templates []kube.Ref) error {
	hooks, err := g.hooks()
	if err != nil {
		return err
	}
	made := kube.Union(g.HooksMade, hooks.OtherRoles.Hooks)
	left, err := hooks.Remove(g.ctx, kube.Without(made, templates))
	if len(left) > 0 {
		g.warnings = append(g.warnings, "objects of the chart's hooks stay; delete them yourself if nothing needs them\n  "+strings.Join(left, "\n  "))
	}
	return err
}

// hookEffects tells what the hooks that run for an operation, such as "upgrade", do to objects that exist.
func (g *guard) hookEffects(revision *engine.Revision, operation string) (effects []preview.Effect, err error) {
	if g.DisableHooks {
		return nil, nil
	}
	templates, err := g.objectsOf(revision)
	if err != nil {
		return nil, err
	}
	hooks := roles.Hooks{Cluster: g.cluster, Holder: g.Holder, OtherRoles: g.otherRoles(), Templates: kube.RefsOf(templates)}
	for _, hook := range revision.Hooks() {
		if len(hook.EventsOf(operation)) == 0 {
			continue
		}
		for _, ref := range g.placed([]*kube.Object{hook.Object}) {
			effect, err := hooks.PreviewRun(g.ctx, ref, roles.HookPolicy{Before: hook.DeletedBefore, After: hook.DeletedAfter})
			if err != nil && !apierrors.IsForbidden(err) {
				return nil, err
			}
			if effect != nil {
				effects = append(effects, *effect)
			}
		}
	}
	return effects, nil
}
