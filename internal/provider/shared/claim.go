package shared

import (
	"github.com/capt-project/terraform-provider-capt/internal/claims"
)

// planned is the private state that a plan writes. Terraform hands it to the second plan of a replacement, and that of
// a create to the Delete of the instance that the create replaces.
type planned struct {
	// Claimant tells this resource's claims from those of others. It is new in every process.
	Claimant string `json:"claimant"`
	// Successor is set by the plan of a create.
	Successor *Successor `json:"successor,omitempty"`
}

// Successor is the create that follows a Delete.
type Successor struct {
	Place string `json:"place"`
	// Wants is nil if the plan does not know.
	Wants []string `json:"wants"`
}

// SuccessorIn returns, in a Delete, the create that replaces the instance, or nil.
func SuccessorIn(d Decoder, store PrivateStore) *Successor {
	return load[planned](d, store, plannedKey).Successor
}

// ClaimantIn returns the id under which Claim has recorded a resource's wants.
func ClaimantIn(d Decoder, store PrivateStore) string {
	return load[planned](d, store, plannedKey).Claimant
}

// Claim records what a resource's plan wants, and refuses what another resource has claimed. wants is nil if it is not known.
func (s *Services) Claim(d Decoder, store PrivateStore, place string, wants []claims.Want, isCreate bool) error {
	plan := planned{Claimant: s.Run.Claimant(load[planned](d, store, plannedKey).Claimant)}
	if isCreate {
		plan.Successor = &Successor{Place: place}
	}
	if isCreate && wants != nil {
		plan.Successor.Wants = claims.Names(wants)
	}
	save(d, store, plannedKey, plan)
	return s.Run.Claim(plan.Claimant, place, wants)
}
