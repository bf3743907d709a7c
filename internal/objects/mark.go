package objects

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Our annotations. They are part of the state format. A prefix is followed by a holder's id.
const (
	// ownerKey has the id of the object's holder, or a legacy mark. holdKey has the rest of the mark.
	ownerKey = "capt.terraform/owner"
	holdKey  = "capt.terraform/hold"
	// sharedHoldPrefix has the mark of one of a Namespace's holders.
	sharedHoldPrefix = holdKey + "-"
	// unfinishedPrefix is on the first object of a create until that has succeeded.
	unfinishedPrefix = "capt.terraform/unfinished-"
	// journalPrefix lists objects that were about to be written while state did not have them.
	journalPrefix = "capt.terraform/journal-"
	// ledgerPrefix has the fields that a patch has set.
	ledgerPrefix = "capt.terraform/patch-"
	// adoptedKey is on an object that a release's install took over and did not create.
	adoptedKey = "capt.terraform/adopted"

	// unclaimed is the legacy mark of a create that failed. Any resource may take such an object.
	unclaimed = "unclaimed"
)

// Helm's marks.
const (
	releaseNameKey      = "meta.helm.sh/release-name"
	releaseNamespaceKey = "meta.helm.sh/release-namespace"
	resourcePolicyKey   = "helm.sh/resource-policy"
	managedByLabel      = "app.kubernetes.io/managed-by"
)

// mark says who holds an object.
type mark struct {
	ID string `json:"-"`
	// Origin is empty in a legacy mark.
	Origin string `json:"origin"`
	// Digest covers the text that was applied.
	Digest string `json:"digest,omitempty"`
	// From is the holder of the same origin that had the object before. It may take it back.
	From string `json:"from,omitempty"`
	// Adopted means that the object was somebody else's before.
	Adopted bool `json:"adopted,omitempty"`
	// First is the first object of the create that wrote this one, which tells whether that create finished.
	First *kube.Ref `json:"first,omitempty"`
}

func (m mark) isLegacy() bool { return m.ID == unclaimed || strings.Contains(m.ID, "/") }

func (m mark) String() string {
	if m.Origin == "" {
		return m.ID
	}
	return fmt.Sprintf("holder %s of %s", m.ID, m.Origin)
}

// keys returns the annotations that the mark takes up on an object.
func (m mark) keys(ref kube.Ref) []string {
	switch {
	case m.isLegacy() && ref.IsNamespace():
		return []string{ownerKey}
	case ref.IsNamespace():
		return []string{sharedHoldPrefix + m.ID}
	}
	return []string{ownerKey, holdKey}
}

func (m mark) annotations(ref kube.Ref) map[string]string {
	switch {
	case m.isLegacy():
		return map[string]string{ownerKey: m.ID}
	case ref.IsNamespace():
		return map[string]string{sharedHoldPrefix + m.ID: encode(m)}
	}
	return map[string]string{ownerKey: m.ID, holdKey: encode(m)}
}

// marksOn returns the marks on a live object. Only a Namespace has more than one.
func marksOn(live *kube.Object) (marks []mark) {
	if id := kube.Annotation(live, ownerKey); id != "" {
		sole := mark{ID: id}
		if !sole.isLegacy() {
			sole = decode[mark](kube.Annotation(live, holdKey))
			sole.ID = id
		}
		marks = append(marks, sole)
	}
	if !kube.RefOf(live).IsNamespace() {
		return marks
	}
	holds := byHolder[mark](live, sharedHoldPrefix)
	for _, id := range slices.Sorted(maps.Keys(holds)) {
		hold := holds[id]
		hold.ID = id
		marks = append(marks, hold)
	}
	return marks
}

// HolderOf returns the id in an object's mark, or "" if it has none or a legacy one.
func HolderOf(live *kube.Object) string {
	if marks := marksOn(live); len(marks) == 1 && !marks[0].isLegacy() {
		return marks[0].ID
	}
	return ""
}

// unfinishedCreate is a create that has not succeeded.
type unfinishedCreate struct {
	Origin string `json:"origin"`
	// StaleAt is when it would have timed out.
	StaleAt time.Time `json:"stale_at"`
	// Continues names earlier unfinished creates whose objects this one has inherited.
	Continues []string `json:"continues,omitempty"`
}

// byHolder decodes the annotations that start with prefix, by the id that follows it.
func byHolder[T mark | unfinishedCreate | []kube.Ref](live *kube.Object, prefix string) map[string]T {
	found := map[string]T{}
	for key, value := range live.GetAnnotations() {
		if id, ok := strings.CutPrefix(key, prefix); ok {
			found[id] = decode[T](value)
		}
	}
	return found
}

func encode[T mark | unfinishedCreate | []kube.Ref](value T) string {
	encoded, _ := json.Marshal(value) // These types always encode.
	return string(encoded)
}

// decode gives the zero value for an annotation that somebody has damaged, which grants nothing to anybody.
func decode[T mark | unfinishedCreate | []kube.Ref](text string) (value T) {
	_ = json.Unmarshal([]byte(text), &value)
	return value
}

// releaseOf returns the release that Helm's marks name, or the zero value.
func releaseOf(live *kube.Object) ReleaseName {
	return ReleaseName{Namespace: kube.Annotation(live, releaseNamespaceKey), Name: kube.Annotation(live, releaseNameKey)}
}

// IsReleases tells whether an object has Helm's marks.
func IsReleases(object *kube.Object) bool { return releaseOf(object) != ReleaseName{} }

// MarkAsReleases gives an object the marks that Helm writes.
func MarkAsReleases(object *kube.Object, release ReleaseName) {
	kube.Label(object, map[string]string{managedByLabel: "Helm"})
	kube.Annotate(object, map[string]string{releaseNameKey: release.Name, releaseNamespaceKey: release.Namespace})
}

// IsKept tells whether an object asks Helm never to delete it.
func IsKept(object *kube.Object) bool {
	return strings.EqualFold(strings.TrimSpace(kube.Annotation(object, resourcePolicyKey)), "keep")
}

// managerOf names the tool, other than this provider and the release except, whose ownership mark an object has.
func managerOf(live *kube.Object, except ReleaseName) string {
	labels := live.GetLabels()
	release, fluxRelease := releaseOf(live), labels["helm.toolkit.fluxcd.io/name"]
	switch kustomization := labels["kustomize.toolkit.fluxcd.io/name"]; {
	case release != ReleaseName{} && release != except:
		return "Helm release " + release.String()
	case release != ReleaseName{}:
		return ""
	case kustomization != "":
		return "Flux's Kustomization " + kustomization
	case fluxRelease != "" && fluxRelease != except.Name:
		return "Flux's HelmRelease " + fluxRelease
	case kube.Annotation(live, "argocd.argoproj.io/tracking-id") != "":
		return "Argo CD"
	}
	return ""
}

// annotationPatch returns a merge patch that removes some annotations and sets others.
func annotationPatch(remove []string, set map[string]string) kube.Fields {
	annotations := kube.Fields{}
	for _, key := range remove {
		annotations[key] = nil
	}
	for key, value := range set {
		annotations[key] = value
	}
	return kube.Fields{"metadata": kube.Fields{"annotations": annotations}}
}
