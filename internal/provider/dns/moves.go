package dns

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// This file tells the run what the plan of either resource wants and drops, so that it can refuse a conflict.

// intent is one resource's plan.
type intent struct {
	claimant, subject string
	// request has the attributes that all of its sets share.
	request dns.Request
	// wanted has the sets that are known, and unknown those of which only the name is.
	wanted  map[dns.Key]dns.Set
	unknown map[dns.Key]bool
	// mayNameMore means that not all names are known.
	mayNameMore bool
	// due has the wanted sets that the apply writes.
	due []dns.Key
	// held has the holdings that the apply decides about. priorHint is the zone_hint that they were written under.
	held      []dns.Holding
	priorHint string
	isDestroy bool
}

func newIntent(claimant, subject string, request dns.Request) intent {
	return intent{claimant: claimant, subject: subject, request: request, wanted: map[dns.Key]dns.Set{}, unknown: map[dns.Key]bool{}}
}

// add takes in one set, as far as it is known.
func (in *intent) add(d shared.Decoder, m *model, isDue bool) {
	key, err := dns.ParseKey(m.FQDN.ValueString(), m.Type.ValueString())
	if err != nil {
		in.mayNameMore = true
		return
	}
	if set, err := m.request(d).Parse(); err == nil && m.isKnown(d.Ctx) {
		in.wanted[key] = set
	} else {
		in.unknown[key] = true
	}
	if isDue {
		in.due = append(in.due, key)
	}
}

// placeOf tells the zones of one name apart as far as a plan can without asking.
func placeOf(request dns.Request) string {
	return "zone " + strings.ToLower(strings.TrimSuffix(request.ZoneHint, "."))
}

// wants returns what the resource names, and of that what it must have to itself. Two may name one set if they merge or agree.
func (r Resource) wants(in intent) (wants []dns.Want, exclusive []claims.Want) {
	if in.request.DryRun {
		return nil, nil
	}
	for key, set := range in.wanted {
		wants = append(wants, dns.Want{Claimant: in.claimant, Key: key, Values: set.Values, ZoneHint: in.request.ZoneHint, OnConflict: in.request.OnConflict})
		if in.request.OnConflict != dns.Merge {
			exclusive = append(exclusive, claims.Want{Name: key.String(), Title: "DNS record " + key.String(), Content: fmt.Sprintf("%d %q", r.DNS.TTL(set.TTL), set.Values)})
		}
	}
	return wants, exclusive
}

// drops returns the held values that the apply deletes, or may.
func (r Resource) drops(d shared.Decoder, in intent) (drops []dns.Drop) {
	if in.request.DryRun {
		return nil
	}
	for _, holding := range in.held {
		set, keepsSet := in.wanted[holding.Key]
		if keepsSet && in.request.ZoneHint != in.priorHint {
			keepsSet = r.DNS.MayBeIn(d.Ctx, holding.Zone, holding.Key.Name, in.request.ZoneHint)
		}
		if keepsSet {
			holding = holding.Without(set.Values)
		}
		isLeft := slices.Contains(in.request.HandOver, holding.Key) || in.request.Abandon && !keepsSet
		// Under merge, an import owns only what it lists.
		isOthers := holding.Imported && keepsSet && in.request.OnConflict == dns.Merge
		if len(holding.Values) > 0 && !isLeft && !isOthers {
			drops = append(drops, dns.Drop{
				Claimant: in.claimant, Holding: holding, KeepsSet: keepsSet && set.Exists() || in.unknown[holding.Key],
				IsDestroy: in.isDestroy, IsUnsure: in.unknown[holding.Key] || in.mayNameMore && !keepsSet, HandOver: in.request.HandOver,
			})
		}
	}
	return drops
}

// checkAgainstOthers refuses conflicts and moves between this resource and the others, and writes the plan's report. It
// comes last in a plan.
func (r Resource) checkAgainstOthers(d shared.Decoder, in intent) {
	wants, exclusive := r.wants(in)
	shared.Report(d.Diags, "", r.Run.Claim(in.claimant, placeOf(in.request), exclusive))
	if !d.OK() {
		return
	}
	drops := r.drops(d, in)
	moves := r.DNS.FindMoves(d.Ctx, wants, drops)
	for _, want := range wants {
		shared.Report(d.Diags, "", r.DNS.CheckRivals(d.Ctx, want))
	}
	if len(moves) > 0 && r.Run.ServesPlan() {
		r.refuseMoves(d, moves)
	}
	r.report(d, in, drops)
}

// refuseMoves gives one message for each giver.
func (r Resource) refuseMoves(d shared.Decoder, moves []dns.Move) {
	slices.SortFunc(moves, func(a, b dns.Move) int {
		return strings.Compare(a.Drop.Claimant+a.Drop.Key.String(), b.Drop.Claimant+b.Drop.Key.String())
	})
	for len(moves) > 0 {
		giver := moves[0].Drop
		isOthers := func(move dns.Move) bool {
			return move.Drop.Claimant != giver.Claimant || move.Drop.IsUnsure != giver.IsUnsure
		}
		own := slices.DeleteFunc(slices.Clone(moves), isOthers)
		moves = slices.DeleteFunc(moves, func(move dns.Move) bool { return !isOthers(move) })
		r.RefuseMove(d, explain(own), giver.IsUnsure)
	}
}

func explain(moves []dns.Move) string {
	giver := moves[0].Drop
	way := claims.WayOut{HasHandOver: true}
	if giver.IsDestroy {
		way.Departure = claims.Destroyed
	}
	for _, key := range giver.HandOver {
		way.Entries = append(way.Entries, key.String())
	}
	var titles []string
	for _, move := range moves {
		if entry := move.Drop.Key.String(); !slices.Contains(way.Entries, entry) {
			way.Entries = append(way.Entries, entry)
			titles = append(titles, "DNS record "+entry)
		}
		if move.NeedsReplace() {
			way.ForReceiver = `on_conflict = "replace"`
		}
	}
	return way.Explain(titles, giver.IsUnsure)
}
