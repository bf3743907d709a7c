package roles

import (
	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// Installer tells package objects how Helm treats the objects of one release.
type Installer struct {
	Holder     ownership.Holder
	OtherRoles OtherRoles
}

// Intent returns an intent for the release that wants no object yet.
func (in Installer) Intent() objects.Intent {
	return objects.Intent{Holder: in.Holder, Installer: in, Namespace: in.Holder.Installation.Namespace}
}

// Name is what messages call the installer.
func (Installer) Name() string { return "Helm" }

// Selector matches the objects of all releases.
func (Installer) Selector() string { return installers.ManagedByLabel + "=Helm" }

// MarkKeys returns the annotations in which Helm names a release.
func (Installer) MarkKeys() []string {
	return []string{installers.ReleaseNameKey, installers.ReleaseNamespaceKey}
}

// HasMarked tells whether those annotations name this release.
func (in Installer) HasMarked(live *kube.Object) bool {
	return installers.Of(live) == in.Holder.Installation
}

// Accepts is Helm's check of an existing object. One that only changes its role is given the marks before that check.
func (in Installer) Accepts(live *kube.Object) bool {
	return in.HasMarked(live) || in.onlyChangesRole(live)
}

// ReasonToKeep says why Helm would never delete an object: it asks to be kept, or has been in crds/.
func (in Installer) ReasonToKeep(live *kube.Object) string {
	switch {
	case installers.IsKept(live):
		return "has " + installers.ResourcePolicyKey + ": keep"
	case wasInCRDs(live), in.OtherRoles.hadInCRDs(live):
		return "has been in the chart's crds/"
	}
	return ""
}

// MayGoWithContainer is true under Helm's keep policy, which asks only that the object itself is not deleted.
func (Installer) MayGoWithContainer(live *kube.Object) bool { return installers.IsKept(live) }

// CopyMarks keeps the mark of crds/ through a force_update, which replaces all annotations.
func (Installer) CopyMarks(want, live *kube.Object) {
	if wasInCRDs(live) {
		kube.Annotate(want, map[string]string{crdsKey: kube.Annotation(live, crdsKey)})
	}
}
