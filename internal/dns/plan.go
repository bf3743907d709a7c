package dns

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// DNS has no marks, so only the process that plans all resources can tell that one deletes what another wants.

// Want is the values that one resource names.
type Want struct {
	// Claimant tells the resource from others.
	Claimant string
	Key      Key
	Values   []string
	ZoneHint string
	// OnConflict is the resource's own.
	OnConflict string
}

// Drop is values that one resource gives up.
type Drop struct {
	Claimant string
	Holding
	// KeepsSet means that the resource still names the set, with other values.
	KeepsSet bool
	// IsDestroy means that the resource itself goes. IsUnsure means that its input is not known, so that it may keep them.
	IsDestroy, IsUnsure bool
	// HandOver is the resource's, which lacks this set.
	HandOver []Key
}

// Move is a record set that one resource deletes while another wants it.
type Move struct {
	Drop Drop
	Want Want
}

// exclude tells whether two sets cannot exist side by side.
func exclude(a, b Key) bool {
	hasCNAME := a.Type == "CNAME" || b.Type == "CNAME"
	return a.Name == b.Name && a.Type != b.Type && hasCNAME
}

// needs tells whether the want has one of the dropped values, or is to answer for the name in their place.
func (w Want) needs(drop Drop) bool {
	switch {
	case w.Claimant == drop.Claimant, len(w.Values) == 0, len(drop.Values) == 0:
		return false
	case w.Key != drop.Key:
		return exclude(w.Key, drop.Key) && !drop.IsUnsure
	case len(minus(drop.Values, w.Values)) < len(minus(drop.Values)):
		return true
	}
	return w.OnConflict != Merge && !drop.KeepsSet
}

// NeedsReplace tells whether the receiver finds values that it does not list, once they are handed over.
func (m Move) NeedsReplace() bool {
	hasOthers := m.Want.Key == m.Drop.Key && len(minus(m.Drop.Values, m.Want.Values)) > 0
	return hasOthers && m.Want.OnConflict != Replace && m.Want.OnConflict != Merge
}

// plans has what the plans of this process want and drop, by name.
type plans struct {
	mu    sync.Mutex
	wants map[string][]Want
	drops map[string][]Drop
	// pending has the holdings of the pending resources that were refreshed, by their ids.
	pending map[string][]Holding
}

// NotePending records the holdings of a pending resource, as one is whose create has failed.
func (m *Manager) NotePending(id string, held []Holding) {
	m.planned.mu.Lock()
	defer m.planned.mu.Unlock()
	if m.planned.pending == nil {
		m.planned.pending = map[string][]Holding{}
	}
	m.planned.pending[id] = slices.Concat(m.planned.pending[id], held)
}

// Pending returns all that NotePending was told.
func (m *Manager) Pending() map[string][]Holding {
	m.planned.mu.Lock()
	defer m.planned.mu.Unlock()
	return maps.Clone(m.planned.pending)
}

// record returns the moves between one resource and those before it, whatever their zones.
func (p *plans) record(wants []Want, drops []Drop) (moves []Move) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.wants == nil {
		p.wants = map[string][]Want{}
		p.drops = map[string][]Drop{}
	}
	for _, want := range wants {
		p.wants[want.Key.Name] = append(p.wants[want.Key.Name], want)
		for _, drop := range p.drops[want.Key.Name] {
			moves = append(moves, Move{drop, want})
		}
	}
	for _, drop := range drops {
		p.drops[drop.Key.Name] = append(p.drops[drop.Key.Name], drop)
		for _, want := range p.wants[drop.Key.Name] {
			moves = append(moves, Move{drop, want})
		}
	}
	return slices.DeleteFunc(moves, func(move Move) bool { return !move.Want.needs(move.Drop) })
}

func (p *plans) wantsOf(name string) []Want {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.wants[name])
}

// FindMoves records what one resource's plan wants and drops, and returns the moves between it and the resources that
// were planned before it. It looks for a zone only if there is one.
func (m *Manager) FindMoves(ctx context.Context, wants []Want, drops []Drop) []Move {
	return slices.DeleteFunc(m.planned.record(wants, drops), func(move Move) bool {
		return !m.MayBeIn(ctx, move.Drop.Zone, move.Want.Key.Name, move.Want.ZoneHint)
	})
}

// MayBeIn tells whether a name may belong to a zone. It is false only if the name is known to belong to another.
func (m *Manager) MayBeIn(ctx context.Context, zone Zone, name, hint string) bool {
	chosen, err := m.chooseZone(ctx, name, hint)
	return err != nil || chosen == zone
}

// CheckRivals refuses a want that would replace the values of another, whose different hint leads to the same zone.
func (m *Manager) CheckRivals(ctx context.Context, want Want) error {
	for _, other := range m.planned.wantsOf(want.Key.Name) {
		isAnother := other.Key == want.Key && other.Claimant != want.Claimant && other.ZoneHint != want.ZoneHint
		if !isAnother || !want.displaces(other) && !other.displaces(want) {
			continue
		}
		ours, ourErr := m.chooseZone(ctx, want.Key.Name, want.ZoneHint)
		theirs, theirErr := m.chooseZone(ctx, want.Key.Name, other.ZoneHint)
		if ourErr == nil && theirErr == nil && ours == theirs {
			return input.Invalid("fqdn", "%s is also named by another resource of this configuration, with other values; name it in only one", want.Key)
		}
	}
	return nil
}

func (w Want) displaces(other Want) bool {
	return w.OnConflict != Merge && len(minus(other.Values, w.Values)) > 0
}
