// Package roles deals with the three roles that an object can have in a chart: template, hook, or part of crds/. Helm
// keeps track only of templates, and so deletes or refuses an object that merely changes its role.
package roles

import (
	"context"
	"fmt"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// OtherRoles names what the records of a release show outside its templates. It stands in for the marks that objects
// lack if another tool, or an earlier version of ours, has made them.
type OtherRoles struct{ Hooks, CRDs []kube.Ref }

func (r OtherRoles) hadInCRDs(live *kube.Object) bool {
	return kube.SetOf(r.CRDs).Has(kube.RefOf(live))
}

func wasInCRDs(live *kube.Object) bool { return kube.Annotation(live, ownership.CRDsKey) != "" }

// onlyChangesRole tells whether an object that is new to a release's templates has been the release's all along.
func (in Installer) onlyChangesRole(live *kube.Object) bool {
	if ownership.HasHelmMarks(live) || in.Holder.Rival(live) != "" {
		return false
	}
	release := in.Holder.Release.String()
	if maker := kube.Annotation(live, ownership.HookKey); maker != "" {
		return maker == release
	}
	wasHook := ownership.IsHook(live) && kube.SetOf(in.OtherRoles.Hooks).Has(kube.RefOf(live))
	return wasHook || kube.Annotation(live, ownership.CRDsKey) == release || in.OtherRoles.hadInCRDs(live)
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
			ownership.AddHelmMarks(marks, in.Holder.Release)
			if in.OtherRoles.hadInCRDs(live) {
				kube.Annotate(marks, map[string]string{ownership.CRDsKey: in.Holder.Release.String()})
			}
			_, err = cluster.PatchIfUnchanged(ctx, live, input.Merge(marks.Object, kube.AnnotationPatch(ownership.HelmHookKeys, nil)))
			return err
		})
		if err != nil {
			return fmt.Errorf("taking %s over as a template: %w", ref, err)
		}
	}
	return nil
}
