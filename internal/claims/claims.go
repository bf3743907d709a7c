// Package claims tells the resources of one state apart. They share an origin, so the marks in a cluster cannot show
// that two of them name one thing, or that a thing moves from one to another. Their plans can.
package claims

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"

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
}

// NameOf identifies an object whose scope is known, whatever its API version.
func NameOf(ref kube.Ref) string {
	identity := ref.Identity()
	return fmt.Sprintf("%s/%s/%s/%s", identity.APIVersion, identity.Kind, identity.Namespace, identity.Name)
}

// NamesOf is NameOf for each.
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
		namespaced, clusterWide := ref, ref
		namespaced.Namespace, clusterWide.Namespace = cmp.Or(ref.Namespace, "default"), ""
		without := WantOf(clusterWide)
		without.Shared = without.Shared || !isClusterWide[ref.GroupVersionKind().GroupKind()]
		wants = append(wants, Want{Name: NameOf(namespaced), Title: ref.String(), Shared: ref.IsNamespace()}, without)
	}
	return wants
}

type claim struct {
	Want
	place, claimant string
}

type drop struct{ place, giver string }

// Run is what one process of the provider has planned and applied. Terraform starts one for a plan and another for
// its apply, so what the apply must know of the plan goes through notes.
type Run struct {
	mu    sync.Mutex
	notes *notes
	// claimantPrefix tells the claimants of this process from those that an earlier one left in private state.
	claimantPrefix string
	claims         map[string][]claim
	drops          map[string][]drop
	// offers has, by giver, the names that it drops and another resource wants.
	offers     map[string][]string
	applying   map[string]map[string]bool
	destroying map[string]bool
	handedOver []Unfinished
	topics     map[string]*topic
	refreshed  map[string]bool
}

// NewRun returns a run that keeps its notes in folder. It does no I/O.
func NewRun(folder, command string) *Run {
	return &Run{
		notes: newNotes(folder, command), claimantPrefix: rand.Text()[:8],
		claims: map[string][]claim{}, drops: map[string][]drop{}, offers: map[string][]string{},
		applying: map[string]map[string]bool{}, destroying: map[string]bool{}, topics: map[string]*topic{}, refreshed: map[string]bool{},
	}
}

// Claimant returns the id under which a resource claims: the one that it has, if that is of this process.
func (r *Run) Claimant(earlier string) string {
	if strings.HasPrefix(earlier, r.claimantPrefix) {
		return earlier
	}
	return r.claimantPrefix + rand.Text()[:12]
}

func mayBeSame(a, b string) bool { return a == b || a == Unknown || b == Unknown }

// Claim records what a resource's plan wants in a place. If another resource has claimed any of it, it records nothing.
func (r *Run) Claim(claimant, place string, wants []Want) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, want := range wants {
		for _, other := range r.claims[want.Name] {
			compatible := want.Shared || other.Shared || want.Content != "" && want.Content == other.Content
			if !compatible && other.claimant != claimant && other.place == place && place != Unknown {
				return fmt.Errorf("%s is also named by another resource of this configuration; name it in only one", want.Title)
			}
		}
	}
	var givers []string
	for _, want := range wants {
		r.claims[want.Name] = append(r.claims[want.Name], claim{want, place, claimant})
		for _, dropped := range r.drops[want.Name] {
			if mayBeSame(dropped.place, place) {
				r.offers[dropped.giver] = append(r.offers[dropped.giver], want.Name)
				givers = append(givers, dropped.giver)
			}
		}
	}
	for _, giver := range slices.Compact(slices.Sorted(slices.Values(givers))) {
		r.notes.add(giver, r.offers[giver])
	}
	return nil
}

// PlanDrop records that a plan has giver let go of things, or may have.
func (r *Run) PlanDrop(giver, place string, names []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drop(giver, place, names)
	r.notes.add(giver, r.offers[giver])
}

// StartDestroying is PlanDrop for a destroy, which the apply does not plan again.
func (r *Run) StartDestroying(giver, place string, names []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drop(giver, place, names)
	r.destroying[giver] = true
}

func (r *Run) drop(giver, place string, names []string) {
	for _, name := range names {
		r.drops[name] = append(r.drops[name], drop{place, giver})
		if slices.ContainsFunc(r.claims[name], func(c claim) bool { return mayBeSame(c.place, place) }) {
			r.offers[giver] = append(r.offers[giver], name)
		}
	}
}

// Offers tells whether giver lets go of a thing that another resource wants, by this process or by any plan that it
// may be applying.
func (r *Run) Offers(giver, name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	planned := cmp.Or(r.notes.read(giver), new(note))
	isOffered := slices.Contains(r.offers[giver], name) || slices.Contains(planned.Lines, name)
	// A destroy cannot put anything off to its next apply, so it heeds no other plan where its own is at hand.
	knowsItsPlan := r.destroying[giver] && planned.Command == r.notes.command
	mayBeOffered := !knowsItsPlan && slices.Contains(planned.Earlier, name)
	return (isOffered || mayBeOffered) && !r.applying[giver][name]
}

// NoteRefresh records that a holder was refreshed, which shows that this process serves a plan.
func (r *Run) NoteRefresh(holder string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refreshed[holder] = true
}

// WasRefreshed tells whether NoteRefresh was called.
func (r *Run) WasRefreshed(holder string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.refreshed[holder]
}
