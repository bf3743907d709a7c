package dns

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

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

// failedCreatesKey is the entry of a planned private state that has those holdings, by the ids of their resources.
const failedCreatesKey = "capt_failed_creates"

// failedCreate is one of them.
type failedCreate struct {
	ID       string        `json:"id"`
	Holdings []dns.Holding `json:"holdings"`
}

// offerToSuccessor is for the refresh of a resource that is pending, as a create that failed is.
func (r Resource) offerToSuccessor(id types.String, request dns.Request, held []dns.Holding) {
	r.planDrops(request, held, dns.Set{})
	line, _ := json.Marshal(failedCreate{ID: id.ValueString(), Holdings: held}) // It has only strings and flags.
	r.Run.Post(failedCreatesKey, string(line))
}

// passOnFailedCreates is for the plan of a create, which cannot tell which of them it replaces.
func (r Resource) passOnFailedCreates(d shared.Decoder, store shared.PrivateStore) {
	if lines := r.Run.Postings(failedCreatesKey).Current; len(lines) > 0 {
		d.Add(store.SetKey(d.Ctx, failedCreatesKey, []byte("["+strings.Join(lines, ",")+"]")))
	}
}

// holdingsOfFailedCreate returns what passOnFailedCreates has left for a Delete.
func holdingsOfFailedCreate(d shared.Decoder, id types.String, store shared.PrivateStore) (held []dns.Holding) {
	stored, diags := store.GetKey(d.Ctx, failedCreatesKey)
	d.Add(diags)
	var all []failedCreate
	_ = json.Unmarshal(stored, &all) // There may be none.
	for _, failed := range all {
		if failed.ID == id.ValueString() {
			held = append(held, failed.Holdings...)
		}
	}
	return held
}
