package claims

import (
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
)

// StartApplying records that a holder is applied in this process, and what it wants.
func (r *Run) StartApplying(holder string, wants []Want) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.applying[holder] = map[string]bool{}
	for _, want := range wants {
		r.applying[holder][want.Name] = true
	}
}

// Peers returns the run as package objects asks it.
func (r *Run) Peers() objects.Peers { return peers{r} }

type peers struct{ run *Run }

func (p peers) IsApplying(holder string) bool {
	p.run.mu.Lock()
	defer p.run.mu.Unlock()
	return p.run.applying[holder] != nil
}

func (p peers) Keeps(holder string, ref kube.Ref) bool {
	p.run.mu.Lock()
	defer p.run.mu.Unlock()
	return p.run.applying[holder][NameOf(ref)]
}

func (p peers) IsInState(holder string) bool {
	p.run.mu.Lock()
	defer p.run.mu.Unlock()
	return p.run.inState[holder]
}

// Unfinished is a failed create on its way from the destroy of its tainted resource to the create that replaces it.
type Unfinished struct {
	// Type is the resource's type, and Holder its id.
	Type, Holder, ClusterAddress string
	Holdings                     []kube.Ref
	// For names all that the successor wants. It is nil if its plan did not know.
	For []string
}

// isFor tells whether a create that wants these things is the successor. Sharing a Namespace is no sign of that.
func (u Unfinished) isFor(wanted []string) bool {
	if u.For != nil {
		return slices.Equal(u.For, wanted)
	}
	return slices.ContainsFunc(u.Holdings, func(ref kube.Ref) bool { return !ref.IsNamespace() && slices.Contains(wanted, NameOf(ref)) })
}

// HandOver keeps an unfinished create for its successor.
func (r *Run) HandOver(unfinished Unfinished) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.handedOver = append(r.handedOver, unfinished)
	// Until then, nobody else may take it for given up.
	r.applying[unfinished.Holder] = map[string]bool{}
}

// TakeOver returns the unfinished create that was handed over to a create that wants these things.
func (r *Run) TakeOver(resourceType, address string, wants []Want) (Unfinished, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	names := Names(wants)
	at := slices.IndexFunc(r.handedOver, func(u Unfinished) bool {
		return u.Type == resourceType && u.ClusterAddress == address && u.isFor(names)
	})
	if at < 0 {
		return Unfinished{}, false
	}
	found := r.handedOver[at]
	r.handedOver = slices.Delete(r.handedOver, at, at+1)
	return found, true
}

// Names returns the name of each want.
func Names(wants []Want) []string {
	names := make([]string, len(wants))
	for i, want := range wants {
		names[i] = want.Name
	}
	return names
}
