package dns

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/claims"
	"github.com/capt-project/terraform-provider-capt/internal/dns"
)

// placeOf tells the zones of one name apart as far as a plan can.
func placeOf(request dns.Request) string {
	return "zone " + strings.ToLower(strings.TrimSuffix(request.ZoneHint, "."))
}

// giverOf stands in for a holder's id, which a record set does not have.
func giverOf(place string, key dns.Key) string { return "dns " + place + " " + key.String() }

func nameOf(key dns.Key, value string) string { return key.String() + " " + value }

// wantsOf returns the values that a request names. Two resources may name one set if they merge or agree.
func (r Resource) wantsOf(request dns.Request, set dns.Set) (wants []claims.Want) {
	if request.DryRun {
		return nil
	}
	if request.OnConflict != dns.Merge {
		wants = append(wants, claims.Want{Name: set.String(), Title: "it", Content: fmt.Sprintf("%d %q", r.DNS.TTL(set.TTL), set.Values)})
	}
	for _, value := range set.Values {
		wants = append(wants, claims.Want{Name: nameOf(set.Key, value), Shared: true})
	}
	return wants
}

// planDrops records the claimed values that kept does not have.
func (r Resource) planDrops(request dns.Request, held []dns.Claim, kept dns.Set) {
	for _, claim := range held {
		var names []string
		for _, value := range claim.Values {
			if claim.Key != kept.Key || !slices.Contains(kept.Values, value) {
				names = append(names, nameOf(claim.Key, value))
			}
		}
		if len(names) > 0 {
			r.Run.PlanDrop(giverOf(placeOf(request), claim.Key), placeOf(request), names)
		}
	}
}

// withMoves lets the request see which values the plan moves between resources, under the hint that it has or had.
func (r Resource) withMoves(request, prior dns.Request) dns.Request {
	request.Moving = func(key dns.Key, value string) bool {
		return r.Run.Offers(giverOf(placeOf(request), key), nameOf(key, value)) || r.Run.Offers(giverOf(placeOf(prior), key), nameOf(key, value))
	}
	return request
}

func (r Resource) discardNotes(request dns.Request, held []dns.Claim) {
	for _, claim := range held {
		r.Run.DiscardNote(giverOf(placeOf(request), claim.Key))
	}
}
