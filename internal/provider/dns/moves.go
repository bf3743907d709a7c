package dns

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/claims"
	"github.com/capt-project/terraform-provider-capt/internal/dns"
)

// This file tells package dns what the plans of a state do with a name, which is all that it has in place of marks.

// placeOf tells the zones of one name apart as far as a plan can.
func placeOf(request dns.Request) string {
	return "zone " + strings.ToLower(strings.TrimSuffix(request.ZoneHint, "."))
}

func topicOf(name string) string { return "dns " + name }

// posting is one line on a name's topic.
type posting struct {
	Want *dns.Want    `json:"want,omitempty"`
	Drop *dns.Holding `json:"drop,omitempty"`
}

func (r Resource) post(name string, p posting) {
	line, _ := json.Marshal(p) // It has only strings and flags.
	r.Run.Post(topicOf(name), string(line))
}

// claimsOf returns what a request must have to itself. Two resources may name one set if they merge or agree.
func (r Resource) claimsOf(request dns.Request, set dns.Set, title string) []claims.Want {
	if request.DryRun || request.OnConflict == dns.Merge {
		return nil
	}
	return []claims.Want{{Name: set.String(), Title: title, Content: fmt.Sprintf("%d %q", r.DNS.TTL(set.TTL), set.Values)}}
}

// planWant tells the other resources of a set that is wanted.
func (r Resource) planWant(request dns.Request, set dns.Set) {
	if !request.DryRun {
		r.post(set.Name, posting{Want: &dns.Want{Key: set.Key, Values: set.Values, ZoneHint: request.ZoneHint}})
	}
}

// renewNote keeps a set that has work from going by what only an earlier plan gave up.
func (r Resource) renewNote(name string) {
	if r.Run.HasNote(topicOf(name)) {
		r.Run.Publish(topicOf(name))
	}
}

// planDrops records the held values that kept does not have.
func (r Resource) planDrops(request dns.Request, held []dns.Holding, kept dns.Set) {
	for _, holding := range held {
		isKept := holding.Key == kept.Key
		if request.DryRun || request.Abandon && !isKept {
			continue
		}
		if isKept {
			holding.Values = slices.DeleteFunc(slices.Clone(holding.Values), func(value string) bool { return slices.Contains(kept.Values, value) })
		}
		if len(holding.Values) > 0 {
			r.post(holding.Key.Name, posting{Drop: &holding})
			r.Run.Publish(topicOf(holding.Key.Name))
		}
	}
}

// planWorkOn leaves the notes for the sets of an update. It may turn out to drop values that the plan does not know of,
// as when a set goes to another zone.
func (r Resource) planWorkOn(held []dns.Holding) {
	for _, holding := range held {
		r.Run.Publish(topicOf(holding.Key.Name))
	}
}

// withPlans lets a request see what the plans say.
func (r Resource) withPlans(request dns.Request) dns.Request {
	request.PlanOf = func(name string) dns.Plan { return planIn(r.Run.Postings(topicOf(name))) }
	return request
}

// forDestroy is withPlans for a request that can put nothing off, and so heeds no other plan where its own is at hand.
func (r Resource) forDestroy(request dns.Request) dns.Request {
	request.PlanOf = func(name string) dns.Plan {
		postings := r.Run.Postings(topicOf(name))
		if postings.ByThisCommand {
			postings.Earlier = nil
		}
		return planIn(postings)
	}
	// Protect has been heeded by then.
	request.Protect = false
	return request
}

func planIn(postings claims.Postings) dns.Plan {
	plan := dns.Plan{Known: postings.Planned}
	plan.Wants, plan.Drops = decodePostings(postings.Current)
	plan.EarlierWants, plan.EarlierDrops = decodePostings(postings.Earlier)
	return plan
}

func decodePostings(lines []string) (wants []dns.Want, drops []dns.Holding) {
	for _, line := range lines {
		var p posting
		_ = json.Unmarshal([]byte(line), &p) // What is damaged says nothing.
		if p.Want != nil {
			wants = append(wants, *p.Want)
		}
		if p.Drop != nil {
			drops = append(drops, *p.Drop)
		}
	}
	return wants, drops
}

func (r Resource) endNotes(held []dns.Holding) {
	for _, holding := range held {
		r.Run.DiscardNote(topicOf(holding.Key.Name))
	}
}
