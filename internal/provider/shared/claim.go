package shared

import (
	"encoding/json"

	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
)

// Planned is the private state that a plan writes. Terraform hands it to the second plan of a replacement, and that of
// a create to the Delete of the instance that the create replaces.
type Planned struct {
	// Claimant tells this resource's claims from those of others. It is new in every process.
	Claimant string `json:"claimant"`
	// Successor is set by the plan of a create.
	Successor *Successor `json:"successor,omitempty"`
}

// Successor is the create that follows a Delete.
type Successor struct {
	ClusterAddress string `json:"place"`
	// Wants is nil if the plan does not know.
	Wants []string `json:"wants"`
	// HandOver is the configuration's, of which state knows nothing yet.
	HandOver []string `json:"hand_over,omitempty"`
	// Undecided is set if the replacement is only for a name that is not known yet.
	Undecided *claims.Undecided `json:"undecided,omitempty"`
	// Inputs is the kind's own account of the chart or the files that the plan has seen.
	Inputs json.RawMessage `json:"inputs,omitempty"`
}

// SuccessorIn returns, in a Delete, the create that replaces the instance, or nil.
func SuccessorIn(d Decoder, store PrivateStore) *Successor {
	return load[Planned](d, store, plannedKey).Successor
}

// StartPlan returns the id under which a resource's plan claims, and clears what earlier plans have written.
func (s *Services) StartPlan(d Decoder, store PrivateStore) (claimant string) {
	claimant = s.Run.Claimant(load[Planned](d, store, plannedKey).Claimant)
	SavePlanned(d, store, Planned{Claimant: claimant})
	return claimant
}

// SavePlanned replaces what the plan has written.
func SavePlanned(d Decoder, store PrivateStore, planned Planned) { save(d, store, plannedKey, planned) }
