package dns

import (
	"errors"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// What to do about values that others wrote.
const (
	Replace = "replace"
	Fail    = "fail"
	Merge   = "merge"
)

// ErrEmptyValue is no fault of the configuration, which a destroy must still get past: it is what the address of a load
// balancer looks like that never came up.
var ErrEmptyValue = errors.New("a value in rdata or alias is empty, so nothing is written; if it is an address that comes later, have its source wait for that")

// Request is a record set as its user wrote it.
type Request struct {
	FQDN, Type string
	RData      []string
	Alias      *Alias
	// TTL is zero for the default.
	TTL      uint32
	ZoneHint string
	// OnConflict is "" by default: the first write to a set overwrites nothing, and later ones replace.
	OnConflict     string
	Strict, DryRun bool
	// Abandon leaves a set that is no longer named, and Protect refuses to empty one.
	Abandon, Protect bool
	// HandOver names the sets whose values are left for another resource once this one gives them up.
	HandOver []Key
}

func (r Request) handsOver(key Key) bool { return slices.Contains(r.HandOver, key) }

// ParseHandOver reads an entry of `hand_over`, such as "shop.example.com/A".
func ParseHandOver(entry string) (Key, error) {
	at := strings.LastIndex(entry, "/")
	key, err := ParseKey(entry[:max(at, 0)], strings.TrimSpace(entry[at+1:]))
	if err != nil {
		return Key{}, input.Invalid("hand_over", "%q names no record set; write it as fqdn/TYPE, such as shop.example.com/A", entry)
	}
	return key, nil
}

// guards tells whether deletion_policy = "protect" keeps a holding from being deleted.
func (r Request) guards(holding Holding) bool {
	wouldDelete := len(holding.Values) > 0 && !holding.InTheWay && !r.handsOver(holding.Key)
	return r.Protect && !r.DryRun && wouldDelete
}

// CheckProtection refuses a request that would delete a protected set. It does no I/O.
func (r Request) CheckProtection(want Set, holdings []Holding) error {
	for _, holding := range holdings {
		if r.guards(holding) && (holding.Key != want.Key || !want.Exists()) {
			return protected(holding)
		}
	}
	return nil
}

func protected(holding Holding) error {
	return input.Invalid("deletion_policy", `it is "protect", and this change would delete %s; undo the change, or change deletion_policy`, holding)
}

// ParseKey returns the canonical name and type.
func ParseKey(fqdn, recordType string) (Key, error) {
	name, err := CanonicalName(fqdn)
	if err != nil {
		return Key{}, input.Invalid("fqdn", "%w", err)
	}
	key := Key{Name: name, Type: strings.ToUpper(recordType)}
	if !slices.Contains(Types, key.Type) {
		return Key{}, input.Invalid("type", "%q is not supported; use one of %s", recordType, strings.Join(Types, ", "))
	}
	return key, nil
}

// Parse returns the set that the request describes, or what is wrong with it. It does no I/O.
func (r Request) Parse() (Set, error) {
	key, err := ParseKey(r.FQDN, r.Type)
	if err != nil {
		return Set{}, err
	}
	set := Set{Key: key, TTL: r.TTL}
	set.Values, err = r.values(key.Type)
	if err != nil {
		return Set{}, err
	}
	if key.Type == "CNAME" && len(set.Values) > 1 {
		return Set{}, input.Invalid("rdata", "a CNAME has exactly one value; keep one")
	}
	if name, isName := hintedName(r.ZoneHint); isName {
		zone := Zone{Name: name}
		if !zone.Contains(key.Name) {
			return Set{}, input.Invalid("zone_hint", "zone %s does not contain %s; correct or remove the hint", name, key.Name)
		}
		return set, checkApex(zone, set, r.OnConflict)
	}
	return set, nil
}

func (r Request) values(recordType string) ([]string, error) {
	if r.Alias != nil {
		if r.Alias.Name == "" {
			return nil, ErrEmptyValue
		}
		value, err := r.Alias.Value()
		switch {
		case err != nil:
			return nil, input.Invalid("alias", "%w", err)
		case !slices.Contains([]string{"A", "AAAA", "CNAME"}, recordType):
			return nil, input.Invalid("alias", "an alias has type A, AAAA or CNAME; change `type`, or use rdata")
		case r.OnConflict == Merge:
			return nil, input.Invalid("on_conflict", "an alias cannot share its set; use replace or fail")
		case r.TTL != 0:
			return nil, input.Invalid("ttl", "an alias has its target's TTL; remove this")
		}
		return []string{value}, nil
	}
	values := make([]string, len(r.RData))
	var empty error
	for i, value := range r.RData {
		if value == "" && recordType != "TXT" {
			empty = ErrEmptyValue
			continue
		}
		var err error
		values[i], err = CanonicalValue(recordType, value)
		if err != nil {
			return nil, input.Invalid("rdata", "%w", err)
		}
	}
	return minus(values), empty
}

// hintedName returns the zone name in a hint. Route 53's ids have no dot, and Azure's have slashes.
func hintedName(hint string) (name string, isName bool) {
	name, err := CanonicalName(hint)
	return name, err == nil && strings.Contains(hint, ".") && !strings.HasPrefix(hint, "/")
}

func isApexNS(zone Zone, key Key) bool { return key.Name == zone.Name && key.Type == "NS" }

func checkApex(zone Zone, set Set, onConflict string) error {
	switch {
	case set.Name == zone.Name && set.Type == "CNAME" && set.Exists():
		return input.Invalid("type", "a CNAME cannot stand at the apex of zone %s; use A or AAAA, or on Route 53 an alias", zone.Name)
	case isApexNS(zone, set.Key) && !set.Exists() && onConflict != Merge:
		return input.Invalid("rdata", "the NS set at the apex of zone %s is never deleted; list its name servers", zone.Name)
	}
	return nil
}
