// Package rfc2136 is the DNS driver for servers that accept dynamic updates, such as BIND.
package rfc2136

import (
	"context"
	"fmt"
	"slices"
	"strings"

	miekg "github.com/miekg/dns"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/memo"
)

// Driver talks to one primary server.
type Driver struct {
	server    *server
	apexes    memo.Map[string, string]
	wildcards memo.Map[dns.Key, dns.Set]
	queues    memo.Map[string, *dns.Queue[*miekg.Msg]]
}

// New checks settings and returns a driver that has not yet connected.
func New(settings Settings) (*Driver, error) {
	server, err := newServer(settings)
	return &Driver{server: server}, err
}

func parent(name string) string {
	_, rest, _ := strings.Cut(name, ".")
	return rest
}

// Zones finds the zones that contain a name, by asking for SOA records from that name upwards.
func (d *Driver) Zones(ctx context.Context, name string) ([]dns.Zone, error) {
	var zones []dns.Zone
	for ; name != ""; name = parent(name) {
		apex, err := d.apexes.Get(ctx, name, func() (string, error) { return d.apexOf(ctx, name) })
		if err != nil && len(zones) > 0 && ctx.Err() == nil {
			// A server that also recurses may fail for a parent that is not its own.
			return zones, nil
		} else if err != nil {
			return nil, err
		}
		if apex != "" {
			zones = append(zones, dns.Zone{ID: "rfc2136:" + apex, Name: apex})
			name = apex
		}
	}
	return zones, nil
}

// apexOf returns the zone that answers for name. It is empty for a CNAME, a delegation and a name the server lacks.
func (d *Driver) apexOf(ctx context.Context, name string) (string, error) {
	reply, err := d.server.query(ctx, dns.Key{Name: name, Type: "SOA"}, miekg.RcodeRefused)
	if err != nil || !reply.Authoritative || len(recordsOf(reply.Answer, dns.Key{Name: name, Type: "CNAME"}).Values) > 0 {
		return "", err
	}
	return ownerOf(slices.Concat(reply.Answer, reply.Ns), miekg.TypeSOA), nil
}

// ownerOf returns the name of the first record of a type, or "".
func ownerOf(records []miekg.RR, recordType uint16) string {
	for _, record := range records {
		if record.Header().Rrtype == recordType {
			return strings.TrimSuffix(strings.ToLower(record.Header().Name), ".")
		}
	}
	return ""
}

func recordsOf(records []miekg.RR, key dns.Key) dns.Set {
	set := dns.Set{Key: key}
	for _, record := range records {
		header := record.Header()
		if header.Rrtype != miekg.StringToType[key.Type] || !strings.EqualFold(header.Name, key.Name+".") {
			continue
		}
		raw := strings.TrimPrefix(record.String(), header.String())
		set.TTL = header.Ttl
		if key.Type == "TXT" {
			set.Add(dns.Decimal.Unquote(raw), raw)
		} else {
			set.Add(raw, raw)
		}
	}
	return set
}

// Get queries the set, and makes sure that the answer is neither a wildcard's nor another zone's.
func (d *Driver) Get(ctx context.Context, zone dns.Zone, key dns.Key) (dns.Set, error) {
	reply, err := d.server.query(ctx, key)
	if err != nil {
		return dns.Set{}, err
	}
	if !reply.Authoritative {
		// A delegation comes as a referral.
		if cut := ownerOf(reply.Ns, miekg.TypeNS); cut == key.Name && key.Type == "NS" {
			return recordsOf(reply.Ns, key), nil
		} else if cut != "" && cut != zone.Name && zone.Contains(cut) {
			return dns.Set{}, fmt.Errorf("%s is delegated to other servers, so a record written here would never be served", cut)
		}
		return dns.Set{}, fmt.Errorf("%s is not authoritative for %s; `server` must be the zone's primary", d.server.address, zone.Name)
	}
	set := recordsOf(reply.Answer, key)
	if key.Name == zone.Name {
		return set, nil
	}
	if set.Exists() && key.Type == "NS" {
		// The server holds the child zone too, whose set hides the parent's.
		records, err := d.server.transfer(ctx, zone.Name)
		return recordsOf(records, key), err
	}
	if apex := ownerOf(reply.Ns, miekg.TypeSOA); len(reply.Answer) == 0 && len(apex) > len(zone.Name) {
		return dns.Set{}, fmt.Errorf("%s is served from zone %s, so a record in %s would never be served", key.Name, apex, zone.Name)
	}
	return d.withoutWildcard(ctx, zone, set)
}

// withoutWildcard returns an empty set if a wildcard made the answer. Only prerequisites see through one;
// they are asked only if the wildcard beside the name gives the same answer.
func (d *Driver) withoutWildcard(ctx context.Context, zone dns.Zone, set dns.Set) (dns.Set, error) {
	beside := dns.Key{Name: "*." + parent(set.Name), Type: set.Type}
	if !set.Exists() || set.Name == "*."+zone.Name {
		return set, nil
	}
	wildcard, err := d.wildcards.Get(ctx, beside, func() (dns.Set, error) {
		reply, err := d.server.query(ctx, beside)
		if err != nil {
			return dns.Set{}, err
		}
		return recordsOf(reply.Answer, beside), nil
	})
	if err != nil || !wildcard.Equal(set) {
		return set, err
	}
	probe := new(miekg.Msg).SetUpdate(zone.Name + ".")
	probe.RRsetUsed(anyOf(set.Key))
	reply, err := d.server.send(ctx, probe, miekg.RcodeNXRrset)
	if err != nil {
		return dns.Set{}, fmt.Errorf("telling %s from the wildcard beside it: %w", set.Key, err)
	}
	if reply.Rcode == miekg.RcodeNXRrset {
		return dns.Set{Key: set.Key}, nil
	}
	return set, nil
}

// maxMessageBytes leaves room for a signature in the 64 KiB of a message.
const maxMessageBytes = 64000

// Check refuses what RFC 2136 cannot carry.
func (d *Driver) Check(_ dns.Zone, set dns.Set) error {
	if set.Alias() != nil {
		return input.Invalid("alias", "only Route 53 has aliases, and this zone is on an RFC 2136 server; use rdata")
	}
	// An update holds the old set as well as the new.
	if size := len(strings.Join(set.Values, "")) + len(set.Values)*(len(set.Name)+12); size > maxMessageBytes/2+len(set.Name)+12 {
		return input.Invalid("rdata", "the set has %d bytes, and an RFC 2136 update has room for %d; split it over several names", size, maxMessageBytes/2)
	}
	return nil
}
