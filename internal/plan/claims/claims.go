// Package claims tells the resources of one state apart. They share an origin, so the marks in a cluster cannot show
// that two of them name one thing, or that one deletes what another wants. The process that plans them all can.
package claims

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Unknown is the place of a thing whose cluster is not known yet. It may turn out to be any.
const Unknown = ""

// Want is one thing that a resource names.
type Want struct {
	// Name identifies the thing within its place, and Title does so for the user.
	Name, Title string
	// Shared things may have any number of claimants. Others may have several only if all give the same Content.
	Shared  bool
	Content string
	// Metadata has the labels and annotations of a Namespace, on which those who share it must agree.
	Metadata map[string]string
	// IsEdited means that the resource is new or its configuration has changed.
	IsEdited bool
}

// WithMetadata gives the wants of Namespaces the labels and annotations of their documents.
func WithMetadata(wants []Want, documents []*kube.Object, isEdited bool) []Want {
	byName := map[string]map[string]string{}
	for _, document := range documents {
		ref := kube.RefOf(document)
		if !ref.IsNamespace() {
			continue
		}
		metadata := map[string]string{}
		for key, value := range document.GetLabels() {
			metadata[fmt.Sprintf("label %q", key)] = value
		}
		for key, value := range document.GetAnnotations() {
			metadata[fmt.Sprintf("annotation %q", key)] = value
		}
		byName[NameOf(kube.NamespaceRef(ref.Name))] = metadata
	}
	for i, want := range wants {
		wants[i].Metadata = byName[want.Name]
		wants[i].IsEdited = isEdited
	}
	return wants
}

// conflictWith says why two resources cannot both have what they want, or is nil.
func (w Want) conflictWith(other Want) error {
	hasSameContent := w.Content != "" && w.Content == other.Content
	isCompatible := w.Shared || other.Shared || hasSameContent
	if !isCompatible {
		return fmt.Errorf("%s is also named by another resource of this configuration; name it in only one", w.Title)
	}
	// A disagreement that has been applied is for the apply to refuse, since a destroy starts with this plan.
	if !w.IsEdited && !other.IsEdited {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(w.Metadata)) {
		if theirs, isSet := other.Metadata[key]; isSet && theirs != w.Metadata[key] {
			return fmt.Errorf("%s gets another value for %s from another resource of this configuration; give both the same value, or set it in only one", w.Title, key)
		}
	}
	return nil
}

// NameOf identifies an object whose scope is known, whatever its API version.
func NameOf(ref kube.Ref) string {
	identity := ref.Identity()
	return fmt.Sprintf("%s/%s/%s/%s", identity.APIVersion, identity.Kind, identity.Namespace, identity.Name)
}

// NamesOf returns NameOf for each object.
func NamesOf(refs []kube.Ref) []string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = NameOf(ref)
	}
	return names
}

// WantOf is the want of an object whose scope is known.
func WantOf(ref kube.Ref) Want {
	return Want{Name: NameOf(ref), Title: ref.String(), Shared: ref.IsNamespace()}
}

// WantsOf returns what documents name. Without the cluster it is not known which kinds have namespaces, so each
// counts under both of the names that it may have. Objects that were placed before tell which kinds have none.
func WantsOf(documents []kube.Ref, placed ...kube.Ref) (wants []Want) {
	isClusterWide := map[schema.GroupKind]bool{}
	for _, ref := range placed {
		isClusterWide[ref.GroupVersionKind().GroupKind()] = ref.Namespace == ""
	}
	for _, ref := range documents {
		namespaced := ref
		clusterWide := ref
		namespaced.Namespace = cmp.Or(ref.Namespace, "default")
		clusterWide.Namespace = ""
		without := WantOf(clusterWide)
		without.Shared = without.Shared || !isClusterWide[ref.GroupVersionKind().GroupKind()]
		wants = append(wants, Want{Name: NameOf(namespaced), Title: ref.String(), Shared: ref.IsNamespace()}, without)
	}
	return wants
}

type claim struct {
	Want
	address, claimant string
}

// Claimant returns the id under which a resource claims: the one that it has, if that is of this process.
func (r *Run) Claimant(earlier string) string {
	if strings.HasPrefix(earlier, r.claimantPrefix) {
		return earlier
	}
	return r.claimantPrefix + rand.Text()[:12]
}

// Claim records what a resource's plan wants in a cluster. If another resource has claimed any of it, it fails and
// records nothing.
func (r *Run) Claim(claimant, address string, wants []Want) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, want := range wants {
		for _, other := range r.claims[want.Name] {
			if other.claimant == claimant || other.address != address || address == Unknown {
				continue
			}
			if err := want.conflictWith(other.Want); err != nil {
				return err
			}
		}
	}
	for _, want := range wants {
		r.claims[want.Name] = append(r.claims[want.Name], claim{want, address, claimant})
	}
	return nil
}
