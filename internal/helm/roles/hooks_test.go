package roles

import (
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

// hooksOver returns the hooks of the release in a cluster that has one object.
func hooksOver(live *kube.Object) (Hooks, *kubetest.Cluster) {
	cluster := kubetest.NewCluster(live)
	return Hooks{Cluster: cluster, Holder: release, Shared: map[kube.Ref]bool{}}, cluster
}

func TestWhatAHooksPolicyDeletes(t *testing.T) {
	for name, c := range map[string]struct {
		annotations       string
		deleted, isShared bool
		refusal           string
	}{
		"made by the hook":   {annotations: ofHook, deleted: true},
		"there before":       {deleted: true, isShared: true},
		"a former template":  {annotations: ofRelease},
		"once in crds/":      {annotations: ofHook + ofCRDs},
		"another resource's": {annotations: ofManifests, refusal: "belongs to"},
	} {
		live := annotated(t, "Service", c.annotations)
		ref := kube.RefOf(live)
		hooks, cluster := hooksOver(live)
		effect, err := hooks.PreviewRun(t.Context(), ref, HookPolicy{Before: true})
		if err != nil || (effect != nil) != c.deleted {
			t.Errorf("%s: the preview has %v, %v", name, effect, err)
		}
		_, err = hooks.Delete(t.Context(), []kube.Ref{ref})
		kubetest.WantError(t, name, err, c.refusal)
		if deleted := cluster.Objects[ref] == nil; deleted != c.deleted {
			t.Errorf("%s: deleted is %t", name, deleted)
		}
		next := annotated(t, "Service", "")
		if _, err := hooks.Prepare(t.Context(), next); err != nil || (kube.Annotation(next, sharedHookKey) != "") != c.isShared {
			t.Errorf("%s: the next object has %v, %v", name, next.GetAnnotations(), err)
		}
	}
}

func TestUninstallRemovesJustTheHookObjectsThatItsPreviewNames(t *testing.T) {
	for annotations, goes := range map[string]bool{ofHook: true, ofHook + kept: false, "": false} {
		live := annotated(t, "Service", annotations)
		refs := []kube.Ref{kube.RefOf(live)}
		hooks, cluster := hooksOver(live)
		effects, previewErr := hooks.PreviewRemoval(t.Context(), refs)
		left, err := hooks.Remove(t.Context(), refs)
		if err != nil || previewErr != nil {
			t.Fatal(err, previewErr)
		}
		if (len(effects) == 1) != goes || (len(cluster.Objects) == 0) != goes || (len(left) == 0) != goes {
			t.Errorf("%s: previewed %v, left %q", annotations, effects, left)
		}
	}
}

func TestHookThatBecomesATemplateGetsHelmsMarks(t *testing.T) {
	for annotations, isTaken := range map[string]bool{ofHook + "helm.sh/hook: pre-install": true, "helm.sh/hook: pre-install": false} {
		live := annotated(t, "Service", annotations)
		cluster := kubetest.NewCluster(live)
		err := TakeAsTemplates(t.Context(), cluster, Installer{Holder: release}, []kube.Ref{kube.RefOf(live)})
		after := cluster.Objects[kube.RefOf(live)]
		if err != nil || release.Holds(after) != isTaken || installers.IsHook(after) == isTaken {
			t.Errorf("%s: got %v, %v", annotations, after.GetAnnotations(), err)
		}
	}
}

func TestHooksNamespaceStaysForAWantedObject(t *testing.T) {
	namespace := annotated(t, "Namespace", ofHook)
	template := kube.NewObject(kube.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace.GetName(), Name: "a"}, nil)
	kube.Annotate(template, map[string]string{ownership.OwnerKey: "them"})
	hooks := Hooks{Cluster: kubetest.NewCluster(namespace, template), Holder: release, Shared: map[kube.Ref]bool{}}
	left, err := hooks.Delete(t.Context(), []kube.Ref{kube.RefOf(namespace)})
	if err != nil || len(left) != 1 {
		t.Fatal(left, err)
	}
}
