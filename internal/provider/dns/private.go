package dns

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// record is the private state of both resources. It is part of the state format.
type record struct {
	// Holdings are those of capt_dns_record_set, and Sets those of capt_dns_records by its keys.
	Holdings []dns.Holding            `json:"claims,omitempty"`
	Sets     map[string][]dns.Holding `json:"sets,omitzero"`
}

func loadRecord(d shared.Decoder, store shared.PrivateStore) *record {
	return shared.LoadPrivate[record](d, store)
}

// all returns the holdings of either resource.
func (r *record) all() []dns.Holding {
	return slices.Concat(r.Holdings, slices.Concat(slices.Collect(maps.Values(r.Sets))...))
}

// The Delete of a create that failed gets, in place of its own private state, the one that was planned for its
// successor. So its refresh, which is the last call that has its holdings, leaves them with the plans of creates.

// successorKey is the entry of a create's planned private state that has a successor.
const successorKey = "capt_dns_successor"

// successor is what the plan of a create tells the Delete of the instance that it replaces.
type successor struct {
	// Values are those that the create wants, by the names of their sets.
	Values   map[string][]string `json:"values"`
	HandOver []dns.Key           `json:"hand_over"`
	// FailedCreates has the holdings of all that were refreshed, by their ids: a create cannot tell which it replaces.
	FailedCreates map[string][]dns.Holding `json:"failed_creates"`
}

// holdingsOfFailedCreate returns what passOnFailedCreates has left for a Delete.
func (r Resource) saveSuccessor(d shared.Decoder, in intent, store shared.PrivateStore) {
	next := successor{Values: map[string][]string{}, HandOver: in.request.HandOver, FailedCreates: r.DNS.Pending()}
	for key, set := range in.wanted {
		if !in.request.DryRun {
			next.Values[key.String()] = set.Values
		}
	}
	encoded, _ := json.Marshal(next) // It has only strings and flags.
	d.Add(store.SetKey(d.Ctx, successorKey, encoded))
}

// successorIn returns, in a Delete, the create that replaces the instance, or nil if there is none.
func successorIn(d shared.Decoder, store shared.PrivateStore) (next *successor) {
	stored, diags := store.GetKey(d.Ctx, successorKey)
	d.Add(diags)
	_ = json.Unmarshal(stored, &next) // There may be none.
	return next
}

// clearSuccessor undoes what a replacement that failed has left in state.
func clearSuccessor(d shared.Decoder, store shared.PrivateStore) {
	d.Add(store.SetKey(d.Ctx, successorKey, nil))
}
