// Package roles deals with the three roles that an object can have in a chart: template, hook, or part of crds/. Helm
// keeps track only of templates, and so deletes or refuses an object that merely changes its role.
package roles

import (
	"context"
	"fmt"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
)

// The annotations that record an object's role. They are part of the state format.
const (
	// hookKey names the release whose hook has created an object.
	hookKey = "capt.terraform/hook"
	// sharedHookKey is on a hook's object that has taken the place of somebody else's.
	sharedHookKey = "capt.terraform/hook-shared"
	// crdsKey names the last release that had an object in crds/.
	crdsKey = "capt.terraform/crds"
)

// OtherRoles names what the records of a release show outside its templates. It stands in for the marks that objects
// lack if another tool, or an earlier version of ours, has made them.
type OtherRoles struct{ Hooks, CRDs []kube.Ref }

func (r OtherRoles) hadInCRDs(live *kube.Object) bool {
	return kube.SetOf(r.CRDs).Has(kube.RefOf(live))
}

func wasInCRDs(live *kube.Object) bool { return kube.Annotation(live, crdsKey) != "" }

// onlyChangesRole tells whether an object that is new to a release's templates has been the release's all along.
func (in Installer) onlyChangesRole(live *kube.Object) bool {
	if installers.IsMarked(live) || in.Holder.Rival(live) != "" {
		return false
	}
	release := in.Holder.Installation.String()
	if maker := kube.Annotation(live, hookKey); maker != "" {
		return maker == release
	}
	wasHook := installers.IsHook(live) && kube.SetOf(in.OtherRoles.Hooks).Has(kube.RefOf(live))
	return wasHook || kube.Annotation(live, crdsKey) == release || in.OtherRoles.hadInCRDs(live)
}

// TakeAsTemplates gives Helm's marks to those of the objects that only change their role. Helm looks for the marks
// before it writes anything.
func TakeAsTemplates(ctx context.Context, cluster objects.Cluster, in Installer, refs []kube.Ref) error {
	for _, ref := range refs {
		err := kube.WhileContended(func() error {
			live, err := cluster.Get(ctx, ref)
			if live == nil || !in.onlyChangesRole(live) {
				return err
			}
			objects.LogDecision(ctx, ref.String(), "adopt", "has become one of the chart's templates")
			marks := kube.NewObject(ref, nil)
			in.Holder.Installation.Mark(marks)
			if in.OtherRoles.hadInCRDs(live) {
				kube.Annotate(marks, map[string]string{crdsKey: in.Holder.Installation.String()})
			}
			_, err = cluster.PatchIfUnchanged(ctx, live, input.Merge(marks.Object, kube.AnnotationPatch(installers.HookKeys, nil)))
			return err
		})
		if err != nil {
			return fmt.Errorf("taking %s over as a template: %w", ref, err)
		}
	}
	return nil
}
